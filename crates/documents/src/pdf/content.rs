//! Runs a page's operators for their text. Unlike the renderer's interpreter, it loads no colours or images, knows each
//! glyph's font, and counts its work.

mod marks;
mod operators;

use std::rc::Rc;

use hayro::{
    hayro_syntax::{
        content::UntypedIter,
        object::{Array, Dict, Name, Object, ObjectIdentifier, Stream},
        page::Page,
    },
    kurbo::{Affine, Rect},
};
use natives_base::Result;
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::operators::angle_of;
use self::operators::numbers;
use super::{
    drawing::Drawing,
    font::{Font, Fonts},
    paths::Path,
    stream::unpack,
};
use crate::document::{invalid, too_large};

/// Of one page, with a form counted each time that it is drawn.
const MAX_CONTENT_BYTES: usize = 256 << 20;
/// What drawing a form costs, however short it is.
const FORM_BYTES: usize = 64;
const MAX_GLYPHS: usize = 1_000_000;
const MAX_FORM_DEPTH: usize = 50;
const MAX_SAVED_STATES: usize = 100_000;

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
