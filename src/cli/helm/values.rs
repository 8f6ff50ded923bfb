//! The values that the flags give. They apply by kind, whatever their order on the command line.

use super::flags::Template;
use crate::cli::standalone::read_argument;
use crate::cli::usage;
use crate::diagnostic::Diagnostic;
use crate::gotemplate::value::{Map, Value};
use crate::gotemplate::{Budget, json};
use crate::helm::engine::assignment::{self, Syntax};
use crate::helm::engine::{Dialect, merge_values, parse_values};

pub(super) fn collect(flags: &Template, dialect: Dialect, budget: &Budget) -> Result<Map, Diagnostic> {
    let values = Map::new();
    for file in flags.values.iter().filter(|file| !file.is_empty()) {
        merge_values(&values, &parse_values(file, &read_argument(file)?, dialect)?);
    }
    let read = |file: &str| read_argument(file).map(Value::from).map_err(|problem| problem.0.message);
    let kinds = [
        ("--set-json", Syntax::Json, &flags.set_json),
        ("--set", Syntax::Typed, &flags.set),
        ("--set-string", Syntax::Text, &flags.set_string),
        ("--set-file", Syntax::File(&read), &flags.set_file),
        ("--set-literal", Syntax::Literal, &flags.set_literal),
    ];
    for (flag, syntax, given) in kinds {
        for text in given {
            let applied =
                if matches!(syntax, Syntax::Json) && dialect == Dialect::Helm4 && text.trim_start().starts_with('{') {
                    json::decode(text.as_bytes(), budget)
                        .map(|object| merge_values(&values, &object.map()))
                        .map_err(|error| error.0.message)
                } else {
                    assignment::apply(text, syntax, &values, budget)
                };
            applied.map_err(|cause| {
                usage(
                    format!("cannot read {flag}: {cause}"),
                    "write key=value, with `\\` before a `,` or `.` that is text",
                )
            })?;
        }
    }
    Ok(values)
}
