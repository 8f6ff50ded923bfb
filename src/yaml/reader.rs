//! The grammar of YAML: builds trees from tokens.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::keys::{self, Duplicates};
use super::node::{Entry, Map, Node, Value};
use super::notation::{self, Notation};
use super::scanner::{Scanner, Style, Token};
use super::stream::{Document, ParseOptions, Stream};
use super::{faults, pasted, scalar};
use crate::diagnostic::{Diagnostic, FileName, Origin, closest};
use crate::limits::{EXPANSION, NESTING};

/// A long string counts as one more node for each run of this many bytes.
const BYTES_PER_NODE: usize = 64;
const CORE_TAGS: &str = "tag:yaml.org,2002:";

struct Anchored {
    node: Node,
    size: usize,
    height: usize,
}

/// What may stand before a value.
#[derive(Default)]
struct Properties<'a> {
    anchor: Option<&'a str>,
    tag: Option<String>,
}

/// Where a value stands.
#[derive(Clone, Copy)]
enum Place {
    /// In a block map, where the dashes of a list need no indentation of their own.
    BlockMap,
    Elsewhere,
}

struct Reader<'a> {
    tokens: Scanner<'a>,
    options: ParseOptions,
    may_have_false_spaces: bool,
    /// An anchor whose value is still being read is `None`.
    anchors: FxHashMap<&'a str, Option<Anchored>>,
    tag_prefixes: FxHashMap<&'a str, Cow<'a, str>>,
    /// The children of all open collections, so that each is allocated once, at its final size.
    items: Vec<Node>,
    entries: Vec<Entry>,
    depth: usize,
    /// The greatest depth reached since the innermost open anchor.
    deepest: usize,
    nodes: usize,
    aliased_nodes: usize,
    separator_lines: FxHashMap<Origin, u32>,
}

pub(super) fn parse(file: FileName, text: &str, options: ParseOptions) -> Result<Stream, Diagnostic> {
    let mut reader = Reader {
        tokens: Scanner::new(file, text, options.comments),
        options,
        may_have_false_spaces: options.authored && !text.is_ascii(),
        anchors: FxHashMap::default(),
        tag_prefixes: FxHashMap::default(),
        items: Vec::new(),
        entries: Vec::new(),
        depth: 0,
        deepest: 0,
        nodes: 0,
        aliased_nodes: 0,
        separator_lines: FxHashMap::default(),
    };
    let documents = reader.documents()?;
    Ok(Stream { documents, comments: reader.tokens.into_comments(), separator_lines: reader.separator_lines })
}

impl<'a> Reader<'a> {
    fn documents(&mut self) -> Result<Vec<Document>, Diagnostic> {
        let mut documents = Vec::new();
        loop {
            match &self.tokens.next {
                Token::StreamEnd => return Ok(documents),
                Token::StreamStart | Token::DocumentEnd | Token::VersionDirective => drop(self.tokens.take()?),
                Token::TagDirective { handle, prefix } => {
                    self.tag_prefixes.insert(*handle, prefix.clone());
                    self.tokens.take()?;
                }
                _ => documents.push(self.document()?),
            }
        }
    }

    fn document(&mut self) -> Result<Document, Diagnostic> {
        let explicit = matches!(self.tokens.next, Token::DocumentStart);
        let origin = if explicit { self.tokens.skip()? } else { self.tokens.origin() };
        let root = self.node(Place::Elsewhere, origin)?;
        // Clearing them instead would cost each document the time of the largest before it.
        (self.anchors, self.tag_prefixes) = Default::default();
        match self.tokens.next {
            Token::StreamEnd
            | Token::DocumentStart
            | Token::DocumentEnd
            | Token::VersionDirective
            | Token::TagDirective { .. } => Ok(Document { root, origin, explicit }),
            _ => Err(self.tokens.unexpected(
                "text follows the end of the document",
                "check this line's indentation, or put `---` between documents",
            )),
        }
    }

    /// Reads one value. An omitted one is a null at `indicator`.
    fn node(&mut self, place: Place, indicator: Origin) -> Result<Node, Diagnostic> {
        match self.tokens.next {
            Token::Alias(..) => self.alias(),
            Token::Anchor(..) | Token::Tag { .. } => self.node_with_properties(place),
            _ => self.content(place, indicator, None),
        }
    }

