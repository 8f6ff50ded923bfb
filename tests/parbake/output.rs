//! The rendered tree: what is written, what is deleted, and what never is.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::process::Stdio;

use crate::support::*;

fn map(name: &str, value: &str) -> String {
    core("ConfigMap", &format!("name: {name}"), &format!("data: {{v: '{value}'}}"))
}

fn files(repo: &Repo) -> Vec<String> {
    repo.output().into_keys().collect()
}

const WAITING: &str = "{v: {selector: {kind: Service, name: later, path: spec.clusterIP}}}";

#[test]
fn only_owned_files_are_replaced_or_deleted() {
    let repo = Repo::with(&[map("kept", "1"), map("dropped", "1")]);
    repo.bundle("gone", &[map("old", "1")]);
    repo.run("render", 0);
    let inode = || fs::metadata(repo.path("rendered/live/shop/configmap_kept.yaml")).unwrap().ino();
    let before = inode();
    repo.write("rendered/live/shop/notes.yaml", "mine");
    fs::remove_dir_all(repo.path("bundles/gone")).unwrap();
    repo.shop(&[map("kept", "1")]);
    repo.run("render", 0);
    let expected = [".parbake-index", "configmap_kept.yaml", "kustomization.yaml", "notes.yaml"]
        .map(|name| format!("live/shop/{name}"));
    assert_eq!((files(&repo), inode()), (expected.to_vec(), before));
    assert!(!repo.path("rendered/live/gone").exists());

    repo.write("rendered/live/shop/configmap_new.yaml", "mine");
    repo.shop(&[map("kept", "2"), map("new", "1")]);
    repo.fails(&["configmap_new.yaml` is in the way"]);
}

#[test]
fn file_names_are_portable_and_distinct() {
    let names = ["Admin", "admin", "system:reader", "system-reader", "../../escape", &"x".repeat(253)];
    let mut resources: Vec<_> = names
        .iter()
        .map(|name| {
            object("rbac.authorization.k8s.io/v1", "ClusterRole", &format!("name: '{name}'").replace('/', "\\"), "")
        })
        .collect();
    resources.extend(["a.example/v1", "b.example/v1"].map(|version| object(version, "Twin", "name: t", "")));
    let repo = Repo::with(&resources);
    repo.run("render", 0);
    let written = files(&repo);
    assert_eq!(written.len(), resources.len() + 2);
    for file in written.iter().map(|file| file.strip_prefix("live/shop/").unwrap()) {
        assert!(
            file.len() < 255 && file.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "._-".contains(c)),
            "{file}"
        );
    }
    assert!(written.contains(&"live/shop/clusterrole_admin.yaml".to_owned()));
}

#[test]
fn nameless_resources_get_a_name() {
    let repo = Repo::with(&[
        core("ConfigMap", "generateName: seed-", ""),
        core("ConfigMap", "labels: {name: tagged}", ""),
        "---\napiVersion: v1\nkind: ServiceAccount\n".to_owned(),
    ]);
    assert_eq!(repo.render("").names(), ["ConfigMap/seed", "ConfigMap/tagged", "ServiceAccount/shop-serviceaccount"]);
    assert_mentions(&repo.run("render", 0).stderr, &["is called `shop-serviceaccount`", "1 warning"]);
}

#[test]
fn a_name_or_file_that_came_out_empty_gets_a_warning() {
    let repo = Repo::with(&[core("ConfigMap", "name: '', labels: {name: tagged}", "")]);
    repo.write("bundles/shop/exported.yaml", "\n");
    repo.write("bundles/shop/parked.yaml", "# nothing yet\n");
    let phrases = ["is called `tagged`", "this file is empty", "exported.yaml", "2 warnings"];
    assert_mentions(&repo.run("render", 0).stderr, &phrases);
}

