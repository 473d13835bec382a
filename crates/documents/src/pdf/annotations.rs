//! The values of a form's fields, each at its place, and the comments on a page.

use hayro::{
    hayro_syntax::{
        object::{Array, Dict, Name, Object, Stream},
        page::Page,
    },
    kurbo::{Affine, Point, Rect},
};
use natives_base::Result;

use super::{
    content::{Walker, angle_of, inherited},
    drawing::{Glyph, Style, frame},
    font::plain_text,
    stream::{text_at, text_of},
};

const HIDDEN_FLAGS: i32 = 1 << 1 | 1 << 5;
const PASSWORD_FLAG: i32 = 1 << 13;
const PUSH_BUTTON_FLAG: i32 = 1 << 16;
/// It keeps the other values of its row under their own labels.
const EMPTY_FIELD: &str = "▭";
const VALUE_SIZE: f64 = 10.0;

pub fn draw<'a>(page: &Page<'a>, walker: &mut Walker<'a, '_>) -> Result<()> {
    for annotation in page.raw().get::<Array>(b"Annots").iter().flat_map(Array::filter_iter::<Dict>) {
        let subtype = annotation.get::<Name>(b"Subtype");
        if matches!(subtype.as_deref(), Some(b"Link" | b"Popup"))
            || annotation.get::<i32>(b"F").is_some_and(|flags| flags & HIDDEN_FLAGS != 0)
            || walker.is_hidden(&annotation, b"OC")
        {
            continue;
        }
        let Some(place) = annotation.get(b"Rect").map(rect) else { continue };
        let is_field = subtype.as_deref() == Some(b"Widget");
        // A field's appearance may be missing, out of date or too small for its value.
        if let Some(value) = is_field.then(|| value_of(&annotation)).flatten() {
            put(&value, place, &annotation, walker);
            continue;
        }
        let glyphs = walker.drawing.glyphs.len();
        if let Some(form) = annotation.get::<Dict>(b"AP").and_then(|appearances| appearances.get::<Stream>(b"N")) {
            walker.appearance(&form, placement(form.dict(), place), page)?;
        }
        if walker.drawing.glyphs.len() > glyphs {
            continue;
        } else if is_field {
            let takes_text =
                inherited(&annotation, b"FT").and_then(Object::into_name).is_some_and(|kind| &*kind == b"Tx");
            if takes_text && inherited(&annotation, b"V").is_none() {
                put("", place, &annotation, walker);
            }
        } else {
            let comment = text_at(&annotation, b"Contents").map(|comment| plain_text(&comment));
            walker.drawing.comments.extend(comment.filter(|comment| !comment.trim().is_empty()));
        }
    }
    Ok(())
}

fn rect([x0, y0, x1, y1]: [f64; 4]) -> Rect {
    Rect::new(x0, y0, x1, y1).abs()
}

/// Fits a form into an annotation's rectangle.
fn placement(form: &Dict, place: Rect) -> Affine {
    let matrix = form.get(b"Matrix").map_or(Affine::IDENTITY, Affine::new);
    let own = matrix.transform_rect_bbox(form.get(b"BBox").map_or(place, rect));
    Affine::translate(-own.origin().to_vec2())
        .then_scale_non_uniform(place.width() / own.width(), place.height() / own.height())
        .then_translate(place.origin().to_vec2())
}

fn value_of(widget: &Dict) -> Option<String> {
    let flags = inherited(widget, b"Ff").and_then(Object::into_i32).unwrap_or(0);
    let value = inherited(widget, b"V");
    match &*inherited(widget, b"FT")?.into_name()? {
        b"Tx" if flags & PASSWORD_FLAG == 0 => text_of(&value?),
        b"Btn" if flags & PUSH_BUTTON_FLAG == 0 => {
            // Each button of a group has an appearance for its own value alone.
            let states = widget.get::<Dict>(b"AP").and_then(|appearances| appearances.get::<Dict>(b"N"));
            let state = value.and_then(Object::into_name).or_else(|| widget.get(b"AS"));
            let is_on =
                state.is_some_and(|state| &*state != b"Off" && states.is_none_or(|states| states.contains_key(&state)));
            Some(if is_on { "☑" } else { "☐" }.into())
        }
        b"Ch" => {
            let options = inherited(widget, b"Opt").and_then(Object::into_array);
            let label = |choice: String| {
                let pairs = options.iter().flat_map(Array::filter_iter::<Array>);
                let mut texts =
                    pairs.map(|pair| pair.iter::<Object>().filter_map(|part| text_of(&part)).collect::<Vec<_>>());
                texts.find(|pair| pair.first() == Some(&choice)).and_then(|mut pair| pair.pop()).unwrap_or(choice)
            };
            let choices = match value? {
                Object::Array(several) => several.iter::<Object>().collect(),
                one => vec![one],
            };
            Some(choices.iter().filter_map(text_of).map(label).collect::<Vec<_>>().join(", "))
        }
        _ => None,
    }
}

fn put(value: &str, place: Rect, widget: &Dict, walker: &mut Walker) {
    let text = plain_text(if value.trim().is_empty() { EMPTY_FIELD } else { value });
    let turn = widget.get::<Dict>(b"MK").and_then(|look| look.get::<f64>(b"R")).unwrap_or(0.0);
    let to_page = walker.to_page * Affine::rotate(turn.to_radians());
    let angle = angle_of(to_page * Point::new(1.0, 0.0) - to_page * Point::ZERO);
    let place = (frame(angle) * walker.to_page).transform_rect_bbox(place);
    if text.trim().is_empty() || !place.is_finite() {
        return;
    }
    let width = place.width().min(0.5 * VALUE_SIZE * text.chars().count() as f64);
    walker.drawing.glyphs.push(Glyph {
        text: text.trim().into(),
        left: (place.x0 + 1.0) as f32,
        right: (place.x0 + width.max(2.0) - 1.0) as f32,
        // On the first line of a tall field.
        baseline: (place.y0 + place.height().min(2.4 * VALUE_SIZE) / 2.0 + 0.35 * VALUE_SIZE) as f32,
        size: VALUE_SIZE as f32,
        angle,
        style: Style::default(),
        is_guess: false,
        follows_space: true,
    });
}
