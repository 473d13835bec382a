//! Reads a story: the body, a note, a header or a footer. Tracked changes are read as accepted.

use natives_base::Result;

use super::{
    fields::Fields,
    notes::Notes,
    numbering::{Item, Numbering},
    sections::Sections,
    styles::Styles,
};
use crate::office::{
    blocks::{Block, Break, labelled},
    inline::Inline,
    package::{Package, Relationships},
    tree::Element,
};

/// What all stories of a document use.
pub struct Shared<'a> {
    pub package: &'a Package,
    pub styles: Styles<'a>,
    pub numbering: Numbering<'a>,
}

pub struct Story<'s, 'a> {
    pub shared: &'s mut Shared<'a>,
    pub relationships: &'s Relationships,
    pub fields: Fields,
    /// Only the body has these two, so no note or header can lead back to itself.
    pub notes: Notes<'s>,
    pub sections: Sections<'s>,
}

/// A paragraph as it is read.
#[derive(Default)]
pub struct Paragraph {
    pub text: Inline,
    /// Text boxes and charts that are anchored in it.
    pub floating: Vec<Block>,
    /// How many pages began in the middle of its sentences.
    pages_run_over: usize,
    outline_level: Option<usize>,
    item: Option<Item>,
    finished: Vec<Block>,
}

/// A full stop after a short word may be that of "Dr." or "e.g.".
fn ends_sentence(text: &str) -> bool {
    let text = text.trim_end_matches(['"', '”', '»', ')']);
    match text.strip_suffix('.') {
        Some(rest) => rest.chars().rev().take(4).filter(|it| it.is_alphanumeric()).count() == 4,
        None => text.ends_with(['!', '?', '。']),
    }
}

impl Paragraph {
    pub fn break_page(&mut self, kind: Break) {
        let ending = self.text.ending();
        let last_words = ending.trim_end();
        if kind == Break::AtTop && !last_words.is_empty() && !ends_sentence(last_words) {
            self.pages_run_over += 1;
        } else {
            self.finish_text();
            self.finished.push(Block::Break(kind));
        }
    }

    fn finish_text(&mut self) {
        let text = std::mem::take(&mut self.text);
        if !text.is_blank() {
            self.finished.push(match (self.outline_level.filter(|_| text.has_text()), self.item.take()) {
                (Some(level), Some(Item { number: Some(number), .. })) => {
                    Block::Heading(level + 1, labelled(&number, text))
                }
                (Some(level), _) => Block::Heading(level + 1, text),
                (None, Some(Item { depth, number })) => Block::Item { depth, number, text },
                (None, None) => Block::Paragraph(text),
            });
        }
        self.finished.append(&mut self.floating);
        let run_over = std::mem::take(&mut self.pages_run_over);
        self.finished.extend((0..run_over).map(|_| Block::Break(Break::RanOver)));
    }

    fn finish(&mut self, blocks: &mut Vec<Block>) {
        self.finish_text();
        blocks.append(&mut self.finished);
    }
}

pub fn is_removed(element: Element) -> bool {
    matches!(element.name(), "del" | "moveFrom")
}

impl<'s, 'a> Story<'s, 'a> {
    pub fn new(shared: &'s mut Shared<'a>, relationships: &'s Relationships) -> Self {
        Self {
            shared,
            relationships,
            fields: Fields::default(),
            notes: Notes::default(),
            sections: Sections::default(),
        }
    }

    pub fn blocks(&mut self, container: Element) -> Result<Vec<Block>> {
        let (mut blocks, mut paragraph) = (Vec::new(), Paragraph::default());
        self.read_children(container, &mut paragraph, &mut blocks)?;
        paragraph.finish(&mut blocks);
        Ok(blocks)
    }

    fn read_children(&mut self, container: Element, paragraph: &mut Paragraph, blocks: &mut Vec<Block>) -> Result<()> {
        for child in container.children().filter(|child| !is_removed(*child)) {
            match child.name() {
                "p" => self.read_paragraph(child, paragraph, blocks)?,
                "tbl" => {
                    paragraph.finish(blocks);
                    self.read_table(child, blocks)?;
                }
                "r" | "oMath" | "oMathPara" => self.read_inline(child, &None, paragraph)?,
                "altChunk" => {
                    let part = self.relationships.part(child.relationship_id()).unwrap_or("that is missing");
                    self.shared.package.spend(part.len())?;
                    blocks.push(Block::Remark(format!("Word puts the archive's file {part} here. It is not read")));
                }
                name if name.ends_with("Pr") => {}
                _ => self.read_children(child, paragraph, blocks)?,
            }
        }
        Ok(())
    }

    fn read_paragraph(&mut self, element: Element, paragraph: &mut Paragraph, blocks: &mut Vec<Block>) -> Result<()> {
        let own = element.child("pPr");
        let has = |path: &[&str]| own.and_then(|own| own.at(path)).is_some();
        // A paragraph whose end is deleted runs on into the next one, as does a large first letter.
        let is_drop_cap = own.and_then(|own| own.child("framePr")?.attribute("dropCap")).is_some_and(|it| it != "none");
        let runs_on = has(&["rPr", "del"]) || has(&["rPr", "moveFrom"]) || is_drop_cap;
        if !runs_on {
            let properties = self.shared.styles.resolve(own, "pStyle");
            if properties.begins_page == Some(true) {
                blocks.push(Block::Break(Break::AtTop));
            }
            let style = own.and_then(|own| own.value("pStyle"));
            paragraph.outline_level = properties.outline_level.filter(|level| *level < 9);
            paragraph.item =
                properties.list.and_then(|it| self.shared.numbering.next(it, properties.list_level, style));
        }
        self.read_inline(element, &None, paragraph)?;
        self.fields.end_paragraph();
        if !runs_on {
            paragraph.finish(blocks);
            *paragraph = Paragraph::default();
        }
        if has(&["sectPr"]) {
            self.begin_section(blocks)?;
        }
        Ok(())
    }
}
