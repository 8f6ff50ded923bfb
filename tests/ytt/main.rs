//! Runs `parbake ytt` on the cases in `cases/`, and on what a case file cannot describe.
//!
//! A case is a list of sections, each under a `-- name --` line:
//!
//! | Section | Holds |
//! |---|---|
//! | `args` | one argument a line; without it, `-f .` |
//! | `env` | one `NAME=value` a line |
//! | `stdout` | what ytt 0.48 prints, byte for byte |
//! | `error` | lines that must each be in the message; the run must fail and print nothing |
//! | any other | an input file |

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const PARBAKE: &str = env!("CARGO_BIN_EXE_parbake");

fn directory(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, content) in files {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    directory
}

fn command<'a>(directory: &TempDir, args: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(PARBAKE);
    command.arg("ytt").args(args).current_dir(directory).env("NO_COLOR", "1");
    command
}

fn ytt(directory: &TempDir, args: &str) -> Output {
    command(directory, args.split(' ')).output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn assert_refused(output: &Output, reason: &str) {
    assert_eq!((output.status.code(), text(&output.stdout)), (Some(1), ""));
    assert!(text(&output.stderr).contains(reason), "{}", text(&output.stderr));
}

fn sections(case: &str) -> Vec<(&str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in case.lines() {
        match line.strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
            Some(name) => sections.push((name, String::new())),
            None => sections.last_mut().unwrap().1.extend([line, "\n"]),
        }
    }
    sections
}

/// What is wrong, if anything.
fn check(case: &str) -> Option<String> {
    let sections = sections(case);
    let mut files: Vec<(&str, &str)> = sections.iter().map(|(name, content)| (*name, content.as_str())).collect();
    let [args, env, stdout, error] = ["args", "env", "stdout", "error"]
        .map(|wanted| files.iter().position(|(name, _)| *name == wanted).map(|index| files.remove(index).1));
    let variables = env.unwrap_or_default().lines().map(|line| line.split_once('=').unwrap());
    let directory = directory(&files);
    let output = command(&directory, args.unwrap_or("-f\n.").lines()).envs(variables).output().unwrap();
    let (printed, message) = (text(&output.stdout), text(&output.stderr));
    let passed = match (stdout, error) {
        (Some(wanted), None) => output.status.success() && printed == wanted,
        (None, Some(wanted)) => {
            output.status.code() == Some(1) && printed.is_empty() && wanted.lines().all(|line| message.contains(line))
        }
        _ => panic!("a case has either `stdout` or `error`"),
    };
    (!passed).then(|| format!("{}\n{printed}{message}", output.status))
}

