//! What all parts of one call share: its limits, and whether it has missed anything.

use natives_base::Error;

pub const MAX_BYTES: usize = 1 << 20;
/// Text inside backticks, here-documents and wrappers is read again at each level.
const MAX_BYTES_READ: usize = 3 * MAX_BYTES;
const MAX_TOKENS: usize = 20_000;
const MAX_DEPTH: usize = 64;

pub enum Stop {
    /// The text is not bash, or bash reads it in a way that depends on its version or its options.
    Syntax,
    Limit(Error),
}

pub type Result<T = ()> = std::result::Result<T, Stop>;

#[derive(Default)]
pub struct Context {
    pub is_incomplete: bool,
    pub depth: usize,
    bytes: usize,
    tokens: usize,
}

impl Context {
    pub fn count_bytes(&mut self, count: usize) -> Result {
        self.bytes += count;
        within(self.bytes, MAX_BYTES_READ, "bytes, with nested text counted at each level")
    }

    pub fn count_tokens(&mut self, count: usize) -> Result {
        self.tokens += count;
        within(self.tokens, MAX_TOKENS, "words, operators and expansions")
    }

    pub fn descend(&mut self) -> Result {
        self.depth += 1;
        within(self.depth, MAX_DEPTH, "levels of nesting")
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }
}

fn within(count: usize, limit: usize, unit: &str) -> Result {
    if count > limit {
        return Err(Stop::Limit(Error::limit(format!("The command has more than {limit} {unit}"))));
    }
    Ok(())
}
