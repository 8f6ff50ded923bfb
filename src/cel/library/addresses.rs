//! IP addresses, CIDR ranges and URLs.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use crate::cel::outcome::{Budget, Outcome, Stop};
use crate::cel::value::Value;
use crate::go::percent::{self, Part};
use crate::go::url::Url;
use crate::resource::cidr::Cidr;
use crate::resource::forms::Form;

pub(super) const SIGNATURES: &str = "ip:1 isIP:1 ip.isCanonical:1 .family:1 .isUnspecified:1 .isLoopback:1 \
    .isLinkLocalMulticast:1 .isLinkLocalUnicast:1 .isGlobalUnicast:1 cidr:1 isCIDR:1 .containsIP:2 .containsCIDR:2 \
    .ip:1 .masked:1 .prefixLength:1 url:1 isURL:1 .getScheme:1 .getHost:1 .getHostname:1 .getPort:1 \
    .getEscapedPath:1 .getQuery:1";

pub(super) fn call(name: &str, args: &[Value], budget: &mut Budget) -> Outcome {
    use Value::{Cidr as Range, Ip, Str};
    Ok(match (name, args) {
        ("ip", [text @ Str(_)]) => Ip(ip(text)?),
        ("isIP", [text @ Str(_)]) => ip(text).is_ok().into(),
        ("ip.isCanonical", [value @ Str(text)]) => (ip(value)?.to_string() == *text).into(),
        ("family", [Ip(address)]) => Value::Int(if address.is_ipv4() { 4 } else { 6 }),
        ("isUnspecified", [Ip(address)]) => address.is_unspecified().into(),
        ("isLoopback", [Ip(address)]) => address.is_loopback().into(),
        ("isLinkLocalUnicast", [Ip(address)]) => is_link_local(*address).into(),
        ("isLinkLocalMulticast", [Ip(IpAddr::V4(address))]) => address.octets().starts_with(&[224, 0, 0]).into(),
        ("isLinkLocalMulticast", [Ip(IpAddr::V6(address))]) => (address.segments()[0] & 0xff0f == 0xff02).into(),
        ("isGlobalUnicast", [Ip(address)]) => {
            let is_broadcast = matches!(address, IpAddr::V4(address) if address.is_broadcast());
            let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast();
            (!(is_broadcast || is_special || is_link_local(*address))).into()
        }

        ("cidr", [text @ Str(_)]) => Range(cidr(text)?),
        ("isCIDR", [text @ Str(_)]) => cidr(text).is_ok().into(),
        ("containsIP", [Range(range), address]) => range.contains(ip(address)?).into(),
        ("containsCIDR", [Range(range), other]) => {
            let other = cidr(other)?;
            (range.prefix <= other.prefix && range.contains(other.address)).into()
        }
        ("ip", [Range(range)]) => Ip(range.address),
        ("masked", [Range(range)]) => Range(range.masked()),
        ("prefixLength", [Range(range)]) => Value::Int(range.prefix.into()),

        ("isURL", [Str(text)]) => Form::Uri.admits(text).into(),
        ("url", [Str(text)]) => {
            let url = Url::parse(text).ok().filter(|_| Form::Uri.admits(text));
            Value::Url(Arc::new(url.ok_or(Stop::error("a string is not a URL"))?))
        }
        (_, [Value::Url(url)]) => url_part(name, url, budget)?,
        _ => return Err(Stop::MISMATCH),
    })
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// An IPv4 address in the form of IPv6 is refused.
fn ip(value: &Value) -> Outcome<IpAddr> {
    let found = match value {
        Value::Ip(address) => Some(*address),
        Value::Str(text) => text.parse().ok(),
        _ => return Err(Stop::MISMATCH),
    };
    found.filter(|address| address.to_canonical() == *address).ok_or(Stop::error("a string is not an IP address"))
}

fn cidr(value: &Value) -> Outcome<Cidr> {
    let found = match value {
        Value::Cidr(range) => Some(*range),
        Value::Str(text) => Cidr::parse(text),
        _ => return Err(Stop::MISMATCH),
    };
    found.filter(|range| range.address.to_canonical() == range.address).ok_or(Stop::error("a string is not a CIDR"))
}

fn url_part(name: &str, url: &Url, budget: &mut Budget) -> Outcome {
    let (path, query, _) = url.path_query_fragment();
    Ok(match name {
        "getScheme" => url.scheme().into(),
        "getHost" => url.host().into(),
        "getHostname" => url.hostname().into(),
        "getPort" => {
            url.host().rsplit_once(':').map(|(_, port)| port).filter(|port| !port.contains(']')).unwrap_or("").into()
        }
        // What follows the scheme of `mailto:a` is no path.
        "getEscapedPath" => (if path.starts_with('/') { path } else { "" }).into(),
        "getQuery" => {
            budget.spend(query.len())?;
            let mut all: BTreeMap<String, Vec<String>> = BTreeMap::new();
            for pair in query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
                let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
                if let (Ok(key), Ok(value)) =
                    (percent::decode_bytes(key, Part::QueryValue), percent::decode_bytes(value, Part::QueryValue))
                {
                    // The server's strings can hold any bytes, and ours cannot.
                    let text = |bytes| String::from_utf8(bytes).map_err(|_| Stop::Unknown);
                    all.entry(text(key)?).or_default().push(text(value)?);
                }
            }
            Value::map(all.iter().map(|(key, values)| (key.as_str(), Value::list(values.iter().cloned()))))
        }
        _ => return Err(Stop::MISMATCH),
    })
}
