//! Inputs for CEL.

use crate::cel::{Budget, Program, Value};

/// Enough for any short expression, and little enough that an endless one ends soon.
const STEPS: usize = 100_000;

fn object(size: Value, tags: Value) -> Value {
    let item = |id: i64| Value::map([("id", id.into()), ("size", size.clone())]);
    let fields =
        [("name", "till".into()), ("size", size.clone()), ("tags", tags), ("items", Value::list([1, 2].map(item)))];
    Value::map(fields)
}

/// An expression compiles and runs without a panic, and what it says of an object with unknown parts holds for any
/// object that they could stand for.
pub fn cel(input: &[u8]) {
    let Ok(program) = Program::compile(&String::from_utf8_lossy(input), &["self"]) else { return };
    program.common_path(0);
    let run = |object| program.test(&[Ok(object)], &mut Budget::new(STEPS));
    let Ok(early) = run(object(Value::Unknown, Value::list(["a"]).partial())) else { return };
    for (size, tags) in [(Value::Int(0), &["a"][..]), (Value::Int(7), &["a", "b"])] {
        // An unknown part may make the rule fail to run, which the server refuses too.
        let late = run(object(size, Value::list(tags.iter().copied())));
        assert!(late != Ok(!early), "{early} became {late:?}");
    }
}
