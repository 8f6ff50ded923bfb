//! Chart.yaml, read as loosely as helm reads it: keys in any case, and numbers where text belongs.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::go::semver::Version;
use crate::gotemplate::runes;
use crate::gotemplate::value::Str;
use crate::helm::engine::formats::yaml_reader::{self, field, scalar_text};
use crate::yaml::Node;

type Read<T> = Result<T, Diagnostic>;

/// A list or map that is None was not written, which `toJson` can tell from an empty one.
pub(in crate::helm::engine) struct Metadata {
    /// What diagnostics call its Chart.yaml.
    pub file: String,
    pub name: String,
    pub home: String,
    pub sources: Option<Vec<String>>,
    pub version: String,
    pub description: String,
    pub keywords: Option<Vec<String>>,
    /// Name, email and URL.
    pub maintainers: Option<Vec<[String; 3]>>,
    pub icon: String,
    pub api_version: String,
    pub condition: String,
    pub tags: String,
    pub app_version: String,
    pub deprecated: bool,
    pub annotations: Option<Vec<(String, String)>>,
    pub kube_version: String,
    pub dependencies: Option<Vec<Dependency>>,
    pub kind: String,
}

pub(in crate::helm::engine) struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
    pub condition: String,
    pub tags: Option<Vec<String>>,
    pub imports: Vec<Import>,
    pub alias: String,
    pub origin: Origin,
}

/// Dotted paths in the subchart's values and in the parent's, where `.` is the top.
pub(in crate::helm::engine) struct Import {
    pub child: String,
    pub parent: String,
}

fn invalid(origin: Origin, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::InvalidChart, origin, message)
        .with_hint("correct the chart's metadata; helm refuses it too")
}

fn expected(what: &str, found: &Node) -> Diagnostic {
    invalid(found.origin, format!("expected {what}, found {}", found.type_name()))
}

fn raw_text(node: &Node) -> Read<String> {
    scalar_text(node).ok_or_else(|| expected("text", node))
}

/// On one line, and without control characters.
fn text(node: &Node) -> Read<String> {
    let spaced = |rune: char| if rune.is_whitespace() { ' ' } else { rune };
    Ok(raw_text(node)?.chars().map(spaced).filter(|rune| runes::is_printable(*rune)).collect())
}

/// Maps of which a later one overrides an earlier one.
struct Fields<'a>(&'a [Node]);

impl<'a> Fields<'a> {
    fn of(node: &'a Node) -> Read<Self> {
        node.as_map().map(|_| Self(std::slice::from_ref(node))).ok_or_else(|| expected("a map", node))
    }

    fn get(&self, key: &str) -> Option<&'a Node> {
        self.0.iter().rev().find_map(|map| field(map, key))
    }

    fn text(&self, key: &str) -> Read<String> {
        self.get(key).map_or_else(|| Ok(String::new()), text)
    }

    fn list<T>(&self, key: &str, item: impl Fn(&Node) -> Read<T>) -> Read<Option<Vec<T>>> {
        self.get(key)
            .map(|list| list.as_list().ok_or_else(|| expected("a list", list))?.iter().map(item).collect())
            .transpose()
    }
}

impl Metadata {
    /// Each is a file's name and content.
    pub fn read(manifest: (String, Str), requirements: Option<(String, Str)>) -> Read<Self> {
        let mut documents = Vec::new();
        for (file, content) in [&manifest].into_iter().chain(&requirements) {
            let document = yaml_reader::first_document(file, content)?;
            if !document.is_null() {
                Fields::of(&document)?;
                documents.push(document);
            }
        }
        let fields = Fields(&documents);
        let annotation = |entry: &crate::yaml::Entry| Ok((raw_text(&entry.key)?, raw_text(&entry.value)?));
        let annotations = |node: &Node| {
            node.as_map().ok_or_else(|| expected("a map", node))?.entries().iter().map(annotation).collect()
        };
        let metadata = Self {
            file: manifest.0,
            name: fields.text("name")?,
            home: fields.text("home")?,
            sources: fields.list("sources", text)?,
            version: fields.text("version")?,
            description: fields.text("description")?,
            keywords: fields.list("keywords", text)?,
            maintainers: fields.list("maintainers", |node| {
                Fields::of(node).and_then(|one| Ok([one.text("name")?, one.text("email")?, one.text("url")?]))
            })?,
            icon: fields.text("icon")?,
            api_version: Some(fields.text("apiVersion")?)
                .filter(|given| !given.is_empty())
                .unwrap_or_else(|| "v1".to_owned()),
            condition: fields.text("condition")?,
            tags: fields.text("tags")?,
            app_version: fields.text("appVersion")?,
            deprecated: fields
                .get("deprecated")
                .map_or(Ok(false), |node| node.as_bool().ok_or_else(|| expected("true or false", node)))?,
            annotations: fields.get("annotations").map(annotations).transpose()?,
            kube_version: fields.text("kubeVersion")?,
            dependencies: fields.list("dependencies", Dependency::read)?,
            kind: fields.text("type")?,
        };
        metadata.check(&fields).map(|()| metadata)
    }

    fn check(&self, fields: &Fields) -> Read<()> {
        let refuse = |key, message: &str| {
            Err(invalid(fields.get(key).map_or_else(|| Origin::of_file(&self.file), |node| node.origin), message))
        };
        if matches!(&*self.name, "" | "." | "..") || self.name.contains('/') {
            return refuse("name", "a chart needs a `name`, which may not be a path");
        }
        if Version::parse(&self.version).is_none() {
            return refuse("version", "a chart needs a `version` such as 1.2.3");
        }
        if !matches!(&*self.kind, "" | "application" | "library") {
            return refuse("type", "a chart's `type` is `application` or `library`");
        }
        let mut keys = rustc_hash::FxHashSet::default();
        match self.dependencies.iter().flatten().find(|dependency| !keys.insert(dependency.key())) {
            Some(repeated) => Err(invalid(
                repeated.origin,
                format!("more than one dependency has the name or alias `{}`", repeated.key()),
            )),
            None => Ok(()),
        }
    }

    pub fn is_library(&self) -> bool {
        self.kind == "library"
    }
}

impl Dependency {
    fn read(node: &Node) -> Read<Self> {
        let fields = Fields::of(node)?;
        let alias = fields.text("alias")?;
        if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte)) {
            return Err(invalid(node.origin, "an alias may have only letters, digits, `_` and `-`"));
        }
        Ok(Self {
            name: fields.text("name")?,
            version: fields.text("version")?,
            repository: fields.text("repository")?,
            condition: fields.text("condition")?,
            tags: fields.list("tags", text)?,
            imports: fields
                .list("import-values", |node| Ok(Import::read(node)))?
                .into_iter()
                .flatten()
                .flatten()
                .collect(),
            alias,
            origin: node.origin,
        })
    }

    /// Where its values sit in the parent's.
    pub fn key(&self) -> &str {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }
}

impl Import {
    fn read(node: &Node) -> Option<Self> {
        let path = |key| {
            node.get(key).filter(|path| !path.is_null()).and_then(scalar_text).unwrap_or_else(|| "<nil>".to_owned())
        };
        match node.as_str() {
            Some(name) => Some(Self { child: format!("exports.{name}"), parent: ".".to_owned() }),
            None => node.as_map().map(|_| Self { child: path("child"), parent: path("parent") }),
        }
    }
}
