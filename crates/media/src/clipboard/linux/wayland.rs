//! Reads through a compositor's data-control protocol.

use std::{io::Read, time::Instant};

use natives_base::{CancelToken, Result};
use wl_clipboard_rs::{
    paste::{self, ClipboardType::Regular, MimeType, Seat},
    utils::is_primary_selection_supported,
};

use super::transfer::{Content, MAX_READ_BYTES, OWNER_TIMEOUT, Wanted, is_readable, silent_owner, too_large};
use crate::clipboard::errors::failed;

/// The test by which `arboard` chooses. Without data control, as in GNOME and WSL, the clipboard is XWayland's.
pub fn has_data_control() -> bool {
    std::env::var_os("WAYLAND_DISPLAY").is_some() && is_primary_selection_supported().is_ok()
}

fn unless_empty<T>(outcome: std::result::Result<T, paste::Error>) -> Result<Option<T>> {
    match outcome {
        Err(paste::Error::ClipboardEmpty | paste::Error::NoMimeType) => Ok(None),
        outcome => outcome.map(Some).map_err(failed),
    }
}

pub fn read(wanted: Wanted, token: &CancelToken) -> Result<Option<Content>> {
    let offered = unless_empty(paste::get_mime_types(Regular, Seat::Unspecified))?.unwrap_or_default();
    let Some((_, kind)) = offered.iter().filter_map(|kind| Some((wanted.rank(kind)?, kind))).min() else {
        return Ok(None);
    };
    let contents = paste::get_contents(Regular, Seat::Unspecified, MimeType::Specific(kind));
    let Some((mut pipe, kind)) = unless_empty(contents)? else { return Ok(None) };
    let (mut bytes, mut piece, mut last_heard) = (Vec::new(), vec![0; 64 << 10], Instant::now());
    while bytes.len() <= MAX_READ_BYTES {
        token.heartbeat()?;
        if is_readable(&pipe) {
            match pipe.read(&mut piece).map_err(failed)? {
                0 => return Ok(Some(Content { kind, bytes })),
                length => bytes.extend_from_slice(&piece[..length]),
            }
            last_heard = Instant::now();
        } else if last_heard.elapsed() > OWNER_TIMEOUT {
            return Err(silent_owner());
        }
    }
    Err(too_large())
}
