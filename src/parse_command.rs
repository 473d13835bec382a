//! `parseCommand`. `lib/exec/parse-command.ts` declares and documents its result.

use napi::Unknown;
use napi_derive::napi;

use crate::{argument::Argument, js};

/// Returns JSON, which the engine of JavaScript turns into many small objects sooner than Node-API can.
#[napi(catch_unwind)]
pub fn parse_command(text: Unknown) -> js::Result<String> {
    let text = String::from_utf16_lossy(&text.text_up_to("text", natives_bash::MAX_BYTES)?);
    let json = serde_json::to_string(&natives_bash::parse(&text)?);
    Ok(json.map_err(|cause| natives_base::Error::internal(cause.to_string()))?)
}
