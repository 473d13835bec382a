//! Runs a page's operators for their text. Unlike the renderer's interpreter, it loads no colours or images, knows each
//! glyph's font, and counts its work.

use std::rc::Rc;

use hayro::{
    hayro_syntax::{
        content::{Instruction, UntypedIter},
        object::{Array, Dict, Name, Object, ObjectIdentifier, Stream},
        page::Page,
    },
    kurbo::{Affine, Point, Rect, Vec2},
};
use natives_base::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    drawing::{Drawing, Glyph, frame},
    font::{Font, Fonts, plain_text},
    paths::Path,
    stream::{text_at, unpack},
};
use crate::document::{invalid, too_large};

/// Of one page, with a form counted each time that it is drawn.
const MAX_CONTENT_BYTES: usize = 256 << 20;
/// What drawing a form costs, however short it is.
const FORM_BYTES: usize = 64;
const MAX_GLYPHS: usize = 1_000_000;
const MAX_FORM_DEPTH: usize = 50;
const MAX_SAVED_STATES: usize = 100_000;
/// A scan is a little askew, and so is the text that was recognised on it.
const MAX_SKEW_DEGREES: f64 = 8.0;

/// An operator of our own.
const END: &[u8] = b"EndOfContent";

/// What the pages of a document have in common.
pub struct Shared<'a> {
    fonts: Fonts<'a>,
    hidden_layers: FxHashSet<ObjectIdentifier>,
    /// The cost of each form that has only shapes, such as a plot's marker, which need not be run again.
    shapes: FxHashMap<ObjectIdentifier, usize>,
}

impl<'a> Shared<'a> {
    pub fn new(catalog: &Dict<'a>) -> Self {
        let off = catalog.get::<Dict>(b"OCProperties").and_then(|all| all.get::<Dict>(b"D")?.get::<Array>(b"OFF"));
        let layers = off.iter().flat_map(Array::raw_iter).filter_map(|layer| layer.as_obj_ref());
        Self { fonts: Fonts::default(), hidden_layers: layers.map(Into::into).collect(), shapes: FxHashMap::default() }
    }
}

#[derive(Clone, Default)]
struct State<'a> {
    transform: Affine,
    font: Option<Rc<Font<'a>>>,
    font_size: f64,
    char_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    /// Text that is both filled and stroked passes for bold.
    is_stroked: bool,
}

/// A run of marked content.
struct Marked {
    first_glyph: usize,
    /// What its glyphs stand for.
    actual_text: Option<String>,
    is_hidden: bool,
}

pub struct Walker<'a, 's> {
    pub drawing: Drawing,
    /// From the file's coordinates to the drawing's.
    pub to_page: Affine,
    shared: &'s mut Shared<'a>,
    state: State<'a>,
    text_matrix: Affine,
    line_matrix: Affine,
    follows_space: bool,
    path: Path,
    forms: Vec<ObjectIdentifier>,
    bytes_left: usize,
    /// How many strings and images have been met.
    shown: usize,
}

impl<'a, 's> Walker<'a, 's> {
    pub fn new(page: &Page<'a>, shared: &'s mut Shared<'a>) -> Self {
        let (to_page, (width, height)) =
            (Affine::new(page.initial_transform(true).as_coeffs()), page.render_dimensions());
        Self {
            drawing: Drawing { page: Rect::new(0.0, 0.0, width.into(), height.into()), ..Drawing::default() },
            to_page,
            shared,
            state: State { transform: to_page, stretch: 1.0, ..State::default() },
            text_matrix: Affine::IDENTITY,
            line_matrix: Affine::IDENTITY,
            follows_space: false,
            path: Path::default(),
            forms: Vec::new(),
            bytes_left: MAX_CONTENT_BYTES,
            shown: 0,
        }
    }

    pub fn page(&mut self, page: &Page<'a>) -> Result<()> {
        let mut content = Vec::new();
        let (streams, declared): (Vec<Stream>, _) = match page.raw().get::<Object>(b"Contents") {
            Some(Object::Stream(stream)) => (vec![stream], 1),
            Some(Object::Array(parts)) => (parts.filter_iter().collect(), parts.raw_iter().count()),
            _ => (Vec::new(), usize::from(page.raw().get_ref(b"Contents").is_some())),
        };
        self.drawing.is_damaged = streams.len() < declared;
        for stream in &streams {
            content.extend(self.unpack(stream)?);
            content.push(b'\n');
        }
        self.run(content, &resources_of(page))
    }

    /// Draws an annotation's appearance, with `placement` after the form's own matrix.
    pub fn appearance(&mut self, form: &Stream<'a>, placement: Affine, page: &Page<'a>) -> Result<()> {
        self.state = State { transform: self.to_page * placement, stretch: 1.0, ..State::default() };
        self.form(form, &resources_of(page))
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        let spent = || too_large(format_args!("it draws over {} MiB of content", MAX_CONTENT_BYTES >> 20));
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(spent)?;
        Ok(())
    }