    fn node_with_properties(&mut self, place: Place) -> Result<Node, Diagnostic> {
        let origin = self.tokens.origin();
        let Properties { anchor, tag } = self.properties()?;
        let Some(name) = anchor else { return self.content(place, origin, tag.as_deref()) };
        self.anchors.insert(name, None);
        let (nodes_before, deepest_before) = (self.nodes, std::mem::replace(&mut self.deepest, self.depth));
        let node = self.content(place, origin, tag.as_deref())?;
        let anchored =
            Anchored { node: node.clone(), size: self.nodes - nodes_before, height: self.deepest - self.depth };
        self.deepest = self.deepest.max(deepest_before);
        // The same name may have been defined again inside, and the later definition holds.
        self.anchors.entry(name).or_default().get_or_insert(anchored);
        Ok(node)
    }

    fn properties(&mut self) -> Result<Properties<'a>, Diagnostic> {
        let mut properties = Properties::default();
        loop {
            match &self.tokens.next {
                Token::Anchor(name) if properties.anchor.is_none() => properties.anchor = Some(*name),
                Token::Tag { handle, suffix } if properties.tag.is_none() => {
                    let prefix = match (self.tag_prefixes.get(handle), *handle) {
                        (Some(prefix), _) => &**prefix,
                        (None, "!!") => CORE_TAGS,
                        (None, "" | "!") => *handle,
                        (None, _) => {
                            let hint = "put a value that starts with `!` in quotes";
                            return Err(self.tokens.unexpected("a tag uses a handle that no %TAG declares", hint));
                        }
                    };
                    properties.tag = Some(format!("{prefix}{suffix}"));
                }
                _ => return Ok(properties),
            }
            self.tokens.take()?;
        }
    }

    fn alias(&mut self) -> Result<Node, Diagnostic> {
        let origin = self.tokens.origin();
        let Token::Alias(name) = self.tokens.take()? else { return Ok(Node::new(Value::Null, origin)) };
        let anchored = match self.anchors.get(name) {
            Some(Some(anchored)) => anchored,
            Some(None) => return Err(faults::circular_alias(origin, name)),
            None => return Err(faults::unknown_alias(origin, closest(name, self.anchors.keys().copied()))),
        };
        self.nodes += anchored.size;
        self.aliased_nodes += anchored.size;
        self.deepest = self.deepest.max(self.depth + anchored.height);
        if self.aliased_nodes > EXPANSION.get() {
            return Err(faults::too_many_aliased(origin));
        }
        if self.deepest > NESTING.get() {
            return Err(faults::too_deep(origin));
        }
        let mut node = anchored.node.clone();
        node.origin = origin;
        if let Notation::Literal { .. } = node.notation.get() {
            node = node.styled(notation::Style::Quoted);
        }
        Ok(node)
    }

    fn content(&mut self, place: Place, indicator: Origin, tag: Option<&str>) -> Result<Node, Diagnostic> {
        let origin = self.tokens.origin();
        self.nodes += 1;
        let is_flow = matches!(self.tokens.next, Token::FlowMapStart | Token::FlowListStart);
        let read = match (&self.tokens.next, place) {
            (Token::Scalar(..), _) => {
                let Token::Scalar(value, style) = self.tokens.take()? else { return Ok(Node::default()) };
                self.nodes += value.len() / BYTES_PER_NODE;
                if self.may_have_false_spaces && style == Style::Plain {
                    let is_after_key =
                        matches!(place, Place::BlockMap) && indicator.line == origin.line && indicator != origin;
                    if !is_after_key
                        && let Some(fault) = pasted::fault_in_scalar(&value, self.tokens.next == Token::Colon, origin)
                    {
                        return Err(fault);
                    }
                }
                let node = self.scalar(&value, style, tag, origin)?;
                let is_block = matches!(style, Style::Literal | Style::Folded);
                return Ok(if is_block { placed_as_block(node, &value, style, indicator) } else { node });
            }
            (Token::BlockMapStart, _) => Self::block_map,
            (Token::BlockListStart, _) => Self::indented_list,
            (Token::Dash, Place::BlockMap) => Self::block_items,
            (Token::FlowMapStart, _) => Self::flow_map,
            (Token::FlowListStart, _) => Self::flow_list,
            _ => return self.scalar("", Style::Plain, tag, indicator),
        };
        self.descend(origin)?;
        let value = read(self, origin)?;
        self.depth -= 1;
        let node = Node::new(value, origin);
        Ok(if is_flow { node.styled(notation::Style::Flow) } else { node })
    }

    /// Enters the list or map that starts at `origin`.
    fn descend(&mut self, origin: Origin) -> Result<(), Diagnostic> {
        self.depth += 1;
        self.deepest = self.deepest.max(self.depth);
        if self.depth > NESTING.get() { Err(faults::too_deep(origin)) } else { Ok(()) }
    }

    fn scalar(&self, text: &str, style: Style, tag: Option<&str>, origin: Origin) -> Result<Node, Diagnostic> {
        let resolved = match tag.map(|tag| tag.strip_prefix(CORE_TAGS)) {
            Some(Some(tag)) => Some(scalar::resolve_tagged(tag, text).ok_or_else(|| faults::wrong_tag(origin, tag))?),
            None if style == Style::Plain => {
                if let Some(objection) = self.options.strict.then(|| scalar::strict_objection(text)).flatten() {
                    return Err(faults::not_strict(origin, objection));
                }
                scalar::resolve(text)
            }
            Some(None) | None => None,
        };
        Ok(match resolved {
            Some(value) => Node::spelled(value, text, origin),
            None => Node::new(text, origin).styled(match style {
                Style::Plain => notation::Style::Usual,
                Style::Folded => notation::Style::Folded,
                _ => notation::Style::Quoted,
            }),
        })
    }

    fn indented_list(&mut self, opening: Origin) -> Result<Value, Diagnostic> {
        self.tokens.take()?;
        let list = self.block_items(opening)?;
        self.end_block("expected the next `- ` of the list")?;
        Ok(list)
    }

    fn block_items(&mut self, _opening: Origin) -> Result<Value, Diagnostic> {
        let start = self.items.len();
        while matches!(self.tokens.next, Token::Dash) {
            let dash = self.tokens.skip()?;
            let mut item = self.node(Place::Elsewhere, dash)?;
            item.start_at(dash);
            self.items.push(item);
        }
        Ok(self.items.drain(start..).collect::<Vec<_>>().into())
    }

    fn block_map(&mut self, _opening: Origin) -> Result<Value, Diagnostic> {
        self.tokens.take()?;
        let (start, mut merged) = (self.entries.len(), Vec::new());
        while matches!(self.tokens.next, Token::Key | Token::Colon) {
            self.entry(Place::BlockMap, start, &mut merged)?;
        }
        self.end_block("expected the next key of the map")?;
        self.finish_map(start, &merged)
    }

    fn end_block(&mut self, expectation: &str) -> Result<(), Diagnostic> {
        match self.tokens.next {
            Token::BlockEnd => self.tokens.take().map(drop),
            _ => Err(self.tokens.unexpected(expectation, faults::ALIGN)),
        }
    }

    fn flow_list(&mut self, opening: Origin) -> Result<Value, Diagnostic> {
        let start = self.items.len();
        self.flow(
            opening,
            |token| matches!(token, Token::FlowListEnd),
            |reader| {
                let separator = reader.tokens.previous_line;
                let item = reader.flow_item()?;
                if reader.options.comments && separator != item.origin.line {
                    reader.separator_lines.insert(item.origin, separator);
                }
                reader.items.push(item);
                Ok(())
            },
        )?;
        Ok(self.items.drain(start..).collect::<Vec<_>>().into())
    }

    fn flow_item(&mut self) -> Result<Node, Diagnostic> {
        let (origin, is_explicit_key) = (self.tokens.origin(), self.tokens.next == Token::Key);
        let (first, merges) = self.key(Place::Elsewhere)?;
        let has_colon = self.tokens.next == Token::Colon && self.tokens.origin().line == origin.line;
        if !is_explicit_key && !has_colon {
            return Ok(first);
        }
        // A single pair is a map without braces.
        let (start, mut merged) = (self.entries.len(), Vec::new());
        self.nodes += 1;
        self.descend(origin)?;
        self.finish_entry(Place::Elsewhere, first, merges.then_some((start, &mut merged)))?;
        self.depth -= 1;
        Ok(Node::new(self.finish_map(start, &merged)?, origin))
    }

    fn flow_map(&mut self, opening: Origin) -> Result<Value, Diagnostic> {
        let (start, mut merged) = (self.entries.len(), Vec::new());
        self.flow(
            opening,
            |token| matches!(token, Token::FlowMapEnd),
            |reader| reader.entry(Place::Elsewhere, start, &mut merged),
        )?;
        self.finish_map(start, &merged)
    }

    /// Reads from an opening bracket to its closing one.
    fn flow(
        &mut self,
        opening: Origin,
        is_end: impl Fn(&Token) -> bool,
        mut element: impl FnMut(&mut Self) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        self.tokens.take()?;
        while !is_end(&self.tokens.next) {
            if matches!(self.tokens.next, Token::Comma) {
                return Err(self.tokens.unexpected("a comma has no value before it", "remove the comma"));
            }
            element(self)?;
            if matches!(self.tokens.next, Token::Comma) {
                self.tokens.take()?;
            } else if !is_end(&self.tokens.next) {
                let hint = "add what is missing, or quote a value that holds brackets or commas";
                let fault = self.tokens.unexpected("expected a comma or a closing bracket", hint);
                return Err(fault.with_note(opening, "the bracket opens here"));
            }
        }
        self.tokens.take().map(drop)
    }

    /// Reads a key and its value into the map whose entries begin at `start`.
    fn entry(&mut self, place: Place, start: usize, merged: &mut Vec<usize>) -> Result<(), Diagnostic> {
        let (key, merges) = self.key(place)?;
        self.finish_entry(place, key, merges.then_some((start, merged)))
    }

    /// Reads a key, and tells whether it is the `<<` that merges maps.
    fn key(&mut self, place: Place) -> Result<(Node, bool), Diagnostic> {
        let origin = self.tokens.origin();
        if self.tokens.next == Token::Key {
            self.tokens.take()?;
        } else if self.tokens.next == Token::Colon {
            return Err(self.tokens.unexpected("a `:` has no key before it", "put the key on the line of its colon"));
        }
        let merges = match &self.tokens.next {
            Token::Scalar(value, Style::Plain) => value == "<<",
            Token::Tag { handle: "!!", suffix } => suffix == "merge",
            _ => false,
        };
        Ok((self.node(place, origin)?, merges))
    }

    /// Reads the value of `key`. For a `<<`, `merge` has the start of the map's entries, and the merged positions.
    fn finish_entry(
        &mut self,
        place: Place,
        key: Node,
        merge: Option<(usize, &mut Vec<usize>)>,
    ) -> Result<(), Diagnostic> {
        if self.options.duplicates == Duplicates::Reject {
            keys::require_scalar(&key)?;
        }
        let value = if matches!(self.tokens.next, Token::Colon) {
            let colon = self.tokens.skip()?;
            self.node(place, colon)?
        } else {
            Node::plain("", key.origin)
        };
        if let Some((start, merged)) = merge {
            let first = self.entries.len() - start;
            self.entries.extend(keys::merged_entries(&value)?);
            merged.extend(first..self.entries.len() - start);
        } else {
            self.entries.push(Entry { key, value });
        }
        Ok(())
    }

    fn finish_map(&mut self, start: usize, merged: &[usize]) -> Result<Value, Diagnostic> {
        let entries = self.entries.drain(start..).collect();
        Ok(Map::from(keys::settle(entries, merged, self.options.duplicates)?).into())
    }
}

/// The scanner places a block at its first line that is not blank, but blank lines before it are text too.
fn placed_as_block(mut node: Node, text: &str, style: Style, indicator: Origin) -> Node {
    let blank_lines = text.bytes().take_while(|byte| *byte == b'\n').count();
    if blank_lines == text.len() {
        node.origin = indicator;
    } else {
        node.origin.line = node.origin.line.saturating_sub(u32::try_from(blank_lines).unwrap_or(0));
    }
    if style == Style::Literal && node.as_str().is_some() {
        node.mark_literal();
    }
    node
}
