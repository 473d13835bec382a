//! What a read has in common on X11 and Wayland.

use std::{os::fd::AsFd, time::Duration};

use natives_base::Error;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::clipboard::errors::failed;

pub const MAX_READ_BYTES: usize = 256 << 20;
/// How long the clipboard's owner may be silent.
pub const OWNER_TIMEOUT: Duration = Duration::from_secs(5);
pub const HEARTBEAT: Duration = Duration::from_millis(5);

const TEXT_KINDS: [&str; 4] = ["UTF8_STRING", "text/plain;charset=utf-8", "STRING", "text/plain"];
/// Those that lose least come first.
const IMAGE_KINDS: [&str; 8] =
    ["image/png", "image/tiff", "image/bmp", "image/x-bmp", "image/x-ms-bmp", "image/webp", "image/jpeg", "image/gif"];

#[derive(Clone, Copy)]
pub enum Wanted {
    Text,
    Image,
}

impl Wanted {
    /// The order in which to ask for what is offered. An image of an unknown kind comes last, so that it is reported.
    pub fn rank(self, kind: &str) -> Option<usize> {
        let among = |kinds: &[&str]| kinds.iter().position(|known| known.eq_ignore_ascii_case(kind));
        match self {
            Self::Text => among(&TEXT_KINDS),
            Self::Image => among(&IMAGE_KINDS).or(kind.starts_with("image/").then_some(usize::MAX)),
        }
    }
}

pub struct Content {
    pub kind: String,
    pub bytes: Vec<u8>,
}

/// Waits for one heartbeat at most.
pub fn is_readable(source: impl AsFd) -> bool {
    let timeout = Timespec { tv_sec: 0, tv_nsec: HEARTBEAT.subsec_nanos().into() };
    poll(&mut [PollFd::new(&source, PollFlags::IN)], Some(&timeout)).is_ok_and(|ready| ready > 0)
}

pub fn too_large() -> Error {
    Error::limit(format!("Failed to read the clipboard: it holds over {} MiB", MAX_READ_BYTES >> 20))
}

pub fn silent_owner() -> Error {
    failed("the program that owns it does not answer")
}
