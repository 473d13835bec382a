//! The head and the tail of a stream of text.

use std::collections::VecDeque;

use super::plain::Plain;

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Captured {
    pub text: String,
    /// Where in `text` the omitted part was.
    pub head_bytes: usize,
    pub omitted_bytes: usize,
}

pub struct Capture {
    plain: Option<Plain>,
    ends: Ends,
}

impl Capture {
    pub fn new(limit: usize, plain: bool) -> Self {
        Self { plain: plain.then(Plain::default), ends: Ends { limit, ..Ends::default() } }
    }

    pub fn push(&mut self, text: &str) {
        match &mut self.plain {
            Some(plain) => plain.push(text, &mut |settled| self.ends.push(settled)),
            None => self.ends.push(text),
        }
    }

    /// Takes what there is so far, and goes on empty.
    pub fn finish(&mut self) -> Captured {
        if let Some(plain) = &mut self.plain {
            plain.flush(&mut |settled| self.ends.push(settled));
        }
        let limit = self.ends.limit;
        let Ends { mut head, tail, total, .. } = std::mem::replace(&mut self.ends, Ends { limit, ..Ends::default() });
        let head_bytes = head.len();
        let is_continuation = |byte: &u8| byte & 0xc0 == 0x80;
        let tail = Vec::from(tail);
        head.push_str(&String::from_utf8_lossy(&tail[tail.iter().take_while(|byte| is_continuation(byte)).count()..]));
        Captured { head_bytes, omitted_bytes: total - head.len(), text: head }
    }
}

#[derive(Default)]
struct Ends {
    limit: usize,
    head: String,
    tail: VecDeque<u8>,
    total: usize,
}

impl Ends {
    fn push(&mut self, mut text: &str) {
        let head_is_open = self.total == self.head.len();
        self.total += text.len();
        if head_is_open {
            let (fits, rest) = text.split_at(text.floor_char_boundary(self.limit / 2 - self.head.len()));
            self.head.push_str(fits);
            text = rest;
        }
        let room = self.limit - self.head.len();
        let kept = &text.as_bytes()[text.len().saturating_sub(room)..];
        self.tail.drain(..(self.tail.len() + kept.len()).saturating_sub(room));
        self.tail.extend(kept);
    }
}
