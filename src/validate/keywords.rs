//! Runs a schema through the `jsonschema` crate, and words its findings.
//!
//! The crate's own messages quote the value, so none of them is passed on.

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{Draft, PatternOptions, PatternSyntax, ValidationError, Validator};
use serde_json::Value as Json;

use super::formats::TEXT_FORMATS;
use super::place::Place;
use super::rewrite::escape_hyphens;
use crate::diagnostic::{Code, Diagnostic};
use crate::resource::pointer_steps;
use crate::yaml::{Exposure, Node};

pub(super) struct Keywords {
    validator: Validator,
    schema: Json,
}

/// Why a schema does not compile.
pub(super) struct Defect {
    /// The path to the keyword at fault.
    steps: Vec<String>,
    cause: String,
    /// A pattern that we cannot read, but Go might.
    pub unreadable_pattern: Option<String>,
}

impl Defect {
    fn new(error: &ValidationError) -> Self {
        let pattern = error.instance().as_str().filter(|_| matches!(error.kind(), Kind::Format { .. }));
        let is_unbalanced = |pattern| {
            let cause = regex::Regex::new(pattern).err().map(|error| error.to_string()).unwrap_or_default();
            cause.ends_with("group") || (cause.ends_with("unclosed character class") && !pattern.contains(']'))
        };
        let unreadable_pattern = pattern.filter(|pattern| !is_unbalanced(pattern)).map(str::to_owned);
        Self { steps: pointer_steps(error.instance_path().as_str()), cause: error.to_string(), unreadable_pattern }
    }

    pub fn located_in(&self, schema: &Node) -> Diagnostic {
        let problem = Place::root(schema).follow(&self.steps, |place| place.broken_schema(&self.cause));
        let Some(pattern) = &self.unreadable_pattern else { return problem };
        Diagnostic::warning(
            Code::InvalidSchema,
            problem.origin(),
            format!("parbake cannot read the pattern `{pattern}`"),
        )
        .with_hint("the API server may read it; here only the type of the value is checked")
    }
}

impl Keywords {
    /// For the limits of a CRD, whose formats must all be among [`TEXT_FORMATS`].
    pub fn with_formats(schema: Json) -> Result<Self, Defect> {
        Self::build(schema, Draft::Draft7, true)
    }

    pub fn compile(schema: Json, preferred: Draft) -> Result<Self, Defect> {
        Self::build(schema, preferred, false)
    }

    /// Falls back to other drafts: schemas often name the wrong one, and the older ones allow only ECMA patterns.
    fn build(mut schema: Json, preferred: Draft, checks_formats: bool) -> Result<Self, Defect> {
        escape_hyphens(&mut schema);
        let build = |(draft, syntax)| {
            let options = jsonschema::options().offline().with_draft(draft).should_validate_formats(checks_formats);
            let formats = TEXT_FORMATS.into_iter().filter(|_| checks_formats);
            let options = formats
                .fold(options, |options, (name, form)| options.with_format(name, move |text: &str| form.admits(text)));
            options.with_pattern_options(PatternOptions::fancy_regex().syntax(syntax)).build(&schema)
        };
        // Kubernetes and Helm use Go's regular expressions. Neither of these two syntaxes covers all of them.
        let [usual, other] = match schema.to_string().contains("[:") {
            true => [PatternSyntax::Engine, PatternSyntax::Ecma262],
            false => [PatternSyntax::Ecma262, PatternSyntax::Engine],
        };
        let drafts = [preferred, Draft::Draft7, Draft::Draft4, Draft::Draft202012].into_iter();
        let mut others = drafts.flat_map(|draft| [(draft, usual), (draft, other)]).skip(1);
        match build((preferred, usual)).or_else(|error| others.find_map(|way| build(way).ok()).ok_or(error)) {
            Ok(validator) => Ok(Self { validator, schema }),
            Err(error) => Err(Defect::new(&error)),
        }
    }

    /// `instance` is the value at `place`, as JSON.
    pub fn check(&self, instance: &Json, place: &Place, problems: &mut Vec<Diagnostic>) {
        if self.validator.is_valid(instance) {
            return;
        }
        let is_incomplete = place.node.deepest_exposure() == Exposure::RuntimeOnly;
        for error in self.validator.iter_errors(instance) {
            // A condition may have been decided by a value that is not known yet.
            let is_conditional =
                || error.evaluation_path().as_str().split('/').any(|step| matches!(step, "then" | "else"));
            if !(is_incomplete && is_conditional()) {
                problems.extend(self.describe(&error, place));
            }
        }
    }

