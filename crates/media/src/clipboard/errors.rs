use natives_base::Error;

pub fn no_display() -> Error {
    Error::new("ERR_NO_DISPLAY", "Failed to open the clipboard: no display answers; check DISPLAY or WAYLAND_DISPLAY")
}

pub fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new("ERR_CLIPBOARD", format!("Failed to use the clipboard: {cause}"))
}
