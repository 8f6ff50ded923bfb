//! The format of `--report`.

use schemars::JsonSchema;
use serde::Serialize;

use super::rendering::Rendering;
use crate::diagnostic::{Diagnostic, Severity};
use crate::resource::AuditAction;
use crate::units::Status;

const VERSION: u32 = 1;

/// What a run made of each resource, and every problem that it found. It holds no secret value.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Report<'a> {
    /// The version of this format. Later releases may add fields without changing it.
    version: u32,
    resources: Vec<ReportedResource<'a>>,
    diagnostics: Vec<ReportedDiagnostic<'a>>,
    /// What became of each key that a Helm release or its policy set.
    audit: Vec<ReportedKey<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct ReportedResource<'a> {
    environment: &'a str,
    bundle: &'a str,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    status: Status,
    message: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct ReportedDiagnostic<'a> {
    severity: ReportedSeverity,
    code: &'a str,
    message: &'a str,
    /// From the project root.
    file: Option<&'a str>,
    line: Option<u32>,
    notes: Vec<String>,
    hint: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum ReportedSeverity {
    Warning,
    /// Waiting for a value counts too; its code and the exit code tell it apart.
    Error,
}

#[derive(Serialize, JsonSchema)]
struct ReportedKey<'a> {
    environment: &'a str,
    bundle: &'a str,
    release: &'a str,
    key: &'a str,
    action: AuditAction,
    layer: &'a str,
    policy: Option<&'a str>,
    file: Option<&'a str>,
    line: u32,
}

impl<'a> Report<'a> {
    pub fn of(rendering: &'a Rendering) -> Self {
        let (mut resources, mut audit) = (Vec::new(), Vec::new());
        for unit in &rendering.units {
            let (environment, bundle) = (unit.id.environment.as_str(), unit.id.bundle.as_str());
            for resource in &unit.statuses {
                let (identity, status, message) = (&resource.identity, resource.status, resource.message.as_str());
                let (kind, namespace, name) =
                    (identity.kind.as_str(), identity.namespace.as_deref(), identity.name.as_str());
                resources.push(ReportedResource { environment, bundle, kind, namespace, name, status, message });
                audit.extend(resource.audit.iter().map(|entry| ReportedKey {
                    environment,
                    bundle,
                    release: name,
                    key: &entry.key,
                    action: entry.action,
                    layer: entry.layer,
                    policy: entry.policy.as_deref(),
                    file: entry.origin.file_name(),
                    line: entry.origin.line,
                }));
            }
        }
        Self {
            version: VERSION,
            resources,
            diagnostics: rendering.diagnostics.iter().map(ReportedDiagnostic::of).collect(),
            audit,
        }
    }
}

impl<'a> ReportedDiagnostic<'a> {
    fn of(problem: &'a Diagnostic) -> Self {
        Self {
            severity: if problem.severity() == Severity::Warning {
                ReportedSeverity::Warning
            } else {
                ReportedSeverity::Error
            },
            code: problem.code(),
            message: problem.message(),
            file: problem.file(),
            line: problem.line(),
            notes: problem.0.notes.iter().map(ToString::to_string).collect(),
            hint: problem.hint(),
        }
    }
}
