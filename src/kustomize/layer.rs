//! Runs one kustomization, and through it its bases and components.

use std::sync::Arc;

use smol_str::SmolStr;

use super::cache::{Base, Cache, Gathered, Key};
use super::config::{self, Strictness, Text};
use super::directory::{Directory, Target};
use super::documents::{Snippet, is_inline};
use super::fields::{DEFAULTS, Tables, crds};
use super::generate::Generator;
use super::kustomization::{Kustomization, Step};
use super::long_form;
use super::object::Object;
use super::objects::Objects;
use super::problem::{failed, invalid};
use super::provenance::{self, ORIGIN, Provenance};
use super::read_ahead;
use super::report::Report;
use super::schema::{OpenApi, Schemas};
use crate::diagnostic::{Checked, Code, Diagnostic, Origin};
use crate::yaml::Node;

/// A list of resources is given up after this many. A faulty base is not cached, so each use of it costs time.
const MOST_PROBLEMS: usize = 20;

#[derive(Clone)]
pub(super) struct Layer<'a> {
    pub directory: Directory<'a>,
    pub cache: &'a Cache,
    /// With `buildMetadata`, the way here.
    pub provenance: Option<Provenance>,
    /// The nearest `namespace` on the way here, which charts take.
    pub namespace: SmolStr,
    /// Whether the objects are only a part of what the instructions were written for.
    pub may_miss: bool,
}

/// The directory's kustomization file, if it has one.
pub(super) fn read(directory: &Directory, named_at: Origin, report: &mut Report) -> Checked<Option<Node>> {
    let Some(file) = directory.kustomization(named_at, report)? else { return Ok(None) };
    Ok(Some(Snippet::of_file(&file)?.configuration(report)?))
}

pub(super) fn require(directory: &Directory, named_at: Origin, report: &mut Report) -> Checked<Node> {
    read(directory, named_at, report)?.ok_or_else(|| {
        let message = format!("`{}` has no kustomization.yaml", directory.name_of(&directory.path));
        Diagnostic::error(Code::MissingFile, named_at, message)
            .with_hint("add one there, or list its files one by one")
            .into()
    })
}

