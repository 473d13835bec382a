//! The native half of one async call: its stop token and its stream of results. `lib/call.ts` is the other half.

use std::sync::Arc;

use napi::{
    Env,
    bindgen_prelude::{PromiseRaw, ToNapiValue},
    sys,
};
use napi_derive::napi;
use natives_base::{
    AbortReason, Error, Result,
    bridge::{self, Receiver, Sender},
};
use parking_lot::Mutex;

use crate::{
    fs::NativeFence,
    js,
    task::{self, CancelToken},
};

#[napi(string_enum)]
pub enum StopReason {
    Signal,
    Timeout,
    User,
}

#[napi]
pub struct Call {
    token: CancelToken,
    sender: Mutex<Option<Sender>>,
    receiver: Receiver,
}

#[napi]
impl Call {
    #[napi(constructor)]
    pub fn new(timeout_ms: Option<f64>) -> js::Result<Self> {
        let (sender, receiver) = bridge::channel();
        Ok(Self { token: CancelToken::new(timeout_ms, None)?, sender: Mutex::new(Some(sender)), receiver })
    }

    #[napi]
    pub fn abort(&self, reason: StopReason) {
        self.token.abort_token().abort(match reason {
            StopReason::Signal => AbortReason::Signal,
            StopReason::Timeout => AbortReason::Timeout,
            StopReason::User => AbortReason::User,
        });
    }

    /// Call it before the work starts.
    #[napi]
    pub fn set_fence(&self, fence: &NativeFence) {
        self.token.set_fence(fence.0.clone());
    }

    /// The first reason, once the call has stopped.
    #[napi]
    pub fn reason(&self) -> Option<StopReason> {
        self.token.reason().map(|reason| match reason {
            AbortReason::Signal => StopReason::Signal,
            AbortReason::Timeout => StopReason::Timeout,
            AbortReason::User => StopReason::User,
        })
    }

    /// Whether the work has begun to change files, so that a stop must wait for it.
    #[napi]
    pub fn has_begun_changes(&self) -> bool {
        self.token.has_begun_changes()
    }

    /// Whether `next` would give `null`. Asking saves a round trip to another thread.
    #[napi]
    pub fn is_finished(&self) -> bool {
        self.receiver.is_finished()
    }

    /// The next batch, if one is waiting.
    #[napi(ts_return_type = "string | null")]
    pub fn take(&self) -> Option<Text> {
        self.receiver.take().map(Text)
    }

    /// The next batch of results, or `null` at the end.
    #[napi(ts_return_type = "Promise<string | null>")]
    pub fn next<'env>(&self, env: &'env Env) -> napi::Result<PromiseRaw<'env, Option<Text>>> {
        let receiver = self.receiver.clone();
        task::promise(env, async move { Ok(receiver.next().await?.map(Text)) })
    }
}

impl Call {
    pub fn token(&self) -> CancelToken {
        self.token.clone()
    }

    /// The sending end of the stream. A call has one.
    pub fn sender(&self) -> Result<Sender> {
        self.sender.lock().take().ok_or_else(|| Error::internal("A call was used twice"))
    }

    /// Runs `work` for an iterator: it does not keep the host alive, and its error ends the stream.
    pub fn stream<Work: Future<Output = Result<()>> + Send + 'static>(
        &self,
        tag: &'static str,
        start: impl FnOnce(CancelToken, Arc<Sender>) -> Work,
    ) -> js::Result<()> {
        let sender = Arc::new(self.sender()?);
        let work = task::resumable(tag, self.token(), start(self.token(), sender.clone()));
        task::runtime()?.spawn(async move { work.await.map_err(|error| sender.fail(error)) });
        Ok(())
    }
}

/// Stops the work of an abandoned iterator when it is collected, and of a Worker thread when it is terminated.
impl Drop for Call {
    fn drop(&mut self) {
        self.token.abort_token().abort(AbortReason::User);
    }
}

/// A string that skips the engine's UTF-8 decoder when it is ASCII.
pub struct Text(pub String);

impl ToNapiValue for Text {
    unsafe fn to_napi_value(raw_env: sys::napi_env, Self(text): Self) -> napi::Result<sys::napi_value> {
        let env = Env::from_raw(raw_env);
        let string = if text.is_ascii() { env.create_string_latin1(text.as_bytes()) } else { env.create_string(&text) };
        Ok(napi::JsValue::raw(&string?))
    }
}
