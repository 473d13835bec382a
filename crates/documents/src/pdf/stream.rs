//! Unpacks what a page draws, within a limit, and decodes the strings of a PDF's own dictionaries.

use std::io::Read;

use encoding_rs::{Encoding, WINDOWS_1252};
use hayro::hayro_syntax::{
    Filter,
    object::{Dict, Object, Stream},
};

/// The bytes, of which there are at most one more than `max_bytes`, and whether they are undamaged.
pub fn unpack(stream: &Stream, max_bytes: usize) -> (Vec<u8>, bool) {
    if stream.filters()[..] != [Filter::FlateDecode] || stream.dict().contains_key(b"DecodeParms") {
        return stream.decoded_data().map_or((Vec::new(), false), |bytes| (bytes.into_owned(), true));
    }
    // The parser's own decoder has no limit, and hides damage. Viewers pass over zlib's header and checksum.
    let (packed, mut bytes) = (stream.raw_data(), Vec::new());
    let Some(deflated) = packed.get(2..) else { return (bytes, true) };
    let unpacked = flate2::bufread::DeflateDecoder::new(deflated).take(max_bytes as u64 + 1).read_to_end(&mut bytes);
    (bytes, unpacked.is_ok())
}

/// PDFDocEncoding from 0x80. From 0xa1 it is Latin-1.
const PDF_DOC_ENCODING: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{fffd}€";

pub fn text_of(object: &Object) -> Option<String> {
    let bytes = match object {
        Object::String(string) => string.as_bytes().to_vec(),
        Object::Stream(stream) => unpack(stream, 1 << 20).0,
        Object::Name(name) => return Some(name.as_str().into()),
        _ => return None,
    };
    if Encoding::for_bom(&bytes).is_some() {
        return Some(WINDOWS_1252.decode(&bytes).0.into_owned());
    }
    let special = |byte: u8| PDF_DOC_ENCODING.chars().nth(byte.checked_sub(0x80)?.into());
    Some(bytes.into_iter().map(|byte| special(byte).unwrap_or(byte.into())).collect())
}

pub fn text_at(dict: &Dict, key: &[u8]) -> Option<String> {
    text_of(&dict.get::<Object>(key)?)
}
