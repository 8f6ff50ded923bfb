//! Input that tries to exhaust the machine, and faults in the middle of a write.

use std::process::Stdio;

use crate::support::*;

fn template(code: &str) -> Repo {
    Repo::with(&[code.lines().map(|line| format!("#@ {line}\n")).collect(), core("ConfigMap", "name: a", "")])
}

#[test]
fn a_runaway_template_ends_at_a_named_limit() {
    for code in [
        "while True:\n  x = 1\nend",
        "x = [0] * 2000000000",
        "s = 'a'\nfor i in range(64):\n  s += s\nend",
        "x = max(range(2000000000))",
        "def f():\n  return f()\nend\nf()",
        &format!("x = {}{}", "[".repeat(5000), "]".repeat(5000)),
    ] {
        let stderr = template(code).run("render --template-timeout 1 --max-memory 256", 2).stderr;
        assert_mentions(&stderr, &["bundles/shop/all.yaml", "limit"]);
    }
}

#[test]
fn a_runaway_overlay_is_named() {
    let target = app("name: a, labels: {parbake.dev/overlay: o}", "{v: 1}");
    let repo = Repo::with(&[target, overlay("o", "{}", "v: #@ max(range(2000000000))")]);
    assert_mentions(
        &repo.run("render --template-timeout 1 --max-memory 256", 2).stderr,
        &["bundles/shop/all.yaml", "limit"],
    );
}

#[test]
fn one_runaway_fails_its_unit_but_many_end_the_run() {
    let runaway = overlay("o", "{}", "#@ while True:\n#@   x = 1\n#@ end\nv: 2");
    let targets = |count: usize| {
        (0..count).map(|number| app(&format!("name: a{number}, labels: {{parbake.dev/overlay: o}}"), "{v: 1}"))
    };
    let render = "render --keep-going --template-timeout 1 --max-template-steps 99999999999";
    let repo = Repo::with(&[runaway.clone(), targets(2000).collect()]);
    repo.bundle("healthy", &[core("ConfigMap", "name: a", "")]);
    assert_mentions(&repo.run(render, 2).stderr, &["bundles/shop/all.yaml", "time limit", "given up"]);
    assert!(repo.output().is_empty());
    repo.shop(&[runaway, targets(1).collect()]);
    repo.run(render, 2);
    assert!(repo.output().contains_key("live/healthy/configmap_a.yaml"));
}

#[test]
fn yaml_cannot_nest_or_expand_without_bound() {
    let doubling: String = (1..40).map(|level| format!("k{level}: &a{level} [*a{0}, *a{0}]\n", level - 1)).collect();
    for text in [format!("k0: &a0 x\n{doubling}"), "[".repeat(100_000)] {
        Repo::with(&[text]).fails(&["bundles/shop/all.yaml", "limit"]);
    }
}

#[test]
fn selectors_cannot_nest_or_expand_without_bound() {
    let reading = |number: usize| format!("{{selector: {{kind: App, name: n{number}, path: spec}}}}");
    for (count, shape) in [(60, "[X, X]"), (3000, "[X]")] {
        let links = (1..count).map(|number| {
            app(&format!("name: n{number}"), &format!("{{v: {}}}", shape.replace('X', &reading(number - 1))))
        });
        Repo::with(&[app("name: n0", "{v: 1}"), links.collect()]).fails(&["bundles/shop/all.yaml", "limit"]);
    }
}

#[test]
fn a_flag_moves_each_limit_on_input() {
    let nested = format!("{}1{}", "[".repeat(300), "]".repeat(300));
    let repo = Repo::with(&[app("name: a", &format!("{{v: {nested}}}"))]);
    repo.fails(&["limit of 200 levels", "--max-nesting"]);
    repo.run("render --max-nesting 400", 0);
    repo.run("ytt -f bundles/shop", 1);
    repo.run("ytt -f bundles/shop --max-nesting 400", 0);

    repo.shop(&[app("name: a", "{a: &a [1, 2, 3], b: [*a, *a, *a]}")]);
    assert_mentions(
        &repo.run("render --max-expansion 10", 2).stderr,
        &["all.yaml", "limit of 10 values", "--max-expansion"],
    );
    repo.run("render --max-expansion 12", 0);

    repo.shop(&[app("name: a", "{}"), "# padding\n".repeat(110_000)]);
    repo.commit();
    for command in ["render", "check --staged"] {
        let stderr = repo.run(&format!("{command} --max-file-size 1"), 2).stderr;
        assert_mentions(&stderr, &["bundles/shop/all.yaml", "limit of 1 MiB", "--max-file-size"]);
    }
    repo.run("render --max-file-size 2", 0);
}

#[test]
fn many_small_values_count_towards_the_memory_limit() {
    let repo = Repo::with(&[app("name: a", &format!("[{}]", format!("[{}],", "{a: []},".repeat(500)).repeat(400)))]);
    assert_mentions(
        &repo.run("render --max-memory 16", 2).stderr,
        &["bundles/shop/all.yaml", "memory limit of 16 MiB"],
    );
}

