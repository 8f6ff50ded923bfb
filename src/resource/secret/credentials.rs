//! Recognises a credential outside a Secret, in params and values: by the name of its key, or as a URL with a password.

use crate::resource::{FieldPath, Segment};
use crate::yaml::{Exposure, Node, Value};

/// A key that ends in one of these, in any case and with or without a plural `s`, holds a credential.
const ENDINGS: [&str; 19] = [
    "accesskey",
    "accountkey",
    "apikey",
    "authkey",
    "clientkey",
    "connectionstring",
    "credential",
    "encryptionkey",
    "licencekey",
    "licensekey",
    "masterkey",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "secretkey",
    "signingkey",
    "token",
];
/// These count only as the last word of a key: `dbPass`, but not `bypass`.
const LAST_WORDS: [&str; 3] = ["pass", "pw", "pwd"];
/// With one of these words, a key such as `existingSecret` names the place where a credential is kept.
const REFERRING_WORDS: [&str; 6] = ["ca", "cert", "existing", "external", "pull", "tls"];
/// Inside a map such as `secret:`, a key that ends in one of these says where the credential is, not what it is.
const REFERRING_FIELDS: [&str; 13] = [
    "annotations",
    "enabled",
    "generate",
    "git",
    "kind",
    "labels",
    "name",
    "namespace",
    "param",
    "path",
    "ref",
    "selector",
    "type",
];

/// Whether a key is named like one that holds a credential, and not like one that refers to it.
pub(crate) fn is_password_name(key: &str) -> bool {
    // Splitting a key into words is slow, and few keys end in the right letters.
    let letters = key.bytes().rev().filter(u8::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase());
    let ends_in = |ending: &&str| {
        let mut own = letters.clone().skip_while(|letter| *letter == b's');
        ending.trim_end_matches('s').bytes().rev().all(|letter| own.next() == Some(letter))
    };
    if !ENDINGS.iter().chain(&LAST_WORDS).any(ends_in) {
        return false;
    }
    // Only the last step of a dotted path names the value.
    let words = words_of(key.rsplit('.').next().unwrap_or(key));
    let joined = words.concat();
    let singular = joined.strip_suffix('s').unwrap_or(&joined);
    let names_a_secret_object = (singular.ends_with("secret") || singular.ends_with("secretkey"))
        && words.iter().any(|word| REFERRING_WORDS.contains(&word.as_str()));
    (ENDINGS.iter().any(|ending| singular.ends_with(ending)) && !names_a_secret_object)
        || words.last().is_some_and(|last| LAST_WORDS.contains(&last.as_str()))
}

/// The lower-case words of `camelCase`, `snake_case` or `kebab-case` text.
fn words_of(key: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for letter in key.chars() {
        if letter.is_ascii_alphabetic() {
            let continues =
                previous.is_ascii_uppercase() || (previous.is_ascii_lowercase() && letter.is_ascii_lowercase());
            match words.last_mut().filter(|_| continues) {
                Some(word) => word.push(letter.to_ascii_lowercase()),
                None => words.push(letter.to_ascii_lowercase().into()),
            }
        }
        previous = letter;
    }
    words
}

pub(crate) fn has_url_with_password(text: &str) -> bool {
    text.split("://").skip(1).any(|rest| {
        let user = rest.split(['/', ' ']).next().and_then(|authority| authority.rsplit_once('@'));
        user.and_then(|(user, _)| user.split_once(':')).is_some_and(|(_, password)| !password.is_empty())
    })
}

/// Marks the credentials in a tree of params or values.
pub(crate) fn mark_credentials(values: &mut Node) {
    mark_credential("", values);
}

/// Like [`mark_credentials`], for a value that is given for `key`.
pub(crate) fn mark_credential(key: &str, value: &mut Node) {
    mark_if_any(value, is_password_name(key));
}

/// Like [`mark_credentials`], for a value that will stand at `path`.
pub(crate) fn mark_credential_at(path: &FieldPath, value: &mut Node) {
    let keys = path.0.iter().filter_map(Segment::key);
    mark_if_any(value, keys.fold(false, |is_named, key| is_field_named(&Node::default(), key, is_named)));
}

