//! Word files. A list's numbers and the count of pages depend on all that comes before, so the text is read whole.

mod fields;
mod notes;
mod numbering;
mod runs;
mod sections;
mod story;
mod styles;
mod table;

use natives_base::Result;

use self::{
    notes::Notes,
    numbering::Numbering,
    sections::Sections,
    story::{Shared, Story},
    styles::Styles,
};
use super::{
    blocks::{self, Block, Break},
    package::{Package, Part},
};
use crate::{
    Format,
    document::{Document, invalid},
    output::{Output, Written},
};

pub struct Pages {
    package: Package,
    pages: Vec<Page>,
}

#[derive(Default)]
struct Page {
    blocks: Vec<Block>,
    has_own_content: bool,
    /// It begins with the end of a paragraph or a row, which is kept whole on the page before.
    has_run_over: bool,
}

impl Page {
    fn is_used(&self) -> bool {
        self.has_own_content || self.has_run_over
    }
}

impl Pages {
    pub fn open(package: Package, main: &str) -> Result<Self> {
        let pages = paginate(read_blocks(&package, &package.part(main)?)?);
        Ok(Self { package, pages })
    }
}

fn read_blocks(package: &Package, main: &Part) -> Result<Vec<Block>> {
    let related = |kind| package.related(&main.relationships, kind);
    let (styles, numbering, settings) = (related("styles")?, related("numbering")?, related("settings")?);
    let notes = [related("footnotes")?, related("endnotes")?, related("comments")?];
    let body = main.root().child("body").ok_or_else(|| invalid("it has no body"))?;
    let styles = Styles::of(styles.as_ref().map(Part::root));
    let numbering = Numbering::of(numbering.as_ref().map(Part::root), &styles);
    let mut shared = Shared { package, styles, numbering };
    let mut story = Story::new(&mut shared, &main.relationships);
    story.notes = Notes::of(&notes);
    story.sections = Sections::of(body, settings.as_ref().map(Part::root));
    let mut blocks = Vec::new();
    story.begin_section(&mut blocks)?;
    blocks.extend(story.blocks(body)?);
    Ok(blocks)
}

fn paginate(blocks: Vec<Block>) -> Vec<Page> {
    let (mut pages, mut page) = (Vec::new(), Page::default());
    for block in blocks {
        match block {
            Block::Break(Break::AtTop) if !page.is_used() => {}
            Block::Break(kind) => {
                let next = Page { has_run_over: kind == Break::RanOver, ..Page::default() };
                pages.push(std::mem::replace(&mut page, next));
            }
            block => {
                page.has_own_content |= !matches!(block, Block::Aside(..));
                page.blocks.push(block);
            }
        }
    }
    match pages.last_mut() {
        Some(last) if !page.is_used() => last.blocks.append(&mut page.blocks),
        _ => pages.push(page),
    }
    pages
}

impl Document for Pages {
    fn format(&self) -> Format {
        Format::Docx
    }

    fn page_count(&self) -> usize {
        self.pages.len()
    }

    fn write_page(&mut self, index: usize, out: &mut Output) -> Written {
        let page = &self.pages[index];
        out.mark(None)?;
        if page.has_run_over && !page.has_own_content {
            out.remark("This page has only the end of a paragraph or a row, which is given whole where it begins")?;
            return blocks::write(&page.blocks, &self.package, out);
        }
        blocks::write_page(&page.blocks, "page", &self.package, out)
    }
}
