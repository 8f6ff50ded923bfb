//! A selector: which resource, which of its fields, and in what form.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::Deserialize;
use smol_str::SmolStr;

use super::{FieldPath, Resource, group_of};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::{self, Located, Node, Text};

#[derive(Clone, Debug, Default)]
pub(crate) struct Selector {
    pub kind: SmolStr,
    pub api_version: Option<SmolStr>,
    pub name: Option<SmolStr>,
    pub labels: Vec<(SmolStr, SmolStr)>,
    pub namespace: Option<SmolStr>,
    pub path: Option<FieldPath>,
    pub encoding: Option<Encoding>,
    pub runtime: bool,
    pub origin: Origin,
}

/// The form in which a selected value is delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Encoding {
    /// As text; a map or list becomes YAML.
    Text,
    /// Text is parsed as YAML or JSON.
    Yaml,
    /// As text, then encoded.
    Base64,
}

/// Names a resource, and a value in it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Selector")]
pub(crate) struct SelectorFields {
    /// The kind of the resource.
    kind: String,
    /// Tells apart kinds of one name. Only the group counts.
    api_version: Option<String>,
    /// The resource's name. Give this or `labels`.
    name: Option<Text>,
    /// Labels that the resource has.
    labels: Option<BTreeMap<String, Text>>,
    /// The default is the namespace of the resource that holds the selector.
    namespace: Option<Text>,
    /// The field to read, like `status.loadBalancer.ingress[0].ip`.
    path: Option<Located<Text>>,
    /// The form in which the value is delivered.
    #[serde(rename = "as")]
    encoding: Option<Encoding>,
    /// Read the value in the cluster, not in the render.
    runtime: Option<bool>,
}

impl Selector {
    pub fn named(kind: &str, name: &str) -> Self {
        Self { kind: kind.into(), name: Some(name.into()), ..Self::default() }
    }

    /// Reads the map under a `selector` key.
    pub fn parse(node: &Node) -> Checked<Self> {
        let fields: SelectorFields = yaml::from_node(node)?;
        let text = |field: Option<Text>| field.map(|text| SmolStr::from(text.0)).filter(|text| !text.is_empty());
        let selector = Self {
            kind: fields.kind.into(),
            api_version: fields.api_version.map(Into::into),
            name: text(fields.name),
            labels: fields.labels.into_iter().flatten().map(|(key, value)| (key.into(), value.0.into())).collect(),
            namespace: text(fields.namespace),
            path: fields.path.as_ref().map(parse_path).transpose()?,
            encoding: fields.encoding,
            runtime: fields.runtime.unwrap_or(false),
            origin: node.origin,
        };
        if selector.name.is_none() && selector.labels.is_empty() {
            let problem = Diagnostic::error(Code::InvalidSelector, node.origin, "this selector names no resource");
            return Err(problem.with_hint("give it a `name`, or at least one entry under `labels`").into());
        }
        Ok(selector)
    }

    /// The map that [`Self::parse`] reads back as this selector.
    pub fn to_node(&self) -> Node {
        let labels = Node::map(self.labels.iter().map(|(key, value)| (key.as_str(), value.clone().into())));
        let encoding = self.encoding.map(|encoding| match encoding {
            Encoding::Text => "text",
            Encoding::Yaml => "yaml",
            Encoding::Base64 => "base64",
        });
        let fields = [
            ("apiVersion", self.api_version.clone().map(Node::from)),
            ("kind", Some(self.kind.clone().into())),
            ("namespace", self.namespace.clone().map(Node::from)),
            ("name", self.name.clone().map(Node::from)),
            ("labels", (!self.labels.is_empty()).then_some(labels)),
            ("path", self.path.as_ref().map(|path| path.to_string().into())),
            ("as", encoding.map(Node::from)),
        ];
        Node::new(Node::map(fields.into_iter().filter_map(|(key, value)| Some((key, value?)))).value, self.origin)
    }

    /// `home` is the namespace of the resource that holds the selector.
    pub fn matches(&self, resource: &Resource, home: Option<&str>) -> bool {
        self.matches_type(resource)
            && self.matches_namespace(resource, home)
            && self.name.as_ref().is_none_or(|name| *name == resource.identity.name)
            && self.labels.iter().all(|(key, value)| resource.label(key).as_ref() == Some(value))
    }

    pub fn matches_type(&self, resource: &Resource) -> bool {
        self.kind == resource.identity.kind
            && self.api_version.as_ref().is_none_or(|version| group_of(version) == resource.identity.group)
    }

    pub fn matches_namespace(&self, resource: &Resource, home: Option<&str>) -> bool {
        let found = resource.identity.namespace.as_deref();
        match self.namespace.as_deref() {
            Some(wanted) => found == Some(wanted),
            None => home.is_none() || found.is_none() || found == home,
        }
    }
}

fn parse_path(authored: &Located<Text>) -> Result<FieldPath, Diagnostic> {
    FieldPath::parse(&authored.0).map_err(|cause| {
        Diagnostic::error(
            Code::InvalidSelector,
            authored.origin,
            format!("`{}` is not a valid path: {cause}", authored.0),
        )
        .with_hint(r#"a path names one value, like `a.b`, `a\.b`, `a[0]`, `a['b.c']` or `a[?(@.type=="Ready")].b`"#)
    })
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        if let Some(name) = &self.name {
            write!(f, " named `{name}`")?;
        }
        for (position, (key, value)) in self.labels.iter().enumerate() {
            write!(f, "{}{key}={value}", if position == 0 { " labelled " } else { ", " })?;
        }
        self.namespace.as_ref().map_or(Ok(()), |namespace| write!(f, " in namespace `{namespace}`"))
    }
}
