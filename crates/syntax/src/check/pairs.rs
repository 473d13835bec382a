//! Finds the delimiters that have no partner.
//!
//! Counting shows for sure that one is lost, but blames the outermost. Indentation shows which it is: the one without
//! which the others line up best.

use natives_base::{CancelToken, Result};

use super::{
    MAX_ERRORS,
    fault::Fault,
    layout::{Delimiter, Layout, Pair},
    pace,
};

/// Each takes a pass over the delimiters.
const MAX_LOCATED: usize = 8;

pub fn faults(layout: &Layout, token: &CancelToken) -> Result<Vec<Fault>> {
    let Some(first_misfit) = first_misfit(layout, token)? else { return Ok(Vec::new()) };
    let (blocks, mut faults) = (Blocks::of(layout, token)?, Vec::new());
    for pair in Pair::ALL {
        let mut delimiters = of_kind(layout, pair, token)?;
        loop {
            let partners = partners(&delimiters, token)?;
            let single = || delimiters.iter().zip(&partners).filter(|(_, partner)| partner.is_none());
            if single().count() > MAX_LOCATED {
                faults.extend(single().take(MAX_ERRORS + 1).map(|(delimiter, _)| blocks.fault(*delimiter)));
                break;
            }
            let Some(culprit) = blocks.culprit(&delimiters, &partners, token)? else { break };
            faults.push(blocks.fault(delimiters.remove(culprit)));
        }
    }
    // Each kind adds up, so two pairs cross.
    if faults.is_empty() {
        faults.push(Fault::unexpected(first_misfit.start(), layout.word(first_misfit)).of_class("crossed".into()));
    }
    faults.sort_by_key(|fault| fault.at);
    Ok(faults)
}

fn first_misfit(layout: &Layout, token: &CancelToken) -> Result<Option<Delimiter>> {
    let mut open = Vec::new();
    for (step, &delimiter) in layout.delimiters.iter().enumerate() {
        pace(step, token)?;
        if delimiter.is_opener {
            open.push(delimiter);
        } else if open.pop().is_none_or(|opener| opener.pair != delimiter.pair) {
            return Ok(Some(delimiter));
        }
    }
    Ok(open.pop())
}

/// Each with its scope among the other kinds, as far as those add up.
fn of_kind(layout: &Layout, pair: Pair, token: &CancelToken) -> Result<Vec<Delimiter>> {
    let mut surplus = [0; Pair::ALL.len()];
    for (step, delimiter) in layout.delimiters.iter().enumerate() {
        pace(step, token)?;
        surplus[delimiter.pair as usize] += if delimiter.is_opener { 1 } else { -1 };
    }
    let (mut delimiters, mut scopes) = (Vec::new(), Vec::new());
    for (step, &delimiter) in layout.delimiters.iter().enumerate() {
        pace(step, token)?;
        match (surplus[delimiter.pair as usize], delimiter.is_opener) {
            _ if delimiter.pair == pair => delimiters.push(delimiter.within(scopes.last().copied())),
            (0, true) => scopes.push(delimiter),
            (0, false) => drop(scopes.pop()),
            _ => {}
        }
    }
    Ok(delimiters)
}

/// For delimiters of one kind.
fn partners(delimiters: &[Delimiter], token: &CancelToken) -> Result<Vec<Option<u32>>> {
    let (mut partners, mut open) = (vec![None; delimiters.len()], Vec::new());
    for (index, delimiter) in delimiters.iter().enumerate() {
        pace(index, token)?;
        if delimiter.is_opener {
            open.push(index as u32);
        } else if let Some(opener) = open.pop() {
            (partners[index], partners[opener as usize]) = (Some(opener), Some(index as u32));
        }
    }
    Ok(partners)
}

/// What the indentation says of each row.
struct Blocks<'a> {
    layout: &'a Layout<'a>,
    /// The indent of the row's statement, which is less than its own if it ends a list that was wrapped.
    margins: Vec<u32>,
    /// The first later row that is not indented under it.
    ends: Vec<usize>,
}

impl<'a> Blocks<'a> {
    fn of(layout: &'a Layout, token: &CancelToken) -> Result<Self> {
        let mut margins: Vec<_> = layout.rows.iter().map(|row| row.indent).collect();
        let mut open = Vec::new();
        for (step, delimiter) in layout.delimiters.iter().filter(|each| each.pair == Pair::Round).enumerate() {
            pace(step, token)?;
            if delimiter.is_opener {
                open.push(delimiter.row());
            } else if let Some(row) = open.pop().filter(|_| layout.code(delimiter.row()).ends_with(['{', ':'])) {
                margins[delimiter.row()] = margins[delimiter.row()].min(margins[row]);
            }
        }
        let (mut ends, mut open) = (vec![layout.rows.len(); layout.rows.len()], Vec::<usize>::new());
        for (index, row) in layout.rows.iter().enumerate() {
            pace(index, token)?;
            if stands_out(layout.code(index)) {
                ends[index] = index + 1;
                continue;
            }
            while let Some(ended) = open.pop_if(|above| margins[*above] >= row.indent) {
                ends[ended] = index;
            }
            open.push(index);
        }
        Ok(Self { layout, margins, ends })
    }

