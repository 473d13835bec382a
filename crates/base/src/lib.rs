//! What every engine needs to be a good guest in a JavaScript host.
//!
//! Work polls a [`CancelToken`], fails with an [`Error`] that has a stable code, and sends long results through a
//! [`bridge`]. [`task`] has the threads that it runs on, and [`check`] the limits for values from the caller.

pub mod bridge;
mod cancel;
pub mod check;
mod error;
mod fence;
mod image_format;
mod memory;
pub mod task;
pub mod utf16;
#[cfg(windows)]
pub mod windows;

pub use self::{
    cancel::{AbortReason, AbortToken, CancelToken},
    error::{Code, Error, Result, io_code},
    fence::Fence,
    image_format::ImageFormat,
    memory::{exit_at_once, exit_past_memory, has_room_for, released_later},
};
