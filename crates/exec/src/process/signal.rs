use natives_base::{Error, Result};

#[cfg(windows)]
const MSYS_NAMES: &str = "SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGEMT SIGFPE SIGKILL SIGBUS SIGSEGV SIGSYS SIGPIPE \
    SIGALRM SIGTERM SIGURG SIGSTOP SIGTSTP SIGCONT SIGCHLD SIGTTIN SIGTTOU SIGIO SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH \
    SIGPWR SIGUSR1 SIGUSR2";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signal(pub i32);

impl Signal {
    pub const KILL: Self = Self(9);
    pub const TERM: Self = Self(15);
    pub const TRAP: Self = Self(5);
    pub const VTALRM: Self = Self(26);
    pub const STOP: Self = Self(if cfg!(target_os = "linux") { 19 } else { 17 });
    pub const CHLD: Self = Self(if cfg!(target_os = "linux") { 17 } else { 20 });
    pub const CONT: Self = Self(if cfg!(target_os = "linux") { 18 } else { 19 });

    /// A name such as `SIGTERM` or `term`, or a number in digits. 0 tests for existence.
    pub fn parse(text: &str) -> Result<Self> {
        let upper = text.to_ascii_uppercase();
        let name = format!("SIG{}", upper.trim_start_matches("SIG"));
        (0..=64)
            // Every signal terminates a process on Windows, so only those that ask for it are taken.
            .filter(|number| cfg!(unix) || [0, 1, 2, 3, 9, 15].contains(number))
            .map(Self)
            .find(|signal| text.parse() == Ok(signal.0) || signal.name() == name)
            .ok_or_else(|| Error::invalid(format!("Invalid signal: {text:?} is unknown")))
    }

    pub fn name(self) -> String {
        #[cfg(unix)]
        let known = nix::sys::signal::Signal::try_from(self.0).ok().map(|signal| signal.as_str());
        #[cfg(windows)]
        let known = MSYS_NAMES.split(' ').zip(1..).find_map(|(name, number)| (number == self.0).then_some(name));
        known.map_or_else(|| format!("SIG{}", self.0), str::to_owned)
    }
}
