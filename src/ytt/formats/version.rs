//! The version check of `@ytt:version`.

use crate::go::semver::Version;

/// The release of ytt whose behaviour the engine has.
pub(crate) const YTT_VERSION: &str = "0.48.0";

pub(crate) fn require_at_least(minimum: &str) -> Result<(), String> {
    let release = |text: &str| Version::parse_strict(text).map(|version| version.numbers);
    let required = release(minimum).ok_or("expected a semantic version with three numbers, such as 0.40.0")?;
    // A release is never older than its own prereleases, so the numbers alone decide.
    if Some(required) <= release(YTT_VERSION) {
        return Ok(());
    }
    Err(format!("the template needs ytt {minimum} or later, and this engine implements ytt {YTT_VERSION}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_numbers_not_text() {
        for met in ["0.5.0", "0.48.0", "0.48.0-rc.1", "0.48.0+build.07"] {
            assert_eq!(require_at_least(met), Ok(()), "{met}");
        }
        for unmet in ["0.48.1", "0.100.0", "1.0.0-alpha"] {
            assert!(require_at_least(unmet).unwrap_err().contains("or later"), "{unmet}");
        }
    }

    #[test]
    fn refuses_what_is_not_a_semantic_version() {
        for invalid in ["v0.40.0", "0.40", "0.04.0", "0.40.0-", "0.40.0-01", ""] {
            assert!(require_at_least(invalid).unwrap_err().contains("semantic"), "{invalid}");
        }
    }
}