#[test]
fn one_identity_twice_is_an_error_in_a_unit_and_a_warning_across_units() {
    let repo = Repo::with(&[map("same", "1"), map("same", "2")]);
    repo.fails(&["ConfigMap same is in this bundle twice", "all.yaml:7", "all.yaml:2", "1 error"]);
    repo.shop(&[map("same", "1")]);
    repo.bundle("other", &[map("same", "2")]);
    assert_mentions(&repo.run("render", 0).stderr, &["rendered by both `other` and `shop`"]);
}

#[test]
fn nothing_outside_the_output_is_touched() {
    let repo = Repo::with(&[map("a", "1")]);
    repo.run("render", 0);
    let victim = repo.outside("victim.yaml");
    fs::write(&victim, "precious").unwrap();
    let index = "rendered/live/shop/.parbake-index";
    repo.write(index, format!("{}../../../../victim.yaml\n{}\n", repo.read(index), victim.display()));
    fs::remove_file(repo.path("rendered/live/shop/configmap_a.yaml")).unwrap();
    symlink(&victim, repo.path("rendered/live/shop/configmap_a.yaml")).unwrap();
    repo.run("render", 0);
    assert_eq!(fs::read_to_string(&victim).unwrap(), "precious");
    assert_mentions(&repo.read("rendered/live/shop/configmap_a.yaml"), &["name: a"]);

    fs::create_dir(repo.outside("elsewhere")).unwrap();
    for link in ["rendered/live/shop", "rendered/live", "rendered"] {
        fs::remove_dir_all(repo.path(link)).unwrap();
        symlink(repo.outside("elsewhere"), repo.path(link)).unwrap();
        repo.fails(&["symlink"]);
        assert!(tree(&repo.outside("elsewhere")).is_empty());
    }
    repo.configure("output: ../elsewhere");
    repo.fails(&["outside the project"]);
}

#[test]
fn conflicts_and_leftovers_are_repaired() {
    let repo = Repo::with(&[map("a", "1")]);
    repo.run("render", 0);
    let clean = repo.output();
    let conflict = |ours: &str, theirs: &str| format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> topic\n");
    repo.write(
        "rendered/live/shop/.parbake-index",
        format!("parbake-index 1\n{}", conflict("configmap_a.yaml", "configmap_b.yaml")),
    );
    for name in [
        "configmap_a.yaml",
        "configmap_b.yaml",
        "kustomization.yaml",
        ".parbake-tmp-0",
        "../.parbake-tmp-3/configmap_a.yaml",
    ] {
        repo.write(&format!("rendered/live/shop/{name}"), conflict("a: 1", "a: 2"));
    }
    repo.run("render", 0);
    assert_eq!(repo.output(), clean);
}

#[test]
fn simultaneous_renders_do_not_interleave() {
    let repo = Repo::new();
    repo.write("bundles/shop/all.yaml", "#@ load('@parbake:context', 'params')\n#@ for/end i in range(150):\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: #@ '{}-{}'.format(params.run, i)\n");
    let runs = ["a", "b", "c", "d"]
        .map(|run| repo.command(&format!("render --param run={run}")).stderr(Stdio::null()).spawn().unwrap());
    assert!(runs.map(|mut run| run.wait().unwrap()).iter().all(|status| status.success()));
    let written = files(&repo);
    let winner = &written[1]["live/shop/configmap_".len()..][..1];
    assert_eq!(written.len(), 152);
    repo.run(&format!("check --param run={winner}"), 0);
}

#[test]
fn keep_going_writes_healthy_units_and_holds_back_their_readers() {
    let reader = |value: &str| {
        [map("reader", value), app("name: r", "{v: {selector: {kind: ConfigMap, name: source, path: data.v}}}")]
    };
    let repo = Repo::with(&[map("free", "1")]);
    repo.bundle("source", &[map("source", "1")]);
    repo.bundle("reader", &reader("1"));
    repo.bundle("renamed", &[map("moving", "1")]);
    repo.run("render", 0);
    let before = repo.output();
    repo.shop(&[map("free", "2")]);
    repo.bundle("reader", &reader("2"));
    fs::remove_dir_all(repo.path("bundles/renamed")).unwrap();
    for broken in
        ["kind: [".to_owned(), map("source", "2") + &app("name: bad", "{v: {selector: {kind: A, name: b, as: what}}}")]
    {
        repo.bundle("source", &[broken]);
        repo.fails(&["bundles/source/all.yaml"]);
        assert_mentions(&repo.run("render --keep-going", 2).stderr, &["left as they were", "live/reader"]);
        let after = repo.output();
        let changed: Vec<_> = before.keys().filter(|file| after.get(*file) != before.get(*file)).collect();
        assert_eq!(changed, ["live/shop/configmap_free.yaml"]);
    }
    assert_eq!(repo.run("render --stdout --keep-going", 2).stdout, "");
}

