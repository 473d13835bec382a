//! Follows the one mode that changes what keys send, also where no screen is emulated.

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Text,
    Escape,
    Control,
    /// After `ESC [ !`.
    SoftReset,
    /// After `ESC [ ?`: the number being read, and whether an earlier one was 1.
    PrivateMode(u32, bool),
}

#[derive(Default)]
pub struct CursorKeys {
    /// The arrows send `ESC O A` and not `ESC [ A`.
    pub is_application_mode: bool,
    state: State,
}

impl CursorKeys {
    pub fn feed(&mut self, mut bytes: &[u8]) {
        loop {
            if matches!(self.state, State::Text) {
                bytes = &bytes[memchr::memchr(0x1b, bytes).unwrap_or(bytes.len())..];
            }
            let Some(&byte) = bytes.split_off_first() else { return };
            self.state = match (self.state, byte) {
                (_, 0x1b) => State::Escape,
                (State::Escape, b'[') => State::Control,
                (State::Control, b'!') => State::SoftReset,
                (State::Control, b'?') => State::PrivateMode(0, false),
                (State::PrivateMode(number, is_named), b'0'..=b'9') => {
                    State::PrivateMode(number.saturating_mul(10).saturating_add((byte - b'0').into()), is_named)
                }
                (State::PrivateMode(number, is_named), b';') => State::PrivateMode(0, is_named || number == 1),
                (State::PrivateMode(1, _) | State::PrivateMode(_, true), b'h' | b'l')
                | (State::Escape, b'c')
                | (State::SoftReset, b'p') => {
                    self.is_application_mode = byte == b'h';
                    State::Text
                }
                _ => State::Text,
            };
        }
    }
}
