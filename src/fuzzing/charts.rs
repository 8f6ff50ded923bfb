//! Inputs for the built-in Helm engine.

use jiff::Timestamp;

use super::{files_of, show};
use crate::gotemplate::value::Map;
use crate::gotemplate::{Call, Host, Limits, Param};
use crate::helm::engine::{self, Capabilities, Chart, Dialect, Release, Request};
use crate::helm::{Package, Place};
use crate::source::Memory;

struct Fixed;

impl Host for Fixed {
    fn below(&mut self, call: Call, bound: u64) -> u64 {
        call.index as u64 % bound
    }

    fn now(&mut self, _: Call) -> Timestamp {
        Timestamp::UNIX_EPOCH
    }
}

/// A chart renders to diagnostics or to documents, and tracing does not change them.
pub fn chart(input: &[u8]) {
    let names = [
        "c/templates/a.yaml",
        "c/values.yaml",
        "c/templates/_b.tpl",
        "c/Chart.yaml",
        "c/values.schema.json",
        "c/.helmignore",
    ];
    render(files_of(input, &names), if input.len().is_multiple_of(2) { Dialect::Helm4 } else { Dialect::Helm3 });
}

/// No function panics. The first two bytes choose one, and each line after them is an argument.
pub fn chart_function(input: &[u8]) {
    let Some((choice, lines)) = input.split_first_chunk() else { return };
    let signatures = engine::functions(Dialect::Helm4).signatures();
    let (name, params, rest) = &signatures[usize::from(u16::from_le_bytes(*choice)) % signatures.len()];
    let argument = |(param, line): (&Param, &[u8])| {
        let text = format!("\"{}\"", line.iter().map(|byte| format!("\\x{byte:02x}")).collect::<String>());
        match param {
            Param::Str => format!(" {text}"),
            Param::Int => format!(" (atoi {text})"),
            Param::Float => format!(" (float64 {text})"),
            Param::Bool => format!(" (empty {text})"),
            Param::Of(_) => format!(" (toDate `2006-01-02` {text})"),
            Param::Any | Param::Dict | Param::Slice => format!(" (fromYaml (print `v: ` {text})).v"),
        }
    };
    let arguments: String =
        params.iter().chain(rest.iter().cycle()).zip(lines.split(|byte| *byte == b'\n')).map(argument).collect();
    let template =
        format!("# {{{{ $r := {name}{arguments} }}}}{{{{ print $r (toYaml $r) (toYamlPretty $r) | b64enc }}}}");
    render(Memory([("c/templates/a.yaml".to_owned(), template)].into()), Dialect::Helm4);
}

fn render(mut files: Memory, dialect: Dialect) {
    files.0.entry("c/Chart.yaml".to_owned()).or_insert_with(|| "{name: c, version: 1.0.0}".to_owned());
    let chart = match Package::directory(&files, "c", Place::Anywhere).and_then(|package| Chart::new(&package, dialect))
    {
        Ok(chart) => chart,
        Err(problem) => return show(&[problem], &files),
    };
    let texts = [false, true].map(|traces| {
        let request = Request {
            release: Release { name: "r", namespace: "n", is_upgrade: false },
            values: &Map::new(),
            capabilities: &Capabilities::assumed(dialect),
            checks_schemas: true,
            traces,
            limits: Limits { steps: 20_000, call_depth: 50, bytes: 8 << 20, ..Limits::default() },
        };
        let output = engine::render(&chart, &request, &mut Fixed).map_err(|problems| show(&problems, &files));
        output.map(|output| output.documents.into_iter().map(|document| document.text).collect::<Vec<_>>())
    });
    // Tracing takes memory of its own, so only a traced run may fail alone.
    assert!(texts[0] == texts[1] || texts[1].is_err());
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_survives_extreme_arguments() {
        const LINES: [&[u8]; 7] = [
            b"",
            b"-9223372036854775808",
            b"9223372036854775807",
            b"\xff\xc3",
            b"[[], {a: ~}]",
            b"{a: {b: 1e308}}",
            b"%[9]*.*",
        ];
        for choice in 0..250u16 {
            for (first, step, count) in (0..LINES.len()).flat_map(|first| [(first, 0, 3), (first, 1, 2), (first, 6, 3)])
            {
                let lines: Vec<_> = (0..count).map(|at| LINES[(first + at * step) % LINES.len()]).collect();
                super::chart_function(&[&choice.to_le_bytes()[..], &lines.join(&b'\n')].concat());
            }
        }
    }

    #[test]
    fn every_part_of_a_template_is_survived() {
        let text = "{{- define \"é\" }}{{/* c */ -}}{{ range $k, $v := (dict 'a' -0x1p-2i `r` 1_0).x | list }}{{ break }}{{ else }}\"\\u00e9\"{{ end }}{{ end }}";
        for cut in 0..text.len() {
            super::chart(&text.as_bytes()[..cut]);
            super::chart(&[&text.as_bytes()[..cut], &text.as_bytes()[cut + 1..]].concat());
        }
    }
}
