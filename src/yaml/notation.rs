//! How a scalar was written, in few enough bytes to fit in the padding of a node.

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// What kustomize remembers of a node besides its value. The readers set the first six, and `kustomize` the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Usual,
    /// In quotes, or a `|` block.
    Quoted,
    /// A `>` block.
    Folded,
    /// A null with no text.
    Omitted,
    /// A null written `~`.
    Tilde,
    /// A map or list in brackets.
    Flow,
    /// A string without quotes, though it looks like another type.
    Plain,
    /// Text whose type follows from how it looks when it is written.
    Untyped,
    /// Text in a field whose type cannot hold it.
    Mistyped,
    /// One value in several fields of an object, which all have this number.
    Shared(u16),
}

/// In the order of their numbers in a [`Packed`].
const SIMPLE_STYLES: [Style; 8] = [
    Style::Quoted,
    Style::Folded,
    Style::Omitted,
    Style::Tilde,
    Style::Flow,
    Style::Plain,
    Style::Untyped,
    Style::Mistyped,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Notation {
    Styled(Style),
    /// A number or boolean that was not typed the way it prints, such as `1.10`.
    Source(SourceText),
    /// A `|` block, whose text starts this many lines below the node's origin.
    Literal {
        lines_below: u8,
        column: u8,
    },
}

/// A [`Notation`] in three bytes. The last is a marker, or else all are the number of a source text, where 0 is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Packed([u8; 3]);

const LITERAL: u8 = u8::MAX;
const SIMPLE: u8 = LITERAL - 1;
const SHARED: u8 = LITERAL - 2;
const MOST_TEXTS: u32 = u32::from_le_bytes([0, 0, SHARED, 0]) - 1;

impl From<Notation> for Packed {
    fn from(notation: Notation) -> Self {
        Self(match notation {
            Notation::Styled(Style::Shared(number)) => [number.to_le_bytes()[0], number.to_le_bytes()[1], SHARED],
            Notation::Styled(style) => {
                SIMPLE_STYLES.iter().position(|simple| *simple == style).map_or([0; 3], |at| [at as u8, 0, SIMPLE])
            }
            Notation::Source(SourceText(number)) => {
                let [low, middle, high, _] = number.to_le_bytes();
                [low, middle, high]
            }
            Notation::Literal { lines_below, column } => [lines_below, column, LITERAL],
        })
    }
}

impl Packed {
    pub fn get(self) -> Notation {
        match self.0 {
            [0, 0, 0] => Notation::Styled(Style::Usual),
            [at, _, SIMPLE] => Notation::Styled(SIMPLE_STYLES[usize::from(at)]),
            [low, high, SHARED] => Notation::Styled(Style::Shared(u16::from_le_bytes([low, high]))),
            [lines_below, column, LITERAL] => Notation::Literal { lines_below, column },
            [low, middle, high] => Notation::Source(SourceText(u32::from_le_bytes([low, middle, high, 0]))),
        }
    }
}

/// A place in the process-wide table of source texts, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SourceText(u32);

#[derive(Default)]
struct Table {
    texts: Vec<&'static str>,
    numbers: FxHashMap<&'static str, u32>,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

impl SourceText {
    /// `None` once the table is full.
    pub fn intern(text: &str) -> Option<Self> {
        let mut table = TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(number) = table.numbers.get(text) {
            return Some(Self(*number));
        }
        let number = u32::try_from(table.texts.len() + 1).ok().filter(|number| *number <= MOST_TEXTS)?;
        let text: &'static str = text.to_owned().leak();
        table.texts.push(text);
        table.numbers.insert(text, number);
        Some(Self(number))
    }

    pub fn text(self) -> Option<&'static str> {
        TABLE.lock().unwrap_or_else(PoisonError::into_inner).texts.get(self.0 as usize - 1).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_loses_nothing() {
        let spellings = [1, 256, 65_536, MOST_TEXTS].map(|number| Notation::Source(SourceText(number)));
        let literals =
            [(0, 0), (1, 255), (255, 3)].map(|(lines_below, column)| Notation::Literal { lines_below, column });
        let styles = SIMPLE_STYLES.into_iter().chain([Style::Usual, Style::Shared(0), Style::Shared(u16::MAX)]);
        for notation in spellings.into_iter().chain(literals).chain(styles.map(Notation::Styled)) {
            assert_eq!(Packed::from(notation).get(), notation);
        }
    }
}
