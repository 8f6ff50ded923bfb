//! Spares a chart the runs that an earlier command, or the other side of a diff, has made with the same inputs.

use std::sync::PoisonError;
use std::time::Instant;

use super::{Invocation, Output};
use crate::host::{Cache, CacheKey, cache_key};
use crate::resource::secret;
use crate::yaml::{self, Form, Node};

impl Invocation<'_> {
    /// Fills the empty `output` as `make` would, which may leave part of it on failure.
    ///
    /// `settings` must name all that `make` depends on besides this invocation and `values`. With none, it is always called.
    pub fn reusing<E>(
        &self,
        values: &Node,
        settings: Option<&str>,
        output: &mut Output,
        make: impl FnOnce(&mut Output) -> Result<(), E>,
    ) -> Result<(), E> {
        let disk = self.cache_for(values);
        let memory = || Some(self.chart.outputs.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner));
        let has_store = disk.is_some() || self.chart.outputs.is_some();
        let Some(key) = settings.filter(|_| has_store).and_then(|settings| self.key(values, settings)) else {
            return make(output);
        };
        let kept = memory().and_then(|outputs| outputs.get(&key).cloned());
        let earlier = match kept {
            Some(bytes) => Output::from_bytes(&bytes),
            None => disk.and_then(|disk| Output::from_bytes(&disk.get(&key)?)),
        };
        tracing::debug!(release = self.release.name.as_str(), is_reused = earlier.is_some(), "the chart's output");
        if let Some(earlier) = earlier {
            *output = earlier;
            return Ok(());
        }
        let start = Instant::now();
        make(output)?;
        // A trial that ran out of time counts as a difference, which need not hold for a later command.
        if let Some(bytes) = output.to_bytes().filter(|_| start.elapsed() < self.limits.template_time)
            && !disk.is_some_and(|disk| disk.put(&key, &bytes))
            && let Some(mut outputs) = memory()
        {
            outputs.insert(key, bytes.into());
        }
        Ok(())
    }

    /// `None` if an input is secret: with a weak password among the inputs, even an encrypted entry would help to guess it.
    pub(super) fn cache_for(&self, values: &Node) -> Option<&dyn Cache> {
        self.helm.host.chart_output.as_deref().filter(|_| !self.is_private && secret::is_all_open(values))
    }

    /// `None` for a traced run, and for one by the user's helm, which has a cache of its own.
    fn key(&self, values: &Node, settings: &str) -> Option<CacheKey> {
        let Self {
            helm: _,
            is_private: _,
            engine,
            chart,
            release,
            capabilities,
            hooks,
            includes_crds,
            integers,
            traces,
            limits,
        } = *self;
        if traces || engine.is_binary {
            return None;
        }
        let options = format!("{:?}", (engine, release, hooks, includes_crds, integers, limits));
        let values = yaml::flatten([(values, Form::WithoutOrigins)])?;
        let texts = [env!("PARBAKE_SOURCE_DIGEST"), settings, &options, &capabilities.kube_version];
        let apis = postcard::to_allocvec(&capabilities.api_versions).ok()?;
        Some(cache_key(texts.map(str::as_bytes).into_iter().chain([&chart.digest()[..], &values, &apis])))
    }
}
