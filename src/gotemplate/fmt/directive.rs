//! Reads the directives of a `printf` format, and pairs them with arguments.

use super::{Flags, Printer};
use crate::gotemplate::value::Value;
use crate::gotemplate::{Budget, Result, runes};

/// Go's bound on a width or precision.
const MAX_NUMBER: usize = 1_000_000;

pub(in crate::gotemplate) fn printf(format: &[u8], arguments: &[Value], budget: &Budget) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(format.len() + 32);
    let printer = Printer { out: &mut out, budget, flags: Flags::default() };
    let mut reader = Reader { printer, rest: format, arguments, next: 0, is_reordered: false, has_bad_index: false };
    while let Some(at) = memchr::memchr(b'%', reader.rest) {
        reader.printer.out.extend_from_slice(&reader.rest[..at]);
        reader.rest = &reader.rest[at + 1..];
        reader.directive()?;
    }
    reader.printer.out.extend_from_slice(reader.rest);
    reader.unused_arguments()?;
    Ok(out)
}

struct Reader<'a> {
    printer: Printer<'a>,
    rest: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Whether any directive named an argument, as `%[2]s` does.
    is_reordered: bool,
    has_bad_index: bool,
}

impl Reader<'_> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn digits(&mut self) -> Option<usize> {
        let mut number = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest {
            if number > Some(MAX_NUMBER) {
                self.rest = &[];
                return None;
            }
            (number, self.rest) = (Some(number.unwrap_or(0) * 10 + usize::from(digit - b'0')), rest);
        }
        number
    }

    /// Reads `[n]`, and says whether it was there and well formed.
    fn index(&mut self) -> bool {
        if !self.eat(b'[') {
            return false;
        }
        self.is_reordered = true;
        let Some(end) = memchr::memchr(b']', self.rest).filter(|_| self.rest.len() > 1) else {
            self.has_bad_index = true;
            return false;
        };
        let after;
        (self.rest, after) = (&self.rest[..end], &self.rest[end + 1..]);
        let number = self.digits().filter(|_| self.rest.is_empty());
        self.rest = after;
        match number.and_then(|number| number.checked_sub(1)).filter(|at| *at < self.arguments.len()) {
            Some(at) => self.next = at,
            None => self.has_bad_index = true,
        }
        number.is_some()
    }

    /// The argument that a `*` stands for.
    fn starred(&mut self) -> Option<i128> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        argument.wide().filter(|number| number.unsigned_abs() <= MAX_NUMBER as u128)
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::default();
        loop {
            *match self.rest.first() {
                Some(b'#') => &mut flags.sharp,
                Some(b'0') => &mut flags.zero,
                Some(b'+') => &mut flags.plus,
                Some(b'-') => &mut flags.minus,
                Some(b' ') => &mut flags.space,
                _ => break,
            } = true;
            self.rest = &self.rest[1..];
        }
        let mut follows_index = self.index();
        if self.eat(b'*') {
            match self.starred() {
                Some(width) => (flags.width, flags.minus) = (width.unsigned_abs() as usize, flags.minus || width < 0),
                None => self.printer.push("%!(BADWIDTH)"),
            }
            follows_index = false;
        } else if let Some(width) = self.digits() {
            flags.width = width;
            self.has_bad_index |= follows_index;
        }
        if self.rest.len() > 1 && self.eat(b'.') {
            self.has_bad_index |= follows_index;
            follows_index = self.index();
            if self.eat(b'*') {
                flags.precision = self.starred().and_then(|precision| precision.try_into().ok());
                if flags.precision.is_none() {
                    self.printer.push("%!(BADPREC)");
                }
                follows_index = false;
            } else {
                flags.precision = Some(self.digits().unwrap_or(0));
            }
        }
        if !follows_index {
            self.index();
        }
        flags
    }

    fn directive(&mut self) -> Result<()> {
        self.has_bad_index = false;
        let mut flags = self.flags();
        let (verb, width) = runes::first(self.rest);
        self.rest = &self.rest[width..];
        match self.arguments.get(self.next) {
            _ if width == 0 => self.printer.push("%!(NOVERB)"),
            _ if verb == '%' => self.printer.push("%"),
            _ if self.has_bad_index => self.printer.push(&format!("%!{verb}(BADINDEX)")),
            None => self.printer.push(&format!("%!{verb}(MISSING)")),
            Some(argument) => {
                if matches!(verb, 'v' | 'w') {
                    (flags.go_syntax, flags.field_names) =
                        (std::mem::take(&mut flags.sharp), std::mem::take(&mut flags.plus));
                }
                self.printer.flags = flags;
                self.printer.value(argument, verb, 0)?;
                self.next += 1;
            }
        }
        Ok(())
    }

    fn unused_arguments(&mut self) -> Result<()> {
        if self.is_reordered || self.next >= self.arguments.len() {
            return Ok(());
        }
        self.printer.flags = Flags::default();
        for (position, argument) in self.arguments[self.next..].iter().enumerate() {
            self.printer.push(if position == 0 { "%!(EXTRA " } else { ", " });
            if !argument.is_nil() {
                self.printer.push(&format!("{}=", argument.type_name()));
            }
            self.printer.value(argument, 'v', 0)?;
        }
        self.printer.push(")");
        Ok(())
    }
}
