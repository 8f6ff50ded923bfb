//! The proxy that the environment names for a server, by the rules of Go's HTTP client, which helm and kubectl use.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

pub(crate) const HINT: &str = "write it like http://user:password@host:3128, with special characters percent-encoded";

/// The variable's name and the proxy's URL, which may hold a password. `variable` reads the environment.
pub(crate) fn from_environment(
    server: &Uri,
    variable: impl Fn(&str) -> Option<String>,
) -> Option<(&'static str, String)> {
    let first_set = |names: [&'static str; 2]| {
        names.into_iter().find_map(|name| Some((name, variable(name).filter(|value| !value.is_empty())?)))
    };
    let names = if is_https(server) { ["HTTPS_PROXY", "https_proxy"] } else { ["HTTP_PROXY", "http_proxy"] };
    let (setting, url) = first_set(names)?;
    let exemptions = first_set(["NO_PROXY", "no_proxy"]).map(|(_, list)| list.to_lowercase()).unwrap_or_default();
    if is_loopback(server) || exemptions.split(',').any(|entry| exempts(entry.trim(), server)) {
        return None;
    }
    Some((setting, if url.contains("://") { url } else { format!("http://{url}") }))
}

pub(crate) fn is_https(server: &Uri) -> bool {
    server.scheme_str() == Some("https")
}

pub(crate) fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default();
    host == "localhost" || ip_of(host).is_some_and(|ip| ip.is_loopback())
}

/// Whether one entry of NO_PROXY, in lower case, covers the server.
fn exempts(entry: &str, server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().to_lowercase();
    if entry == "*" {
        return true;
    }
    if let Ok(network) = entry.parse::<IpNet>() {
        return ip_of(&host).is_some_and(|ip| network.contains(&ip));
    }
    let (name, port) = if ip_of(entry).is_some() { (entry, None) } else { split_port(entry) };
    let server_port = server.port_u16().unwrap_or(if is_https(server) { 443 } else { 80 });
    if name.is_empty() || port.is_some_and(|port| port != server_port.to_string()) {
        return false;
    }
    if let Some(ip) = ip_of(&host) {
        return ip_of(name) == Some(ip);
    }
    // `example.com` covers itself and its subdomains; `.example.com` and `*.example.com` only the subdomains.
    match name.strip_prefix("*.").or_else(|| name.strip_prefix('.')) {
        Some(domain) => host.ends_with(&format!(".{domain}")),
        None => host == name || host.ends_with(&format!(".{name}")),
    }
}

fn ip_of(host: &str) -> Option<IpAddr> {
    let bare = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(host);
    bare.parse().ok().map(|ip: IpAddr| ip.to_canonical())
}

pub(crate) fn split_port(address: &str) -> (&str, Option<&str>) {
    match address.rsplit_once(':') {
        Some((host, port)) if !address.ends_with(']') => (host, Some(port).filter(|port| !port.is_empty())),
        _ => (address, None),
    }
}
