//! `configMapGenerator` and `secretGenerator`.

use std::collections::BTreeMap;

use smol_str::SmolStr;

use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::go::yaml::base64_lines;
use crate::kustomize::config::{Fields, Pairs, Text};
use crate::kustomize::directory::{Directory, File};
use crate::kustomize::object::Object;
use crate::kustomize::problem::{Outcome, ignored, invalid};
use crate::kustomize::report::Report;
use crate::yaml::{Entry, Exposure, Map, Node, Style};

/// What to do if the object exists.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::kustomize) enum Behavior {
    #[default]
    Create,
    Merge,
    Replace,
}

#[derive(Clone, Default)]
pub(in crate::kustomize) struct GeneratorOptions {
    labels: Pairs,
    annotations: Pairs,
    disables_hash: bool,
    is_immutable: bool,
}

#[derive(Clone)]
pub(in crate::kustomize) struct DataGenerator {
    pub origin: Origin,
    pub name: Text,
    pub namespace: Text,
    pub behavior: Behavior,
    /// Only a Secret has one.
    secret_type: Option<Text>,
    pub envs: Vec<Text>,
    literals: Vec<Text>,
    files: Vec<Text>,
    options: GeneratorOptions,
}

/// The value and origin of each key.
/// A line of an env file that has no `=` has no content.
type Data = BTreeMap<SmolStr, (Option<Vec<u8>>, Origin)>;

impl GeneratorOptions {
    pub fn read(fields: &mut Fields) -> Self {
        Self {
            labels: fields.pairs("labels"),
            annotations: fields.pairs("annotations"),
            disables_hash: fields.flag("disableNameSuffixHash"),
            is_immutable: fields.flag("immutable"),
        }
    }
}

impl DataGenerator {
    pub fn read(fields: &mut Fields, is_secret: bool) -> Self {
        let (origin, written) = (fields.node.origin, fields.text("behavior"));
        let behavior = match &*written {
            "merge" => Behavior::Merge,
            "replace" => Behavior::Replace,
            "create" | "" => Behavior::Create,
            other => {
                fields.report(ignored(
                    written.origin,
                    format!("`{other}` is taken as `create`"),
                    "write create, merge or replace",
                ));
                Behavior::Create
            }
        };
        Self {
            origin,
            name: fields.text("name"),
            namespace: fields.text("namespace"),
            behavior,
            secret_type: is_secret.then(|| fields.text("type").or(&Text::new("Opaque", origin))),
            envs: fields.texts("envs"),
            literals: fields.texts("literals"),
            files: fields.texts("files"),
            options: fields.object("options", GeneratorOptions::read).unwrap_or_default(),
        }
    }

    pub fn is_secret(&self) -> bool {
        self.secret_type.is_some()
    }

    /// Adds the kustomization's `generatorOptions` below its own.
    pub fn inherit(&mut self, shared: &GeneratorOptions) {
        let own = &mut self.options;
        own.labels.splice(..0, shared.labels.iter().cloned());
        own.annotations.splice(..0, shared.annotations.iter().cloned());
        own.disables_hash |= shared.disables_hash;
        own.is_immutable |= shared.is_immutable;
    }

    pub fn generate(&self, directory: &Directory, report: &mut Report) -> Checked<Object> {
        if self.name.is_empty() {
            return Err(invalid(self.origin, "this generator has no `name`", "give it one").into());
        }
        let mut sections = [Map::default(), Map::default()];
        for (key, (content, origin)) in self.data(directory, report)? {
            let is_hidden = self.is_secret() && may_continue_a_value(&key, content.as_deref());
            let mut key = Node::new(key, origin);
            if is_hidden {
                key.exposure = Exposure::Secret;
            }
            let (text, is_binary) = match String::from_utf8(content.unwrap_or_default()) {
                Ok(text) if !self.is_secret() => (text, false),
                Ok(text) => (base64_lines(text.as_bytes()), false),
                Err(error) => (base64_lines(error.as_bytes()), !self.is_secret()),
            };
            sections[usize::from(is_binary)].push(key, string(text, origin));
        }
        let [data, binary_data] = sections;
        let pairs = |pairs: &Pairs| {
            let mut map = Map::default();
            pairs.iter().for_each(|(key, value)| map.insert(key.node(), value.node().styled(Style::Quoted)));
            (!map.is_empty()).then(|| Node::new(map, self.origin))
        };
        let metadata = self.map([
            ("name", Some(self.name.node())),
            ("namespace", (!self.namespace.is_empty()).then(|| self.namespace.node())),
            ("labels", pairs(&self.options.labels)),
            ("annotations", pairs(&self.options.annotations)),
        ]);
        let mut object = Object::new(self.map([
            ("apiVersion", Some(Node::new("v1", self.origin))),
            ("kind", Some(Node::new(if self.is_secret() { "Secret" } else { "ConfigMap" }, self.origin))),
            ("metadata", Some(metadata)),
            ("type", self.secret_type.as_ref().map(Text::node)),
            ("immutable", self.options.is_immutable.then(|| Node::new(true, self.origin))),
            ("data", (self.is_secret() || !data.is_empty()).then(|| Node::new(data, self.origin))),
            ("binaryData", (!binary_data.is_empty()).then(|| Node::new(binary_data, self.origin))),
        ]));
        (object.history.is_generated, object.history.wants_hash) = (true, !self.options.disables_hash);
        Ok(object)
    }

