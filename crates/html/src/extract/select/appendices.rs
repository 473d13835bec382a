//! What belongs to the content though it looks like its surroundings: footnotes, and the links that it closes with.

use super::{BESIDE_CONTENT, Selection};
use crate::{
    extract::{
        cues::Cue,
        features::Page,
        outline::{Region, Shape},
    },
    metadata::Kind,
};

/// The most lines that may introduce a list.
const MAX_LEAD_BLOCKS: usize = 2;
const MAX_UNLINKED_SHARE: f32 = 0.8;
const MAX_SAMPLED_ITEMS: usize = 16;
/// Over a list, these speak of the site and not of the page.
#[rustfmt::skip]
const PROMOTING_WORDS: [&str; 17] = [
    "popular", "latest", "recent", "trending", "similar", "recommended", "posts", "stories", "articles", "threads",
    "news", "products", "like", "categories", "tags", "share", "follow",
];

impl Selection<'_> {
    pub(super) fn keep_footnotes(&mut self) {
        let outline = self.page.outline;
        let is_note = outline.inside(|region| region.is_footnote);
        let is_elsewhere = self.inside(|region| {
            region.is_hidden || !region.is_footnote && region.cues.has_any(&[Cue::NavTag, Cue::Comments, Cue::Related])
        });
        for (index, is_kept) in self.kept.iter_mut().enumerate() {
            *is_kept |= is_note[index] && !is_elsewhere[index];
        }
    }

    /// As under "See also": lists of links that are all that `<main>` has after the content, and that nothing names as a menu.
    pub(super) fn keep_closing_lists(&mut self) {
        let (page, outline) = (self.page, self.page.outline);
        let is_main = |region: &&Region| region.cues.has(Cue::Main) && !self.is_minor(region);
        let Some(main) = outline.regions.iter().rfind(is_main).filter(|_| !page.is_thread) else { return };
        let is_beside = self.inside(|region| {
            region.is_hidden
                || region.cues.has_any(&BESIDE_CONTENT)
                || region.cues.has_any(&[Cue::AsideTag, Cue::Tags, Cue::Card, Cue::Widget])
        });
        let is_listed = outline.inside(|region| region.blocks.start > main.blocks.start && is_link_list(page, region));
        let is_text =
            |index: &usize| self.kept[*index] && !is_listed[*index] && !outline.is_heading(&outline.blocks[*index]);
        let Some(last) = main.blocks.clone().rfind(is_text) else { return };
        let rest: Vec<_> = (last + 1..main.blocks.end).filter(|index| !is_beside[*index]).collect();
        let runs: Vec<_> = rest.chunk_by(|a, b| is_listed[*a] == is_listed[*b]).collect();
        // One line may close the page, as its date does.
        let closing_line = runs.last().filter(|run| run.len() == 1 && !is_listed[run[0]]);
        let runs = &runs[..runs.len() - usize::from(closing_line.is_some())];
        let is_lead =
            |run: &[usize]| run.len() <= MAX_LEAD_BLOCKS && run.iter().all(|index| leads_to_list(page, *index));
        if runs.last().is_some_and(|run| is_listed[run[0]]) && runs.iter().all(|run| is_listed[run[0]] || is_lead(run))
        {
            runs.iter().copied().flatten().for_each(|index| self.kept[*index] = true);
        }
    }
}

/// Teasers have pictures and headings.
fn is_link_list(page: &Page, region: &Region) -> bool {
    let is_item = |index: usize| {
        let block = &page.outline.blocks[index];
        matches!(page.outline.shape_of(block), Shape::Item | Shape::Paragraph)
    };
    region.cues.has(Cue::List)
        && region.images == 0
        && page.prose.over(&region.blocks) < MAX_UNLINKED_SHARE * page.size.over(&region.blocks)
        && region.blocks.clone().take(MAX_SAMPLED_ITEMS).all(is_item)
}

fn leads_to_list(page: &Page, index: usize) -> bool {
    let (block, wording) = (&page.outline.blocks[index], &page.wording[index]);
    let is_promoting = |word: &str| {
        PROMOTING_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known))
            || page.kind == Kind::Article && word.eq_ignore_ascii_case("related")
    };
    let is_label = block.bold == block.size || wording.ends_with_colon || wording.ends_sentence;
    (page.outline.is_heading(block) || is_label)
        && block.linked - block.linked_here < 0.5 * block.size
        && !page.outline.text_of(block).split(|next: char| !next.is_alphabetic()).any(is_promoting)
}
