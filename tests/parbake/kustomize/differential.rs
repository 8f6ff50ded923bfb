//! Random objects and patches, built by parbake and by kustomize. `KUSTOMIZE_SEEDS=1000..5000` tries other seeds.

use crate::support::{Dice, Repo, tool};

const SCALARS: [&str; 17] = [
    "a",
    "b",
    "\"a\"",
    "'7'",
    "7",
    "8",
    "1.50",
    "true",
    "yes",
    "\"on\"",
    "null",
    "~",
    "",
    "2024-05-06",
    "a b",
    "\"a: b\"",
    "0x1F",
];

/// A tree that is written in block style, which leaves kustomize no reason to quote anything.
enum Tree {
    Scalar(String),
    List(Vec<Tree>),
    Map(Vec<(&'static str, Tree)>),
}

impl Tree {
    fn text(&self, indent: usize) -> String {
        match self {
            Self::Scalar(text) => format!(" {text}"),
            Self::List(items) if items.is_empty() => " []".to_owned(),
            Self::Map(entries) if entries.is_empty() => " {}".to_owned(),
            Self::List(items) => {
                items.iter().map(|item| format!("\n{:indent$}-{}", "", item.text(indent + 2))).collect()
            }
            Self::Map(entries) => {
                entries.iter().map(|(key, value)| format!("\n{:indent$}{key}:{}", "", value.text(indent + 2))).collect()
            }
        }
    }
}

struct Maker {
    dice: Dice,
    is_patch: bool,
}

impl Maker {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.dice.below(choices.len())]
    }

