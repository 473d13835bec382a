use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signal(pub i32);

impl Signal {
    pub const KILL: Self = Self(9);
    pub const TERM: Self = Self(15);

    /// A name such as `SIGTERM` or `term`, or a number in digits. 0 tests for existence.
    pub fn parse(text: &str) -> Result<Self> {
        let upper = text.to_ascii_uppercase();
        let name = format!("SIG{}", upper.trim_start_matches("SIG"));
        (0..=64)
            .map(Self)
            .find(|signal| text.parse() == Ok(signal.0) || signal.name() == name)
            .ok_or_else(|| Error::invalid(format!("Invalid signal: {text:?} is unknown")))
    }

    pub fn name(self) -> String {
        #[cfg(unix)]
        let known = nix::sys::signal::Signal::try_from(self.0).ok().map(|signal| signal.as_str());
        #[cfg(windows)]
        let known = [(1, "SIGHUP"), (2, "SIGINT"), (3, "SIGQUIT"), (9, "SIGKILL"), (15, "SIGTERM")]
            .into_iter()
            .find_map(|(number, name)| (number == self.0).then_some(name));
        known.map_or_else(|| format!("SIG{}", self.0), str::to_owned)
    }
}
