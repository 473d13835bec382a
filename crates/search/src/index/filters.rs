//! The filters of all chunks, stored sideways: a block holds 64 filters of one size, with one word per bit position. A
//! query then reads a few words per block instead of a few cache lines per chunk.

use std::sync::{Arc, Weak};

use natives_base::{CancelToken, Result};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{
    bloom::{FILTER_SIZES, FoldedFilter},
    condition::Condition,
    grams::Alphabet,
    memory::{Charge, MemoryUsage},
};

/// Whole lines of a file, from where the chunk before ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Chunk {
    /// 64 times its block's number, plus its place there.
    pub column: u32,
    pub bytes: u32,
    pub line_breaks: u32,
}

pub type Chunks = SmallVec<[Chunk; 1]>;

impl Chunk {
    fn place(&self) -> (usize, u64) {
        (self.column as usize / 64, 1 << (self.column % 64))
    }
}

/// A file's chunks. Dropping it frees their columns.
pub struct IndexedText {
    pub chunks: Chunks,
    /// The `Table::additions` that it made.
    pub added: u64,
    table: Weak<RwLock<Table>>,
}

impl Drop for IndexedText {
    fn drop(&mut self) {
        if let Some(table) = self.table.upgrade() {
            let mut table = table.write();
            self.chunks.iter().for_each(|chunk| table.release(chunk));
        }
    }
}

/// For each alphabet, the columns whose text is in that one.
pub type Alphabets = [u64; Alphabet::ALL.len()];

pub struct Block {
    pub rows: Box<[u64]>,
    pub alphabets: Alphabets,
    used: u64,
    /// The columns that still hold the bits of an earlier chunk.
    dirty: u64,
    _memory: Charge,
}

#[derive(Default)]
struct Table {
    blocks: Vec<Option<Block>>,
    vacant: Vec<usize>,
    /// For each filter size, the blocks with a free column.
    open: [Vec<usize>; *FILTER_SIZES.end() as usize + 1],
    additions: u64,
}

impl Table {
    fn add(&mut self, filter: &FoldedFilter, usage: &MemoryUsage) -> u32 {
        let bits = filter.words.len() * 64;
        let open = &mut self.open[bits.ilog2() as usize];
        let number = open.pop().or_else(|| self.vacant.pop()).unwrap_or(self.blocks.len());
        if number == self.blocks.len() {
            self.blocks.push(None);
        }
        let block = self.blocks[number].get_or_insert_with(|| Block {
            rows: vec![0; bits].into(),
            alphabets: Alphabets::default(),
            used: 0,
            dirty: 0,
            _memory: usage.charge(bits * 8),
        });
        let column = block.used.trailing_ones();
        if block.dirty & 1 << column != 0 {
            block.rows.iter_mut().for_each(|row| *row &= !block.dirty);
            block.dirty = 0;
        }
        for (rows, word) in block.rows.chunks_exact_mut(64).zip(&filter.words) {
            rows.iter_mut().enumerate().for_each(|(bit, row)| *row |= (word >> bit & 1) << column);
        }
        block.used |= 1 << column;
        block.alphabets = block.alphabets.map(|columns| columns & !(1 << column));
        block.alphabets[filter.alphabet as usize] |= 1 << column;
        if block.used != u64::MAX {
            open.push(number);
        }
        number as u32 * 64 + column
    }

    fn release(&mut self, chunk: &Chunk) {
        let (number, column) = chunk.place();
        let Some(block) = &mut self.blocks[number] else { return };
        let open = &mut self.open[block.rows.len().ilog2() as usize];
        if block.used == u64::MAX {
            open.push(number);
        }
        block.used &= !column;
        block.dirty |= column;
        if block.used == 0 {
            open.retain(|other| *other != number);
            self.blocks[number] = None;
            self.vacant.push(number);
        }
    }
}

pub struct Filters {
    table: Arc<RwLock<Table>>,
    usage: MemoryUsage,
}

impl Filters {
    pub fn new(usage: MemoryUsage) -> Self {
        Self { table: Arc::default(), usage }
    }

    /// Grows with every file that is added.
    pub fn additions(&self) -> u64 {
        self.table.read().additions
    }

