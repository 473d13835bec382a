//! The filters of all files, stored sideways: a block holds 64 filters of one size, with one word per bit position. A
//! query then reads a few words per block instead of a few cache lines per file.

use super::{
    Needle,
    grams::{FILTER_SIZES, Filter, Required},
};
use crate::{error::Result, task::CancelToken};

/// A claim on a slot. It lapses when the file changes, since the slot's generation moves on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ticket(pub u64);

impl Ticket {
    pub const NONE: Self = Self(0);
    /// Indexing was tried and is not possible, so searches need not ask for it again.
    pub const DECLINED: Self = Self(u64::MAX);

    fn slot(self) -> usize {
        (self.0 >> 32) as usize
    }

    fn generation(self) -> u32 {
        self.0 as u32
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Known {
    Unindexed,
    Candidate,
    NoMatch,
    Binary,
}

#[derive(Clone, Copy)]
pub enum Content {
    /// It has to be searched in full.
    Opaque,
    Binary,
    Filtered {
        block: u32,
        column: u8,
    },
}

#[derive(Clone, Copy)]
struct Slot {
    generation: u32,
    size: u64,
    content: Content,
}

struct Block {
    rows: Box<[u64]>,
    used: u64,
    /// Columns that still hold the bits of an earlier file.
    soiled: u64,
}

#[derive(Default)]
pub struct Index {
    slots: Vec<Slot>,
    free_slots: Vec<u32>,
    blocks: Vec<Block>,
    /// For each filter size, the blocks with a free column.
    open_blocks: [Vec<u32>; *FILTER_SIZES.end() as usize + 1],
    pub bytes: usize,
}

impl Index {
    pub fn reserve(&mut self) -> Ticket {
        let slot = self.free_slots.pop().map_or(self.slots.len(), |slot| slot as usize);
        if slot == self.slots.len() {
            self.slots.push(Slot { generation: 1, size: 0, content: Content::Opaque });
        }
        Ticket((slot as u64) << 32 | u64::from(self.slots[slot].generation))
    }

    /// The file's size, while the ticket holds.
    pub fn size(&self, ticket: Ticket) -> Option<u64> {
        self.slots.get(ticket.slot()).filter(|slot| slot.generation == ticket.generation()).map(|slot| slot.size)
    }

    pub fn set_size(&mut self, ticket: Ticket, size: u64) {
        if self.size(ticket).is_some() {
            self.slots[ticket.slot()].size = size;
        }
    }

    pub fn mark_binary(&mut self, ticket: Ticket) {
        if self.size(ticket).is_some() {
            self.slots[ticket.slot()].content = Content::Binary;
        }
    }

    /// How much memory adding `filter` would take.
    pub fn cost(&self, filter: &Filter) -> usize {
        let bits = filter.words.len() * 64;
        if self.open_blocks[bits.ilog2() as usize].is_empty() { bits * size_of::<u64>() } else { 0 }
    }

    pub fn add(&mut self, ticket: Ticket, filter: &Filter) {
        if self.size(ticket).is_none() {
            return;
        }
        self.bytes += self.cost(filter);
        let bits = filter.words.len() * 64;
        let open = &mut self.open_blocks[bits.ilog2() as usize];
        let number = open.pop().unwrap_or_else(|| {
            self.blocks.push(Block { rows: vec![0; bits].into(), used: 0, soiled: 0 });
            self.blocks.len() as u32 - 1
        });
        let block = &mut self.blocks[number as usize];
        let column = block.used.trailing_ones();
        if block.soiled & 1 << column != 0 {
            block.rows.iter_mut().for_each(|row| *row &= !block.soiled);
            block.soiled = 0;
        }
        for (rows, mut word) in block.rows.chunks_exact_mut(64).zip(filter.words.iter().copied()) {
            while word != 0 {
                rows[word.trailing_zeros() as usize] |= 1 << column;
                word &= word - 1;
            }
        }
        block.used |= 1 << column;
        open.extend((block.used != u64::MAX).then_some(number));
        self.slots[ticket.slot()].content = Content::Filtered { block: number, column: column as u8 };
    }

    pub fn release(&mut self, ticket: Ticket) {
        if self.size(ticket).is_none() {
            return;
        }
        let slot = &mut self.slots[ticket.slot()];
        if let Content::Filtered { block: number, column } = std::mem::replace(&mut slot.content, Content::Opaque) {
            let block = &mut self.blocks[number as usize];
            self.open_blocks[block.rows.len().ilog2() as usize].extend((block.used == u64::MAX).then_some(number));
            block.used &= !(1 << column);
            block.soiled |= 1 << column;
        }
        slot.generation += 1;
        // A slot whose generations have run out is retired.
        self.free_slots.extend((slot.generation < u32::MAX).then_some(ticket.slot() as u32));
    }

    pub fn verdicts(&self, required: &Required, needle: Needle, token: &CancelToken) -> Result<Verdicts> {
        let candidates =
            self.blocks.iter().map(|block| token.heartbeat().map(|()| required.met_by(&block.rows, block.used)));
        let candidates = candidates.collect::<Result<Vec<u64>>>()?;
        let verdict = |slot: &Slot| match slot.content {
            _ if slot.size > needle.max_file_size as u64 => Known::Candidate,
            Content::Binary if needle.skips_binary => Known::Binary,
            Content::Filtered { block, column } if candidates[block as usize] & 1 << column == 0 => Known::NoMatch,
            _ => Known::Candidate,
        };
        Ok(Verdicts(self.slots.iter().map(|slot| (slot.generation, verdict(slot))).collect()))
    }
}

/// What the index said of each slot when a search began.
pub struct Verdicts(Vec<(u32, Known)>);

impl Verdicts {
    #[inline]
    pub fn of(&self, ticket: Ticket) -> Known {
        match self.0.get(ticket.slot()) {
            Some((generation, known)) if *generation == ticket.generation() => *known,
            _ if ticket == Ticket::DECLINED => Known::Candidate,
            _ => Known::Unindexed,
        }
    }
}