#[test]
fn keep_going_never_deletes_an_object_that_moved_to_an_unwritten_place() {
    for destination in [app("name: moving", WAITING), app("name: moving", "{v: [")] {
        let repo = Repo::with(&[map("staying", "1"), app("name: moving", "{v: 1}")]);
        repo.bundle("other", &[map("other", "1")]);
        repo.run("render", 0);
        let before = repo.output();
        repo.shop(&[map("staying", "1")]);
        repo.bundle("other", &[map("other", "1"), destination]);
        assert!(!repo.command("render --keep-going").output().unwrap().status.success());
        assert_eq!(repo.output(), before);
    }
}

#[test]
fn a_busy_resource_keeps_its_files_or_stays_out() {
    let deferred = |value: &str| {
        app("name: deferred", &format!("{{v: {value}, w: {{selector: {{kind: Secret, name: s, runtime: true}}}}}}"))
    };
    let repo = Repo::with(&[map("producer", "1"), app("name: known", "{v: 1}"), deferred("1")]);
    repo.run("render", 0);
    let mut expected = repo.output();
    repo.shop(&[map("producer", "2"), app("name: known", WAITING), app("name: fresh", WAITING), deferred(WAITING)]);
    repo.waits(&["3 Busy"]);
    repo.run("render --keep-going", 3);
    expected
        .entry("live/shop/configmap_producer.yaml".to_owned())
        .and_modify(|text| *text = text.replace("\"1\"", "\"2\""));
    assert_eq!(repo.output(), expected);
}

#[test]
fn emptying_needs_consent_once() {
    let repo = Repo::with(&[map("a", "1")]);
    repo.bundle("other", &[map("b", "1")]);
    repo.run("render", 0);
    repo.shop(&[]);
    repo.fails(&["live/shop would have no resources", "--allow-empty"]);
    repo.run("render --allow-empty", 0);
    assert_mentions(&repo.read("rendered/live/shop/kustomization.yaml"), &["resources: []"]);
    repo.run("check", 0);
    fs::remove_dir_all(repo.path("bundles")).unwrap();
    repo.fails(&["--allow-empty"]);
    repo.run("render --allow-empty", 0);
    assert!(repo.output().is_empty());
}

#[test]
fn a_bundle_does_not_vanish_by_becoming_something_else() {
    let repo = Repo::with(&[map("a", "1")]);
    repo.bundle("other", &[map("b", "1")]);
    repo.run("render", 0);
    repo.configure("defaults: {inventory: bundles/other}");
    repo.fails(&["`bundles/other` is no longer a bundle"]);
    repo.configure("");
    repo.write("bundles/other/Chart.yaml", "name: other");
    repo.fails(&["no longer a bundle"]);
    repo.write("bundles/shop/package.yaml", map("package", "1"));
    repo.write("bundles/shop/config/c.yaml", map("c", "1"));
    assert_eq!(repo.render("").0.len(), 3);
}

