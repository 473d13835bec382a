//! From scores to a decision for each block. These rules keep structures whole, and settle what must not be left to odds.

mod appendices;
mod article;

use std::{collections::HashSet, ops::Range};

use super::{
    cues::Cue,
    features::{Page, Scored, Sums},
    outline::{Block, Outline, Region, Shape},
};
use crate::dom::NodeSet;

/// What a name has to hold, as a share of the content, to be the name of the content and not of something beside it.
const MIN_CONTENT_SHARE: f32 = 0.5;
/// Sizes are in letters.
const MAX_LINE_SIZE: f32 = 120.0;
/// The least that an article, or a post that others are compared with, has to say.
const MIN_ARTICLE_SIZE: f32 = 200.0;
/// The longest run of doubtful blocks that is kept for lying between content.
const MAX_GAP_BLOCKS: usize = 12;

#[rustfmt::skip]
const BESIDE_CONTENT: [Cue; 16] = [
    Cue::NavTag, Cue::Menu, Cue::FooterTag, Cue::Footer, Cue::Sidebar, Cue::Comments, Cue::Related, Cue::Share,
    Cue::Promotion, Cue::Popup, Cue::Author, Cue::Meta, Cue::Caption, Cue::Contents, Cue::Form, Cue::Hidden,
];

struct Selection<'a> {
    page: &'a Page<'a>,
    scores: &'a [f32],
    /// Size times score.
    content: Sums,
    threshold: f32,
    kept: Vec<bool>,
}

pub fn select(page: &Page, scores: &[f32]) -> Vec<bool> {
    let content = Sums::new(page.outline.blocks.iter().zip(scores).map(|(block, score)| block.size * score));
    let threshold = threshold(page, scores, content.total());
    let kept = scores.iter().map(|score| *score >= threshold).collect();
    let mut selection = Selection { page, scores, content, threshold, kept };
    let is_beside = selection.inside(|region| region.cues.has_any(&BESIDE_CONTENT) || region.is_hidden);
    selection.keep_structures_whole(&is_beside);
    let scored = Scored::new(page, scores);
    selection.fill_gaps(&scored.core.blocks, &is_beside);
    selection.keep_posts(&scored);
    selection.keep_headings(&is_beside);
    selection.drop_surroundings();
    selection.trim_article();
    selection.keep_footnotes();
    selection.keep_closing_lists();
    selection.drop_title();
    selection.kept
}

/// The threshold that gives the best expected F1 is half of that F1. So the less sure the model is, the more is kept.
fn threshold(page: &Page, scores: &[f32], content: f32) -> f32 {
    (0..4).fold(0.0, |threshold, _| {
        let kept = page.outline.blocks.iter().zip(scores).filter(|(_, score)| **score >= threshold);
        let (size, right) =
            kept.fold((0.0, 0.0), |(size, right), (block, score)| (size + block.size, right + block.size * score));
        right / (size + content).max(1.0)
    })
}

