//! Images and the clipboard.
//!
//! An [`EncodedImage`] gives its size from the header, and decodes to a [`Raster`] at any size. [`fit`] goes from one file
//! to another within a [`Budget`]. Decoders yield rows and the resizer takes them in bands, on a second thread, so that
//! never holds a baseline JPEG or a plain PNG whole.

pub mod clipboard;
mod filter;
mod fit;
mod raster;

pub use self::{
    filter::Filter,
    fit::{Budget, fit},
    raster::{DEFAULT_MAX_PIXELS, EncodedImage, Format, Kernel, Raster, Size, copy_file},
};
