//! The GitHub Action, run by `act` in a network namespace that holds nothing but a stand-in for GitHub.
#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const BINARY: &str = env!("CARGO_BIN_EXE_parbake");
/// Where github.py listens, on the namespace's own loopback.
const GITHUB: &str = "http://127.0.0.1:8080";

fn settings(colour: &str) -> String {
    core("ConfigMap", "name: settings, namespace: store", &format!("data: {{colour: {colour}}}"))
}

/// A repository whose project is in `project/`. Each job gets a clone of its HEAD.
struct Hub {
    repo: Repo,
    act: PathBuf,
    event: Value,
    /// The event's name, unless it is a push or a pull request.
    trigger: Option<&'static str>,
    depth: u32,
}

impl Hub {
    fn new() -> Option<Self> {
        let hub =
            Self { act: tool("act")?, repo: Repo::with(&[settings("red")]), event: json!({}), trigger: None, depth: 1 };
        Run::of(hub.repo.program("git").args(["init", "--quiet", "--initial-branch=main", ".."]), 0);
        hub.repo.run("render", 0);
        hub.repo.write("../.gitignore", "/*\n!/project\n");
        hub.repo.commit();
        hub.set_state(json!({}));
        hub.repo.write("../action/action.yml", fs::read(format!("{ROOT}/action.yml")).unwrap());
        for (name, script) in tree(&Path::new(ROOT).join("action")) {
            hub.repo.write(&format!("../action/action/{name}"), script);
        }
        hub.stand_in_for_cache();
        Some(hub)
    }

