//! The page as a sequence of blocks of text, each inside a chain of regions.

use std::ops::Range;

use ego_tree::{NodeId, iter::Edge};
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};

use super::cues::{Cue, Cues, is_for_screen_readers};
use crate::{
    boilerplate,
    dom::{self, Content, Dom, Edit, Element, Node, element, is, short_text},
    rewrite, table,
};

/// A cell with more text than this, in a table with no header, is a column of the page.
const MAX_CELL_BYTES: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Paragraph,
    Heading(u8),
    Item,
    Row,
    Code,
    Other,
}

/// An element that is shown. The first is the document, and each comes after its parent.
pub struct Region {
    pub id: NodeId,
    pub parent: usize,
    pub depth: usize,
    pub cues: Cues,
    /// That of the nearest block-level element.
    pub shape: Shape,
    /// The index of that element.
    pub container: usize,
    pub is_container: bool,
    /// A hash of the tags from the root to its container.
    pub path: u64,
    /// A hash of the tags and first classes of its container and that one's parent.
    pub style: u64,
    /// The same, of its container alone.
    pub own_style: u64,
    pub is_hidden: bool,
    pub is_footnote: bool,
    pub is_data_table: bool,
    /// The blocks that lie wholly inside it.
    pub blocks: Range<usize>,
    pub images: u32,
    pub controls: u32,
}

/// A paragraph, a heading, an item, a row of data or a piece of code.
#[derive(Default)]
pub struct Block {
    /// The innermost region around all of its text.
    pub region: usize,
    /// Into `Outline::text`.
    pub text: Range<usize>,
    /// Into `Outline::leaves`.
    pub leaves: Range<usize>,
    pub size: f32,
    pub linked: f32,
    /// The part of `linked` that leads to a place on this page.
    pub linked_here: f32,
    pub bold: f32,
    pub italic: f32,
    pub code: f32,
    pub links: u32,
    pub has_formula: bool,
    /// Of the inline elements in it.
    pub inner_cues: Cues,
    /// Whether an image comes between it and the block before.
    pub follows_image: bool,
}

/// A text, a formula, an image or a rule.
pub struct Leaf {
    pub id: NodeId,
    pub region: usize,
}

#[derive(Default)]
pub struct Outline {
    pub regions: Vec<Region>,
    pub blocks: Vec<Block>,
    pub leaves: Vec<Leaf>,
    /// The images and rules that are in no block, each with the index of the next block.
    pub media: Vec<(Leaf, usize)>,
    pub text: String,
    /// Controls, permalinks and hidden words, which are never content.
    pub skipped: Vec<NodeId>,
    layout_tables: Vec<NodeId>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    region: usize,
    link: bool,
    link_here: bool,
    bold: bool,
    italic: bool,
    code: bool,
    /// In code or a row of data, which is one block whatever it holds.
    is_unbroken: bool,
    ends_block: bool,
}

struct Reader {
    outline: Outline,
    open: Vec<Place>,
    block: Block,
    /// How many of the open places hold all of the block so far, and how many have stayed open since its last text.
    shared: usize,
    untouched: usize,
    after_image: bool,
}

impl Outline {
    pub fn read(dom: &Dom, token: &CancelToken) -> Result<Self> {
        let mut reader = Reader {
            outline: Self::default(),
            open: vec![Place::default()],
            block: Block::default(),
            shared: 0,
            untouched: 0,
            after_image: false,
        };
        reader.outline.regions.push(Region::document(dom.root().id()));
        let mut skipping = None;
        for (step, edge) in dom.root().traverse().enumerate() {
            if step % 256 == 0 {
                token.heartbeat()?;
            }
            let (Edge::Open(node) | Edge::Close(node)) = edge;
            match (edge, node.value()) {
                _ if skipping.is_some() => skipping = skipping.filter(|id| *id != node.id()),
                (Edge::Open(_), Content::Text(text)) => reader.text(node, text),
                (Edge::Open(_), Content::Formula(formula)) => {
                    reader.text(node, &formula.tex);
                    reader.block.has_formula = true;
                }
                (Edge::Open(_), Content::Element(element)) if reader.skips(node, element) => skipping = Some(node.id()),
                (Edge::Open(_), Content::Element(element)) => reader.enter(node, element),
                (Edge::Close(_), Content::Element(_)) => reader.leave(),
                _ => {}
            }
        }
        reader.end_block();
        reader.outline.add_up();
        Ok(reader.outline)
    }

    fn add_up(&mut self) {
        let join = |a: &Range<usize>, b: &Range<usize>| match (a.is_empty(), b.is_empty()) {
            (true, _) => b.clone(),
            (_, true) => a.clone(),
            _ => a.start.min(b.start)..a.end.max(b.end),
        };
        for (index, block) in self.blocks.iter().enumerate() {
            let region = &mut self.regions[block.region];
            region.blocks = join(&region.blocks, &(index..index + 1));
        }
        for index in (1..self.regions.len()).rev() {
            let (outer, inner) = self.regions.split_at_mut(index);
            let (child, parent) = (&inner[0], &mut outer[inner[0].parent]);
            parent.blocks = join(&parent.blocks, &child.blocks);
            parent.images += child.images;
            parent.controls += child.controls;
        }
    }

