//! Answers selectors from the cluster, with the code that answers them in a render.

use serde_json::Value as Json;

use super::api::{Address, Query};
use super::context::{Account, Context, own_failure};
use super::outcome::{Outcome, State, Step};
use super::size::TotalSize;
use super::watches::Topic;
use crate::cluster::client::with_type;
use crate::diagnostic::{Diagnostic, listed};
use crate::resolve::{self, Answer, Subject};
use crate::resource::{Kind, Resource, Selector, Slot, secret};
use crate::yaml::{self, Exposure, Node};

/// Reads the selectors of one object, and keeps count of what is missing.
pub(super) struct Selection<'a> {
    account: &'a Account,
    /// Each is read once, so that two fields of one object come from one version of it.
    fetched: Vec<(Query, Vec<Resource>)>,
    missing: Vec<(String, String)>,
    /// Of the values that were read, and of those that the caller made from them.
    pub size: TotalSize,
}

impl<'a> Selection<'a> {
    pub fn new(account: &'a Account) -> Self {
        Self { account, fetched: Vec::new(), missing: Vec::new(), size: TotalSize::default() }
    }

    /// The value, marked as secret; or null, which [`Self::finish`] then reports under `name`.
    pub async fn read(&mut self, context: &mut Context<'_>, name: &str, selector: &Selector, slot: Slot) -> Step<Node> {
        match self.answer(context, selector, slot).await {
            Ok(Ok(value)) => {
                self.size.count(yaml::to_json(&value).to_string().len())?;
                return Ok(value);
            }
            Ok(Err(reason)) => self.missing.push((name.to_owned(), reason)),
            Err(outcome) => return Err(Outcome { message: format!("{name}: {}", outcome.message), ..outcome }),
        }
        Ok(Node::default())
    }

    pub fn finish(self) -> Step<()> {
        if self.missing.is_empty() { Ok(()) } else { Err(Outcome::waiting_for_values(self.missing)) }
    }

    /// The value, or why there is none yet.
    async fn answer(
        &mut self,
        context: &mut Context<'_>,
        selector: &Selector,
        slot: Slot,
    ) -> Step<Result<Node, String>> {
        let kinds = context.controller.discovery.candidates(selector.api_version.as_deref(), &selector.kind).await;
        let kind = match &kinds.map_err(|error| own_failure(&error, "discover the cluster's kinds"))?[..] {
            [] => return Ok(Err(format!("the cluster has no kind {}", selector.kind))),
            [only] => only.clone(),
            several => {
                let groups = listed(several.iter().map(Kind::group));
                return Err(Outcome::invalid(format!("{groups} each have a {}; add `apiVersion`", selector.kind)));
            }
        };
        let home = context.key.namespace.clone();
        let found = self.fetch(context, selector, kind).await?;
        let source = match found.iter().filter(|found| selector.matches(found, Some(&home))).collect::<Vec<_>>()[..] {
            [] => return Ok(Err(format!("there is no {selector}"))),
            [only] => only,
            ref several => return Err(blocked(&resolve::several_matches(selector, several))),
        };
        let mut manifest = source.node.clone();
        secret::restrict(&mut manifest, Exposure::Secret);
        let subject = Subject { identity: &source.identity, manifest: &manifest, observed: None };
        Ok(match resolve::read(selector, slot, &subject).map_err(|problem| blocked(&problem))? {
            Answer::Known(mut value) => {
                secret::restrict(&mut value, Exposure::Secret);
                Ok(value)
            }
            Answer::Missing(reason) => Err(reason.message().to_owned()),
            Answer::RuntimeOnly => Err(format!("{} has no such value", source.identity)),
        })
    }

    async fn fetch(&mut self, context: &mut Context<'_>, selector: &Selector, kind: Kind) -> Step<Vec<Resource>> {
        let namespace = selector.namespace.as_ref().unwrap_or(&context.key.namespace);
        let address = selector.name.as_ref().map(|name| Address::new(kind.clone(), namespace, name));
        let query =
            address.as_ref().map_or_else(|| Query::labelled(&kind, namespace, &selector.labels), Address::query);
        if let Some((_, found)) = self.fetched.iter().find(|(earlier, _)| *earlier == query) {
            return Ok(found.clone());
        }
        let objects = match &address {
            Some(address) => Vec::from_iter(self.account.get(address).await?),
            None => {
                let what = format!("{} in {namespace}", kind.plural);
                self.account.api.list_some(&query).await.map_err(|error| self.account.failure(&error, "list", what))?
            }
        };
        context.observe(Topic::Objects(query.clone()), &objects, true);
        let found: Vec<_> = objects.iter().map(|object| source_from(object, &kind)).collect();
        self.fetched.push((query, found.clone()));
        Ok(found)
    }
}

fn source_from(object: &Json, kind: &Kind) -> Resource {
    let mut node = with_type(object, kind);
    node.make_map().slot("metadata").make_map().remove("managedFields");
    Resource::new(node)
}

/// Blocked and not Invalid, since a change to the selected object may solve the problem.
fn blocked(problem: &Diagnostic) -> Outcome {
    let hint = problem.hint().map(|hint| format!("; {hint}")).unwrap_or_default();
    Outcome::new(State::Blocked, format!("{}{hint}", problem.message()))
}
