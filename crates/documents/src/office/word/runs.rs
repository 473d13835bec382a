//! What stands inside a paragraph: text, links, breaks, equations and drawings.

use natives_base::Result;

use super::{
    fields,
    story::{Paragraph, Story, is_removed},
};
use crate::office::{
    blocks::{Block, Break},
    drawing::Canvas,
    equation,
    inline::{Link, Style},
    symbols,
    tree::Element,
};

impl Story<'_, '_> {
    pub fn read_inline(&mut self, element: Element, link: &Link, paragraph: &mut Paragraph) -> Result<()> {
        let own_link = match element.name() {
            "r" => return self.read_run(element, link, paragraph),
            "oMath" | "oMathPara" => {
                paragraph.text.push(&equation::text(element), Style::Plain, link);
                return Ok(());
            }
            name if name.ends_with("Pr") || is_removed(element) => return Ok(()),
            "hyperlink" => self.relationships.address(element.relationship_id()).map(|address| {
                element.attribute("anchor").map_or(address.clone(), |anchor| format!("{address}#{anchor}").into())
            }),
            "fldSimple" => element.attribute("instr").and_then(fields::address),
            _ => None,
        };
        self.shared.package.spend(own_link.as_ref().map_or(0, |address| address.len()))?;
        let link = own_link.or_else(|| link.clone());
        element.children().try_for_each(|child| self.read_inline(child, &link, paragraph))
    }

    fn read_run(&mut self, run: Element, link: &Link, paragraph: &mut Paragraph) -> Result<()> {
        let properties = self.shared.styles.resolve(run.child("rPr"), "rStyle");
        for child in run.children() {
            let mut buffer = [0; 4];
            let text = match child.name() {
                "fldChar" => self.fields.mark(child),
                "instrText" => {
                    self.fields.add_code(child.text());
                    continue;
                }
                "commentReference" => {
                    self.refer_to_note(child, paragraph)?;
                    continue;
                }
                _ if properties.is_hidden() || self.fields.is_in_code() => continue,
                "t" => child.text(),
                "tab" | "ptab" => "\t",
                "noBreakHyphen" => "-",
                "sym" => symbols::character(child).encode_utf8(&mut buffer),
                "br" if child.attribute("type") == Some("page") => {
                    paragraph.break_page(Break::Typed);
                    continue;
                }
                "br" | "cr" => "\n",
                other => {
                    match other {
                        "lastRenderedPageBreak" => paragraph.break_page(Break::AtTop),
                        "footnoteReference" | "endnoteReference" => self.refer_to_note(child, paragraph)?,
                        "drawing" | "pict" | "object" => self.read_drawing(child, "", paragraph)?,
                        "ruby" => child.all("rubyBase").try_for_each(|it| self.read_inline(it, link, paragraph))?,
                        _ => {}
                    }
                    continue;
                }
            };
            // Only `br` breaks a line.
            let text = if child.name() == "t" {
                &symbols::as_seen(text, properties.font).replace(['\n', '\r'], " ")
            } else {
                text
            };
            paragraph.text.push(text, properties.style(), &link.clone().or_else(|| self.fields.link()));
        }
        Ok(())
    }

    /// In DrawingML or in the older VML. `description` is that of the nearest shape around it.
    fn read_drawing(&mut self, element: Element, description: &str, paragraph: &mut Paragraph) -> Result<()> {
        let canvas = Canvas { package: self.shared.package, relationships: self.relationships };
        let own = element.attribute("alt").or_else(|| Canvas::description(element));
        let description = own.filter(|own| !own.is_empty()).unwrap_or(description);
        match element.name() {
            "txbxContent" => {
                let outer_fields = std::mem::take(&mut self.fields);
                let blocks = self.blocks(element)?.into_iter();
                paragraph.floating.extend(blocks.filter(|block| !matches!(block, Block::Break(_))));
                self.fields = outer_fields;
            }
            "blip" | "imagedata" => paragraph.text.spans.push(canvas.picture(element, description)?),
            "chart" | "relIds" => canvas.read_graphic(element, &mut paragraph.floating)?,
            "textpath" => {
                let word_art = element.attribute("string").filter(|text| !text.trim().is_empty());
                paragraph.floating.extend(word_art.map(|text| Block::Paragraph(text.into())));
            }
            _ => element.children().try_for_each(|child| self.read_drawing(child, description, paragraph))?,
        }
        Ok(())
    }
}
