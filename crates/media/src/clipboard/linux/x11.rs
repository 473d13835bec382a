//! Reads from an X server.
//!
//! X11 cannot cancel a transfer, and an owner such as `xclip` serves nobody else until it is over. So each read has a
//! thread, which after a stop takes the rest and throws it away.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError, channel},
    thread,
    time::Instant,
};

use natives_base::{AbortReason, AbortToken, CancelToken, Error, Result};
use x11rb::{
    CURRENT_TIME, NONE,
    connection::Connection,
    errors::ConnectError,
    protocol::{
        Event,
        xproto::{
            Atom, AtomEnum, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply, Property, Window, WindowClass,
        },
    },
    rust_connection::RustConnection,
};

use super::transfer::{
    Content, HEARTBEAT, MAX_READ_BYTES, OWNER_TIMEOUT, Wanted, is_readable, silent_owner, too_large,
};
use crate::clipboard::errors::{failed, no_display};

/// An owner that sends more than this is given up on.
const MAX_DISCARDED_BYTES: usize = 4 * MAX_READ_BYTES;
const MAX_TARGETS: usize = 1024;

pub fn connect() -> Result<(RustConnection, usize)> {
    RustConnection::connect(None).map_err(|cause| match cause {
        ConnectError::IoError(cause) => {
            Some(Error::io("open the clipboard", cause)).filter(Error::is_exhaustion).unwrap_or_else(no_display)
        }
        _ => no_display(),
    })
}

#[derive(Default)]
pub struct Reads {
    /// It outlasts its call only after a stop.
    latest: Option<Transfer>,
}

struct Transfer {
    owner: Window,
    outcome: Receiver<Result<Option<Content>>>,
    abandon: AbortToken,
}

impl Transfer {
    /// The outer error is the stop of `token`.
    fn wait(&self, token: &CancelToken) -> Result<Result<Option<Content>>> {
        loop {
            token.heartbeat()?;
            match self.outcome.recv_timeout(HEARTBEAT) {
                Err(RecvTimeoutError::Timeout) => {}
                outcome => {
                    return Ok(outcome.unwrap_or_else(|_| Err(Error::internal("The clipboard's reader panicked"))));
                }
            }
        }
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.abandon.abort(AbortReason::User);
    }
}

impl Reads {
    pub fn read(&mut self, wanted: Wanted, token: &CancelToken) -> Result<Option<Content>> {
        let reader = Reader::connect(token.clone())?;
        let owner = reader
            .connection
            .get_selection_owner(reader.atom("CLIPBOARD")?)
            .map_err(failed)?
            .reply()
            .map_err(failed)?
            .owner;
        if let Some(earlier) = self.latest.as_ref().filter(|earlier| earlier.owner == owner) {
            drop(earlier.wait(token)?);
        }
        self.latest = None;
        let ((sender, outcome), abandon) = (channel(), reader.abandoned.abort_token());
        let read = move || drop(sender.send(reader.read(wanted)));
        thread::Builder::new()
            .name("clipboard-read".into())
            .spawn(read)
            .map_err(|cause| Error::io("start a thread", cause))?;
        let outcome = self.latest.insert(Transfer { owner, outcome, abandon }).wait(token)?;
        self.latest = None;
        outcome
    }
}

/// A window of its own for each read, so that a late answer reaches no other.
struct Reader {
    connection: RustConnection,
    window: Window,
    /// After its stop nothing more is asked for or kept.
    call: CancelToken,
    /// After its stop nothing more is waited for.
    abandoned: CancelToken,
}

impl Reader {
    fn connect(call: CancelToken) -> Result<Self> {
        let (connection, screen) = connect()?;
        let (window, root) = (connection.generate_id().map_err(failed)?, connection.setup().roots[screen].root);
        let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection
            .create_window(0, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &events)
            .map_err(failed)?;
        Ok(Self { connection, window, call, abandoned: CancelToken::default() })
    }

    fn atom(&self, name: &str) -> Result<Atom> {
        Ok(self.connection.intern_atom(false, name.as_bytes()).map_err(failed)?.reply().map_err(failed)?.atom)
    }

    /// The content in the best of the kinds that the owner offers and does not refuse.
    fn read(&self, wanted: Wanted) -> Result<Option<Content>> {
        let offered = self.convert(self.atom("TARGETS")?)?.unwrap_or_default();
        let targets = offered.as_chunks().0.iter().take(MAX_TARGETS).map(|bytes| Atom::from_ne_bytes(*bytes));
        // All the names are asked for before the first is awaited.
        let requests: Vec<_> = targets.map(|target| (target, self.connection.get_atom_name(target))).collect();
        let ranked = requests.into_iter().filter_map(|(target, request)| {
            let kind = String::from_utf8(request.ok()?.reply().ok()?.name).ok()?;
            Some((wanted.rank(&kind)?, kind, target))
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort();
        for (_, kind, target) in ranked {
            if let Some(bytes) = self.convert(target)? {
                return Ok(Some(Content { kind, bytes }));
            }
        }
        Ok(None)
    }

    fn convert(&self, target: Atom) -> Result<Option<Vec<u8>>> {
        self.call.heartbeat()?;
        let clipboard = self.atom("CLIPBOARD")?;
        self.connection.convert_selection(self.window, clipboard, target, clipboard, CURRENT_TIME).map_err(failed)?;
        let property = self.wait_for(|event| match event {
            Event::SelectionNotify(answer) => Some(answer.property),
            _ => None,
        })?;
        if property == NONE {
            return Ok(None);
        }
        let first = self.take(property, true)?;
        if first.type_ != self.atom("INCR")? {
            return Ok(Some(first.value));
        }
        // Large content comes in pieces. Taking one asks for the next, and an empty one is the last.
        let (mut bytes, mut total) = (Vec::new(), 0);
        while total <= MAX_DISCARDED_BYTES {
            self.wait_for(|event| {
                matches!(event, Event::PropertyNotify(change) if change.state == Property::NEW_VALUE).then_some(())
            })?;
            let keeps = total <= MAX_READ_BYTES && self.call.reason().is_none();
            let piece = self.take(property, keeps)?;
            match piece.value.len() + piece.bytes_after as usize {
                _ if piece.type_ == NONE => {}
                0 if keeps => return Ok(Some(bytes)),
                0 => break,
                length => total += length,
            }
            if keeps { bytes.extend(piece.value) } else { bytes = Vec::new() }
        }
        self.call.heartbeat().and(Err(too_large()))
    }

    /// Removes a property. Without `with_value`, only its type and its length are fetched.
    fn take(&self, property: Atom, with_value: bool) -> Result<GetPropertyReply> {
        let length = if with_value { u32::MAX / 4 } else { 0 };
        let request = self.connection.get_property(true, self.window, property, AtomEnum::ANY, 0, length);
        let reply = request.map_err(failed)?.reply().map_err(failed)?;
        if reply.bytes_after > 0 {
            self.connection.delete_property(self.window, property).map_err(failed)?;
        }
        Ok(reply)
    }

    fn wait_for<T>(&self, select: impl Fn(Event) -> Option<T>) -> Result<T> {
        self.connection.flush().map_err(failed)?;
        let deadline = Instant::now() + OWNER_TIMEOUT;
        while Instant::now() < deadline {
            self.abandoned.heartbeat()?;
            match self.connection.poll_for_event().map_err(failed)?.map(&select) {
                Some(Some(found)) => return Ok(found),
                Some(None) => {}
                None => _ = is_readable(self.connection.stream()),
            }
        }
        Err(silent_owner())
    }
}
