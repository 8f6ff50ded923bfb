//! Upper and lower case, and the styles of names.

use crate::gotemplate::Param::Str;
use crate::gotemplate::runes::{self, is_lower, is_punctuation, is_upper, lower, upper};
use crate::gotemplate::value::Value;
use crate::gotemplate::{Function, function};

pub(super) static FUNCTIONS: &[Function] = &[
    function("upper", &[Str], |_, a| Ok(mapped(&a[0], |_, rune| upper(rune)))),
    function("lower", &[Str], |_, a| Ok(mapped(&a[0], |_, rune| lower(rune)))),
    function("title", &[Str], |_, a| {
        Ok(mapped(&a[0], |before, rune| if separates(before) { runes::title(rune) } else { rune }))
    }),
    function("untitle", &[Str], |_, a| {
        Ok(mapped(&a[0], |before, rune| if before.is_whitespace() { lower(rune) } else { rune }))
    }),
    function("swapcase", &[Str], |_, a| Ok(mapped(&a[0], swap))),
    function("nospace", &[Str], |_, a| Ok(without_spaces(&a[0]))),
    function("initials", &[Str], |_, a| Ok(initials(&a[0]))),
    function("camelcase", &[Str], |_, a| Ok(camel_case(&runes::each(a[0].str()).collect::<Vec<_>>()).into())),
    function("snakecase", &[Str], |_, a| Ok(lower_words(a[0].str(), '_').into())),
    function("kebabcase", &[Str], |_, a| Ok(lower_words(a[0].str(), '-').into())),
];

/// `map` gets each character after the one before it, which at the start is a space.
fn mapped(text: &Value, map: impl Fn(char, char) -> char) -> Value {
    let mut before = ' ';
    runes::each(text.str()).map(|rune| map(std::mem::replace(&mut before, rune), rune)).collect::<String>().into()
}

fn separates(rune: char) -> bool {
    if rune.is_ascii() { !rune.is_ascii_alphanumeric() && rune != '_' } else { rune.is_whitespace() }
}

fn swap(before: char, rune: char) -> char {
    match rune {
        _ if is_lower(rune) && before.is_whitespace() => runes::title(rune),
        _ if is_lower(rune) => upper(rune),
        _ if runes::is_letter(rune) => lower(rune),
        _ => rune,
    }
}

/// Sprig takes each byte for a character here and in `initials`, which garbles what is not ASCII.
fn without_spaces(text: &Value) -> Value {
    let characters = || text.str().iter().copied().map(char::from);
    if characters().any(char::is_whitespace) {
        characters().filter(|rune| !rune.is_whitespace()).collect::<String>().into()
    } else {
        text.clone()
    }
}

fn initials(text: &Value) -> Value {
    let words = text.str().split(|byte| char::from(*byte).is_whitespace());
    words.filter_map(|word| word.first().copied().map(char::from)).collect::<String>().into()
}

fn is_connector(rune: char) -> bool {
    rune == '-' || rune == '_' || rune.is_whitespace()
}

fn camel_case(text: &[char]) -> String {
    let (leading, words) = text.split_at(text.iter().take_while(|rune| is_connector(**rune)).count());
    // Sprig repeats the last connector of a text that has nothing else.
    let mut out: String = leading.iter().chain(leading.last().filter(|_| words.is_empty())).collect();
    let (mut starts_word, mut in_capitals) = (true, false);
    for (at, &rune) in words.iter().enumerate() {
        if is_connector(rune) {
            out.extend(words.get(at + 1).is_none_or(|next| is_connector(*next)).then_some(rune));
        } else {
            in_capitals = is_upper(rune) && (starts_word || in_capitals);
            out.push(if starts_word {
                upper(rune)
            } else if in_capitals {
                lower(rune)
            } else {
                rune
            });
        }
        starts_word = is_connector(rune);
    }
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Connectors,
    Punctuation,
    Capitalized,
    Letters,
    Number,
    Other,
}

fn kind_of(rune: char) -> Word {
    let is_ideograph = matches!(rune, '\u{3400}'..='\u{4D85}' | '\u{4E00}'..='\u{9FCC}' | '\u{20000}'..='\u{2B81D}');
    match rune {
        _ if is_connector(rune) => Word::Connectors,
        _ if is_punctuation(rune) => Word::Punctuation,
        _ if is_upper(rune) => Word::Capitalized,
        _ if runes::is_letter(rune) && !is_ideograph => Word::Letters,
        _ if rune.is_numeric() => Word::Number,
        _ => Word::Other,
    }
}

/// Each word's kind and bytes. A byte that is not UTF-8 belongs to the character after it.
fn words(text: &[u8]) -> Vec<(Word, &[u8])> {
    let (mut characters, mut end) = (Vec::new(), 0);
    for (rune, spelling) in runes::spelled(text) {
        end += spelling.len();
        match characters.last_mut() {
            _ if rune != char::REPLACEMENT_CHARACTER => characters.push((kind_of(rune), rune, end)),
            Some(last) if end == text.len() => last.2 = end,
            None if end == text.len() => characters.push((Word::Other, rune, end)),
            _ => {}
        }
    }
    let (mut words, mut rest, mut start) = (Vec::new(), characters.as_slice(), 0);
    while let [(kind, ..), after @ ..] = rest {
        let run =
            |belongs: &dyn Fn(Word, char) -> bool| after.iter().take_while(|next| belongs(next.0, next.1)).count();
        let more = match (kind, run(&|next, _| next == *kind)) {
            (Word::Capitalized, 0) => run(&|next, _| next == Word::Letters),
            // The last capital of `HTTPServer` starts the next word.
            (Word::Capitalized, capitals) => {
                capitals - usize::from(after.get(capitals).is_some_and(|next| next.0 == Word::Letters))
            }
            (Word::Punctuation, _) => run(&|_, rune| is_punctuation(rune)),
            (_, same) => same,
        };
        words.push((*kind, &text[start..rest[more].2]));
        (start, rest) = (rest[more].2, &after[more..]);
    }
    words
}

fn lower_words(text: &[u8], connector: char) -> Vec<u8> {
    let (words, mut out) = (words(text), Vec::new());
    let kind_at = |at: usize| words.get(at).map(|word| word.0);
    // A number takes the small letters and numbers after it into its word.
    let mut follows_number = false;
    for (at, &(kind, word)) in words.iter().enumerate() {
        follows_number = kind == Word::Number || (follows_number && kind == Word::Letters);
        match kind {
            Word::Connectors | Word::Capitalized => {
                runes::each(word)
                    .for_each(|rune| runes::push(&mut out, if is_connector(rune) { connector } else { lower(rune) }));
            }
            _ => out.extend_from_slice(word),
        }
        let is_joined = match (kind, kind_at(at + 1)) {
            (Word::Connectors | Word::Punctuation, _) | (_, None | Some(Word::Connectors | Word::Punctuation)) => true,
            (_, Some(Word::Letters | Word::Number)) if follows_number => true,
            (_, Some(Word::Number)) => kind_at(at + 2) != Some(Word::Letters),
            _ => false,
        };
        if !is_joined {
            runes::push(&mut out, connector);
        }
    }
    out
}
