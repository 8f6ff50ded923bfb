//! The forms of text that Kubernetes insists on: names, labels, paths, addresses and times.

use super::cidr::{Cidr, lenient_ip};
use crate::go::url::Url;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    DnsLabel,
    Subdomain,
    /// A DNS label that starts with a letter.
    Hostname,
    /// These three may end in `-`, as a `generateName` does.
    DnsLabelPrefix,
    SubdomainPrefix,
    HostnamePrefix,
    /// A subdomain, perhaps after `*.`.
    WildcardHost,
    /// Anything that can be part of a URL's path.
    PathSegment,
    /// The key of a label.
    QualifiedName,
    LabelValue,
    /// A DNS name, `/` and a path.
    DomainPath,
    /// The key of a ConfigMap or Secret, which becomes a file name.
    DataKey,
    PortName,
    EnvName,
    HeaderName,
    /// A path that stays below the directory that it starts from.
    RelativePath,
    /// Numbers may have leading zeros, which the server's older fields take.
    Ip,
    Ipv4,
    Ipv6,
    Cidr,
    Uri,
    Uuid,
    Base64,
    Date,
    DateTime,
}

impl Form {
    pub fn admits(self, text: &str) -> bool {
        let completed = |form: Self| match text.strip_suffix('-').filter(|stem| !stem.is_empty()) {
            Some(stem) => form.admits(&format!("{}a", &stem[..stem.floor_char_boundary(stem.len() - 1)])),
            None => form.admits(text),
        };
        match self {
            Self::DnsLabel => text.len() <= 63 && is_dns_word(text.as_bytes()),
            Self::Subdomain => text.len() <= 253 && text.as_bytes().split(|byte| *byte == b'.').all(is_dns_word),
            Self::Hostname => Self::DnsLabel.admits(text) && text.starts_with(|first: char| first.is_ascii_lowercase()),
            Self::DnsLabelPrefix => completed(Self::DnsLabel),
            Self::SubdomainPrefix => completed(Self::Subdomain),
            Self::HostnamePrefix => completed(Self::Hostname),
            Self::WildcardHost => text.len() <= 253 && Self::Subdomain.admits(text.strip_prefix("*.").unwrap_or(text)),
            Self::PathSegment => !matches!(text, "." | "..") && !text.contains(['/', '%']),
            Self::QualifiedName => match text.bytes().position(|byte| byte == b'/') {
                Some(slash) => Self::Subdomain.admits(&text[..slash]) && is_label_word(&text[slash + 1..]),
                None => is_label_word(text),
            },
            Self::LabelValue => text.is_empty() || is_label_word(text),
            Self::DomainPath => text.split_once('/').is_some_and(|(domain, path)| {
                let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&byte);
                Self::Subdomain.admits(domain) && !path.is_empty() && path.bytes().all(is_allowed)
            }),
            Self::DataKey => {
                (1..=253).contains(&text.len())
                    && text.bytes().all(is_key_byte)
                    && text != "."
                    && !text.starts_with("..")
            }
            Self::PortName => {
                let has_letter = text.bytes().any(|byte| byte.is_ascii_lowercase());
                text.len() <= 15 && is_dns_word(text.as_bytes()) && has_letter && !text.contains("--")
            }
            Self::EnvName => text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
            Self::HeaderName => text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'),
            Self::RelativePath => !text.starts_with('/') && !text.split('/').any(|part| part == ".."),
            Self::Ip => lenient_ip(text).is_some(),
            Self::Ipv4 => text.contains('.') && Self::Ip.admits(text),
            Self::Ipv6 => text.contains(':') && Self::Ip.admits(text),
            Self::Cidr => Cidr::lenient(text).is_some(),
            Self::Uri => is_request_uri(text),
            Self::Uuid => is_uuid(text),
            Self::Base64 => is_base64(text),
            Self::Date => fits(text, "0000-00-00") && text.parse::<jiff::civil::Date>().is_ok(),
            Self::DateTime => is_date_time(text),
        }
    }

    /// What a text of this form is, and how to write one.
    pub fn description(self) -> (&'static str, &'static str) {
        const NAME: &str = "a valid name";
        match self {
            Self::DnsLabel | Self::DnsLabelPrefix => {
                (NAME, "use up to 63 of a-z, 0-9 and `-`; start and end with a letter or digit")
            }
            Self::Subdomain | Self::SubdomainPrefix => {
                (NAME, "use up to 253 of a-z, 0-9, `-` and `.`; start and end with a letter or digit")
            }
            Self::Hostname | Self::HostnamePrefix => {
                (NAME, "use up to 63 of a-z, 0-9 and `-`; start with a letter, and do not end with `-`")
            }
            Self::WildcardHost => {
                ("a DNS name", "use a-z, 0-9, `-` and `.`, perhaps after `*.`, with no scheme or port")
            }
            Self::PathSegment => (NAME, "leave out `/` and `%`"),
            Self::QualifiedName => (
                "a valid key",
                "after an optional DNS name and `/`, use up to 63 letters, digits, `-`, `_` and `.`; \
                 start and end with a letter or digit",
            ),
            Self::LabelValue => (
                "a valid label value",
                "use up to 63 letters, digits, `-`, `_` and `.`; start and end with a letter or digit",
            ),
            Self::DomainPath => ("a DNS name and a path", "write it like `example.com/name`"),
            Self::DataKey => ("a valid key", "use up to 253 letters, digits, `-`, `_` and `.`"),
            Self::PortName => (
                "a port name of at most 15 characters",
                "use a-z, 0-9 and single `-` between them, with at least one letter; write a number without quotes",
            ),
            Self::EnvName => ("a valid variable name", "use printable ASCII characters other than `=`"),
            Self::HeaderName => ("a valid header name", "use letters, digits and `-`"),
            Self::RelativePath => ("a relative path without `..`", "leave out the leading `/` and any `..`"),
            Self::Ip => ("an IP address", "write it like `192.0.2.1` or `2001:db8::1`"),
            Self::Ipv4 => ("an IPv4 address", "write it like `192.0.2.1`"),
            Self::Ipv6 => ("an IPv6 address", "write it like `2001:db8::1`"),
            Self::Cidr => ("a CIDR range", "write it like `192.0.2.0/24` or `2001:db8::/64`"),
            Self::Uri => ("a URL", "start with a scheme, like `https://`, or with `/`"),
            Self::Uuid => ("a UUID", "write 32 hexadecimal digits in groups of 8, 4, 4, 4 and 12"),
            Self::Base64 => ("base64", "encode it, with padding; a Secret takes plain text under `stringData`"),
            Self::Date => ("a date like `2030-01-31`", "write the year, month and day"),
            Self::DateTime => ("a time like `2030-01-31T12:00:00Z`", "write the date, `T`, the time and its zone"),
        }
    }
}

