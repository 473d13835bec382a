pub mod clipboard;
pub mod filter;
pub mod fit;
pub mod raster;
