//! Marked content: runs of a page that are hidden, or that stand for other text.

use hayro::hayro_syntax::{
    content::Instruction,
    object::{Dict, Object},
};

use super::Walker;
use crate::pdf::{font::plain_text, stream::text_at};

pub struct Marked {
    first_glyph: usize,
    /// What its glyphs stand for.
    actual_text: Option<String>,
    is_hidden: bool,
}

impl Walker<'_, '_> {
    pub fn is_hidden(&self, dict: &Dict, key: &[u8]) -> bool {
        dict.get_ref(key).is_some_and(|layer| self.shared.hidden_layers.contains(&layer.into()))
    }

    pub(super) fn mark(&self, instruction: &Instruction, properties: &Dict) -> Marked {
        let (actual_text, is_hidden) = match instruction.operands().nth(1) {
            Some(Object::Dict(own)) => (text_at(own, b"ActualText"), false),
            Some(Object::Name(name)) => (
                properties.get::<Dict>(name).and_then(|named| text_at(&named, b"ActualText")),
                self.is_hidden(properties, name),
            ),
            _ => (None, false),
        };
        Marked { first_glyph: self.drawing.glyphs.len(), actual_text, is_hidden }
    }

    pub(super) fn end_mark(&mut self, Marked { first_glyph, actual_text, is_hidden }: Marked) {
        let glyphs = &mut self.drawing.glyphs;
        if is_hidden {
            return glyphs.truncate(first_glyph);
        }
        let (Some(text), Some([first, rest @ ..])) = (actual_text, glyphs.get_mut(first_glyph..)) else { return };
        // Text that takes several lines keeps its own glyphs, which say where it is.
        if rest.iter().any(|glyph| glyph.angle != first.angle || (glyph.baseline - first.baseline).abs() > first.size) {
            return;
        }
        let text = plain_text(&text);
        first.left = rest.iter().fold(first.left, |left, glyph| left.min(glyph.left));
        first.right = rest.iter().fold(first.right, |right, glyph| right.max(glyph.right));
        (first.text, first.is_guess) = (text.trim().into(), false);
        self.follows_space |= text.ends_with(' ');
        glyphs.truncate(first_glyph + usize::from(!text.trim().is_empty()));
    }
}