/// Whether `text` is made of `allowed` bytes, and starts and ends with a letter or digit.
fn is_word(text: &[u8], allowed: impl Fn(u8) -> bool) -> bool {
    let is_end = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_alphanumeric);
    is_end(text.first()) && is_end(text.last()) && text.iter().all(|byte| allowed(*byte))
}

fn is_dns_word(text: &[u8]) -> bool {
    is_word(text, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')
}

fn is_label_word(text: &str) -> bool {
    text.len() <= 63 && is_word(text.as_bytes(), is_key_byte)
}

/// What Go takes for the target of a request, which has no fragment.
fn is_request_uri(text: &str) -> bool {
    let target = text.split('?').next().unwrap_or_default().replace('#', "%23");
    let is_absolute = |url: Url| !url.scheme().is_empty();
    match target.strip_prefix('/') {
        _ if text.contains(|next: char| next.is_ascii_control()) => false,
        Some(path) => Url::parse(&format!("/.{path}")).is_ok(),
        None => text == "*" || Url::parse(&target).is_ok_and(is_absolute),
    }
}

fn is_uuid(text: &str) -> bool {
    let group = |rest, (position, length): (usize, usize)| {
        let rest = if position > 0 { str::strip_prefix(rest, '-').unwrap_or(rest) } else { rest };
        let (digits, rest) = rest.split_at_checked(length)?;
        digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(rest)
    };
    [8, 4, 4, 4, 12].into_iter().enumerate().try_fold(text, group) == Some("")
}

fn is_base64(text: &str) -> bool {
    let symbols = || text.bytes().filter(|byte| !matches!(byte, b'\r' | b'\n'));
    let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let digits = symbols().take_while(is_digit).count();
    let padding = (4 - digits % 4) % 4;
    padding <= 2 && symbols().skip(digits).eq(std::iter::repeat_n(b'=', padding))
}

/// In `form`, `0` stands for any digit.
fn fits(text: &str, form: &str) -> bool {
    let same = |(found, wanted): (u8, u8)| match wanted {
        b'0' => found.is_ascii_digit(),
        _ => found.eq_ignore_ascii_case(&wanted),
    };
    text.len() == form.len() && text.bytes().zip(form.bytes()).all(same)
}

fn is_date_time(text: &str) -> bool {
    let Some((start, rest)) = text.split_at_checked(19) else { return false };
    let zone = rest.strip_prefix(['.', ',']).map_or(rest, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    fits(start, "0000-00-00T00:00:00")
        && ["Z", "+00:00", "-00:00"].iter().any(|form| fits(zone, form))
        && start.parse::<jiff::civil::DateTime>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn divides(form: Form, good: &[&str], bad: &[&str]) {
        assert_eq!(good.iter().find(|text| !form.admits(text)), None);
        assert_eq!(bad.iter().find(|text| form.admits(text)), None);
    }

    #[test]
    fn encodings_and_times() {
        divides(Form::Base64, &["", "YQ==", "YWI=\n", "YW\r\nJj"], &["YQ", "YQ=", "Y", "a b=", "YQ==YQ==", "-_-_"]);
        divides(
            Form::DateTime,
            &["2030-01-31T12:00:00Z", "2030-01-31T12:00:00.25-05:00"],
            &[
                "2030-01-31",
                "2030-01-31 12:00:00Z",
                "2030-01-31T12:00:00",
                "2030-01-31T12:00:0é",
                "2030-02-31T12:00:00Z",
            ],
        );
    }

    #[test]
    fn names_and_addresses() {
        divides(Form::PortName, &["http", "h2-c", "9p"], &["8080", "a--b", "HTTP", "sixteen-letters-x"]);
        divides(Form::DnsLabelPrefix, &["a-", "a", "aé-"], &["-", "A-b-"]);
        divides(Form::Ip, &["192.0.2.1", "010.0.00.1", "::1"], &["192.0.2", "192.0.2.256", "1..2.3", "host"]);
        divides(Form::Cidr, &["192.0.2.1/24", "::/0"], &["192.0.2.0", "192.0.2.0/33", "192.0.2.0/+8"]);
    }
}
