//! What an article loses besides what the model drops: comments, captions, bylines, teasers and appeals to the reader.

use super::{MAX_LINE_SIZE, MIN_ARTICLE_SIZE, Selection};
use crate::{
    extract::{
        cues::{self, Cue, Topic},
        features::Page,
        outline::{Block, Outline, Region, Shape},
    },
    metadata::Kind,
};

/// The longest caption, or note on the author, in letters.
const MAX_NOTE_SIZE: f32 = 600.0;
const MAX_INSERT_SIZE: f32 = 300.0;
const MAX_OPENING_POST_SIZE: f32 = 1000.0;
/// The most lines that are taken from either end.
const MAX_EDGE_LINES: usize = 6;
/// What an element has to hold, as a share of the text that is kept, to be the article's body.
const MIN_BODY_SHARE: f32 = 0.8;
const MIN_SCORE_OUTSIDE_BODY: f32 = 0.7;
/// The least part of an article that is sentences. Many a list of links calls itself an article.
const MIN_SENTENCE_SHARE: f32 = 0.7;
const MIN_HEADLINE_WORDS: usize = 6;

impl Selection<'_> {
    pub(super) fn trim_article(&mut self) {
        let page = self.page;
        let Outline { regions, blocks, .. } = page.outline;
        // Comments may well be most of the page.
        let in_comments = page.outline.inside(|region| {
            region.cues.has(Cue::Comments) && region.shape != Shape::Code && !page.holds_title(region)
        });
        let before_comments =
            || self.kept_blocks().take_while(|index| !in_comments[*index]).map(|index| &blocks[index]);
        let size: f32 = before_comments().map(|block| block.size).sum();
        if page.is_thread || size < MIN_ARTICLE_SIZE {
            return;
        }
        let is_declared = page.kind == Kind::Article;
        let is_article = is_declared
            || before_comments()
                .map(|block| page.inherited[block.region])
                .any(|cues| cues.has(Cue::ArticleTag) && cues.has(Cue::Body));
        // Under a short text that does not call itself an article, they may be the replies of a thread.
        if is_article || size > MAX_OPENING_POST_SIZE {
            self.drop_where(|index| in_comments[index]);
        }
        let in_note = self.inside(|region| {
            let is_caption = region.cues.has(Cue::Caption) && regions[region.parent].images > 0;
            let is_byline =
                is_declared && region.cues.has(Cue::Author) && !page.inherited[region.parent].has(Cue::Quote);
            (is_caption || is_byline) && page.size.over(&region.blocks) < MAX_NOTE_SIZE
        });
        self.drop_where(|index| in_note[index] || is_insert(page, index));
        self.trim_start();
        if is_article && self.is_mostly_sentences() {
            self.trim_to_body();
            self.drop_where(|index| is_appeal(page, index) || is_teaser(page, index));
            self.trim_end();
        }
    }

    fn kept_blocks(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.kept.len()).filter(|index| self.kept[*index])
    }

    fn is_mostly_sentences(&self) -> bool {
        let sentences = self.kept_blocks().filter(|index| self.page.wording[*index].ends_sentence);
        let size: f32 = sentences.map(|index| self.page.prose.over(&(index..index + 1))).sum();
        size > MIN_SENTENCE_SHARE * self.kept_size().total()
    }

    fn trim_start(&mut self) {
        let outline = self.page.outline;
        let is_line = |block: &Block| block.size < MAX_LINE_SIZE && outline.shape_of(block) != Shape::Code;
        let first = self.kept_blocks().take(MAX_EDGE_LINES).take_while(|index| is_line(&outline.blocks[*index]));
        for index in first.collect::<Vec<_>>() {
            self.kept[index] = !is_dateline(self.page, index);
        }
    }

    /// An article's text is one element. A paragraph outside it needs a higher score than one inside.
    fn trim_to_body(&mut self) {
        let (kept_size, outline, scores) = (self.kept_size(), self.page.outline, self.scores);
        let is_body = |region: &&Region| {
            region.blocks.len() > 2 && kept_size.over(&region.blocks) >= MIN_BODY_SHARE * kept_size.total()
        };
        let Some(Region { blocks: body, .. }) = outline.regions.iter().rfind(is_body) else { return };
        // More than a few lines under it are a section of their own, such as questions and answers.
        let has_appendix = self.kept_blocks().filter(|index| *index >= body.end).count() > MAX_EDGE_LINES;
        self.drop_where(|index| {
            let is_outside = index < body.start || index >= body.end && !has_appendix;
            is_outside && scores[index] < MIN_SCORE_OUTSIDE_BODY && is_plain(outline, &outline.blocks[index])
        });
    }

    fn trim_end(&mut self) {
        let last = self.kept_blocks().rev().take(MAX_EDGE_LINES).take_while(|index| is_closing_line(self.page, *index));
        for index in last.collect::<Vec<_>>() {
            self.kept[index] = false;
        }
    }
}

