use super::*;

/// `secret` is unknown, and `some` a list of which only the first item is known.
fn run(source: &str) -> Outcome<bool> {
    let program = Program::compile(source, &["secret", "some"]).unwrap_or_else(|cause| panic!("{source}: {cause}"));
    program.test(&[Ok(Value::Unknown), Ok(Value::list([1_i64]).partial())], &mut Budget::new(Budget::STEPS / 100))
}

#[test]
fn expressions_give_what_they_give_in_the_api_server() {
    let lines = include_str!("../../tests/cel/expressions.txt").lines().filter(|line| !line.starts_with('#'));
    let is_wrong = |line: &&str| match line.strip_prefix("error ") {
        Some(source) => !matches!(run(source), Err(Stop::Error(_))),
        None => run(line) != Ok(true),
    };
    assert_eq!(lines.filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

/// Kubernetes 1.34 reads these only in what a later release has stored, so it cannot be asked.
#[test]
fn the_newest_list_functions() {
    let all = "[3, 1, 2].sort() == [1, 2, 3] && ['bb', 'a'].sortBy(text, size(text)) == ['a', 'bb'] \
        && [1, 2, 1].distinct().reverse() == [2, 1] && [[1], [2, 3]].flatten().slice(1, 3) == [2, 3] \
        && lists.range(2) == [0, 1]";
    assert_eq!(run(all), Ok(true));
}

#[test]
fn an_unknown_value_matters_only_where_it_could_change_the_result() {
    for source in
        ["secret == 1", "secret || 1 / 0 == 0", "some.all(x, x == 1)", "2 in some", "size(some) == 1", "some[1] == 1"]
    {
        assert_eq!(run(source), Err(Stop::Unknown), "{source}");
    }
    for source in
        ["secret || true", "!(secret && false)", "!some.all(x, x == 2)", "1 in some", "some.map(x, -x)[0] == -1"]
    {
        assert_eq!(run(source), Ok(true), "{source}");
    }
}

#[test]
fn text_that_the_server_reads_in_another_way_is_unknown() {
    let sources = [
        "double('1_0') == 10.0",
        "url('https://a/?x=%ff').getQuery().size() == 1",
        "timestamp('2030-01-01T00:00:00Z').getHours('europe/paris') == 1",
    ];
    for source in sources {
        assert_eq!(run(source), Err(Stop::Unknown), "{source}");
    }
}

#[test]
fn work_and_memory_are_paid_for() {
    let doubled = |start: &str, step: &str| format!("[{start}]{}", format!(".map(x, {step})").repeat(40));
    let sources = [
        "lists.range(9999999999).size() > 0".to_owned(),
        "lists.range(999).all(x, lists.range(999).all(y, true))".to_owned(),
        format!("{}.size() > 0", doubled("'ab'", "x + x")),
        format!("{}.size() > 0", doubled("'ab'", "x.replace('a', x + x)")),
        format!("{}.all(x, x == x)", doubled("1", "[x, x]")),
        format!("{}.flatten(99).size() > 0", doubled("1", "[x, x]")),
        format!("'%s'.format({}) == ''", doubled("1", "[x, x]")),
    ];
    for source in sources {
        assert_eq!(run(&source), Err(Stop::TooCostly), "{source}");
    }
}

#[test]
fn what_cannot_be_compiled_is_named() {
    let (brackets, sum) = (format!("{}1{}", "(".repeat(999), ")".repeat(999)), format!("1{}", " + 1".repeat(999)));
    let pairs = [
        ("self.a", "`self.a` is not declared"),
        ("'a'.shout()", "the function `shout` is not known"),
        ("size(1, 2)", "wrong number of arguments"),
        ("1 +", "expected a value"),
        ("1 = 1", "'=' has no meaning"),
        ("'a", "not closed"),
        ("has(1)", "takes a field"),
        ("'a'.matches('(')", "invalid regular expression"),
        (&brackets, "too deeply"),
        (&sum, "too deeply"),
    ];
    for (source, cause) in pairs {
        assert!(Program::compile(source, &[]).is_err_and(|found| found.contains(cause)), "{source}");
    }
}

#[test]
fn the_common_path_is_the_deepest_field_that_holds_all_reads() {
    let path = |source| Program::compile(source, &["object"]).unwrap().common_path(0).join(".");
    assert_eq!(path("!has(object.spec) || object.spec.replicas < 3"), "spec.replicas");
    assert_eq!(path("object.spec.a.all(x, x.b) && object.spec.c"), "spec");
    assert_eq!(path("true"), "");
}
