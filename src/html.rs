//! `htmlToMarkdown` and `extractContent`.

use encoding_rs::Encoding;
use napi::{Either, JsString, bindgen_prelude::Uint8ArraySlice};
use napi_derive::napi;
use natives_base::{Error, Result};
use natives_html::{Html, Metadata, Settings, to_markdown, too_much};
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

fn source(html: Either<JsString, Uint8ArraySlice>, charset: Option<String>) -> js::Result<Html> {
    match html {
        Either::A(text) if text.utf16_len()? > MAX_HTML_LENGTH => {
            Err(too_much(format_args!("it is over {MAX_HTML_LENGTH} characters")).into())
        }
        Either::B(bytes) if bytes.len() > MAX_HTML_LENGTH => {
            Err(too_much(format_args!("it is over {MAX_HTML_LENGTH} bytes")).into())
        }
        Either::A(text) => Ok(Html::Text(text.into_utf8()?.into_owned()?)),
        // A browser also ignores a charset that it does not know.
        Either::B(bytes) => {
            Ok(Html::Bytes(bytes.to_vec(), charset.and_then(|name| Encoding::for_label(name.as_bytes()))))
        }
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
