//! The bundles of a project, each read once for all environments, and only when one of them needs it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use super::bundle::Bundle;
use super::contents::Contents;
use super::inputs::Inputs;
use crate::kustomize::Engine;
use crate::project::Environment;
use crate::source::Walk;

pub(crate) struct BundleCache<'a> {
    inputs: Inputs<'a>,
    root: Walk<'a>,
    /// By position in the project.
    slots: Vec<Slot>,
}

#[derive(Default)]
struct Slot {
    bundle: OnceLock<Bundle>,
    /// Whether some thread has begun to read it.
    is_claimed: AtomicBool,
}

impl<'a> BundleCache<'a> {
    pub fn new(inputs: Inputs<'a>) -> Self {
        let slots = inputs.project.bundles.iter().map(|_| Slot::default()).collect();
        Self { inputs, root: Walk::new(inputs.source), slots }
    }

    /// Reads those of the bundles at these positions that no other thread has begun.
    pub fn read(&self, positions: &[usize]) {
        let unclaimed: Vec<_> =
            positions.iter().filter(|position| !self.slots[**position].is_claimed.load(Relaxed)).collect();
        self.inputs.progress.expect(unclaimed.len());
        unclaimed.into_par_iter().for_each(|position| {
            if !self.slots[*position].is_claimed.swap(true, Relaxed) {
                self.get(*position);
            }
            self.inputs.progress.advance();
        });
    }

    /// Reading uses rayon, so a thread must not block on another's: that one may be waiting for a job that this one
    /// has set aside. It reads the bundle a second time instead.
    fn get(&self, position: usize) -> &Bundle {
        let slot = &self.slots[position].bundle;
        slot.get().unwrap_or_else(|| {
            let bundle = Bundle::load(self.inputs, &self.root, &self.inputs.project.bundles[position]);
            slot.get_or_init(|| bundle)
        })
    }

    /// What the bundles at these positions hold in one environment.
    pub fn contents(&self, environment: &Environment, positions: &[usize], engine: &Engine) -> Vec<Contents> {
        self.read(positions);
        let contents = |position: &usize| {
            let evaluate = || self.get(*position).contents(self.inputs, environment, engine);
            let contents = self.inputs.budget.attempt(evaluate, |contents| &contents.problems);
            contents.unwrap_or_else(|exhaustion| Contents { problems: vec![exhaustion], ..Contents::default() })
        };
        positions.par_iter().map(contents).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::kustomize::LocalOnly;
    use crate::overrun::OverrunBudget;
    use crate::project::{Overrides, Project};
    use crate::source::Memory;

    #[test]
    fn a_bundle_is_read_only_when_asked_for_and_evaluated_for_each_environment() {
        let files = [
            (
                "parbake.yaml",
                "{apiVersion: parbake.dev/v1alpha1, kind: Project, bundles: [b/*], environments: [{name: east}, {name: west}]}",
            ),
            (
                "b/a/a.yaml",
                "#@ load('@parbake:context', 'environment')\n---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: #@ environment\n",
            ),
            ("b/broken/a.yaml", "a: ["),
        ];
        let source = Memory(files.into_iter().map(|(name, text)| (name.to_owned(), text.to_owned())).collect());
        let project = Project::load(&source, &Overrides::default()).unwrap();
        let (limits, progress, budget) = (Default::default(), Default::default(), OverrunBudget::new(Duration::MAX));
        let (project, source, limits, progress, budget) = (&project, &source, &limits, &progress, &budget);
        let cache = BundleCache::new(Inputs {
            project,
            source,
            limits,
            inline_secrets: false,
            release_namespace: None,
            budget,
            progress,
        });
        let engine = Engine { source, host: &LocalOnly, cache: &Default::default(), options: Default::default() };
        for environment in &project.environments {
            assert_eq!(cache.contents(environment, &[0], &engine)[0].resources[0].identity.name, environment.name);
        }
        assert_eq!((progress.done.load(Relaxed), cache.slots[1].bundle.get().is_some()), (1, false));
        assert!(cache.contents(&project.environments[0], &[1], &engine)[0].is_broken());
    }
}
