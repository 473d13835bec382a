//! The head and the tail of a stream of text.

use std::collections::VecDeque;

use super::plain::Plain;

/// The most that a cut gives up in order to fall at the end of a line.
const MAX_PARTIAL_LINE_BYTES: usize = 4096;

#[derive(Clone, Copy, Default)]
pub struct CaptureOptions {
    pub max_bytes: usize,
    pub plain: bool,
    pub mark_omitted: bool,
}

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Captured {
    pub text: String,
    /// Where `text` resumes, if a part was omitted.
    pub tail_start: usize,
    pub omitted_bytes: usize,
}

pub struct Capture {
    plain: Option<Plain>,
    ends: Ends,
}

impl Capture {
    pub fn new(options: CaptureOptions) -> Self {
        Self { plain: options.plain.then(Plain::default), ends: Ends { options, ..Ends::default() } }
    }

    pub fn push(&mut self, text: &str) {
        match &mut self.plain {
            Some(plain) => plain.push(text, &mut |settled| self.ends.push(settled)),
            None => self.ends.push(text),
        }
    }

    /// What there is so far.
    pub fn peek(&mut self) -> Captured {
        self.flush();
        self.ends.clone().join()
    }

    /// Takes what there is so far, and goes on empty.
    pub fn finish(&mut self) -> Captured {
        self.flush();
        let empty = Ends { options: self.ends.options, ..Ends::default() };
        std::mem::replace(&mut self.ends, empty).join()
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.ends.options);
    }

    fn flush(&mut self) {
        if let Some(plain) = &mut self.plain {
            plain.flush(&mut |settled| self.ends.push(settled));
        }
    }
}

#[derive(Default, Clone)]
struct Ends {
    options: CaptureOptions,
    head: String,
    /// After a cut it starts with the last omitted byte, which tells whether a line starts there.
    tail: VecDeque<u8>,
    total: usize,
}

impl Ends {
    fn push(&mut self, mut text: &str) {
        let head_is_open = self.total == self.head.len();
        self.total += text.len();
        if head_is_open {
            let (fits, rest) = text.split_at(text.floor_char_boundary(self.options.max_bytes / 2 - self.head.len()));
            self.head.push_str(fits);
            text = rest;
        }
        let room = self.options.max_bytes - self.head.len() + 1;
        let kept = &text.as_bytes()[text.len().saturating_sub(room)..];
        self.tail.drain(..(self.tail.len() + kept.len()).saturating_sub(room));
        self.tail.extend(kept);
    }

    fn join(self) -> Captured {
        let Self { options, head: mut text, mut tail, total } = self;
        let mut tail: &[u8] = tail.make_contiguous();
        if total > options.max_bytes {
            if let Some(partial) = nearby_line_end(text.bytes().rev()) {
                text.truncate(text.len() - partial);
            }
            let is_continuation = |byte: &&u8| **byte & 0xc0 == 0x80;
            let partial = nearby_line_end(tail.iter().copied());
            tail = &tail[1 + partial.unwrap_or_else(|| tail[1..].iter().take_while(is_continuation).count())..];
        }
        let omitted_bytes = total - text.len() - tail.len();
        if omitted_bytes > 0 && options.mark_omitted {
            let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            let unit = if omitted_bytes == 1 { "byte" } else { "bytes" };
            text += &format!("{line_end}[... {omitted_bytes} {unit} omitted ...]\n");
        }
        let tail_start = text.len();
        text += &String::from_utf8_lossy(tail);
        Captured { text, tail_start, omitted_bytes }
    }
}

/// How many of `bytes` come before a line feed, if that leaves a few words and about half of them.
fn nearby_line_end(bytes: impl ExactSizeIterator<Item = u8>) -> Option<usize> {
    let reach = (bytes.len().saturating_sub(8) / 2).min(MAX_PARTIAL_LINE_BYTES);
    bytes.take(reach + 1).position(|byte| byte == b'\n')
}
