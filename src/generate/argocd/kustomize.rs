//! A kustomize source. Argo CD writes its options into the directory's file with `kustomize edit`, and builds that.

use std::sync::Arc;

use super::application::Build;
use super::files::Files;
use super::variables::Variables;
use super::{items, text};
use crate::diagnostic::{Checked, Code, Diagnostic};
use crate::generate::adopted::{self, Expandable, Made, append, flag, origin_of};
use crate::generate::kustomize_chart::with_stand_ins;
use crate::generate::kustomize_host::KustomizeHost;
use crate::kustomize::{Address, Cache, Engine, Options, Restriction};
use crate::source::path;
use crate::yaml::Node;

impl Build<'_, '_> {
    pub fn kustomize(&self, files: &Files, directory: &str, source: &Node, made: &mut Made) -> Expandable<()> {
        let (context, none) = (self.argo.charts, Node::default());
        let options = source.get("kustomize").unwrap_or(&none);
        let (dialect, capabilities) = (|_| Ok(context.engine().0.dialect), self.capabilities(options));
        let host = KustomizeHost {
            kube_version: &capabilities.kube_version,
            api_versions: &capabilities.api_versions,
            ..context.kustomize_host(files.source(), &dialect)
        };
        let key = format!(
            "{}\n{}\n{}",
            files.mount.tree.key(),
            capabilities.kube_version,
            capabilities.api_versions.join(",")
        );
        let cache = self.argo.bases.get(key, Arc::default);
        // Whether files outside the directory may be read is a setting of the instance, which is not in sight.
        let settings =
            Options { restriction: Restriction::None, traces: context.settings.traces, ..Options::default() };
        let engine = Engine { source: files.source(), host: &host, cache: &cache, options: settings.clone() };
        let mut file = engine.read(directory)?.ok_or_else(|| {
            let message = format!("`{directory}` has no kustomization file");
            Diagnostic::error(Code::MissingFile, origin_of(source, "kustomize"), message)
                .with_hint("add one, or remove the source's `kustomize` options")
        })?;
        edit(&mut file, options, &self.variables)?;
        for component in items(options, "components") {
            let written = component.as_str().unwrap_or_default();
            let is_there = |place: String| !matches!(files.source().kind(&place), Ok(None));
            let is_found = Address::parse(written).is_none()
                && path::normalize(&path::join(directory, written)).is_some_and(is_there);
            if (is_found || !flag(options, &["ignoreMissingComponents"]))
                && !items(&file, "components").contains(component)
            {
                append(&mut file, "components", component.clone());
            }
        }
        let output = match engine.build_from(directory, &file, Vec::new()) {
            Err(problems) if problems.iter().any(|problem| problem.is(Code::UnstableChart)) => {
                made.review_if(true, || "one of its `helmCharts` needs chance or the clock".to_owned());
                let (host, cache) = (KustomizeHost { run: &with_stand_ins, ..host }, Cache::default());
                Engine { source: files.source(), host: &host, cache: &cache, options: settings }.build_from(
                    directory,
                    &file,
                    Vec::new(),
                )
            }
            result => result,
        }?;
        let may_lack_api = output.has_charts && items(options, "apiVersions").is_empty();
        made.doubt_if(may_lack_api && !context.has_snapshot(self.request.evaluation.context.catalog), || {
            "its `helmCharts` may ask which APIs the cluster serves; `parbake snapshot` records that".to_owned()
        });
        self.argo.attempts.note(&output.attempts);
        made.warnings.extend(output.warnings);
        made.objects.extend(adopted::read_built(output.objects, &mut made.warnings)?);
        Ok(())
    }
}

fn edit(file: &mut Node, options: &Node, variables: &Variables) -> Checked<()> {
    for key in ["namePrefix", "nameSuffix", "namespace"].into_iter().filter(|key| text(options, &[key]).is_some()) {
        file.set_at(&[key], options.get(key).cloned().unwrap_or_default());
    }
    if !items(options, "images").is_empty() {
        let older = file.make_map().remove("imageTags").unwrap_or_default();
        older.children().for_each(|image| append(file, "images", image.clone()));
    }
    for image in items(options, "images") {
        let entry = image_entry(&variables.expand(image), image, items(file, "images"))?;
        set_by_name(file, "images", entry);
    }
    for replica in items(options, "replicas") {
        let count =
            replica.get("count").and_then(|count| Some(count.with_value(count.scalar_text()?.parse::<i64>().ok()?)));
        let problem = || Diagnostic::error(Code::InvalidApplication, replica.origin, "`count` must be a whole number");
        let mut entry = replica.clone();
        entry.set_at(&["count"], count.ok_or_else(|| problem().with_hint("write it like `count: 2`"))?);
        set_by_name(file, "replicas", entry);
    }
    if let Some(labels) = options.get("commonLabels").filter(|labels| labels.children().next().is_some()) {
        let pairs = labels_in(file, options, labels)?;
        add_pairs(pairs, labels, Some(variables), flag(options, &["forceCommonLabels"]), "forceCommonLabels")?;
    }
    if let Some(annotations) = options.get("commonAnnotations").filter(|pairs| pairs.children().next().is_some()) {
        let variables = flag(options, &["commonAnnotationsEnvsubst"]).then_some(variables);
        let (pairs, force) = (file.make_map().slot("commonAnnotations"), "forceCommonAnnotations");
        add_pairs(pairs, annotations, variables, flag(options, &[force]), force)?;
    }
    items(options, "patches").iter().for_each(|patch| append(file, "patches", patch.clone()));
    Ok(())
}

