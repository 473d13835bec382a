//! The one error type. Its `code` is stable and becomes `error.code` in JavaScript.

use std::{borrow::Cow, fmt, io};

pub type Result<T> = std::result::Result<T, Error>;
pub type Code = Cow<'static, str>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new("ERR_INVALID_ARG_VALUE", message)
    }

    pub fn pattern(message: impl Into<String>) -> Self {
        Self::new("ERR_INVALID_PATTERN", message)
    }

    pub fn limit(message: impl Into<String>) -> Self {
        Self::new("ERR_LIMIT", message)
    }

    /// A fault of this library rather than of its input.
    pub fn internal(message: impl Into<String>) -> Self {
        Self::new("ERR_INTERNAL", message)
    }

    /// `stage` completes "Failed to …".
    pub fn io(stage: impl fmt::Display, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        Self::new(io_code(&cause), format!("Failed to {stage}: {cause}"))
    }
}

/// The name that Node gives to the same failure, such as `ENOENT`.
pub fn io_code(error: &io::Error) -> Code {
    #[cfg(unix)]
    if let Some(number) = error.raw_os_error() {
        return format!("{:?}", nix::errno::Errno::from_raw(number)).into();
    }
    Cow::Borrowed(match error.kind() {
        io::ErrorKind::NotFound => "ENOENT",
        io::ErrorKind::PermissionDenied => "EACCES",
        io::ErrorKind::AlreadyExists => "EEXIST",
        io::ErrorKind::NotADirectory => "ENOTDIR",
        io::ErrorKind::IsADirectory => "EISDIR",
        io::ErrorKind::InvalidInput => "EINVAL",
        io::ErrorKind::BrokenPipe => "EPIPE",
        io::ErrorKind::StorageFull => "ENOSPC",
        _ => "EIO",
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<napi::Error> for Error {
    fn from(error: napi::Error) -> Self {
        Self::internal(error.reason.clone())
    }
}

/// Lets an export return [`Result`] and throw with the right `code`.
impl From<Error> for napi::JsError<Code> {
    fn from(error: Error) -> Self {
        napi::Error::new(error.code, error.message).into()
    }
}
