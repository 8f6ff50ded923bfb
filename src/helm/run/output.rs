//! What a release's chart came to once all of its checks and trials were done, and that as bytes.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Rendered;
use crate::diagnostic::{Code, Diagnostic, FileName, Origin, Severity};
use crate::resource::{FieldSources, Identity, Resource, identity_of};
use crate::yaml::{self, Form};

#[derive(Default)]
pub(crate) struct Output {
    pub objects: Vec<Resource>,
    /// Those of the objects that come from `crds/`.
    pub crds: FxHashSet<Identity>,
    /// Of a traced run, which is never stored.
    pub sources: FxHashMap<Identity, FieldSources>,
    pub warnings: Vec<Diagnostic>,
    /// The APIs that the chart asked for in vain.
    pub missed_apis: BTreeSet<String>,
    /// Whether the objects hold stand-ins for chance, the clock or `lookup`.
    pub has_stand_ins: bool,
}

/// The trees follow it: each object's manifest, then its `status` if it has one.
#[derive(Serialize, Deserialize)]
struct Header {
    objects: Vec<StoredObject>,
    warnings: Vec<StoredWarning>,
    missed_apis: BTreeSet<String>,
    has_stand_ins: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredObject {
    has_status: bool,
    has_made_up_name: bool,
    is_from_crds: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredWarning {
    code: Code,
    message: String,
    origin: StoredOrigin,
    notes: Vec<(StoredOrigin, String)>,
    hint: Option<String>,
    may_quote: bool,
}

#[derive(Serialize, Deserialize)]
struct StoredOrigin(Option<String>, u32, u32);

impl Output {
    /// Takes the objects of the run that counts, and its warnings.
    pub fn take(&mut self, mut rendered: Rendered) {
        (self.objects, self.crds, self.sources) = (rendered.objects, rendered.crds, rendered.sources);
        self.warnings.append(&mut rendered.warnings);
    }

    /// `None` if [`Output::from_bytes`] could not give all of it back.
    pub(super) fn to_bytes(&self) -> Option<Vec<u8>> {
        let stored = |object: &Resource| {
            (identity_of(&object.node) == object.identity).then(|| StoredObject {
                has_status: object.status.is_some(),
                has_made_up_name: object.has_made_up_name,
                is_from_crds: self.crds.contains(&object.identity),
            })
        };
        let header = Header {
            objects: self.objects.iter().map(stored).collect::<Option<_>>()?,
            warnings: self.warnings.iter().map(StoredWarning::of).collect::<Option<_>>()?,
            missed_apis: self.missed_apis.clone(),
            has_stand_ins: self.has_stand_ins,
        };
        let trees = self.objects.iter().flat_map(|object| {
            // A CRD's schema repeats itself. Elsewhere, a warning could name the wrong one of two shared fields.
            let form = if object.identity.is_crd() { Form::Shared } else { Form::Whole };
            [&object.node].into_iter().chain(&object.status).map(move |tree| (tree, form))
        });
        Some([postcard::to_allocvec(&header).ok()?, yaml::flatten(trees)?].concat())
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (Header { objects, warnings, missed_apis, has_stand_ins }, rest) = postcard::take_from_bytes(bytes).ok()?;
        let warnings = warnings.into_iter().map(StoredWarning::into_diagnostic).collect();
        let mut output = Self { warnings, missed_apis, has_stand_ins, ..Self::default() };
        let mut trees = yaml::unflatten(rest)?.into_iter();
        for StoredObject { has_status, has_made_up_name, is_from_crds } in objects {
            let mut object = Resource { has_made_up_name, ..Resource::new(trees.next()?) };
            object.status = if has_status { Some(trees.next()?) } else { None };
            output.crds.extend(is_from_crds.then(|| object.identity.clone()));
            output.objects.push(object);
        }
        Some(output)
    }
}

impl StoredWarning {
    fn of(problem: &Diagnostic) -> Option<Self> {
        let details = &problem.0;
        (details.severity == Severity::Warning).then(|| Self {
            code: details.code,
            message: details.message.clone(),
            origin: details.origin.into(),
            notes: details.notes.iter().map(|note| (note.origin.into(), note.text.clone())).collect(),
            hint: details.hint.clone(),
            may_quote: details.may_quote,
        })
    }

    fn into_diagnostic(self) -> Diagnostic {
        let mut warning = Diagnostic::warning(self.code, self.origin.into(), self.message);
        (warning.0.hint, warning.0.may_quote) = (self.hint, self.may_quote);
        self.notes.into_iter().fold(warning, |warning, (origin, text)| warning.with_note(origin.into(), text))
    }
}

impl From<Origin> for StoredOrigin {
    fn from(origin: Origin) -> Self {
        Self(origin.file_name().map(str::to_owned), origin.line, origin.column)
    }
}

impl From<StoredOrigin> for Origin {
    fn from(StoredOrigin(file, line, column): StoredOrigin) -> Self {
        Self { file: file.map(FileName::new), line, column }
    }
}
