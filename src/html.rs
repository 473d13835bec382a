//! `htmlToMarkdown` and `extractContent`, and what the tool `fetch` reads from a response.

use encoding_rs::Encoding;
use napi::{Either, JsString, bindgen_prelude::Uint8ArraySlice};
use napi_derive::napi;
use natives_base::{Error, Result};
use natives_html::{Html, Metadata, Served, Settings, to_markdown, too_much};
use url::Url;

use crate::{
    call::Call,
    js,
    task::{self, Promise},
};

/// In characters of a string, or in bytes.
const MAX_HTML_LENGTH: usize = 32 << 20;

/// What the Markdown leaves out.
#[napi(object, object_to_js = false)]
pub struct MarkdownOptions {
    /// Drop navigation, footers, forms, cookie banners and hidden elements. Default: false. `extractContent` always does.
    pub clean_content: Option<bool>,
    /// Drop images. Default: false.
    pub skip_images: Option<bool>,
    /// With `"text"`, keep a link's text and drop its address. Default: `"markdown"`.
    #[napi(ts_type = "\"markdown\" | \"text\"")]
    pub links: Option<String>,
}

/// A page's own content, and what its metadata says. A field that the page does not give is absent.
#[napi(object, object_from_js = false)]
pub struct ExtractedContent {
    /// The content, without what surrounds it.
    pub markdown: String,
    /// The page's title.
    pub title: Option<String>,
    /// Several are joined by commas.
    pub author: Option<String>,
    /// As the page writes it, which is usually ISO 8601.
    pub published: Option<String>,
    /// The page's summary of itself.
    pub description: Option<String>,
    /// A language tag, such as `en-GB`.
    pub language: Option<String>,
}

#[napi(catch_unwind)]
pub fn html_to_markdown(
    call: &Call,
    html: Either<JsString, Uint8ArraySlice>,
    options: MarkdownOptions,
    base_url: Option<String>,
    charset: Option<String>,
) -> js::Result<Promise<String>> {
    let (source, settings) = (source(html, charset)?, settings(options, base_url)?);
    Ok(task::blocking("htmlToMarkdown", call.token(), move |token| to_markdown(&source, &settings, token)))
}

#[napi(catch_unwind)]
pub fn extract_content(
    call: &Call,
    html: Either<JsString, Uint8ArraySlice>,
    options: MarkdownOptions,
    base_url: Option<String>,
    charset: Option<String>,
) -> js::Result<Promise<ExtractedContent>> {
    let (source, settings) = (source(html, charset)?, settings(options, base_url)?);
    Ok(task::blocking("extractContent", call.token(), move |token| {
        let (markdown, Metadata { title, author, published, description, language, .. }) =
            natives_html::extract_content(&source, &settings, token)?;
        Ok(ExtractedContent { markdown, title, author, published, description, language })
    }))
}

#[napi(object, object_from_js = false)]
pub struct ServedText {
    pub text: String,
    /// The name of the encoding, if some bytes were not valid in it.
    pub invalid_in: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct PageRefresh {
    pub url: String,
    pub seconds: u32,
    pub is_for_no_script: bool,
    /// How much text the page shows meanwhile.
    pub text_bytes: f64,
}

#[napi(catch_unwind)]
pub fn decode_served(
    call: &Call,
    bytes: Uint8ArraySlice,
    is_html: bool,
    is_cut: bool,
    charset: Option<String>,
) -> js::Result<Promise<ServedText>> {
    let served = Served { bytes: bytes.to_vec(), encoding: encoding_named(charset), is_html, is_cut };
    Ok(task::blocking("decodeServed", call.token(), move |token| {
        let decoded = served.decode(token)?;
        Ok(ServedText { text: decoded.text, invalid_in: decoded.invalid_in.map(|encoding| encoding.name().into()) })
    }))
}

#[napi(catch_unwind)]
pub fn find_refresh(
    call: &Call,
    html: Uint8ArraySlice,
    url: String,
    charset: Option<String>,
    header: Option<String>,
) -> js::Result<Promise<Option<PageRefresh>>> {
    let served = Served { bytes: html.to_vec(), encoding: encoding_named(charset), is_html: true, is_cut: false };
    Ok(task::blocking("findRefresh", call.token(), move |token| {
        let Ok(url) = Url::parse(&url) else { return Ok(None) };
        Ok(served.refresh(&url, header.as_deref(), token)?.map(|refresh| PageRefresh {
            url: refresh.url.into(),
            seconds: refresh.seconds,
            is_for_no_script: refresh.is_for_no_script,
            text_bytes: refresh.text_bytes as f64,
        }))
    }))
}

/// A browser also ignores a charset that it does not know.
fn encoding_named(charset: Option<String>) -> Option<&'static Encoding> {
    Encoding::for_label(charset?.as_bytes())
}

fn source(html: Either<JsString, Uint8ArraySlice>, charset: Option<String>) -> js::Result<Html> {
    match html {
        Either::A(text) if text.utf16_len()? > MAX_HTML_LENGTH => {
            Err(too_much(format_args!("it is over {MAX_HTML_LENGTH} characters")).into())
        }
        Either::B(bytes) if bytes.len() > MAX_HTML_LENGTH => {
            Err(too_much(format_args!("it is over {MAX_HTML_LENGTH} bytes")).into())
        }
        Either::A(text) => Ok(Html::Text(text.into_utf8()?.into_owned()?)),
        Either::B(bytes) => Ok(Html::Bytes(bytes.to_vec(), encoding_named(charset))),
    }
}

fn settings(options: MarkdownOptions, base_url: Option<String>) -> Result<Settings> {
    let base_url = base_url.map(|url| Url::parse(&url)).transpose();
    Ok(Settings {
        clean_content: options.clean_content.unwrap_or(false),
        skip_images: options.skip_images.unwrap_or(false),
        links_as_text: options.links.is_some_and(|links| links == "text"),
        base_url: base_url.map_err(|cause| Error::invalid(format!("Invalid baseUrl: {cause}")))?,
    })
}
