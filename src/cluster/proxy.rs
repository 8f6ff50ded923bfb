//! Chooses the proxy for an API server, by the rules of Go's HTTP client, which kubectl uses.

use std::fmt;

use http::Uri;
use percent_encoding::percent_decode_str;

use super::kubeconfig::unusable;
use crate::diagnostic::Diagnostic;
use crate::system::proxy::{HINT, from_environment, split_port};
pub(super) use crate::system::proxy::{is_https, is_loopback};

/// It has no `Debug`, and its `Display` leaves out the credentials.
#[derive(Clone)]
pub(super) struct Proxy {
    pub protocol: Protocol,
    /// Always with a port. The scheme is `https` if the proxy is reached over TLS, else `http`.
    pub address: Uri,
    /// A user name and a password.
    pub credentials: Option<(String, String)>,
    /// The variable or field that names it.
    setting: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Protocol {
    Http,
    Https,
    Socks5,
}

/// `configured` is the kubeconfig's `proxy-url`, which holds for any server. `variable` reads the environment.
pub(super) fn choose(
    server: &Uri,
    configured: Option<&str>,
    variable: impl Fn(&str) -> Option<String>,
) -> Result<Option<Proxy>, Diagnostic> {
    if let Some(url) = configured {
        let proxy = Proxy::parse(url, "proxy-url")?;
        return proxy.map(Some).ok_or_else(|| unusable("the kubeconfig's `proxy-url` is not a URL", HINT));
    }
    let Some((setting, url)) = from_environment(server, variable) else { return Ok(None) };
    let proxy = Proxy::parse(&url, setting)?;
    if proxy.is_none() {
        tracing::warn!("{setting} is not a URL, so it is ignored, as kubectl ignores it; {HINT}");
    }
    Ok(proxy)
}

impl Proxy {
    /// `None` if the text is not a URL. No part of it goes into an error.
    fn parse(url: &str, setting: &'static str) -> Result<Option<Self>, Diagnostic> {
        let Some((scheme, rest)) = url.split_once("://") else { return Ok(None) };
        let (protocol, scheme, default_port) = match scheme.to_lowercase().as_str() {
            "http" => (Protocol::Http, "http", 80),
            "https" => (Protocol::Https, "https", 443),
            "socks5" | "socks5h" => (Protocol::Socks5, "http", 1080),
            _ => {
                let cause = format!("{setting} names an unknown kind of proxy");
                return Err(unusable(&cause, "start it with http://, https:// or socks5://"));
            }
        };
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // A password with an unescaped `/` would be taken for the address, and be shown as that.
        if path.contains('@') {
            return Ok(None);
        }
        let (user, host_and_port) =
            authority.rsplit_once('@').map_or((None, authority), |(user, rest)| (Some(user), rest));
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let credentials = user.map(|user| user.split_once(':').unwrap_or((user, "")));
        let credentials = credentials.map(|(name, password)| (decoded(name), decoded(password)));
        let (host, port) = split_port(host_and_port);
        let Ok(port) = port.map_or(Ok(default_port), str::parse::<u16>) else { return Ok(None) };
        let address = format!("{scheme}://{host}:{port}").parse().ok().filter(|_| !host.is_empty());
        Ok(address.map(|address| Self { protocol, address, credentials, setting }))
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let address = self.address.authority().map_or("", |authority| authority.as_str());
        write!(f, "the proxy {address} (from {})", self.setting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(server: &str, configured: Option<&str>, variables: &[(&str, &str)]) -> Option<Proxy> {
        let variable =
            |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| (*value).to_owned());
        choose(&server.parse().unwrap(), configured, variable).unwrap()
    }

    #[test]
    fn no_proxy_follows_the_rules_of_go() {
        for (server, list, is_direct) in [
            ("https://api.shop.example", "other, SHOP.example ", true),
            ("https://shop.example", "shop.example", true),
            ("https://shop.example", ".shop.example,*.shop.example", false),
            ("https://api.shop.example", "*.shop.example", true),
            ("https://workshop.example", "shop.example,,:443", false),
            ("https://shop.example", "shop.example:443", true),
            ("https://shop.example:6443", "shop.example:443", false),
            ("https://shop.example", "a,*", true),
            ("https://10.1.2.3:6443", "10.0.0.0/8", true),
            ("https://10.1.2.3:6443", "10.1.2.3:6443", true),
            ("https://10.1.2.3", "10.2.0.0/16,2.3,10.*", false),
            ("https://[fd00::1]:6443", "fd00::/8", true),
            ("https://[fd00::1]:6443", "fd00:0::1", true),
            ("https://[fd00::1]:6443", "[fd00::1]:443", false),
            ("https://localhost:6443", "", true),
            ("https://127.0.0.9", "", true),
            ("https://[::1]", "", true),
        ] {
            let proxy = chosen(server, None, &[("HTTPS_PROXY", "p"), ("no_proxy", list)]);
            assert_eq!(proxy.is_none(), is_direct, "{server} with {list}");
        }
    }

    #[test]
    fn the_kubeconfig_comes_first_then_the_variable_of_the_scheme() {
        let variables =
            [("HTTPS_PROXY", ""), ("https_proxy", "a:1"), ("HTTP_PROXY", "socks5://b"), ("http_proxy", "c")];
        let shown = |server, configured| chosen(server, configured, &variables).unwrap().to_string();
        assert_eq!(shown("https://k", None), "the proxy a:1 (from https_proxy)");
        assert_eq!(shown("http://k", None), "the proxy b:1080 (from HTTP_PROXY)");
        assert_eq!(shown("http://localhost", Some("https://d/")), "the proxy d:443 (from proxy-url)");
        assert!(chosen("https://k", None, &variables[2..]).is_none());
    }

    #[test]
    fn credentials_are_decoded_and_never_shown() {
        let proxy = chosen("https://k", Some("http://me%2F:p@ss:%25@gate:8"), &[]).unwrap();
        assert_eq!(proxy.credentials, Some(("me/".into(), "p@ss:%".into())));
        assert_eq!(proxy.to_string(), "the proxy gate:8 (from proxy-url)");
        for url in ["http://me:12/hunter2@gate", "http://me:hunter2", "me:hunter2@gate", "ftp://me:hunter2@gate"] {
            let problem = choose(&Uri::from_static("https://k"), Some(url), |_| None).err().unwrap();
            assert!(!problem.to_string().contains("hunter2"), "{problem}");
        }
    }
}
