//! Finds the root Applications: those that no other one leads to.

use std::collections::{BTreeMap, BTreeSet};

use super::{Layout, documents_with, text_of};
use crate::diagnostic::Origin;
use crate::go::path::Pattern;
use crate::project::{FILE_NAMES, Tool, has_kustomization, own_files_warning};
use crate::resource::identity_of;
use crate::resource::names::ARGO_GROUP;
use crate::source::{EntryKind, Source, path};
use crate::yaml::Node;

/// With so many directories of one Application each, their parent is the root.
const MANY: usize = 3;

/// A source of an Application whose path this repository has.
struct Pointer {
    /// Up to the first wildcard or tag.
    place: String,
    address: String,
    revision: String,
    /// Where its path is written, if it takes plain files and would so take a parbake.yaml among them.
    takes_project: Option<Origin>,
}

#[derive(Default)]
struct Findings {
    /// The files and charts that hold Applications, and where these point.
    holders: BTreeMap<String, Vec<Pointer>>,
    /// By directory, what its kustomization lists.
    listed: BTreeMap<String, Vec<String>>,
}

pub(super) fn layout(source: &dyn Source, files: &[String]) -> Layout {
    let mut found = Findings::default();
    let charts: Vec<_> =
        files.iter().filter_map(|file| Some(path::split(file)).filter(|it| it.1 == "Chart.yaml")).collect();
    for file in files {
        match charts.iter().find(|(chart, _)| path::below(&path::join(chart, "templates"), file).is_some()) {
            Some((chart, _)) => found.add_template(source, chart, file),
            None => found.add_file(source, file),
        }
    }
    let pointers = || found.holders.values().flatten();
    let mut counts = BTreeMap::<_, usize>::new();
    // Any repository has a top, so that path says little.
    pointers().filter(|it| !it.place.is_empty()).for_each(|it| *counts.entry(&it.address).or_default() += 1);
    let address = counts.into_iter().max_by_key(|(_, count)| *count).map(|(address, _)| address.clone());
    let own = || pointers().filter(|pointer| Some(&pointer.address) == address.as_ref());
    // A tag must not pass for the branch that means the files being rendered.
    let branch = |revision: &str| {
        if revision.contains(|c: char| c.is_ascii_digit() || "*{".contains(c))
            || revision.is_empty()
            || revision == "HEAD"
        {
            "main"
        } else {
            revision
        }
        .to_owned()
    };
    let branches = own().map(|pointer| branch(&pointer.revision)).collect();
    let is_top_plain = !has_kustomization(source, "") && !files.iter().any(|file| file == "Chart.yaml");
    let at_top = pointers().filter(|pointer| is_top_plain && pointer.place.is_empty());
    let warnings = at_top.filter_map(|pointer| {
        let warning = own_files_warning(Tool::Argocd, pointer.takes_project?);
        match &address {
            Some(own) => (*own == pointer.address).then_some(warning),
            None => Some(warning.with_note(Origin::NONE, "unless its `repoURL` is another repository")),
        }
    });
    Layout { roots: found.roots(address.as_deref()), branches, warnings: warnings.collect(), address }
}

impl Findings {
    fn add_file(&mut self, source: &dyn Source, file: &str) {
        let (directory, name) = path::split(file);
        if matches!(name, "kustomization.yaml" | "kustomization.yml") {
            let documents = documents_with(source, file, &[":"]);
            let lists =
                documents.iter().flat_map(|it| ["resources", "bases", "components"].map(|key| it.get(key))).flatten();
            let patches =
                documents.iter().flat_map(|it| ["patches", "patchesStrategicMerge"].map(|key| it.get(key))).flatten();
            let entries =
                lists.chain(patches).flat_map(Node::children).filter_map(|it| it.as_str().or(it.str_at(&["path"])));
            self.listed.insert(
                directory.to_owned(),
                entries.filter_map(|it| path::normalize(&path::join(directory, it))).collect(),
            );
            return;
        }
        for document in documents_with(source, file, &[ARGO_GROUP]) {
            let identity = identity_of(&document);
            let is_application = matches!(&*identity.kind, "Application" | "ApplicationSet");
            // One without a spec is a patch.
            if identity.group == ARGO_GROUP && is_application && document.get("spec").is_some() {
                add_pointers(source, &document, self.holders.entry(file.to_owned()).or_default());
            }
        }
    }

    /// A template does not parse, so the chart's values must tell the address.
    fn add_template(&mut self, source: &dyn Source, chart: &str, file: &str) {
        let text = text_of(source, file);
        let makes_one =
            text.lines().any(|line| matches!(line.trim_end(), "kind: Application" | "kind: ApplicationSet"));
        if !makes_one || !text.contains(ARGO_GROUP) || self.holders.contains_key(chart) {
            return;
        }
        let mut addresses = BTreeMap::new();
        documents_with(source, &path::join(chart, "values.yaml"), &["repoURL"])
            .iter()
            .for_each(|values| note_addresses(values, &mut addresses));
        let pointer = |(address, revision)| Pointer { place: chart.to_owned(), address, revision, takes_project: None };
        self.holders.insert(
            chart.to_owned(),
            if addresses.len() == 1 { addresses.into_iter().map(pointer).collect() } else { Vec::new() },
        );
    }

    /// All that `place` brings in, if it is built.
    fn reached_from<'f>(&'f self, place: &'f str) -> BTreeSet<&'f str> {
        let (mut reached, mut open) = (BTreeSet::new(), vec![place]);
        while let Some(next) = open.pop() {
            let is_plain = !self.listed.contains_key(next) && !next.is_empty();
            let inside = self.listed.range(format!("{next}/")..).map(|(directory, _)| directory);
            let inside = inside.take_while(|directory| is_plain && path::below(next, directory).is_some());
            let listed = self.listed.get(next).into_iter().flatten().chain(inside);
            open.extend(listed.map(String::as_str).filter(|entry| reached.insert(*entry)));
        }
        reached
    }

