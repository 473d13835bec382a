//! A result comes in several media types. This shows its image and its best text, or says what it cannot show.

use std::borrow::Cow;

use natives_base::CancelToken;
use natives_html::{Html, Settings, to_markdown};
use natives_notebook::Json;

use super::{
    data_uri, terminal,
    writer::{CellWriter, Form},
};
use crate::output::{Stop, Written};

/// Without its embedded data. Parsing more would take seconds, for an excerpt.
const MAX_HTML_BYTES: usize = 4 << 20;
const MAX_TYPES: usize = 16;

/// The values by their media types.
struct Bundle<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

/// nbformat 3 has short names, beside fields that are no data.
fn mime_type(key: Cow<'_, str>) -> Option<Cow<'_, str>> {
    Some(Cow::Borrowed(match &*key {
        "text" => "text/plain",
        "html" => "text/html",
        "markdown" => "text/markdown",
        "latex" => "text/latex",
        "json" => "application/json",
        "javascript" => "application/javascript",
        "pdf" => "application/pdf",
        "png" => "image/png",
        "jpeg" => "image/jpeg",
        "svg" => "image/svg+xml",
        _ => return key.contains('/').then_some(key),
    }))
}

/// Such as `<Figure size 640x480 with 1 Axes>`, which only stands in for a richer form.
fn is_placeholder(text: &str) -> bool {
    let text = text.trim();
    text.is_empty() || text.starts_with('<') && text.ends_with('>') && !text.contains('\n')
}

pub fn write(data: Json, writer: &mut CellWriter) -> Written {
    let typed = data.members().filter_map(|(key, value)| Some((mime_type(key)?, value)));
    let bundle = Bundle(typed.take(MAX_TYPES).collect());
    if bundle.0.is_empty() {
        return writer.out.remark("Blank");
    }
    let plain = bundle.text("text/plain").map(|text| terminal::as_seen(&text));
    let has_plain = plain.as_deref().is_some_and(|text| !is_placeholder(text));
    let has_image = bundle.write_image(writer)?;
    // But for a table, HTML is mostly the plain text with buttons around it.
    let html = bundle.text("text/html").filter(|html| !has_plain && !has_image || html.contains("<table"));
    let is_html_passed_over = html.is_none();
    if bundle.write_rich_text(html.as_deref(), writer)? {
        return Ok(());
    }
    if let Some(plain) = plain.filter(|_| has_plain || !has_image) {
        writer.excerpt(&plain, Form::Fenced(""))?;
    }
    for (mime_type, _) in bundle.0.iter().filter(|(mime_type, _)| !has_image && mime_type != "text/plain") {
        if mime_type == "text/html" && is_html_passed_over {
            writer.out.remark("Not shown: its form in HTML")?;
        } else {
            writer.not_shown(mime_type)?;
        }
    }
    Ok(())
}

impl<'a> Bundle<'a> {
    fn get(&self, wanted: &str) -> Option<Json<'a>> {
        self.0.iter().find(|(mime_type, _)| mime_type == wanted).map(|(_, value)| *value)
    }

    fn text(&self, mime_type: &str) -> Option<Cow<'a, str>> {
        self.get(mime_type)?.text()
    }

    /// All of its images are the same picture, so one is enough.
    fn write_image(&self, writer: &mut CellWriter) -> Result<bool, Stop> {
        for (mime_type, value) in
            self.0.iter().filter(|(name, _)| name.starts_with("image/") && name != "image/svg+xml")
        {
            if writer.image(mime_type, &value.text().unwrap_or_default())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn write_rich_text(&self, html: Option<&str>, writer: &mut CellWriter) -> Result<bool, Stop> {
        if let Some(markdown) = self.text("text/markdown") {
            writer.excerpt(&markdown, Form::Markdown)?;
        } else if html.map_or(Ok(false), |html| write_html(html, writer))? {
            // A plot's HTML may have only a caption.
            let mut interactive =
                self.0.iter().filter(|(name, _)| ["plotly", "vega", "widget"].iter().any(|kind| name.contains(kind)));
            interactive.try_for_each(|(mime_type, _)| writer.not_shown(mime_type))?;
        } else if let Some(latex) = self.text("text/latex") {
            writer.excerpt(&latex, Form::Fenced("latex"))?;
        } else if let Some(json) = self.get("application/json") {
            // No string in it has a raw line break, so this drops only the file's layout.
            let compact = || json.raw().split(['\n', '\r']).map(str::trim_ascii).collect::<String>().into();
            writer.excerpt(&json.string().unwrap_or_else(compact), Form::Fenced("json"))?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }
}

/// False if it shows nothing.
fn write_html(html: &str, writer: &mut CellWriter) -> Result<bool, Stop> {
    let (html, mut embedded) = data_uri::take_out(html);
    embedded.retain(|data| data.is_source);
    let settings = Settings { clean_content: false, skip_images: false, links_as_text: false, base_url: None };
    let convert = || to_markdown(&Html::Text(html.to_string()), &settings, &CancelToken::default()).ok();
    let Some(markdown) = (html.len() <= MAX_HTML_BYTES).then(convert).flatten() else { return Ok(false) };
    if markdown.trim().is_empty() && embedded.is_empty() {
        return Ok(false);
    } else if !markdown.trim().is_empty() {
        writer.excerpt(&markdown, Form::Markdown)?;
    }
    embedded.iter().try_for_each(|data| writer.embedded(data))?;
    if ["<svg", "<canvas", "<iframe"].iter().any(|tag| html.contains(tag)) && !html.contains("<table") {
        writer.out.remark("Not shown: a drawing or a frame in the HTML")?;
    }
    Ok(true)
}
