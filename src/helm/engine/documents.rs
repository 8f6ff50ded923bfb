//! Cuts the output of templates into documents, and puts them in helm's order.

use std::ops::Range;

use memchr::memmem;

use super::Dialect;
use super::formats::yaml_reader::{self, field, scalar_text};
use crate::diagnostic::{Checked, Code, Diagnostic, FileName, Origin};
use crate::gotemplate::value::Str;
use crate::gotemplate::{LineOrigin, runes};
use crate::yaml::Node;

/// Other kinds follow, by name. Helm 3 lacks the last two.
const INSTALL_ORDER: [&str; 38] = [
    "PriorityClass",
    "Namespace",
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "PodSecurityPolicy",
    "PodDisruptionBudget",
    "ServiceAccount",
    "Secret",
    "SecretList",
    "ConfigMap",
    "StorageClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "CustomResourceDefinition",
    "ClusterRole",
    "ClusterRoleList",
    "ClusterRoleBinding",
    "ClusterRoleBindingList",
    "Role",
    "RoleList",
    "RoleBinding",
    "RoleBindingList",
    "Service",
    "DaemonSet",
    "Pod",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "HorizontalPodAutoscaler",
    "StatefulSet",
    "Job",
    "CronJob",
    "IngressClass",
    "Ingress",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

/// When a hook runs, before or after.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Install,
    Upgrade,
    Rollback,
    Delete,
    Test,
}

/// A file in `crds/`. It is no template.
pub(crate) struct CrdFile {
    /// As `# Source:` names it.
    pub source: String,
    pub place: String,
    pub text: Str,
}

pub(crate) struct Document {
    /// As `# Source:` names its template.
    pub source: String,
    pub place: FileName,
    pub text: Str,
    /// Its YAML documents, with lines of `text` as origins. Helm looks only at the first, so a later one may be faulty.
    pub objects: Result<Vec<Node>, Diagnostic>,
    kind: String,
    /// Empty unless it is a hook.
    pub events: Vec<Event>,
    /// In a traced run, one for each line of `text`.
    pub origins: Vec<Option<LineOrigin>>,
}

/// The output of one template.
pub(super) struct Text {
    pub source: String,
    pub place: FileName,
    pub bytes: Str,
    pub origins: Vec<Option<LineOrigin>>,
}

pub(super) fn split_and_sort(
    mut texts: Vec<Text>,
    dialect: Dialect,
    warnings: &mut Vec<Diagnostic>,
) -> Checked<Vec<Document>> {
    // Of two subcharts with one name, only one is rendered.
    texts.sort_by(|a, b| a.source.cmp(&b.source));
    texts.dedup_by(|a, b| a.source == b.source);
    let (mut documents, mut problems) = (Vec::new(), Vec::new());
    for text in &texts {
        for range in split(&text.bytes, dialect) {
            match document(text, range, warnings) {
                Ok(document) => documents.extend(document),
                Err(problem) => problems.push(problem),
            }
        }
    }
    let known = &INSTALL_ORDER[..INSTALL_ORDER.len() - if dialect == Dialect::Helm3 { 2 } else { 0 }];
    documents.sort_by_cached_key(|document| {
        let kind = document.kind.clone();
        (!document.events.is_empty(), known.iter().position(|known| *known == kind).unwrap_or(usize::MAX), kind)
    });
    if problems.is_empty() { Ok(documents) } else { Err(problems) }
}

/// Helm cuts at every line that starts with `---`, whatever follows, unless the cut before took its line end.
pub(crate) fn split(text: &[u8], dialect: Dialect) -> Vec<Range<usize>> {
    let after_space = |from: usize| text.len() - runes::trim_start(&text[from..], char::is_whitespace).len();
    let after_marker = |marker: usize| text.len() - text[marker + 3..].trim_ascii_start().len();
    let (mut start, mut ranges) = (after_space(0), Vec::new());
    if text[start..].starts_with(b"---") {
        start = after_marker(start);
    }
    loop {
        let cut = memmem::find(&text[start..], b"\n---").map(|at| start + at);
        let piece = cut.map_or(&text[start..], |cut| text[start..cut].trim_ascii_end());
        let piece = if dialect == Dialect::Helm3 { runes::trim_end(piece, char::is_whitespace) } else { piece };
        ranges.extend(Some(after_space(start)..start + piece.len()).filter(|range| !range.is_empty()));
        match cut {
            Some(cut) => start = after_marker(cut + 1),
            None => return ranges,
        }
    }
}

