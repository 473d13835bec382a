//! The operators that place text and shapes.

use hayro::{
    hayro_syntax::{content::Instruction, object::Object},
    kurbo::{Affine, Point, Vec2},
};

use super::{MAX_GLYPHS, State, Walker};
use crate::pdf::drawing::{Glyph, frame};

/// A scan is a little askew, and so is the text that was recognised on it.
const MAX_SKEW_DEGREES: f64 = 8.0;

impl Walker<'_, '_> {
    pub(super) fn operate(&mut self, instruction: &Instruction) {
        let transform = self.state.transform;
        let point = |[x, y]: [f64; 2]| transform * Point::new(x, y);
        let number = || numbers::<1>(instruction)[0];
        match &**instruction.operator {
            b"cm" => self.state.transform *= Affine::new(numbers(instruction)),
            b"BT" => self.set_line(Affine::IDENTITY),
            b"Tm" => self.set_line(Affine::new(numbers(instruction))),
            b"Td" => self.next_line(numbers(instruction)),
            b"TD" => {
                self.state.leading = -number();
                self.next_line(numbers(instruction));
            }
            b"T*" => self.next_line([0.0, -self.state.leading]),
            b"Tc" => self.state.char_spacing = number(),
            b"Tw" => self.state.word_spacing = number(),
            b"Tz" => self.state.stretch = number() / 100.0,
            b"TL" => self.state.leading = number(),
            b"Ts" => self.state.rise = number(),
            b"Tr" => self.state.is_stroked = number() == 2.0,
            operator @ (b"Tj" | b"TJ" | b"'" | b"\"") => {
                if operator == b"\"" {
                    [self.state.word_spacing, self.state.char_spacing] = numbers(instruction);
                }
                if operator.len() == 1 {
                    self.next_line([0.0, -self.state.leading]);
                }
                match instruction.operands().last() {
                    Some(Object::Array(parts)) => parts.iter::<Object>().for_each(|part| self.show(&part)),
                    last => last.into_iter().for_each(|string| self.show(string)),
                }
            }
            b"m" => self.path.move_to(point(numbers(instruction))),
            b"l" => self.path.line_to(point(numbers(instruction))),
            b"c" | b"v" | b"y" => self.path.curve_to(point(numbers(instruction))),
            b"h" => self.path.close(),
            b"re" => {
                let [x, y, width, height] = numbers(instruction);
                self.path.move_to(point([x, y]));
                for corner in [[x + width, y], [x + width, y + height], [x, y + height], [x, y]] {
                    self.path.line_to(point(corner));
                }
            }
            b"s" | b"b" | b"b*" => {
                self.path.close();
                self.path.paint(true, &mut self.drawing);
            }
            b"S" | b"B" | b"B*" => self.path.paint(true, &mut self.drawing),
            b"f" | b"F" | b"f*" | b"sh" => self.path.paint(false, &mut self.drawing),
            b"n" => self.path.clear(),
            b"BI" => self.image(),
            _ => {}
        }
    }

    pub(super) fn image(&mut self) {
        self.shown += 1;
        self.drawing.has_paint = true;
        self.drawing.image_area += self.state.transform.determinant().abs();
    }

    fn set_line(&mut self, matrix: Affine) {
        (self.line_matrix, self.text_matrix) = (matrix, matrix);
    }

    fn next_line(&mut self, [x, y]: [f64; 2]) {
        self.set_line(self.line_matrix.pre_translate(Vec2::new(x, y)));
    }

    /// A string, or a number that moves the pen back.
    fn show(&mut self, part: &Object) {
        let font = self.state.font.get_or_insert_with(|| self.shared.fonts.get(None)).clone();
        let State { font_size, char_spacing, word_spacing, stretch, rise, .. } = self.state;
        let axis = if font.is_vertical() { Vec2::new(0.0, 1.0) } else { Vec2::new(stretch, 0.0) };
        let string = match part {
            Object::String(string) => string.as_bytes(),
            Object::Number(back) => {
                return self.text_matrix *= Affine::translate(axis * back.as_f64() * font_size / -1000.0);
            }
            _ => return,
        };
        self.shown += 1;

        let matrix = self.state.transform * self.text_matrix;
        let (start, step) = (matrix * Point::new(0.0, rise), matrix * axis.to_point() - matrix * Point::ZERO);
        let angle = angle_of(step * font_size * if font.is_vertical() { -1.0 } else { 1.0 });
        let (to_frame, mut style) = (frame(angle), font.style);
        let size = (matrix.determinant() * axis.length() / step.length() * font_size * font.scale).abs();
        // Vertical text stands on its middle.
        let drop = if font.is_vertical() { 0.35 * size } else { 0.0 };
        style.is_bold |= self.state.is_stroked;

        // In a short string, Ghostscript uses this spacing for the gap between two words.
        let tracking =
            if string.len() >= 4 && (0.0..0.6).contains(&(char_spacing / font_size)) { char_spacing } else { 0.0 };
        let (mut offset, mut pen) = (0, 0.0);
        while offset < string.len() && self.drawing.glyphs.len() <= MAX_GLYPHS {
            let (code, character) = font.read(string, offset);
            offset += usize::from(code.len).max(1);
            let (from, to) = (
                start + step * pen,
                start
                    + step * (pen + character.advance * font_size + if offset < string.len() { tracking } else { 0.0 }),
            );
            pen += character.advance * font_size
                + char_spacing
                + if code.value == 32 && code.len == 1 { word_spacing } else { 0.0 };
            let is_on_page = self.drawing.page.inflate(size, size).contains(from) && (1e-3..1e5).contains(&size);
            if &*character.text == " " {
                self.follows_space = true;
            } else if is_on_page && to.is_finite() && !character.text.is_empty() {
                let (from, to) = (to_frame * from, to_frame * to);
                self.drawing.glyphs.push(Glyph {
                    text: character.text,
                    left: from.x.min(to.x) as f32,
                    right: from.x.max(to.x) as f32,
                    baseline: (from.y + drop) as f32,
                    size: size as f32,
                    angle,
                    style,
                    is_guess: character.is_guess,
                    follows_space: std::mem::take(&mut self.follows_space),
                });
            }
        }
        self.text_matrix *= Affine::translate(axis * pen);
    }
}

/// The last operands. A missing one is zero.
pub fn numbers<const COUNT: usize>(instruction: &Instruction) -> [f64; COUNT] {
    let mut numbers = [0.0; COUNT];
    for operand in instruction.operands() {
        if let Object::Number(number) = operand {
            numbers.copy_within(1.., 0);
            numbers[COUNT - 1] = number.as_f64();
        }
    }
    numbers
}

pub fn angle_of(direction: Vec2) -> i16 {
    if direction.y == 0.0 && direction.x > 0.0 {
        return 0;
    }
    let degrees = direction.angle().to_degrees();
    let upright = (degrees / 90.0).round() * 90.0;
    ((if (degrees - upright).abs() < MAX_SKEW_DEGREES { upright } else { degrees.round() }) as i16).rem_euclid(360)
}