    fn one_of(&mut self, choices: &[&'static str]) -> Tree {
        Tree::Scalar(self.pick(choices).to_owned())
    }

    fn directive(&mut self, odds: usize) -> Option<(&'static str, Tree)> {
        (self.is_patch && self.dice.below(odds) == 0).then(|| ("$patch", self.one_of(&["delete", "replace", "merge"])))
    }

    /// Has the `kept` fields nearly always, and each of the others half of the time.
    fn map(&mut self, kept: usize, fields: Vec<(&'static str, Tree)>) -> Tree {
        let mut entries = Vec::new();
        for (position, (key, value)) in fields.into_iter().enumerate() {
            match self.dice.below(40) {
                0 if position >= kept => entries.push((key, self.one_of(&["null", ""]))),
                roll if roll >= if position < kept { 1 } else { 20 } => entries.push((key, value)),
                _ => {}
            }
        }
        entries.extend(self.directive(12));
        Tree::Map(entries)
    }

    fn list(&mut self, item: fn(&mut Self) -> Tree) -> Tree {
        let mut items: Vec<Tree> = (0..self.dice.below(4)).map(|_| item(self)).collect();
        items.extend(self.directive(12).map(|directive| Tree::Map(vec![directive])));
        Tree::List(items)
    }

    fn scalars(&mut self, keys: &[&'static str]) -> Tree {
        let fields = keys.iter().map(|key| (*key, self.one_of(&SCALARS))).collect();
        self.map(0, fields)
    }

    fn container(&mut self) -> Tree {
        let variable = |maker: &mut Self| {
            let fields = vec![("name", maker.one_of(&["A", "B", "C", "D", "E"])), ("value", maker.one_of(&SCALARS))];
            maker.map(1, fields)
        };
        let port = |maker: &mut Self| {
            let fields = vec![
                ("containerPort", maker.one_of(&["53", "80", "443"])),
                ("protocol", maker.one_of(&["TCP", "UDP"])),
                ("name", maker.one_of(&SCALARS)),
            ];
            maker.map(1, fields)
        };
        let fields = vec![
            ("name", self.one_of(&["main", "side", "third"])),
            ("image", self.one_of(&["web", "web:1", "host:5000/web@sha256:ab", "db"])),
            ("env", self.list(variable)),
            ("ports", self.list(port)),
            ("args", self.list(|maker| maker.one_of(&SCALARS[..10]))),
        ];
        self.map(1, fields)
    }

    fn object(&mut self, api_version: &str) -> String {
        let finalizers = Tree::List((0..self.dice.below(3)).map(|_| self.one_of(&["a", "b", "c"])).collect());
        let extras = vec![
            ("labels", self.scalars(&["app", "tier"])),
            ("annotations", self.scalars(&["note", "team"])),
            ("finalizers", finalizers),
        ];
        let Tree::Map(mut metadata) = self.map(0, extras) else { unreachable!() };
        metadata.push(("name", Tree::Scalar("web".to_owned())));
        let pod = Tree::Map(vec![("containers", self.list(Self::container))]);
        let template = vec![("spec", pod), ("metadata", Tree::Map(vec![("labels", self.scalars(&["app", "tier"]))]))];
        let spec = vec![
            ("template", self.map(1, template)),
            ("replicas", self.one_of(&SCALARS)),
            ("strategy", self.scalars(&["x", "y"])),
        ];
        let body = Tree::Map(vec![("metadata", Tree::Map(metadata)), ("spec", self.map(1, spec))]);
        format!("apiVersion: {api_version}\nkind: Deployment{}\n", body.text(0))
    }

    fn path(&mut self) -> &'static str {
        self.pick(&[
            "metadata/labels",
            "metadata/labels/app",
            "metadata/annotations/note",
            "spec/replicas",
            "spec/strategy",
            "spec/strategy/x",
            "spec/fresh",
            "spec/template/spec/containers/0",
            "spec/template/spec/containers/0/image",
        ])
    }

    fn operation(&mut self) -> String {
        let name = self.pick(&["add", "add", "add", "replace", "replace", "remove", "copy", "move", "test"]);
        let path = if self.dice.below(6) == 0 {
            self.pick(&["spec/template/spec/containers/-", "spec/template/spec/containers/-1"])
        } else {
            self.path()
        };
        let is_map = path.contains("containers") && !path.ends_with("image")
            || path.ends_with("labels")
            || path.ends_with("strategy");
        let value = if is_map { self.scalars(&["name", "app"]) } else { self.one_of(&SCALARS) };
        format!("- op: {name}\n  path: /{path}\n  from: /{}\n  value:{}\n", self.path(), value.text(4))
    }

    /// One field of a kustomization, and the patch file that it may name.
    fn step(&mut self, api_version: &str) -> (String, String) {
        let (merge, operations) = (self.object(api_version), self.operation());
        match self.dice.below(12) {
            0..=2 => ("patches: [{path: patch.yaml}]".to_owned(), merge),
            3 | 4 => ("patches: [{path: patch.yaml, target: {name: w.*}}]".to_owned(), merge),
            5 => ("patchesStrategicMerge: [patch.yaml]".to_owned(), merge),
            6 | 7 => (
                format!(
                    "{}: [{{path: patch.yaml, target: {{name: web}}}}]",
                    self.pick(&["patches", "patchesJson6902"])
                ),
                operations,
            ),
            8 | 9 => {
                let [source, target] = [(); 2].map(|()| self.path().replace('/', "."));
                let options = self.pick(&["", "create: true", "create: true", "delimiter: ':', index: 1"]);
                let source = if self.dice.below(2) == 0 {
                    format!("source: {{name: web, fieldPath: {source}}}")
                } else {
                    format!("sourceValue: '{}'", self.pick(&["7", "a", "true"]))
                };
                (
                    format!(
                        "replacements: [{{{source}, targets: [{{select: {{name: web}}, fieldPaths: [{target}], options: {{{options}}}}}]}}]"
                    ),
                    merge,
                )
            }
            _ => {
                let fields = [
                    "commonLabels: {app: shop}",
                    "labels: [{pairs: {app: '1'}}]",
                    "commonAnnotations: {note: 'no'}",
                    "namePrefix: x-",
                    "images: [{name: web, newTag: '2'}]",
                    "images: [{name: '.*web', tagSuffix: -b}]",
                    "replicas: [{name: web, count: 3}]",
                ];
                (self.pick(&fields).to_owned(), merge)
            }
        }
    }
}

#[test]
fn random_patches_give_what_kustomize_gives() {
    let Some(kustomize) = tool("kustomize") else { return };
    let seeds = std::env::var("KUSTOMIZE_SEEDS").unwrap_or_else(|_| "0..150".to_owned());
    let (first, end) =
        seeds.split_once("..").map(|(first, end)| (first.parse().unwrap(), end.parse().unwrap())).unwrap();
    let (mut built, mut faults) = (0, Vec::new());
    for seed in first..end {
        let (repo, mut maker) = (Repo::new(), Maker { dice: Dice(seed), is_patch: false });
        let api_version = maker.pick(&["apps/v1", "apps/v1", "apps/v1", "shop.example/v1"]);
        let mut shown = maker.object(api_version);
        repo.write("0/web.yaml", &shown);
        repo.write("0/kustomization.yaml", "resources: [web.yaml]");
        maker.is_patch = true;
        let layers = 1 + maker.dice.below(3);
        for layer in 1..=layers {
            let (field, patch) = maker.step(api_version);
            shown += &format!("--- {field}\n{}", if field.contains("patch.yaml") { &patch } else { "" });
            repo.write(&format!("{layer}/patch.yaml"), patch);
            repo.write(&format!("{layer}/kustomization.yaml"), format!("resources: [../{}]\n{field}\n", layer - 1));
        }
        let [theirs, ours] = [repo.program(&kustomize), repo.command("kustomize")]
            .map(|mut command| command.args(["build", &layers.to_string()]).output().unwrap());
        built += u64::from(theirs.status.success());
        if ours.stdout != theirs.stdout || ours.status.code() != Some((!theirs.status.success()).into()) {
            let [theirs, ours] =
                [theirs, ours].map(|run| String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into_owned());
            faults.push(format!("=== seed {seed}\n{shown}=== kustomize\n{theirs}=== parbake\n{ours}"));
        }
    }
    assert!(faults.is_empty(), "{} differ:\n{}", faults.len(), faults.concat());
    assert!(built * 2 > end - first, "only {built} cases could be built");
}
