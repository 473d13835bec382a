//! The system clipboard.

use napi::{
    Env,
    bindgen_prelude::{Buffer, PromiseRaw},
};
use napi_derive::napi;
use natives_media::{
    DEFAULT_MAX_PIXELS, EncodedImage,
    clipboard::{System, submit},
    copy_file,
};

use crate::{call::Call, js, task};

#[napi(catch_unwind, ts_return_type = "Promise<void>")]
pub fn copy_to_clipboard<'env>(env: &'env Env, call: &Call, text: String) -> js::Result<PromiseRaw<'env, ()>> {
    task::future(env, "clipboard.copyText", submit(call.token(), |system, token| system.copy_text(text, token))?)
}

#[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
pub fn read_text_from_clipboard<'env>(env: &'env Env, call: &Call) -> js::Result<PromiseRaw<'env, Option<String>>> {
    task::future(env, "clipboard.readText", submit(call.token(), System::read_text)?)
}

#[napi(catch_unwind, ts_return_type = "Promise<void>")]
pub fn copy_image_to_clipboard<'env>(env: &'env Env, call: &Call, bytes: &[u8]) -> js::Result<PromiseRaw<'env, ()>> {
    let file = copy_file(bytes)?;
    let copied = submit(call.token(), move |system, token| {
        let source = EncodedImage::open(&file, DEFAULT_MAX_PIXELS, token)?;
        let size = source.size();
        system.copy_image(source.decode(size)?, token)
    })?;
    task::future(env, "clipboard.copyImage", copied)
}

#[napi(catch_unwind, ts_return_type = "Promise<Buffer | null>")]
pub fn read_image_from_clipboard<'env>(env: &'env Env, call: &Call) -> js::Result<PromiseRaw<'env, Option<Buffer>>> {
    let png = submit(call.token(), System::read_png)?;
    task::future(env, "clipboard.readImage", async { Ok(png.await?.map(Buffer::from)) })
}
