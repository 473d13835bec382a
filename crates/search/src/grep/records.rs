//! Matches as JSON, and the page of them that a caller asked for.

use serde::Serialize;

/// Consecutive matches of one file.
#[derive(Default)]
pub struct Records {
    /// JSON objects, each followed by a comma.
    json: Vec<u8>,
    ends: Vec<usize>,
    /// Matching lines that a record stands for beyond its own, in count mode.
    pub extra_lines: usize,
    /// Earlier records of the same file came before.
    pub continues_file: bool,
    /// The file has more matches than `maxCountPerFile`.
    pub capped: bool,
}

impl Records {
    pub fn push(&mut self, record: &impl Serialize) {
        serde_json::to_writer(&mut self.json, record).expect("a record is plain data");
        self.json.push(b',');
        self.ends.push(self.json.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Drops the first `count`, which were passed on before.
    pub fn skip(&mut self, count: usize) {
        let last_dropped = self.ends.drain(..count).next_back();
        if let Some(start) = last_dropped {
            self.json.drain(..start);
            self.ends.iter_mut().for_each(|end| *end -= start);
            self.continues_file = true;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.json.len() + size_of_val(self.ends.as_slice())
    }
}

/// Applies `offset` and `maxCount`, and counts what passes.
#[derive(Default)]
pub struct Page {
    to_skip: usize,
    room: usize,
    file_counted: bool,
    pub matches: usize,
    pub files: usize,
    /// A match was seen that did not fit.
    pub overflowed: bool,
    pub capped: bool,
}

impl Page {
    pub fn new(offset: usize, max_count: usize) -> Self {
        Self { to_skip: offset, room: max_count, ..Self::default() }
    }

    /// The JSON of those records that belong on the page.
    pub fn admit<'a>(&mut self, records: &'a Records) -> &'a str {
        let skipped = records.ends.len().min(self.to_skip);
        let taken = (records.ends.len() - skipped).min(self.room);
        self.to_skip -= skipped;
        self.room -= taken;
        self.overflowed |= skipped + taken < records.ends.len();
        self.file_counted &= records.continues_file;
        if taken > 0 {
            self.matches += taken + records.extra_lines;
            self.files += usize::from(!std::mem::replace(&mut self.file_counted, true));
        }
        self.capped |= records.capped && self.file_counted;
        let offset_of = |count: usize| count.checked_sub(1).map_or(0, |last| records.ends[last]);
        std::str::from_utf8(&records.json[offset_of(skipped)..offset_of(skipped + taken)]).expect("JSON is UTF-8")
    }
}
