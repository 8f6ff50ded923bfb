//! `parbake argocd`: an Argo CD config management plugin.

use std::collections::BTreeMap;
use std::path::Path;

use clap::{Args, Subcommand};
use serde::Deserialize;
use serde_json::json;

use super::report::{self, Conclusion};
use super::terminal::Terminal;
use super::workspace::RenderFlags;
use super::{Exit, enclosing};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin, Severity, listed, suggest};
use crate::project::{Environment, Project};
use crate::render::{Options, Rendering, Selection};
use crate::resource::{BuiltIn, Identity, identity_of, is_sops_document};
use crate::source::{Directory, path};
use crate::units::parse_stored;
use crate::yaml::Exposure;

const PARAMETERS: [&str; 2] = ["environment", "params"];

/// Act as an Argo CD config management plugin
#[derive(Args)]
#[command(after_help = "Example, in plugin.yaml:\n  generate: {command: [parbake, argocd, generate]}")]
pub(super) struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the manifests of the bundles in the directory, for the project above it
    #[command(after_help = "Example:\n  parbake argocd generate --env production bundles/shop")]
    Generate(RenderFlags),
    /// Announce the parameters `environment` and `params`
    #[command(after_help = "Example:\n  parbake argocd parameters bundles/shop")]
    Parameters(RenderFlags),
}

impl Arguments {
    pub fn flags(&self) -> &RenderFlags {
        let (Command::Generate(flags) | Command::Parameters(flags)) = &self.command;
        flags
    }
}

/// An entry of `ARGOCD_APP_PARAMETERS`.
#[derive(Deserialize)]
struct Parameter {
    name: String,
    string: Option<String>,
    map: Option<BTreeMap<String, String>>,
}