/// Each of these once took time that doubled with every level, or grew with the square of the input.
#[test]
fn costly_shapes_end_with_their_own_result() {
    let schema = format!("{{type: string, {}minLength: 9{}}}", "anyOf: [{minLength: 9}, {".repeat(60), "}]".repeat(60));
    let version =
        format!("{{name: v1, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {schema}}}}}}}}}");
    let spec = format!("spec: {{group: shop.example, names: {{kind: App, plural: apps}}, versions: [{version}]}}");
    let repo = Repo::with(&[app("name: a", "short")]);
    repo.facts(&[object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: apps.shop.example", &spec)]);
    repo.fails(&["has none of the forms"]);

    let reading = |selector: &str| app("name: reader", &format!("{{v: {{selector: {{kind: App, {selector}}}}}}}"));
    let long = "n".repeat(300_000);
    let repo = Repo::new();
    repo.facts(&[app(&format!("name: a{long}"), "{}"), app("name: short", "{k: 1}")]);
    repo.shop(&[reading(&format!("name: b{long}"))]);
    repo.waits(&["there is no App"]);
    repo.shop(&[reading(&format!("name: short, path: spec{}", ".x".repeat(100_000)))]);
    repo.waits(&["has no `spec.x`"]);

    repo.facts(
        &(0..1100).map(|number| app(&format!("name: a{number}, labels: {{all: same}}"), "{}")).collect::<Vec<_>>(),
    );
    repo.shop(&[reading("labels: {all: same}")]);
    repo.fails(&["App a19 and 980 more, at least"]);
}

#[test]
fn the_whole_run_has_a_time_limit() {
    let stderr =
        template("while True:\n  x = 1\nend").run("render --timeout 1 --max-template-steps 99999999999", 2).stderr;
    assert_mentions(&stderr, &["bundles/shop/all.yaml", "time limit of 1 s", "`--timeout`"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_systems_memory_limit_is_no_crash() {
    let repo = template("s = 'a' * 1000000\nx = [s + str(i) for i in range(100000)]");
    let script =
        format!("ulimit -v 1200000; exec {} render --jobs 1 --max-memory 100000", env!("CARGO_BIN_EXE_parbake"));
    let stderr = Run::of(repo.program("bash").args(["-c", &script]), 2).stderr;
    assert_mentions(&stderr, &["bundles/shop/all.yaml", "the system's memory limit"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_read_only_unit_leaves_all_units_as_they_were() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;

    use rustix::thread::{CapabilitySet, remove_capability_from_bounding_set};

    let repo = Repo::new();
    let write = |value: &str| {
        for name in ["open", "shut"] {
            repo.bundle(name, &[core("ConfigMap", &format!("name: {name}"), &format!("data: {{v: {value}}}"))]);
        }
    };
    let set_mode =
        |mode| std::fs::set_permissions(repo.path("rendered/live/shut"), PermissionsExt::from_mode(mode)).unwrap();
    write("old");
    repo.run("render", 0);
    let before = repo.output();
    write("new");
    set_mode(0o555);
    let mut render = repo.command("render");
    // Root heeds the mode only without this capability, which any other user lacks anyway.
    // SAFETY: one system call, which allocates nothing.
    unsafe { render.pre_exec(|| remove_capability_from_bounding_set(CapabilitySet::DAC_OVERRIDE).or(Ok(()))) };
    assert_mentions(&Run::of(&mut render, 2).stderr, &["rendered/live/shut", "Permission denied"]);
    assert_eq!(repo.output(), before);
    set_mode(0o755);
    repo.run("render", 0);
    repo.run("check", 0);
}

#[test]
fn a_killed_render_leaves_whole_files_and_the_next_repairs_the_tree() {
    let version = |value: usize| {
        (value..value + 300)
            .map(|number| core("ConfigMap", &format!("name: c{number}"), &format!("data: {{v: v{value}}}")))
            .collect::<String>()
    };
    let repo = Repo::with(&[version(0)]);
    repo.run("render", 0);
    for round in 1..6 {
        repo.shop(&[version(round * 50)]);
        let mut render = repo.command("render").stderr(Stdio::null()).spawn().unwrap();
        // Each round dies later: while staging, then at some new file, counted in the order that they are put in place.
        let sign = repo.path(&format!(
            "rendered/live/shop/{}",
            if round == 1 { ".parbake-tmp-20".to_owned() } else { format!("configmap_c{}.yaml", round * 60 + 245) }
        ));
        while !sign.exists() && render.try_wait().unwrap().is_none() {}
        render.kill().and_then(|()| render.wait()).unwrap();
        let output = repo.output();
        assert!(
            output
                .iter()
                .filter(|(name, _)| name.contains("configmap_"))
                .all(|(_, text)| documents(text)[0]["data"]["v"].is_string())
        );
        repo.run("render", 0);
        repo.run("check", 0);
        assert_eq!(repo.output().len(), 302);
    }
}

#[test]
fn a_write_that_fails_midway_changes_nothing() {
    let repo = Repo::with(&[core("ConfigMap", "name: a", "data: {v: old}")]);
    repo.run("render", 0);
    let before = repo.output();
    repo.shop(&[
        core("ConfigMap", "name: a", "data: {v: new}"),
        core("ConfigMap", "name: b", &format!("data: {{v: {}}}", "x".repeat(9000))),
    ]);
    // A limit on file size fails a write as a full disk does.
    let script = format!("trap '' XFSZ; ulimit -f 4; exec {} render", env!("CARGO_BIN_EXE_parbake"));
    assert_mentions(&Run::of(repo.program("bash").args(["-c", &script]), 2).stderr, &["cannot write the output"]);
    assert_eq!(repo.output(), before);
}

#[test]
fn a_stack_overflow_in_a_template_is_a_limit_too() {
    let repo = template(
        "x = ()\nfor i in range(30000):\n  x = X\nend\ny = {x: 1}"
            .replace('X', &format!("{}x{}", "(".repeat(100), ",)".repeat(100)))
            .as_str(),
    );
    assert_mentions(&repo.run("render", 2).stderr, &["bundles/shop/all.yaml", "limit"]);
}
