//! The manifests that install the controller, which are the files of `deploy/controller`.

use crate::diagnostic::{Code, Diagnostic, Origin};
use crate::resource::forms::Form;

const CRDS: &str = include_str!("../../../deploy/controller/crds.yaml");
const RBAC: &str = include_str!("../../../deploy/controller/rbac.yaml");
const DEPLOYMENT: &str = include_str!("../../../deploy/controller/deployment.yaml");

const NAMESPACE: &str = "parbake-system";
const IMAGE: &str = concat!("ghcr.io/OWNER/parbake:", env!("CARGO_PKG_VERSION"));

/// One YAML stream, in the order in which it must be applied.
pub(crate) fn manifests(namespace: Option<&str>, image: Option<&str>) -> Result<String, Diagnostic> {
    let mut text = [CRDS, RBAC, DEPLOYMENT].join("---\n");
    if let Some(namespace) = namespace {
        if !Form::DnsLabel.admits(namespace) {
            let message = format!("`{namespace}` is not a valid namespace");
            return Err(Diagnostic::error(Code::InvalidArgument, Origin::NONE, message)
                .with_hint(Form::DnsLabel.description().1));
        }
        text = text.replace(NAMESPACE, &quoted(namespace));
    }
    if let Some(image) = image {
        text = text.replace(IMAGE, &quoted(image));
    }
    Ok(text)
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use serde_json::Value as Json;

    use super::*;
    use crate::overlay::OverlayFile;
    use crate::resource::runtime_resource::RuntimeResourceSpec;
    use crate::yaml;

    fn fields(schema: &Json) -> BTreeSet<&String> {
        schema["properties"].as_object().unwrap().keys().collect()
    }

    #[test]
    fn the_crds_have_the_fields_that_the_code_reads() {
        let crds: Vec<_> = yaml::parse_file("crds.yaml", CRDS.as_bytes()).unwrap().iter().map(yaml::to_json).collect();
        let spec = |crd: usize| &crds[crd]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
        let overlay = schemars::schema_for!(OverlayFile).to_value();
        assert_eq!(fields(spec(0)), fields(&overlay["$defs"]["OverlaySpec"]));
        let wrapper = schemars::schema_for!(RuntimeResourceSpec).to_value();
        assert_eq!(fields(spec(1)), fields(&wrapper));
        let token = &spec(1)["properties"]["tokens"]["additionalProperties"];
        assert_eq!(fields(token), fields(&wrapper["$defs"]["TokenSpec"]));
        assert_eq!(fields(&token["properties"]["generate"]), fields(&wrapper["$defs"]["GeneratedValue"]));
        assert_eq!(fields(&token["properties"]["urlEscape"]), fields(&wrapper["$defs"]["EscapedValue"]));
        assert_eq!(fields(&spec(1)["properties"]["restart"]["items"]), fields(&wrapper["$defs"]["Workload"]));
    }

    #[test]
    fn the_namespace_and_image_can_be_chosen() {
        let text = manifests(Some("123"), Some("registry.example/parbake@sha256:0")).unwrap();
        let deployment = yaml::to_json(yaml::parse_file("all.yaml", text.as_bytes()).unwrap().last().unwrap());
        assert_eq!(deployment["metadata"]["namespace"], "123");
        assert_eq!(
            deployment["spec"]["template"]["spec"]["containers"][0]["image"],
            "registry.example/parbake@sha256:0"
        );
        assert!(!text.contains(NAMESPACE));
        assert!(["a: b", "a-", ""].into_iter().all(|name| manifests(Some(name), None).is_err()));
    }
}