    pub fn flatten_layout_tables(&self, dom: &mut Dom) {
        self.layout_tables.iter().for_each(|id| dom.rename(*id, tag!("div")));
    }

    /// The region `index` and those around it, up to the document.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = &Region> {
        std::iter::successors(Some(&self.regions[index]), |region| {
            (region.depth > 0).then(|| &self.regions[region.parent])
        })
    }

    /// For each block, whether it is in a region that passes `test`.
    pub fn inside(&self, test: impl Fn(&Region) -> bool) -> Vec<bool> {
        let mut is_inside = vec![false; self.regions.len()];
        for (index, region) in self.regions.iter().enumerate() {
            is_inside[index] = is_inside[region.parent] || test(region);
        }
        self.blocks.iter().map(|block| is_inside[block.region]).collect()
    }

    pub fn text_of(&self, block: &Block) -> &str {
        self.text[block.text.clone()].trim_ascii()
    }

    /// The nearest block-level element around the block `index`.
    pub fn container_of(&self, index: usize) -> &Region {
        &self.regions[self.regions[self.blocks[index].region].container]
    }

    pub fn is_heading(&self, block: &Block) -> bool {
        matches!(self.shape_of(block), Shape::Heading(_))
    }

    pub fn shape_of(&self, block: &Block) -> Shape {
        self.regions[block.region].shape
    }
}

impl Region {
    fn document(id: NodeId) -> Self {
        Self {
            id,
            parent: 0,
            depth: 0,
            cues: Cues::default(),
            shape: Shape::Other,
            container: 0,
            is_container: true,
            path: 0,
            style: 0,
            own_style: 0,
            is_hidden: false,
            is_footnote: false,
            is_data_table: false,
            blocks: 0..0,
            images: 0,
            controls: 0,
        }
    }
}

impl Reader {
    fn place(&self) -> Place {
        self.open[self.open.len() - 1]
    }

    fn skips(&mut self, node: Node, element: &Element) -> bool {
        let outside = self.place().region;
        let region = &mut self.outline.regions[outside];
        let holds_block = || node.descendants().take(8).filter_map(dom::element).any(Element::is_block);
        let is_skipped = match *element.tag() {
            _ if element.is_unrendered() => return true,
            tag!("select") | tag!("textarea") => {
                region.controls += 1;
                true
            }
            tag!("svg") | tag!("video") | tag!("audio") | tag!("canvas") => true,
            tag!("button") => {
                region.controls += 1;
                // The heading of an accordion is a button.
                let leads_heading = matches!(region.shape, Shape::Heading(_)) && self.block.size == 0.0;
                let is_question = || short_text(node).is_some_and(|text| text.trim_end().ends_with(['?', '？']));
                let has_heading =
                    || node.descendants().take(8).filter_map(dom::element).any(|inner| inner.heading_level().is_some());
                !(leads_heading || is_question() || has_heading())
            }
            tag!("a") if boilerplate::is_page_furniture(node, element) => true,
            tag!("html") | tag!("body") => false,
            _ if element.attributes.is_empty() => false,
            _ if self.place().is_unbroken && element.is_hidden() => true,
            _ if element.is_block() => false,
            _ => {
                let is_icon =
                    |class: &str| class.starts_with("material-icons") || class.starts_with("material-symbols");
                let is_unseen =
                    |class: &str| is_for_screen_readers(class) || is_icon(class) || class == "mw-editsection";
                (element.is_hidden() || element.classes().any(is_unseen)) && !holds_block()
            }
        };
        if is_skipped {
            self.outline.skipped.push(node.id());
        }
        is_skipped
    }

