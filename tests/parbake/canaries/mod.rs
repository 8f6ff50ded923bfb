//! A password goes through charts, kustomizations, Flux, Argo CD and admission rules, and no command shows it.
//!
//! A case is a project in whose files `@WORD@` stands for the password, and `@BASE64@` for its encoding.

mod cases;

use crate::support::*;

/// What the password was in the commit before. A diff must not show that either.
const EARLIER: &str = "hunter-7f3a-EARLIER";

#[derive(Clone)]
struct Case {
    name: String,
    files: Vec<(String, String)>,
    /// The exit code of `render`.
    code: i32,
    /// The commands say each of these, which shows that the password got as far as was meant.
    phrases: Vec<&'static str>,
    /// What `explain` is asked.
    subjects: Vec<&'static str>,
}

impl Case {
    fn new(name: &str, project: &str) -> Self {
        let empty = Self { name: name.into(), files: Vec::new(), code: 0, phrases: Vec::new(), subjects: Vec::new() };
        empty.file("parbake.yaml", format!("apiVersion: parbake.dev/v1alpha1\nkind: Project\n{project}\n"))
    }

    fn file(mut self, name: &str, text: impl Into<String>) -> Self {
        self.files.push((name.into(), text.into()));
        self
    }

    fn explains(self, subjects: &[&'static str]) -> Self {
        Self { subjects: [&self.subjects, subjects].concat(), ..self }
    }

    fn says(self, phrases: &[&'static str]) -> Self {
        Self { phrases: [&self.phrases, phrases].concat(), ..self }
    }

    fn fails(self, phrases: &[&'static str]) -> Self {
        Self { code: 2, ..self.says(phrases) }
    }

    fn commit(&self, repo: &Repo, word: &str) {
        for (name, text) in &self.files {
            repo.write(name, text.replace("@WORD@", word).replace("@BASE64@", &base64(word)));
        }
        repo.commit();
    }

    /// Each command with all that it said, and then what was stored outside the manifests.
    fn transcript(&self) -> Vec<(String, String)> {
        let (repo, mut said) = (Repo::new(), Vec::new());
        let mut run = |arguments: &str| {
            let mut command = repo.command(&format!("{arguments} -vv --report ../report.json"));
            for role in ["AUTHOR", "COMMITTER"] {
                command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@shop.example");
            }
            let output = command.output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(!text.contains("Usage:") && !text.contains("[internal"), "{arguments}: {text}");
            let report = std::fs::read_to_string(repo.outside("report.json")).unwrap_or_default();
            let status = format!("exit code {:?}", output.status.code());
            said.push((arguments.to_owned(), [text, report, status].join("\n")));
        };
        self.commit(&repo, EARLIER);
        run("diff");
        run("render --keep-going");
        repo.commit();
        self.commit(&repo, CANARY);
        for command in ["check", "diff --log-format json", "commit --branch baked", "preview up trial"] {
            run(command);
        }
        ["text", "markdown", "json"].iter().for_each(|format| run(&format!("diff --base HEAD~ --format {format}")));
        ["tree", "mermaid", "dot"].iter().for_each(|format| run(&format!("graph --format {format}")));
        for subject in &self.subjects {
            ["text", "json"].iter().for_each(|format| run(&format!("explain {subject} --format {format}")));
        }
        run("render");
        // Only the output is left to say what was secret.
        repo.project("bundles: [other]\nenvironments: [{name: live}]");
        repo.write("other/all.yaml", core("Namespace", "name: other", ""));
        run("diff");

        let is_record = |name: &str| name.ends_with(".parbake-index") || name.ends_with("parbake.lock");
        said.extend(tree(&repo.path("")).into_iter().filter(|(name, _)| is_record(name)));
        said.extend(tree(&repo.outside("cache")));
        said.push(("git log".into(), repo.git("log --all --format=%B")));
        said
    }

    fn faults(&self) -> Vec<String> {
        let (said, mut faults) = (self.transcript(), Vec::new());
        // Any five bytes of the common start, however base64 aligns them.
        let encoded = ["hunter", "unter-", "nter-7"].map(base64);
        let leaks = |line: &&str| {
            ["hunter", "7f3a-"].iter().any(|part| line.to_lowercase().contains(part))
                || encoded.iter().any(|part| line.contains(part))
        };
        for (command, text) in &said {
            faults.extend(text.lines().filter(leaks).map(|line| format!("`{command}` shows: {line}")));
        }
        let (_, render) = said.iter().find(|(command, _)| command == "render").unwrap();
        let unsaid = self.phrases.iter().filter(|phrase| !said.iter().any(|(_, text)| text.contains(*phrase)));
        let unsaid: Vec<_> = unsaid.collect();
        if !unsaid.is_empty() || !render.ends_with(&format!("Some({})", self.code)) {
            faults.push(format!("expected exit code {} and {unsaid:?}, but:\n{render}", self.code));
        }
        faults.into_iter().map(|fault| format!("{}: {fault}", self.name)).collect()
    }
}

#[track_caller]
fn assert_hidden(cases: Vec<Case>) {
    let faults: Vec<_> = cases.iter().flat_map(Case::faults).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
