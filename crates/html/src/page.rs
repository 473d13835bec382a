//! From a page's source to its Markdown.

use encoding_rs::Encoding;
use natives_base::{CancelToken, Result};

use super::{
    clutter,
    convert::{Settings, convert},
    extract,
    metadata::Metadata,
    parse, rewrite,
    tree::{NodeSet, Tree},
};

pub enum Source {
    Text(String),
    /// With the encoding that the server named.
    Bytes(Vec<u8>, Option<&'static Encoding>),
}

pub fn read(source: &Source, token: &CancelToken) -> Result<Tree> {
    let mut tree = match source {
        Source::Text(html) => parse::parse(html, token)?,
        Source::Bytes(bytes, encoding) => parse::parse_bytes(bytes, *encoding, token)?,
    };
    rewrite::rewrite(&mut tree, token)?;
    Ok(tree)
}

pub fn to_markdown(source: &Source, settings: &Settings, token: &CancelToken) -> Result<String> {
    let tree = read(source, token)?;
    let clutter = if settings.clean_content { clutter::find(&tree, token)? } else { NodeSet::default() };
    convert(&tree, &clutter, settings, token)
}

pub fn extract(source: &Source, settings: &Settings, token: &CancelToken) -> Result<(String, Metadata)> {
    let mut tree = read(source, token)?;
    let metadata = Metadata::read(&tree, token)?;
    let surroundings = extract::find_surroundings(&mut tree, &metadata, token)?;
    let mut markdown = convert(&tree, &surroundings, settings, token)?;
    if markdown.is_empty() {
        markdown = convert(&tree, &NodeSet::default(), settings, token)?;
    }
    Ok((markdown, metadata))
}
