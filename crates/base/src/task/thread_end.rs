//! The end of a JavaScript thread, after which nobody is left to wait for what it started.

use std::cell::RefCell;

use tokio_util::sync::CancellationToken;

thread_local! {
    static END: RefCell<CancellationToken> = RefCell::default();
}

/// Is cancelled when the JavaScript environment on this thread is torn down, as by `Worker.terminate()`.
pub fn thread_end() -> CancellationToken {
    END.with_borrow(CancellationToken::clone)
}

pub fn announce_thread_end() {
    // The next environment on this thread, if there is one, gets a new token.
    END.try_with(RefCell::take).unwrap_or_default().cancel();
}