    fn roots(&self, address: Option<&str>) -> BTreeSet<String> {
        let mut leads = BTreeMap::<&str, BTreeSet<&str>>::new();
        for (holder, pointers) in &self.holders {
            for pointer in pointers.iter().filter(|pointer| Some(&*pointer.address) == address) {
                let reached = self.reached_from(&pointer.place);
                let is_led_to = |other: &&String| {
                    let is_inside =
                        !self.listed.contains_key(&pointer.place) && path::below(&pointer.place, other).is_some();
                    *other != holder && (reached.contains(&***other) || is_inside)
                };
                leads.entry(holder).or_default().extend(self.holders.keys().filter(is_led_to).map(String::as_str));
            }
        }
        let led_to: BTreeSet<_> = leads.values().flatten().copied().collect();
        let mut tops = BTreeMap::<&str, Vec<&str>>::new();
        let mut roots = BTreeSet::new();
        let listers = self.topmost_listers();
        for holder in self.holders.keys().map(String::as_str).filter(|holder| !led_to.contains(holder)) {
            if let Some(listers) = listers.get(holder) {
                roots.extend(listers.iter().map(|lister| (*lister).to_owned()));
            } else if !path::has_extension(holder, &["yaml", "yml"]) {
                roots.insert(holder.to_owned());
            } else {
                tops.entry(path::split(holder).0).or_default().push(holder);
            }
        }
        let has_children = |file: &&str| leads.get(file).is_some_and(|children| !children.is_empty());
        let is_single = |files: &Vec<&str>| files.len() == 1 && !files.iter().any(has_children);
        for (directory, files) in &tops {
            let parent = path::split(directory).0;
            let siblings = tops
                .iter()
                .filter(|(other, files)| !other.is_empty() && path::split(other).0 == parent && is_single(files));
            if files.iter().all(has_children) && files.len() > 1 {
                // Several apps of apps in one directory are each the start of a cluster.
                roots.extend(files.iter().map(|file| (*file).to_owned()));
            } else if directory.is_empty() && files.len() == 1 {
                roots.insert(files[0].to_owned());
            } else if is_single(files) && siblings.count() >= MANY {
                roots.insert(parent.to_owned());
            } else {
                roots.insert((*directory).to_owned());
            }
        }
        roots
    }

    /// For each place, the kustomizations that bring it in, and that no other brings in.
    fn topmost_listers(&self) -> BTreeMap<&str, Vec<&str>> {
        let listed: BTreeSet<_> = self.listed.values().flatten().collect();
        let mut listers = BTreeMap::<_, Vec<_>>::new();
        for top in self.listed.keys().filter(|directory| !listed.contains(directory)) {
            self.reached_from(top).into_iter().for_each(|place| listers.entry(place).or_default().push(top.as_str()));
        }
        listers
    }
}

/// Any map with a `repoURL` and a `path` counts, wherever it is in the spec.
fn add_pointers(source: &dyn Source, node: &Node, pointers: &mut Vec<Pointer>) {
    if let (Some(address), Some(written)) = (node.str_at(&["repoURL"]), node.str_at(&["path"])) {
        let fixed = written.find(['{', '*']).map_or(written, |at| path::split(&written[..at]).0);
        let place = path::normalize(fixed).filter(|place| matches!(source.kind(place), Ok(Some(EntryKind::Directory))));
        let revision = node.str_at(&["targetRevision"]).unwrap_or_default().to_owned();
        let is_told = |place: &String| !place.is_empty() || fixed == written;
        let takes_project = node.get("path").filter(|_| takes_project_file(node)).map(|path| path.origin);
        let pointer = |place| Pointer { place, address: address.to_owned(), revision, takes_project };
        pointers.extend(place.filter(is_told).map(pointer));
    }
    let generator = ["directories", "files"].iter().filter_map(|key| node.get(key)).flat_map(Node::children);
    for entry in generator.filter(|_| node.get("repoURL").is_some()) {
        let fields =
            [("repoURL", node.get("repoURL")), ("targetRevision", node.get("revision")), ("path", entry.get("path"))];
        add_pointers(
            source,
            &Node::map(fields.map(|(key, value)| (key, value.cloned().unwrap_or_default()))),
            pointers,
        );
    }
    node.children().for_each(|child| add_pointers(source, child, pointers));
}

/// Whether the options of a source let parbake.yaml through. Of braces in a pattern, only an outer pair is understood.
fn takes_project_file(source: &Node) -> bool {
    let matches = |key| {
        let written = source.str_at(&["directory", key]).filter(|written| !written.is_empty())?;
        let mut patterns = written.trim_matches(['{', '}']).split(',').filter_map(Pattern::new);
        Some(patterns.any(|pattern| pattern.matches(FILE_NAMES[0])))
    };
    let has_tool = ["helm", "kustomize", "plugin"].iter().any(|tool| source.get(tool).is_some());
    !has_tool && matches("include") != Some(false) && matches("exclude") != Some(true)
}

/// Each Git address with its revision.
fn note_addresses(values: &Node, addresses: &mut BTreeMap<String, String>) {
    if let Some(address) = values.str_at(&["repoURL"]).filter(|_| values.get("chart").is_none()) {
        addresses.insert(address.to_owned(), values.str_at(&["targetRevision"]).unwrap_or_default().to_owned());
    }
    values.children().for_each(|child| note_addresses(child, addresses));
}
