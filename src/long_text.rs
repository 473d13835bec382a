//! A string that JavaScript hands over in pieces, as copying it whole would stall the host.

use napi_derive::napi;
use natives_base::{CancelToken, Result};
use parking_lot::Mutex;

#[napi]
#[derive(Default)]
pub struct LongText {
    /// Not behind `&mut self`: napi holds the borrow of an argument until the work of its call has ended.
    pieces: Mutex<Vec<String>>,
}

#[napi]
impl LongText {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// A piece must not end inside a surrogate pair.
    #[napi]
    pub fn push(&self, piece: String) {
        self.pieces.lock().push(piece);
    }

    /// Frees the pieces. The collector does not know their size, and may take long to.
    #[napi]
    pub fn clear(&self) {
        self.pieces.lock().clear();
    }
}

impl LongText {
    pub fn take(&self) -> Self {
        Self { pieces: Mutex::new(std::mem::take(&mut self.pieces.lock())) }
    }

    pub fn bytes(&self) -> usize {
        self.pieces.lock().iter().map(String::len).sum()
    }

    /// It copies, so it belongs off the JavaScript thread.
    pub fn join(self, token: &CancelToken) -> Result<String> {
        let (bytes, mut pieces) = (self.bytes(), self.pieces.into_inner().into_iter());
        let mut text = pieces.next().unwrap_or_default();
        text.reserve_exact(bytes - text.len());
        for piece in pieces {
            token.heartbeat()?;
            text += &piece;
        }
        Ok(text)
    }
}
