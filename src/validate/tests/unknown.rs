//! No rule in code may refuse a manifest for a value that it cannot know.

use crate::resource::BuiltIn;
use crate::validate::kinds::{KindRules, Server};
use crate::yaml::{self, Exposure, Node};

/// `node` with each of its parts made unknown in turn, as a selector and as a chart's token.
fn variants(node: &Node) -> Vec<Node> {
    let mut all = Vec::new();
    for (position, child) in node.children().enumerate() {
        let unknown = [Node::default(), "Pbk!".into()].map(|mut stand_in| {
            stand_in.exposure = Exposure::RuntimeOnly;
            stand_in
        });
        for replacement in variants(child).into_iter().chain(unknown) {
            let mut changed = node.clone();
            *changed.child_mut(position).unwrap() = replacement;
            all.push(changed);
        }
    }
    all
}

#[test]
fn a_valid_manifest_stays_valid_whichever_part_is_unknown() {
    let texts = [
        include_str!("../../../tests/cluster/manifests/workloads.yaml"),
        include_str!("../../../tests/cluster/manifests/others.yaml"),
        include_str!("../../../tests/cluster/manifests/variations.yaml"),
    ];
    let server = Server { release: BuiltIn::release(), applies_server_side: true };
    let mut refusals = Vec::new();
    for manifest in texts.iter().flat_map(|text| yaml::parse_file("a.yaml", text.as_bytes()).unwrap()) {
        let rules = KindRules::of(manifest.str_at(&["apiVersion"]).unwrap(), manifest.str_at(&["kind"]).unwrap());
        refusals.extend(variants(&manifest).iter().flat_map(|variant| rules.check(variant, server)));
    }
    assert_eq!(refusals.iter().map(ToString::to_string).collect::<Vec<_>>(), [""; 0]);
}
