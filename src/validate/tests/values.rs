//! Values against a chart's or Package's schema.

use crate::resource::secret::restrict;
use crate::validate::ValuesSchema;
use crate::yaml::{self, Exposure, Node};

fn parse(file: &str, text: &str) -> Node {
    yaml::parse_file(file, text.as_bytes()).unwrap().remove(0)
}

fn problems(schema: &str, values: &Node) -> Vec<String> {
    let schema = ValuesSchema::compile(&parse("schema.yaml", schema)).unwrap();
    schema.check(values).iter().map(ToString::to_string).collect()
}

fn messages(schema: &str, values: &str) -> String {
    problems(schema, &parse("values.yaml", values)).join("\n")
}

fn with_exposure(text: &str, key: &str, exposure: Exposure) -> Node {
    let mut values = parse("values.yaml", text);
    restrict(values.get_mut(key).unwrap(), exposure);
    values
}

#[test]
fn a_finding_has_its_place_and_both_sides() {
    let schema = "{properties: {db: {$ref: '#/$defs/db'}}, $defs: {db: {additionalProperties: false, required: [host],
        properties: {host: {}, ports: {items: {anyOf: [{type: integer, maximum: 9}, {type: string}]}}}}}}";
    let found = messages(schema, "db:\n  hots: a\n  ports:\n  - 10\n  - true\n");
    for phrase in [
        "values.yaml:1: `db` lacks the required field `host`",
        "values.yaml:2: `db.hots` is not a known field\n  hint: did you mean `host`?",
        "values.yaml:4: `db.ports[0]` must be at most 9, but is the integer 10",
        "values.yaml:5: `db.ports[1]` must be an integer or a string, but is the boolean true",
    ] {
        assert!(found.contains(phrase), "{phrase} in:\n{found}");
    }
}

#[test]
fn each_draft_is_read() {
    for schema in [
        "{$schema: 'http://json-schema.org/draft-04/schema#', minimum: 1, exclusiveMinimum: true}",
        "{$schema: 'https://json-schema.org/draft-07/schema', exclusiveMinimum: 1}",
        "{$schema: 'http://json-schema.org/schema#', exclusiveMinimum: 1}",
        "{minimum: 1, exclusiveMinimum: true}",
    ] {
        assert!(messages(schema, "1").contains("must be more than 1"), "{schema}");
    }
}

#[test]
fn only_openapi_has_nullable_and_defaults() {
    let keywords = "required: [a], properties: {a: {default: 1}, b: {type: string, enum: [x], nullable: true}}";
    assert_eq!(messages(&format!("{{{keywords}}}"), "b: null"), "");
    let found = messages(&format!("{{$schema: 'http://json-schema.org/draft-07/schema#', {keywords}}}"), "b: null");
    assert!(found.contains("required field `a`") && found.contains("`b` must be a string"), "{found}");
}

#[test]
fn a_remote_reference_accepts_anything() {
    let schema = "properties:
  a: {$ref: 'https://schemas.invalid/a.json#/definitions/a'}
  b: {oneOf: [{$ref: b.json}, {type: string}], not: {$ref: c.json}}
  c: {type: string}";
    assert_eq!(messages(schema, "{a: 1, b: x}"), "");
    assert!(messages(schema, "c: 1").contains("`c` must be a string"));
}

#[test]
fn a_pattern_that_only_go_reads_does_not_stop_the_rest() {
    let schema = r"properties: {a: {pattern: '^\Q1+1\E$'}, b: {pattern: '^x$'}}";
    assert!(messages(schema, "{a: 1+1, b: z}").starts_with("values.yaml:1: `b` must be text that matches"));
}

#[test]
fn a_broken_schema_is_located_in_the_schema() {
    let problem = ValuesSchema::compile(&parse("schema.yaml", "properties:\n  a:\n    type: text")).err().unwrap();
    assert_eq!((problem.code(), problem.file(), problem.line()), ("invalid-schema", Some("schema.yaml"), Some(3)));
}

#[test]
fn a_secret_shows_no_value_key_or_length() {
    let schema =
        "properties: {db: {additionalProperties: false, properties: {word: {minLength: 30, enum: [hunter3]}}}}";
    let found = problems(schema, &with_exposure("db: {word: hunter2, vault: 1}", "db", Exposure::Secret));
    assert_eq!(found.len(), 3);
    let text = found.join("\n");
    assert!(!["hunter2", "vault", "7", "did you mean"].iter().any(|word| text.contains(word)), "{text}");
}

#[test]
fn a_runtime_only_value_satisfies_any_rule() {
    let schema = "{required: [a], properties: {a: {type: integer}, b: {type: string}},
        anyOf: [{properties: {a: {const: 1}}}, {required: [c]}],
        if: {properties: {a: {const: 1}}}, else: {required: [d]}}";
    let found = problems(schema, &with_exposure("{a: token, b: 2}", "a", Exposure::RuntimeOnly));
    assert!(matches!(&found[..], [only] if only.contains("`b` must be a string")), "{found:?}");
}
