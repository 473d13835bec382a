//! What becomes of a program's output: decoding, delivery, and the bounded copy in the result.

mod activity;
mod capture;
mod plain;
mod time_slice;

pub use self::capture::{Capture, CaptureOptions, Captured};
pub(crate) use self::{activity::Activity, time_slice::TimeSlice};

/// Decodes text that arrives in pieces. A character split between two comes out whole.
pub struct Decoder {
    decoder: encoding_rs::Decoder,
    text: String,
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new(encoding_rs::UTF_8)
    }
}

impl Decoder {
    pub fn new(encoding: &'static encoding_rs::Encoding) -> Self {
        // As released, UTF-8 output keeps its byte-order mark.
        let decoder = match encoding == encoding_rs::UTF_8 {
            true => encoding.new_decoder_without_bom_handling(),
            false => encoding.new_decoder_with_bom_removal(),
        };
        Self { decoder, text: String::new() }
    }

    pub fn decode<'a>(&'a mut self, bytes: &'a [u8]) -> &'a str {
        // Between characters, ASCII needs no copy.
        if self.decoder.latin1_byte_compatible_up_to(&[]).is_some()
            && self.decoder.encoding().is_ascii_compatible()
            && bytes.is_ascii()
        {
            // SAFETY: ASCII is UTF-8.
            return unsafe { str::from_utf8_unchecked(bytes) };
        }
        self.run(bytes, false)
    }

    /// U+FFFD if the output ended inside a character.
    pub fn finish(&mut self) -> String {
        std::mem::replace(self, Self::new(self.decoder.encoding())).run(&[], true).to_owned()
    }

    fn run(&mut self, bytes: &[u8], last: bool) -> &str {
        self.text.clear();
        self.text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        let _ = self.decoder.decode_to_string(bytes, &mut self.text, last);
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_do_not_depend_on_where_the_chunks_are_cut() {
        let pieces: [&[u8]; 10] = [
            b"abc",
            "é".as_bytes(),
            "😀".as_bytes(),
            b"\xff",
            b"\xe8\xaa",
            b"\n",
            b"\r",
            b"\x1b[1m",
            b"\x1b]0;t\x07",
            b"\x1b[A",
        ];
        for seed in 0..2000 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let bytes: Vec<u8> =
                (0..rng.usize(..40)).flat_map(|_| pieces[rng.usize(..pieces.len())]).copied().collect();
            let (limit, plain) = (rng.usize(..60), rng.bool());
            let capture = |size: usize| {
                let (mut decoder, mut capture) =
                    (Decoder::default(), Capture::new(CaptureOptions { max_bytes: limit, plain, mark_omitted: false }));
                bytes.chunks(size).for_each(|chunk| capture.push(decoder.decode(chunk)));
                capture.push(&decoder.finish());
                capture.finish()
            };
            let whole = capture(1000);
            assert_eq!(whole, capture(rng.usize(1..5)), "seed {seed}");
            assert!(whole.text.len() <= limit, "seed {seed}");
            if !plain {
                let text = String::from_utf8_lossy(&bytes);
                assert_eq!(whole.text.len() + whole.omitted_bytes, text.len(), "seed {seed}");
                let (head, tail) = whole.text.split_at(whole.tail_start);
                assert!(text.starts_with(head) && text.ends_with(tail), "seed {seed}");
                assert_eq!(whole.omitted_bytes == 0, text.len() <= limit, "seed {seed}");
            }
        }
    }
}