/// None for a hook that helm drops.
fn document(text: &Text, range: Range<usize>, warnings: &mut Vec<Diagnostic>) -> Result<Option<Document>, Diagnostic> {
    let bytes = &text.bytes[range.clone()];
    let lines = |bytes| memchr::memchr_iter(b'\n', bytes).count();
    let origins: Vec<_> = match text.origins.as_slice() {
        [] => Vec::new(),
        all => all.iter().skip(lines(&text.bytes[..range.start])).take(lines(bytes) + 1).cloned().collect(),
    };
    let in_template = |origin: Origin| template_origin(&origins, text.place, origin);
    let invalid = |problem: Diagnostic| {
        let (origin, cause) = (problem.0.origin, &problem.0.message);
        let message = format!(
            "the output of `{}` is not a valid manifest, in line {} of a document: {cause}",
            text.source, origin.line
        );
        Diagnostic::error(Code::ChartOutput, in_template(origin), message)
            .with_hint("check the indentation there, and `quote` values that hold `:` or `#`")
    };
    // Helm prints a line feed after it, which a block scalar at the end keeps.
    let objects = yaml_reader::documents_of(text.place, &[bytes, b"\n"].concat());
    let object = match &objects {
        Ok(objects) => objects.first().cloned().unwrap_or_default(),
        Err(_) => yaml_reader::first_document(&text.source, bytes).map_err(invalid)?,
    };
    check(&object).map_err(invalid)?;
    let hook = field(&object, "metadata").and_then(|metadata| field(metadata, "annotations")?.get("helm.sh/hook"));
    let events = hook.map(|hook| {
        scalar_text(hook).unwrap_or_default().split(',').map(event).collect::<Option<Vec<_>>>().ok_or(hook.origin)
    });
    match events.transpose() {
        Ok(events) => Ok(Some(Document {
            source: text.source.clone(),
            place: text.place,
            text: bytes.into(),
            events: events.unwrap_or_default(),
            objects: objects.map_err(invalid),
            kind: field(&object, "kind").and_then(scalar_text).unwrap_or_default(),
            origins,
        })),
        Err(origin) => {
            let message =
                format!("an object of `{}` is left out, since helm does not know its `helm.sh/hook`", text.source);
            warnings.push(
                Diagnostic::warning(Code::UnknownHook, in_template(origin), message)
                    .with_hint("`crd-install` is gone since Helm 3; CRDs belong in crds/"),
            );
            Ok(None)
        }
    }
}

/// The template's line behind a place in a document with these `origins`. Without a trace, the template as a whole.
pub(crate) fn template_origin(origins: &[Option<LineOrigin>], template: FileName, in_output: Origin) -> Origin {
    match origins.iter().take(in_output.line as usize).flatten().next_back() {
        Some(made) => Origin::new((*made.file).into(), made.line, 0),
        None => Origin::new(template, 0, 0),
    }
}

fn event(name: &str) -> Option<Event> {
    let name = name.trim().to_lowercase();
    match name.strip_prefix("pre-").or_else(|| name.strip_prefix("post-")) {
        Some("install") => Some(Event::Install),
        Some("upgrade") => Some(Event::Upgrade),
        Some("rollback") => Some(Event::Rollback),
        Some("delete") => Some(Event::Delete),
        _ => matches!(&*name, "test" | "test-success").then_some(Event::Test),
    }
}

/// Helm reads a few fields of every document, and refuses those of another type.
fn check(object: &Node) -> Result<(), Diagnostic> {
    yaml_reader::check(object)?;
    let metadata = field(object, "metadata");
    let annotations = metadata.and_then(|metadata| field(metadata, "annotations"));
    let mut maps = [Some(object).filter(|object| !object.is_null()), metadata, annotations].into_iter().flatten();
    let named =
        [field(object, "apiVersion"), field(object, "kind"), metadata.and_then(|metadata| field(metadata, "name"))];
    let mut texts = named.into_iter().flatten().chain(annotations.into_iter().flat_map(Node::children));
    let wrong = maps.find(|node| node.as_map().is_none()).map(|node| ("a map", node));
    match wrong.or_else(|| texts.find(|node| node.is_collection()).map(|node| ("text", node))) {
        Some((wanted, node)) => Err(Diagnostic::error(
            Code::ChartOutput,
            node.origin,
            format!("expected {wanted}, found {}", node.type_name()),
        )),
        None => Ok(()),
    }
}
