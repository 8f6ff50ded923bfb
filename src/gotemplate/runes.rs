//! Go's view of bytes as text: any bytes are a string, and each that is not UTF-8 reads as U+FFFD.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// The first character of `bytes` and its width, which is 0 at the end.
#[inline]
pub(crate) fn first(bytes: &[u8]) -> (char, usize) {
    match bytes.first() {
        None => (char::REPLACEMENT_CHARACTER, 0),
        Some(byte) if byte.is_ascii() => (char::from(*byte), 1),
        Some(_) => {
            let found = bytes[..bytes.len().min(4)].utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
            found.map_or((char::REPLACEMENT_CHARACTER, 1), |rune| (rune, rune.len_utf8()))
        }
    }
}

fn last(bytes: &[u8]) -> (char, usize) {
    let whole = |width: usize| Some(first(&bytes[bytes.len() - width..])).filter(|(rune, _)| rune.len_utf8() == width);
    (1..=bytes.len().min(4))
        .find_map(|width| whole(width).filter(|(_, read)| *read == width))
        .unwrap_or((char::REPLACEMENT_CHARACTER, bytes.len().min(1)))
}

/// Each character with the bytes that spell it.
pub(crate) fn spelled(mut bytes: &[u8]) -> impl Iterator<Item = (char, &[u8])> {
    std::iter::from_fn(move || {
        let (rune, width) = first(bytes);
        let spelling;
        (spelling, bytes) = bytes.split_at(width);
        (width > 0).then_some((rune, spelling))
    })
}

pub(crate) fn each(bytes: &[u8]) -> impl Iterator<Item = char> {
    spelled(bytes).map(|(rune, _)| rune)
}

pub(crate) fn push(out: &mut Vec<u8>, rune: char) {
    out.extend_from_slice(rune.encode_utf8(&mut [0; 4]).as_bytes());
}

pub(crate) fn trim_start(mut bytes: &[u8], unwanted: impl Fn(char) -> bool) -> &[u8] {
    while let (rune, width @ 1..) = first(bytes)
        && unwanted(rune)
    {
        bytes = &bytes[width..];
    }
    bytes
}

pub(crate) fn trim_end(mut bytes: &[u8], unwanted: impl Fn(char) -> bool) -> &[u8] {
    while let (rune, width @ 1..) = last(bytes)
        && unwanted(rune)
    {
        bytes = &bytes[..bytes.len() - width];
    }
    bytes
}

pub(crate) fn trim_space(bytes: &[u8]) -> &[u8] {
    trim_end(trim_start(bytes, char::is_whitespace), char::is_whitespace)
}

/// `text` with `new` for each `old`, which is not empty.
pub(crate) fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut out, mut copied) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text, old) {
        out.extend_from_slice(&text[copied..at]);
        out.extend_from_slice(new);
        copied = at + old.len();
    }
    out.extend_from_slice(&text[copied..]);
    out
}

pub(crate) fn is_letter(rune: char) -> bool {
    use Category::{LowercaseLetter, ModifierLetter, OtherLetter, TitlecaseLetter, UppercaseLetter};
    matches!(
        get_general_category(rune),
        UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter
    )
}

pub(crate) fn is_digit(rune: char) -> bool {
    get_general_category(rune) == Category::DecimalNumber
}

pub(super) fn is_upper(rune: char) -> bool {
    get_general_category(rune) == Category::UppercaseLetter
}

pub(super) fn is_lower(rune: char) -> bool {
    get_general_category(rune) == Category::LowercaseLetter
}

pub(super) fn is_punctuation(rune: char) -> bool {
    get_general_category(rune).abbreviation().starts_with('P')
}

pub(crate) fn is_printable(rune: char) -> bool {
    match rune {
        '\0'..='\x7F' => (' '..='~').contains(&rune),
        _ => !get_general_category(rune).abbreviation().starts_with(['C', 'Z']),
    }
}

/// Go maps one character to one, so `ß` has no upper case.
pub(super) fn upper(rune: char) -> char {
    let mut mapped = rune.to_uppercase();
    match (rune, mapped.len()) {
        (_, 1) => mapped.next().unwrap_or(rune),
        ('\u{1F80}'..='\u{1FAF}', _) => char::from_u32(u32::from(rune) | 8).unwrap_or(rune),
        ('\u{1FB3}' | '\u{1FC3}' | '\u{1FF3}', _) => char::from_u32(u32::from(rune) + 9).unwrap_or(rune),
        _ => rune,
    }
}

pub(super) fn lower(rune: char) -> char {
    rune.to_lowercase().next().unwrap_or(rune)
}

pub(super) fn title(rune: char) -> char {
    match rune {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        '\u{10D0}'..='\u{10FF}' => rune,
        _ => upper(rune),
    }
}
