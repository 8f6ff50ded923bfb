//! The dot that each template starts with: `.Values`, `.Chart`, `.Release` and the rest.

use super::chart::{Dependency, TemplateFile};
use super::formats::{Library, yaml_writer};
use super::values::{Instance, table_at, value_at};
use super::{Dialect, Request, files};
use crate::diagnostic::Diagnostic;
use crate::gotemplate::value::{Element, Field, Kind, List, Map, Record, Type, Value, types};
use crate::gotemplate::{Function, Param, function};

const VALUES_METHODS: &[Function] = &[
    function("AsMap", &[], |_, a| Ok(if a[0].is_true() { a[0].map().plain() } else { Map::new() }.into())),
    function("YAML", &[], |run, a| Ok((yaml_writer::write(&a[0], Library::V2, &run.budget)? + "\n").into())),
    function("Table", &[Param::Str], |_, a| {
        Ok(table_at(&a[0].map(), &a[1].str().lossy())
            .ok_or_else(|| format!("{:?} is not a table", a[1].str()))?
            .typed(a[0].of())
            .into())
    }),
    function("PathValue", &[Param::Str], |_, a| {
        Ok(value_at(&a[0].map(), &a[1].str().lossy()).ok_or_else(|| format!("{:?} is not a value", a[1].str()))?)
    }),
];

static VALUES_3: Type = Type::new("chartutil.Values", Kind::Map).holding(Element::Any).with_methods(VALUES_METHODS);
static VALUES_4: Type = Type::new("common.Values", Kind::Map).holding(Element::Any).with_methods(VALUES_METHODS);
static CHART: Type = Type::new("struct { chart.Metadata; IsRoot bool }", Kind::Struct);
static METADATA: Type = Type::new("chart.Metadata", Kind::Struct);
static MAINTAINER: Type = Type::new("*chart.Maintainer", Kind::Ptr);
static MAINTAINERS: Type = Type::new("[]*chart.Maintainer", Kind::Slice);
static NO_MAINTAINERS: Type = Type::new("[]*chart.Maintainer", Kind::Slice).nil();
static DEPENDENCY: Type = Type::new("*chart.Dependency", Kind::Ptr);
static DEPENDENCIES: Type = Type::new("[]*chart.Dependency", Kind::Slice);
static NO_DEPENDENCIES: Type = Type::new("[]*chart.Dependency", Kind::Slice).nil();

fn values_type(dialect: Dialect) -> &'static Type {
    if dialect == Dialect::Helm3 { &VALUES_3 } else { &VALUES_4 }
}

/// One template of one chart in a release.
pub(super) struct Page<'a> {
    /// Such as `shop/charts/db/templates/service.yaml`.
    pub name: String,
    pub file: &'a TemplateFile,
    /// Shared by the templates of a chart, which can change it.
    root: Map,
    base_path: Value,
}

impl Page<'_> {
    pub fn data(&self, dialect: Dialect) -> Value {
        let template = Map::from_fields([("Name", self.name.as_str().into()), ("BasePath", self.base_path.clone())]);
        self.root.set("Template".into(), template.typed(values_type(dialect)).into());
        self.root.clone().typed(values_type(dialect)).into()
    }
}

pub(super) fn pages<'a>(instance: &Instance<'a>, values: Map, request: &Request) -> Result<Vec<Page<'a>>, Diagnostic> {
    let (dialect, release) = (instance.chart.dialect, &request.release);
    let release = Map::from_fields([
        ("Name", release.name.into()),
        ("Namespace", release.namespace.into()),
        ("IsUpgrade", release.is_upgrade.into()),
        ("IsInstall", (!release.is_upgrade).into()),
        ("Revision", Value::int(1)),
        ("Service", "Helm".into()),
    ]);
    let mut builder =
        Builder { dialect, release, capabilities: request.capabilities.value(dialect)?, pages: Vec::new() };
    builder.add(instance, instance.name, values);
    Ok(builder.pages)
}

struct Builder<'a> {
    dialect: Dialect,
    release: Map,
    capabilities: Value,
    pages: Vec<Page<'a>>,
}

impl<'a> Builder<'a> {
    /// Returns the chart's dot.
    fn add(&mut self, instance: &Instance<'a>, path: &str, values: Map) -> Map {
        let subcharts = Map::new();
        for subchart in &instance.subcharts {
            let own = table_at(&values, subchart.name).unwrap_or_else(Map::new);
            subcharts
                .set(subchart.name.into(), self.add(subchart, &format!("{path}/charts/{}", subchart.name), own).into());
        }
        let root = Map::from_fields([
            ("Capabilities", self.capabilities.clone()),
            ("Chart", self.chart(instance, !path.contains('/'))),
            ("Files", files::value(&instance.chart.files)),
            ("Release", self.release.clone().into()),
            ("Subcharts", subcharts.into()),
            ("Values", values.typed(values_type(self.dialect)).into()),
        ]);
        let base_path = Value::from(format!("{path}/templates"));
        let templates =
            instance.chart.templates.iter().filter(|file| !instance.chart.metadata.is_library() || file.is_partial());
        for file in templates {
            let name = format!("{path}/{}", file.path);
            self.pages.push(Page { name, file, root: root.clone(), base_path: base_path.clone() });
        }
        root
    }

