//! The version check of `@ytt:version`.

/// The release of ytt whose behaviour the engine has.
pub(crate) const YTT_VERSION: &str = "0.48.0";

pub(crate) fn require_at_least(minimum: &str) -> Result<(), String> {
    let required = release(minimum).ok_or("expected a semantic version with three numbers, such as 0.40.0")?;
    // A release is never older than its own prereleases, so the numbers alone decide.
    if Some(required) <= release(YTT_VERSION) {
        return Ok(());
    }
    Err(format!("the template needs ytt {minimum} or later, and this engine implements ytt {YTT_VERSION}"))
}

/// The three numbers of a valid semantic version.
fn release(version: &str) -> Option<[u64; 3]> {
    let (version, build) = version.split_once('+').unwrap_or((version, "0"));
    let (numbers, prerelease) = version.split_once('-').unwrap_or((version, "0"));
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let is_padded =
        |word: &str| word.len() > 1 && word.starts_with('0') && word.bytes().all(|byte| byte.is_ascii_digit());
    if !build.split('.').chain(prerelease.split('.')).all(is_word)
        || numbers.split('.').chain(prerelease.split('.')).any(is_padded)
    {
        return None;
    }
    numbers.split('.').map(|number| number.parse().ok()).collect::<Option<Vec<u64>>>()?.try_into().ok()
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
