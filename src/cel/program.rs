//! A compiled expression.

use super::eval::Evaluator;
use super::lexer;
use super::outcome::{Budget, Outcome, Stop};
use super::parser::Parser;
use super::syntax::{Expr, Op};

/// The API server's limit.
const MOST_CHARACTERS: usize = 100_000;
/// A result may be a variable of the next expression, which could wrap it again, and values are walked recursively.
const DEEPEST_RESULT: usize = 500;

pub(crate) struct Program {
    root: Expr,
    is_used: Vec<bool>,
}

impl Program {
    /// The name of a variable may have a dot. The error says what is wrong, and quotes no literal.
    pub fn compile(source: &str, variables: &[&str]) -> Result<Self, String> {
        if source.chars().count() > MOST_CHARACTERS {
            return Err(format!("it is longer than {MOST_CHARACTERS} characters"));
        }
        let tokens = lexer::tokens(source)?;
        let mut parser = Parser::new(&tokens, variables);
        Ok(Self { root: parser.whole()?, is_used: parser.is_used })
    }

    /// Whether it names the variable that was declared at `position`.
    pub fn uses(&self, position: usize) -> bool {
        self.is_used.get(position) == Some(&true)
    }

    /// The deepest field of a variable that holds all that the expression reads of it.
    pub fn common_path(&self, position: usize) -> Vec<String> {
        let mut paths = Vec::new();
        collect_paths(&self.root, position, &mut Vec::new(), &mut paths);
        // A test for a field on the way to another does not count.
        let is_whole =
            |path: &&Vec<&str>| !paths.iter().any(|other| other.len() > path.len() && other.starts_with(path));
        let whole: Vec<_> = paths.iter().filter(is_whole).collect();
        let steps = whole.first().into_iter().flat_map(|first| first.iter().enumerate());
        let shared = steps.take_while(|(depth, step)| whole.iter().all(|path| path.get(*depth) == Some(step)));
        shared.map(|(_, step)| (*step).to_owned()).collect()
    }

    /// `variables` are in the order of their declaration. One that failed matters only if it is read.
    pub fn run(&self, variables: &[Outcome], budget: &mut Budget) -> Outcome {
        let value = Evaluator::new(variables, self.is_used.len(), budget).eval(&self.root)?;
        if value.depth() > DEEPEST_RESULT { Err(Stop::TooCostly) } else { Ok(value) }
    }

    /// Runs an expression that must give a boolean.
    pub fn test(&self, variables: &[Outcome], budget: &mut Budget) -> Outcome<bool> {
        Evaluator::new(variables, self.is_used.len(), budget).test(&self.root)
    }
}

/// `above` has the fields that are selected from `expr`, the outermost first.
fn collect_paths<'e>(expr: &'e Expr, position: usize, above: &mut Vec<&'e str>, paths: &mut Vec<Vec<&'e str>>) {
    match (&expr.op, &expr.args[..]) {
        (Op::Variable(own), _) if *own == position => paths.push(above.iter().rev().copied().collect()),
        (Op::Select { field, .. } | Op::Has(field), [target]) => {
            above.push(&field.name);
            collect_paths(target, position, above, paths);
        }
        (_, args) => args.iter().for_each(|arg| collect_paths(arg, position, &mut Vec::new(), paths)),
    }
}
