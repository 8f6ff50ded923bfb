//! `images`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smol_str::SmolStr;

use crate::diagnostic::Origin;
use crate::kustomize::config::{Fields, Text};
use crate::kustomize::fields::FieldSpec;
use crate::kustomize::object::Object;
use crate::kustomize::objects::Objects;
use crate::kustomize::place::{Place, at, below};
use crate::kustomize::problem::{Outcome, wrong_type};
use crate::kustomize::report::Report;
use crate::kustomize::scalars::{is_selector, text, untyped};
use crate::kustomize::select::Pattern;
use crate::yaml::{Node, Value};

#[derive(Clone)]
pub(in crate::kustomize) struct Image {
    pub origin: Origin,
    name: Text,
    new_name: Text,
    new_tag: Text,
    tag_suffix: Text,
    digest: Text,
}

impl Image {
    pub fn read(fields: &mut Fields) -> Self {
        let [name, new_name, new_tag, tag_suffix, digest] =
            ["name", "newName", "newTag", "tagSuffix", "digest"].map(|field| fields.text(field));
        Self { origin: fields.node.origin, name, new_name, new_tag, tag_suffix, digest }
    }

    fn changed(&self, image: &str) -> String {
        // A colon before the first slash is a port.
        let start = image.find('/').unwrap_or(0);
        let (rest, digest) = image[start..].split_once('@').unwrap_or((&image[start..], ""));
        let (name, tag) = rest.split_once(':').unwrap_or((rest, ""));
        let name = if self.new_name.is_empty() { &image[..start + name.len()] } else { &self.new_name };
        let (tag, digest) = match (self.new_tag.is_empty() && self.digest.is_empty(), self.tag_suffix.is_empty()) {
            (false, _) => (self.new_tag.to_string(), &*self.digest),
            (true, false) => (format!("{tag}{}", self.tag_suffix), ""),
            (true, true) => (tag.to_owned(), digest),
        };
        [name, if tag.is_empty() { "" } else { ":" }, &tag, if digest.is_empty() { "" } else { "@" }, digest].concat()
    }
}

const TAG_AND_DIGEST: &str = "(:[a-zA-Z0-9_.{}-]*)?(@sha256:[a-zA-Z0-9_.{}-]*)?$";

/// As [`TAG_AND_DIGEST`].
fn is_tag_and_digest(rest: &str) -> bool {
    let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.{}-".contains(&byte));
    let (tag, digest) = rest.split_once("@sha256:").unwrap_or((rest, ""));
    (tag.is_empty() || tag.strip_prefix(':').is_some_and(is_word)) && is_word(digest)
}

/// Applies each image in turn, with one walk over each object for all of them.
pub(super) fn apply(images: &[Image], specs: &[FieldSpec], objects: &mut Objects, report: &mut Report) -> Outcome<()> {
    let patterns = images.iter().map(|image| Pattern::new("^", &image.name, TAG_AND_DIGEST, image.name.origin));
    let patterns = patterns.collect::<Outcome<Vec<_>>>()?;
    let have_matched: Vec<_> = images.iter().map(|_| AtomicBool::new(false)).collect();
    objects.edit_all(|object| {
        let places = image_places(object, specs, images.first().map_or(Origin::NONE, |first| first.origin))?;
        let read =
            |object: &Object| places.iter().map(|place| text(at(&object.manifest, place))).collect::<Vec<SmolStr>>();
        let mut texts = read(object);
        for ((image, pattern), has_matched) in images.iter().zip(&patterns).zip(&have_matched) {
            if !texts.iter().any(|text| pattern.matches_then(text, is_tag_and_digest)) {
                continue;
            }
            for place in &places {
                let old = text(at(&object.manifest, place));
                if pattern.matches_then(&old, is_tag_and_digest) {
                    object.set(place, untyped(image.changed(&old), image.origin));
                }
            }
            texts = read(object);
            has_matched.store(true, Relaxed);
        }
        Ok(())
    })?;
    for (image, has_matched) in images.iter().zip(have_matched) {
        report.attempt(image.origin, format!("the image `{}`", image.name), has_matched.into_inner());
    }
    Ok(())
}

/// Those of containers at any depth, and then those of the specs. One that is both gets a `tagSuffix` twice.
fn image_places(object: &mut Object, specs: &[FieldSpec], by: Origin) -> Outcome<Vec<Place>> {
    let mut places = Vec::new();
    if object.id.gvk.kind == "CustomResourceDefinition" {
        return Ok(places);
    }
    in_containers(&object.manifest, &mut Place::new(), by, &mut places)?;
    for spec in specs.iter().filter(|spec| spec.gvk.selects(&object.id.gvk)) {
        places.extend(spec.places(&mut object.manifest, None)?);
    }
    places.retain(|place| !is_selector(at(&object.manifest, place)));
    match places.iter().map(|place| at(&object.manifest, place)).find(|found| found.is_collection()) {
        Some(other) => Err(wrong_type(other, "a string", "image", by)),
        None => Ok(places),
    }
}

fn in_containers(node: &Node, place: &mut Place, by: Origin, places: &mut Vec<Place>) -> Outcome<()> {
    for (position, child) in node.children().enumerate().filter(|(_, child)| child.is_collection()) {
        place.push(position as u32);
        in_containers(child, place, by, places)?;
        let key = node.as_map().and_then(|map| map.entries()[position].key.as_str());
        if let (Some(key @ ("containers" | "initContainers")), Value::List(containers)) = (key, &child.value) {
            for (position, container) in containers.iter().enumerate().filter(|(_, container)| !container.is_null()) {
                let fields = container.as_map().ok_or_else(|| wrong_type(container, "a map", key, by))?;
                places.extend(fields.position("image").map(|image| below(&below(place, position), image)));
            }
        }
        place.pop();
    }
    Ok(())
}