#[test]
fn a_partial_render_leaves_the_rest_alone_and_shards_add_up() {
    let repo = Repo::new();
    repo.project("bundles: [bundles/*]\nenvironments: [{name: a}, {name: b}, {name: c}]");
    ["one", "two", "three"].iter().for_each(|name| repo.bundle(name, &[map(name, "1")]));
    repo.run("render", 0);
    let whole = repo.output();
    repo.project("bundles: [bundles/*]\nenvironments: [{name: a}, {name: b}]");
    repo.run("render --env a", 0);
    repo.run("render --bundle bundles/two --env b", 0);
    assert_eq!(repo.output(), whole);
    repo.run("render --out whole", 0);
    repo.write("rendered/b/one/configmap_one.yaml", "edited");
    (1..=4).for_each(|number| drop(repo.run(&format!("render --shard {number}/4"), 0)));
    assert_eq!(repo.output(), tree(&repo.path("whole")));
}

fn claim(metadata: &str, class: &str) -> String {
    let spec = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}";
    core("PersistentVolumeClaim", metadata, &format!("spec: {{{spec}, storageClassName: {class}}}"))
}

#[test]
fn removing_a_namespace_or_a_claim_gets_a_warning() {
    let late = "{selector: {kind: ConfigMap, name: class, path: data.v, runtime: true}}";
    let moving = core("Namespace", "name: moving", "");
    let repo = Repo::with(&[map("a", "1"), moving.clone(), claim("name: late, namespace: store", late)]);
    repo.bundle("gone", &[claim("name: orders", "fast"), map("harmless", "1")]);
    assert!(!repo.run("render", 0).stderr.contains("risky-removal"));
    fs::remove_dir_all(repo.path("bundles/gone")).unwrap();
    repo.shop(&[map("a", "1")]);
    repo.bundle("base", &[moving]);
    let phrases = [
        "live/gone: PersistentVolumeClaim orders is deleted",
        "Namespace moving moves to the bundle base",
        "removes PersistentVolumeClaim store/late",
    ];
    assert_mentions(&repo.run("diff", 1).stdout, &phrases);
    let said = repo.run("render", 0).stderr;
    assert_mentions(&said, &phrases);
    assert_eq!(said.matches("risky-removal").count(), 3, "{said}");
}

#[test]
fn only_a_removal_that_is_written_gets_a_warning() {
    let repo = Repo::with(&[map("a", "1"), core("Namespace", "name: written", "")]);
    repo.bundle("broken", &[map("b", "1"), core("Namespace", "name: held", "")]);
    repo.run("render", 0);
    repo.shop(&[map("a", "1")]);
    repo.bundle("broken", &["data: [".to_owned()]);
    assert!(!repo.run("render", 2).stderr.contains("risky-removal"));
    let said = repo.run("render --keep-going", 2).stderr;
    assert!(said.contains("Namespace written is deleted") && !said.contains("Namespace held"), "{said}");
}

#[test]
fn an_object_that_leaves_a_sops_file_gets_a_warning() {
    let sops = "sops: {mac: 'ENC[AES256_GCM,data:bWFj,type:str]', version: 3.9.0}";
    let secret = core("Secret", "name: s", &format!("stringData: {{p: 'ENC[AES256_GCM,data:cA==,type:str]'}}\n{sops}"));
    let repo = Repo::with(&[secret.clone(), core("Namespace", "name: store", sops)]);
    repo.run("render", 0);
    repo.shop(&[secret]);
    assert_mentions(&repo.run("render", 0).stderr, &["Namespace store is deleted"]);
}

#[test]
fn names_reach_no_stream_as_control_characters_or_runner_commands() {
    let name = r#"name: "a\e[31m\n::error::x ##[error]y\u202e""#;
    let repo = Repo::with(&[app(name, "{v: {selector: {kind: ConfigMap, name: b, path: data.v}}}"), map("b", "1")]);
    repo.write("bundles/shop/e\u{1b}[1m\n::error::f.yaml", "");
    repo.bundle("twin", &[app(name, "{}")]);
    let commands = ["graph", "graph --format dot", "graph --format mermaid", "check -vv", "diff --log-format json"];
    for command in commands {
        let output = repo.command(command).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_mentions(&text, &["::error::x"]);
        assert!(!text.contains(['\u{1b}', '\u{202e}']) && !text.contains("##["), "{command}: {text}");
        assert!(!text.lines().any(|line| line.trim_start().starts_with("::")), "{command}: {text}");
    }
}

