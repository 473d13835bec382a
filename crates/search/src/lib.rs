pub mod fd;
pub mod glob;
pub mod grep;
pub mod index;
pub mod walk;
