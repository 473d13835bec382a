//! The paragraphs of a shape, with their bullets and numbers.

use crate::office::{
    blocks::Block,
    equation,
    inline::{Inline, Style},
    numerals::numeral,
    package::Relationships,
    symbols,
    tree::Element,
    xml::decode_escapes,
};

const LEVELS: usize = 9;

#[derive(Clone, Copy, PartialEq)]
enum Bullet {
    None,
    Sign,
    Number { system: &'static str, around: [&'static str; 2], start: u32 },
}

impl Bullet {
    fn of(properties: Element) -> Option<Self> {
        properties.children().find_map(|child| match child.name() {
            "buNone" => Some(Self::None),
            "buChar" | "buBlip" => Some(Self::Sign),
            "buAutoNum" => Some(Self::number(child)),
            _ => None,
        })
    }

    /// Its type is a name such as `alphaLcParenR`.
    fn number(element: Element) -> Self {
        let kind = element.attribute("type").unwrap_or_default();
        let system = match kind.get(..7) {
            Some("alphaLc") => "lowerLetter",
            Some("alphaUc") => "upperLetter",
            Some("romanLc") => "lowerRoman",
            Some("romanUc") => "upperRoman",
            _ => "decimal",
        };
        let around = match kind {
            _ if kind.ends_with("ParenBoth") => ["(", ")"],
            _ if kind.ends_with("ParenR") => ["", ")"],
            _ => ["", "."],
        };
        Self::Number { system, around, start: element.number("startAt").unwrap_or(1) }
    }
}

/// What each level has, where a paragraph does not say.
#[derive(Clone, Default)]
pub struct Bullets([Option<Bullet>; LEVELS]);

impl Bullets {
    /// With the changes that a list style makes.
    pub fn under(&self, style: Option<Element>) -> Self {
        let mut bullets = self.clone();
        for properties in style.iter().flat_map(|style| style.children()) {
            if let [b'l', b'v', b'l', digit @ b'1'..=b'9', ..] = properties.name().as_bytes() {
                let bullet = &mut bullets.0[usize::from(digit - b'1')];
                *bullet = Bullet::of(properties).or(*bullet);
            }
        }
        bullets
    }
}

/// From a `txBody`.
pub fn read(body: Element, inherited: &Bullets, relationships: &Relationships) -> Vec<Block> {
    let bullets = inherited.under(body.child("lstStyle"));
    let mut counts = [(Bullet::None, 0); LEVELS];
    let mut blocks = Vec::new();
    for paragraph in body.all("p") {
        let text = runs(paragraph, relationships);
        if !text.has_text() {
            continue;
        }
        let own = paragraph.child("pPr");
        let level = own.and_then(|own| own.number("lvl")).unwrap_or(0).min(LEVELS - 1);
        let bullet = own.and_then(Bullet::of).or(bullets.0[level]).unwrap_or(Bullet::None);
        let count = if counts[level].0 == bullet { counts[level].1 } else { 0 };
        counts[level] = (bullet, count + 1);
        counts[level + 1..].fill((Bullet::None, 0));
        blocks.push(match bullet {
            Bullet::None => Block::Paragraph(text),
            Bullet::Sign => Block::Item { depth: (level, 0), number: None, text },
            Bullet::Number { system, around, start } => {
                let number = around.join(&numeral(system, start.saturating_add(count)));
                Block::Item { depth: (level, 0), number: Some(number), text }
            }
        });
    }
    blocks
}

/// The words of all paragraphs under an element, on one line.
pub fn plain(element: Element) -> String {
    let pieces = element.descendants().map(|inner| match inner.name() {
        "t" => inner.text(),
        "p" | "br" => " ",
        _ => "",
    });
    decode_escapes(pieces.collect::<String>().trim()).into_owned()
}

fn runs(paragraph: Element, relationships: &Relationships) -> Inline {
    let mut text = Inline::default();
    for run in paragraph.children() {
        match run.name() {
            "r" | "fld" => {
                let own = run.child("rPr");
                let link = own.and_then(|own| relationships.address(own.child("hlinkClick")?.relationship_id()));
                let words = decode_escapes(run.child("t").map_or("", Element::text));
                // The font for symbols is used only for private characters.
                let is_private = words.chars().all(|it| matches!(it, '\u{f000}'..='\u{f0ff}' | ' '));
                let font =
                    own.and_then(|own| own.child(if is_private { "sym" } else { "latin" })?.attribute("typeface"));
                text.push(&symbols::as_seen(&words, font), own.map(style).unwrap_or_default(), &link);
            }
            "br" => text.push("\n", Style::Plain, &None),
            "m" => text.push(&run.children().map(equation::text).collect::<String>(), Style::Plain, &None),
            _ => {}
        }
    }
    text
}

fn style(properties: Element) -> Style {
    match properties.number::<i32>("baseline").unwrap_or(0) {
        _ if matches!(properties.attribute("strike"), Some("sngStrike" | "dblStrike")) => Style::Struck,
        1.. => Style::Superscript,
        ..0 => Style::Subscript,
        0 => Style::emphasis(properties.is_set("b"), properties.is_set("i")),
    }
}