    fn enter(&mut self, node: Node, element: &Element) {
        let (outside, index, name) = (self.place(), self.outline.regions.len(), element.tag());
        let ends_block = element.is_block() && !outside.is_unbroken;
        if ends_block {
            self.end_block();
        } else if element.is_block() || *name == tag!("br") {
            self.outline.text.push(' ');
        }
        let parent = &self.outline.regions[outside.region];
        let mut region = Region {
            id: node.id(),
            parent: outside.region,
            depth: parent.depth + 1,
            cues: Cues::of(element),
            is_container: ends_block,
            is_hidden: element.is_hidden() && !matches!(*name, tag!("html") | tag!("body")),
            is_footnote: rewrite::is_footnote(element),
            is_data_table: false,
            blocks: 0..0,
            images: u32::from(*name == tag!("img")),
            controls: u32::from(*name == tag!("input") && !element.has(tag!("type"), "hidden")),
            ..*parent
        };
        if ends_block {
            let class =
                element.classes().next().unwrap_or_default().trim_end_matches(|last: char| last.is_ascii_digit());
            region.container = index;
            region.path = hash(parent.path, name);
            region.own_style = hash(hash(0, name), class);
            region.style = hash(hash(parent.own_style, name), class);
            region.shape = match *name {
                tag!("p") => Shape::Paragraph,
                tag!("li") | tag!("dt") | tag!("dd") => Shape::Item,
                tag!("pre") => Shape::Code,
                tag!("tr") if self.outline.regions[parent.parent].is_data_table => Shape::Row,
                _ => element.heading_level().map_or(Shape::Other, |level| Shape::Heading(level as u8)),
            };
        }
        if ends_block && *name == tag!("table") {
            region.is_data_table = !is_layout(node);
            if !region.is_data_table {
                self.outline.layout_tables.push(node.id());
            }
        }
        let href = element.get(tag!("href")).filter(|_| *name == tag!("a"));
        self.block.links += u32::from(href.is_some());
        self.open.push(Place {
            region: index,
            link: outside.link || href.is_some(),
            link_here: href.map_or(outside.link_here, |href| href.starts_with('#')),
            bold: outside.bold || matches!(*name, tag!("b") | tag!("strong")),
            italic: outside.italic || matches!(*name, tag!("i") | tag!("em") | tag!("small") | tag!("cite")),
            code: outside.code || matches!(*name, tag!("code") | tag!("pre")),
            is_unbroken: outside.is_unbroken || matches!(region.shape, Shape::Code | Shape::Row),
            ends_block,
        });
        if !ends_block && node.has_children() && !region.cues.has(Cue::Hidden) {
            self.block.inner_cues = self.block.inner_cues.union(region.cues);
        }
        self.outline.regions.push(region);
        if matches!(*name, tag!("img") | tag!("hr")) {
            self.outline.leaves.push(Leaf { id: node.id(), region: index });
            self.after_image |= *name == tag!("img");
        }
    }

    fn leave(&mut self) {
        if self.place().ends_block {
            self.end_block();
        }
        self.open.pop();
        self.untouched = self.untouched.min(self.open.len());
    }

    fn text(&mut self, node: Node, text: &str) {
        let (place, size) = (self.place(), size(text));
        if size == 0.0 {
            return self.outline.text.push(' ');
        }
        let block = &mut self.block;
        if block.size == 0.0 {
            (self.shared, block.follows_image) = (self.open.len(), self.after_image);
        } else {
            self.shared = self.shared.min(self.untouched);
        }
        (self.untouched, self.after_image) = (self.open.len(), false);
        block.region = self.open[self.shared - 1].region;
        block.size += size;
        for (sum, applies) in [
            (&mut block.linked, place.link),
            (&mut block.linked_here, place.link_here),
            (&mut block.bold, place.bold),
            (&mut block.italic, place.italic),
            (&mut block.code, place.code),
        ] {
            *sum += if applies { size } else { 0.0 };
        }
        self.outline.text.push_str(text);
        self.outline.leaves.push(Leaf { id: node.id(), region: place.region });
    }

    fn end_block(&mut self) {
        let (outline, mut block) = (&mut self.outline, std::mem::take(&mut self.block));
        if block.size == 0.0 {
            let next = outline.blocks.len();
            outline.media.extend(outline.leaves.drain(block.leaves.start..).map(|leaf| (leaf, next)));
            outline.text.truncate(block.text.start);
        } else {
            (block.text.end, block.leaves.end) = (outline.text.len(), outline.leaves.len());
            outline.blocks.push(block);
        }
        (self.block.text.start, self.block.leaves.start) = (outline.text.len(), outline.leaves.len());
    }
}

/// About how many Latin letters say as much. A Chinese, Japanese or Korean character counts as three.
fn size(text: &str) -> f32 {
    let weight =
        |byte: u8| u32::from(matches!(byte, b'!'..=0x7f | 0xc3..)) + 2 * u32::from(matches!(byte, 0xe3..=0xed));
    let size = text.bytes().map(weight).sum::<u32>();
    // The first byte of a no-break space is also that of signs such as © and £.
    if size == 0 && !text.trim().is_empty() { 1.0 } else { size as f32 }
}

/// FNV-1a. The model's scores must not depend on a seed.
pub fn hash(start: u64, text: &str) -> u64 {
    text.bytes()
        .fold(start ^ 0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Unlike `htmlToMarkdown`, this has to look inside a table that holds an article beside its menu.
fn is_layout(node: Node) -> bool {
    let cells = || node.children().flat_map(|section| section.children()).flat_map(|row| row.children());
    let is_column = |cell: Node| {
        let mut bytes = 0;
        cell.descendants().any(|inner| {
            if let Content::Text(text) = inner.value() {
                bytes += text.trim_ascii().len();
            }
            bytes > MAX_CELL_BYTES || element(inner).and_then(Element::heading_level).is_some_and(|level| level < 3)
        })
    };
    let has_header =
        || cells().any(|cell| is(cell, &tag!("th"))) || node.children().any(|child| is(child, &tag!("thead")));
    table::is_layout(node) || !has_header() && cells().any(is_column)
}