pub(super) fn run(arguments: Arguments, terminal: &Terminal) -> Exit {
    let (is_generate, mut flags) = match arguments.command {
        Command::Generate(flags) => (true, flags),
        Command::Parameters(flags) => (false, flags),
    };
    let given = flags.project.directory();
    let application = given.canonicalize().unwrap_or_else(|_| given.to_owned());
    // Argo CD may leave `.git` out, so the project need not be in a work tree.
    let project = enclosing::project_of(&application).unwrap_or(&application);
    flags.project.directory = Some(project.to_owned());
    let inside = application.strip_prefix(project).ok().and_then(Path::to_str).unwrap_or_default();
    report::conclude(&flags, terminal, |directory| match is_generate {
        true => generate(&flags, directory, inside, terminal),
        false => announce(&Project::load(directory, &flags.overrides())?, inside, terminal),
    })
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn generate(flags: &RenderFlags, directory: &Directory, inside: &str, terminal: &Terminal) -> Checked<Conclusion> {
    let (mut overrides, options, mut warnings) = (flags.overrides(), flags.options(), Vec::new());
    let mut environment = options.selection.environments.first().cloned();
    for parameter in application_parameters()? {
        match (parameter.name.as_str(), parameter.string, parameter.map) {
            ("environment", name, None) => environment = environment.or(name.filter(|name| !name.is_empty())),
            // The sidecar's own flags come last, and so win.
            ("params", None, params) => drop(overrides.params.splice(..0, params.unwrap_or_default())),
            (name, ..) => warnings.push(
                Diagnostic::warning(Code::UnknownParameter, Origin::NONE, format!("the parameter `{name}` is ignored"))
                    .with_hint(format!("`environment` is a string and `params` a map; {}", suggest(name, PARAMETERS))),
            ),
        }
    }
    let mut project = Project::load(directory, &overrides)?;
    let bundles = bundles_at(&project, inside)?;
    let environment = environment.map_or_else(|| only_environment(&project, &bundles), Ok)?;
    if let Some(version) = variable("KUBE_VERSION") {
        project
            .environments
            .iter_mut()
            .for_each(|environment| environment.kube_version = Some(version.trim_start_matches('v').to_owned()));
    }
    let options = Options {
        selection: Selection { environments: vec![environment], bundles, ..Selection::default() },
        api_versions: variable("KUBE_API_VERSIONS")
            .iter()
            .flat_map(|list| list.split(','))
            .map(str::to_owned)
            .collect(),
        release_namespace: variable("ARGOCD_APP_NAMESPACE"),
        is_last: true,
        ..options
    };
    let fetcher = flags.project.fetcher();
    let mut rendering = flags.render(&project, directory, None, &options, &fetcher, terminal);
    rendering.diagnostics.extend(warnings);
    let encrypted = encrypted_objects(&rendering);
    if !encrypted.is_empty() {
        // Only a render with traces knows where each object was authored.
        let traced = flags.render(
            &project,
            directory,
            None,
            &Options { keeps_traces: true, ..options.clone() },
            &fetcher,
            terminal,
        );
        rendering.diagnostics.extend(encrypted.iter().map(|identity| undecrypted(identity, &traced)));
    }
    if let Some(warning) = rendering.leave_out_review_units() {
        let hint = "Argo CD would prune what is missing; let the tool of that repository deploy it";
        rendering.diagnostics.push(warning.with_severity(Severity::Error).with_hint(hint));
    }
    if rendering.worst_severity().is_none()
        && !options.allow_empty
        && rendering.units.iter().all(|unit| unit.files.is_empty())
    {
        let problem = Diagnostic::error(Code::EmptyOutput, Origin::NONE, "this application would have no resources");
        rendering
            .diagnostics
            .push(problem.with_hint("point it at a bundle that has some; `--allow-empty` in plugin.yaml accepts none"));
    }
    super::render::print(rendering, directory, terminal)
}

/// A SopsSecret is meant to be applied encrypted: its operator decrypts it.
fn encrypted_objects(rendering: &Rendering) -> Vec<Identity> {
    let files = rendering.units.iter().flat_map(|unit| &unit.files).filter(|file| file.text.contains("sops"));
    let objects = files.flat_map(|file| parse_stored(&file.text)).filter(is_sops_document);
    objects.map(|object| identity_of(&object)).filter(|identity| identity.kind != "SopsSecret").collect()
}

/// Only a warning for a custom kind, whose controller may decrypt it.
fn undecrypted(identity: &Identity, traced: &Rendering) -> Diagnostic {
    let mut authored = traced.traces.iter().flat_map(|traces| &traces.objects).filter(|trace| trace.bundle.is_some());
    let origin = authored.find(|trace| trace.resource.identity == *identity).map(|trace| trace.resource.origin());
    let is_built_in = BuiltIn::all().iter().any(|known| identity.is(known.kind.group(), &known.kind.kind));
    let severity = if is_built_in { Severity::Error } else { Severity::Warning };
    let message = format!("{identity} is encrypted with SOPS, and Argo CD would apply the ciphertext");
    Diagnostic::new(severity, Code::UndecryptedSops, origin.unwrap_or(Origin::NONE), message)
        .with_hint("deploy it from an Application that decrypts, and list it under `resources` if selectors read it")
}

fn application_parameters() -> Result<Vec<Parameter>, Diagnostic> {
    let parsed = variable("ARGOCD_APP_PARAMETERS").map_or(Ok(None), |text| serde_json::from_str(&text));
    parsed.map(Option::unwrap_or_default).map_err(|_| {
        Diagnostic::error(
            Code::InvalidParameter,
            Origin::NONE,
            "ARGOCD_APP_PARAMETERS is not a JSON list of parameters",
        )
        .with_hint(r#"it looks like [{"name": "environment", "string": "production"}]"#)
    })
}

/// The names of the bundles at or below a directory of the project.
fn bundles_at(project: &Project, inside: &str) -> Result<Vec<String>, Diagnostic> {
    let exact = project.bundles.iter().find(|bundle| bundle.path == inside && !inside.is_empty());
    let below = project.bundles.iter().filter(|bundle| exact.is_none() && path::below(inside, &bundle.path).is_some());
    let names: Vec<_> = exact.into_iter().chain(below).map(|bundle| bundle.name.clone()).collect();
    // An adopted repository is taken as a whole.
    if names.is_empty() && !(inside.is_empty() && project.environments.iter().any(Environment::adopts)) {
        let hint = format!(
            "set the Application's `path` to one of {}",
            listed(project.bundles.iter().map(|bundle| &bundle.path))
        );
        return Err(Diagnostic::error(
            Code::NoBundle,
            project.origin,
            format!("`{inside}` is not a bundle of the project"),
        )
        .with_hint(hint));
    }
    Ok(names)
}

fn environments_with<'p>(project: &'p Project, bundles: &[String]) -> Vec<&'p Environment> {
    let has_one = |environment: &&Environment| {
        (bundles.is_empty() && environment.adopts())
            || environment.bundles.iter().any(|position| bundles.contains(&project.bundles[*position].name))
    };
    project.environments.iter().filter(has_one).collect()
}

fn only_environment(project: &Project, bundles: &[String]) -> Result<String, Diagnostic> {
    match &environments_with(project, bundles)[..] {
        [only] => Ok(only.name.clone()),
        several => {
            Err(Diagnostic::error(Code::InvalidParameter, Origin::NONE, "the parameter `environment` is needed")
                .with_hint(format!(
                    "set it under the Application's `source.plugin.parameters`, to one of: {}",
                    listed(several.iter().map(|environment| &environment.name))
                )))
        }
    }
}

fn announce(project: &Project, inside: &str, terminal: &Terminal) -> Checked<Conclusion> {
    let environments = environments_with(project, &bundles_at(project, inside)?);
    let names = listed(environments.iter().map(|environment| &environment.name));
    let mut environment = json!({"name": PARAMETERS[0], "title": "Environment", "tooltip": format!("One of: {names}"), "required": environments.len() > 1, "collectionType": "string"});
    let mut params = json!({"name": PARAMETERS[1], "title": "Parameters", "tooltip": "Set over the project's `params`", "collectionType": "map"});
    if let [only] = environments[..] {
        let declared = only.params.as_map().into_iter().flat_map(|params| params.iter());
        // A stand-in would be saved as the value when someone edits the map, so a credential is left out.
        let declared = declared.filter(|(_, value)| value.exposure == Exposure::Open);
        environment["string"] = json!(only.name);
        params["map"] = declared.filter_map(|(name, value)| Some((name, value.scalar_text()?.to_string()))).collect();
    }
    terminal.print(&format!("{}\n", json!([environment, params])))?;
    Ok(Conclusion::of_diagnostics(Vec::new()))
}
