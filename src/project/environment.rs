//! One environment's settings, with the project's defaults and the command line applied.

use std::collections::BTreeSet;

use super::bundles::{BundleDirectory, glob, with_environment};
use super::deploy::{DEPLOY_UNIT, Deploy};
use super::file::{DeferTo, EnvironmentFile, HelmEngine, Paths, ProjectFile, Strictness, Tool, Unresolved};
use super::path_template::PathTemplate;
use super::warnings::Warnings;
use super::{check_directory_name, inside_project, invalid};
use crate::diagnostic::{Code, Diagnostic, Origin, suggest};
use crate::resource::secret;
use crate::yaml::{self, Located, Map, Node, Text, Value};

/// The file name in the origin of a parameter that was given by a flag.
pub(crate) const PARAM_FLAG: &str = "--param";

pub(crate) struct Environment {
    pub name: String,
    /// Positions in the project's bundles.
    pub bundles: Vec<usize>,
    /// The tool whose repository it adopts, and the path at which that starts.
    pub adopted: Option<(Tool, Located<String>)>,
    pub deploy: Option<Deploy>,
    pub resources: Vec<PathTemplate>,
    pub values: Vec<PathTemplate>,
    pub components: Vec<PathTemplate>,
    pub libraries: Vec<PathTemplate>,
    pub warnings: Warnings,
    pub inventory: Option<PathTemplate>,
    pub params: Node,
    #[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "only snapshots and `--live` read it"))]
    pub context: Option<String>,
    pub kube_version: Option<String>,
    pub helm: Option<HelmEngine>,
    pub unresolved: Unresolved,
    pub defer_to: DeferTo,
    pub validate: Strictness,
    pub schemas: Vec<PathTemplate>,
    bundle_patterns: Option<Paths>,
}

impl Environment {
    /// Whether it takes a Flux or Argo CD repository as it is, and so has units that only a render finds.
    pub fn adopts(&self) -> bool {
        self.adopted.is_some()
    }

    pub fn root(&self) -> Option<&Located<String>> {
        self.adopted.as_ref().map(|(_, root)| root)
    }

    /// The paths that describe the cluster or serve all bundles, and so are no part of one.
    pub fn fact_paths(&self) -> impl Iterator<Item = &PathTemplate> {
        self.resources.iter().chain(&self.inventory).chain(&self.schemas).chain(&self.components).chain(&self.libraries)
    }

    /// Gives each of its patterns with whether it matched a bundle.
    fn choose_bundles(
        &mut self,
        all: &[BundleDirectory],
        problems: &mut Vec<Diagnostic>,
    ) -> Vec<(Located<String>, bool)> {
        let Some(patterns) = &self.bundle_patterns else {
            self.bundles = (0..all.len()).filter(|position| all[*position].is_for(&self.name)).collect();
            return Vec::new();
        };
        let (mut chosen, mut outcomes) = (BTreeSet::new(), Vec::new());
        for pattern in patterns {
            match self.bundles_matching(pattern, all) {
                Ok(positions) => {
                    outcomes.push((pattern.clone(), !positions.is_empty()));
                    chosen.extend(positions);
                }
                Err(problem) => problems.push(problem),
            }
        }
        self.bundles = chosen.into_iter().collect();
        outcomes
    }

    fn bundles_matching(&self, pattern: &Located<String>, all: &[BundleDirectory]) -> Result<Vec<usize>, Diagnostic> {
        let inside = inside_project(pattern)?;
        let wanted = inside.replace("{env}", &self.name);
        let matcher = glob(&with_environment(&inside, &self.name), pattern.origin)?;
        let matches = |bundle: &BundleDirectory| {
            bundle.path == wanted || matcher.is_match(&bundle.path) || matcher.is_match(&bundle.name)
        };
        let mut positions: Vec<_> = (0..all.len()).filter(|position| matches(&all[*position])).collect();
        if positions.is_empty() && !pattern.contains("{env}") {
            let message = format!("`{wanted}` matches none of the project's bundles");
            let hint = suggest(&wanted, all.iter().map(|bundle| bundle.path.as_str()));
            return Err(Diagnostic::error(Code::NoBundle, pattern.origin, message).with_hint(hint));
        }
        positions.retain(|position| all[*position].is_for(&self.name));
        Ok(positions)
    }
}

