//! Line endings. A line ends at LF or CRLF, as for `grep`; a lone CR ends one only in a text that has no LF.

use memchr::memchr_iter;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineEnding {
    Lf,
    Crlf,
    Cr,
    Mixed,
}

impl LineEnding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lf => "lf",
            Self::Crlf => "crlf",
            Self::Cr => "cr",
            Self::Mixed => "mixed",
        }
    }

    /// What a new line gets where no line around it decides.
    pub fn text(self) -> &'static str {
        match self {
            Self::Lf | Self::Mixed => "\n",
            Self::Crlf => "\r\n",
            Self::Cr => "\r",
        }
    }
}

/// Counts the endings of a text that arrives in pieces.
#[derive(Default)]
pub struct EndingCounts {
    pub lf: usize,
    crlf: usize,
    has_cr: bool,
    ends_in_cr: bool,
}

impl EndingCounts {
    pub fn add(&mut self, text: &str) {
        let bytes = text.as_bytes();
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return };
        self.lf += memchr_iter(b'\n', bytes).count();
        self.crlf += usize::from(self.ends_in_cr && first == b'\n');
        self.ends_in_cr = last == b'\r';
        if memchr::memchr(b'\r', bytes).is_some() {
            self.has_cr = true;
            // Sums that fit a byte, with no branch, compile to vector code.
            for (these, next) in bytes.chunks(128).zip(bytes[1..].chunks(128)) {
                let pairs = these.iter().zip(next).map(|(&this, &next)| u8::from((this == b'\r') & (next == b'\n')));
                self.crlf += pairs.sum::<u8>() as usize;
            }
        }
    }

    /// `None` if the text has no ending at all.
    pub fn kind(&self) -> Option<LineEnding> {
        match (self.lf, self.crlf) {
            (0, _) => self.has_cr.then_some(LineEnding::Cr),
            (_, 0) => Some(LineEnding::Lf),
            (lf, crlf) if lf == crlf => Some(LineEnding::Crlf),
            _ => Some(LineEnding::Mixed),
        }
    }
}

pub fn ending_of(text: &str) -> Option<LineEnding> {
    let mut counts = EndingCounts::default();
    counts.add(text);
    counts.kind()
}

/// A line without its LF or CRLF.
pub fn content(line: &str) -> &str {
    line.strip_suffix('\n').map_or(line, |line| line.strip_suffix('\r').unwrap_or(line))
}
