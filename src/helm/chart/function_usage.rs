//! Which template functions a chart calls, as far as its text shows.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// Functions whose result differs from run to run. They count even inside strings, which `tpl` may run.
const RANDOM: &str = r"(?-u)\b(?:rand(?:Alpha|AlphaNum|Ascii|Numeric|Bytes|Int)|uuidv4|gen(?:CA|PrivateKey|S\w+Cert)(?:WithKey)?|htpasswd|bcrypt|encryptAES)\b";
/// The same, for names that are also common words. `keys` and `values` give a map's entries in no fixed order.
const VARYING: &str = "shuffle|keys|values";
/// The date functions read the clock when given anything but a time.
const CLOCK: &str = "now|ago|date|dateInZone|date_in_zone|htmlDate|htmlDateInZone";

static ACTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?s-u)\{\{-?\s*/\*.*?\*/\s*-?\}\}|\{\{(.*?)\}\}").ok());
static MENTION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(RANDOM).ok());
static CALL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(&format!(r#"(?-u)"(?:\\.|[^"\\])*"|[.$]\w+|\b(?:({VARYING})|({CLOCK})|(lookup))\b"#)).ok()
});

#[derive(Clone, Debug, Default)]
pub(in crate::helm) struct FunctionUsage {
    pub may_vary: bool,
    pub may_read_clock: bool,
    /// The first file that calls each.
    pub now: Option<String>,
    pub lookup: Option<String>,
}

impl FunctionUsage {
    pub fn scan(&mut self, file: &str, content: &[u8]) {
        if memchr::memmem::find(content, b"{{").is_none() {
            return;
        }
        let (Some(action), Some(call), Some(mention)) = (&*ACTION, &*CALL, &*MENTION) else {
            return self.may_vary = true;
        };
        self.may_vary |= mention.is_match(content);
        let actions = action.captures_iter(content).filter_map(|found| found.get(1));
        for found in actions.flat_map(|code| call.captures_iter(code.as_bytes())) {
            self.may_vary |= found.get(1).is_some();
            self.may_read_clock |= found.get(2).is_some();
            if found.get(2).is_some_and(|name| name.as_bytes() == b"now") {
                self.now.get_or_insert_with(|| file.to_owned());
            }
            if found.get(3).is_some() {
                self.lookup.get_or_insert_with(|| file.to_owned());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(text: &str) -> (bool, bool, bool) {
        let mut usage = FunctionUsage::default();
        usage.scan("t.yaml", text.as_bytes());
        (usage.may_vary, usage.now.is_some(), usage.lookup.is_some())
    }

    #[test]
    fn a_random_function_is_found_behind_any_string() {
        for text in
            [r#"{{ print "}}" (randAlpha 8) }}"#, r#"{{ print `"` uuidv4 `"` }}"#, "{{ genSelfSignedCertWithKey }}"]
        {
            assert!(usage(text).0, "{text}");
        }
    }

    #[test]
    fn only_calls_count() {
        assert_eq!(
            usage("{{ .Values.a | default (randAlphaNum 8) }} {{now}} {{- if lookup \"v1\" }}"),
            (true, true, true)
        );
        assert_eq!(
            usage("now {{/* now }} lookup */}} {{ .Values.keys }} {{ $now }} {{ print \"lookup values\" }}"),
            (false, false, false)
        );
    }
}
