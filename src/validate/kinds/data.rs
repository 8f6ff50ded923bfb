//! ConfigMaps and Secrets.

use super::field::Field;
use crate::diagnostic::Code;
use crate::resource::secret;

const MOST_BYTES: usize = 1 << 20;

/// `plain` holds text and `encoded` base64. A key of both counts once.
fn size(plain: Field, encoded: Field) {
    let length = |value: Field| value.text().map_or(0, str::len);
    let digits = |value: Field| {
        value.text().unwrap_or_default().bytes().filter(|byte| !matches!(byte, b'=' | b'\r' | b'\n')).count()
    };
    let others = encoded.entries().filter(|(key, _)| plain.entry(key).is_none() && !plain.is_unknown());
    let text: usize = plain.entries().map(|(_, value)| length(value)).sum();
    let bytes: usize = others.map(|(_, value)| digits(value) * 3 / 4).sum();
    if text + bytes > MOST_BYTES {
        (if text > bytes { plain } else { encoded }).report(|place| {
            let problem = place.key_problem(Code::InvalidValue, "is too large: all values may have 1 MiB together");
            problem.with_hint("split the object, or keep the content in an image or a volume")
        });
    }
}

pub(super) fn config_map(root: Field) {
    let (text, binary) = (root.get("data"), root.get("binaryData"));
    size(text, binary);
    for (_, value) in binary.entries().filter(|(key, _)| text.entry(key).is_some()) {
        value.report(|place| place.key_problem(Code::InvalidKey, "is under `data` too").with_hint("remove one"));
    }
}

pub(super) fn secret(root: Field) {
    let (plain, encoded, kind) = (root.get("stringData"), root.get("data"), root.get("type"));
    size(plain, encoded);
    if plain.is_unknown() || encoded.is_unknown() {
        return;
    }
    let value = |key: &str| plain.entry(key).or_else(|| encoded.entry(key));
    let needs = |keys: &[&str]| {
        if keys.iter().all(|key| value(key).is_none()) {
            let cause = format!("needs the key `{}`", keys.join("` or `"));
            kind.report(|place| place.problem(Code::MissingField, &cause).with_hint("add it, or use `type: Opaque`"));
        }
    };
    let is_filled = |key| {
        let empty = value(key).filter(|value| value.known().is_some() && value.text().is_none());
        empty.inspect(|value| value.report(|place| place.empty_field())).is_none()
    };
    let holds_json = |key| {
        needs(&[key]);
        let Some((field, text)) = value(key).filter(|_| is_filled(key)).and_then(|own| Some((own, own.text()?))) else {
            return;
        };
        let content = if plain.entry(key).is_some() { Some(text.into()) } else { secret::decode(text) };
        // Go reads bytes that are not UTF-8 too.
        let read =
            |bytes: Vec<u8>| serde_json::from_str::<Option<serde_json::Map<_, _>>>(&String::from_utf8_lossy(&bytes));
        if content.is_some_and(|bytes| read(bytes).is_err()) {
            field.fail("must hold a JSON object", "make it with `kubectl create secret docker-registry`");
        }
    };
    match kind.text().and_then(|text| text.strip_prefix("kubernetes.io/")) {
        Some("tls") => ["tls.crt", "tls.key"].into_iter().for_each(|key| needs(&[key])),
        Some("basic-auth") => needs(&["username", "password"]),
        Some("ssh-auth") if is_filled("ssh-privatekey") => needs(&["ssh-privatekey"]),
        Some("dockerconfigjson") => holds_json(".dockerconfigjson"),
        Some("dockercfg") => holds_json(".dockercfg"),
        Some("service-account-token") => {
            let account = root.get("metadata").get("annotations").get("kubernetes.io/service-account.name");
            if account.is_unset() {
                let cause = "needs the annotation `kubernetes.io/service-account.name`";
                kind.report(|place| {
                    place.problem(Code::MissingField, cause).with_hint("name the ServiceAccount there")
                });
            }
        }
        _ => {}
    }
}