impl Selection<'_> {
    fn is_minor(&self, region: &Region) -> bool {
        self.content.over(&region.blocks) < MIN_CONTENT_SHARE * self.content.total()
    }

    /// For each block, whether it is in a region that passes `test` and does not hold most of the content.
    fn inside(&self, test: impl Fn(&Region) -> bool) -> Vec<bool> {
        self.page.outline.inside(|region| test(region) && self.is_minor(region))
    }

    /// A table of data, or a list of plain items, is kept or dropped as one.
    fn keep_structures_whole(&mut self, is_beside: &[bool]) {
        let outline = self.page.outline;
        let is_part = |block: &Block| matches!(outline.shape_of(block), Shape::Item | Shape::Row);
        let parts = Sums::new(outline.blocks.iter().map(|block| f32::from(u8::from(is_part(block)))));
        let mut decided = 0;
        for region in &outline.regions {
            let blocks = &region.blocks;
            let is_plain_list = region.cues.has(Cue::List) && parts.over(blocks) == blocks.len() as f32;
            if blocks.start >= decided && !blocks.is_empty() && (region.is_data_table || is_plain_list) {
                let is_kept = self.content.over(blocks) >= 0.8 * self.threshold * self.page.size.over(blocks);
                let is_prose = self.page.prose.over(blocks) > 0.5 * self.page.size.over(blocks);
                let is_kept = is_kept || is_prose && !is_beside[blocks.start] && self.follows_content(region);
                self.kept[blocks.clone()].fill(is_kept);
                decided = blocks.end;
            }
        }
    }

    /// Whether the text before it, but for a heading, is content and a paragraph beside it.
    fn follows_content(&self, region: &Region) -> bool {
        let outline = self.page.outline;
        let is_text = |index: &usize| !outline.is_heading(&outline.blocks[*index]);
        let Some(before) = (0..region.blocks.start).rev().take(2).find(is_text) else { return false };
        let paragraph = outline.container_of(before);
        // A wide table has a wrapper that scrolls.
        let is_sibling = |outer: &Region| outer.parent == paragraph.parent;
        self.kept[before] && (is_sibling(region) || is_sibling(&outline.regions[region.parent]))
    }

    /// Keeps the code, formulas, tables and running text that lie among the content.
    fn fill_gaps(&mut self, core: &Range<usize>, is_beside: &[bool]) {
        let outline = self.page.outline;
        let around_core = |index: usize| {
            let mut around = outline.ancestors(outline.blocks[index].region).take(6);
            around.any(|region| region.blocks.start <= core.start && region.blocks.end >= core.end && region.depth > 2)
        };
        let mut start = 0;
        for run in self.kept.clone().chunk_by(|a, b| a == b) {
            let gap = start..start + run.len();
            start = gap.end;
            let is_between = gap.start > 0 && gap.end < self.kept.len() && gap.len() <= MAX_GAP_BLOCKS;
            for index in gap.clone().filter(|index| !run[0] && !is_beside[*index]) {
                let block = &outline.blocks[index];
                let is_near = gap.start > 0 && index - gap.start < 3 && around_core(index);
                let is_prose = block.linked < 0.5 * block.size;
                self.kept[index] = match outline.shape_of(block) {
                    shape if shape == Shape::Code || block.has_formula => {
                        core.contains(&index) || is_between || is_near
                    }
                    _ => {
                        is_between
                            && is_prose
                            && self.scores[index] > 0.5 * self.threshold
                            && self.continues(index, &gap)
                    }
                };
            }
        }
    }

    /// Whether it is built like the content on either side of its gap.
    fn continues(&self, index: usize, gap: &Range<usize>) -> bool {
        let parent = |index: usize| self.page.outline.container_of(index).parent;
        [gap.start - 1, gap.end].into_iter().any(|kept| parent(kept) == parent(index))
    }

    /// A thread keeps all of its posts, however short: the text of each is built like that of the others.
    fn keep_posts(&mut self, scored: &Scored) {
        let page = self.page;
        if !page.is_thread {
            return;
        }
        for (index, block) in page.outline.blocks.iter().enumerate() {
            self.kept[index] |= block.linked < block.size && scored.mean_of_alike(index) > self.threshold;
        }
        self.keep_lost_posts();
    }

    /// One long answer can outscore all the others. They still have the class of its text.
    fn keep_lost_posts(&mut self) {
        let page = self.page;
        let kept_size = self.kept_size();
        let is_text = |region: &Region| region.is_container && region.cues.has_any(&[Cue::Content, Cue::Body]);
        let is_kept = |region: &&Region| {
            let size = kept_size.over(&region.blocks);
            is_text(region) && size > MIN_ARTICLE_SIZE && size > 0.95 * page.size.over(&region.blocks)
        };
        let styles: HashSet<_> = page.outline.regions.iter().filter(is_kept).map(|region| region.own_style).collect();
        let in_post = page.outline.inside(|region| {
            let prose = page.prose.over(&region.blocks);
            let is_lost = prose > MAX_LINE_SIZE && kept_size.over(&region.blocks) < 0.5 * prose;
            is_text(region) && is_lost && styles.contains(&region.own_style)
        });
        let is_beside =
            self.inside(|region| region.cues.has_any(&[Cue::Sidebar, Cue::AsideTag, Cue::FooterTag, Cue::Popup]));
        for (index, is_kept) in self.kept.iter_mut().enumerate() {
            *is_kept |= in_post[index] && !is_beside[index];
        }
    }

    fn kept_size(&self) -> Sums {
        kept_size(&self.page.outline.blocks, &self.kept)
    }

    /// A heading or a label stays with the text that it introduces.
    fn keep_headings(&mut self, is_beside: &[bool]) {
        let outline = self.page.outline;
        let Some(first) = self.kept.iter().position(|is_kept| *is_kept) else { return };
        for index in (first.saturating_sub(1)..self.kept.len() - 1).rev() {
            let block = &outline.blocks[index];
            let is_heading = outline.is_heading(block) || is_label(outline, index);
            let is_own = block.linked - block.linked_here < 0.5 * block.size && !is_beside[index];
            self.kept[index] |= is_heading && is_own && self.kept[index + 1];
        }
    }

    /// Drops what a reader does not see, and the navigation.
    fn drop_surroundings(&mut self) {
        let is_dropped = self.inside(|region| region.is_hidden || region.cues.has(Cue::NavTag));
        self.drop_where(|index| is_dropped[index]);
    }

    fn drop_where(&mut self, test: impl Fn(usize) -> bool) {
        for (index, is_kept) in self.kept.iter_mut().enumerate() {
            *is_kept = *is_kept && !test(index);
        }
    }

    /// The result has the title already.
    fn drop_title(&mut self) {
        if let Some(title) = self.page.title.filter(|title| self.page.wording[*title].is_title) {
            let is_opening = self.kept[..title].iter().filter(|is_kept| **is_kept).count() < 3;
            self.kept[title] &= !(is_opening && self.kept[title + 1..].contains(&true));
        }
    }
}

