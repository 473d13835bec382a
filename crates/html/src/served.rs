//! What a downloader has to know of a response before it converts it: its text, and where it refreshes to.

use std::sync::LazyLock;

use ego_tree::iter::Edge;
use encoding_rs::Encoding;
use html5ever::local_name as tag;
use natives_base::{CancelToken, Result};
use regex_automata::meta::Regex;
use url::Url;

use super::{
    decode::{Decoded, certain_encoding, decode, opening_encoding},
    dom::{Content, Dom, element, is},
    links::Links,
    parse,
};

pub struct Served {
    pub bytes: Vec<u8>,
    /// The one that the server named.
    pub encoding: Option<&'static Encoding>,
    pub is_html: bool,
    /// The rest was not downloaded.
    pub is_cut: bool,
}

pub struct Refresh {
    pub url: Url,
    pub seconds: u32,
    /// It is inside `<noscript>`.
    pub is_for_no_script: bool,
    /// How much text the page shows meanwhile.
    pub text_bytes: usize,
}

impl Served {
    pub fn decode(&self, token: &CancelToken) -> Result<Decoded> {
        let encoding = match certain_encoding(&self.bytes, self.encoding) {
            Some(encoding) => encoding,
            None if self.is_html => parse::declared_encoding(&self.bytes, token)?,
            None => opening_encoding(&self.bytes),
        };
        decode(&self.bytes, encoding, self.is_cut, token)
    }

    /// From the `Refresh` header, or else from the first `<meta>` that has a valid one.
    pub fn refresh(&self, url: &Url, header: Option<&str>, token: &CancelToken) -> Result<Option<Refresh>> {
        static HINT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"(?i-u)http-equiv[\s="']+refresh"#).expect("the pattern is valid"));
        // Most pages have none, and need no parse. ASCII stands for itself in all but UTF-16.
        let is_readable = certain_encoding(&self.bytes, self.encoding).is_none_or(Encoding::is_ascii_compatible);
        if header.is_none() && is_readable && !HINT.is_match(&self.bytes) {
            return Ok(None);
        }
        let dom = parse::parse_bytes(&self.bytes, self.encoding, token)?;
        let links = Links::new(&dom, Some(url.clone()));
        let mut found = header.and_then(|text| parse_refresh(text, url, Some(url))).map(|refresh| (refresh, false));
        for node in dom.nodes() {
            let Some(meta) = element(node).filter(|meta| *meta.tag() == tag!("meta")) else { continue };
            token.heartbeat()?;
            let is_inside = |name| node.ancestors().any(|outer| is(outer, &name));
            let is_open = found.as_ref().is_none_or(|(_, is_for_no_script)| *is_for_no_script);
            if is_open && meta.has(tag!("http-equiv"), "refresh") && !is_inside(tag!("template")) {
                let refresh = meta.get(tag!("content")).and_then(|text| parse_refresh(text, url, links.base()));
                found = refresh.map(|refresh| (refresh, is_inside(tag!("noscript")))).or(found);
            }
        }
        let Some(((seconds, url), is_for_no_script)) = found else { return Ok(None) };
        Ok(Some(Refresh { url, seconds, is_for_no_script, text_bytes: count_text(&dom, token)? }))
    }
}

/// As in `5; url='next.html'`, by the steps of the HTML standard. With no address, the page refreshes itself.
fn parse_refresh(text: &str, page: &Url, base: Option<&Url>) -> Option<(u32, Url)> {
    let text = text.trim_ascii();
    let (time, rest) =
        text.split_at(text.find(|next: char| !next.is_ascii_digit() && next != '.').unwrap_or(text.len()));
    if time.is_empty() || rest.starts_with(|next: char| !matches!(next, ';' | ',') && !next.is_ascii_whitespace()) {
        return None;
    }
    let digits = time.bytes().take_while(u8::is_ascii_digit);
    let seconds = digits.fold(0, |sum: u32, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()));
    let rest = rest.trim_ascii_start();
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest).trim_ascii_start();
    let named = rest.split_once('=').filter(|(name, _)| name.trim_ascii_end().eq_ignore_ascii_case("url"));
    let address = named.map_or(rest, |(_, address)| address.trim_ascii_start());
    let address = match address.chars().next() {
        None => return Some((seconds, page.clone())),
        Some(quote @ ('\'' | '"')) => address.split(quote).nth(1)?,
        Some(_) => address,
    };
    Some((seconds, Url::options().base_url(base).parse(address).ok()?))
}

fn count_text(dom: &Dom, token: &CancelToken) -> Result<usize> {
    let (mut bytes, mut unrendered) = (0, 0_usize);
    for (step, edge) in dom.root().traverse().enumerate() {
        if step % 1024 == 0 {
            token.heartbeat()?;
        }
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        match (edge, node.value()) {
            (Edge::Open(_), Content::Text(text)) if unrendered == 0 => bytes += text.trim_ascii().len(),
            (Edge::Open(_), Content::Element(element)) if element.is_unrendered() => unrendered += 1,
            (Edge::Close(_), Content::Element(element)) if element.is_unrendered() => unrendered -= 1,
            _ => {}
        }
    }
    Ok(bytes)
}
