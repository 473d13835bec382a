//! What the styles of paragraphs and runs mean for Markdown, with what they inherit.

use std::collections::HashMap;

use crate::office::{inline::Style, tree::Element};

/// It ends a loop of styles that are based on each other.
const MAX_ANCESTORS: usize = 32;

#[derive(Clone, Copy, Default)]
pub struct Properties<'a> {
    /// From 0. 9 is that of body text.
    pub outline_level: Option<usize>,
    pub list: Option<&'a str>,
    pub list_level: Option<usize>,
    pub begins_page: Option<bool>,
    pub font: Option<&'a str>,
    bold: Option<bool>,
    italic: Option<bool>,
    struck: Option<bool>,
    hidden: Option<bool>,
    alignment: Option<&'a str>,
}

impl<'a> Properties<'a> {
    /// From a `pPr` or an `rPr`.
    fn of(element: Option<Element<'a>>) -> Self {
        let Some(element) = element else { return Self::default() };
        let list = element.child("numPr");
        Self {
            outline_level: element.numeric_value("outlineLvl"),
            list: list.and_then(|list| list.value("numId")),
            list_level: list.and_then(|list| list.numeric_value("ilvl")),
            begins_page: element.switch("pageBreakBefore"),
            font: element.child("rFonts").and_then(|fonts| fonts.attribute("ascii")),
            bold: element.switch("b"),
            italic: element.switch("i"),
            struck: element.switch("strike").max(element.switch("dstrike")),
            hidden: element.switch("vanish"),
            alignment: element.value("vertAlign"),
        }
    }

    fn over(self, base: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(base.outline_level),
            list: self.list.or(base.list),
            list_level: self.list_level.or(base.list_level),
            begins_page: self.begins_page.or(base.begins_page),
            font: self.font.or(base.font),
            bold: self.bold.or(base.bold),
            italic: self.italic.or(base.italic),
            struck: self.struck.or(base.struck),
            hidden: self.hidden.or(base.hidden),
            alignment: self.alignment.or(base.alignment),
        }
    }

    pub fn is_hidden(self) -> bool {
        self.hidden == Some(true)
    }

    pub fn style(self) -> Style {
        match self.alignment {
            _ if self.struck == Some(true) => Style::Struck,
            Some("superscript") => Style::Superscript,
            Some("subscript") => Style::Subscript,
            _ => Style::emphasis(self.bold == Some(true), self.italic == Some(true)),
        }
    }
}

/// The names of built-in styles are stored in English, whatever the language of their ids.
fn outline_level_by_name(name: &str) -> Option<usize> {
    match name.to_ascii_lowercase().replace(' ', "").as_str() {
        "title" => Some(0),
        name => name.strip_prefix("heading")?.parse::<usize>().ok()?.checked_sub(1),
    }
}

pub struct Styles<'a> {
    by_id: HashMap<&'a str, Properties<'a>>,
}

impl<'a> Styles<'a> {
    pub fn of(root: Option<Element<'a>>) -> Self {
        let own = |style: Element<'a>| {
            let mut properties = Properties::of(style.child("pPr")).over(Properties::of(style.child("rPr")));
            properties.outline_level = style.value("name").and_then(outline_level_by_name).or(properties.outline_level);
            Some((style.attribute("styleId")?, (properties, style.value("basedOn"))))
        };
        let styles: HashMap<_, _> = root.iter().flat_map(|root| root.all("style")).filter_map(own).collect();
        let inherited = |style| {
            let chain = std::iter::successors(Some(style), |(_, base): &&(_, Option<&str>)| styles.get((*base)?));
            chain.take(MAX_ANCESTORS).fold(Properties::default(), |all, (base, _)| all.over(*base))
        };
        Self { by_id: styles.iter().map(|(id, style)| (*id, inherited(style))).collect() }
    }

    pub fn get(&self, id: Option<&str>) -> Properties<'a> {
        let undefined = || Properties { outline_level: id.and_then(outline_level_by_name), ..Properties::default() };
        id.and_then(|id| self.by_id.get(id)).copied().unwrap_or_else(undefined)
    }

    /// Of a `pPr` or an `rPr`, whose child `reference` names a style.
    pub fn resolve<'b>(&self, element: Option<Element<'b>>, reference: &str) -> Properties<'b>
    where
        'a: 'b,
    {
        Properties::of(element).over(self.get(element.and_then(|element| element.value(reference))))
    }
}
