//! Puts values into bash text so that they stay values.

use std::fmt::Write;

use super::driver::PREFIX;

/// One word, in ASCII alone, because `read` alters other bytes in some versions and locales.
pub fn quote(value: &[u8]) -> String {
    let mut word = String::from("$'");
    for &byte in value {
        match byte {
            b'\'' | b'\\' => word.extend(['\\', byte.into()]),
            b' '..=b'~' | b'\n' | b'\t' => word.push(byte.into()),
            _ => drop(write!(word, "\\{byte:03o}")),
        }
    }
    word + "'"
}

/// Bash text that gives values to the driver's variables. Whatever the values hold, they stay text.
#[derive(Default)]
pub struct Assignments(String);

impl Assignments {
    pub fn set(self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.set_all(name, [value])
    }

    pub fn set_all(mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        for (index, value) in values.into_iter().enumerate() {
            let _ = write!(self.0, " {PREFIX}{name}[{index}]={};", quote(value.as_ref()));
        }
        self
    }

    /// The assignments, and then a script that reads them.
    pub fn followed_by(self, script: &str) -> String {
        format!("{} {script}\n", self.0)
    }
}
