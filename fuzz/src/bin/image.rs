//! Image headers and decoders: the size is the header's, `verify` agrees with `decode`, and every failure has its code.
#![no_main]

use natives_base::CancelToken;
use natives_media::EncodedImage;

const MAX_PIXELS: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let token = CancelToken::default();
    let open = || EncodedImage::open(file, MAX_PIXELS, &token);
    let decoded = open().and_then(|source| {
        let size = source.size();
        assert!((1..=MAX_PIXELS).contains(&size.pixels()));
        let raster = source.decode(size)?;
        assert_eq!((raster.size, raster.data.len()), (size, size.pixels() * 4));
        Ok(())
    });
    assert_eq!(decoded.is_ok(), open().and_then(EncodedImage::verify).is_ok());
    if let Err(error) = decoded {
        assert!(matches!(&*error.code, "ERR_INVALID_IMAGE" | "ERR_LIMIT"), "{error}");
    }
});
