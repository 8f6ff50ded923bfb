//! A source that is a directory of plain manifests.

use memchr::memmem;

use super::files::Files;
use super::glob::{Stars, matcher};
use super::text;
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::generate::adopted::{self, Expandable, Made, Stop, flag, origin_of, wrong_case_warning};
use crate::project::{FILE_NAMES, Tool, own_files_warning};
use crate::source::path;
use crate::yaml::{self, Node};

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];
const SKIP_MARK: &str = "+argocd:skip-file-rendering";

pub(super) fn read(files: &Files, directory: &str, source: &Node, made: &mut Made) -> Expandable<()> {
    let option = |key| text(source, &["directory", key]).map(|pattern| matcher(pattern, Stars::Greedy));
    let (include, exclude) = (option("include"), option("exclude"));
    let depth = if flag(source, &["directory", "recurse"]) { usize::MAX } else { 0 };
    let takes_any = flag(source, &["directory", "disableExtensionFilter"]);
    let is_wanted = |name: &str| {
        !exclude.as_ref().is_some_and(|matches| matches(name)) && include.as_ref().is_none_or(|matches| matches(name))
    };
    let mut names = files.below(directory, depth)?;
    names.retain(|name| is_wanted(name));
    if !takes_any {
        let warn = |name: &String| wrong_case_warning(Tool::Argocd, &path::join(directory, name), &EXTENSIONS);
        made.warnings.extend(names.iter().filter_map(warn));
        names.retain(|name| EXTENSIONS.iter().any(|ending| name.ends_with(ending)));
    }
    let mut places: Vec<_> = names.iter().map(|name| path::join(directory, name)).collect();
    let count = places.len();
    places.retain(|place| files.mount.tree.pin.is_some() || !FILE_NAMES.contains(&&**place));
    if places.len() < count || (depth > 0 && include.is_none() && exclude.is_none() && files.holds_output(directory)) {
        made.warnings.push(own_files_warning(Tool::Argocd, origin_of(source, "path")));
    }
    read_files(files, &places, made)
}

pub(super) fn read_files(files: &Files, places: &[String], made: &mut Made) -> Expandable<()> {
    let (mut manifests, mut problems) = (Vec::new(), Vec::new());
    for place in places {
        let content = files.source().load(place)?;
        if memmem::find(&content, SKIP_MARK.as_bytes()).is_some() {
            continue;
        }
        if place.ends_with(".jsonnet") {
            return Err(Stop::Unsupported(format!("`{place}` needs Jsonnet")));
        }
        match manifests_in(place, &content, &mut made.warnings) {
            Ok(found) => manifests.extend(found),
            Err(errors) => problems.extend(errors),
        }
    }
    if !problems.is_empty() {
        return Err(problems.into());
    }
    made.objects.extend(adopted::read(manifests, &mut made.warnings)?);
    Ok(())
}

/// Argo CD passes over a YAML file that is no manifest, unless it has the words of one.
fn manifests_in(file: &str, content: &[u8], warnings: &mut Vec<Diagnostic>) -> Checked<Vec<Node>> {
    let text = yaml::decode_text(file.into(), content)?;
    let looks_like_one = ["apiVersion:", "kind:", "metadata:"].iter().all(|word| text.contains(word));
    let may_be_other = !looks_like_one && !file.ends_with(".json");
    let mut documents = match yaml::parse_last_wins(file.into(), &text) {
        Ok(documents) => documents,
        Err(_) if may_be_other && !text.contains("apiVersion") => return Ok(Vec::new()),
        Err(problem) => return Err(problem.into()),
    };
    documents.retain(|document| !document.is_null());
    let Some(position) = documents.iter().position(|document| document.get("kind").is_none()) else {
        return Ok(documents);
    };
    let document = &documents[position];
    let is_tolerated = position == 0 && (may_be_other || (file.ends_with(".json") && document.as_map().is_some()));
    if !is_tolerated {
        let problem =
            Diagnostic::error(Code::InvalidResource, document.origin, "this document has no `kind`, so Argo CD fails");
        return Err(problem.with_hint(format!("if the file is no manifest, add the comment `# {SKIP_MARK}`")).into());
    }
    if document.get("apiVersion").is_some() {
        let warning =
            Diagnostic::warning(Code::NotAResource, document.origin, "this has no `kind`, so Argo CD skips its file");
        warnings.push(warning.with_hint("add `kind`; a resource needs both `apiVersion` and `kind`"));
    }
    Ok(Vec::new())
}
