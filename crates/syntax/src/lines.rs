//! Turns offsets in a text into lines and columns.

pub struct Lines<'a> {
    text: &'a str,
    /// Where each line starts.
    starts: Vec<u32>,
    /// The last offset whose column was asked for, and that column. So a file of one long line is counted once.
    last: (usize, usize),
}

impl<'a> Lines<'a> {
    /// Its lines end in `\n`.
    pub fn new(text: &'a str) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        Self { text, starts: std::iter::once(0).chain(after_breaks).collect(), last: (0, 1) }
    }

    /// From 1. The end of the text is on its last line.
    pub fn line(&self, offset: usize) -> usize {
        let offset = offset.min(self.text.len().saturating_sub(1));
        self.starts.partition_point(|start| *start as usize <= offset)
    }

    /// The line of the last character of `range`.
    pub fn last_line(&self, range: &std::ops::Range<usize>) -> usize {
        self.line(range.end.saturating_sub(1).max(range.start))
    }

    /// Where the line that holds `offset` starts.
    pub fn line_start(&self, offset: usize) -> usize {
        self.starts[self.line(offset) - 1] as usize
    }

    /// From 1, in UTF-16 units as in `grep`. It is quick for offsets that rise.
    pub fn column(&mut self, offset: usize) -> usize {
        let start = self.line_start(offset);
        let (from, column) = if (start..=offset).contains(&self.last.0) { self.last } else { (start, 1) };
        self.last = (offset, column + self.text[from..offset].encode_utf16().count());
        self.last.1
    }
}
