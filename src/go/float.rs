//! Go's spellings of floats. `gotemplate/fmt` has the rest of `printf`.

/// `None` for a finite number.
pub(crate) fn non_finite(number: f64) -> Option<&'static str> {
    match number {
        f64::INFINITY => Some("+Inf"),
        f64::NEG_INFINITY => Some("-Inf"),
        _ => number.is_nan().then_some("NaN"),
    }
}

/// Gives Rust's `1.5e3` a signed exponent of at least two digits.
pub(crate) fn with_padded_exponent(scientific: &str) -> String {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// `%g`, with the fewest digits that read back as the number.
pub(crate) fn general(number: f64) -> String {
    match non_finite(number) {
        Some(name) => name.to_owned(),
        None if number == 0.0 || (1e-4..1e6).contains(&number.abs()) => number.to_string(),
        None => with_padded_exponent(&format!("{number:e}")),
    }
}

/// As in JSON: an exponent only for very large and very small numbers. The error is the name of one that is not finite.
pub(crate) fn json(number: f64) -> Result<String, &'static str> {
    if let Some(name) = non_finite(number) {
        return Err(name);
    }
    Ok(match number.abs() {
        1e21.. => format!("{number:e}").replace('e', "e+"),
        0.0 | 1e-6.. => number.to_string(),
        _ => format!("{number:e}"),
    })
}
