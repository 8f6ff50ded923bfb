//! Names the templates in UTF-16 when a chart fails.

use super::values::Instance;
use crate::diagnostic::{Code, Diagnostic, Origin};

/// Helm does not decode a template. One in UTF-16 so fails in its output, or where its definitions are missed.
pub(super) fn note_encodings(instance: &Instance, mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let codes = [Code::ChartSyntax, Code::ChartTemplate, Code::ChartOutput];
    for file in instance.chart.templates.iter().filter(|file| file.is_utf16() && !file.path.ends_with("NOTES.txt")) {
        for problem in problems.iter_mut().filter(|problem| codes.iter().any(|code| problem.is(*code))) {
            let text = "helm finds no `{{` in a template that is UTF-16; save this one as UTF-8";
            *problem = problem.clone().with_note(Origin::new(file.place, 0, 0), text);
        }
    }
    instance.subcharts.iter().fold(problems, |problems, subchart| note_encodings(subchart, problems))
}
