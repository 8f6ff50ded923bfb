//! The Applications that point Argo CD at the output.

use super::glob::{Stars, matcher};
use super::{API_VERSION, ArgoCd, NAMESPACE, is_application, items, text};
use crate::catalog::Catalog;
use crate::generate::adopted::{self, Made, spec_of};
use crate::project::Deploy;
use crate::resource::names::ARGO_GROUP;
use crate::resource::steering::SYNC_WAVE;
use crate::resource::{Identity, identity_of, merge};
use crate::yaml::Node;

const GENERATE_PATHS: &str = "argocd.argoproj.io/manifest-generate-paths";
const IMAGE_UPDATER: &str = "argocd-image-updater.argoproj.io/";

fn source(path: &str, to: &Deploy) -> Node {
    let fields = [("repoURL", &*to.repository.value), ("targetRevision", &to.branch), ("path", path)];
    Node::map(fields.map(|(key, value)| (key, Node::new(value, to.origin))))
}

/// A bundle's Application. It has no finalizer, so deleting it leaves its objects.
pub(crate) fn application_for(name: &str, bundle: &str, wave: usize, to: &Deploy) -> Node {
    let automated = Node::map([("prune", true.into()), ("selfHeal", true.into())]);
    let mut manifest = Node::map([
        ("apiVersion", API_VERSION.into()),
        ("kind", "Application".into()),
        ("metadata", Node::map([("name", name.into()), ("namespace", NAMESPACE.into())])),
        ("spec", Node::map([("project", "default".into()), ("source", Node::default())])),
    ]);
    manifest.set_at(&["spec", "syncPolicy", "automated"], automated);
    merge(&mut manifest, &to.template_for(bundle));
    if ["name", "server"].iter().all(|key| manifest.at(&["spec", "destination", key]).is_none()) {
        manifest.set_at(&["spec", "destination", "server"], super::clusters::LOCAL_SERVER.into());
    }
    manifest.set_at(&["metadata", "name"], name.into());
    manifest.set_at(&["metadata", "annotations", SYNC_WAVE], wave.to_string().into());
    point_at(&mut manifest, &to.path(bundle), to);
    manifest
}

/// Gives an Application, or a template of one, the one source `path`.
fn point_at(manifest: &mut Node, path: &str, to: &Deploy) {
    let spec = manifest.make_map().slot("spec").make_map();
    spec.remove("sources");
    spec.set("source", source(path, to));
    // Argo CD would skip a commit that changes none of the paths listed here.
    if manifest.at(&["metadata", "annotations", GENERATE_PATHS]).is_some() {
        manifest.set_at(&["metadata", "annotations", GENERATE_PATHS], ".".into());
    }
}

pub(super) fn repoint(catalog: &Catalog, manifest: &Node, unit: &str, to: &Deploy) -> Result<Node, String> {
    let annotations = manifest.at(&["metadata", "annotations"]).and_then(Node::as_map);
    if annotations.is_some_and(|all| all.keys().any(|key| key.starts_with(IMAGE_UPDATER))) {
        return Err("the Image Updater changes its source in the cluster".to_owned());
    }
    let project = text(spec_of(manifest), &["project"]).unwrap_or("default");
    let known = catalog.named("AppProject", project, None).into_iter().map(|id| catalog.resource(id));
    if let Some(project) = known.filter(|it| it.identity.group == ARGO_GROUP).find(|it| !permits(spec_of(&it.node), to))
    {
        return Err(format!("the `sourceRepos` of {} do not allow the output's repository", project.identity));
    }
    let mut repointed = manifest.clone();
    point_at(&mut repointed, &to.path(unit), to);
    Ok(repointed)
}

fn permits(project: &Node, to: &Deploy) -> bool {
    let plain = |url: &str| url.to_lowercase().trim_end_matches(".git").to_owned();
    let matches = |pattern: &str| matcher(&plain(pattern), Stars::Greedy)(&plain(&to.repository));
    let patterns = || items(project, "sourceRepos").iter().filter_map(Node::as_str);
    patterns().any(|pattern| pattern.starts_with('!') || matches(pattern))
        && !patterns().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
}

impl ArgoCd<'_> {
    /// Each template gets a path that is made from its name. The set is then generated again, to prove that every
    /// Application comes out as it would be repointed by itself.
    pub(super) fn repoint_set(&self, catalog: &Catalog, manifest: &Node, to: &Deploy) -> Result<Node, String> {
        let identity = identity_of(manifest);
        let point_template = |template: &mut Node| match text(template, &["metadata", "name"]) {
            Some(name) => {
                let unit = format!("application_{}_{name}", identity.namespace.as_deref().unwrap_or_default());
                point_at(template, &to.path(&unit), to);
            }
            None => {
                let spec = template.get_mut("spec").and_then(Node::as_map_mut).into_iter();
                spec.for_each(|spec| drop((spec.remove("source"), spec.remove("sources"))));
            }
        };
        let mut repointed = manifest.clone();
        let spec = repointed.make_map().slot("spec");
        spec.get_mut("template").into_iter().for_each(point_template);
        for generator in spec.get_mut("generators").and_then(Node::as_list_mut).into_iter().flatten() {
            let kinds = generator.as_map_mut().into_iter().flat_map(|map| map.values_mut());
            kinds.filter_map(|kind| kind.get_mut("template")).for_each(point_template);
        }

        let namesakes = catalog.named(&identity.kind, &identity.name, identity.namespace.as_deref());
        let id = namesakes.into_iter().find(|id| catalog.object(*id).is_generator).ok_or("it is not expanded")?;
        let generate = |manifest: &Node| {
            let mut made = Made::default();
            self.expand_set(catalog, id, manifest, &mut made).ok().map(|()| made.objects)
        };
        let (before, after) = generate(manifest).zip(generate(&repointed)).ok_or("its template cannot take a path")?;
        for (old, new) in before.iter().zip(&after).filter(|(old, _)| is_application(&old.identity)) {
            let Identity { name, .. } = &old.identity;
            if repoint(catalog, &old.node, &adopted::unit_name(&old.identity), to)
                .is_ok_and(|wanted| wanted != new.node)
            {
                return Err(format!(
                    "the source of `{name}` is not the template's alone, as with a `templatePatch` that sets it"
                ));
            }
        }
        Ok(repointed)
    }
}
