//! The way in which nearly all cells are written. Matching it takes a fraction of the time of five tokens of XML.

pub struct PlainCell<'a> {
    pub address: &'a str,
    pub style: &'a str,
    pub kind: &'a str,
    pub value: &'a str,
    /// Of all its XML.
    pub length: usize,
}

/// `None` unless `xml` begins with a whole cell such as `<c r="A1" s="2" t="s"><v>7</v></c>`.
pub fn at_start_of(xml: &[u8]) -> Option<PlainCell<'_>> {
    let (address, rest) = attribute(xml, b"<c r=\"")?;
    let (style, rest) = attribute(rest, b" s=\"").unwrap_or(("", rest));
    let (kind, rest) = attribute(rest, b" t=\"").unwrap_or(("", rest));
    let (value, rest) = (rest.strip_prefix(b"/>").map(|rest| ("", rest)))
        .or_else(|| between(rest, b"><v>", b"</v></c>"))
        .or_else(|| between(rest, b"><is><t>", b"</t></is></c>").filter(|_| kind == "inlineStr"))?;
    Some(PlainCell { address, style, kind, value, length: xml.len() - rest.len() })
}

fn attribute<'a, const N: usize>(xml: &'a [u8], open: &[u8; N]) -> Option<(&'a str, &'a [u8])> {
    between(xml, open, b"\"")
}

/// A text without entities, and what follows it.
fn between<'a, const N: usize, const M: usize>(
    xml: &'a [u8],
    open: &[u8; N],
    close: &[u8; M],
) -> Option<(&'a str, &'a [u8])> {
    let rest = xml.strip_prefix(open)?;
    let (text, rest) = rest.split_at(rest.iter().position(|byte| *byte == close[0] || *byte == b'&')?);
    Some((str::from_utf8(text).ok()?, rest.strip_prefix(close)?))
}