    /// How badly the two line up.
    fn misfit(&self, opener: Delimiter, closer: Delimiter) -> i32 {
        if !opener.shares_scope(closer) {
            return 16;
        }
        if opener.row() == closer.row() {
            return 0;
        }
        let (row, end) = (&self.layout.rows[closer.row()], self.ends[opener.row()]);
        let before = &self.layout.text[row.code.start..closer.start()];
        let starts_row = before.len() < 4 && before.bytes().all(|byte| b")]}".contains(&byte));
        let ends_row = self.layout.rows[opener.row()].code.end == opener.start() + 1;
        let placing = match starts_row {
            true if row.indent == self.margins[opener.row()] => 1,
            false if !ends_row || closer.row() + 1 >= end => 2,
            _ => 5,
        };
        // The body of a namespace is often not indented.
        let is_flat = end == opener.row() + 1 && starts_row && ends_row;
        placing + i32::from(closer.row() > end) * if is_flat { 1 } else { 4 }
    }

    /// A single delimiter can take the partner of one in a pair next to it, and leave that one single, and so on inwards.
    /// This gives the end of the chain that mends the most.
    fn culprit(
        &self,
        delimiters: &[Delimiter],
        partners: &[Option<u32>],
        token: &CancelToken,
    ) -> Result<Option<usize>> {
        let mut best: Option<(i32, usize)> = None;
        for is_opener in [true, false] {
            let mut chain: Vec<(i32, usize)> = Vec::new();
            for step in 0..delimiters.len() {
                pace(step, token)?;
                let index = if is_opener { step } else { delimiters.len() - 1 - step };
                let delimiter = delimiters[index];
                if delimiter.is_opener != is_opener {
                    chain.pop();
                    continue;
                }
                let gain = match (partners[index], chain.last()) {
                    (None, _) => 0,
                    (Some(_), None) => continue,
                    (Some(partner), Some(&(gain, outer))) => {
                        let partner = delimiters[partner as usize];
                        let misfit =
                            |one| if is_opener { self.misfit(one, partner) } else { self.misfit(partner, one) };
                        gain + misfit(delimiter) - misfit(delimiters[outer])
                    }
                };
                chain.push((gain, index));
                if best.is_none_or(|(most, _)| gain > most) {
                    best = Some((gain, index));
                }
            }
        }
        Ok(best.map(|(_, index)| index))
    }

    fn fault(&self, single: Delimiter) -> Fault {
        let (word, at) = (self.layout.word(single), single.start());
        let (place, lost, plain) = match single.is_opener {
            true => (self.place_of_closer(single), Some(single.pair.closer()), Fault::never_closed(at, word)),
            false => (self.place_of_opener(single), single.pair.opener(), Fault::unexpected(at, word)),
        };
        let fault = place.zip(lost).map_or(plain, |(place, lost)| Fault::missing_partner(place, lost, at, word));
        fault.of_class(format!("{} {}", single.pair.closer(), single.is_opener))
    }

    /// The end of the block that `opener` starts, or that is the last argument of its call.
    fn place_of_closer(&self, opener: Delimiter) -> Option<usize> {
        let (rows, end) = (&self.layout.rows, self.ends[opener.row()]);
        let head = &self.layout.text[opener.start()..rows[opener.row()].code.end];
        let passes_block = opener.pair == Pair::Round
            && [") => {", "-> {", "| {", "() {", "({", ", {", "([", ", ["].iter().any(|last| head.ends_with(last))
            && !["if", "while", "for", "}"].iter().any(|word| self.layout.code(opener.row()).starts_with(word));
        if passes_block && end < rows.len() && matches!(self.layout.code(end), "}" | "};" | "}," | "]" | "];" | "],") {
            return Some(rows[end].code.start + 1);
        }
        let starts_block = opener.pair.opener().is_none() || rows[opener.row()].code.end <= opener.start() + 2;
        (starts_block && end > opener.row() + 1).then(|| rows[end - 1].code.end)
    }

    /// The end of the head of the block that `closer` ends, if it ends one.
    fn place_of_opener(&self, closer: Delimiter) -> Option<usize> {
        let (rows, row) = (&self.layout.rows, &self.layout.rows[closer.row()]);
        let is_head = |above: &usize| rows[*above].indent <= row.indent && !stands_out(self.layout.code(*above));
        let head = (0..closer.row()).rev().find(is_head)?;
        let is_whole = self.layout.code(head).ends_with([';', '}', '{', '(', '[']);
        let is_block = row.code.start == closer.start() && rows[head].indent == row.indent && head + 1 < closer.row();
        (is_block && !is_whole).then_some(rows[head].code.end)
    }
}

/// A label or a further branch, which is set to the left of its block.
fn stands_out(code: &str) -> bool {
    let word =
        code.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').next().unwrap_or("");
    let is_label = &code[word.len()..] == ":" && !matches!(word, "" | "else" | "try" | "except" | "finally");
    let is_branch =
        matches!(word, "else" | "elif" | "elsif" | "when" | "in" | "rescue" | "ensure" | "then" | "private");
    is_label || word == "case" && code.ends_with(':') || is_branch && !code.ends_with(['{', ':', ';'])
}