/// Like [`mark_credentials`], for a map whose keys are dotted paths.
pub(crate) fn mark_dotted_credentials(values: &mut Node) {
    mark_credentials(values);
    for entry in values.as_map_mut().into_iter().flat_map(|map| map.entries_mut()) {
        if let Some(path) = entry.key.as_str().and_then(|key| FieldPath::parse(key).ok()) {
            mark_credential_at(&path, &mut entry.value);
        }
    }
}

/// Whether [`mark_credentials`] would mark anything.
pub(crate) fn has_credential(values: &Node) -> bool {
    holds_credential(values, false)
}

fn mark_if_any(value: &mut Node, is_named: bool) {
    // Most trees have none, and editing one would copy it.
    if holds_credential(value, is_named) {
        mark(value, is_named);
    }
}

fn holds_credential(node: &Node, is_named: bool) -> bool {
    match &node.value {
        Value::Map(map) => map.iter().any(|(key, value)| holds_credential(value, is_field_named(node, key, is_named))),
        Value::List(items) => items.iter().any(|item| holds_credential(item, is_named)),
        _ => is_credential(node, is_named),
    }
}

fn mark(node: &mut Node, is_named: bool) {
    if is_credential(node, is_named) {
        node.exposure = node.exposure.max(Exposure::Credential);
    }
    let Some(map) = node.as_map() else { return node.for_each_child(|item| mark(item, is_named)) };
    let keys = map.entries().iter().map(|entry| entry.key.as_str().unwrap_or_default());
    let mut named = keys.map(|key| is_field_named(node, key, is_named)).collect::<Vec<_>>().into_iter();
    node.for_each_child(|value| mark(value, named.next().unwrap_or(is_named)));
}

/// Whether the field `key` of `map` is named like a credential: by itself, by a map above it, or as in
/// `{name: DB_PASSWORD, value: ...}`.
fn is_field_named(map: &Node, key: &str, is_map_named: bool) -> bool {
    let refers = || words_of(key).last().is_some_and(|last| REFERRING_FIELDS.contains(&last.as_str()));
    let is_key_of_a_named_secret = || key == "key" && (map.get("name").is_some() || map.get("secretName").is_some());
    is_password_name(key)
        || (is_map_named && !refers() && !is_key_of_a_named_secret())
        || (key == "value" && map.str_at(&["name"]).is_some_and(is_password_name))
}

fn is_credential(scalar: &Node, is_named: bool) -> bool {
    /// A smaller number under a key such as `maxTokens` is a setting.
    const SMALLEST_PIN: i64 = 100_000;
    match &scalar.value {
        Value::Str(text) => (is_named && !text.is_empty()) || has_url_with_password(text),
        Value::Int(number) => is_named && *number >= SMALLEST_PIN,
        Value::UInt(_) | Value::Float(_) => is_named,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::secret::restricted_fields;

    #[test]
    fn a_key_that_refers_to_a_secret_is_not_a_credential() {
        for key in ["dbPassword", "DB_PASS", "auth.rootPassword", "clientSecret", "api-keys", "licenseKey", "APIToken"]
        {
            assert!(is_password_name(key), "{key}");
        }
        for key in ["existingSecret", "imagePullSecrets", "tlsSecret", "bypass", "secretName", "token.ttl", "key"] {
            assert!(!is_password_name(key), "{key}");
        }
    }

    #[test]
    fn credentials_are_marked_and_names_stay_open() {
        let text = "db: {user: shop, password: p, url: 'pg://u:p@db/x', port: 1}\nmaxTokens: 4096\nempty: {token: ''}\n\
                    secret: {name: creds, key: k, value: v}\nenv: [{name: API_TOKEN, value: t}, {name: MODE, value: m}]\n\
                    adminPassword: {param: admin}\n";
        let mut values = crate::yaml::parse_file("v.yaml", text.as_bytes()).unwrap().remove(0);
        mark_credentials(&mut values);
        let marked: Vec<_> = restricted_fields(&values).iter().map(ToString::to_string).collect();
        assert_eq!(marked, ["db.password", "db.url", "secret.value", "env[0].value"]);
    }
}
