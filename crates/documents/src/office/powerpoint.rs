//! PowerPoint files. Only the slides that are asked for are read.

mod layout;

use std::collections::HashMap;

use natives_base::Result;

use self::layout::Layout;
use super::{
    blocks::{self, Block},
    drawing::{Canvas, placeholder_kind, text},
    package::{Package, Part},
    xml::is_true,
};
use crate::{
    Format,
    document::{Document, invalid},
    output::{Output, Written},
};

pub struct Slides {
    package: Package,
    presentation: Part,
    /// The id of each slide's relationship.
    ids: Vec<String>,
    /// By the name of the part.
    layouts: HashMap<String, Layout>,
}

impl Slides {
    pub fn open(package: Package, main: &str) -> Result<Self> {
        let presentation = package.part(main)?;
        let slides = presentation.root().child("sldIdLst").into_iter().flat_map(|list| list.all("sldId"));
        let ids = slides.map(|slide| slide.relationship_id().unwrap_or_default().to_owned()).collect();
        Ok(Self { package, presentation, ids, layouts: HashMap::new() })
    }

    fn read_blocks(&mut self, slide: &Part) -> Result<Vec<Block>> {
        let name = slide.relationships.first("slideLayout").unwrap_or_default();
        if !self.layouts.contains_key(name) {
            self.layouts.insert(name.into(), Layout::of(&self.package, slide)?);
        }
        let canvas = Canvas { package: &self.package, relationships: &slide.relationships };
        let (layout, mut blocks) = (&self.layouts[name], Vec::new());
        if let Some(shapes) = slide.root().at(&["cSld", "spTree"]) {
            canvas.read_shapes(shapes, &|shape| layout.inherited_by(shape), &mut blocks)?;
        }
        // A slide that was made from an image may have it as its background.
        if let Some(background) = slide.root().at(&["cSld", "bg"]).filter(|_| blocks.is_empty())
            && let Some(image) = background.find("blip")
        {
            canvas.read_picture(image, background, &mut blocks)?;
        }
        for (name, aside) in [("Speaker notes", self.notes(slide)?), ("Comments", self.comments(slide)?)] {
            blocks.extend((!aside.is_empty()).then_some(Block::Aside(name, aside)));
        }
        Ok(blocks)
    }

    fn notes(&self, slide: &Part) -> Result<Vec<Block>> {
        let Some(notes) = self.package.related(&slide.relationships, "notesSlide")? else { return Ok(Vec::new()) };
        let shapes =
            notes.root().find_all("sp").filter(|shape| matches!(placeholder_kind(*shape), None | Some("body")));
        let bodies = shapes.filter_map(|shape| shape.child("txBody"));
        Ok(bodies.flat_map(|body| text::read(body, &text::Bullets::default(), &notes.relationships)).collect())
    }

    fn comments(&self, slide: &Part) -> Result<Vec<Block>> {
        let Some(comments) = self.package.related(&slide.relationships, "comments")? else { return Ok(Vec::new()) };
        let mut items = Vec::new();
        for comment in comments.root().children() {
            // The newer kind has its replies before its own text.
            let replies = comment.child("replyLst").into_iter().flat_map(|replies| replies.children());
            for (level, entry) in [(0, comment)].into_iter().chain(replies.map(|reply| (1, reply))) {
                let words = entry.child("txBody").map(text::plain).or(entry.child("text").map(|it| it.text().into()));
                items.extend(words.map(|words| Block::Item { depth: (level, 0), number: None, text: (*words).into() }));
            }
        }
        Ok(items)
    }
}

impl Document for Slides {
    fn format(&self) -> Format {
        Format::Pptx
    }

    fn page_count(&self) -> usize {
        self.ids.len()
    }

    fn write_page(&mut self, index: usize, out: &mut Output) -> Written {
        let name = self.presentation.relationships.part(Some(&self.ids[index]));
        let slide = self.package.part(name.ok_or_else(|| invalid(format_args!("slide {} is missing", index + 1)))?)?;
        out.mark(slide.root().attribute("show").filter(|show| !is_true(show)).map(|_| "hidden"))?;
        blocks::write_page(&self.read_blocks(&slide)?, "slide", &self.package, out)
    }
}
