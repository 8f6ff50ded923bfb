//! One container: its ports, mounts, probes and security.

use std::ops::RangeInclusive;

use super::field::Field;
use super::{environment, resources};
use crate::resource::forms::Form;

/// Of users and groups.
pub(super) const IDS: RangeInclusive<i64> = 0..=i32::MAX as i64;

#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub pod: Field<'a>,
    /// A StatefulSet's claim templates.
    pub claims: Option<Field<'a>>,
}

impl Surroundings<'_> {
    fn lacks_volume(self, name: &str) -> bool {
        self.pod.get("volumes").lacks_item(name) && self.claims.is_none_or(|claims| lacks_claim(claims, name))
    }
}

/// Whether it is certain that no claim template has this name.
pub(super) fn lacks_claim(claims: Field, name: &str) -> bool {
    let mut names = claims.items().map(|claim| claim.get("metadata").get("name"));
    !claims.is_unknown() && names.all(|own| !own.is_unknown() && !own.is(name))
}

pub(super) fn check(container: Field, is_init: bool, surroundings: Surroundings) {
    container.get("image").require();
    let runs_once = is_init && container.get("restartPolicy").text_or("").is_some_and(|policy| policy != "Always");
    for (name, field) in container.fields() {
        match name {
            "name" => _ = field.form(Form::DnsLabel),
            "ports" => ports(field),
            "env" => environment::variables(field),
            "envFrom" => field.items().for_each(environment::source),
            "resources" => resources::requirements(field, surroundings.pod),
            "volumeMounts" => mounts(field, container, surroundings),
            "volumeDevices" => devices(field, container, surroundings),
            "securityContext" => security(field, surroundings.pod),
            "livenessProbe" | "readinessProbe" | "startupProbe" | "lifecycle" if runs_once => {
                field.forbid("in an init container without `restartPolicy: Always`");
            }
            "livenessProbe" | "readinessProbe" | "startupProbe" => probe(field, name == "readinessProbe"),
            "lifecycle" => lifecycle(field, surroundings.pod),
            "resizePolicy" if container.release() >= 33 => {
                for policy in field.items() {
                    policy.get("resourceName").require().one_of(&["cpu", "memory"]);
                    policy.get("restartPolicy").require().one_of(&["NotRequired", "RestartContainer"]);
                }
                field.distinct("resourceName");
            }
            _ => {}
        }
    }
}

fn ports(ports: Field) {
    for port in ports.items() {
        port.get("name").form(Form::PortName);
        port.get("containerPort").nonzero().port();
        port.get("hostPort").nonzero().port();
    }
    ports.distinct("name");
    ports.distinct_when_applied("`containerPort` and `protocol`", |port| {
        Some((port.get("containerPort").int()?, port.get("protocol").text_or("TCP")?))
    });
}

fn volume_name(name: Field, surroundings: Surroundings) {
    if name.text().is_some_and(|text| surroundings.lacks_volume(text)) {
        name.invalid("the name of a volume", "add the volume under `volumes`, or correct the name");
    }
}

fn mounts(mounts: Field, container: Field, surroundings: Surroundings) {
    for mount in mounts.items() {
        for (name, field) in mount.fields() {
            match name {
                "name" => volume_name(field, surroundings),
                "subPathExpr" if mount.get("subPath").is_set() => field.forbid("beside `subPath`"),
                "subPath" | "subPathExpr" => _ = field.form(Form::RelativePath),
                "mountPropagation"
                    if field.is("Bidirectional") && container.get("securityContext").get("privileged").is_off() =>
                {
                    field.fail("can be `Bidirectional` only in a privileged container", "use `HostToContainer`");
                }
                "mountPropagation" => _ = field.not_empty(),
                "recursiveReadOnly" if mount.release() >= 31 => {
                    field.not_empty().one_of(&["Disabled", "IfPossible", "Enabled"]);
                    if matches!(field.text(), Some("IfPossible" | "Enabled")) && mount.get("readOnly").is_off() {
                        field.forbid("without `readOnly: true`");
                    } else if matches!(field.text(), Some("IfPossible" | "Enabled")) {
                        mount.get("mountPropagation").one_of(&["None"]);
                    }
                }
                _ => {}
            }
        }
    }
    mounts.distinct("mountPath");
}

