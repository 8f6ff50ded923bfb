//! The built-in transformers.

mod hash;
mod images;
mod metadata;
mod names;
mod replicas;
mod value_add;

pub(super) use self::hash::add_hashes;
pub(super) use self::images::Image;
pub(super) use self::metadata::{Labels, add_pairs, own_labels};
pub(super) use self::names::{Namespace, Side};
pub(super) use self::replicas::Replicas;
pub(super) use self::value_add::ValueAdd;
use super::config::{Pairs, Text};
use super::directory::Directory;
use super::fields::Specs;
use super::objects::Objects;
use super::patch::{self, Patch};
use super::replacement::{self, Listed};
use super::report::Report;
use crate::diagnostic::Checked;

pub(super) enum Transformer {
    Merges(Vec<Text>),
    Patch(Patch),
    JsonPatch(Patch),
    Namespace(Namespace, Specs),
    Affixes(Vec<(Text, Side)>, Specs),
    Pairs(Pairs, Specs),
    Replicas(Replicas, Specs),
    Images(Vec<Image>, Specs),
    Replacements(Vec<Listed>),
    ValueAdd(ValueAdd),
    Hash,
}

impl Transformer {
    /// `may_miss` is for objects that are only a part of what the instructions were written for.
    pub fn apply(
        &self,
        objects: &mut Objects,
        directory: &Directory,
        may_miss: bool,
        report: &mut Report,
    ) -> Checked<()> {
        match self {
            Self::Merges(entries) => patch::apply_merges(entries, objects, directory, may_miss, report)?,
            Self::Patch(patch) => patch.apply(objects, directory, may_miss, report)?,
            Self::JsonPatch(patch) => patch.apply_as_json(objects, directory, report)?,
            Self::Namespace(namespace, specs) => {
                namespace.apply(specs, objects)?;
                if !may_miss {
                    objects.check_distinct(namespace.name.origin)?;
                }
            }
            Self::Affixes(affixes, specs) => {
                affixes.iter().try_for_each(|(affix, side)| names::add_affix(affix, *side, specs, objects))?;
            }
            Self::Pairs(pairs, specs) => add_pairs(pairs, specs, objects)?,
            Self::Replicas(replicas, specs) => replicas.apply(specs, objects, may_miss, report)?,
            Self::Images(images, specs) => images::apply(images, specs, objects, report)?,
            Self::Replacements(listed) => replacement::apply(listed, objects, directory, may_miss, report)?,
            Self::ValueAdd(value_add) => value_add.apply(objects, directory, report)?,
            Self::Hash => add_hashes(objects)?,
        }
        Ok(())
    }
}
