//! Pairs the lines of texts that have little in common, where the time of Myers's algorithm grows with the differences.
//!
//! It finds a longest common subsequence 64 lines at a time (Crochemore, Iliopoulos, Pinzon and Reid, 2001). Related texts
//! are left to Myers, whose choice among equally short patches is git's.

use imara_diff::Token;

/// Myers is quick and exact up to about this many differences among the lines that both sides have.
const MIN_DIFFERENCES: usize = 256;
const WORD_BITS: usize = u64::BITS as usize;

/// Its tables take a bit for each pair of lines, and are kept from one piece to the next.
#[derive(Default)]
pub struct Pairing {
    /// For each distinct line that both sides have, its places in the new one.
    places: Vec<u64>,
    /// A row for each start of the old side. A bit is clear where one more new line lengthens the subsequence.
    rows: Vec<u64>,
}

impl Pairing {
    /// The two sides with tokens that are equal just where lines pair up, or `None` if the sides are related.
    /// The tokens given are below `distinct`.
    pub fn relabel(&mut self, old: &[Token], new: &[Token], distinct: usize) -> Option<[Vec<Token>; 2]> {
        let mut counts = vec![[0usize; 2]; distinct];
        for (side, lines) in [old, new].into_iter().enumerate() {
            lines.iter().for_each(|line| counts[line.0 as usize][side] += 1);
        }
        let (mut numbers, mut shared, mut differences) = (vec![None; distinct], 0, 0);
        for (number, [in_old, in_new]) in numbers.iter_mut().zip(counts).filter(|(_, counts)| !counts.contains(&0)) {
            *number = Some(shared);
            shared += 1;
            differences += in_old.abs_diff(in_new);
        }
        if differences < MIN_DIFFERENCES {
            return None;
        }

        let [(old_indices, old_shared), (new_indices, new_shared)]: [(Vec<usize>, Vec<usize>); 2] =
            [old, new].map(|side| {
                side.iter().enumerate().filter_map(|(index, line)| Some((index, numbers[line.0 as usize]?))).unzip()
            });
        let pairs = self.longest_common(&old_shared, &new_shared, shared);
        if 2 * pairs.len() >= old.len().min(new.len()) {
            return None;
        }
        let mut sides = [vec![Token(0); old.len()], vec![Token(1); new.len()]];
        for (label, (in_old, in_new)) in (2..).zip(pairs) {
            sides[0][old_indices[in_old]] = Token(label);
            sides[1][new_indices[in_new]] = Token(label);
        }
        Some(sides)
    }

    /// The places of the subsequence in `old` and `new`, last first. Neither is empty.
    fn longest_common(&mut self, old: &[usize], new: &[usize], distinct: usize) -> Vec<(usize, usize)> {
        let (Self { places, rows }, words) = (self, new.len().div_ceil(WORD_BITS));
        places.clear();
        places.resize(distinct * words, 0);
        for (index, line) in new.iter().enumerate() {
            places[line * words + index / WORD_BITS] |= 1 << (index % WORD_BITS);
        }
        rows.resize((old.len() + 1) * words, 0);
        rows[..words].fill(u64::MAX);
        for (index, line) in old.iter().enumerate() {
            let (above, row) = rows[index * words..].split_at_mut(words);
            let mut carry = false;
            for ((word, &above), &equal) in row.iter_mut().zip(&*above).zip(&places[line * words..]) {
                (*word, carry) = above.carrying_add(above & equal, carry);
                *word |= above & !equal;
            }
        }

        let (mut pairs, mut old_left, mut new_left) = (Vec::new(), old.len(), new.len());
        while let (Some(in_old), Some(in_new)) = (old_left.checked_sub(1), new_left.checked_sub(1)) {
            if old[in_old] == new[in_new] {
                pairs.push((in_old, in_new));
                (old_left, new_left) = (in_old, in_new);
            } else if rows[old_left * words + in_new / WORD_BITS] >> (in_new % WORD_BITS) & 1 == 1 {
                new_left = in_new;
            } else {
                old_left = in_old;
            }
        }
        pairs
    }
}

#[cfg(test)]
mod tests {
    use natives_base::CancelToken;

    use super::*;
    use crate::diff::changes;

    fn common_length<T: PartialEq>(old: &[T], new: &[T]) -> usize {
        let mut row = vec![0; new.len() + 1];
        for line in old {
            let above = row.clone();
            for (index, other) in new.iter().enumerate() {
                row[index + 1] = if line == other { above[index] + 1 } else { row[index].max(above[index + 1]) };
            }
        }
        row[new.len()]
    }

    #[test]
    fn the_subsequence_is_a_longest_one() {
        let mut pairing = Pairing::default();
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let distinct = rng.usize(1..100);
            let [old, new] =
                [(); 2].map(|()| (0..rng.usize(1..200)).map(|_| rng.usize(..distinct)).collect::<Vec<_>>());
            let pairs = pairing.longest_common(&old, &new, distinct);
            assert_eq!(pairs.len(), common_length(&old, &new), "seed {seed}");
            assert!(pairs.iter().all(|&(in_old, in_new)| old[in_old] == new[in_new]), "seed {seed}");
            assert!(pairs.is_sorted_by(|later, earlier| later.0 > earlier.0 && later.1 > earlier.1), "seed {seed}");
        }
    }

    #[test]
    fn unrelated_texts_get_a_shortest_patch() {
        let words: Vec<String> = (0..400).map(|number| format!("{number}\n")).collect();
        for seed in 0..5 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let [old, new] = [0..300, 100..400]
                .map(|range| (0..rng.usize(1500..2500)).map(|_| &*words[rng.usize(range.clone())]).collect::<Vec<_>>());
            let (mut patched, mut removed) = (old.clone(), 0);
            for change in changes(&old, &new, &CancelToken::default()).unwrap().into_iter().rev() {
                removed += change.old.len();
                patched.splice(change.old, new[change.new].iter().copied());
            }
            assert_eq!(patched, new, "seed {seed}");
            assert_eq!(old.len() - removed, common_length(&old, &new), "seed {seed}");
        }
    }

    #[test]
    fn a_large_insertion_is_left_to_myers() {
        let old: Vec<_> = (0..1000).map(Token).collect();
        let new = [&old[..500], &[Token(0); 1000], &old[500..]].concat();
        assert!(Pairing::default().relabel(&old, &new, 1000).is_none());
    }
}
