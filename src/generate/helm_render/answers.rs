//! Answers a chart's calls for chance, the clock and `lookup`, in one run.

use std::collections::{BTreeMap, BTreeSet};

use chacha20::ChaCha20Rng;
use chacha20::rand_core::{Rng, SeedableRng};
use jiff::Timestamp;

use super::release::Release;
use super::variant::Variant;
use crate::diagnostic::Origin;
use crate::gotemplate::value::{Map, Str, Value, types};
use crate::gotemplate::{Call, Host};
use crate::helm::engine::to_values;
use crate::host::cache_key;
use crate::resource::runtime_resource::Format;
use crate::resource::{FieldPath, Resource, Segment, Selector, Token, TokenSource, secret};
use crate::yaml::{Exposure, Node};

/// A number with at most this many outcomes is tried with each of them.
const FEW_OUTCOMES: u64 = 64;

/// The first is the time of an ordinary run. The second differs from it in every field, and the others lie far from both.
const TIMES: [Timestamp; 4] = [
    Timestamp::constant(1_767_413_106, 111_111_111),
    Timestamp::constant(4_067_696_917, 888_888_888),
    Timestamp::constant(994_939_200, 0),
    Timestamp::constant(2_143_238_399, 555_555_555),
];

/// What a run is for. Calls are known by their position among the run's effects.
#[derive(Clone, Copy)]
pub(super) enum Trial<'a> {
    /// Fixed answers. Whatever depends on them is found by the other trials, and never written.
    Ordinary,
    Traced,
    /// Other answers, for all calls or `only` these. Each `number` from 1 gives different ones.
    Varied {
        number: u64,
        only: Option<&'a [usize]>,
    },
    /// Real chance from this seed, and the real time.
    Real([u8; 32], Timestamp),
    /// These `lookup` calls find an object that has every key.
    Found(&'a [usize]),
    /// All random text is a token, to see where it lands.
    Tokens,
}

/// What a run asked for and was given.
#[derive(Default)]
pub(super) struct Asked {
    pub missed_apis: BTreeSet<String>,
    pub lookups: Vec<Selector>,
    /// By call.
    pub generated: BTreeMap<usize, Token>,
    /// The tokens for the secret fields of facts, each with its value if that may be written.
    pub looked_up: Vec<(Token, Option<String>)>,
    draws: BTreeMap<usize, Draws>,
}

struct Draws {
    random: ChaCha20Rng,
    /// How many results they could have had, as far as that can be counted.
    outcomes: u64,
}

impl Asked {
    /// How many [`Trial::Varied`] runs it takes to see whether a call for chance matters.
    pub fn trials_for(&self, call: usize) -> u64 {
        match self.draws.get(&call).map_or(1, |draws| draws.outcomes) {
            few @ ..=FEW_OUTCOMES => few + 1,
            ..=0xFFFF_FFFF => 3,
            _ => 1,
        }
    }
}

pub(super) const CLOCK_TRIALS: u64 = TIMES.len() as u64 - 1;

pub(super) struct Answers<'a> {
    release: &'a Release<'a>,
    variant: &'a Variant<'a>,
    trial: Trial<'a>,
    generated: &'a BTreeMap<usize, Token>,
    /// The maps of [`Trial::Found`], each with whether its values are text.
    made_up: Vec<(Map, bool)>,
    pub asked: Asked,
}

impl<'a> Answers<'a> {
    pub fn new(
        release: &'a Release<'a>,
        variant: &'a Variant<'a>,
        trial: Trial<'a>,
        generated: &'a BTreeMap<usize, Token>,
    ) -> Self {
        Self { release, variant, trial, generated, made_up: Vec::new(), asked: Asked::default() }
    }

    fn variation(&self, call: Call) -> u64 {
        match self.trial {
            Trial::Varied { number, only } if only.is_none_or(|only| only.contains(&call.index)) => number,
            _ => 0,
        }
    }

    fn made_up_map(&mut self, holds_text: bool) -> Map {
        let map = Map::from_fields([("parbake", secret::encode("found").into())]);
        self.made_up.push((map.clone(), holds_text));
        map
    }

    /// A fact as the API server would give it, with a token for each field that must not be shown.
    fn with_tokens(&mut self, fact: &Resource) -> Node {
        let mut object = fact.node.clone();
        if fact.identity.is_secret() {
            let plain = object.make_map().remove("stringData");
            for (key, value) in plain.iter().filter_map(Node::as_map).flat_map(|map| map.iter()) {
                object
                    .set_at(&["data", key], value.with_value(secret::encode(&value.scalar_text().unwrap_or_default())));
            }
        }
        self.replace_secrets(fact, &mut object, &mut Vec::new(), Exposure::Open);
        object
    }