/// Runs parbake without root's right to write anywhere.
#[cfg(target_os = "linux")]
fn unprivileged(repo: &Repo, arguments: &str) -> std::process::Command {
    if fs::metadata(repo.path("")).unwrap().uid() != 0 {
        return repo.command(arguments);
    }
    let mut command = repo.program("setpriv");
    command.args(["--bounding-set=-all", "--inh-caps=-all", env!("CARGO_BIN_EXE_parbake")]);
    command.args(arguments.split_whitespace());
    command
}

/// A project whose next render updates, creates and deletes files, and adds and removes a unit.
fn with_pending_changes() -> Repo {
    let repo = Repo::with(&[map("changed", "1"), map("dropped", "1")]);
    repo.bundle("gone", &[map("old", "1")]);
    repo.run("render", 0);
    fs::remove_dir_all(repo.path("bundles/gone")).unwrap();
    repo.shop(&[map("changed", "2"), map("added", &"x".repeat(5_000))]);
    repo.bundle("fresh", &[map("new", "1")]);
    repo
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_directory_anywhere_leaves_all_as_it_was() {
    use std::os::unix::fs::PermissionsExt;
    let repo = with_pending_changes();
    // Nothing uses this pin, so the render rewrites the lock file too.
    let pin = format!(
        "{{repository: 'oci://registry.shop.example/charts', name: queue, version: 1.0.0, digest: 'sha256:{}'}}",
        "a".repeat(64)
    );
    let lock = format!("apiVersion: parbake.dev/v1alpha1\nkind: Lock\ncharts: [{pin}]\n");
    repo.write("parbake.lock", &lock);
    let before = repo.output();
    for directory in ["", "rendered/live", "rendered/live/gone", "rendered/live/shop"] {
        let set_mode = |mode| fs::set_permissions(repo.path(directory), fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0o555);
        assert_mentions(&Run::of(&mut unprivileged(&repo, "render"), 2).stderr, &["Permission denied"]);
        assert_eq!(repo.output(), before, "{directory}");
        assert_eq!(repo.read("parbake.lock"), lock);
        set_mode(0o755);
    }
    Run::of(&mut unprivileged(&repo, "render"), 0);
    repo.run("check", 0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_failure_after_files_were_replaced_is_undone() {
    use std::os::unix::fs::{PermissionsExt, chown};
    let repo = with_pending_changes();
    let before = repo.output();
    // In a sticky directory anyone may create files, but not delete another user's. Only root can set that up.
    if ["", "/configmap_old.yaml"]
        .iter()
        .any(|name| chown(repo.path(&format!("rendered/live/gone{name}")), Some(1), None).is_err())
    {
        return;
    }
    fs::set_permissions(repo.path("rendered/live/gone"), fs::Permissions::from_mode(0o1777)).unwrap();
    assert_mentions(&Run::of(&mut unprivileged(&repo, "render"), 2).stderr, &["rendered/live/gone"]);
    assert_eq!(repo.output(), before);
    assert!(!repo.path("rendered/live/fresh").exists());
}

#[test]
fn a_file_that_does_not_fit_or_an_unwritable_report_leaves_all_as_it_was() {
    let repo = with_pending_changes();
    let before = repo.output();
    for flags in ["", "--out new/place"] {
        let script = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" render {flags}");
        Run::of(repo.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_parbake")]), 2);
    }
    assert_mentions(&repo.run("render --report bundles", 2).stderr, &["cannot write `bundles`"]);
    assert_eq!(repo.output(), before);
    assert!(!repo.path("new").exists());
}

#[test]
fn check_reports_and_render_removes_what_a_killed_render_left() {
    let repo = Repo::with(&[map("a", "1")]);
    repo.run("render", 0);
    let leftovers = [
        "rendered/live/shop/.parbake-tmp-0",
        "rendered/old/removed/.parbake-tmp-old-1",
        "rendered/first/.parbake-tmp-2/configmap_b.yaml",
        ".parbake-tmp-file",
    ];
    for leftover in leftovers {
        repo.write(leftover, "partial");
        assert_mentions(&repo.run("check", 1).stdout, &[leftover.trim_end_matches("/configmap_b.yaml")]);
        repo.run("render", 0);
        repo.run("check", 0);
        assert_eq!(fs::read_dir(repo.path("rendered")).unwrap().count(), 1);
    }
}

#[test]
fn output_that_git_ignores_gets_a_warning() {
    let repo = Repo::with(&[map("a", "1"), map("local", "1")]);
    let warns = |command: &str| {
        let said = Run::of(repo.command(command).env("PATH", "").env_remove("XDG_CONFIG_HOME"), 0).stderr;
        said.contains("ignored-output") && said.contains("rendered/live/shop/configmap_local.yaml")
    };
    repo.write(".gitignore", "*_local.yaml\n");
    assert!(!warns("render"), "there is no repository");
    repo.write(".gitignore", "");
    repo.git("status");
    for file in [".gitignore", "rendered/live/shop/.gitignore", ".git/info/exclude", "../.config/git/ignore"] {
        repo.write(file, "*_local.yaml\n");
        assert!(warns("render") && warns("check"), "{file}");
        repo.write(file, "");
    }
    repo.write("../my patterns", "*_LOCAL.yaml\n");
    repo.write("../more", "[core]\n\texcludesFile = \"~/my patterns\" # mine\n");
    repo.write("../.gitconfig", "[includeIf \"gitdir:project/\"]\n\tpath = more\n");
    repo.git("config core.ignoreCase true");
    assert!(warns("check") && !repo.git("check-ignore rendered/live/shop/configmap_local.yaml").is_empty());
    repo.write("../.gitconfig", "");
    let cases = [
        ("rendered/", false),
        ("/rendered/*", false),
        ("rendered/**", false),
        ("*_local.yaml\n!configmap_*", false),
        ("live/\n!*.yaml", true),
        ("rendered/*\n!rendered/live\n*_local.*", true),
    ];
    for (patterns, expected) in cases {
        repo.write(".gitignore", patterns);
        assert_eq!(warns("check"), expected, "{patterns}");
    }
}

#[test]
fn a_tracked_file_is_not_ignored_whatever_the_form_of_the_index() {
    for format in ["sha1", "sha256"] {
        let repo = Repo::with(&[map("a", "1"), map("local", "1")]);
        Run::of(repo.program("git").args(["init", "--quiet", "--object-format", format]), 0);
        repo.write(".gitignore", "*_local.yaml\n");
        assert_mentions(&repo.run("render", 0).stderr, &["`*_local.yaml`", ".gitignore:1"]);
        repo.git("add --force .");
        for option in ["--index-version=2", "--skip-worktree .gitignore", "--index-version=4", "--split-index"] {
            repo.git(&format!("update-index {option}"));
            assert!(!repo.run("check", 0).stderr.contains("ignored-output"), "{format} {option}");
        }
    }
}

#[test]
fn an_index_that_lacks_only_secret_marks_passes_the_check_with_a_warning() {
    let program = "#@ load('@parbake:context', 'params')\n".to_owned();
    let repo = Repo::with(&[program, app("name: a", "#@ {'login': params.dbPassword}")]);
    repo.configure(&format!("defaults: {{params: {{dbPassword: {CANARY}}}}}"));
    repo.run("render", 0);
    let file = "rendered/live/shop/.parbake-index";
    let marked = repo.read(file);
    repo.write(file, marked.replace("\t{\"secret\":[\"spec.login\"]}", ""));
    assert_mentions(&repo.run("check", 0).stderr, &["outdated-index", "parbake render"]);
    assert_mentions(&repo.run("check --param dbPassword=other", 1).stdout, &[file]);
    repo.run("render", 0);
    assert_eq!(repo.read(file), marked);
}
