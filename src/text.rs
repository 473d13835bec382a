//! Text layout for terminals. `lib/text.ts` exports these functions as they are, and documents them.

use napi::{
    Env, JsString, Unknown,
    bindgen_prelude::{Array, Utf16String},
};
use napi_derive::napi;
use natives_text::Styled;

use crate::{argument::Argument, js};

/// Some columns of a line.
#[napi(object, object_from_js = false)]
pub struct SliceWithWidthResult {
    /// The text, with the styles in force opened before it and closed after it.
    pub text: Utf16String,
    /// How many columns it takes.
    pub width: f64,
}

/// What stays visible of a line on each side of an overlay.
#[napi(object, object_from_js = false)]
pub struct ExtractSegmentsResult {
    /// The text on the left, with its styles closed.
    pub before: Utf16String,
    /// How many columns `before` takes.
    pub before_width: f64,
    /// The text on the right, with the styles in force opened before it and closed after it.
    pub after: Utf16String,
    /// How many columns `after` takes.
    pub after_width: f64,
}

#[napi(catch_unwind)]
pub fn visible_width(text: Unknown, tab_width: Unknown) -> js::Result<f64> {
    let text = text.text("text")?;
    Ok(natives_text::width(&Styled::scan(&text).plain, tab_width.tab_width()?) as f64)
}

#[napi(catch_unwind)]
pub fn truncate_to_width<'env>(
    env: &'env Env,
    text: Unknown,
    width: Unknown,
    ellipsis: Unknown,
    pad: Unknown,
    tab_width: Unknown,
) -> js::Result<JsString<'env>> {
    let (text, width) = (text.text("text")?, width.columns("width")?);
    let ellipsis = ["…", "...", ""][ellipsis.integer_or("ellipsis", 0, 0..=2)?];
    let cut = natives_text::truncate(&Styled::scan(&text), width, ellipsis, pad.flag("pad")?, tab_width.tab_width()?)?;
    Ok(env.create_string_utf16(cut)?)
}

#[napi(catch_unwind, ts_return_type = "string[]")]
pub fn wrap_text_with_ansi<'env>(
    env: &'env Env,
    text: Unknown,
    width: Unknown,
    tab_width: Unknown,
) -> js::Result<Array<'env>> {
    let text = text.text("text")?;
    let rows = natives_text::wrap(&Styled::scan(&text), width.columns("width")?, tab_width.tab_width()?)?;
    let mut array = env.create_array(rows.iter().len() as u32)?;
    for (index, row) in rows.iter().enumerate() {
        array.set(index as u32, env.create_string_utf16(row)?)?;
    }
    Ok(array)
}

#[napi(catch_unwind)]
pub fn slice_with_width(
    line: Unknown,
    start_col: Unknown,
    length: Unknown,
    strict: Unknown,
    tab_width: Unknown,
) -> js::Result<SliceWithWidthResult> {
    let (line, start, length) = (line.text("line")?, start_col.columns("startCol")?, length.columns("length")?);
    let (text, width) =
        natives_text::slice(&Styled::scan(&line), start, length, strict.flag("strict")?, tab_width.tab_width()?);
    Ok(SliceWithWidthResult { text: text.into(), width: width as f64 })
}

#[napi(catch_unwind)]
pub fn extract_segments(
    line: Unknown,
    before_end: Unknown,
    after_start: Unknown,
    after_len: Unknown,
    strict_after: Unknown,
    tab_width: Unknown,
) -> js::Result<ExtractSegmentsResult> {
    let (line, tab_width) = (line.text("line")?, tab_width.tab_width()?);
    let line = Styled::scan(&line);
    let (before, before_width) = natives_text::slice(&line, 0, before_end.columns("beforeEnd")?, false, tab_width);
    let (start, length) = (after_start.columns("afterStart")?, after_len.columns("afterLen")?);
    let (after, after_width) = natives_text::slice(&line, start, length, strict_after.flag("strictAfter")?, tab_width);
    Ok(ExtractSegmentsResult {
        before: before.into(),
        before_width: before_width as f64,
        after: after.into(),
        after_width: after_width as f64,
    })
}

#[napi(catch_unwind)]
pub fn sanitize_text<'env>(env: &'env Env, text: Unknown) -> js::Result<JsString<'env>> {
    Ok(env.create_string_utf16(Styled::scan(&text.text("text")?).printable())?)
}