/// A pattern with `{env}` may match nothing in some environments, but gets a warning if it does in all.
pub(super) fn choose_bundles(
    environments: &mut [Environment],
    all: &[BundleDirectory],
    problems: &mut Vec<Diagnostic>,
) {
    let outcomes: Vec<_> =
        environments.iter_mut().flat_map(|environment| environment.choose_bundles(all, problems)).collect();
    for environment in environments.iter() {
        problems.extend(super::bundles::clashes(environment.bundles.iter().map(|position| &all[*position])));
        let is_taken = |name: &str| environment.bundles.iter().any(|at| all[*at].name.eq_ignore_ascii_case(name));
        if let Some(deploy) = environment.deploy.as_ref().filter(|_| is_taken(DEPLOY_UNIT)) {
            let problem =
                invalid(deploy.origin, format!("`deploy` needs the name `{DEPLOY_UNIT}`, which a bundle has"));
            problems.push(problem.with_hint("rename that bundle"));
        }
        if !environment.adopts() {
            problems.extend(environment.warnings.unknown_bundles(all.iter().map(|bundle| bundle.name.as_str())));
        }
    }
    // Several environments may have the same fault.
    let mut seen = rustc_hash::FxHashSet::default();
    problems.retain(|problem| seen.insert(problem.clone()));
    let mut settled: BTreeSet<_> =
        outcomes.iter().filter(|(_, matched)| *matched).map(|(pattern, _)| &pattern.value).collect();
    for (pattern, _) in outcomes.iter().filter(|(pattern, _)| settled.insert(&pattern.value)) {
        let message = format!("`{}` matches no bundle in any environment", pattern.value);
        let example = pattern.replace("{env}", environments.first().map_or("", |first| &first.name));
        let hint = suggest(&example, all.iter().map(|bundle| bundle.path.as_str()));
        problems.push(Diagnostic::warning(Code::UnusedPattern, pattern.origin, message).with_hint(hint));
    }
}

pub(super) fn settle_all(
    file: &ProjectFile,
    params: &[(String, String)],
    problems: &mut Vec<Diagnostic>,
) -> Vec<Environment> {
    if let Some(name) = &file.defaults.name {
        problems
            .push(invalid(name.origin, "`defaults` cannot have a name").with_hint("name each entry of `environments`"));
    }
    if let Some(list) = file.environments.as_ref().filter(|list| list.is_empty()) {
        problems.push(
            invalid(list.origin, "`environments` is empty").with_hint("list one, or remove the field to get `default`"),
        );
    }
    let only = [EnvironmentFile::named("default")];
    let mut environments: Vec<Environment> = Vec::new();
    for authored in file.environments.as_ref().map_or(&only[..], |list| &list.value) {
        let Some(Located { value: Text(name), origin }) = &authored.name else {
            problems.push(invalid(authored.origin, "this environment has no name").with_hint("add `name: production`"));
            continue;
        };
        problems.extend(check_directory_name("environment", name, *origin).err());
        if environments.iter().any(|earlier| earlier.name.to_lowercase() == name.to_lowercase()) {
            let problem = invalid(*origin, format!("there are two environments named `{name}`"));
            problems.push(problem.with_hint("rename one; names must differ in more than case"));
        }
        environments.push(settle(name, authored, file, params, problems));
    }
    environments
}

