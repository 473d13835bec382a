//! From a page's source to its Markdown.

use encoding_rs::Encoding;
use natives_base::{CancelToken, Result};

use super::{
    boilerplate,
    convert::{Settings, convert},
    dom::{Dom, NodeSet},
    extract,
    metadata::Metadata,
    parse, rewrite,
};

pub enum Html {
    Text(String),
    /// With the encoding that the server named.
    Bytes(Vec<u8>, Option<&'static Encoding>),
}

pub fn read(source: &Html, token: &CancelToken) -> Result<Dom> {
    let mut dom = match source {
        Html::Text(html) => parse::parse(html, token)?,
        Html::Bytes(bytes, encoding) => parse::parse_bytes(bytes, *encoding, token)?,
    };
    rewrite::rewrite(&mut dom, token)?;
    Ok(dom)
}

pub fn to_markdown(source: &Html, settings: &Settings, token: &CancelToken) -> Result<String> {
    let dom = read(source, token)?;
    let boilerplate = if settings.clean_content { boilerplate::find(&dom, token)? } else { NodeSet::default() };
    convert(&dom, &boilerplate, settings, token)
}

pub fn extract_content(source: &Html, settings: &Settings, token: &CancelToken) -> Result<(String, Metadata)> {
    let mut dom = read(source, token)?;
    let metadata = Metadata::read(&dom, token)?;
    let surroundings = extract::find_surroundings(&mut dom, &metadata, token)?;
    let mut markdown = convert(&dom, &surroundings, settings, token)?;
    if markdown.is_empty() {
        markdown = convert(&dom, &NodeSet::default(), settings, token)?;
    }
    Ok((markdown, metadata))
}
