//! Checks for the arguments of exports that have no JavaScript wrapper to word their errors.

use std::{ops::RangeInclusive, ptr};

use napi::{Env, JsValue, Unknown, ValueType, check_status, sys};
use natives_base::{
    Error,
    check::{self, MAX_TEXT_LENGTH},
};

use crate::js::{self, Result};

pub trait Argument {
    /// The string's own UTF-16, which needs no transcoding and keeps lone surrogates.
    fn text_up_to(self, name: &str, max_length: usize) -> Result<Vec<u16>>;
    /// A whole number of 0 or more, or `Infinity`.
    fn columns(self, name: &str) -> Result<usize>;
    fn integer_or(self, name: &str, default: usize, range: RangeInclusive<usize>) -> Result<usize>;
    /// False when absent.
    fn flag(self, name: &str) -> Result<bool>;

    fn text(self, name: &str) -> Result<Vec<u16>>
    where
        Self: Sized,
    {
        self.text_up_to(name, MAX_TEXT_LENGTH)
    }

    fn tab_width(self) -> Result<usize>
    where
        Self: Sized,
    {
        self.integer_or("tabWidth", 4, 0..=1024)
    }
}

impl Argument for Unknown<'_> {
    fn text_up_to(self, name: &str, max_length: usize) -> Result<Vec<u16>> {
        let (env, value, mut length) = (self.value().env, self.raw(), 0);
        // SAFETY: both handles are live during the call, and a null buffer asks for the length alone.
        let status = unsafe { sys::napi_get_value_string_utf16(env, value, ptr::null_mut(), 0, &mut length) };
        if status != sys::Status::napi_ok {
            return Err(wrong_type(self, name, "a string"));
        }
        if length > max_length {
            return Err(Error::limit(format!("Invalid {name}: it is longer than {max_length} characters")).into());
        }
        let mut units = Vec::with_capacity(length + 1);
        // SAFETY: there is room for the string and the NUL after it, and the call reports how many units it wrote.
        unsafe {
            check_status!(sys::napi_get_value_string_utf16(env, value, units.as_mut_ptr(), length + 1, &mut length))?;
            units.set_len(length);
        }
        Ok(units)
    }

    fn columns(self, name: &str) -> Result<usize> {
        Ok(check::bound(name, Some(number(self, name)?.ok_or_else(|| wrong_type(self, name, "a number"))?))?)
    }

    fn integer_or(self, name: &str, default: usize, range: RangeInclusive<usize>) -> Result<usize> {
        Ok(number(self, name)?.map_or(Ok(default), |value| check::integer(name, value, range))?)
    }

    fn flag(self, name: &str) -> Result<bool> {
        match self.get_type()? {
            ValueType::Undefined | ValueType::Null => Ok(false),
            // SAFETY: the type has just been checked.
            ValueType::Boolean => Ok(unsafe { self.cast() }?),
            _ => Err(wrong_type(self, name, "a boolean")),
        }
    }
}

fn number(value: Unknown, name: &str) -> Result<Option<f64>> {
    match value.get_type()? {
        ValueType::Undefined | ValueType::Null => Ok(None),
        // SAFETY: the type has just been checked.
        ValueType::Number => Ok(Some(unsafe { value.cast() }?)),
        _ => Err(wrong_type(value, name, "a number")),
    }
}

/// Throws a `TypeError` now. napi would make a plain `Error` of the returned one, but lets a pending exception stand.
#[cold]
fn wrong_type(value: Unknown, name: &str, expected: &str) -> js::Error {
    let error = Error::new("ERR_INVALID_ARG_TYPE", format!("Invalid {name}: expected {expected}"));
    let thrown = Env::from_raw(value.value().env).throw_type_error(&error.message, Some(&error.code));
    thrown.map_or_else(js::Error::from, |()| error.into())
}
