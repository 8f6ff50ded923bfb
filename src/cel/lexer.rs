//! Splits an expression into tokens.

use super::value::Value;

#[derive(Clone, Debug)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// Without its sign, which decides whether it is in range.
    Integer(u64),
    Literal(Value),
    Mark(&'static str),
    End,
}

/// The longer come first.
const MARKS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "%", "?", ":", ".", ",", "(", ")", "[", "]",
    "{", "}",
];

pub(super) fn tokens(mut rest: &str) -> Result<Vec<Token<'_>>, String> {
    let mut tokens = Vec::new();
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\x0c']);
        if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, next)| next);
            continue;
        }
        let Some(first) = rest.chars().next() else { return Ok(tokens) };
        let word = &rest[..run(rest, |byte| byte.is_ascii_alphanumeric() || byte == b'_')];
        let is_prefix = ["", "r", "b", "br"].iter().any(|prefix| word.eq_ignore_ascii_case(prefix));
        let token;
        (token, rest) = if is_prefix && rest[word.len()..].starts_with(['"', '\'']) {
            quoted(&rest[word.len()..], word.contains(['r', 'R']), word.contains(['b', 'B']))?
        } else if rest.strip_prefix('.').unwrap_or(rest).starts_with(|next: char| next.is_ascii_digit()) {
            number(rest).ok_or("a number is out of range")?
        } else if !word.is_empty() {
            (name(word), &rest[word.len()..])
        } else {
            let mark = MARKS.iter().find(|mark| rest.starts_with(**mark));
            let mark = mark.ok_or_else(|| format!("{first:?} has no meaning here"))?;
            (Token::Mark(mark), &rest[mark.len()..])
        };
        tokens.push(token);
    }
}

/// The length of the start of `text` whose bytes pass `test`.
fn run(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().take_while(|byte| test(*byte)).count()
}

fn name(word: &str) -> Token<'_> {
    match word {
        "true" => Token::Literal(true.into()),
        "false" => Token::Literal(false.into()),
        "null" => Token::Literal(Value::Null),
        "in" => Token::Mark("in"),
        _ => Token::Name(word),
    }
}

fn number(text: &str) -> Option<(Token<'static>, &str)> {
    let digits = |from: usize| run(&text[from..], |byte| byte.is_ascii_digit());
    let (magnitude, rest) = if let Some(hex) = text.strip_prefix("0x") {
        let (hex, rest) = hex.split_at(run(hex, |byte| byte.is_ascii_hexdigit()));
        (u64::from_str_radix(hex, 16).ok()?, rest)
    } else {
        let whole = digits(0);
        let mut end = whole;
        if text[end..].starts_with('.') && digits(end + 1) > 0 {
            end += 1 + digits(end + 1);
        }
        if text[end..].starts_with(['e', 'E']) {
            let power = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
            end = if digits(power) > 0 { power + digits(power) } else { end };
        }
        if end > whole {
            return Some((Token::Literal(Value::Double(text[..end].parse().ok()?)), &text[end..]));
        }
        (text[..end].parse().ok()?, &text[end..])
    };
    Some(match rest.strip_prefix(['u', 'U']) {
        Some(rest) => (Token::Literal(Value::UInt(magnitude)), rest),
        None => (Token::Integer(magnitude), rest),
    })
}

/// `text` starts with a quote.
fn quoted(text: &str, is_raw: bool, is_bytes: bool) -> Result<(Token<'static>, &str), &'static str> {
    let quote = &text[..if text.starts_with("'''") || text.starts_with("\"\"\"") { 3 } else { 1 }];
    let (mut rest, mut content) = (&text[quote.len()..], Vec::new());
    while !rest.starts_with(quote) {
        let next = rest.chars().next().filter(|next| quote.len() == 3 || !matches!(next, '\n' | '\r'));
        let mut next = next.ok_or("a string is not closed")?;
        rest = &rest[next.len_utf8()..];
        if next == '\\' && !is_raw {
            (next, rest) = escape(rest).ok_or("a string has an unknown escape")?;
            if let (true, Ok(byte)) = (is_bytes, u8::try_from(next)) {
                content.push(byte);
                continue;
            }
        }
        content.extend(next.encode_utf8(&mut [0; 4]).as_bytes());
    }
    let value = if is_bytes { Value::Bytes(content.into()) } else { String::from_utf8_lossy(&content).as_ref().into() };
    Ok((Token::Literal(value), &rest[quote.len()..]))
}

/// `text` follows a backslash.
fn escape(text: &str) -> Option<(char, &str)> {
    let coded = |start: usize, length: usize, radix: u32| {
        let digits = text.get(start..start + length).filter(|digits| !digits.starts_with('+'))?;
        Some((char::from_u32(u32::from_str_radix(digits, radix).ok()?)?, &text[start + length..]))
    };
    let plain = match text.chars().next()? {
        'x' | 'X' => return coded(1, 2, 16),
        'u' => return coded(1, 4, 16),
        'U' => return coded(1, 8, 16),
        '0'..='3' => return coded(0, 3, 8),
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        itself @ ('\\' | '\'' | '"' | '`' | '?') => itself,
        _ => return None,
    };
    Some((plain, &text[1..]))
}
