//! What a render tells of chance, the clock and `lookup`, and of where its lines came from.

use super::{Counter, chart_of, render_with};
use crate::gotemplate::value::Map;
use crate::gotemplate::{Call, EffectKind, Host};
use crate::helm::engine::{Dialect, Output};

fn traced(files: &[(&str, &str)], host: &mut dyn Host) -> Output {
    render_with(&chart_of(files), "", Dialect::Helm4, host, true).unwrap()
}

#[test]
fn only_calls_that_ran_are_effects() {
    let helper = "{{ define `stamp` }}\n{{ now | date `2006` }}{{ end }}";
    let main = "{{ if false }}{{ uuidv4 }}{{ end }}{{ or 1 (randInt 0 9) | quote }}: {{ date `2006` 0 }}\nb: {{ include `stamp` . | trim }}{{ lookup `v1` `Pod` `` `` | len }}";
    let output = traced(&[("templates/_h.tpl", helper), ("templates/a.yaml", main)], &mut Counter(0));
    assert_eq!(output.documents[0].text.lossy(), "\"1\": 1970\nb: 20230");
    let seen: Vec<_> =
        output.effects.iter().map(|effect| (effect.kind, effect.call.function, effect.chain.len())).collect();
    assert_eq!(seen, [(EffectKind::Clock, "now", 2), (EffectKind::Lookup, "lookup", 1)]);
    let places: Vec<_> =
        output.effects[0].chain.iter().map(|call| (call.file.as_deref().unwrap(), call.line)).collect();
    assert_eq!(places, [("chart/templates/_h.tpl", 2), ("chart/templates/a.yaml", 2)]);
}

#[test]
fn an_effect_names_the_value_that_would_avoid_it() {
    for text in [
        "{{ .Values.auth.password | default (randAlphaNum 8) }}",
        "{{ coalesce .Values.auth.password (randAlphaNum 8) }}",
        "{{ ternary (randAlphaNum 8) `x` (empty .Values.auth.password) }}",
        "{{ with .Values.auth }}{{ if .password }}x{{ else }}{{ randAlphaNum 8 }}{{ end }}{{ end }}",
        "{{ $given := index .Values `auth` `password` }}{{ if and (not .Values.off) (not $given) }}{{ randAlphaNum 8 }}{{ end }}",
        "{{ define `p` }}{{ .v.auth.password }}{{ end }}{{ include `p` (dict `v` .Values) | default (randAlphaNum 8) }}",
    ] {
        let files = [
            ("charts/db/Chart.yaml", "{name: db, version: 1.0.0}"),
            ("charts/db/values.yaml", "{auth: {password: ''}, 'off': false}"),
            ("charts/db/templates/a.yaml", &format!("a: {text}")),
        ];
        assert_eq!(
            traced(&files, &mut Counter(0)).effects[0].avoided_by.first().map(|path| &**path),
            Some("db.auth.password"),
            "{text}"
        );
    }
    assert_eq!(
        traced(&[("templates/a.yaml", "a: {{ .Values.x }}{{ randAlpha 3 }}")], &mut Counter(0)).effects[0].avoided_by,
        []
    );
}

#[test]
fn a_host_can_give_tokens_and_objects() {
    struct Tokens;
    impl Host for Tokens {
        fn below(&mut self, _: Call, _: u64) -> u64 {
            0
        }

        fn token(&mut self, call: Call, length: usize) -> Option<String> {
            Some(format!("{}{}of{length}", call.function, call.index))
        }

        fn now(&mut self, _: Call) -> jiff::Timestamp {
            jiff::Timestamp::UNIX_EPOCH
        }

        fn lookup(&mut self, _: Call, keys: &[&str]) -> Result<Map, String> {
            Ok(Map::from_fields([("asked", keys.join("/").into())]))
        }
    }
    let output = traced(
        &[("templates/a.yaml", "a: {{ (lookup `v1` `Secret` `web` `db`).asked }} {{ randAlphaNum 24 }}")],
        &mut Tokens,
    );
    assert_eq!(output.documents[0].text.lossy(), "a: v1/Secret/web/db randAlphaNum1of24");
}

#[test]
fn the_same_answers_give_the_same_keys() {
    let text = "{{ $ca := genCAWithKey `ca` 1 (genPrivateKey `ecdsa`) }}a: {{ genSignedCertWithKey `a` nil nil 1 $ca (genPrivateKey `ed25519`) | toJson }}";
    let made = |seed| traced(&[("templates/a.yaml", text)], &mut Counter(seed)).documents.remove(0).text;
    assert!(made(1) == made(1) && made(1) != made(2));
}

#[test]
fn a_line_leads_to_its_template_and_values() {
    let files = [
        ("values.yaml", "{image: {name: shop, tag: v1}, ports: [{n1: 80}], team: red}"),
        ("templates/_h.tpl", "{{- define `labels` -}}\nfixed: x\nteam: {{ .Values.team }}\n{{- end }}"),
        (
            "templates/a.yaml",
            "first: 1\n---\n{{- $tag := .Values.image.tag }}\nimage: {{ .Values.image.name }}:{{ $tag }}\nlabels:\n  {{- include `labels` . | nindent 2 }}\n{{- range .Values.ports }}\nport: {{ .n1 }}\n{{- end }}",
        ),
    ];
    let origins = traced(&files, &mut Counter(0)).documents.remove(1).origins;
    let shown: Vec<_> = origins
        .iter()
        .flatten()
        .map(|origin| format!("{}:{} {}", &origin.file[16..], origin.line, origin.values.join(" ")))
        .collect();
    assert_eq!(
        shown,
        ["a.yaml:4 image.name image.tag", "a.yaml:5 ", "_h.tpl:2 ", "_h.tpl:3 team", "a.yaml:8 ports[0].n1"]
    );
}
