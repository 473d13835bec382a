//! What a page draws. Places are in points from the page's top left corner, once the page is upright.

use std::rc::Rc;

use hayro::kurbo::{Affine, Point, Rect};

/// Stands for a glyph whose text is not known.
pub const UNKNOWN: &str = "\u{fffd}";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Style {
    pub is_bold: bool,
    pub is_monospace: bool,
}

/// Its place is in the frame of its `angle`, in which its line runs to the right and later lines lie below.
#[derive(Clone)]
pub struct Glyph {
    pub text: Rc<str>,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    pub size: f32,
    /// Degrees, clockwise.
    pub angle: i16,
    pub style: Style,
    /// The font does not say what the text is.
    pub is_guess: bool,
    /// At first, whether a space was drawn before it. `fragments` decides the rest from the gaps.
    pub follows_space: bool,
}

impl Glyph {
    pub fn first_char(&self) -> char {
        self.text.chars().next().unwrap_or(' ')
    }

    pub fn origin(&self) -> Point {
        frame(self.angle).inverse() * Point::new(self.left.into(), self.baseline.into())
    }
}

/// From the page to the frame of text at `angle`.
pub fn frame(angle: i16) -> Affine {
    if angle == 0 { Affine::IDENTITY } else { Affine::rotate(-f64::from(angle).to_radians()) }
}

/// A line along one axis, at a place on the other.
#[derive(Clone, Copy)]
pub struct Rule {
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

/// The text that runs in one direction, with the shapes in its frame.
#[derive(Default)]
pub struct Layer {
    pub glyphs: Vec<Glyph>,
    pub across: Vec<Rule>,
    pub down: Vec<Rule>,
    pub dots: Vec<Rect>,
}

#[derive(Default)]
pub struct Drawing {
    pub page: Rect,
    pub glyphs: Vec<Glyph>,
    /// Thin upright rectangles.
    pub rules: Vec<Rect>,
    /// Small shapes, as which browsers draw a list's bullets.
    pub dots: Vec<Rect>,
    pub comments: Vec<String>,
    pub image_area: f64,
    pub has_paint: bool,
    /// A part of the content is missing or cannot be unpacked.
    pub is_damaged: bool,
}

impl Drawing {
    /// Why the text does not give the page's content, if it does not. Text that is mere noise is dropped.
    pub fn judge_text(&mut self) -> Option<&'static str> {
        if !reads_as_words(self.glyphs.iter().filter(|glyph| glyph.is_guess).map(Glyph::first_char)) {
            self.glyphs.iter_mut().filter(|glyph| glyph.is_guess).for_each(|glyph| glyph.text = UNKNOWN.into());
        }
        let unknown = self.glyphs.iter().filter(|glyph| &*glyph.text == UNKNOWN).count();
        if unknown * 5 > self.glyphs.len() || unknown > 200 {
            self.glyphs.retain(|glyph| &*glyph.text != UNKNOWN);
            return Some("Text on this page cannot be decoded, as its font does not say which characters it shows");
        }
        let body = self.page.inset((0.0, -0.12 * self.page.height()));
        let has_only_a_stamp =
            || self.glyphs.len() < 200 && !self.glyphs.iter().any(|glyph| body.contains(glyph.origin()));
        match self.glyphs.is_empty() {
            _ if self.is_damaged => Some("This page is damaged, and text may be missing"),
            true if self.has_paint => Some("This page has no text. It may be a scan or a drawing"),
            true => Some("This page is blank"),
            false if self.image_area > 0.5 * self.page.area() && has_only_a_stamp() => {
                Some("This page is a picture, with text only in its margins")
            }
            false => None,
        }
    }

    /// As is one with a scan under a typed title.
    pub fn is_largely_pictures(&self) -> bool {
        self.image_area > 0.3 * self.page.area() && self.glyphs.len() < 300
    }

    /// The direction with the most text comes first.
    pub fn take_layers(&mut self) -> Vec<Layer> {
        stand_columns_of_ideographs(&mut self.glyphs);
        self.glyphs.sort_by_key(|glyph| glyph.angle);
        let mut layers = Vec::new();
        while let Some(angle) = self.glyphs.last().map(|glyph| glyph.angle) {
            let glyphs = self.glyphs.split_off(self.glyphs.partition_point(|glyph| glyph.angle < angle));
            let mut layer = Layer { glyphs, ..Layer::default() };
            if angle % 90 == 0 {
                let turn = |shape: &Rect| frame(angle).transform_rect_bbox(*shape);
                layer.dots = self.dots.iter().map(turn).collect();
                for rule in self.rules.iter().map(turn) {
                    let (middle, [x0, y0, x1, y1]) =
                        (rule.center(), [rule.x0, rule.y0, rule.x1, rule.y1].map(|n| n as f32));
                    match rule.width() > rule.height() {
                        true => layer.across.push(Rule { at: middle.y as f32, from: x0, to: x1 }),
                        false => layer.down.push(Rule { at: middle.x as f32, from: y0, to: y1 }),
                    }
                }
                super::ruled::join_rules(&mut layer.across);
                super::ruled::join_rules(&mut layer.down);
            }
            layers.push(layer);
        }
        layers.sort_by_key(|layer| std::cmp::Reverse(layer.glyphs.len()));
        layers
    }
}

/// Whether guessed characters are mostly letters, with a Latin script's share of vowels. A few tell nothing.
fn reads_as_words(characters: impl Iterator<Item = char>) -> bool {
    let (mut all, mut letters, mut vowels, mut numerals) = (0, 0, 0, 0);
    for character in characters {
        all += 1;
        letters += usize::from(character.is_alphabetic());
        vowels += usize::from("aeiouy".contains(character.to_ascii_lowercase()));
        numerals += usize::from(character.is_ascii_digit() || character == '.');
    }
    all < 10 || (letters + numerals) * 10 > all * 7 && (letters < 40 || vowels * 4 > letters)
}

/// Chinese and Japanese, with their punctuation. They have no spaces between words.
pub fn is_ideographic(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{312f}' | '\u{3190}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{fe10}'..='\u{fe4f}' | '\u{ff00}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

/// Browsers and word processors set vertical text in a horizontal font, one glyph under another.
fn stand_columns_of_ideographs(glyphs: &mut [Glyph]) {
    let is_under = |above: &Glyph, below: &Glyph| {
        above.angle == 0
            && below.angle == 0
            && (below.left - above.left).abs() < 0.7 * above.size
            && (0.3..1.7).contains(&((below.baseline - above.baseline) / above.size))
            && is_ideographic(above.first_char())
            && is_ideographic(below.first_char())
    };
    for column in glyphs.chunk_by_mut(is_under).filter(|column| column.len() >= 3) {
        let middle = (column[0].left + column[0].right) / 2.0;
        for glyph in column {
            (glyph.left, glyph.right) = (glyph.baseline - 0.88 * glyph.size, glyph.baseline + 0.12 * glyph.size);
            (glyph.baseline, glyph.angle) = (0.35 * glyph.size - middle, 90);
        }
    }
}