/// Whether it is running text: no heading, item, row or code, and with no formula or code in it.
fn is_plain(outline: &Outline, block: &Block) -> bool {
    matches!(outline.shape_of(block), Shape::Paragraph | Shape::Other) && !block.has_formula && block.code == 0.0
}

/// Whether it is a short paragraph in the page's own voice.
fn is_remark(page: &Page, block: &Block) -> bool {
    is_plain(page.outline, block) && block.size < MAX_INSERT_SIZE && !page.inherited[block.region].has(Cue::Quote)
}

/// Whether it has a link, and asks the reader to subscribe or to follow.
fn is_appeal(page: &Page, index: usize) -> bool {
    let block = &page.outline.blocks[index];
    is_remark(page, block) && block.links > 0 && cues::is_appeal(page.outline.text_of(block))
}

/// Whether it is nothing but the headline of another page, to which the text before does not lead.
fn is_teaser(page: &Page, index: usize) -> bool {
    let block = &page.outline.blocks[index];
    let text = page.outline.text_of(block);
    is_remark(page, block)
        && block.linked - block.linked_here > 0.9 * block.size
        && text.split_ascii_whitespace().count() >= MIN_HEADLINE_WORDS
        && !text.ends_with('.')
        && !(index > 0 && page.wording[index - 1].ends_with_colon)
        && !page.inherited[block.region].has_any(&[Cue::List, Cue::Table])
}

/// Whether a line at the end of an article is about the article, its author or its site, or is a heading over nothing.
fn is_closing_line(page: &Page, index: usize) -> bool {
    let (block, wording) = (&page.outline.blocks[index], &page.wording[index]);
    let (text, count) = (page.outline.text_of(block), |topic: Topic| wording.topics[topic as usize]);
    let is_short = block.size < MAX_LINE_SIZE;
    let is_legal = text.contains('©') || count(Topic::Legal) > 1;
    let is_contact = (block.links > 0 || text.contains('@')) && count(Topic::Action) > u8::from(!is_short);
    page.outline.is_heading(block)
        || is_remark(page, block)
            && (wording.names_author || is_legal || is_contact || is_short && is_dateline(page, index))
}

/// Whether a line at either end of an article says who wrote it, or when.
fn is_dateline(page: &Page, index: usize) -> bool {
    let (block, wording) = (&page.outline.blocks[index], &page.wording[index]);
    let mut numbers = page.outline.text_of(block).split(|next: char| !next.is_ascii_digit());
    let has_date =
        numbers.clone().any(|number| number.len() == 4 && (number.starts_with("19") || number.starts_with("20")))
            && numbers.any(|number| matches!(number.len(), 1 | 2));
    let cues = block.inner_cues.union(page.outline.regions[block.region].cues);
    let says_so = page.outline.text_of(block).starts_with("By ") || wording.topics[Topic::Dateline as usize] > 1;
    !matches!(page.outline.shape_of(block), Shape::Heading(_) | Shape::Row)
        && !wording.ends_sentence
        && (has_date || says_so || wording.names_author || cues.has_any(&[Cue::Author, Cue::Meta]))
}

/// Whether it is a line set into an article's text: "Related: <link>", "Photo: <name>" or "Advertisement".
fn is_insert(page: &Page, index: usize) -> bool {
    let block = &page.outline.blocks[index];
    let text = page.outline.text_of(block);
    if block.size > MAX_INSERT_SIZE || block.code > 0.0 || page.outline.shape_of(block) == Shape::Row {
        return false;
    }
    let Some((label, _)) = text.split_once(':').filter(|(label, _)| label.len() < 24) else {
        return text.eq_ignore_ascii_case("advertisement") && page.outline.shape_of(block) != Shape::Item;
    };
    let topics = cues::topics(label);
    let is_teaser =
        page.kind == Kind::Article && topics[Topic::Elsewhere as usize] > 0 && block.linked > 0.4 * block.size;
    is_teaser || topics[Topic::Credit as usize] > 0 && block.follows_image
}
