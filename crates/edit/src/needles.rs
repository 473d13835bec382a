//! Finds many texts in one, in time that grows with their sum and not with their product.
//!
//! This is Rabin-Karp, with one pass for each power of two among the lengths: a window of that width at each end covers a
//! whole needle. An Aho-Corasick automaton would take 30 bytes for each byte of a needle, and cannot be stopped while it is built.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use natives_base::{CancelToken, Error, Result};

const BASE: u64 = 0x9e37_79b9_7f4a_7c15;
const HEARTBEAT_BYTES: usize = 1 << 16;
/// Only texts that repeat themselves almost everywhere need more than one look-up for each byte.
const MAX_SPARE_LOOKUPS: usize = 20_000_000;

/// Calls `found` with a needle's index and a place of it, in the order of the text for each needle. It answers with the
/// offset from which more places of that needle are wanted, if any are. No needle may be empty.
pub fn find_all(
    text: &str,
    needles: &[&str],
    token: &CancelToken,
    mut found: impl FnMut(usize, usize) -> Result<Option<usize>>,
) -> Result<()> {
    let mut by_width = BTreeMap::<usize, Vec<usize>>::new();
    for (index, needle) in needles.iter().enumerate().filter(|(_, needle)| needle.len() <= text.len()) {
        by_width.entry(1 << needle.len().ilog2()).or_default().push(index);
    }
    for (width, indices) in by_width {
        Pass::new(needles, &indices, width, token)?.run(text.as_bytes(), token, &mut found)?;
    }
    Ok(())
}

fn roll(hash: u64, byte: u8) -> u64 {
    hash.wrapping_add(byte.into()).wrapping_mul(BASE)
}

/// The low bits of the hash depend on few bits of each byte.
fn mark(hash: u64) -> u32 {
    (hash >> 32) as u32
}

/// The marks of a needle's first and last window, and its length.
type Ends = (u32, u32, usize);

struct Pass<'a> {
    needles: &'a [&'a str],
    width: usize,
    /// By the low bits of a mark, whether a needle may end with it.
    may_end: Vec<bool>,
    lengths_by_end: HashMap<u32, BTreeSet<usize>>,
    /// Needles, each with the offset from which it is wanted.
    wanted: HashMap<Ends, Vec<(usize, usize)>>,
    /// The marks of the latest windows, as a ring.
    recent: Vec<u32>,
}

impl<'a> Pass<'a> {
    fn new(needles: &'a [&'a str], indices: &[usize], width: usize, token: &CancelToken) -> Result<Self> {
        let mark_of = |window: &[u8]| {
            let add = |hash, part: &[u8]| token.heartbeat().map(|()| part.iter().copied().fold(hash, roll));
            window.chunks(HEARTBEAT_BYTES).try_fold(0, add).map(mark)
        };
        let mut may_end = vec![false; (32 * indices.len()).max(4096).next_power_of_two()];
        let (mut lengths_by_end, mut wanted) = (HashMap::<_, BTreeSet<_>>::new(), HashMap::<_, Vec<_>>::new());
        let (mask, mut longest) = (may_end.len() - 1, width);
        for &index in indices {
            let needle = needles[index].as_bytes();
            let (first, last) = (mark_of(&needle[..width])?, mark_of(&needle[needle.len() - width..])?);
            may_end[last as usize & mask] = true;
            lengths_by_end.entry(last).or_default().insert(needle.len());
            wanted.entry((first, last, needle.len())).or_default().push((index, 0));
            longest = longest.max(needle.len());
        }
        let recent = vec![0; (longest - width + 1).next_power_of_two()];
        Ok(Self { needles, width, may_end, lengths_by_end, wanted, recent })
    }

    fn run(
        mut self,
        text: &[u8],
        token: &CancelToken,
        found: &mut impl FnMut(usize, usize) -> Result<Option<usize>>,
    ) -> Result<()> {
        let leaving = BASE.wrapping_pow(self.width as u32 + 1);
        let (ring_mask, end_mask) = (self.recent.len() - 1, self.may_end.len() - 1);
        let (mut hash, mut lookups) = (0, 0);
        for (at, &byte) in text.iter().enumerate() {
            if at % HEARTBEAT_BYTES == 0 {
                token.heartbeat()?;
            }
            let left = at.checked_sub(self.width).map_or(0, |left| text[left]);
            hash = roll(hash, byte).wrapping_sub(leaving.wrapping_mul(left.into()));
            let last = mark(hash);
            self.recent[at & ring_mask] = last;
            if !self.may_end[last as usize & end_mask] {
                continue;
            }
            for &length in self.lengths_by_end.get(&last).into_iter().flat_map(|lengths| lengths.range(..=at + 1)) {
                lookups += 1;
                if lookups % 1024 == 0 {
                    token.heartbeat()?;
                }
                let (start, first) = (at + 1 - length, self.recent[(at + self.width - length) & ring_mask]);
                let Some(wanted) = self.wanted.get_mut(&(first, last, length)) else { continue };
                for (needle, from) in wanted.iter_mut() {
                    if start >= *from && text[start..].starts_with(self.needles[*needle].as_bytes()) {
                        *from = found(*needle, start)?.unwrap_or(usize::MAX);
                    }
                }
                wanted.retain(|(_, from)| *from != usize::MAX);
            }
            if lookups > at + MAX_SPARE_LOOKUPS {
                return Err(Error::limit("The old texts nearly match in too many places: make fewer changes at once"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_plain_search_finds() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let letters = 1 + seed as u8 % 3;
            let text: String = (0..random.usize(1..400)).map(|_| char::from(b'a' + random.u8(0..letters))).collect();
            let part = |_| {
                let start = random.usize(..text.len());
                let part = &text[start..text.len().min(start + random.usize(1..70))];
                if random.bool() { part.to_owned() } else { format!("{part}b") }
            };
            let needles: Vec<_> = (0..20).map(part).collect();
            let needles: Vec<_> = needles.iter().map(String::as_str).collect();
            let mut places = vec![Vec::new(); needles.len()];
            let note = |needle: usize, start| {
                places[needle].push(start);
                Ok(Some(start + 1))
            };
            find_all(&text, &needles, &CancelToken::default(), note).unwrap();
            for (needle, places) in needles.iter().zip(places) {
                assert_eq!(places, Vec::from_iter((0..text.len()).filter(|at| text[*at..].starts_with(needle))));
            }
        }
    }
}