    fn map<const N: usize>(&self, fields: [(&str, Option<Node>); N]) -> Node {
        let entries = fields
            .into_iter()
            .filter_map(|(key, value)| Some(Entry { key: Node::new(key, self.origin), value: value? }));
        Node::new(Map::from(entries.collect::<Vec<_>>()), self.origin)
    }

    fn data(&self, directory: &Directory, report: &mut Report) -> Checked<Data> {
        let mut data = Data::new();
        for path in &self.envs {
            read_env_file(&directory.load(path, report)?, &mut data)?;
        }
        for literal in &self.literals {
            let (key, value) = (literal.split_once('=').filter(|(key, _)| !key.is_empty()))
                .ok_or_else(|| invalid(literal.origin, "this literal has no key", "write it as `KEY=value`"))?;
            let unquoted = ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote));
            add(&mut data, key, Some(unquoted.unwrap_or(value).into()), literal.origin)?;
        }
        for entry in &self.files {
            let (key, path) = entry.split_once('=').unwrap_or((crate::go::path::base(entry), entry));
            if key.is_empty() || path.is_empty() || path.contains('=') {
                return Err(invalid(
                    entry.origin,
                    "this names no file",
                    "write `path` or `KEY=path`, with no further `=`",
                )
                .into());
            }
            add(&mut data, key, Some(directory.load(&Text::new(path, entry.origin), report)?.bytes), entry.origin)?;
        }
        Ok(data)
    }
}

/// Whether a line of an env file may be the rest of the one above: it has no `=`, or only the padding of base64.
fn may_continue_a_value(key: &str, content: Option<&[u8]>) -> bool {
    let is_base64 = || key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte));
    match content {
        None | Some(b"=") => true,
        Some(b"") => key.len() % 4 == 3 && is_base64() && key.contains(|c: char| c.is_ascii_lowercase()),
        Some(_) => false,
    }
}

/// A string with the style that kustomize gives it.
pub(super) fn string(text: impl Into<SmolStr>, origin: Origin) -> Node {
    let text = text.into();
    let style = if text.contains('\n') { Style::Quoted } else { Style::Usual };
    Node::new(text, origin).styled(style)
}

fn add(data: &mut Data, key: &str, value: Option<Vec<u8>>, origin: Origin) -> Outcome<()> {
    match data.insert(key.into(), (value, origin)) {
        // In an env file, a line of a long secret can pass for a key.
        Some((_, first)) => Err(Diagnostic::error(Code::DuplicateKey, origin, "this generator has the key already")
            .with_note(first, "it is first set here")
            .with_hint("remove one of the two; to override a key of a base, use `behavior: merge` in the overlay")),
        None => Ok(()),
    }
}

/// Quotes and trailing spaces are part of a value.
fn read_env_file(file: &File, data: &mut Data) -> Outcome<()> {
    let content = file.bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&file.bytes);
    for (line, number) in content.split(|byte| *byte == b'\n').zip(1..) {
        let origin = Origin::new(file.name, number, 1);
        let line = str::from_utf8(line.strip_suffix(b"\r").unwrap_or(line)).map_err(|_| {
            Diagnostic::error(Code::InvalidEncoding, origin, "this line is not UTF-8")
                .with_hint("save the file as UTF-8")
                .without_excerpt()
        })?;
        let (key, value) =
            line.trim_start().split_once('=').map_or((line.trim_start(), None), |(key, value)| (key, Some(value)));
        if !key.is_empty() && !key.starts_with('#') {
            add(data, key, value.map(Into::into), origin).map_err(Diagnostic::without_excerpt)?;
        }
    }
    Ok(())
}