    /// Starts a file, whose chunks follow through `add`.
    pub fn begin(&self) -> IndexedText {
        IndexedText { chunks: Chunks::new(), added: 0, table: Arc::downgrade(&self.table) }
    }

    /// How much memory adding `filter` would take.
    pub fn cost(&self, filter: &FoldedFilter) -> usize {
        let bits = filter.words.len() * 64;
        if self.table.read().open[bits.ilog2() as usize].is_empty() { bits * 8 } else { 0 }
    }

    pub fn add(&self, text: &mut IndexedText, filter: &FoldedFilter, bytes: u32, line_breaks: u32) {
        let mut table = self.table.write();
        text.chunks.push(Chunk { column: table.add(filter, &self.usage), bytes, line_breaks });
        table.additions += 1;
        text.added = table.additions;
    }

    pub fn candidates(&self, required: impl Fn(Alphabet) -> Condition, token: &CancelToken) -> Result<Candidates> {
        let (conditions, as_of) = (Alphabet::ALL.map(required), self.additions());
        let mut columns = Vec::new();
        while let Some(met) = self.with_block(columns.len(), |block| {
            let Some(Block { rows, used, alphabets, .. }) = block else { return 0 };
            conditions
                .iter()
                .zip(alphabets)
                .fold(0, |met, (condition, columns)| met | condition.met_by(rows, used & columns))
        }) {
            token.heartbeat()?;
            columns.push(met);
        }
        Ok(Candidates { columns, as_of })
    }

    /// `None` past the last block.
    pub fn with_block<T>(&self, number: usize, read: impl FnOnce(Option<&Block>) -> T) -> Option<T> {
        self.table.read().blocks.get(number).map(|block| read(block.as_ref()))
    }

    /// Takes over stored blocks, as their rows and alphabets, for the files that `claim` then asks for.
    pub fn restore<T>(
        &self,
        blocks: Vec<(Box<[u64]>, Alphabets)>,
        claim: impl FnOnce(&mut dyn FnMut(Chunks) -> Option<IndexedText>) -> Option<T>,
    ) -> Option<T> {
        let mut used = vec![0; blocks.len()];
        self.table.write().blocks.resize_with(blocks.len(), || None);
        let claimed = claim(&mut |chunks| {
            for (number, column) in chunks.iter().map(Chunk::place) {
                blocks.get(number).filter(|(rows, _)| !rows.is_empty() && used[number] & column == 0)?;
                used[number] |= column;
            }
            Some(IndexedText { chunks, added: 0, table: Arc::downgrade(&self.table) })
        })?;
        let mut table = self.table.write();
        for (number, ((rows, alphabets), used)) in blocks.into_iter().zip(used).enumerate() {
            match used {
                0 => table.vacant.push(number),
                u64::MAX => {}
                _ => table.open[rows.len().ilog2() as usize].push(number),
            }
            let block = || Block { _memory: self.usage.charge(rows.len() * 8), rows, alphabets, used, dirty: !used };
            table.blocks[number] = (used != 0).then(block);
        }
        Some(claimed)
    }
}

/// Blocks, each with some of its columns. The files of a folder are indexed together, and so share few blocks.
#[derive(Default)]
pub struct ColumnSet(Vec<(u32, u64)>);

impl ColumnSet {
    pub fn insert(&mut self, column: u32) {
        self.0.push((column / 64, 1 << (column % 64)));
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// Leaves each block in it once.
    pub fn compact(&mut self) {
        self.0.sort_unstable_by_key(|(block, _)| *block);
        self.0.dedup_by(|(block, columns), (kept_block, kept_columns)| {
            *kept_columns |= if block == kept_block { *columns } else { 0 };
            block == kept_block
        });
        self.0.shrink_to_fit();
    }
}

/// The chunks in which a pattern may match.
pub struct Candidates {
    columns: Vec<u64>,
    as_of: u64,
}

impl Candidates {
    /// False for a file that was indexed after the question was asked.
    pub fn covers(&self, added: u64) -> bool {
        added <= self.as_of
    }

    pub fn includes_any(&self, set: &ColumnSet) -> bool {
        set.0.iter().any(|(block, columns)| self.columns[*block as usize] & columns != 0)
    }

    #[inline]
    pub fn includes(&self, column: u32) -> bool {
        self.columns[column as usize / 64] >> (column % 64) & 1 != 0
    }
}