fn devices(devices: Field, container: Field, surroundings: Surroundings) {
    for device in devices.items() {
        let name = device.get("name").require();
        let path = device.get("devicePath").require();
        if path.text().is_some_and(|text| !Form::RelativePath.admits(text.trim_start_matches('/'))) {
            path.invalid("a path without `..`", "write the path in full");
        }
        let is_no_claim =
            |volume: Field| volume.get("persistentVolumeClaim").is_unset() && volume.get("ephemeral").is_unset();
        let mut volumes = surroundings.pod.get("volumes").items().filter(|_| surroundings.claims.is_none());
        if name.text().is_some_and(|text| volumes.any(|volume| volume.get("name").is(text) && is_no_claim(volume))) {
            name.fail("must name a volume that is a claim", "use a `persistentVolumeClaim` or an `ephemeral` volume");
        }
        volume_name(name, surroundings);
        if name.text().is_some_and(|text| container.get("volumeMounts").items().any(|mount| mount.get("name").is(text)))
        {
            name.fail("is under `volumeMounts` too", "a volume is either mounted or a device");
        }
    }
    devices.distinct("name");
    devices.distinct("devicePath");
}

fn probe(probe: Field, is_readiness: bool) {
    probe.exactly_one(&["httpGet", "exec", "tcpSocket", "grpc"]);
    for (name, field) in probe.fields() {
        match name {
            "successThreshold" if !is_readiness => field.nonzero().range(1..=1),
            "terminationGracePeriodSeconds" if is_readiness => field.forbid("in a readiness probe"),
            "terminationGracePeriodSeconds" => field.at_least(1),
            "httpGet" | "exec" | "tcpSocket" | "grpc" => action(name, field),
            _ => field.at_least(0),
        }
    }
}

fn action(kind: &str, action: Field) {
    match kind {
        "exec" => _ = action.get("command").require(),
        _ => action.get("port").nonzero().port_or_name(),
    }
    action.get("httpHeaders").items().for_each(|header| _ = header.get("name").form(Form::HeaderName));
}

fn lifecycle(lifecycle: Field, pod: Field) {
    for handler in [lifecycle.get("postStart"), lifecycle.get("preStop")] {
        handler.exactly_one(&["exec", "httpGet", "tcpSocket", "sleep"]);
        for (name, field) in handler.fields() {
            match (name, pod.get("terminationGracePeriodSeconds").int_or(30)) {
                ("sleep", grace)
                    if grace.is_some_and(|grace| grace >= 0 && field.get("seconds").int() > Some(grace)) =>
                {
                    let hint = "sleep for less, or raise `terminationGracePeriodSeconds`";
                    field.get("seconds").fail("is longer than the Pod's grace period", hint);
                }
                ("sleep", _) => field.get("seconds").at_least(0),
                _ => action(name, field),
            }
        }
    }
}

/// What the security contexts of a Pod and of a container share.
pub(super) fn identity(context: Field) {
    for (name, field) in context.fields() {
        match name {
            "runAsUser" | "runAsGroup" => field.range(IDS),
            "seccompProfile" | "appArmorProfile" => {
                let (kind, file) = (field.get("type"), field.get("localhostProfile"));
                match kind.text() {
                    Some("Localhost") if name == "appArmorProfile" || file.known().is_none() => {
                        file.require_when("with `type: Localhost`");
                    }
                    Some("Localhost") => _ = file.form(Form::RelativePath),
                    Some(_) => file.forbid("without `type: Localhost`"),
                    None if name == "appArmorProfile" => _ = kind.require(),
                    None => {}
                }
            }
            _ => {}
        }
    }
}

fn security(context: Field, pod: Field) {
    identity(context);
    let host_process = context.get("windowsOptions").get("hostProcess");
    if host_process.is_true() && pod.get("hostNetwork").is_off() {
        host_process.forbid("without `hostNetwork: true`");
    }
    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.flag() == Some(false) {
        let is_admin = context.get("capabilities").get("add").items().any(|added| added.is("CAP_SYS_ADMIN"));
        if is_admin || context.get("privileged").is_true() {
            escalation.fail("cannot be false with `privileged` or CAP_SYS_ADMIN", "remove one of the two");
        }
    }
    let (proc, shares_users) = (context.get("procMount"), pod.get("hostUsers"));
    if pod.release() >= 33 && proc.not_empty().is("Unmasked") && (shares_users.is_unset() || shares_users.is_true()) {
        proc.fail("can be `Unmasked` only with `hostUsers: false`", "set `hostUsers: false` in the Pod's spec");
    }
}