    fn replace_secrets(&mut self, fact: &Resource, node: &mut Node, path: &mut Vec<Segment>, above: Exposure) {
        let exposure = above.max(node.exposure);
        if node.is_collection() {
            let mut segments = Segment::children(node).map(|(segment, _)| segment).collect::<Vec<_>>().into_iter();
            return node.for_each_child(|child| {
                path.extend(segments.next());
                self.replace_secrets(fact, child, path, exposure);
                path.pop();
            });
        }
        if exposure < Exposure::Secret {
            return;
        }
        let path = FieldPath(path.clone());
        let is_encoded = fact.identity.is_secret() && path.starts_with(&["data"]);
        let text = node.scalar_text().filter(|_| exposure == Exposure::Secret).map(String::from);
        let value = if is_encoded { text.and_then(|text| secret::decode_text(&text)) } else { text };
        let (release, origin) = (&self.release.resource.identity, self.release.resource.origin());
        let seed = format!("{} lookup {} {path}", release.key(), fact.identity.key());
        let selector = Selector {
            api_version: Some(fact.api_version.clone()),
            namespace: fact.identity.namespace.clone(),
            path: Some(path),
            origin,
            ..Selector::named(&fact.identity.kind, &fact.identity.name)
        };
        let (home, found) = (release.namespace.as_deref().map(str::to_owned), Some(Box::new(fact.clone())));
        let token = Token::new(&seed, TokenSource::Selected { selector, home, found }, origin, self.variant.extra);
        *node = if is_encoded { secret::encode(&token.text) } else { token.text.clone() }.into();
        if self.asked.looked_up.iter().all(|(known, _)| known.text != token.text) {
            self.asked.looked_up.push((token, value));
        }
    }
}

impl Host for Answers<'_> {
    fn below(&mut self, call: Call, bound: u64) -> u64 {
        let (number, real) =
            (self.variation(call), if let Trial::Real(seed, _) = self.trial { Some(seed) } else { None });
        let draws = self.asked.draws.entry(call.index).or_insert_with(|| {
            let seed = cache_key([&real.unwrap_or_default()[..], &(call.index as u64).to_le_bytes()]);
            Draws { random: ChaCha20Rng::from_seed(seed), outcomes: 1 }
        });
        draws.outcomes = draws.outcomes.saturating_mul(bound);
        match (call.function, number) {
            _ if real.is_some() => draws.random.next_u64() % bound,
            // A number is often compared with a threshold, so both ends come first.
            ("randInt", 0) => 0,
            ("randInt", 1) => bound - 1,
            // Then each outcome in turn, out of step with the next call.
            ("randInt", _) if bound <= FEW_OUTCOMES => (number + call.index as u64) % bound,
            _ => (draws.random.next_u64() % bound).wrapping_add(number) % bound,
        }
    }

    fn token(&mut self, call: Call, length: usize) -> Option<String> {
        let token = match self.trial {
            Trial::Tokens => {
                let format = match call.function {
                    "randAlpha" => Some(Format::Letters),
                    "randNumeric" => Some(Format::Digits),
                    "uuidv4" => Some(Format::Uuid),
                    _ => None,
                };
                let name = call.index.to_string();
                Token::new(&name, TokenSource::generated(&name, length, format), Origin::NONE, 0)
            }
            _ => self.generated.get(&call.index)?.clone(),
        };
        Some(self.asked.generated.entry(call.index).or_insert(token).text.clone())
    }

    fn is_real(&self) -> bool {
        matches!(self.trial, Trial::Real(..))
    }

    fn now(&mut self, call: Call) -> Timestamp {
        match self.trial {
            Trial::Real(_, now) => now,
            _ => TIMES[self.variation(call).min(CLOCK_TRIALS) as usize],
        }
    }

    fn lookup(&mut self, call: Call, keys: &[&str]) -> Result<Map, String> {
        let &[api_version, kind, namespace, name] = keys else { return Ok(Map::new()) };
        let given = |text: &str| (!text.is_empty()).then(|| text.into());
        let selector = Selector {
            api_version: given(api_version),
            kind: kind.into(),
            namespace: given(namespace),
            name: given(name),
            origin: self.release.resource.origin(),
            ..Selector::default()
        };
        self.asked.lookups.push(selector.clone());
        if matches!(self.trial, Trial::Found(calls) if calls.contains(&call.index)) {
            return Ok(self.made_up_map(false));
        }
        if !self.variant.spec.lookup {
            return Ok(Map::new());
        }
        // As on the server, a namespace means nothing to an object that has none, and only a list spans them all.
        let is_there = |fact: &Resource| match fact.identity.namespace.as_deref() {
            Some(own) => own == namespace || (namespace.is_empty() && name.is_empty()),
            None => true,
        };
        let is_wanted = |fact: &&Resource| {
            selector.matches_type(fact) && is_there(fact) && (name.is_empty() || fact.identity.name == name)
        };
        let mut facts: Vec<_> = self.release.request.evaluation.context.catalog.facts().filter(is_wanted).collect();
        facts.sort_by_key(|fact| &fact.identity);
        let mut objects: Vec<_> = facts.into_iter().map(|fact| self.with_tokens(fact)).collect();
        let answer = match name {
            "" => Node::map([
                ("apiVersion", api_version.into()),
                ("kind", format!("{kind}List").into()),
                ("items", objects.into()),
            ]),
            _ => objects.pop().unwrap_or_else(|| Node::map([])),
        };
        to_values(&answer, &|_| true).map_err(|problem| problem.0.message)
    }

    fn make_up(&mut self, map: &Map, key: &Str) -> Option<Value> {
        let (_, holds_text) = self.made_up.iter().find(|(known, _)| known.identity() == map.identity())?;
        Some(match &**key {
            _ if *holds_text => secret::encode("found").into(),
            b"items" => types::SLICE.list([self.made_up_map(false)]),
            other => self.made_up_map(matches!(other, b"data" | b"labels" | b"annotations")).into(),
        })
    }

    fn note_absent(&mut self, name: &str) {
        self.asked.missed_apis.insert(name.to_owned());
    }
}
