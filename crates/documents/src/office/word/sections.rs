//! Sections, which may begin a page and have headers and footers. Word describes each at its end.

use std::collections::{HashSet, VecDeque};

use natives_base::Result;

use super::story::Story;
use crate::office::{
    blocks::{Block, Break, flatten},
    tree::Element,
};

#[derive(Default)]
pub struct Sections<'a> {
    to_come: VecDeque<Element<'a>>,
    has_even_headers: bool,
    /// The texts of the headers and footers that were given.
    seen: HashSet<String>,
}

impl<'a> Sections<'a> {
    pub fn of(body: Element<'a>, settings: Option<Element>) -> Self {
        let in_paragraphs = body.find_all("p").filter_map(|paragraph| paragraph.at(&["pPr", "sectPr"]));
        Self {
            to_come: in_paragraphs.chain(body.child("sectPr")).collect(),
            has_even_headers: settings.and_then(|settings| settings.switch("evenAndOddHeaders")) == Some(true),
            seen: HashSet::new(),
        }
    }
}

impl Story<'_, '_> {
    pub fn begin_section(&mut self, blocks: &mut Vec<Block>) -> Result<()> {
        let Some(section) = self.sections.to_come.pop_front() else { return Ok(()) };
        if !matches!(section.value("type"), Some("continuous" | "nextColumn")) {
            blocks.push(Block::Break(Break::AtTop));
        }
        let has_first_page = section.switch("titlePg") == Some(true);
        for (name, label) in [("headerReference", "Header"), ("footerReference", "Footer")] {
            for reference in section.all(name) {
                let is_shown = match reference.attribute("type") {
                    Some("first") => has_first_page,
                    Some("even") => self.sections.has_even_headers,
                    _ => true,
                };
                let package = self.shared.package;
                let part = self.relationships.part(reference.relationship_id());
                let Some(part) = part.filter(|part| is_shown && package.has(part)) else { continue };
                let part = package.part(part)?;
                let text = flatten(Story::new(self.shared, &part.relationships).blocks(part.root())?);
                // The number of a page says nothing, and differs from section to section.
                let words: String = text.texts().flat_map(str::chars).filter(|it| it.is_alphabetic()).collect();
                if !words.is_empty() && self.sections.seen.insert(text.texts().collect()) {
                    blocks.push(Block::Aside(label, vec![Block::Paragraph(text)]));
                }
            }
        }
        Ok(())
    }
}
