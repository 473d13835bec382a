//! `htmlToMarkdown`: `parse` builds a tree, `convert` walks it, and `blocks` and `inline` write the Markdown.

mod blocks;
mod clutter;
mod code;
mod convert;
mod emphasis;
mod escape;
mod inline;
mod links;
mod parse;
mod table;
mod tree;

use napi::JsString;
use napi_derive::napi;
use url::Url;

use self::convert::Settings;
use crate::{
    call::Call,
    error::{Error, Result},
    task::{self, Promise},
};

const LONGEST_HTML: usize = 32 << 20;

/// What `htmlToMarkdown` leaves out.
#[napi(object, object_to_js = false)]
pub struct MarkdownOptions {
    /// Drop navigation, footers, forms, cookie banners and hidden elements. Default: false.
    pub clean_content: Option<bool>,
    /// Drop images. Default: false.
    pub skip_images: Option<bool>,
}

#[napi(catch_unwind)]
pub fn html_to_markdown(
    call: &Call,
    html: JsString,
    options: MarkdownOptions,
    base_url: Option<String>,
) -> Result<Promise<String>> {
    if html.utf16_len()? > LONGEST_HTML {
        return Err(too_much(format_args!("it is over {LONGEST_HTML} characters")));
    }
    let base_url = base_url.map(|url| Url::parse(&url)).transpose();
    let settings = Settings {
        clean_content: options.clean_content.unwrap_or(false),
        skip_images: options.skip_images.unwrap_or(false),
        base_url: base_url.map_err(|cause| Error::invalid(format!("Invalid baseUrl: {cause}")))?,
    };
    let html = html.into_utf8()?.into_owned()?;
    Ok(task::blocking("htmlToMarkdown", call.token(), move |token| {
        convert::convert(&parse::parse(&html, token)?, settings, token)
    }))
}

fn too_much(cause: std::fmt::Arguments) -> Error {
    Error::limit(format!("Failed to convert HTML: {cause}"))
}

/// Indents, table padding and a long base URL can each multiply the input, so the output has a limit of its own.
fn check_output(bytes: usize) -> Result<()> {
    const MOST_BYTES: usize = 128 << 20;
    if bytes > MOST_BYTES {
        Err(too_much(format_args!("the Markdown is over {} MiB", MOST_BYTES >> 20)))
    } else {
        Ok(())
    }
}
