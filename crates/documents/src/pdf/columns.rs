//! Finds the gutters between columns of text. A table has gutters too, but is drawn and read row by row.

use std::ops::Range;

use super::{drawing::Layer, fragments::Fragment, lines};

/// In ems.
const MIN_GUTTER: f32 = 0.7;
const MIN_PROSE_WIDTH: f32 = 9.0;
const MAX_DEPTH: usize = 24;
/// Each gutter costs a pass over its region, so a crowded region has fewer of its gaps followed.
const MAX_GUTTERS_TIMES_FRAGMENTS: usize = 500_000;
/// A running head or foot has at most so many bands.
const MAX_MARGIN_BANDS: usize = 3;

/// A gap between fragments, through several bands.
#[derive(Clone)]
struct Gutter {
    left: f32,
    right: f32,
    bands: Range<usize>,
}

impl Gutter {
    fn has_on_its_left(&self, fragment: &Fragment) -> bool {
        fragment.right <= self.left
    }
}

/// Groups that have no columns, in the order in which they are read.
pub fn in_reading_order(fragments: Vec<Fragment>, layer: &Layer) -> Vec<Vec<Fragment>> {
    let mut flows = Vec::new();
    split(fragments, layer, 0, &mut flows);
    flows
}

fn split(fragments: Vec<Fragment>, layer: &Layer, depth: usize, flows: &mut Vec<Vec<Fragment>>) {
    let mut bands = bands_of(fragments);
    let found = (depth < MAX_DEPTH).then(|| {
        gutters(&bands)
            .into_iter()
            .find_map(|gutter| whole_section(&gutter, &bands).or_else(|| between_columns(gutter, &bands)))
    });
    let Some(gutter) = found.flatten() else {
        return flows.extend((!bands.is_empty()).then(|| bands.concat()));
    };
    let below = bands.split_off(gutter.bands.end).concat();
    let beside = bands.split_off(gutter.bands.start).concat();
    let is_right_to_left = lines::is_right_to_left(&beside, layer);
    let (first, second) = beside.into_iter().partition(|fragment| gutter.has_on_its_left(fragment) != is_right_to_left);
    for part in [bands.concat(), first, second, below] {
        split(part, layer, depth + 1, flows);
    }
}

/// Groups with empty space between them, from top to bottom. Each is from left to right.
fn bands_of(mut fragments: Vec<Fragment>) -> Vec<Vec<Fragment>> {
    fragments.sort_by(|a, b| a.top.total_cmp(&b.top));
    let (mut bands, mut bottom): (Vec<Vec<Fragment>>, _) = (Vec::new(), f32::NEG_INFINITY);
    for fragment in fragments {
        let starts_band = fragment.top > bottom;
        bottom = bottom.max(fragment.bottom);
        match bands.last_mut() {
            Some(band) if !starts_band => band.push(fragment),
            _ => bands.push(vec![fragment]),
        }
    }
    bands.iter_mut().for_each(|band| band.sort_by(|a, b| a.left.total_cmp(&b.left)));
    bands
}

/// The empty stretches of a band, with the two outside it.
fn gaps(band: &[Fragment]) -> Vec<(f32, f32)> {
    let (mut gaps, mut right) = (Vec::new(), f32::NEG_INFINITY);
    for fragment in band {
        gaps.extend((fragment.left > right).then_some((right, fragment.left)));
        right = right.max(fragment.right);
    }
    gaps.push((right, f32::INFINITY));
    gaps
}

/// The tallest come first.
fn gutters(bands: &[Vec<Fragment>]) -> Vec<Gutter> {
    let gaps: Vec<_> = bands.iter().map(|band| gaps(band)).collect();
    let max_gutters = MAX_GUTTERS_TIMES_FRAGMENTS / bands.iter().map(Vec::len).sum::<usize>().max(1);
    let mut gutters: Vec<Gutter> = Vec::new();
    for (index, own) in gaps.iter().enumerate() {
        let min_width = MIN_GUTTER * bands[index].iter().fold(f32::INFINITY, |size, fragment| size.min(fragment.size));
        for &(left, right) in own[1..own.len() - 1].iter().filter(|(left, right)| right - left >= min_width) {
            let is_known = |known: &Gutter| known.bands.contains(&index) && left <= known.left && known.right <= right;
            if gutters.len() == max_gutters || gutters.iter().any(is_known) {
                continue;
            }
            let (mut left, mut right) = (left, right);
            let mut narrow = |band: &usize| {
                let shared = gaps[*band].iter().map(|gap| (gap.0.max(left), gap.1.min(right)));
                // A column's edge is straight on the gutter's right, where its lines begin.
                shared
                    .rev()
                    .find(|(left, right)| right - left >= min_width)
                    .map(|shared| (left, right) = shared)
                    .is_some()
            };
            let below = (index + 1..bands.len()).take_while(&mut narrow).count();
            let above = (0..index).rev().take_while(&mut narrow).count();
            gutters.push(Gutter { left, right, bands: index - above..index + 1 + below });
        }
    }
    gutters.sort_by_cached_key(|gutter| {
        let height = bands[gutter.bands.end - 1][0].bottom - bands[gutter.bands.start][0].top;
        std::cmp::Reverse((height as i64, bands[gutter.bands.clone()].iter().map(Vec::len).sum::<usize>()))
    });
    gutters
}