impl Layer<'_> {
    pub fn run(mut self, own: &Kustomization, gathered: &mut Gathered, report: &mut Report) -> Checked<()> {
        report.directories.insert(self.directory.key());
        report.count_layers(1, own.origin)?;
        gathered.objects.is_parallel = self.directory.options.is_parallel;
        if !own.namespace.is_empty() {
            self.namespace = own.namespace.value.clone();
        }
        self.read_openapi(own, &mut gathered.objects.schemas, report)?;
        self.add_resources(&own.resources, gathered, report)?;
        self.record(&mut gathered.objects, "resources", own.origin);
        self.read_tables(own, &mut gathered.tables, report)?;
        self.generate(own, &mut gathered.objects, report)?;
        for named in &own.components {
            let inner = self.inner(self.directory.enter(named)?, named);
            let component = inner.load(named, true, report)?;
            inner.run(&component, gathered, report)?;
            // Kustomize moves the tables into empty ones here, which drops some specs.
            let tables = std::mem::take(&mut gathered.tables);
            gathered.tables.merge(&tables)?;
        }
        self.transform(own, gathered, report)?;
        Ok(own.vars.iter().try_for_each(|var| gathered.vars.declare(var, &mut gathered.objects))?)
    }

    fn inner<'b>(&'b self, directory: Directory<'b>, named: &Text) -> Layer<'b> {
        let provenance = self.provenance.as_ref().map(|provenance| provenance.join(named));
        Layer { directory, cache: self.cache, provenance, namespace: self.namespace.clone(), may_miss: self.may_miss }
    }

    fn load(&self, named: &Text, as_component: bool, report: &mut Report) -> Checked<Kustomization> {
        let own = Kustomization::new(&require(&self.directory, named.origin, report)?, &mut report.warnings)?;
        match (own.is_component, as_component) {
            (true, false) => Err(invalid(named.origin, "this is a Component", "list it under `components`").into()),
            (false, true) => Err(invalid(
                named.origin,
                "this is not a Component",
                "list it under `resources`, or give it `kind: Component`",
            )
            .into()),
            _ => Ok(own),
        }
    }

    fn record(&self, objects: &mut Objects, step: &'static str, origin: Origin) {
        if self.directory.options.traces {
            objects.record(step, origin);
        }
    }

    fn configuration(&self, named: &Text, report: &mut Report) -> Checked<Node> {
        Ok(Snippet::of_file(&self.directory.load(named, report)?)?.configuration(report)?)
    }

    /// The first schema of a build holds for the rest of it.
    fn read_openapi(&self, own: &Kustomization, schemas: &mut Schemas, report: &mut Report) -> Checked<()> {
        let field = |name: &str| own.openapi.iter().find(|(key, _)| &**key == name).map(|(_, value)| value);
        match (field("path"), field("version")) {
            (Some(_), Some(version)) => {
                Err(invalid(version.origin, "`openapi` has both a path and a version", "remove one").into())
            }
            (None, Some(version)) if !matches!(&**version, "" | "v1.21.2") => Err(invalid(
                version.origin,
                "kustomize has no schema of this version",
                "write v1.21.2, or give a `path`",
            )
            .into()),
            (Some(path), None) => {
                let document = self.configuration(path, report)?;
                schemas.custom.get_or_insert_with(|| Arc::new(OpenApi::new(&document)));
                Ok(())
            }
            (None, _) => Ok(()),
        }
    }

    fn read_tables(&self, own: &Kustomization, gathered: &mut Tables, report: &mut Report) -> Checked<()> {
        let (mut tables, mut configured) = (DEFAULTS.clone(), Tables::default());
        for named in &own.configurations {
            configured.merge(&config::read(
                &self.configuration(named, report)?,
                Strictness::Strict,
                &mut report.warnings,
                Tables::read,
            )?)?;
        }
        tables.merge(&configured)?;
        gathered.merge(&tables)?;
        own.crds.iter().try_for_each(|named| Ok(gathered.merge(&crds::read(&self.configuration(named, report)?)?)?))
    }

    fn add_resources(&self, entries: &[Text], gathered: &mut Gathered, report: &mut Report) -> Checked<()> {
        let mut problems = Vec::new();
        let read_ahead = read_ahead::files(&self.directory, entries);
        gathered.objects.reserve(read_ahead.iter().flatten().map(|(_, manifests)| manifests.len()).sum());
        let mut read_ahead = read_ahead.into_iter();
        for named in entries {
            let added = match read_ahead.next().flatten() {
                Some((file, manifests)) => {
                    report.files.push(file);
                    self.add_objects(manifests, named, named.origin, &mut gathered.objects)
                }
                None => self.add_resource(named, gathered, report),
            };
            problems.extend(added.err().into_iter().flatten());
            if problems.len() >= MOST_PROBLEMS {
                break;
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    fn add_resource(&self, named: &Text, gathered: &mut Gathered, report: &mut Report) -> Checked<()> {
        match self.directory.open(named, report)? {
            Target::File(file) => {
                let manifests = Snippet::of_file(&file)?.resources(report)?;
                self.add_objects(manifests, named, named.origin, &mut gathered.objects)
            }
            Target::Directory(directory) => {
                Layer { may_miss: false, ..self.inner(directory, named) }.add_as_base(named, gathered, report)
            }
        }
    }

    fn add_objects(&self, manifests: Vec<Node>, file: &str, origin: Origin, objects: &mut Objects) -> Checked<()> {
        let annotation = self.provenance.as_ref().map(|provenance| provenance.join(file).of_file());
        for mut object in manifests.into_iter().map(Object::new) {
            annotation.iter().for_each(|annotation| provenance::annotate(&mut object, ORIGIN, annotation));
            objects.add(object, origin)?;
        }
        Ok(())
    }

    fn add_as_base(self, named: &Text, into: &mut Gathered, report: &mut Report) -> Checked<()> {
        let base = self.build_as_base(named, &into.objects.schemas)?;
        report.absorb(&base.report, named.origin)?;
        let Gathered { objects, tables, vars } = &base.gathered;
        into.objects.reserve(objects.iter().count());
        if into.objects.schemas.custom.is_none() && objects.schemas.custom.is_some() {
            let keeps_built_in = objects.schemas.keeps_built_in || into.objects.iter().next().is_some();
            into.objects.schemas = Schemas { keeps_built_in, ..objects.schemas.clone() };
        }
        objects.iter().try_for_each(|(_, object)| into.objects.add(object.clone(), named.origin))?;
        into.tables.merge(tables)?;
        Ok(into.vars.absorb(vars)?)
    }

    fn build_as_base(self, named: &Text, schemas: &Schemas) -> Checked<Arc<Base>> {
        let (cache, options) = (self.cache, self.directory.options);
        let key = (self.provenance.is_none() && schemas.custom.is_none()).then(|| Key {
            directory: self.directory.key(),
            restriction: self.directory.restriction(),
            traces: options.traces,
            namespace: Some(self.namespace.clone()),
        });
        // From here it may close a cycle, which building it again reports.
        let closes_cycle =
            |base: &Base| base.report.directories.iter().any(|inner| self.directory.is_reached_through(inner));
        if let Some(base) = key.as_ref().and_then(|key| cache.get(key)).filter(|base| !closes_cycle(base)) {
            return Ok(base);
        }
        let (mut gathered, mut report) =
            (Gathered { objects: Objects::with_schemas(schemas.clone()), ..Gathered::default() }, Report::default());
        let own = self.load(named, false, &mut report)?;
        self.run(&own, &mut gathered, &mut report)?;
        gathered.objects.drop_index();
        let base = Arc::new(Base { gathered, report });
        key.into_iter().for_each(|key| cache.put(key, base.clone()));
        Ok(base)
    }

    /// The objects that configure generators or transformers. Those written inline come first.
    fn long_forms(&self, entries: &[Text], own: &Kustomization, report: &mut Report) -> Checked<Vec<Object>> {
        let (inline, paths): (Vec<Text>, Vec<Text>) = entries.iter().cloned().partition(|entry| is_inline(entry));
        let mut gathered = Gathered::default();
        for entry in &inline {
            self.add_objects(
                Snippet::inline(entry).resources(report)?,
                own.file_name(),
                entry.origin,
                &mut gathered.objects,
            )?;
        }
        self.add_resources(&paths, &mut gathered, report)?;
        Ok(gathered.objects.into_vec())
    }

    /// With `buildMetadata`, the annotation for a generator or transformer, given its object if it has one.
    fn configured(&self, own: &Kustomization, kind: &str, object: Option<&Object>) -> Option<String> {
        let provenance = self.provenance.as_ref()?;
        let file = object.and_then(|object| object.annotation(ORIGIN)?.as_str()).map(str::to_owned);
        let file = file.unwrap_or_else(|| provenance.join(own.file_name()).of_file());
        Some(provenance::configured(&file, kind, object.map(|object| &object.id)))
    }

    fn generate(&self, own: &Kustomization, objects: &mut Objects, report: &mut Report) -> Checked<()> {
        let mut generators = Vec::new();
        for mut generator in own.built_in_generators.iter().cloned() {
            let kind = match &mut generator {
                Generator::Data(data) if data.is_secret() => "SecretGenerator",
                Generator::Chart(chart) => {
                    chart.namespace = chart.namespace.clone().or(&Text::new(self.namespace.clone(), chart.origin));
                    "HelmChartInflationGenerator"
                }
                _ => "ConfigMapGenerator",
            };
            generators.push((kind, generator, self.configured(own, kind, None)));
        }
        for object in self.long_forms(&own.generators, own, report)? {
            let (kind, generator) = long_form::generator(&object, &mut report.warnings)?;
            generators.push((kind, generator, self.configured(own, kind, Some(&object))));
        }
        for (kind, generator, configured) in generators {
            generator.run(objects, &self.directory, configured.as_deref(), self.may_miss, report)?;
            self.record(objects, kind, generator.origin());
        }
        Ok(())
    }

    fn transform(&self, own: &Kustomization, gathered: &mut Gathered, report: &mut Report) -> Checked<()> {
        let steps = own.steps(&gathered.tables, self.provenance.is_some() || self.directory.options.traces)?;
        let mut steps: Vec<_> = steps.into_iter().map(|step| (self.configured(own, step.kind, None), step)).collect();
        for object in self.long_forms(&own.transformers, own, report)? {
            let (kind, transformer) = long_form::transformer(&object, &mut report.warnings)?;
            steps.push((
                self.configured(own, kind, Some(&object)),
                Step { transformer, field: kind, kind, origin: object.manifest.origin },
            ));
        }
        let objects = &mut gathered.objects;
        for (configured, step) in steps {
            step.transformer.apply(objects, &self.directory, self.may_miss, report)?;
            configured.iter().try_for_each(|configured| provenance::note_transformer(configured, objects))?;
            self.record(objects, step.field, step.origin);
        }
        for validator in self.long_forms(&own.validators, own, report)? {
            let mut after = objects.clone();
            long_form::transformer(&validator, &mut report.warnings)?.1.apply(
                &mut after,
                &self.directory,
                self.may_miss,
                report,
            )?;
            if let Some((_, changed)) =
                objects.iter().find(|(position, object)| object.manifest != without_mark(&after[*position], object))
            {
                return Err(failed(
                    validator.manifest.origin,
                    format!("this validator changes {}", changed.id),
                    "list it under `transformers`",
                )
                .into());
            }
        }
        Ok(())
    }
}

/// A validator may add one label, which is then dropped.
fn without_mark(validated: &Object, before: &Object) -> Node {
    let mut manifest = validated.manifest.clone();
    if manifest.at(&["metadata", "labels", "validated-by"]).is_some() && manifest != before.manifest {
        super::object::tidy_metadata(&mut manifest, "labels", |key| key != "validated-by");
    }
    manifest
}
