//! What a registry's `WWW-Authenticate` header asks for.

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Challenge {
    Basic,
    /// A token from the service at `realm`.
    Bearer {
        realm: String,
        service: Option<String>,
        scope: Option<String>,
    },
}

impl Challenge {
    pub fn parse(header: &str) -> Option<Self> {
        let (scheme, rest) = header.trim().split_once(' ').unwrap_or((header.trim(), ""));
        if scheme.eq_ignore_ascii_case("basic") {
            return Some(Self::Basic);
        }
        let parameters = parameters(rest);
        let value = |wanted: &str| {
            parameters.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| (*value).to_owned())
        };
        let realm = value("realm").filter(|_| scheme.eq_ignore_ascii_case("bearer"))?;
        Some(Self::Bearer { realm, service: value("service"), scope: value("scope") })
    }
}

/// A quoted value may hold commas, as `scope="repository:a:pull,push"` does.
fn parameters(mut rest: &str) -> Vec<(&str, &str)> {
    let mut found = Vec::new();
    while let Some((name, after)) = rest.split_once('=') {
        let (value, after) = match after.trim_start().strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
            None => after.split_once(',').unwrap_or((after, "")),
        };
        found.push((name.trim_matches([',', ' ']), value.trim()));
        rest = after;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_quoted_or_bare() {
        let header = r#"bearer scope="repository:a:pull,push", Realm="https://id.example/t?a=b",service=hub"#;
        let (service, scope) = (Some("hub".into()), Some("repository:a:pull,push".into()));
        let realm = "https://id.example/t?a=b".into();
        assert_eq!(Challenge::parse(header), Some(Challenge::Bearer { realm, service, scope }));
        assert_eq!(Challenge::parse(r#"Basic realm="x""#), Some(Challenge::Basic));
        assert_eq!([Challenge::parse("Bearer"), Challenge::parse("Negotiate realm=x")], [None, None]);
    }
}
