//! What an export throws. The engines' error needs this wrapper, as they do not know napi.

use natives_base::Code;

pub type Result<T> = std::result::Result<T, Error>;

pub struct Error(natives_base::Error);

impl From<natives_base::Error> for Error {
    fn from(error: natives_base::Error) -> Self {
        Self(error)
    }
}

impl From<napi::Error> for Error {
    fn from(error: napi::Error) -> Self {
        Self(natives_base::Error::internal(error.reason.clone()))
    }
}

/// Lets an export return [`Result`] and throw with the right `code`.
impl From<Error> for napi::JsError<Code> {
    fn from(Error(error): Error) -> Self {
        napi::Error::new(error.code, error.message).into()
    }
}