    fn describe(&self, error: &ValidationError, root: &Place) -> Vec<Diagnostic> {
        root.follow(&pointer_steps(error.instance_path().as_str()), |place| match error.kind() {
            _ if place.is_pending() => Vec::new(),
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                let known = self.fields_beside(error);
                let fields = unexpected.iter().filter_map(|name| place.field(name));
                fields.map(|field| field.unknown_field(known.iter().copied())).collect()
            }
            Kind::Required { property } => vec![place.missing_field(property.as_str().unwrap_or_default())],
            Kind::Type { kind } => vec![place.wrong_type(&type_names(kind))],
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => self.describe_choice(context, root, place),
            kind if checks_content(kind) && place.node.deepest_exposure() == Exposure::RuntimeOnly => Vec::new(),
            Kind::Enum { options } => vec![place.not_among(options.as_array().map_or(&[], Vec::as_slice))],
            kind => vec![unmet(kind, place)],
        })
    }

    /// The findings of the one alternative that has the value's type, else a summary of all.
    fn describe_choice(&self, branches: &[Vec<ValidationError>], root: &Place, place: &Place) -> Vec<Diagnostic> {
        let findings =
            |errors: &Vec<ValidationError>| errors.iter().flat_map(|error| self.describe(error, root)).collect();
        let findings: Vec<Vec<_>> = branches.iter().map(findings).collect();
        if findings.iter().any(Vec::is_empty) {
            return Vec::new();
        }
        let wanted_types = |errors: &[ValidationError]| {
            errors.iter().find_map(|error| match error.kind() {
                Kind::Type { kind }
                    if root.follow(&pointer_steps(error.instance_path().as_str()), |at| {
                        std::ptr::eq(at.node, place.node)
                    }) =>
                {
                    Some(type_names(kind))
                }
                _ => None,
            })
        };
        let fitting = branches.iter().zip(findings).filter(|(errors, _)| wanted_types(errors).is_none());
        let mut fitting: Vec<_> = fitting.map(|(_, findings)| findings).collect();
        match &mut fitting[..] {
            [] => {
                let names: Vec<_> = branches.iter().filter_map(|errors| wanted_types(errors)).flatten().collect();
                vec![place.wrong_type(&names)]
            }
            [only] => std::mem::take(only),
            _ => {
                let summary = place
                    .problem(Code::InvalidValue, "has none of the forms that its schema allows")
                    .with_hint("resolve one of the notes");
                let firsts = fitting.into_iter().filter_map(|findings| findings.into_iter().next());
                vec![firsts.fold(summary, |summary, first| summary.with_note(first.origin(), first.message()))]
            }
        }
    }

    /// The names under the `properties` next to the keyword that failed.
    fn fields_beside(&self, error: &ValidationError) -> Vec<&str> {
        let owner = error.schema_path().as_str().rsplit_once('/').and_then(|(owner, _)| self.schema.pointer(owner));
        let properties = owner.and_then(|owner| owner["properties"].as_object());
        properties.into_iter().flat_map(|properties| properties.keys().map(String::as_str)).collect()
    }
}

fn type_names(kind: &TypeKind) -> Vec<&'static str> {
    match kind {
        TypeKind::Single(only) => vec![only.as_str()],
        TypeKind::Multiple(set) => set.iter().map(|one| one.as_str()).collect(),
    }
}

/// Whether the keyword depends on what a list or map holds, and not just on its size or keys.
fn checks_content(kind: &Kind) -> bool {
    !matches!(
        kind,
        Kind::MinItems { .. }
            | Kind::MaxItems { .. }
            | Kind::MinProperties { .. }
            | Kind::MaxProperties { .. }
            | Kind::PropertyNames { .. }
            | Kind::FalseSchema
    )
}

fn unmet(kind: &Kind, place: &Place) -> Diagnostic {
    let sized = |bound: &str, limit: &u64, unit: &str| {
        let size = place.node.as_str().map_or_else(|| place.node.children().count(), |text| text.chars().count());
        let found = if place.is_secret() { String::new() } else { format!(", but has {size}") };
        let plural = if *limit == 1 { "" } else { "s" };
        place
            .problem(Code::InvalidValue, &format!("must have {bound} {limit} {unit}{plural}{found}"))
            .with_hint("change the value where it is set")
    };
    match kind {
        Kind::MinItems { limit } => sized("at least", limit, "item"),
        Kind::MaxItems { limit } => sized("at most", limit, "item"),
        Kind::MinLength { limit } => sized("at least", limit, "character"),
        Kind::MaxLength { limit } => sized("at most", limit, "character"),
        Kind::MinProperties { limit } => sized("at least", limit, "key"),
        Kind::MaxProperties { limit } => sized("at most", limit, "key"),
        Kind::Minimum { limit } => place.invalid(&format!("at least {limit}")),
        Kind::Maximum { limit } => place.invalid(&format!("at most {limit}")),
        Kind::ExclusiveMinimum { limit } => place.invalid(&format!("more than {limit}")),
        Kind::ExclusiveMaximum { limit } => place.invalid(&format!("less than {limit}")),
        Kind::MultipleOf { multiple_of } => place.invalid(&format!("a multiple of {multiple_of}")),
        Kind::Constant { expected_value } => place.invalid(&expected_value.to_string()),
        Kind::Pattern { pattern } => place.invalid(&format!("text that matches `{pattern}`")),
        Kind::Format { format } => place.invalid(&format!("in the format `{format}`")),
        Kind::FalseSchema => place.key_problem(Code::UnknownField, "is not allowed here").with_hint("remove it"),
        Kind::UniqueItems => place.problem(Code::InvalidValue, "has the same item twice").with_hint("remove one"),
        Kind::OneOfMultipleValid { .. } => place
            .problem(Code::InvalidValue, "has several of the forms that its schema allows, and must have exactly one")
            .with_hint("look for fields that exclude each other"),
        other => place
            .problem(Code::InvalidValue, &format!("breaks the `{}` rule of its schema", other.keyword()))
            .with_hint("compare the value with the schema"),
    }
}
