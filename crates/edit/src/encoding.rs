//! How a file's bytes stand for text.

use std::path::Path;

use encoding_rs::{DecoderResult, EncoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use natives_base::{CancelToken, Error, Result};

use super::binary::BinaryCheck;

/// Some encoders search a table for each character, so little is encoded between two heartbeats.
const ENCODE_BYTES: usize = 4096;
/// Small enough that the passes over one chunk find it in the processor's cache.
pub const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub struct Format {
    pub encoding: &'static Encoding,
    /// The length of the byte-order mark, or 0.
    pub bom_bytes: usize,
}

impl Format {
    /// From the start of a file.
    pub fn detect(head: &[u8], given: Option<&'static Encoding>, path: &Path) -> Result<Self> {
        if head.starts_with(b"\xff\xfe\0\0") || head.starts_with(b"\0\0\xfe\xff") {
            return Err(Error::new("ERR_ENCODING", format!("{} is in UTF-32, which is not supported", path.display())));
        }
        let (encoding, bom_bytes) = Encoding::for_bom(head).unwrap_or((given.unwrap_or(UTF_8), 0));
        Ok(Self { encoding, bom_bytes })
    }

    pub fn name(self) -> String {
        self.encoding.name().to_ascii_lowercase()
    }

    pub fn is_utf16(self) -> bool {
        self.encoding == UTF_16LE || self.encoding == UTF_16BE
    }

    /// As [`Self::decode`], or `None` for a binary file.
    pub fn decode_text(self, bytes: &[u8], token: &CancelToken) -> Result<Option<(String, bool)>> {
        let mut check = BinaryCheck::new(self.encoding, bytes);
        for chunk in bytes.chunks(CHUNK_BYTES) {
            token.heartbeat()?;
            if check.add(chunk) {
                return Ok(None);
            }
        }
        Ok(Some(self.decode(bytes, token)?).filter(|(_, lossy)| !check.is_binary(*lossy)))
    }

    /// The text, and whether any bytes were invalid.
    pub fn decode(self, bytes: &[u8], token: &CancelToken) -> Result<(String, bool)> {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let (mut text, mut lossy) = (String::with_capacity(bytes.len()), false);
        let mut decoded = String::new();
        for (index, chunk) in bytes.chunks(CHUNK_BYTES).enumerate() {
            token.heartbeat()?;
            decoded.clear();
            decoded.reserve(3 * chunk.len() + 16);
            lossy |= decoder.decode_to_string(chunk, &mut decoded, (index + 1) * CHUNK_BYTES >= bytes.len()).2;
            text.push_str(&decoded);
        }
        Ok((text, lossy))
    }

    pub fn encode(self, text: &str, bytes: &mut Vec<u8>, path: &Path, token: &CancelToken) -> Result<()> {
        if self.encoding == UTF_8 {
            bytes.extend_from_slice(text.as_bytes());
            return Ok(());
        }
        let mut encoder = self.encoding.new_encoder();
        let mut rest = text;
        while !rest.is_empty() {
            token.heartbeat()?;
            let chunk;
            (chunk, rest) = rest.split_at(rest.floor_char_boundary(ENCODE_BYTES));
            if self.is_utf16() {
                let order = if self.encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
                bytes.extend(chunk.encode_utf16().flat_map(order));
                continue;
            }
            let mut encoded = Vec::with_capacity(4 * chunk.len() + 16);
            let (outcome, _) =
                encoder.encode_from_utf8_to_vec_without_replacement(chunk, &mut encoded, rest.is_empty());
            if let EncoderResult::Unmappable(character) = outcome {
                return Err(self.cannot_hold(path, format_args!("{character:?} (U+{:04X})", character as u32)));
            }
            bytes.append(&mut encoded);
        }
        Ok(())
    }

    /// Some encoders put a look-alike for a character, and new bytes can run together with invalid ones.
    pub fn verify(self, bytes: &[u8], text: &str, path: &Path, token: &CancelToken) -> Result<()> {
        let (read_back, _) = self.decode(bytes, token)?;
        if read_back == text {
            return Ok(());
        }
        let same = text.bytes().zip(read_back.bytes()).take_while(|(one, other)| one == other).count();
        let near: String = text[text.floor_char_boundary(same)..].chars().take(10).collect();
        Err(self.cannot_hold(path, format_args!("{near:?} at that place")))
    }

    fn cannot_hold(self, path: &Path, what: std::fmt::Arguments) -> Error {
        let (path, name) = (path.display(), self.name());
        let remedy = "Change the text, or pass the file's real encoding as the option `encoding`";
        Error::new("ERR_ENCODING", format!("{path} is taken to be {name}, which cannot hold {what}. {remedy}"))
    }

    /// Turns rising offsets in the decoded text, which is `text_bytes` long, into offsets in `bytes`.
    pub fn locate(self, bytes: &[u8], text_bytes: usize, offsets: &mut [usize], token: &CancelToken) -> Result<()> {
        let mut decoder = self.encoding.new_decoder_without_bom_handling();
        let mut scratch = vec![0; 3 * ENCODE_BYTES + 16];
        // The decoder has been given `fed` bytes, the last `pending` of which it has not answered for.
        let (mut fed, mut pending, mut decoded, mut steps) = (0, 0, 0, 0usize);
        for offset in offsets {
            while decoded < *offset && fed - pending < bytes.len() {
                if steps % 256 == 0 {
                    token.heartbeat()?;
                }
                steps += 1;
                // A byte gives at most three, so this step cannot pass the offset.
                let step = ((*offset - decoded).saturating_sub(16) / 3).clamp(1, ENCODE_BYTES).min(bytes.len() - fed);
                // What the decoder holds back comes out first, and alone.
                let step = if pending > 0 { 0 } else { step };
                let (outcome, read, written) =
                    decoder.decode_to_utf8_without_replacement(&bytes[fed..fed + step], &mut scratch, false);
                (fed, decoded, pending) = (fed + read, decoded + written, 0);
                if let DecoderResult::Malformed(_, after) = outcome {
                    (decoded, pending) = (decoded + char::REPLACEMENT_CHARACTER.len_utf8(), after as usize);
                }
            }
            *offset = if *offset == text_bytes { bytes.len() } else { fed - pending };
        }
        Ok(())
    }
}