/// The first stretch of a gutter beside which prose was drawn one side after the other, and then done with. A short
/// heading between two such sections leaves the gutter open, so only the order of drawing parts them.
fn whole_section(gutter: &Gutter, bands: &[Vec<Fragment>]) -> Option<Gutter> {
    let orders = |index: usize| bands[index].iter().map(|fragment| fragment.glyphs.start);
    let mut first_below = vec![usize::MAX; gutter.bands.len() + 1];
    for (place, index) in gutter.bands.clone().enumerate().rev() {
        first_below[place] = orders(index).fold(first_below[place + 1], usize::min);
    }
    let (mut start, mut last_above) = (gutter.bands.start, 0);
    gutter.bands.clone().zip(&first_below[1..]).find_map(|(index, first_below)| {
        last_above = orders(index).fold(last_above, usize::max);
        let section = (last_above < *first_below).then(|| std::mem::replace(&mut start, index + 1)..index + 1)?;
        let mut drawn = bands[section.clone()].concat();
        drawn.sort_by_key(|fragment| fragment.glyphs.start);
        let is_column = |side: &[Fragment]| side.len() >= 3 && Side::of(side.to_vec()).is_prose;
        let sides: Vec<_> = drawn.chunk_by(|a, b| gutter.has_on_its_left(a) == gutter.has_on_its_left(b)).collect();
        (sides.len() == 2 && sides.into_iter().all(is_column)).then_some(Gutter { bands: section, ..*gutter })
    })
}

/// The gutter without the page's head and foot, if there are columns of text on its two sides.
fn between_columns(mut gutter: Gutter, bands: &[Vec<Fragment>]) -> Option<Gutter> {
    let mut drawn: Vec<(usize, usize, bool)> = Vec::new();
    for index in gutter.bands.clone() {
        drawn.extend(
            bands[index].iter().map(|fragment| (fragment.glyphs.start, index, gutter.has_on_its_left(fragment))),
        );
    }
    drawn.sort_unstable();
    // How often the drawing goes from one side to the other.
    let crossings = |within: &Range<usize>| {
        let sides: Vec<bool> =
            drawn.iter().filter(|(_, band, _)| within.contains(band)).map(|(.., side)| *side).collect();
        sides.windows(2).filter(|pair| pair[0] != pair[1]).count()
    };
    let gap_above = |index: usize| {
        let bottom = bands[index - 1].iter().fold(f32::NEG_INFINITY, |bottom, fragment| bottom.max(fragment.bottom));
        bands[index].iter().map(|fragment| (fragment.top - bottom) / fragment.size).fold(f32::INFINITY, f32::min)
    };
    let Range { start, end } = gutter.bands;
    let is_cut = |index: &usize| *index == start || *index == end || gap_above(*index) > 0.9;
    let starts = (start..end.min(start + 1 + MAX_MARGIN_BANDS)).filter(is_cut);
    let trimmed = starts.flat_map(|from| {
        (end.saturating_sub(MAX_MARGIN_BANDS).max(from + 1)..=end).filter(is_cut).map(move |to| from..to)
    });
    let candidates = trimmed.filter(|range| range.len() * 2 >= end - start).map(|range| (crossings(&range), range));
    let (crossings, range) = candidates
        .filter(|(crossings, _)| *crossings > 0)
        .min_by_key(|(crossings, range)| (*crossings, usize::MAX - range.len()))?;

    let beside = bands[range.clone()].iter().flatten().cloned();
    let (left, right): (Vec<_>, Vec<_>) = beside.partition(|fragment| gutter.has_on_its_left(fragment));
    let (left, right) = (Side::of(left), Side::of(right));
    let (fewer_lines, level_lines) = (
        left.lines.min(right.lines),
        left.lines + right.lines
            - lines::level_groups(bands[range.clone()].concat()).len().min(left.lines + right.lines),
    );
    let are_columns = if crossings <= 1 + fewer_lines / 6 {
        let is_table = level_lines >= left.lines.max(right.lines)
            && !(left.is_prose && right.is_prose)
            && left.width.min(right.width) < MIN_PROSE_WIDTH;
        (fewer_lines >= 2 || level_lines == 0 && left.lines + right.lines > 3) && !is_table
    } else {
        // Drawn line by line across the page. A table's cells would each be drawn whole.
        left.is_prose
            && right.is_prose
            && fewer_lines >= 4
            && (crossings >= fewer_lines || level_lines * 2 < fewer_lines)
    };
    gutter.bands = range;
    are_columns.then_some(gutter)
}

struct Side {
    lines: usize,
    /// In ems.
    width: f32,
    is_prose: bool,
}

impl Side {
    fn of(fragments: Vec<Fragment>) -> Self {
        let size = fragments.iter().map(|fragment| fragment.size).sum::<f32>() / fragments.len() as f32;
        let lines = lines::level_groups(fragments);
        let inked =
            |line: &Vec<Fragment>| line.iter().map(|fragment| fragment.right - fragment.left).sum::<f32>() / size;
        let widest_gap =
            |line: &Vec<Fragment>| line.windows(2).map(|pair| pair[1].left - pair[0].right).fold(0.0, f32::max) / size;
        let width = lines.iter().map(inked).fold(0.0, f32::max);
        // Three columns have a gutter on one side, but no more.
        let is_full = |line: &&Vec<Fragment>| {
            inked(line) > 0.75 * width && (widest_gap(line) < 1.5 || inked(line) / line.len() as f32 > MIN_PROSE_WIDTH)
        };
        let is_prose = width > MIN_PROSE_WIDTH && lines.iter().filter(is_full).count() * 10 >= lines.len() * 6;
        Self { lines: lines.len(), width, is_prose }
    }
}
