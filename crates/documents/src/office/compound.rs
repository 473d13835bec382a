//! OLE compound files, which hold Office's old formats, and its new ones when they are encrypted.

use std::io::{self, Cursor, Read};

use natives_base::{Error, Result};

use super::{decrypt, other_kinds};
use crate::document::invalid;

/// The ZIP archive that an encrypted file holds. Any other compound file is an error that names its kind.
pub fn archive_in(file: Vec<u8>, password: Option<&str>) -> Result<Vec<u8>> {
    let broken = |error: io::Error| invalid(format_args!("its OLE container is cut off or damaged ({error})"));
    let size = file.len() as u64;
    let mut container = cfb::CompoundFile::open(Cursor::new(file)).map_err(broken)?;
    if !container.is_stream("EncryptedPackage") {
        return Err(other_kinds::of_compound_file(|name| container.is_stream(name)));
    } else if !container.is_stream("EncryptionInfo") {
        return Err(cannot_decrypt("rights management"));
    }
    let mut read = |name| {
        let mut bytes = Vec::new();
        container.open_stream(name)?.take(size).read_to_end(&mut bytes).map(|_| bytes)
    };
    let (info, encrypted) = (read("EncryptionInfo").map_err(broken)?, read("EncryptedPackage").map_err(broken)?);
    drop(container);
    decrypt::decrypt(&info, encrypted, password)
}

pub fn cannot_decrypt(method: &str) -> Error {
    let why = format!("it is encrypted with {method}, which cannot be decrypted here. Save a copy without encryption");
    Error::new("ERR_PASSWORD", format!("Failed to read the document: {why}"))
}