/// `kustomize edit set` replaces the entry of that name, and sorts the list.
fn set_by_name(file: &mut Node, key: &str, entry: Node) {
    let mut entries = items(file, key).to_vec();
    entries.retain(|known| known.get("name") != entry.get("name"));
    let origin = entry.origin;
    entries.push(entry);
    entries.sort_by_key(|entry| entry.get("name").and_then(Node::scalar_text));
    file.set_at(&[key], Node::new(entries, origin));
}

/// From `[old=]new[:tag][@digest]`, in which `*` keeps that part of the `known` entry.
fn image_entry(written: &str, field: &Node, known: &[Node]) -> Result<Node, Diagnostic> {
    let (old, new) = written.split_once('=').map_or((None, written), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (new, tag) = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    if old.is_none() && tag.is_empty() && digest.is_empty() {
        let problem =
            Diagnostic::error(Code::InvalidApplication, field.origin, "this image changes nothing, so kustomize fails");
        return Err(problem.with_hint("write it as `name:tag`, `name@digest` or `old=new`"));
    }
    let name = old.unwrap_or(new);
    let known = known.iter().find(|image| image.str_at(&["name"]) == Some(name));
    let parts = [("name", name), ("newName", old.map_or("", |_| new)), ("newTag", tag), ("digest", digest)];
    let parts = parts.into_iter().filter_map(|(key, part)| match part {
        "" => None,
        "*" if key != "name" => Some((key, known?.get(key)?.clone())),
        _ => Some((key, field.with_value(part))),
    });
    Ok(field.with_value(Node::map(parts).value))
}

/// The map of the file to which `kustomize edit add label` adds.
fn labels_in<'f>(file: &'f mut Node, options: &Node, labels: &Node) -> Result<&'f mut Node, Diagnostic> {
    let in_templates = flag(options, &["labelIncludeTemplates"]);
    if !flag(options, &["labelWithoutSelector"]) {
        let problem = Diagnostic::error(
            Code::InvalidApplication,
            labels.origin,
            "`labelIncludeTemplates` needs `labelWithoutSelector`",
        );
        return if in_templates {
            Err(problem.with_hint("set both, or neither"))
        } else {
            Ok(file.make_map().slot("commonLabels"))
        };
    }
    let fits = |entry: &Node| !flag(entry, &["includeSelectors"]) && flag(entry, &["includeTemplates"]) == in_templates;
    let position = items(file, "labels").iter().position(fits).unwrap_or_else(|| {
        append(file, "labels", labels.with_value(Node::map([("includeTemplates", in_templates.into())]).value));
        items(file, "labels").len() - 1
    });
    let entry = file.make_map().slot("labels").child_mut(position);
    entry.map(|entry| entry.make_map().slot("pairs")).ok_or_else(|| {
        Diagnostic::error(Code::InvalidKustomization, labels.origin, "the file's `labels` is no list")
            .with_hint("correct it")
    })
}

fn add_pairs(to: &mut Node, pairs: &Node, variables: Option<&Variables>, replaces: bool, option: &str) -> Checked<()> {
    for (key, value) in pairs.as_map().into_iter().flat_map(|map| map.iter()) {
        if let Some(known) = to.get(key).filter(|_| !replaces) {
            let problem = Diagnostic::error(
                Code::InvalidApplication,
                value.origin,
                format!("the kustomization sets `{key}` already"),
            );
            return Err(problem
                .with_note(known.origin, "here")
                .with_hint(format!("to replace it, set `{option}: true`"))
                .into());
        }
        let text = variables
            .map_or_else(|| value.scalar_text().unwrap_or_default().into(), |variables| variables.expand(value));
        let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
        to.set_at(&[key], value.with_value(unquoted.unwrap_or(&text)));
    }
    Ok(())
}
