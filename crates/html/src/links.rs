//! The addresses of links and images.

use std::cell::Cell;

use html5ever::local_name as tag;
use url::Url;

use super::dom::{Dom, Element, element};

#[rustfmt::skip]
const LAZY_SOURCES: [&str; 14] = [
    "data-src", "data-original", "data-lazy-src", "data-lazy", "data-lazyload", "data-lazy-load", "data-original-src",
    "data-actualsrc", "data-echo", "data-delayed-url", "data-img-url", "data-cfsrc", "lazy-src", "nitro-lazy-src",
];
const LAZY_SETS: [&str; 3] = ["data-srcset", "data-lazy-srcset", "data-original-set"];

pub struct Links {
    base: Option<Url>,
    /// Each address costs the length of the base, even one that is not written.
    resolved_bytes: Cell<usize>,
}

impl Links {
    pub fn new(dom: &Dom, page: Option<Url>) -> Self {
        let mut bases = dom.nodes().filter_map(element).filter(|element| *element.tag() == tag!("base"));
        let declared = bases.find_map(|base| base.get(tag!("href")));
        let declared = declared.and_then(|href| Url::options().base_url(page.as_ref()).parse(href).ok());
        Self { base: declared.filter(|url| !url.cannot_be_a_base()).or(page), resolved_bytes: 0.into() }
    }

    pub fn base(&self) -> Option<&Url> {
        self.base.as_ref()
    }

    pub fn resolved_bytes(&self) -> usize {
        self.resolved_bytes.get()
    }

    /// `None` for an anchor that leads nowhere a reader can go.
    pub fn target(&self, anchor: &Element) -> Option<String> {
        let href = clean(anchor.get(tag!("href"))?);
        (!["javascript:", "vbscript:", "data:"].iter().any(|scheme| has_scheme(&href, scheme)))
            .then(|| self.resolve(href))
    }

    /// Of inline data it keeps only the media type, and only if the image has a description.
    pub fn source(&self, image: &Element) -> Option<String> {
        if let Some(address) = image_address(image) {
            return Some(self.resolve(address));
        }
        let written = image.get(tag!("src")).map(clean);
        image.get(tag!("alt")).filter(|alt| !alt.trim().is_empty())?;
        Some(written.unwrap_or_default().chars().take_while(|next| !matches!(next, ';' | ',')).take(40).collect())
    }

    fn resolve(&self, address: String) -> String {
        self.resolved_bytes.update(|bytes| bytes + self.base.as_ref().map_or(0, |base| base.as_str().len()));
        self.base.as_ref().and_then(|base| base.join(&address).ok()).map_or(address, String::from)
    }
}

/// The file that an `<img>` or a `<source>` shows, once it has loaded.
pub fn image_address(image: &Element) -> Option<String> {
    let is_real = |address: &String| !address.is_empty() && !has_scheme(address, "data:") && address != "about:blank";
    // Lazy loading leaves a placeholder in `src`, which may be a file too.
    let lazy = LAZY_SOURCES.iter().filter_map(|name| image.get_custom(name));
    let first_of = |name: &&str| Some(image.get_custom(name)?.split_ascii_whitespace().next()?.trim_end_matches(','));
    let addresses = lazy.map(clean).filter(|address| address.contains(['/', '.']));
    let addresses = addresses.chain(LAZY_SETS.iter().filter_map(first_of).map(clean));
    let others = ["srcset", "data-url", "data-image"].iter().filter_map(first_of).map(clean);
    addresses.chain(image.get(tag!("src")).map(clean)).chain(others).find(is_real)
}

/// Drops the characters that a browser ignores.
fn clean(address: &str) -> String {
    let address = address.trim_matches(|edge| edge <= ' ');
    match memchr::memchr3(b'\t', b'\n', b'\r', address.as_bytes()) {
        Some(_) => address.replace(['\t', '\n', '\r'], ""),
        None => address.to_owned(),
    }
}

fn has_scheme(address: &str, scheme: &str) -> bool {
    address.get(..scheme.len()).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
}
