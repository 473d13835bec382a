//! The one error type. Its `code` is stable and becomes `error.code` in JavaScript.

use std::{borrow::Cow, fmt, io};

pub type Result<T> = std::result::Result<T, Error>;
pub type Code = Cow<'static, str>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// More properties for the JavaScript error, as a JSON object.
    pub details: Option<Box<serde_json::Value>>,
}

impl Error {
    pub fn new(code: impl Into<Code>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into(), details: None }
    }

    /// Adds the entries of a JSON object to the error that a promise rejects with.
    pub fn with(mut self, mut details: serde_json::Value) -> Self {
        let earlier = self.details.as_mut().and_then(|earlier| earlier.as_object_mut());
        if let (Some(all), Some(earlier)) = (details.as_object_mut(), earlier) {
            all.append(earlier);
        }
        Self { details: Some(Box::new(details)), ..self }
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

    /// Whether the system has run out of descriptors, threads, processes or memory.
    pub fn is_exhaustion(&self) -> bool {
        matches!(&*self.code, "EMFILE" | "ENFILE" | "EAGAIN" | "ENOMEM")
    }

    /// `stage` completes "Failed to …".
    pub fn io(stage: impl fmt::Display, cause: impl Into<io::Error>) -> Self {
        let cause = cause.into();
        match io_code(&cause) {
            // Windows' own words for it, such as "sharing violation", name no cause.
            code if cfg!(windows) && code == "EBUSY" => {
                Self::new(code, format!("Failed to {stage}: another program has it open, or works in it"))
            }
            code => Self::new(code, format!("Failed to {stage}: {cause}")),
        }
    }
}

/// The name that Node gives to the same failure, such as `ENOENT`.
pub fn io_code(error: &io::Error) -> Code {
    #[cfg(unix)]
    if let Some(number) = error.raw_os_error() {
        return format!("{:?}", nix::errno::Errno::from_raw(number)).into();
    }
    // A file that another program holds, has locked or has mapped, and a name with `*` or `?` in it.
    #[cfg(windows)]
    match error.raw_os_error() {
        Some(32 | 33 | 1224) => return "EBUSY".into(),
        Some(123) => return "ENOENT".into(),
        _ => {}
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
        io::ErrorKind::ReadOnlyFilesystem => "EROFS",
        io::ErrorKind::DirectoryNotEmpty => "ENOTEMPTY",
        io::ErrorKind::InvalidFilename => "ENAMETOOLONG",
        _ => "EIO",
    })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
