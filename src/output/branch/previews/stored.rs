//! The previews in one commit of their branch, and the edits that change them.

use std::collections::BTreeSet;

use super::record::{Preview, RECORD_FILE};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, listed};
use crate::output::changes::{Change, kustomization_of};
use crate::output::index::KUSTOMIZATION;
use crate::output::{Action, Changes, Tree};
use crate::project::{FILE_NAMES, INDEX_FILE};
use crate::render::Rendering;
use crate::source::git::git_failure;
use crate::source::{Git, GitTree, path};

pub(crate) struct StoredPreviews<'a> {
    git: &'a Git,
    branch: String,
    /// `None` if there is no such branch yet.
    tip: Option<String>,
    files: BTreeSet<String>,
}

/// One commit's worth of changes.
#[derive(Clone, Default)]
pub(crate) struct Edit {
    pub subject: String,
    /// The previews that it changes.
    pub names: Vec<String>,
    pub(super) files: Vec<(String, Change<'static>)>,
}

impl Edit {
    /// Adds the changes to a preview's units. In a render, their directory is named after the environment.
    pub fn add_units(&mut self, name: &str, changes: &Changes) {
        for unit in &changes.units {
            for change in &unit.files {
                self.add(format!("{name}/{}/{}", unit.id.bundle, change.name), change.action, &change.text);
            }
        }
    }

    pub fn first_file(&self) -> Option<&str> {
        self.files.first().map(|(file, _)| file.as_str())
    }

    fn add(&mut self, file: String, action: Action, text: &str) {
        self.files.push((file, Change { name: "".into(), action, text: text.to_owned().into() }));
    }
}

impl<'a> StoredPreviews<'a> {
    pub(super) fn open(git: &'a Git, branch: &str, tip: Option<String>) -> Result<Self, Diagnostic> {
        let files = tip.as_ref().map(|tip| git.file_names(tip)).transpose()?.into_iter().flatten().collect();
        let stored = Self { git, branch: branch.to_owned(), tip, files };
        let is_foreign = |file: &&String| {
            let (top, name) = (file.split('/').next().unwrap_or_default(), path::split(file).1);
            (name == INDEX_FILE || FILE_NAMES.contains(&name)) && !stored.has(top)
        };
        let Some(file) = stored.files.iter().find(is_foreign) else { return Ok(stored) };
        let message = format!("`{branch}` is not a branch of previews: it has `{file}`");
        Err(Diagnostic::error(Code::InvalidBranch, Origin::NONE, message)
            .with_hint(format!("previews need a branch of their own, with a {RECORD_FILE} in each one's directory")))
    }

    /// In order.
    pub fn names(&self) -> BTreeSet<&str> {
        let records = self.files.iter().map(|file| path::split(file)).filter(|(_, name)| *name == RECORD_FILE);
        records.map(|(directory, _)| directory).filter(|name| !name.is_empty() && !name.contains('/')).collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains(&format!("{name}/{RECORD_FILE}"))
    }

    pub fn get(&self, name: &str) -> Result<Option<Preview>, Diagnostic> {
        let file = format!("{name}/{RECORD_FILE}");
        self.read(&file)?.map(|content| Preview::parse(&content, &format!("{}:{file}", self.branch))).transpose()
    }

    fn read(&self, file: &str) -> Result<Option<Vec<u8>>, Diagnostic> {
        let tip = self.tip.as_ref().filter(|_| self.files.contains(file));
        let content = tip.map(|tip| self.git.object(&format!("{tip}:{file}"))).transpose();
        content.map_err(|error| git_failure(&format!("read `{}:{file}`", self.branch), &error))
    }

    /// The id of a preview's directory, which changes only if something in it does.
    pub fn tree_id(&self, name: &str) -> Result<Option<String>, Diagnostic> {
        if self.files.contains(name) {
            return Err(self.in_the_way(name));
        }
        let tip = self.tip.as_ref().filter(|_| self.below(name).next().is_some());
        let id = tip.map(|tip| self.git.text(&["rev-parse", "--verify", &format!("{tip}:{name}")])).transpose();
        id.map_err(|error| git_failure("read a commit", &error))
    }

