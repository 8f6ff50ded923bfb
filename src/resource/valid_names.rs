//! Makes a name that Kubernetes accepts out of any text.

use sha2::{Digest, Sha256};

use super::forms::Form;

const MAX_LENGTH: usize = 63;
const DIGEST_LENGTH: usize = 8;

/// Lower-case letters and digits, with one `-` for each run of anything else. A long label ends in a digest of `text`.
pub(crate) fn dns_label(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let label = words.join("-");
    if label.len() <= MAX_LENGTH {
        return label;
    }
    let start = label[..MAX_LENGTH - DIGEST_LENGTH - 1].trim_end_matches('-');
    format!("{start}-{}", short_digest(text))
}

/// `wanted` as a Kubernetes object name, with room for a suffix. A name that had to change ends in a digest.
pub(crate) fn valid_name(wanted: &str) -> String {
    const LONGEST: usize = 220;
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if wanted.len() <= LONGEST && Form::Subdomain.admits(wanted) {
        return wanted.to_owned();
    }
    let lowered = wanted.chars().take(LONGEST - 9).map(|c| c.to_ascii_lowercase());
    let stem: String = lowered.map(|c| if is_plain(c) { c } else { '-' }).collect();
    format!("{}-{}", stem.trim_matches('-'), short_digest(wanted)).trim_start_matches('-').to_owned()
}

/// Eight hex digits that keep apart names which were shortened or lost characters.
pub(crate) fn short_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..DIGEST_LENGTH / 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changed_names_stay_distinct() {
        assert_eq!(valid_name("publish.us-west-1"), "publish.us-west-1");
        assert!(valid_name("My_App").starts_with("my-app-"));
        assert_ne!(valid_name("My_App"), valid_name("my_app"));
        assert_eq!(valid_name(&"a".repeat(300)).len(), 220);
    }

    #[test]
    fn a_label_is_short_and_plain_and_its_own_label() {
        assert_eq!(["Fix/Login_2", "--é--x", "///"].map(dns_label), ["fix-login-2", "x", ""]);
        let [one, other] = ["1", "2"].map(|end| dns_label(&("a".repeat(70) + end)));
        assert_eq!((one.len(), &one[..55]), (63, &other[..55]));
        assert_ne!(one, other);
        assert_eq!(dns_label(&one), one);
    }
}