    /// Helm 3 hands templates its structs, and Helm 4 makes maps of them.
    fn record(&self, of: &'static Type, fields: Vec<Field>) -> Value {
        match self.dialect {
            Dialect::Helm3 => Value::object(Record { of, fields }),
            Dialect::Helm4 => Map::from_fields(fields.into_iter().map(|field| (field.name, field.value))).into(),
        }
    }

    fn list(&self, [of, nil]: [&'static Type; 2], items: Option<Vec<Value>>) -> Value {
        let of = if self.dialect == Dialect::Helm4 {
            &types::SLICE
        } else if items.is_some() {
            of
        } else {
            nil
        };
        List::new(of, items.unwrap_or_default()).into()
    }

    fn strings(&self, items: &Option<Vec<String>>) -> Value {
        self.list(
            [&types::STRINGS, &types::NIL_STRINGS],
            items.as_ref().map(|items| items.iter().map(|item| item.as_str().into()).collect()),
        )
    }

    fn chart(&self, instance: &Instance, is_root: bool) -> Value {
        let metadata = &instance.chart.metadata;
        let text = |name, key, text: &str| Field::new(name, text).optional(key);
        let maintainer = |[name, email, url]: &[String; 3]| {
            self.record(
                &MAINTAINER,
                vec![text("Name", "name", name), text("Email", "email", email), text("URL", "url", url)],
            )
        };
        let maintainers = metadata.maintainers.as_ref().map(|all| all.iter().map(maintainer).collect());
        let dependencies =
            instance.dependencies.iter().map(|dependency| self.dependency(dependency)).collect::<Vec<_>>();
        let annotations =
            metadata.annotations.iter().flatten().map(|(key, value)| (key.as_str().into(), value.as_str().into()));
        let annotations_type = if metadata.annotations.is_some() { &types::STRING_MAP } else { &types::NIL_STRING_MAP };
        let mut fields = vec![
            text("Name", "name", instance.name),
            text("Home", "home", &metadata.home),
            Field::new("Sources", self.strings(&metadata.sources)).optional("sources"),
            text("Version", "version", &metadata.version),
            text("Description", "description", &metadata.description),
            Field::new("Keywords", self.strings(&metadata.keywords)).optional("keywords"),
            Field::new("Maintainers", self.list([&MAINTAINERS, &NO_MAINTAINERS], maintainers)).optional("maintainers"),
            text("Icon", "icon", &metadata.icon),
            text("APIVersion", "apiVersion", &metadata.api_version),
            text("Condition", "condition", &metadata.condition),
            text("Tags", "tags", &metadata.tags),
            text("AppVersion", "appVersion", &metadata.app_version),
            Field::new("Deprecated", metadata.deprecated).optional("deprecated"),
            Field::new("Annotations", Map::from_entries(annotations_type, annotations.collect()))
                .optional("annotations"),
            text("KubeVersion", "kubeVersion", &metadata.kube_version),
            Field::new(
                "Dependencies",
                self.list([&DEPENDENCIES, &NO_DEPENDENCIES], Some(dependencies).filter(|all| !all.is_empty())),
            )
            .optional("dependencies"),
            text("Type", "type", &metadata.kind),
        ];
        if self.dialect == Dialect::Helm3 {
            fields = vec![Field::new("Metadata", self.record(&METADATA, fields)).keyed("")];
        }
        fields.push(Field::new("IsRoot", is_root));
        self.record(&CHART, fields)
    }

    fn dependency(&self, dependency: &Dependency) -> Value {
        let import = |import: &super::chart::Import| {
            Map::from_fields([("child", import.child.as_str().into()), ("parent", import.parent.as_str().into())])
                .typed(&types::STRING_MAP)
                .into()
        };
        let imports = Some(dependency.imports.iter().map(import).collect::<Vec<_>>()).filter(|all| !all.is_empty());
        let fields = vec![
            Field::new("Name", dependency.key()).keyed("name"),
            Field::new("Version", dependency.version.as_str()).optional("version"),
            Field::new("Repository", dependency.repository.as_str()).keyed("repository"),
            Field::new("Condition", dependency.condition.as_str()).optional("condition"),
            Field::new("Tags", self.strings(&dependency.tags)).optional("tags"),
            Field::new("Enabled", true).optional("enabled"),
            Field::new("ImportValues", self.list([&types::SLICE, &types::NIL_SLICE], imports))
                .optional("import-values"),
            Field::new("Alias", dependency.alias.as_str()).optional("alias"),
        ];
        self.record(&DEPENDENCY, fields)
    }
}
