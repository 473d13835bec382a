//! The two kinds of encryption by password in [MS-OFFCRYPTO]: "standard" of Office 2007 and LibreOffice, and "agile".

use aes::{
    Aes128, Aes192, Aes256, Block,
    cipher::{BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit, consts::U16},
};
use base64::prelude::{BASE64_STANDARD, Engine};
use natives_base::{Error, Result};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};

use super::{
    compound::cannot_decrypt,
    tree::{Element, Tree},
    xml::Parser,
};
use crate::document::{invalid, too_large, wrong_password};

/// Excel encrypts with it a workbook that is only protected from changes, and opens that without asking.
const DEFAULT_PASSWORD: &str = "VelvetSweatshop";
/// Office hashes a password 100,000 times.
const MAX_SPINS: u32 = 1_000_000;
const STANDARD_SPINS: u32 = 50_000;
const SEGMENT_BYTES: usize = 4096;
/// The stream begins with the size of the archive.
const SIZE_BYTES: usize = 8;

type Hash = fn(&[u8], &[u8]) -> Vec<u8>;

fn hash<D: Digest>(first: &[u8], second: &[u8]) -> Vec<u8> {
    D::new().chain_update(first).chain_update(second).finalize().to_vec()
}

fn damaged() -> Error {
    invalid("its encryption is damaged")
}

pub fn decrypt(info: &[u8], mut stream: Vec<u8>, password: Option<&str>) -> Result<Vec<u8>> {
    let (size, data) = stream.split_first_chunk_mut::<SIZE_BYTES>().ok_or_else(damaged)?;
    let size =
        usize::try_from(u64::from_le_bytes(*size)).ok().filter(|size| *size <= data.len()).ok_or_else(damaged)?;
    let decrypt_with: fn(&[u8], &str, &mut [u8]) -> Result<bool> = match info {
        [4, 0, 4, 0, _, _, _, _, ..] => agile,
        [2..=4, 0, 2, 0, _, _, _, _, ..] => standard,
        _ => return Err(cannot_decrypt("an unknown method")),
    };
    for candidate in password.into_iter().chain([DEFAULT_PASSWORD]) {
        if decrypt_with(&info[8..], candidate, data)? {
            stream.drain(..SIZE_BYTES);
            stream.truncate(size);
            return Ok(stream);
        }
    }
    Err(wrong_password(password))
}

/// In CBC mode with a vector, and else in ECB mode.
fn aes(key: &[u8], vector: Option<&[u8]>, data: &mut [u8]) -> Result<()> {
    fn with<C: BlockCipherDecrypt<BlockSize = U16> + KeyInit>(
        key: &[u8],
        vector: Option<&[u8]>,
        blocks: &mut [Block],
    ) -> Option<()> {
        match vector {
            Some(vector) => cbc::Decryptor::<C>::new_from_slices(key, vector).ok()?.decrypt_blocks(blocks),
            None => C::new_from_slice(key).ok()?.decrypt_blocks(blocks),
        }
        Some(())
    }
    let (blocks, _) = Block::slice_as_chunks_mut(data);
    match key.len() {
        16 => with::<Aes128>(key, vector, blocks),
        24 => with::<Aes192>(key, vector, blocks),
        _ => with::<Aes256>(key, vector, blocks),
    }
    .ok_or_else(damaged)
}

fn stretch(hash: Hash, salt: &[u8], password: &str, spins: u32) -> Vec<u8> {
    let password: Vec<u8> = password.encode_utf16().flat_map(u16::to_le_bytes).collect();
    (0..spins).fold(hash(salt, &password), |digest, spin| hash(&spin.to_le_bytes(), &digest))
}

fn fitted(mut bytes: Vec<u8>, length: usize) -> Vec<u8> {
    bytes.resize(length, 0x36);
    bytes
}