    fn unpack(&mut self, stream: &Stream) -> Result<Vec<u8>> {
        let (bytes, is_whole) = unpack(stream, self.bytes_left);
        self.drawing.is_damaged |= !is_whole;
        self.spend(bytes.len() + FORM_BYTES)?;
        Ok(bytes)
    }

    fn form(&mut self, form: &Stream<'a>, outer: &Dict<'a>) -> Result<()> {
        let id = form.obj_id();
        if let Some(&bytes) = self.shared.shapes.get(&id) {
            self.drawing.has_paint = true;
            return self.spend(bytes);
        } else if self.forms.contains(&id) {
            return Err(invalid("the PDF is damaged: a form draws itself"));
        } else if self.forms.len() == MAX_FORM_DEPTH {
            return Err(too_large(format_args!("its forms are nested over {MAX_FORM_DEPTH} deep")));
        }
        let (state, bytes_left, shown) = (self.state.clone(), self.bytes_left, self.shown);
        self.state.transform *= form.dict().get(b"Matrix").map_or(Affine::IDENTITY, Affine::new);
        self.forms.push(id);
        let content = self.unpack(form)?;
        self.run(content, form.dict().get(b"Resources").as_ref().unwrap_or(outer))?;
        self.forms.pop();
        self.state = state;
        if self.shown == shown && !self.drawing.is_damaged {
            self.shared.shapes.insert(id, bytes_left - self.bytes_left);
        }
        Ok(())
    }

    fn run(&mut self, mut content: Vec<u8>, resources: &Dict<'a>) -> Result<()> {
        // The parser stops at what it cannot read, as if that were the end.
        content.extend([b"\n", END].concat());
        let [fonts, objects, properties]: [Dict; 3] =
            ["Font", "XObject", "Properties"].map(|kind| resources.get(kind).unwrap_or_default());
        let mut named_fonts: FxHashMap<Vec<u8>, Rc<Font>> = FxHashMap::default();
        let (mut saved, mut marked, mut instructions) = (Vec::new(), Vec::new(), UntypedIter::new(&content));
        while let Some(instruction) = instructions.next() {
            let name = || {
                instruction
                    .operands()
                    .find_map(|operand| if let Object::Name(name) = operand { Some(name) } else { None })
            };
            match &**instruction.operator {
                END => return Ok(()),
                b"q" if saved.len() == MAX_SAVED_STATES => return Err(too_large("its content is nested too deeply")),
                b"q" => saved.push(self.state.clone()),
                b"Q" => self.state = saved.pop().unwrap_or_else(|| self.state.clone()),
                b"Tf" => {
                    let Some(name) = name() else { continue };
                    let font =
                        named_fonts.entry(name.to_vec()).or_insert_with(|| self.shared.fonts.get(fonts.get(name)));
                    (self.state.font, [self.state.font_size]) = (Some(font.clone()), numbers(&instruction));
                }
                b"Do" => match name().and_then(|name| objects.get::<Stream>(name)) {
                    Some(object) if self.is_hidden(object.dict(), b"OC") => {}
                    Some(form) if form.dict().get::<Name>(b"Subtype").as_deref() == Some(b"Form") => {
                        self.form(&form, resources)?
                    }
                    Some(_) => self.image(),
                    None => self.drawing.is_damaged |= name().is_some_and(|name| objects.contains_key(name)),
                },
                b"BMC" | b"BDC" => marked.push(self.mark(&instruction, &properties)),
                b"EMC" => marked.pop().into_iter().for_each(|marked| self.end_mark(marked)),
                _ => self.operate(&instruction),
            }
            if self.drawing.glyphs.len() > MAX_GLYPHS {
                return Err(too_large(format_args!("it has over {MAX_GLYPHS} characters")));
            }
        }
        self.drawing.is_damaged = true;
        Ok(())
    }

    /// The operators that need no resources.
    fn operate(&mut self, instruction: &Instruction) {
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

    fn image(&mut self) {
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

    pub fn is_hidden(&self, dict: &Dict, key: &[u8]) -> bool {
        dict.get_ref(key).is_some_and(|layer| self.shared.hidden_layers.contains(&layer.into()))
    }

    fn mark(&self, instruction: &Instruction, properties: &Dict) -> Marked {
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

    fn end_mark(&mut self, Marked { first_glyph, actual_text, is_hidden }: Marked) {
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

/// The last operands. A missing one is zero.
fn numbers<const COUNT: usize>(instruction: &Instruction) -> [f64; COUNT] {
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

fn resources_of<'a>(page: &Page<'a>) -> Dict<'a> {
    inherited(page.raw(), b"Resources").and_then(Object::into_dict).unwrap_or_default()
}

/// From the dictionary itself or the nearest of its parents.
pub fn inherited<'a>(dict: &Dict<'a>, key: &[u8]) -> Option<Object<'a>> {
    const MAX_PARENTS: usize = 256;
    std::iter::successors(Some(dict.clone()), |dict| dict.get(b"Parent"))
        .take(MAX_PARENTS)
        .find_map(|dict| dict.get(key))
}
