//! The places and bullets that a slide's placeholders have from its layout, and the layout's from the master.

use std::collections::HashMap;

use natives_base::Result;

use crate::office::{
    drawing::{Frame, Inherited, placeholder, placeholder_kind, text::Bullets},
    package::{Package, Part},
    tree::Element,
};

#[derive(Default)]
pub struct Layout {
    by_index: HashMap<String, Inherited>,
    /// The master's.
    by_kind: HashMap<&'static str, Inherited>,
}

/// A master has only these kinds.
fn kind_in_master(shape: Element) -> Option<&'static str> {
    Some(match placeholder_kind(shape)? {
        "title" | "ctrTitle" => "title",
        "dt" => "dt",
        "ftr" => "ftr",
        "sldNum" => "sldNum",
        _ => "body",
    })
}

fn index_of(shape: Element<'_>) -> Option<&str> {
    Some(placeholder(shape)?.attribute("idx").unwrap_or("0"))
}

fn under(base: Inherited, shape: Element) -> Inherited {
    Inherited { frame: Frame::of(shape).or(base.frame), bullets: base.bullets.under(shape.at(&["txBody", "lstStyle"])) }
}

impl Layout {
    pub fn of(package: &Package, slide: &Part) -> Result<Self> {
        let mut layout = Self::default();
        let Some(part) = package.related(&slide.relationships, "slideLayout")? else { return Ok(layout) };
        if let Some(master) = package.related(&part.relationships, "slideMaster")? {
            let bullets = Bullets::default().under(master.root().at(&["txStyles", "bodyStyle"]));
            layout.by_kind.insert("body", Inherited { frame: None, bullets });
            for (kind, shape) in master.root().find_all("sp").filter_map(|it| Some((kind_in_master(it)?, it))) {
                let base = layout.by_kind.remove(kind).unwrap_or_default();
                layout.by_kind.insert(kind, under(base, shape));
            }
        }
        for (index, shape) in part.root().find_all("sp").filter_map(|shape| Some((index_of(shape)?, shape))) {
            layout.by_index.insert(index.into(), under(layout.in_master(shape), shape));
        }
        Ok(layout)
    }

    fn in_master(&self, shape: Element) -> Inherited {
        kind_in_master(shape).and_then(|kind| self.by_kind.get(kind)).cloned().unwrap_or_default()
    }

    pub fn inherited_by(&self, shape: Element) -> Inherited {
        // LibreOffice gives no indices, and 0 is the title's.
        let index = index_of(shape).filter(|index| *index != "0" || kind_in_master(shape) == Some("title"));
        let own = index.and_then(|index| self.by_index.get(index)).cloned();
        let mut inherited = own.unwrap_or_else(|| self.in_master(shape));
        if placeholder_kind(shape) == Some("subTitle") {
            inherited.bullets = Bullets::default();
        }
        inherited
    }
}