#[test]
fn every_case_gives_its_result() {
    let cases: Vec<_> = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ytt/cases")).unwrap().collect();
    assert!(!cases.is_empty());
    let failure = |path: &Path| Some(format!("{}: {}", path.display(), check(&fs::read_to_string(path).unwrap())?));
    let failures: Vec<_> = cases.into_iter().filter_map(|entry| failure(&entry.unwrap().path())).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn standard_input_is_a_template() {
    let directory = directory(&[]);
    let mut child = command(&directory, ["-f-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"\xEF\xBB\xBF#@ n = 2\r\nsize: #@ n\r\n").unwrap();
    assert_eq!(text(&child.wait_with_output().unwrap().stdout), "size: 2\n");
}

#[test]
fn json_documents_follow_each_other_directly() {
    let output = ytt(&directory(&[("a.yml", "b: 1\na: <\n---\n- 1.5\n")]), "-f . -o json");
    assert_eq!(text(&output.stdout), r#"{"a":"\u003c","b":1}[1.5]"#);
}

#[test]
fn printing_and_warnings_go_to_standard_error() {
    let output = ytt(&directory(&[("a.yml", "#@ print(1.0, 'x', sep='-')\n#@overlay.remove\na: 1\n")]), "-f .");
    assert_eq!(text(&output.stdout), "a: 1\n");
    assert!(text(&output.stderr).starts_with("1-x\n"));
    assert!(text(&output.stderr).contains("did you mean `@overlay/remove`?"));
}

#[test]
fn output_files_keep_their_paths() {
    let files = [("in/a/b.yml", "b: #@ 1\n"), ("in/n.txt", "(@= 'x' @)"), ("in/empty.yml", ""), ("out/stale", "")];
    let directory = directory(&files);
    let read = |name: &str| fs::read_to_string(directory.path().join("out").join(name)).ok();
    let output = ytt(&directory, "-f in --output-files out");
    assert_eq!(text(&output.stdout).replace('\\', "/"), "creating: out/n.txt\ncreating: out/a/b.yml\n");
    assert_eq!([read("a/b.yml"), read("n.txt"), read("empty.yml")], [Some("b: 1\n".into()), Some("x".into()), None]);
    assert!(read("stale").is_some());

    assert!(ytt(&directory, "-f in --dangerous-emptied-output-directory out").status.success());
    assert_eq!([read("stale"), read("n.txt")], [None, Some("x".into())]);
}

#[test]
fn nothing_outside_the_output_directory_is_touched() {
    let directory = directory(&[("a.yml", "a: 1\n"), ("sub/kept", "")]);
    assert_refused(&ytt(&directory, "-f a.yml --dangerous-emptied-output-directory sub/.."), "working directory");
    assert_refused(&ytt(&directory, "-f ../b.yml=a.yml --output-files sub"), "outside the output directory");
    assert!(directory.path().join("sub/kept").exists() && !directory.path().join("b.yml").exists());
}

#[test]
fn what_is_not_supported_is_refused() {
    let directory = directory(&[]);
    assert_refused(&ytt(&directory, "-f https://example.invalid/a.yml"), "URLs are not supported");
    assert_refused(&ytt(&directory, "fmt -f a.yml"), "`fmt` is not supported");
    assert_refused(&ytt(&directory, "website"), "`website` is not supported");
    assert_refused(&ytt(&directory, "--no-such-flag"), "--no-such-flag");
}

#[test]
fn code_that_is_too_deep_is_an_error_and_not_a_crash() {
    let nested = format!("{}1{}", "[".repeat(50_000), "]".repeat(50_000));
    for code in
        [nested, "1 + ".repeat(50_000) + "1", "not ".repeat(50_000) + "1", format!("str{}", ".a".repeat(50_000))]
    {
        assert_refused(&ytt(&directory(&[("a.yml", &format!("a: #@ {code}\n"))]), "-f ."), "too deeply");
    }
    let branches = format!("#@ if False:\n{}#@ else:\na: 1\n#@ end\n", "#@ elif len([]):\n".repeat(2500));
    assert_eq!(text(&ytt(&directory(&[("a.yml", &branches)]), "-f .").stdout), "a: 1\n");
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_must_be_allowed() {
    let directory = directory(&[("in/a.yml", "a: 1\n"), ("elsewhere/b.yml", "b: 2\n")]);
    std::os::unix::fs::symlink("../elsewhere/b.yml", directory.path().join("in/b.yml")).unwrap();
    assert_refused(&ytt(&directory, "-f in"), "symbolic link");
    assert_refused(&ytt(&directory, "-f in --allow-symlink-destination in"), "symbolic link");
    for allowed in ["--allow-symlink-destination elsewhere", "--dangerous-allow-all-symlink-destinations"] {
        assert_eq!(text(&ytt(&directory, &format!("-f in {allowed}")).stdout), "a: 1\n---\nb: 2\n");
    }
}

#[cfg(unix)]
#[test]
fn under_the_name_ytt_it_is_ytt() {
    let directory = directory(&[]);
    let link = directory.path().join("ytt");
    std::os::unix::fs::symlink(PARBAKE, &link).unwrap();
    assert_eq!(text(&Command::new(link).arg("version").output().unwrap().stdout), "ytt version 0.48.0\n");
}
