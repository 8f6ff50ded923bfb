//! Infers the types, defaults and rules of data values from a `@data/values-schema` document.

mod conform;
mod openapi;
mod validation;

use starlark::values::tuple::TupleRef;

pub(super) use openapi::openapi;
pub(super) use validation::validate;

use super::annotation::{Annotation, Kind};
use super::fault::{Fault, Outcome};
use super::runtime::{Evaluator, Session, to_tree};
use super::tree::Tree;
use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::yaml::{Node, Value};
use validation::Rules;

/// What the schema says about one document, map item or list item.
pub(super) struct Type<'v> {
    shape: Shape<'v>,
    nullable: bool,
    pub default: Tree,
    origin: Origin,
    documentation: Documentation<'v>,
    rules: Option<Rules<'v>>,
}

enum Shape<'v> {
    Any,
    /// With the name of its type.
    Scalar(&'static str),
    List(Box<Type<'v>>),
    /// The defaults by key, and the types in the same order.
    Map(Tree, Vec<Type<'v>>),
}

#[derive(Default)]
struct Documentation<'v> {
    title: &'v str,
    description: &'v str,
    deprecated: bool,
    /// The first example, with its description.
    example: Option<(&'v str, Node)>,
}

impl<'v> Type<'v> {
    pub fn of_document(document: &Tree, eval: &Evaluator<'v, '_, '_>) -> Outcome<Self> {
        if let Some(mark) = document.mark(Kind::Deprecated) {
            return Err(mark.misuse("cannot be on a whole document", "put it on the values that are deprecated"));
        }
        Self::infer(document, document.node.origin, eval)
    }

    fn infer(tree: &Tree, origin: Origin, eval: &Evaluator<'v, '_, '_>) -> Outcome<Self> {
        let session = Session::of(eval)?;
        let nullable =
            session.annotation(tree, Kind::Nullable).map(|nullable| nullable.keywords([])).transpose()?.is_some();
        let shape = if is_any(tree, session)? { Shape::Any } else { Shape::infer(tree, origin, eval)? };
        let default = if nullable { Node::new(Value::Null, origin).into() } else { shape.default(tree) };
        let rules = session.annotation(tree, Kind::Validation).map(|rules| Rules::new(rules, eval)).transpose()?;
        let mut inferred = Self { shape, nullable, default, origin, documentation: Documentation::default(), rules };
        inferred.documentation = inferred.document(tree, eval)?;
        if let Some(annotation) = session.annotation(tree, Kind::Default) {
            let mut default = to_tree(annotation.single()?, annotation.mark.origin, eval)?;
            default.settle(|_| true);
            inferred.conform(&mut default)?;
            inferred.default = default;
        }
        Ok(inferred)
    }

    fn document(&self, tree: &Tree, eval: &Evaluator<'v, '_, '_>) -> Outcome<Documentation<'v>> {
        let session = Session::of(eval)?;
        let text = |kind| session.annotation(tree, kind).map(Annotation::single_text).transpose();
        let example = session.annotation(tree, Kind::Examples).map(|examples| self.first_example(examples, eval));
        Ok(Documentation {
            title: text(Kind::Title)?.unwrap_or_default(),
            description: text(Kind::Description)?.unwrap_or_default(),
            deprecated: text(Kind::Deprecated)?.is_some(),
            example: example.transpose()?,
        })
    }

    /// Checks them all.
    fn first_example(&self, examples: Annotation<'v>, eval: &Evaluator<'v, '_, '_>) -> Outcome<(&'v str, Node)> {
        let malformed = || examples.mark.misuse("takes one or more pairs", "write each as (\"description\", value)");
        examples.keywords([])?;
        let mut first = None;
        for example in examples.positional {
            let Some(&[description, value]) = TupleRef::from_value(*example).map(TupleRef::content) else {
                return Err(malformed());
            };
            let value = to_tree(value, examples.mark.origin, eval)?;
            self.conform(&mut value.clone())?;
            first = first.or(Some((description.unpack_str().ok_or_else(malformed)?, value.node)));
        }
        first.ok_or_else(malformed)
    }
}

fn is_any<'v>(tree: &Tree, session: &Session<'v>) -> Outcome<bool> {
    let Some(annotation) = session.annotation(tree, Kind::Type) else { return Ok(false) };
    let [any] = annotation.keywords(["any"])?;
    if any.is_none() {
        return Err(annotation.mark.misuse("says nothing", "write `@schema/type any=True`"));
    }
    let is_any = annotation.flag("any", any)?;
    match tree.find_inside(|kind| matches!(kind, Kind::Nullable | Kind::Type | Kind::Default)) {
        Some(inner) if is_any => {
            Err(inner.misuse("has no meaning inside a value of any type", "remove it, or remove any=True above"))
        }
        _ => Ok(is_any),
    }
}

impl<'v> Shape<'v> {
    fn infer(tree: &Tree, origin: Origin, eval: &Evaluator<'v, '_, '_>) -> Outcome<Self> {
        match &tree.node.value {
            Value::Null => {
                let hint = "give a value of the right type, with @schema/nullable to default to null, or use @schema/type any=True";
                Err(invalid(origin, "a null in a schema implies no type".to_owned(), hint))
            }
            Value::List(items) if items.len() != 1 => {
                let hint = "give one item to show the type; the default is an empty list, or what @schema/default says";
                Err(invalid(origin, format!("a list in a schema has one item, not {}", items.len()), hint))
            }
            Value::List(_) => {
                let item = tree.child(0);
                if let Some(mark) = item.mark(Kind::Default) {
                    return Err(mark.misuse("cannot be on a list item", "put it on the key that holds the list"));
                }
                Ok(Self::List(Box::new(Type::infer(&item, item.node.origin, eval)?)))
            }
            Value::Map(map) => {
                let (mut defaults, mut fields, mut problems) =
                    (Tree::map(map.len(), tree.node.origin), Vec::new(), Vec::new());
                for (index, entry) in map.entries().iter().enumerate() {
                    match Type::infer(&tree.child(index), entry.key.origin, eval) {
                        Ok(field) => {
                            defaults.push(Some(entry.key.clone()), field.default.clone());
                            fields.push(field);
                        }
                        Err(fault) => problems.extend(fault.or_at(entry.key.origin).diagnostics()),
                    }
                }
                if problems.is_empty() { Ok(Self::Map(defaults, fields)) } else { Err(problems.into()) }
            }
            _ => Ok(Self::Scalar(tree.node.type_name())),
        }
    }

    fn default(&self, tree: &Tree) -> Tree {
        match self {
            Self::Any | Self::Scalar(_) => tree.clone().with_marks(&[]),
            Self::List(_) => Tree::list(0, tree.node.origin),
            Self::Map(defaults, _) => defaults.clone(),
        }
    }

    /// The type of the child with this key, or of any item of a list.
    fn child(&self, key: Option<&Node>) -> Option<&Type<'v>> {
        match self {
            Self::List(item) => Some(item),
            Self::Map(defaults, fields) => fields.get(defaults.position(key?)?),
            Self::Any | Self::Scalar(_) => None,
        }
    }
}

fn invalid(origin: Origin, message: String, hint: &str) -> Fault {
    Diagnostic::error(Code::InvalidSchema, origin, message).with_hint(hint).into()
}

/// The path of a child, as in `ports[0].name`.
fn child_path(parent: &str, key: Option<&Node>, index: usize) -> String {
    match key.map(super::tree::key_text) {
        Some(key) if parent.is_empty() => key,
        Some(key) => format!("{parent}.{key}"),
        None => format!("{parent}[{index}]"),
    }
}

fn subject(path: &str) -> String {
    if path.is_empty() { "the value".to_owned() } else { format!("data value `{path}`") }
}