    /// Keeps one file for each key, in `$HOME/kept`.
    fn stand_in_for_cache(&self) {
        let restore =
            r#"if [ -f ~/kept/"$KEY" ]; then install -D ~/kept/"$KEY" "$FILE"; echo hit=true >>"$GITHUB_OUTPUT"; fi"#;
        for (name, script) in [("restore", restore), ("save", r#"install -D "$FILE" ~/kept/"$KEY""#)] {
            let env = json!({"KEY": "${{ inputs.key }}", "FILE": "${{ inputs.path }}"});
            let action = json!({
                "name": name,
                "inputs": {"key": {}, "path": {}},
                "outputs": {"cache-hit": {"value": "${{ steps.copy.outputs.hit }}"}},
                "runs": {"using": "composite", "steps": [{"id": "copy", "shell": "bash", "run": script, "env": env}]},
            });
            self.repo.write(&format!("../cache-action/{name}/action.yml"), action.to_string());
        }
    }

    fn state(&self) -> Value {
        serde_json::from_str(&self.repo.read("../github/state.json")).unwrap()
    }

    fn set_state(&self, state: Value) {
        self.repo.write("../github/state.json", state.to_string());
    }

    fn comment(&self, position: usize) -> String {
        self.state()["comments"][position]["body"].as_str().unwrap().to_owned()
    }

    /// Leaves HEAD on the merge of a pull request into a `main` that has moved since the event named it.
    fn propose(&mut self, resources: &[String]) {
        self.repo.git("checkout --quiet -B proposal main");
        let base = self.repo.git("rev-parse HEAD");
        self.repo.shop(resources);
        let head = self.repo.commit();
        self.repo.git("checkout --quiet main");
        self.repo.bundle("other", &[core("ConfigMap", "name: unrelated", &format!("data: {{at: x{base}}}"))]);
        self.repo.commit();
        self.repo.git("checkout --quiet -B merged main");
        self.repo.git("merge --quiet --no-ff --no-edit proposal");
        self.event = json!({"pull_request": {"number": 7, "base": {"sha": base}, "head": {"sha": head}}});
    }

    /// Runs the action with these inputs, and returns the log, which ends with its outputs.
    #[track_caller]
    fn job(&self, inputs: Value, code: i32) -> String {
        let mut with = json!({"project": "project", "binary": BINARY});
        with.as_object_mut().unwrap().extend(inputs.as_object().unwrap().clone());
        let clone = format!(r#"git clone --quiet --depth={} "file://$HOME" ."#, self.depth);
        let outputs = json!({"ALL": "${{ toJSON(steps.parbake.outputs) }}"});
        let workflow = json!({"on": ["push", "pull_request", "schedule"], "jobs": {"test": {"runs-on": "ubuntu-latest", "steps": [
            {"run": clone},
            {"id": "parbake", "uses": "shop/parbake@v1.2.3", "with": with},
            {"if": "always()", "run": r#"tr -d ' \n"\\' <<<"$ALL"; echo"#, "env": outputs},
        ]}}});
        self.repo.write("../workflow.yml", workflow.to_string());
        self.repo.write("../event.json", self.event.to_string());
        let run = Run::of(&mut self.act(), code);
        run.stdout + &run.stderr
    }

    fn act(&self) -> std::process::Command {
        let at = |name: &str| self.repo.outside(name).display().to_string();
        let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
        let mut command = self.repo.program("unshare");
        command.env_clear().env("HOME", at("")).env("PATH", format!("{toolchain}:{}", std::env::var("PATH").unwrap()));
        command.env("ACT_DISABLE_VERSION_CHECK", "1").env("DOCKER_HOST", format!("unix://{}", at("none.sock")));
        if fs::metadata(at("")).unwrap().uid() != 0 {
            command.arg("--map-root-user");
        }
        command.args(["-n", "python3", &format!("{ROOT}/tests/parbake/github.py"), &at("github")]).arg(&self.act);
        command.arg(self.trigger.unwrap_or(if self.event["pull_request"].is_null() { "push" } else { "pull_request" }));
        command.args(["-W", &at("workflow.yml"), "-e", &at("event.json"), "-P", "ubuntu-latest=-self-hosted"]);
        command.args(["--action-offline-mode", "--no-cache-server", "--container-daemon-socket", "-"]);
        command.args(["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"]);
        command.args(["-s", "GITHUB_TOKEN=dummy", "--env", "GITHUB_REPOSITORY=shop/platform"]);
        command.args(["GITHUB_API_URL", "GITHUB_SERVER_URL"].map(|name| format!("--env={name}={GITHUB}")));
        command.arg(format!("--local-repository=shop/parbake@v1.2.3={}", at("action")));
        command.arg(format!("--local-repository=actions/cache@v4={}", at("cache-action")));
        command
    }
}

#[test]
fn check_annotates_stale_files_and_error_lines() {
    let Some(hub) = Hub::new() else { return };
    assert_mentions(&hub.job(json!({}), 0), &["The rendered output is up to date", "differs:false", "exit-code:0"]);

    hub.repo.shop(&[settings("blue")]);
    hub.repo.commit();
    let stale = "::error file=project/rendered/live/shop/configmap_store_settings.yaml,title=out-of-date::";
    assert_mentions(&hub.job(json!({}), 1), &[stale, "differs:true", "exit-code:1"]);

    hub.repo.shop(&[settings("{selector: {kind: Service, name: absent, path: spec.clusterIP}}")]);
    hub.repo.commit();
    let waiting = "::error file=project/bundles/shop/all.yaml,line=5,title=waiting-for-values::";
    assert_mentions(&hub.job(json!({}), 1), &[waiting, "exit-code:3"]);
}

#[test]
fn diff_comments_on_a_flux_repository_that_commits_no_output() {
    let Some(mut hub) = Hub::new() else { return };
    fs::remove_dir_all(hub.repo.path("rendered")).unwrap();
    hub.repo.chart("site", "", &core("ConfigMap", "name: made", "data: {doubled: '{{ mul 2 .Values.size }}'}"));
    let release =
        |size| [crate::flux::helm_release(&format!("values: {{size: {size}}}")).replace("./charts", "project/charts")];
    hub.repo.project("environments: [{name: live, flux: bundles/shop, helm: 4}]");
    hub.repo.shop(&release(1));
    hub.repo.commit();
    hub.propose(&release(21));
    hub.job(json!({"mode": "diff"}), 0);
    assert_mentions(&hub.comment(0), &["helmrelease_shop_web", "doubled", "42"]);
}

#[test]
fn diff_keeps_one_comment_about_the_pull_request_alone() {
    let Some(mut hub) = Hub::new() else { return };
    let diff = json!({"mode": "diff"});
    hub.propose(&[settings("red")]);
    hub.job(diff.clone(), 0);
    assert_eq!(hub.state()["writes"], json!([]), "no change is no reason for a first comment");

    hub.propose(&[settings("blue"), core("Secret", "name: key", &format!("stringData: {{key: {CANARY}}}"))]);
    let log = hub.job(diff.clone(), 0);
    assert_mentions(&log, &["added:1", "changed:1", "removed:0", "differs:true"]);
    let first = hub.comment(0);
    assert_mentions(&first, &["blue", "`project`"]);
    assert!(!first.contains("unrelated"), "{first}");
    assert_no_leak(&(log + &first));

    // Ours is now on the second page, after people who pasted it.
    let by = |id: usize| json!({"id": id, "body": first, "user": {"type": if id < 100 { "User" } else { "Bot" }}});
    hub.set_state(json!({"comments": (0..=100).map(by).collect::<Vec<_>>()}));
    hub.propose(&["kind: [".to_owned()]);
    hub.job(diff.clone(), 1);
    assert_mentions(&hub.comment(100), &["exit code 2", "bundles/shop/all.yaml"]);
    hub.propose(&[settings("red")]);
    hub.job(diff, 0);
    assert_mentions(&hub.comment(100), &["No rendered resource changes"]);
    assert_eq!((hub.comment(0), &hub.state()["writes"]), (first, &json!(["PATCH", "PATCH"])));

    hub.propose(&[settings("green")]);
    hub.job(json!({"mode": "diff", "bundles": "shop"}), 0);
    assert_mentions(&hub.comment(101), &["green", "`project --bundle=shop`"]);
}

#[test]
fn diff_of_another_checkout_than_the_merge_finds_the_fork_point_or_refuses() {
    let Some(mut hub) = Hub::new() else { return };
    let diff = json!({"mode": "diff", "comment": "false"});
    hub.propose(&[settings("blue")]);
    hub.event["pull_request"]["base"]["sha"] = hub.repo.git("rev-parse main").into();
    hub.repo.git("checkout --quiet proposal");
    assert_mentions(&hub.job(diff.clone(), 1), &["use `fetch-depth: 0`"]);
    hub.depth = 100;
    assert_mentions(&hub.job(diff.clone(), 0), &["added:0", "changed:1", "removed:0"]);
    hub.repo.git("checkout --quiet main");
    assert_mentions(&hub.job(diff, 1), &["does not contain the pull request"]);
    assert_eq!(hub.state()["writes"], json!([]));
}

#[test]
fn a_read_only_token_leaves_the_diff_in_the_summary() {
    let Some(mut hub) = Hub::new() else { return };
    hub.set_state(json!({"read_only": true}));
    hub.propose(&[settings("blue")]);
    assert_mentions(&hub.job(json!({"mode": "diff"}), 0), &["a fork's token is read-only", "## parbake diff", "blue"]);
    assert_eq!(hub.state()["comments"], json!([]));
}

#[test]
fn a_rate_limit_is_waited_out_within_a_bound_and_never_blamed_on_the_token() {
    let Some(mut hub) = Hub::new() else { return };
    let used_up = |reset: &str| json!([403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}, "exceeded"]);
    hub.propose(&[settings("blue")]);
    hub.set_state(json!({"limits": [used_up("99999999999")]}));
    let log = hub.job(json!({"mode": "diff"}), 0);
    assert_mentions(&log, &["only in the job summary: GitHub's rate limit lasts"]);
    assert!(!log.contains("read-only"), "{log}");

    hub.set_state(json!({"limits": [used_up("1"), [429, {"retry-after": "1"}, "slow down"]]}));
    assert_eq!(hub.job(json!({"mode": "diff"}), 0).matches("trying again in 1 s").count(), 2);
    assert_mentions(&hub.comment(0), &["blue"]);
}

#[test]
fn a_secondary_rate_limit_that_names_no_time_is_waited_out_for_longer_each_time() {
    let script = "
import email.message, io, urllib.error, rate_limit
for retries, text in [(0, b'over a secondary rate limit'), (1, b'over a secondary rate limit'), (0, b'no access')]:
    error = urllib.error.HTTPError('', 403, '', email.message.Message(), io.BytesIO(text))
    print(rate_limit.seconds_to_wait(error, retries))
";
    let mut python = std::process::Command::new("python3");
    assert_eq!(
        Run::of(python.current_dir(format!("{ROOT}/action")).args(["-Bc", script]), 0).stdout,
        "60\n120\nNone\n"
    );
}

#[test]
fn commit_pushes_once_with_inputs_taken_literally() {
    let Some(hub) = Hub::new() else { return };
    let load = "#@ load(\"@parbake:context\", \"params\")\n".to_owned();
    hub.repo.shop(&[load, core("ConfigMap", "name: note", "data:\n  text: #@ params[\"text\"]")]);
    hub.repo.commit();
    let text = r#"it's "$HOME" and $(date); `date`"#;
    let inputs = json!({"mode": "commit", "params": format!("text={text}\n")});
    let log = hub.job(inputs.clone(), 0);
    assert_mentions(&log, &["differs:true", &format!("rendered/live:{}", hub.repo.git("rev-parse rendered/live"))]);
    assert_eq!(documents(&hub.repo.git("show rendered/live:shop/configmap_note.yaml"))[0]["data"]["text"], text);
    assert_eq!(hub.repo.git("log --format=%an rendered/live --"), "github-actions[bot]");
    assert_mentions(&hub.job(inputs, 0), &["No change to commit", "differs:false"]);
}

#[test]
fn commit_goes_to_the_branch_that_deploy_names() {
    let Some(hub) = Hub::new() else { return };
    hub.repo.shop(&[core("ConfigMap", "name: note", "")]);
    hub.repo
        .configure("defaults: {deploy: {with: flux, repository: 'https://git.example/fleet', branch: 'out/{env}'}}");
    hub.repo.commit();
    let log = hub.job(json!({"mode": "commit"}), 0);
    assert_mentions(&log, &[&format!("out/live:{}", hub.repo.git("rev-parse out/live"))]);
}

#[test]
fn preview_follows_a_pull_request_in_one_comment() {
    let Some(mut hub) = Hub::new() else { return };
    let inputs = json!({"mode": "preview", "environments": "live", "ttl": "72h", "args": "--remote origin --no-cache"});
    let shown = |hub: &Hub| hub.repo.git("show preview-environments:pr-7/shop/configmap_store_settings.yaml");
    hub.propose(&[settings("blue")]);
    assert_mentions(&hub.job(inputs.clone(), 0), &["preview:pr-7", "differs:true", "expires:20"]);
    assert_mentions(&hub.comment(0), &["The preview `pr-7` is on the branch `preview-environments`", "It expires at"]);
    assert_mentions(&(shown(&hub) + &hub.repo.run("preview list --format json", 0).stdout), &["blue", "72h"]);

    hub.repo.git("config user.name Test");
    hub.repo.git("config user.email test@shop.example");
    hub.repo.run("preview extend pr-7 --ttl 500h", 0);
    hub.propose(&[settings("green")]);
    hub.job(inputs.clone(), 0);
    assert_mentions(&(shown(&hub) + &hub.repo.run("preview list --format json", 0).stdout), &["green", "500h"]);

    hub.propose(&["kind: [".to_owned()]);
    hub.job(inputs.clone(), 1);
    assert_mentions(&(shown(&hub) + &hub.comment(0)), &["green", "`pr-7` was not updated", "bundles/shop/all.yaml"]);

    hub.event["action"] = "closed".into();
    hub.job(inputs.clone(), 0);
    assert_mentions(&hub.comment(0), &["Removed from the branch `preview-environments`: `pr-7`"]);
    assert_eq!(hub.repo.git("ls-tree --full-tree preview-environments"), "");
    assert_mentions(&hub.job(inputs, 0), &["`pr-7` is gone", "differs:false"]);
    assert_eq!(hub.state()["comments"].as_array().unwrap().len(), 1);
}

#[test]
fn preview_names_a_push_after_its_branch_and_prunes_on_a_schedule() {
    let Some(mut hub) = Hub::new() else { return };
    hub.event = json!({"ref": "refs/heads/Fix/Cart"});
    assert_mentions(&hub.job(json!({"mode": "preview"}), 0), &["preview:fix-cart"]);
    assert_mentions(&hub.job(json!({"mode": "preview", "name": "--brief", "ttl": "1s"}), 0), &["preview:brief"]);
    std::thread::sleep(std::time::Duration::from_secs(1));
    hub.trigger = Some("schedule");
    assert_mentions(&hub.job(json!({"mode": "preview", "params": "tag="}), 0), &["`preview-environments`: `brief`"]);
    assert_eq!(hub.repo.git("ls-tree --full-tree --name-only preview-environments"), "fix-cart");
    (hub.trigger, hub.event["deleted"]) = (None, true.into());
    hub.job(json!({"mode": "preview"}), 0);
    assert_eq!(
        (hub.repo.git("ls-tree --full-tree preview-environments"), &hub.state()["writes"]),
        (String::new(), &json!([]))
    );
}

#[test]
fn a_bad_input_is_named() {
    let Some(hub) = Hub::new() else { return };
    assert_mentions(&hub.job(json!({"mode": "render"}), 1), &["the input `mode` is `render`"]);
    assert_mentions(&hub.job(json!({"mode": "commit", "push": "maybe"}), 1), &["the input `push` is `maybe`"]);
    assert_mentions(&hub.job(json!({"binary": "bin/absent"}), 1), &["the input `binary` is `bin/absent`"]);
}

#[test]
fn the_release_of_its_own_tag_is_used_only_if_the_checksum_matches() {
    let Some(hub) = Hub::new() else { return };
    let release = "../github/shop/parbake/releases/download/v1.2.3";
    let asset = format!("parbake-{}-unknown-linux-musl.tar.gz", std::env::consts::ARCH);
    hub.repo.write(&format!("{release}/parbake"), format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"));
    let in_release = |script: String| {
        Run::of(hub.repo.program("sh").current_dir(hub.repo.path(release)).args(["-ec", &script]), 0);
    };
    in_release(format!("tar -czf {asset} parbake; sha256sum {asset} >SHA256SUMS"));
    assert_mentions(&hub.job(json!({"binary": ""}), 0), &["The rendered output is up to date"]);

    in_release(format!("echo >>parbake; tar -czf {asset} parbake"));
    assert_mentions(&hub.job(json!({"binary": ""}), 1), &["does not match SHA256SUMS"]);
}

#[test]
fn without_a_release_it_builds_its_checkout_once() {
    let Some(hub) = Hub::new() else { return };
    // A package that is quick to build, and hands over to the real program.
    let package = "name = \"parbake\"\nversion = \"1.2.3\"\n";
    hub.repo.write("../action/Cargo.toml", format!("[package]\n{package}edition = \"2024\"\n"));
    hub.repo.write("../action/Cargo.lock", format!("version = 4\n[[package]]\n{package}"));
    let command = format!("std::process::Command::new({BINARY:?}).args(std::env::args().skip(1))");
    let main = format!("fn main() {{ std::process::exit({command}.status().unwrap().code().unwrap()) }}");
    for (source, builds) in [(main.clone(), true), (main.clone(), false), (main + "\n", true)] {
        hub.repo.write("../action/src/main.rs", source);
        let log = hub.job(json!({"binary": ""}), 0);
        assert_mentions(&log, &["no release binary for shop/parbake@v1.2.3", "The rendered output is up to date"]);
        assert_eq!(log.contains("Compiling"), builds, "{log}");
    }
}

#[test]
fn every_workflow_passes_actionlint() {
    let Some(actionlint) = tool("actionlint") else { return };
    let repo = Repo::new();
    repo.git("status");
    repo.write("action.yml", fs::read(format!("{ROOT}/action.yml")).unwrap());
    for directory in [".github/workflows", "examples/workflows", "examples/previews/.github/workflows"] {
        for (name, workflow) in tree(&Path::new(ROOT).join(directory)) {
            // Only for a local action does it check the names of inputs.
            let local = workflow.replace(concat!("OWNER/parbake@v", env!("CARGO_PKG_VERSION")), "./");
            assert!(!local.contains("parbake@"), "{name} names another version of the action");
            repo.write(&format!(".github/workflows/{name}"), local);
        }
    }
    Run::of(&mut repo.program(actionlint), 0);
}

#[test]
fn no_expression_is_pasted_into_a_script() {
    let action = &documents(include_str!("../../action.yml"))[0];
    let scripts: Vec<_> =
        action["runs"]["steps"].as_array().unwrap().iter().filter_map(|step| step["run"].as_str()).collect();
    assert!(!scripts.is_empty() && scripts.iter().all(|script| !script.contains("${{")), "{scripts:?}");
    // act sets these variables, but GitHub does not.
    assert!(tree(&Path::new(ROOT).join("action")).values().all(|script| !script.contains("\"INPUT_")));
}
