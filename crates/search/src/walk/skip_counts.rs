use std::io;

use natives_base::{Code, io_code};

const MAX_ERRORS: usize = 100;

/// What a walk read and what it left out.
#[derive(Default, Debug, Clone, PartialEq)]
pub struct SkipCounts {
    pub searched: u32,
    pub ignored: u32,
    pub hidden: u32,
    pub binary: u32,
    pub special: u32,
    pub too_large: u32,
    pub errors: Vec<(String, Code)>,
}

impl SkipCounts {
    pub fn error(&mut self, path: &str, code: impl Into<Code>) {
        // An ignore file can fail twice: as a source of rules, and as a file to search.
        if self.errors.len() < MAX_ERRORS && self.errors.iter().all(|(known, _)| known != path) {
            self.errors.push((path.to_owned(), code.into()));
        }
    }

    pub fn io_error(&mut self, path: &str, cause: &io::Error) {
        self.error(path, io_code(cause));
    }

    pub fn add(&mut self, other: Self) {
        self.searched += other.searched;
        self.ignored += other.ignored;
        self.hidden += other.hidden;
        self.binary += other.binary;
        self.special += other.special;
        self.too_large += other.too_large;
        for (path, code) in other.errors {
            self.error(&path, code);
        }
    }
}
