//! How a scalar was written, in few enough bytes to fit in the padding of a node.

use std::sync::{LazyLock, Mutex, PoisonError};

use ustr::{Ustr, UstrMap};

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Notation {
    #[default]
    Usual,
    /// A number or boolean that was not typed the way it prints, such as `1.10`.
    Spelled(Spelling),
    /// A `|` block, whose text starts this many lines below the node's origin.
    Literal { lines_below: u16, column: u16 },
}

/// A place in the process-wide table of spellings. It is bytes so that it needs no alignment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spelling([u8; 4]);

#[derive(Default)]
struct Table {
    texts: Vec<Ustr>,
    places: UstrMap<u32>,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

impl Spelling {
    pub fn intern(text: &str) -> Option<Self> {
        let text = Ustr::from(text);
        let mut table = TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        let next = u32::try_from(table.texts.len()).ok()?;
        let place = *table.places.entry(text).or_insert(next);
        if place == next {
            table.texts.push(text);
        }
        Some(Self(place.to_le_bytes()))
    }

    pub fn text(self) -> Option<&'static str> {
        let table = TABLE.lock().unwrap_or_else(PoisonError::into_inner);
        table.texts.get(u32::from_le_bytes(self.0) as usize).map(Ustr::as_str)
    }
}
