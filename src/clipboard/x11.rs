//! What `arboard` lacks on X11. It cannot be stopped while it waits for the clipboard's owner, and it reports an
//! empty clipboard when one piece of a large transfer is 10 ms late. So reading is done here.

use std::time::{Duration, Instant};

use image::{ExtendedColorType, ImageEncoder, codecs::png::PngEncoder};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use x11rb::{
    CURRENT_TIME, NONE,
    connection::Connection,
    protocol::{
        Event,
        xproto::{Atom, AtomEnum, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply, Property, WindowClass},
    },
    rust_connection::RustConnection,
};

use super::system::{failed, no_display};
use crate::{
    error::{Error, Result},
    raster::Raster,
    task::CancelToken,
};

/// `arboard` answers a paste in one request, which X servers limit to 16 MiB. Past that the paste would hang.
const LARGEST_COPY_BYTES: usize = (16 << 20) - 64;
const LARGEST_READ_BYTES: usize = 256 << 20;
const OWNER_PATIENCE: Duration = Duration::from_secs(5);
const HEARTBEAT: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };

/// The rule by which `arboard` chooses.
pub fn is_in_use() -> bool {
    std::env::var_os("WAYLAND_DISPLAY").is_none()
}

pub fn check_length(bytes: usize) -> Result<()> {
    if is_in_use() && bytes > LARGEST_COPY_BYTES {
        return Err(Error::limit(format!("Failed to copy to the clipboard: {bytes} bytes is over 16 MiB, on X11")));
    }
    Ok(())
}

/// Only an image that might be too long is encoded, as `arboard` will encode it, to find out.
pub fn check_image(raster: &Raster) -> Result<()> {
    if !is_in_use() || raster.data.len() < LARGEST_COPY_BYTES / 2 {
        return Ok(());
    }
    let (mut png, width, height) = (Vec::new(), raster.size.width as u32, raster.size.height as u32);
    PngEncoder::new(&mut png).write_image(&raster.data, width, height, ExtendedColorType::Rgba8).map_err(failed)?;
    check_length(png.len())
}

pub fn read_text(token: &CancelToken) -> Result<Option<String>> {
    let targets = ["UTF8_STRING", "text/plain;charset=utf-8", "text/plain;charset=UTF-8", "STRING", "text/plain"];
    Ok(Reader::connect(token)?.read(&targets)?.map(|(target, bytes)| match target {
        "STRING" => encoding_rs::mem::decode_latin1(&bytes).into_owned(),
        _ => String::from_utf8_lossy(&bytes).into_owned(),
    }))
}

pub fn read_png(token: &CancelToken) -> Result<Option<Vec<u8>>> {
    Ok(Reader::connect(token)?.read(&["image/png"])?.map(|(_, bytes)| bytes))
}

/// A window of its own for each read, so that a late answer to a stopped read reaches no other.
struct Reader<'a> {
    connection: RustConnection,
    window: u32,
    token: &'a CancelToken,
}

impl<'a> Reader<'a> {
    fn connect(token: &'a CancelToken) -> Result<Self> {
        let (connection, screen) = RustConnection::connect(None).map_err(|_| no_display())?;
        let (window, root) = (connection.generate_id().map_err(failed)?, connection.setup().roots[screen].root);
        let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection
            .create_window(0, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &events)
            .map_err(failed)?;
        Ok(Self { connection, window, token })
    }

    fn atom(&self, name: &str) -> Result<Atom> {
        Ok(self.connection.intern_atom(false, name.as_bytes()).map_err(failed)?.reply().map_err(failed)?.atom)
    }

    /// The content in the first of `targets` that the owner offers.
    fn read(&self, targets: &[&'static str]) -> Result<Option<(&'static str, Vec<u8>)>> {
        let offered = self.convert(self.atom("TARGETS")?)?.unwrap_or_default();
        for target in targets {
            let atom = self.atom(target)?;
            if offered.as_chunks().0.contains(&atom.to_ne_bytes())
                && let Some(bytes) = self.convert(atom)?
            {
                return Ok(Some((target, bytes)));
            }
        }
        Ok(None)
    }

    fn convert(&self, target: Atom) -> Result<Option<Vec<u8>>> {
        let clipboard = self.atom("CLIPBOARD")?;
        self.connection.convert_selection(self.window, clipboard, target, clipboard, CURRENT_TIME).map_err(failed)?;
        let property = self.wait_for(|event| match event {
            Event::SelectionNotify(answer) => Some(answer.property),
            _ => None,
        })?;
        if property == NONE {
            return Ok(None);
        }
        let first = self.take(property)?;
        if first.type_ != self.atom("INCR")? {
            return Ok(Some(first.value));
        }
        // Large content comes in pieces. Taking one asks for the next, and an empty one is the last.
        let mut bytes = Vec::new();
        while bytes.len() <= LARGEST_READ_BYTES {
            self.wait_for(|event| {
                matches!(event, Event::PropertyNotify(change) if change.state == Property::NEW_VALUE).then_some(())
            })?;
            match self.take(property)? {
                piece if piece.type_ == NONE => {}
                piece if piece.value.is_empty() => return Ok(Some(bytes)),
                piece => bytes.extend(piece.value),
            }
        }
        Err(Error::limit(format!("Failed to read the clipboard: it holds over {} MiB", LARGEST_READ_BYTES >> 20)))
    }

    fn take(&self, property: Atom) -> Result<GetPropertyReply> {
        let request = self.connection.get_property(true, self.window, property, AtomEnum::ANY, 0, u32::MAX / 4);
        request.map_err(failed)?.reply().map_err(failed)
    }

    fn wait_for<T>(&self, select: impl Fn(Event) -> Option<T>) -> Result<T> {
        self.connection.flush().map_err(failed)?;
        let deadline = Instant::now() + OWNER_PATIENCE;
        while Instant::now() < deadline {
            self.token.heartbeat()?;
            match self.connection.poll_for_event().map_err(failed)?.map(&select) {
                Some(Some(found)) => return Ok(found),
                Some(None) => {}
                // An interrupted wait just goes round again.
                None => drop(poll(&mut [PollFd::new(self.connection.stream(), PollFlags::IN)], Some(&HEARTBEAT))),
            }
        }
        Err(failed("the program that owns it does not answer"))
    }
}
