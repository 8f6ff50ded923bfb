//! Ingresses and NetworkPolicies.

use super::field::Field;
use super::labels;
use crate::resource::cidr::Cidr;
use crate::resource::forms::Form;

pub(super) fn ingress(root: Field) {
    let spec = root.get("spec");
    let (rules, fallback) = (spec.get("rules"), spec.get("defaultBackend"));
    if fallback.is_unset() {
        rules.require_when("when there is no `defaultBackend`");
    }
    backend(fallback);
    let class = spec.get("ingressClassName").not_empty().form(Form::Subdomain);
    let annotated = root.get("metadata").get("annotations").get("kubernetes.io/ingress.class");
    if class.text().zip(annotated.text()).is_some_and(|(class, annotated)| class != annotated) {
        annotated.fail("differs from `spec.ingressClassName`", "remove the annotation");
    }
    for rule in rules.items() {
        let host = rule.get("host").form(Form::WildcardHost);
        if host.text().is_some_and(|text| Form::Ip.admits(text)) {
            host.fail("must be a DNS name, not an IP address", "remove it, to match every host");
        }
        for route in rule.get("http").get("paths").items() {
            path(route);
            backend(route.get("backend"));
        }
    }
    for tls in spec.get("tls").items() {
        tls.get("hosts").items().for_each(|host| _ = host.require().form(Form::WildcardHost));
        tls.get("secretName").form(Form::Subdomain);
    }
}

fn path(route: Field) {
    let path = route.get("path");
    let is_literal = matches!(route.get("pathType").text(), Some("Exact" | "Prefix"));
    let Some(text) = path.text_or("").filter(|text| is_literal || !text.is_empty()) else { return };
    let is_unclean = ["//", "/./", "/../", "%2f", "%2F"].iter().any(|part| text.contains(part))
        || ["/.", "/.."].iter().any(|end| text.ends_with(end));
    if !text.starts_with('/') {
        path.invalid("a path that starts with `/`", "write `/` to match every path");
    } else if is_literal && is_unclean {
        path.invalid("a path without `//`, `.`, `..` or `%2F`", "write the path in its simplest form");
    }
}

fn backend(backend: Field) {
    backend.exactly_one(&["service", "resource"]);
    let (service, resource) = (backend.get("service"), backend.get("resource"));
    if service.is_set() {
        service.get("name").form(if backend.release() > 34 { Form::DnsLabel } else { Form::Hostname });
        let port = service.get("port");
        let (name, number) = (port.get("name").form(Form::PortName), port.get("number").nonzero());
        number.port();
        if name.is_set() {
            number.forbid("beside `name`");
        } else if name.is_unset() {
            number.require_when("when the port has no `name`");
        }
    }
    if resource.is_set() {
        reference(resource);
    }
}

fn reference(reference: Field) {
    reference.get("apiGroup").not_empty().form(Form::Subdomain);
    reference.get("kind").require().form(Form::PathSegment);
    reference.get("name").require().form(Form::PathSegment);
}

pub(super) fn ingress_class(root: Field) {
    let spec = root.get("spec");
    spec.get("controller").require().form(Form::DomainPath);
    if spec.get("parameters").is_set() {
        reference(spec.get("parameters"));
    }
}

pub(super) fn network_policy(root: Field) {
    let spec = root.get("spec");
    labels::selector(spec.get("podSelector"));
    let types = spec.get("policyTypes");
    types.items().for_each(|kind| kind.require().one_of(&["Ingress", "Egress"]));
    if types.count() > 2 {
        types.fail("must have at most 2 items", "name `Ingress` and `Egress` once each");
    }
    for rule in spec.get("ingress").items().chain(spec.get("egress").items()) {
        rule.get("ports").items().for_each(policy_port);
        rule.get("from").items().chain(rule.get("to").items()).for_each(peer);
    }
}

fn policy_port(entry: Field) {
    let (port, end) = (entry.get("port").not_empty(), entry.get("endPort"));
    entry.get("protocol").not_empty();
    port.port_or_name();
    end.port();
    match port.int() {
        Some(start) if end.int().is_some_and(|end| end < start) => end.fail("is below `port`", "swap the two"),
        None if !port.is_unknown() => end.forbid("unless `port` is a number"),
        _ => {}
    }
}

fn peer(peer: Field) {
    let (block, selectors) = (peer.get("ipBlock"), [peer.get("podSelector"), peer.get("namespaceSelector")]);
    selectors.into_iter().for_each(labels::selector);
    if selectors.iter().any(|selector| selector.is_set()) {
        block.forbid("beside a selector");
    } else if selectors.iter().all(|selector| selector.is_unset()) {
        peer.exactly_one(&["podSelector", "namespaceSelector", "ipBlock"]);
    }
    let whole = block.get("cidr").form(Form::Cidr).text().and_then(Cidr::lenient);
    for except in block.get("except").items() {
        let part = except.require().form(Form::Cidr).text().and_then(Cidr::lenient);
        if whole.zip(part).is_some_and(|(whole, part)| part.prefix <= whole.prefix || !whole.contains(part.address)) {
            except.fail("must be a smaller range inside `cidr`", "correct it, or remove it");
        }
    }
}
