//! Services and their endpoints.

use std::net::IpAddr;

use super::field::{Field, distinct};
use super::labels;
use crate::resource::cidr::lenient_ip;
use crate::resource::forms::Form;

pub(super) fn service(root: Field) {
    let spec = root.get("spec");
    let (kind, address) = (spec.get("type").text_or("ClusterIP"), spec.get("clusterIP"));
    let is_not = |other| kind.is_some_and(|kind| kind != other);
    let has_address = address.text_or("").is_some_and(|text| text != "None") && spec.get("clusterIPs").is_unset();
    if has_address && is_not("ExternalName") {
        spec.get("ports").require_when("unless the Service is headless");
    }
    ports(spec.get("ports"), kind == Some("ClusterIP"));
    if kind == Some("ExternalName") {
        let name = spec.get("externalName").require_when("with `type: ExternalName`");
        if name.text().is_some_and(|text| !Form::Subdomain.admits(text.strip_suffix('.').unwrap_or(text))) {
            name.invalid("a DNS name", Form::Subdomain.description().1);
        }
    }
    let is_internal = kind == Some("ExternalName") || (kind == Some("ClusterIP") && spec.get("externalIPs").is_unset());
    for (name, field) in spec.fields() {
        match name {
            "selector" => labels::labels(field),
            "clusterIP" | "clusterIPs" | "ipFamilies" | "ipFamilyPolicy" if kind == Some("ExternalName") => {
                field.forbid("with `type: ExternalName`");
            }
            "clusterIP" if !field.is("None") => _ = field.form(Form::Ip),
            "clusterIP" if is_not("ClusterIP") => field.fail("can be `None` only with `type: ClusterIP`", "remove it"),
            "clusterIPs" => {
                let first = field.items().next().and_then(Field::text);
                if first.is_some() && address.text_or("").is_some_and(|own| Some(own) != first) {
                    address.fail("must be the first of `clusterIPs`", "make the two equal");
                }
            }
            "ipFamilies" => distinct(field.items().filter_map(|family| Some((family.require().text()?, family)))),
            "ipFamilyPolicy" | "internalTrafficPolicy" if is_not("ExternalName") => _ = field.not_empty(),
            "externalIPs" => field.items().for_each(routable),
            "externalTrafficPolicy" if is_internal => field.forbid("in a Service that is not reached from outside"),
            "loadBalancerSourceRanges" | "loadBalancerClass" | "allocateLoadBalancerNodePorts"
                if is_not("LoadBalancer") =>
            {
                field.forbid("without `type: LoadBalancer`");
            }
            "loadBalancerClass" => _ = field.not_empty().form(Form::QualifiedName),
            "loadBalancerSourceRanges" => {
                let is_wrong = |range: &Field| range.text_or("").is_some_and(|text| !Form::Cidr.admits(text.trim()));
                field.items().filter(is_wrong).for_each(|range| _ = range.require().form(Form::Cidr));
            }
            "healthCheckNodePort" => {
                let is_local = spec.get("externalTrafficPolicy").text_or("").map(|policy| policy == "Local");
                if is_not("LoadBalancer") || is_local == Some(false) {
                    field.nonzero().forbid("without `type: LoadBalancer` and `externalTrafficPolicy: Local`");
                }
                field.nonzero().port();
            }
            "sessionAffinityConfig" if spec.get("sessionAffinity").is("ClientIP") => {
                field.get("clientIP").get("timeoutSeconds").range(1..=86400);
            }
            _ => {}
        }
    }
}

fn port_names(ports: Field) {
    for port in ports.items() {
        let name = port.get("name").form(Form::DnsLabel);
        if ports.count() > 1 {
            name.require_when("when there are several ports");
        }
        port.get("port").nonzero().port();
        port.get("appProtocol").not_empty().form(Form::QualifiedName);
    }
}

fn ports(ports: Field, is_cluster_ip: bool) {
    port_names(ports);
    ports.distinct("name");
    for port in ports.items() {
        port.get("targetPort").nonzero().port_or_name();
        match port.get("nodePort").nonzero() {
            number if is_cluster_ip => number.forbid("with `type: ClusterIP`"),
            number if number.int() > Some(0) => number.port(),
            _ => {}
        }
    }
    for name in ["port", "nodePort"] {
        distinct(ports.items().filter_map(|port| {
            let number = port.get(name).nonzero();
            Some(((number.int()?, port.get("protocol").text_or("TCP")?), number))
        }));
    }
}

/// An address that another machine can reach.
fn routable(field: Field) {
    let Some(address) = field.require().form(Form::Ip).text().and_then(lenient_ip) else { return };
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    };
    if is_link_local || address.is_loopback() || address.is_unspecified() {
        field.fail("must not be a loopback, link-local or unspecified address", "use one that nodes can reach");
    }
}

pub(super) fn endpoints(root: Field) {
    for subset in root.get("subsets").items() {
        let (ready, others) = (subset.get("addresses"), subset.get("notReadyAddresses"));
        if others.is_unset() {
            ready.require();
        }
        for address in ready.items().chain(others.items()) {
            routable(address.get("ip"));
            address.get("hostname").form(Form::DnsLabel);
        }
        port_names(subset.get("ports"));
    }
}

pub(super) fn endpoint_slice(root: Field) {
    let is_ip = matches!(root.get("addressType").text(), Some("IPv4" | "IPv6"));
    for endpoint in root.get("endpoints").items() {
        endpoint.get("addresses").items().filter(|_| is_ip).for_each(routable);
        endpoint.get("hostname").not_empty().form(Form::DnsLabel);
    }
    root.get("ports").items().for_each(|port| _ = port.get("name").form(Form::DnsLabel));
    root.get("ports").distinct("name");
}
