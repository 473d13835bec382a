//! Applies a sandbox to this process. `handover.rs` in the crate `sandbox` is the other side, and has the format.

use crate::sys;

const HOST: isize = 2;
const LAST_CAPABILITY: usize = 63;
const HEADER_WORDS: usize = 2;
const EPROTO: isize = -71;

/// Returns 0, or a negative errno. After an error the process must not go on.
pub fn confine() -> isize {
    try_confine().err().unwrap_or(0)
}

fn try_confine() -> Result<(), isize> {
    let checked = |result: isize| if result < 0 { Err(result) } else { Ok(result) };
    let mut message = [0u32; 2048];
    let (length, ruleset) = sys::receive_descriptor(HOST, &mut message).ok_or(EPROTO)?;
    let (capabilities, filter_flags) = (message[0], message[1]);
    checked(sys::forbid_new_privileges())?;
    checked(sys::restrict_self(ruleset))?;
    // Only root can do this. With no new privileges, `exec` would not give them back anyway.
    for number in (0..=LAST_CAPABILITY).filter(|number| u64::from(capabilities) >> number & 1 == 0) {
        if sys::drop_from_bounding_set(number) < 0 {
            break;
        }
    }
    checked(sys::keep_capabilities(capabilities)).or_else(|_| checked(sys::keep_capabilities(0)))?;
    let listener = checked(sys::install_filter(filter_flags, message.get(HEADER_WORDS..length).ok_or(EPROTO)?))?;
    // Both descriptors close at `exec`.
    checked(sys::send_descriptor(HOST, listener)).map(drop)
}
