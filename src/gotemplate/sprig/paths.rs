//! Paths and URLs. The `os` functions give what they do on Linux.

use crate::go::path;
use crate::go::percent::{self, Part};
use crate::go::url::Url;
use crate::gotemplate::Param::{Dict, Str};
use crate::gotemplate::value::{Map, Value};
use crate::gotemplate::{Function, Result, Run, function};
use crate::yaml::binary::{to_bytes, to_text};

pub(super) static FUNCTIONS: &[Function] = &[
    function("base osBase", &[Str], |_, a| on_path(a, |name| path::base(name).to_owned())),
    function("dir osDir", &[Str], |_, a| on_path(a, path::dir)),
    function("clean osClean", &[Str], |_, a| on_path(a, path::clean)),
    function("ext osExt", &[Str], |_, a| on_path(a, |name| path::extension(name).to_owned())),
    function("isAbs osIsAbs", &[Str], |_, a| Ok(a[0].str().starts_with(b"/").into())),
    function("urlParse", &[Str], parse_url),
    function("urlJoin", &[Dict], join_url),
];

fn on_path(a: &[Value], change: fn(&str) -> String) -> Result<Value> {
    Ok((*to_bytes(&change(&to_text(a[0].str())))).into())
}

fn parse_url(_: &mut Run, a: &[Value]) -> Result<Value> {
    let url = Url::parse(&a[0].str().lossy())?;
    let (path, query, fragment) = url.path_query_fragment();
    let (opaque, path) = if url.scheme().is_empty() || path.starts_with('/') { ("", path) } else { (path, "") };
    let fields = [
        ("scheme", url.scheme().into()),
        ("userinfo", url.user.as_ref().map(ToString::to_string).unwrap_or_default().into()),
        ("host", url.host().into()),
        ("hostname", url.hostname().into()),
        ("opaque", opaque.into()),
        ("path", percent::decode_bytes(path, Part::Path)?.into()),
        ("query", query.into()),
        ("fragment", percent::decode_bytes(fragment, Part::Fragment)?.into()),
    ];
    Ok(Map::from_fields(fields).into())
}

fn join_url(_: &mut Run, a: &[Value]) -> Result<Value> {
    let part = |key: &str| match a[0].map().get(&key.into()) {
        None => Ok(String::new()),
        Some(Value::Str(text)) => Ok(to_text(&text).into_owned()),
        Some(other) => Err(format!("`{key}` must be a string, but is of type {}", other.type_name())),
    };
    let encoded = |key, kind| part(key).map(|text| percent::encode(to_bytes(&text), kind));
    let marked =
        |before: &str, text: String, after: &str| if text.is_empty() { text } else { format!("{before}{text}{after}") };
    let (mut url, opaque) = (marked("", part("scheme")?, ":"), part("opaque")?);
    let user = Url::parse(&marked("x://", part("userinfo")?, "@host"))?.user.map(|user| format!("{user}@"));
    let (host, path) = (
        encoded("host", Part::Host)?,
        if part("path")? == "*" { "*".to_owned() } else { encoded("path", Part::Path)? },
    );
    if opaque.is_empty() {
        if !host.is_empty() || user.is_some() || (!url.is_empty() && !path.is_empty()) {
            url = format!("{url}//{}{host}", user.unwrap_or_default());
        }
        if !host.is_empty() && !path.is_empty() && !path.starts_with('/') {
            url.push('/');
        } else if url.is_empty() && path.split('/').next().is_some_and(|first| first.contains(':')) {
            url.push_str("./");
        }
        url += &path;
    }
    url.extend([opaque, marked("?", part("query")?, ""), marked("#", encoded("fragment", Part::Fragment)?, "")]);
    Ok((*to_bytes(&url)).into())
}
