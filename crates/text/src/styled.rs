//! The scanner. It takes the escapes out of a text, so that layout sees only what is shown, and puts them back.

use std::{borrow::Cow, ops::Range};

use super::{
    escapes,
    graphemes::{self, LF, TAB},
    style::Style,
};

const BYTE_ORDER_MARK: u16 = 0xfeff;

struct Escape<'text> {
    /// The index in the plain text of the unit that follows it.
    at: usize,
    units: &'text [u16],
}

pub struct Styled<'text> {
    pub plain: Cow<'text, [u16]>,
    escapes: Vec<Escape<'text>>,
}

impl<'text> Styled<'text> {
    /// Unfinished escapes are dropped, because they would swallow whatever is printed after them.
    pub fn scan(text: &'text [u16]) -> Self {
        let mut rest = text.strip_prefix(&[BYTE_ORDER_MARK]).unwrap_or(text);
        let mut next = escapes::find(rest);
        if next.is_none() {
            return Self { plain: rest.into(), escapes: Vec::new() };
        }
        let (mut plain, mut found) = (Vec::with_capacity(rest.len()), Vec::with_capacity(16));
        while let Some(start) = next {
            plain.extend_from_slice(&rest[..start]);
            let (length, finished) = escapes::measure(&rest[start..]);
            if finished {
                found.push(Escape { at: plain.len(), units: &rest[start..start + length] });
            }
            rest = &rest[start + length..];
            next = escapes::find(rest);
        }
        plain.extend_from_slice(rest);
        Self { plain: plain.into(), escapes: found }
    }

    /// The plain text with no lone surrogate, and no control character but tabs and line feeds.
    pub fn printable(&self) -> Vec<u16> {
        let (mut out, mut rest) = (Vec::with_capacity(self.plain.len()), &*self.plain);
        while let Some((code, length)) = graphemes::decode(rest) {
            if matches!(rest[0], TAB | LF) || char::from_u32(code).is_some_and(|character| !character.is_control()) {
                out.extend(rest.iter().take(length));
            }
            rest = &rest[length..];
        }
        out
    }

    pub fn painter(&self) -> Painter<'_> {
        let out = Vec::with_capacity(self.plain.len().min(1 << 16) + 256);
        Painter { plain: &self.plain, pending: &self.escapes, style: Style::default(), out }
    }
}

/// Writes parts of the plain text with their escapes, from left to right. Positions index the plain text.
pub struct Painter<'text> {
    plain: &'text [u16],
    pending: &'text [Escape<'text>],
    style: Style<'text>,
    pub out: Vec<u16>,
}

impl<'text> Painter<'text> {
    fn next_before(&mut self, position: usize) -> Option<&'text Escape<'text>> {
        self.pending.first().filter(|escape| escape.at < position)?;
        self.pending.split_off_first()
    }

    /// Passes over the escapes before `position`, keeping only their effect on the style.
    pub fn skip_to(&mut self, position: usize) {
        while let Some(escape) = self.next_before(position) {
            self.style.apply(escape.units);
        }
    }

    /// Opens the style in force at `position`. Styles that change right at a cut are merged, so that none opens
    /// only to close; at the start of a line they stay as they were written.
    pub fn open_at(&mut self, position: usize) {
        if position > 0 && self.plain[position - 1] != LF {
            while let Some(escape) = self.next_before(position + 1) {
                if !self.style.apply(escape.units) {
                    self.out.extend_from_slice(escape.units);
                }
            }
        }
        self.style.open(&mut self.out);
    }

    /// Writes `range`, and the escapes before `escapes_end`, which may lie beyond it.
    pub fn copy(&mut self, Range { mut start, end }: Range<usize>, escapes_end: usize) {
        while let Some(escape) = self.next_before(escapes_end) {
            let stop = escape.at.clamp(start, end);
            self.out.extend_from_slice(&self.plain[start..stop]);
            self.out.extend_from_slice(escape.units);
            self.style.apply(escape.units);
            start = stop;
        }
        self.out.extend_from_slice(&self.plain[start..end]);
    }

    pub fn close(&mut self) {
        self.style.close(&mut self.out);
    }
}
