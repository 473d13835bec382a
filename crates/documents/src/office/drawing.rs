//! DrawingML: the shapes of a slide or on a sheet, and the pictures, charts and SmartArt of all three formats.

mod chart;
mod order;
mod smart_art;
pub mod text;

use natives_base::Result;

pub use self::order::Frame;
use super::{
    blocks::{Block, check_columns, flatten},
    inline::{Inline, Span},
    package::{Package, Relationships},
    tree::Element,
};

/// The part in which shapes are drawn.
#[derive(Clone, Copy)]
pub struct Canvas<'a> {
    pub package: &'a Package,
    pub relationships: &'a Relationships,
}

/// What a shape has from its placeholder in the slide's layout.
#[derive(Clone, Default)]
pub struct Inherited {
    pub frame: Option<Frame>,
    pub bullets: text::Bullets,
}

/// The child of a shape that has its name and its placeholder.
fn identity(shape: Element) -> Option<Element> {
    shape.children().find(|child| child.name().starts_with("nv"))
}

pub fn placeholder(shape: Element) -> Option<Element> {
    identity(shape)?.at(&["nvPr", "ph"])
}

pub fn placeholder_kind(shape: Element<'_>) -> Option<&str> {
    Some(placeholder(shape)?.attribute("type").unwrap_or("body"))
}

fn is_title(shape: Element) -> bool {
    matches!(placeholder_kind(shape), Some("title" | "ctrTitle"))
}

impl Canvas<'_> {
    /// A shape's alternative text.
    pub fn description(shape: Element<'_>) -> Option<&str> {
        let names = shape.child("docPr").or_else(|| identity(shape)?.child("cNvPr"))?;
        ["descr", "title"].into_iter().filter_map(|name| names.attribute(name)).find(|text| !text.is_empty())
    }

    /// From a `blip`, or from VML's `imagedata`.
    pub fn picture(self, image: Element, description: &str) -> Result<Span> {
        let found = ["embed", "link", "id"].into_iter().find_map(|name| self.relationships.get(image.attribute(name)));
        self.package.spend(description.len())?;
        let source = found.map_or_else(|| "".into(), |found| found.target.clone());
        Ok(Span::Picture { description: description.into(), source })
    }

    /// From a `chart`, or from SmartArt's `relIds`.
    pub fn read_graphic(self, reference: Element, blocks: &mut Vec<Block>) -> Result<()> {
        let part = self.relationships.part(reference.attribute("dm").or(reference.relationship_id()));
        match part.filter(|part| self.package.has(part)) {
            Some(part) if reference.name() == "chart" => {
                chart::read(self.package.tree(part)?.root(), self.package, blocks)?
            }
            Some(part) => smart_art::read(self.package.tree(part)?.root(), blocks),
            None => blocks.push(Block::Remark("A chart or a diagram is missing from the file".into())),
        }
        Ok(())
    }

    /// Reads the shapes of a slide or a group: the title, and then the others as they are laid out.
    pub fn read_shapes(
        self,
        group: Element,
        inherit: &dyn Fn(Element) -> Inherited,
        blocks: &mut Vec<Block>,
    ) -> Result<()> {
        let is_hidden = |shape| identity(shape).and_then(|it| it.child("cNvPr")).is_some_and(|it| it.is_set("hidden"));
        let shapes = group.children().filter(|shape| matches!(shape.name(), "sp" | "grpSp" | "pic" | "graphicFrame"));
        let mut others = Vec::new();
        for shape in shapes.filter(|shape| !is_hidden(*shape) && placeholder_kind(*shape) != Some("sldNum")) {
            let (inherited, mut own) = (inherit(shape), Vec::new());
            match shape.name() {
                "grpSp" => self.read_shapes(shape, inherit, &mut own)?,
                _ => self.read_shape(shape, &inherited.bullets, &mut own)?,
            }
            if is_title(shape) {
                blocks.append(&mut own);
            } else if !own.is_empty() {
                others.push((Frame::of(shape).or(inherited.frame).unwrap_or(Frame::LAST), own));
            }
        }
        order::sort(&mut others);
        blocks.extend(others.into_iter().flat_map(|(_, own)| own));
        Ok(())
    }

    fn read_shape(self, shape: Element, bullets: &text::Bullets, blocks: &mut Vec<Block>) -> Result<()> {
        if let Some(body) = shape.child("txBody") {
            if is_title(shape) {
                let title = flatten(text::read(body, &text::Bullets::default(), self.relationships));
                blocks.extend(title.has_text().then_some(Block::Heading(1, title)));
            } else {
                blocks.extend(text::read(body, bullets, self.relationships));
            }
        }
        let graphic = shape.at(&["graphic", "graphicData"]).and_then(|data| data.children().next());
        match graphic.map(|graphic| (graphic.name(), graphic)) {
            Some(("tbl", table)) => self.read_table(table, blocks),
            Some(("chart" | "relIds", reference)) => self.read_graphic(reference, blocks),
            _ if shape.name() == "sp" && !blocks.is_empty() => Ok(()),
            _ => shape.find("blip").map_or(Ok(()), |image| self.read_picture(image, shape, blocks)),
        }
    }

    pub fn read_picture(self, image: Element, shape: Element, blocks: &mut Vec<Block>) -> Result<()> {
        let picture = self.picture(image, Self::description(shape).unwrap_or_default())?;
        blocks.push(Block::Paragraph(Inline { spans: vec![picture] }));
        Ok(())
    }

    fn read_table(self, table: Element, blocks: &mut Vec<Block>) -> Result<()> {
        let read_cell = |cell: Element| {
            let body = cell.child("txBody").filter(|_| !cell.is_set("hMerge") && !cell.is_set("vMerge"));
            body.map(|body| flatten(text::read(body, &text::Bullets::default(), self.relationships)))
                .unwrap_or_default()
        };
        let rows: Vec<Vec<_>> = table.all("tr").map(|row| row.all("tc").map(read_cell).collect()).collect();
        rows.iter().try_for_each(|row| check_columns(row.len()))?;
        blocks.push(Block::Table(rows));
        Ok(())
    }
}