fn settle(
    name: &str,
    own: &EnvironmentFile,
    file: &ProjectFile,
    params: &[(String, String)],
    problems: &mut Vec<Diagnostic>,
) -> Environment {
    let defaults = &file.defaults;
    let params = layer_params([&defaults.params, &own.params], params, problems);
    let kube_version = own.kube_version.as_ref().or(defaults.kube_version.as_ref());
    problems.extend(kube_version.and_then(|version| check_kube_version(version).err()));
    let warnings = own.warnings.as_ref().or(defaults.warnings.as_ref()).map(|file| Warnings::new(file, problems));
    let (adopted, deploy) = (adopted(name, own, defaults), own.deploy.as_ref().or(defaults.deploy.as_ref()));
    let adopted = adopted.map_err(|problem| problems.push(problem)).ok().flatten();
    let deploy = deploy.and_then(|deploy| Deploy::new(deploy, name, file).map_err(|it| problems.push(it)).ok());
    if let Some(((tool, _), deploy)) = adopted.as_ref().zip(deploy.as_ref()).filter(|((tool, _), it)| *tool != it.tool)
    {
        let message = format!("{} cannot deploy what it adopts from {}", deploy.tool.name(), tool.name());
        problems.push(invalid(deploy.origin, message).with_hint("name the repository's own tool under `with`"));
    }
    let mut template = |authored, placeholders| {
        PathTemplate::new(authored, name, placeholders).map_err(|problem| problems.push(problem)).ok()
    };
    let resources = own.resources.as_ref().or(defaults.resources.as_ref()).into_iter().flatten();
    let values = own.values.as_ref().or(defaults.values.as_ref()).into_iter().flatten();
    let schemas = own.schemas.as_ref().or(defaults.schemas.as_ref()).or(file.schemas.as_ref()).into_iter().flatten();
    let components = own.components.as_ref().or(defaults.components.as_ref()).into_iter().flatten();
    let libraries = own.libraries.as_ref().or(defaults.libraries.as_ref()).into_iter().flatten();
    // Without `bundles` the project is one bundle, which would hold the adopted files a second time.
    let no_bundles = (adopted.is_some() && file.bundles.is_none()).then(Vec::new);
    Environment {
        name: name.to_owned(),
        bundles: Vec::new(),
        adopted,
        deploy,
        resources: resources.filter_map(|path| template(path, &["env"][..])).collect(),
        values: values.filter_map(|path| template(path, &["env", "bundle"])).collect(),
        components: components.filter_map(|path| template(path, &["env"])).collect(),
        libraries: libraries.filter_map(|path| template(path, &["env"])).collect(),
        warnings: warnings.unwrap_or_default(),
        inventory: own.inventory.as_ref().or(defaults.inventory.as_ref()).and_then(|path| template(path, &["env"])),
        params,
        context: own.context.as_ref().or(defaults.context.as_ref()).map(|context| context.0.clone()),
        kube_version: kube_version.map(|version| version.0.trim_start_matches('v').to_owned()),
        helm: own.helm.or(defaults.helm),
        unresolved: own.unresolved.or(defaults.unresolved).or(file.unresolved).unwrap_or_default(),
        defer_to: own.defer_to.or(defaults.defer_to).or(file.defer_to).unwrap_or_default(),
        validate: own.validate.or(defaults.validate).or(file.validate).unwrap_or_default(),
        schemas: schemas.filter_map(|path| template(path, &["env"])).collect(),
        bundle_patterns: own.bundles.clone().or_else(|| defaults.bundles.clone()).or(no_bundles),
    }
}

fn adopted(
    name: &str,
    own: &EnvironmentFile,
    defaults: &EnvironmentFile,
) -> Result<Option<(Tool, Located<String>)>, Diagnostic> {
    let chosen = if own.flux.is_some() || own.argocd.is_some() { own } else { defaults };
    let (tool, root) = match (&chosen.flux, &chosen.argocd) {
        (None, None) => return Ok(None),
        (Some(root), None) => (Tool::Flux, root),
        (None, Some(root)) => (Tool::Argocd, root),
        (Some(_), Some(second)) => {
            let problem = invalid(second.origin, "an environment has either `flux` or `argocd`");
            return Err(problem.with_hint("give each tool an environment of its own"));
        }
    };
    let PathTemplate { path, origin, .. } = PathTemplate::new(root, name, &["env"])?;
    Ok(Some((tool, Located { value: path, origin })))
}

fn check_kube_version(version: &Located<Text>) -> Result<(), Diagnostic> {
    let mut numbers = version.0.trim_start_matches('v').split(['.', '-', '+']).map(str::parse::<u32>);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(1)), Some(Ok(_))) => Ok(()),
        _ => Err(invalid(version.origin, format!("`{}` is not a Kubernetes version", version.0))
            .with_hint("write it like \"1.34\"")),
    }
}

fn layer_params(authored: [&Option<Node>; 2], flags: &[(String, String)], problems: &mut Vec<Diagnostic>) -> Node {
    let mut params = Map::default();
    for layer in authored.into_iter().flatten().filter(|layer| !layer.is_null()) {
        match layer.as_map() {
            Some(map) => map.entries().iter().for_each(|entry| {
                params.insert(entry.key.with_value(entry.key.scalar_text().unwrap_or_default()), entry.value.clone());
            }),
            None => problems
                .push(invalid(layer.origin, "`params` must be a map").with_hint("write `params: {name: value}`")),
        }
    }
    for (name, text) in flags {
        let value =
            params.get(name).and_then(|declared| typed_like(declared, text)).unwrap_or_else(|| text.as_str().into());
        let value = Node::new(value, Origin::of_file(PARAM_FLAG));
        match params.get_mut(name) {
            Some(declared) => *declared = value,
            None => params.push(Node::new(name.as_str(), value.origin), value),
        }
    }
    let mut params = params.into();
    secret::mark_credentials(&mut params);
    params
}

/// A flag's text read as YAML, if that gives the type of the declared value and this is no string.
fn typed_like(declared: &Node, text: &str) -> Option<Value> {
    let parsed = yaml::parse_file(PARAM_FLAG, text.as_bytes()).ok()?.pop()?;
    (declared.as_str().is_none() && parsed.type_name() == declared.type_name()).then_some(parsed.value)
}
