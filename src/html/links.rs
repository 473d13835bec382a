//! The addresses of links and images.

use html5ever::local_name as tag;
use url::Url;

use super::tree::{Element, Tree, element};

pub struct Links {
    base: Option<Url>,
}

impl Links {
    pub fn new(tree: &Tree, page: Option<Url>) -> Self {
        let mut bases = tree.nodes().filter_map(element).filter(|element| *element.tag() == tag!("base"));
        let declared = bases.find_map(|base| base.get(tag!("href")));
        let declared = declared.and_then(|href| Url::options().base_url(page.as_ref()).parse(href).ok());
        Self { base: declared.filter(|url| !url.cannot_be_a_base()).or(page) }
    }

    /// `None` for an anchor that leads nowhere a reader can go.
    pub fn target(&self, anchor: &Element) -> Option<String> {
        let href = clean(anchor.get(tag!("href"))?);
        (!["javascript:", "vbscript:", "data:"].iter().any(|scheme| has_scheme(&href, scheme)))
            .then(|| self.resolve(href))
    }

    /// Of inline data it keeps only the media type, and only if the image has a description.
    pub fn source(&self, image: &Element) -> Option<String> {
        let written = image.get(tag!("src")).map(clean);
        if written.as_ref().is_some_and(|src| !src.is_empty() && !has_scheme(src, "data:")) {
            return written.map(|src| self.resolve(src));
        }
        // Lazy loading leaves a placeholder in `src`.
        let from_set =
            || image.get(tag!("srcset"))?.split_ascii_whitespace().next().map(|url| url.trim_end_matches(','));
        if let Some(lazy) = image.get_custom("data-src").or_else(from_set).map(clean)
            && !has_scheme(&lazy, "data:")
        {
            return Some(self.resolve(lazy));
        }
        image.get(tag!("alt")).filter(|alt| !alt.trim().is_empty())?;
        Some(written.unwrap_or_default().chars().take_while(|next| !matches!(next, ';' | ',')).take(40).collect())
    }

    fn resolve(&self, address: String) -> String {
        self.base.as_ref().and_then(|base| base.join(&address).ok()).map_or(address, String::from)
    }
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
