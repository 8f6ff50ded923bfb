//! A user of every public item of 0.1.0. Types are spelled out, so that a changed signature does not compile.

use std::alloc::{GlobalAlloc, Layout};
use std::error::Error;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;

use parbake::{Diagnostic, Failure, GuardedAllocator, Manifest, Render, Rendered, Severity, run_command_line};

use crate::support::{Repo, core, object};

macro_rules! implements {
    ($type:ty: $($bounds:tt)+) => {
        const _: () = {
            const fn check<T: $($bounds)+ + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>() {}
            check::<$type>();
        };
    };
}

implements!(Render: Clone + Debug);
implements!(Rendered: Clone + Debug);
implements!(Manifest: Clone + Debug + Eq);
implements!(Failure: Clone + Debug + Display + Error);
implements!(Diagnostic: Clone + Debug + Display + Error + Eq + Hash + Into<Vec<Diagnostic>>);
implements!(Severity: Copy + Debug + Ord + Hash);
implements!(GuardedAllocator: GlobalAlloc);

const _: GuardedAllocator = GuardedAllocator;
const _: unsafe fn(&GuardedAllocator, Layout) -> *mut u8 = GuardedAllocator::alloc;
const _: fn() -> ExitCode = run_command_line;

const _: fn(PathBuf) -> Render = Render::new;
const _: fn(Render, String) -> Render = Render::environment;
const _: fn(Render, String) -> Render = Render::bundle;
const _: fn(Render, String, &'static str) -> Render = Render::param;
const _: fn(&Render) -> Result<Rendered, Failure> = Render::run;

const _: fn(&Diagnostic) -> Severity = Diagnostic::severity;
const _: fn(&Diagnostic) -> &str = Diagnostic::code;
const _: fn(&Diagnostic) -> &str = Diagnostic::message;
const _: fn(&Diagnostic) -> Option<&str> = Diagnostic::file;
const _: fn(&Diagnostic) -> Option<u32> = Diagnostic::line;
const _: fn(&Diagnostic) -> Option<&str> = Diagnostic::hint;

fn failure_of(data: &str) -> Failure {
    let repo = Repo::with(&[core("ConfigMap", "name: notes", data)]);
    Render::new(repo.path("")).run().unwrap_err()
}

#[test]
fn a_render_gives_manifests_and_warnings() {
    let template = "#@ load(\"@parbake:context\", \"params\")\n".to_owned();
    let repo = Repo::with(&[template, object("shop.example/v1", "App", "name: till", "spec: #@ params.colour")]);
    repo.bundle("other", &[core("ConfigMap", "name: other", "")]);
    repo.project("bundles: [bundles/*]\nenvironments: [{name: live}, {name: trial}]");

    let render = Render::new(repo.path("").to_str().unwrap()).environment("trial").bundle("shop");
    let Rendered { manifests, warnings, .. } = render.param("colour", "green").run().unwrap();
    let (manifests, warnings): (Vec<Manifest>, Vec<Diagnostic>) = (manifests, warnings);
    let files: Vec<(String, String)> = manifests.into_iter().map(|Manifest { path, yaml, .. }| (path, yaml)).collect();
    let yaml = "apiVersion: shop.example/v1\nkind: App\nmetadata:\n  name: till\nspec: green\n";
    assert_eq!(files, [("trial/shop/app_till.yaml".to_owned(), yaml.to_owned())]);
    assert!(warnings.iter().any(|warning| (warning.severity(), warning.code()) == (Severity::Warning, "no-schema")));
    assert!(!repo.path("rendered").exists());
}

#[test]
fn a_failure_says_what_and_where() {
    let failure = failure_of("dta: {}");
    let text = failure.to_string();
    let Failure { diagnostics, .. } = failure;
    let [problem]: [Diagnostic; 1] = Vec::try_into(diagnostics).unwrap();
    assert_eq!((problem.severity(), problem.code()), (Severity::Error, "unknown-field"));
    assert_eq!((problem.file(), problem.line()), (Some("bundles/shop/all.yaml"), Some(5)));
    assert!(problem.message().contains("`dta`") && problem.hint().is_some_and(|hint| hint.contains("`data`")));
    assert!(text.starts_with(&format!("bundles/shop/all.yaml:5: {}", problem.message())), "{text}");
    assert_eq!(text, problem.to_string());
}

#[test]
fn waiting_is_a_failure_between_a_warning_and_an_error() {
    let failure = failure_of("data: {host: {selector: {kind: Service, name: absent, path: spec.clusterIP}}}");
    assert_eq!(failure.diagnostics[0].severity(), Severity::Waiting);
    assert!(Severity::Warning < Severity::Waiting && Severity::Waiting < Severity::Error);
    assert_eq!([Severity::Warning, Severity::Waiting, Severity::Error].map(|severity| severity as u8), [0, 1, 2]);
}