    /// A preview's directory as an output tree, in which it is that of `environment`.
    pub fn output(&self, name: &str, environment: &str) -> Result<GitTree, Diagnostic> {
        self.git.mounted(self.tree_id(name)?.as_deref().map(|id| (environment, id)).into_iter())
    }

    fn below(&self, directory: &str) -> impl Iterator<Item = &String> {
        self.files.range(format!("{directory}/")..format!("{directory}0"))
    }

    fn in_the_way(&self, file: &str) -> Diagnostic {
        let message = format!("`{}:{file}` is in the way, and parbake does not own it", self.branch);
        Diagnostic::error(Code::ForeignFile, Origin::NONE, message).with_hint("remove it, or choose another name")
    }

    pub fn write_record(&self, edit: &mut Edit, name: &str, preview: &Preview) -> Result<(), Diagnostic> {
        self.write(edit, name, RECORD_FILE, &preview.to_text())
    }

    /// Lists the preview's units, so that its directory can be deployed as one.
    pub fn write_kustomization(&self, edit: &mut Edit, name: &str, rendering: &Rendering) -> Result<(), Diagnostic> {
        let bundles: BTreeSet<_> = rendering.usable_units().map(|unit| unit.id.bundle.as_str()).collect();
        self.write(edit, name, KUSTOMIZATION, &kustomization_of(bundles))
    }

    fn write(&self, edit: &mut Edit, name: &str, file: &str, text: &str) -> Result<(), Diagnostic> {
        let file = format!("{name}/{file}");
        match self.read(&file)? {
            Some(_) if !self.has(name) => return Err(self.in_the_way(&file)),
            Some(stored) if stored == text.as_bytes() => {}
            _ => edit.add(file, Action::Update, text),
        }
        Ok(())
    }

    /// Deletes what parbake owns of a preview. Gives a warning if other files stay.
    pub fn remove(&self, edit: &mut Edit, name: &str) -> Checked<Option<Diagnostic>> {
        let output = self.output(name, name)?;
        let tree = Tree { source: &output, name: "" };
        let baseline = tree.baseline()?;
        let mut owned: BTreeSet<_> = [RECORD_FILE, KUSTOMIZATION].map(|file| format!("{name}/{file}")).into();
        for (unit, records) in baseline.units() {
            let files = records.keys().map(String::as_str).chain([KUSTOMIZATION, INDEX_FILE]);
            owned.extend(files.map(|file| format!("{unit}/{file}")));
        }
        let (gone, left): (Vec<_>, Vec<_>) = self.below(name).partition(|file| owned.contains(*file));
        gone.into_iter().for_each(|file| edit.add(file.clone(), Action::Delete, ""));
        edit.names.push(name.to_owned());
        Ok((!left.is_empty()).then(|| {
            let message = format!("these stay on `{}`, as parbake does not own them: {}", self.branch, listed(left));
            Diagnostic::warning(Code::ForeignFile, Origin::NONE, message)
                .with_hint("delete them, or they stay deployed")
        }))
    }

    /// A warning if another preview has one of the objects of this one. A file is named after its object.
    pub fn shared_objects(&self, name: &str, rendering: &Rendering) -> Option<Diagnostic> {
        let own: BTreeSet<_> = rendering.usable_units().flat_map(|unit| &unit.files).map(|file| &*file.name).collect();
        let others = self.files.iter().filter_map(|file| Some((file.split_once('/')?.0, path::split(file).1)));
        let (others, files): (BTreeSet<_>, BTreeSet<_>) =
            others.filter(|(other, file)| *other != name && own.contains(file) && self.has(other)).unzip();
        (!files.is_empty()).then(|| {
            let message = format!("the preview `{name}` has the same objects as {}: {}", listed(others), listed(files));
            Diagnostic::warning(Code::DuplicateResource, Origin::NONE, message).with_hint(
                "they would fight over them; put `params.preview` in each name or namespace, and deploy what is shared apart",
            )
        })
    }
}