fn kept_size(blocks: &[Block], kept: &[bool]) -> Sums {
    Sums::new(blocks.iter().zip(kept).map(|(block, is_kept)| if *is_kept { block.size } else { 0.0 }))
}

/// Whether it is a line in bold that opens an element, as the label of a tab does.
fn is_label(outline: &Outline, index: usize) -> bool {
    let block = &outline.blocks[index];
    let paragraph = outline.container_of(index);
    let panel = &outline.regions[paragraph.parent].blocks;
    let opens = panel.start == index && panel.len() > 1;
    let labels_code = outline.blocks.get(index + 1).is_some_and(|next| outline.shape_of(next) == Shape::Code);
    paragraph.shape == Shape::Paragraph
        && block.bold == block.size
        && block.size < MAX_LINE_SIZE
        && (opens || labels_code)
}

/// The nodes to leave out so that only the `kept` blocks show, with the images among them.
pub fn dropped_nodes(page: &Page, kept: &[bool]) -> NodeSet {
    let Outline { regions, blocks, leaves, skipped, .. } = page.outline;
    let in_blocks = blocks
        .iter()
        .zip(kept)
        .flat_map(|(block, is_kept)| leaves[block.leaves.clone()].iter().map(move |leaf| (leaf, *is_kept)));
    let all: Vec<_> =
        in_blocks.chain(page.outline.media.iter().map(|(leaf, _)| leaf).zip(kept_media(page, kept))).collect();
    let (mut is_needed, mut has_content) = (vec![false; regions.len()], vec![false; regions.len()]);
    for (leaf, is_kept) in &all {
        has_content[leaf.region] = true;
        is_needed[leaf.region] |= is_kept;
    }
    for (index, region) in regions.iter().enumerate().skip(1).rev() {
        has_content[region.parent] |= has_content[index];
        is_needed[region.parent] |= is_needed[index];
    }
    let mut dropped: NodeSet = skipped.iter().copied().collect();
    for (index, region) in regions.iter().enumerate().skip(1) {
        if has_content[index] && !is_needed[index] && (is_needed[region.parent] || region.parent == 0) {
            dropped.insert(region.id);
        }
    }
    dropped.extend(all.iter().filter(|(leaf, is_kept)| !is_kept && is_needed[leaf.region]).map(|(leaf, _)| leaf.id));
    dropped
}

/// An image or a rule goes with the nearest region that has text, apart from its own caption.
fn kept_media(page: &Page, kept: &[bool]) -> Vec<bool> {
    let Outline { regions, blocks, media, .. } = page.outline;
    let kept_size = kept_size(blocks, kept);
    let is_caption = |block: &Block| page.inherited[block.region].has(Cue::Caption);
    let text_size = Sums::new(blocks.iter().map(|block| if is_caption(block) { 0.0 } else { block.size }));
    let mut is_content = vec![true; regions.len()];
    for (index, region) in regions.iter().enumerate() {
        let (text, kept) = (text_size.over(&region.blocks), kept_size.over(&region.blocks));
        let is_beside = region.is_hidden || region.cues.has_any(&BESIDE_CONTENT) && !region.cues.has(Cue::Caption);
        is_content[index] = if text > 0.0 { kept >= 0.5 * text } else { is_content[region.parent] && !is_beside };
    }
    let is_near = |next: usize| kept[next.saturating_sub(2)..kept.len().min(next + 2)].contains(&true);
    media.iter().map(|(leaf, next)| is_content[leaf.region] && is_near(*next)).collect()
}
