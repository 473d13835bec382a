//! The graphic attributes and the hyperlink in force, kept as the pieces of the text that set them.

use super::escapes::{BEL, CSI, ESC, ST};

const SEMICOLON: u16 = b';' as u16;
const COLON: u16 = b':' as u16;

/// Attributes that are set independently of each other.
#[derive(Clone, Copy)]
enum Attribute {
    Bold,
    Dim,
    Italic,
    Underline,
    Blink,
    Inverse,
    Hidden,
    Strike,
    Font,
    Frame,
    Overline,
    Script,
    Foreground,
    Background,
    UnderlineColour,
}

#[derive(Default)]
pub struct Style<'text> {
    /// The parameters that set each attribute.
    parameters: [&'text [u16]; Attribute::UnderlineColour as usize + 1],
    /// One bit for each attribute that is on.
    active: u16,
    /// The whole escape that opened the hyperlink.
    link: Option<&'text [u16]>,
}

impl<'text> Style<'text> {
    /// Follows a finished escape. Returns false for one that is neither a style nor a hyperlink.
    pub fn apply(&mut self, escape: &'text [u16]) -> bool {
        match escape {
            // ESC [ … m
            [ESC, 0x5b, list @ .., 0x6d] | [CSI, list @ .., 0x6d]
                if list.iter().all(|unit| (0x30..=SEMICOLON).contains(unit)) =>
            {
                self.apply_parameters(list)
            }
            // ESC ] 8 ; options ; address terminator
            [ESC, 0x5d, 0x38, SEMICOLON, rest @ ..] => {
                let address = rest.splitn(2, |&unit| unit == SEMICOLON).nth(1);
                self.link = address.filter(|address| !matches!(address, [BEL | ST | ESC, ..])).map(|_| escape);
            }
            _ => return false,
        }
        true
    }

    fn apply_parameters(&mut self, list: &'text [u16]) {
        let end_of = |start: usize| start + list.iter().skip(start).take_while(|&&unit| unit != SEMICOLON).count();
        let mut start = 0;
        while start <= list.len() {
            let mut end = end_of(start);
            let code = leading_number(&list[start..]);
            if matches!(code, 38 | 48 | 58) && !list[start..end].contains(&COLON) {
                let operands = match list.get(end + 1..).map(leading_number) {
                    Some(5) => 2,
                    Some(2) => 4,
                    _ => return,
                };
                end = (0..operands).fold(end, |end, _| end_of(end + 1));
            }
            // A colour that lacks operands would take the next attribute for one when it is reopened.
            let Some(parameter) = list.get(start..end) else { return };
            self.apply_parameter(code, parameter);
            start = end + 1;
        }
    }

    fn apply_parameter(&mut self, code: u16, parameter: &'text [u16]) {
        use Attribute::*;
        let attribute = match code {
            0 => return self.active = 0,
            22 => return self.active &= !(1 << Bold as u16 | 1 << Dim as u16),
            1 => Bold,
            2 => Dim,
            3 | 20 | 23 => Italic,
            4 | 21 | 24 => Underline,
            5 | 6 | 25 => Blink,
            7 | 27 => Inverse,
            8 | 28 => Hidden,
            9 | 29 => Strike,
            10..=19 => Font,
            30..=39 | 90..=97 => Foreground,
            40..=49 | 100..=107 => Background,
            51 | 52 | 54 => Frame,
            53 | 55 => Overline,
            58 | 59 => UnderlineColour,
            73..=75 => Script,
            _ => return,
        } as usize;
        // `4:0` is the underline of no kind.
        if matches!(code, 10 | 23..=29 | 39 | 49 | 54 | 55 | 59 | 75) || parameter == [0x34, COLON, 0x30] {
            self.active &= !(1 << attribute);
        } else {
            self.active |= 1 << attribute;
            self.parameters[attribute] = parameter;
        }
    }

    pub fn open(&self, out: &mut Vec<u16>) {
        if self.active != 0 {
            push_str(out, "\x1b[");
            for (_, parameter) in self.parameters.iter().enumerate().filter(|(bit, _)| self.active >> bit & 1 == 1) {
                out.extend_from_slice(parameter);
                out.push(SEMICOLON);
            }
            out.pop();
            push_str(out, "m");
        }
        out.extend_from_slice(self.link.unwrap_or_default());
    }

    pub fn close(&self, out: &mut Vec<u16>) {
        if let Some(link) = self.link {
            push_str(out, if link.ends_with(&[BEL]) { "\x1b]8;;\x07" } else { "\x1b]8;;\x1b\\" });
        }
        if self.active != 0 {
            push_str(out, "\x1b[0m");
        }
    }
}

fn leading_number(text: &[u16]) -> u16 {
    let digits = text.iter().map_while(|unit| unit.checked_sub(0x30).filter(|digit| *digit < 10));
    digits.fold(0, |number: u16, digit| number.saturating_mul(10).saturating_add(digit))
}

fn push_str(out: &mut Vec<u16>, ascii: &str) {
    out.extend(ascii.bytes().map(u16::from));
}