/// False if the password is wrong.
fn standard(info: &[u8], password: &str, data: &mut [u8]) -> Result<bool> {
    let word = |index: usize| info.as_chunks().0.get(index).map(|bytes| u32::from_le_bytes(*bytes)).ok_or_else(damaged);
    let key_bytes = match word(3)? {
        0x660e => 16,
        0x660f => 24,
        0x6610 => 32,
        _ => return Err(cannot_decrypt("a cipher other than AES")),
    };
    let verifier = info[4..].get(word(0)? as usize..).and_then(<[u8]>::first_chunk::<72>).ok_or_else(damaged)?;
    let (salt, mut sample, mut sample_hash) = (&verifier[4..20], verifier[20..36].to_vec(), verifier[40..].to_vec());
    let sha1: Hash = hash::<Sha1>;
    let digest = sha1(&stretch(sha1, salt, password, STANDARD_SPINS), &[0; 4]);
    let half = |pad: u8| sha1(&digest.iter().map(|byte| byte ^ pad).collect::<Vec<_>>(), &[pad; 44]);
    let key = &[half(0x36), half(0x5c)].concat()[..key_bytes];
    aes(key, None, &mut sample)?;
    aes(key, None, &mut sample_hash)?;
    if !sample_hash.starts_with(&sha1(&sample, &[])) {
        return Ok(false);
    }
    aes(key, None, data).map(|()| true)
}

struct Parameters {
    hash: Hash,
    salt: Vec<u8>,
    key_bytes: usize,
}

impl Parameters {
    fn of(element: Element) -> Result<Self> {
        let cipher = ["cipherAlgorithm", "cipherChaining"].map(|name| element.attribute(name));
        if cipher != [Some("AES"), Some("ChainingModeCBC")] {
            return Err(cannot_decrypt("a cipher other than AES-CBC"));
        }
        let hash: Hash = match element.attribute("hashAlgorithm") {
            Some("SHA1" | "SHA-1") => hash::<Sha1>,
            Some("SHA256") => hash::<Sha256>,
            Some("SHA384") => hash::<Sha384>,
            Some("SHA512") => hash::<Sha512>,
            _ => return Err(cannot_decrypt("a hash other than SHA-1 and SHA-2")),
        };
        let key_bytes = usize::from(element.number::<u16>("keyBits").ok_or_else(damaged)? / 8);
        let salt = Some(binary(element, "saltValue")?).filter(|salt| salt.len() <= 1 << 10).ok_or_else(damaged)?;
        Ok(Self { hash, salt, key_bytes })
    }
}

fn binary(element: Element, attribute: &str) -> Result<Vec<u8>> {
    element.attribute(attribute).and_then(|text| BASE64_STANDARD.decode(text).ok()).ok_or_else(damaged)
}

/// False if the password is wrong. The archive's own checksums find damage, so the HMAC is not checked.
fn agile(info: &[u8], password: &str, data: &mut [u8]) -> Result<bool> {
    let tree = Tree::read(&mut Parser::new(info, "EncryptionInfo")?)?;
    let lock = tree.root().find_all("encryptedKey").find(|key| key.attribute("spinCount").is_some());
    let lock = lock.ok_or_else(|| cannot_decrypt("a certificate"))?;
    let spins = lock.number("spinCount").ok_or_else(damaged)?;
    if spins > MAX_SPINS {
        return Err(too_large(format_args!("its password is hashed over {MAX_SPINS} times")));
    }
    let Parameters { hash, salt, key_bytes } = Parameters::of(lock)?;
    let digest = stretch(hash, &salt, password, spins);
    let unlock = |attribute, purpose: u64| {
        let (mut value, key) = (binary(lock, attribute)?, fitted(hash(&digest, &purpose.to_be_bytes()), key_bytes));
        aes(&key, Some(&fitted(salt.clone(), 16)), &mut value).map(|()| value)
    };
    let sample = fitted(unlock("encryptedVerifierHashInput", 0xfea7_d276_3b4b_9e79)?, salt.len());
    if !unlock("encryptedVerifierHashValue", 0xd7aa_0f6d_3061_344e)?.starts_with(&hash(&sample, &[])) {
        return Ok(false);
    }
    let content = Parameters::of(tree.root().child("keyData").ok_or_else(damaged)?)?;
    let key = fitted(unlock("encryptedKeyValue", 0x146e_0be7_abac_d0d6)?, content.key_bytes);
    for (index, segment) in (0u32..).zip(data.chunks_mut(SEGMENT_BYTES)) {
        aes(&key, Some(&fitted((content.hash)(&content.salt, &index.to_le_bytes()), 16)), segment)?;
    }
    Ok(true)
}
