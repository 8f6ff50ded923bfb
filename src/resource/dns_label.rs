//! Any text as a DNS label.

use sha2::{Digest, Sha256};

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
    format!("{start}-{}", &hex::encode(Sha256::digest(text))[..DIGEST_LENGTH])
}

#[cfg(test)]
mod tests {
    use super::dns_label;

    #[test]
    fn a_label_is_short_and_plain_and_its_own_label() {
        assert_eq!(["Fix/Login_2", "--é--x", "///"].map(dns_label), ["fix-login-2", "x", ""]);
        let [one, other] = ["1", "2"].map(|end| dns_label(&("a".repeat(70) + end)));
        assert_eq!((one.len(), &one[..55]), (63, &other[..55]));
        assert_ne!(one, other);
        assert_eq!(dns_label(&one), one);
    }
}
