//! Reads the everyday part of YAML straight into trees, several times faster than the scanner gives tokens.
//!
//! It reports nothing: at anchors, tags, tabs, folded blocks or any fault it gives up, and the full reader starts over.
//! What it does read equals that reader's result, origins included. Tests and the `yaml` fuzz target hold it to that.

mod cursor;
mod scalars;

use self::cursor::Cursor;
use self::scalars::Scalar;
use super::keys;
use super::node::{Entry, Map, Node, Value};
use super::notation::Style;
use super::stream::{Document, ParseOptions, Stream};
use crate::diagnostic::{FileName, Origin};
use crate::limits::NESTING;

pub(super) fn parse(file: FileName, text: &str, options: ParseOptions) -> Option<Stream> {
    let cursor = Cursor::new(file, text, options.comments).filter(|_| !options.strict)?;
    let mut reader = Reader { cursor, options, items: Vec::new(), entries: Vec::new(), levels_left: NESTING.get() };
    let documents = reader.documents()?;
    Some(Stream { documents, comments: reader.cursor.into_comments(), ..Stream::default() })
}

/// Each method that reads a block leaves the cursor at the content after it.
struct Reader<'a> {
    cursor: Cursor<'a>,
    options: ParseOptions,
    /// The children of all open collections, so that each is allocated once, at its final size.
    items: Vec<Node>,
    entries: Vec<Entry>,
    levels_left: usize,
}

impl<'a> Reader<'a> {
    fn documents(&mut self) -> Option<Vec<Document>> {
        let mut documents = Vec::new();
        self.cursor.skip_to_content();
        while !self.cursor.is_at_end() {
            let origin = self.cursor.origin();
            let explicit = self.cursor.eat_document_start();
            if explicit {
                self.cursor.finish_line()?;
            }
            let root = if self.cursor.column().is_some() { self.block(None)? } else { null(origin) };
            if self.cursor.column().is_some() {
                return None;
            }
            documents.push(Document { root, origin, explicit });
        }
        Some(documents)
    }

    /// What starts a line or follows a dash. `parent` is the column of the collection around it.
    fn block(&mut self, parent: Option<usize>) -> Option<Node> {
        let (origin, column) = (self.cursor.origin(), self.cursor.column()?);
        if self.cursor.is_at_dash() {
            return self.nested(origin, |reader| reader.list(column));
        }
        if matches!(self.cursor.peek(), b'[' | b'{' | b'|') {
            return self.value(parent?);
        }
        let scalar = self.cursor.scalar(false)?;
        match self.cursor.is_at_colon() {
            true => self.nested(origin, |reader| reader.map(column, scalar)),
            false => self.cursor.finish_scalar(scalar, parent?),
        }
    }

    /// What may follow a key on its line.
    fn value(&mut self, parent: usize) -> Option<Node> {
        match self.cursor.peek() {
            b'|' => self.cursor.literal(parent),
            b'[' | b'{' => self.flow().and_then(|node| self.cursor.finish_line().map(|()| node)),
            _ => self.cursor.scalar(false).and_then(|scalar| self.cursor.finish_scalar(scalar, parent)),
        }
    }

    fn nested(&mut self, origin: Origin, read: impl FnOnce(&mut Self) -> Option<Value>) -> Option<Node> {
        self.levels_left = self.levels_left.checked_sub(1)?;
        let value = read(self)?;
        self.levels_left += 1;
        Some(Node::new(value, origin))
    }

    fn list(&mut self, column: usize) -> Option<Value> {
        let start = self.items.len();
        while self.cursor.column() == Some(column) && self.cursor.is_at_dash() {
            let dash = self.cursor.skip_indicator();
            // An item that starts on a later line is rare, and left to the full reader.
            if self.cursor.is_at_line_end() {
                return None;
            }
            let mut item = self.block(Some(column))?;
            item.start_at(dash);
            self.items.push(item);
        }
        (self.cursor.column() <= Some(column)).then(|| self.items.drain(start..).collect::<Vec<_>>().into())
    }

    fn map(&mut self, column: usize, mut key: Scalar<'a>) -> Option<Value> {
        let start = self.entries.len();
        loop {
            let entry = Entry { key: key.into_key()?, value: self.value_of_key(column)? };
            self.entries.push(entry);
            if self.cursor.column() < Some(column) {
                return self.finish_map(start);
            }
            let is_aligned = self.cursor.column() == Some(column);
            key = self.cursor.scalar(false).filter(|_| is_aligned && self.cursor.is_at_colon())?;
        }
    }

    fn value_of_key(&mut self, column: usize) -> Option<Node> {
        let colon = self.cursor.skip_indicator();
        if !self.cursor.is_at_line_end() {
            return self.value(column);
        }
        self.cursor.finish_line()?;
        match self.cursor.column() {
            Some(next) if next > column || (next == column && self.cursor.is_at_dash()) => self.block(Some(column)),
            _ => Some(null(colon)),
        }
    }

    fn finish_map(&mut self, start: usize) -> Option<Value> {
        let entries = keys::settle(self.entries.drain(start..).collect(), &[], self.options.duplicates).ok()?;
        Some(Map::from(entries).into())
    }

    /// A value in brackets, or inside them. It must end on its line.
    fn flow(&mut self) -> Option<Node> {
        let origin = self.cursor.origin();
        let collection = match self.cursor.peek() {
            b'[' => self.nested(origin, |reader| {
                let start = reader.items.len();
                reader.elements(b']', |reader| reader.flow().map(|item| reader.items.push(item)))?;
                Some(reader.items.drain(start..).collect::<Vec<_>>().into())
            }),
            b'{' => self.nested(origin, |reader| {
                let start = reader.entries.len();
                reader.elements(b'}', Self::flow_entry)?;
                reader.finish_map(start)
            }),
            _ => return self.cursor.scalar(true).map(Scalar::into_node),
        };
        collection.map(|node| node.styled(Style::Flow))
    }

    fn flow_entry(&mut self) -> Option<()> {
        let key = self.cursor.scalar(true).filter(|_| self.cursor.is_at_colon())?.into_key()?;
        self.cursor.skip_indicator();
        let value = self.flow()?;
        self.entries.push(Entry { key, value });
        Some(())
    }

    fn elements(&mut self, closing: u8, mut element: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.cursor.skip_indicator();
        while self.cursor.peek() != closing {
            element(self)?;
            match self.cursor.peek() {
                b',' => drop(self.cursor.skip_indicator()),
                other if other == closing => {}
                _ => return None,
            }
        }
        self.cursor.skip_indicator();
        Some(())
    }
}

fn null(origin: Origin) -> Node {
    Node::plain("", origin)
}
