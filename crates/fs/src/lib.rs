pub mod disk;
mod paths;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub mod system;
pub mod transaction;
pub mod turns;

pub use self::{
    disk::read_up_to,
    paths::{joined, with_slashes},
};
