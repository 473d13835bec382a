pub mod bounded;
mod cursor_keys;
mod line_mode;
pub mod run;
pub mod screen;
#[cfg_attr(unix, path = "pty/unix.rs")]
#[cfg_attr(windows, path = "pty/windows.rs")]
pub mod sys;
