//! The spec of a Pod, wherever it stands.

use super::containers::{self, Surroundings};
use super::field::{Field, distinct};
use super::{labels, scheduling, volumes};
use crate::resource::forms::Form;

pub(super) fn pod(root: Field) {
    let own = root.get("spec").require();
    spec(own, None);
    // Only in a Pod itself, not in a template.
    for container in own.get("containers").items().chain(own.get("initContainers").items()) {
        let image = container.get("image");
        if image.text().is_some_and(|text| text.trim() != text) {
            image.fail("starts or ends with a space", "remove the space");
        }
    }
}

pub(super) fn pod_template(root: Field) {
    spec(root.get("template").get("spec").require(), None);
}

/// `claims` are a StatefulSet's claim templates, which are volumes too.
pub(super) fn spec(pod: Field, claims: Option<Field>) {
    let (main, init) = (pod.get("containers"), pod.get("initContainers"));
    let surroundings = Surroundings { pod, claims };
    for (name, field) in pod.fields() {
        match name {
            "containers" => field.items().for_each(|one| containers::check(one, false, surroundings)),
            "initContainers" => field.items().for_each(|one| containers::check(one, true, surroundings)),
            "ephemeralContainers" => field.forbid("in a manifest; `kubectl debug` adds them"),
            "volumes" => volumes::check(field, claims),
            "affinity" => scheduling::affinity(field),
            "tolerations" => field.items().for_each(scheduling::toleration),
            "topologySpreadConstraints" => scheduling::spread(field),
            "nodeSelector" => labels::labels(field),
            "securityContext" => security(field, pod),
            "dnsConfig" => dns(field),
            "dnsPolicy" if field.is("None") => {
                pod.get("dnsConfig").get("nameservers").require_when("with `dnsPolicy: None`");
            }
            "serviceAccount" if !pod.get("serviceAccountName").is_unset() => {}
            "serviceAccount" | "serviceAccountName" | "nodeName" | "priorityClassName" => {
                _ = field.form(Form::Subdomain)
            }
            "runtimeClassName" => _ = field.not_empty().form(Form::Subdomain),
            "hostname" | "subdomain" => _ = field.form(Form::DnsLabel),
            "preemptionPolicy" => _ = field.not_empty(),
            "activeDeadlineSeconds" => field.range(1..=i32::MAX.into()),
            "hostAliases" => host_aliases(field),
            "imagePullSecrets" => field.distinct_when_applied("`name`", |secret| secret.get("name").text()),
            "readinessGates" => {
                field.items().for_each(|gate| _ = gate.get("conditionType").require().form(Form::QualifiedName));
            }
            "schedulingGates" => {
                field.items().for_each(|gate| _ = gate.get("name").require().form(Form::QualifiedName));
                field.distinct("name");
            }
            "os" => field.get("name").require().one_of(&["linux", "windows"]),
            "shareProcessNamespace" if field.is_true() && pod.get("hostPID").is_true() => {
                field.forbid("with `hostPID`")
            }
            "hostPID" | "hostIPC"
                if field.is_true() && pod.get("hostUsers").flag() == Some(false) && pod.release() >= 33 =>
            {
                field.forbid("with `hostUsers: false`");
            }
            _ => {}
        }
    }
    if main.count() + init.count() > 1 {
        let names = main.items().chain(init.items()).map(|container| container.get("name"));
        distinct(names.filter_map(|name| Some((name.text()?, name))));
    }
    host_ports(main, pod.get("hostNetwork").is_true());
}

fn host_ports(containers: Field, is_on_host: bool) {
    let ports = containers.items().flat_map(|container| container.get("ports").items());
    distinct(ports.filter_map(|port| {
        let own = port.get("hostPort").nonzero();
        let number = own.int()?;
        if is_on_host && port.get("containerPort").int().is_some_and(|inner| inner != number) {
            own.fail("must equal `containerPort` with `hostNetwork`", "remove it, or make the two equal");
        }
        Some(((number, port.get("protocol").text_or("TCP")?, port.get("hostIP").text_or("")?), own))
    }));
}

fn security(context: Field, pod: Field) {
    containers::identity(context);
    for (name, field) in context.fields() {
        match name {
            "fsGroup" => field.range(containers::IDS),
            "supplementalGroups" => field.items().for_each(|group| group.range(containers::IDS)),
            "fsGroupChangePolicy" | "supplementalGroupsPolicy" => _ = field.not_empty(),
            "sysctls" => {
                for name in field.items().map(|sysctl| sysctl.get("name")) {
                    if name.text().is_some_and(|text| !is_sysctl(text)) {
                        name.invalid("the name of a sysctl", "write it like `net.ipv4.tcp_syncookies`");
                    }
                    if pod.release() >= 30
                        && pod.get("hostNetwork").is_true()
                        && name.text().is_some_and(|text| text.starts_with("net."))
                    {
                        name.forbid("with `hostNetwork`");
                    }
                }
                field.distinct("name");
            }
            _ => {}
        }
    }
}

fn is_sysctl(name: &str) -> bool {
    let is_plain = |next: char| next.is_ascii_lowercase() || next.is_ascii_digit();
    let is_word = |word: &str| {
        word.starts_with(is_plain) && word.ends_with(is_plain) && word.chars().all(|c| is_plain(c) || "-_".contains(c))
    };
    name.len() <= 253 && name.split(['.', '/']).all(is_word)
}

fn dns(config: Field) {
    let (servers, searches) = (config.get("nameservers"), config.get("searches"));
    servers.items().for_each(|server| _ = server.require().form(Form::Ip));
    for (list, most) in [(servers, 3), (searches, 32)] {
        if list.count() > most {
            list.fail(&format!("must have at most {most} items"), "remove some");
        }
    }
    // A search domain may have underscores, and end in a dot.
    let is_domain =
        |text: &str| text == "." || Form::Subdomain.admits(&text.strip_suffix('.').unwrap_or(text).replace('_', "a"));
    for search in searches.items().filter(|search| search.text_or("").is_some_and(|text| !is_domain(text))) {
        search.invalid("a DNS name", Form::Subdomain.description().1);
    }
    config.get("options").items().for_each(|option| _ = option.get("name").require());
}

fn host_aliases(aliases: Field) {
    for alias in aliases.items() {
        alias.get("ip").form(Form::Ip);
        alias.get("hostnames").items().for_each(|name| _ = name.require().form(Form::Subdomain));
    }
    aliases.distinct_when_applied("`ip`", |alias| alias.get("ip").text());
}
