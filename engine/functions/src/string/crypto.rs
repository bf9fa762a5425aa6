//! Hashes, digests and AES.

use std::sync::Arc;

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::{U12, U16};
use aes::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, KeyInit, KeyIvInit};
use aes::{Aes128, Aes192, Aes256};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Payload};
use arrow::array::Int32Array;
use itertools::Itertools;
use sha2::Digest;

use super::{binary, put};
use crate::errors::runtime;
use crate::hash::{SEED, murmur3, xxhash64};
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    let decrypt = scalar("aes_decrypt", &[P::Binary, P::Binary, P::String, P::String, P::Binary])
        .defaults(&["'GCM'", "'DEFAULT'", "''"])
        .nullable()
        .row(aes);
    vec![
        scalar("hash", &[P::Any]).variadic(1).never_null().rule(|call| hashable(call, T::Int)).kernel(|args| {
            let mut hashes = vec![SEED; args.rows];
            for index in 0..args.count() {
                murmur3(&args.array(index)?, args.data_type(index), &mut hashes);
            }
            Ok(Arc::new(Int32Array::from(hashes)))
        }),
        scalar("xxhash64", &[P::Any]).variadic(1).never_null().rule(|call| hashable(call, T::Long)).row(|row| {
            Ok((0..row.count())
                .fold(SEED.into(), |seed, arg| xxhash64(&row.value(arg), row.data_type(arg), seed))
                .into())
        }),
        scalar("crc32", &[P::Binary]).returns(T::Long).row(|row| Ok(i64::from(crc32fast::hash(row.bytes(0))).into())),
        scalar("md5", &[P::Binary]).text(|row, out| hex_digest(row, out, "MD5")),
        scalar("sha1", &[P::Binary]).alias(&["sha"]).text(|row, out| hex_digest(row, out, "SHA1")),
        scalar("sha2", &[P::Binary, P::Int]).nullable().text(|row, out| match row.int(1) {
            0 | 256 => hex_digest(row, out, "SHA256"),
            bits @ 224.. => hex_digest(row, out, &format!("SHA{bits}")),
            _ => Ok(false),
        }),
        scalar("hmac", &[P::Binary, P::Binary, P::String]).defaults(&["'SHA-256'"]).nullable().row(hmac),
        scalar("aes_encrypt", &[P::Binary, P::Binary, P::String, P::String, P::Binary, P::Binary])
            .defaults(&["'GCM'", "'DEFAULT'", "''", "''"])
            .nullable()
            .row(aes),
        decrypt.renamed("try_aes_decrypt").null_on_error(),
        decrypt,
    ]
}

fn hashable(call: &Call, result: T) -> Result<T> {
    let holds = |test: fn(&T) -> bool| call.args.iter().any(|arg| arg.data_type.contains(&test));
    if holds(|part| matches!(part, T::Map(..))) && !call.conf.flag("spark.sql.legacy.allowHashOnMapType", false) {
        return Err(call.mismatch("HASH_MAP_TYPE", "Maps cannot be hashed, since equal maps may differ in order."));
    }
    if holds(|part| *part == T::Variant) {
        return Err(call.mismatch("HASH_VARIANT_TYPE", "Variants cannot be hashed."));
    }
    Ok(result)
}

type Hasher = fn(&[u8]) -> Vec<u8>;

/// A digest and its block size.
fn algorithm(name: &str) -> Option<(Hasher, usize)> {
    fn digest<D: Digest>(bytes: &[u8]) -> Vec<u8> {
        D::digest(bytes).to_vec()
    }
    Some(match name {
        "MD5" => (digest::<md5::Md5>, 64),
        "SHA1" => (digest::<sha1::Sha1>, 64),
        "SHA224" => (digest::<sha2::Sha224>, 64),
        "SHA256" => (digest::<sha2::Sha256>, 64),
        "SHA384" => (digest::<sha2::Sha384>, 128),
        "SHA512" => (digest::<sha2::Sha512>, 128),
        _ => return None,
    })
}

fn hex_digest(row: &Row, out: &mut String, name: &str) -> Result<bool> {
    algorithm(name).map_or(Ok(false), |(digest, _)| put(out, &hex::encode(digest(row.bytes(0)))))
}

fn hmac(row: &Row) -> Result<Value> {
    let (digest, block) = algorithm(&row.str(2).to_uppercase().replace('-', "")).ok_or_else(|| {
        let message = format!(
            "`algorithm` in `hmac` must be SHA-224, SHA-256, SHA-384, SHA-512, SHA-1 or MD5, not {}.",
            row.str(2)
        );
        runtime("INVALID_PARAMETER_VALUE.HMAC_ALGORITHM", message)
    })?;
    if row.bytes(0).is_empty() {
        return Err(runtime("INVALID_PARAMETER_VALUE.HMAC_CRYPTO_ERROR", "The key of `hmac` must not be empty."));
    }
    let mut key = if row.bytes(0).len() > block { digest(row.bytes(0)) } else { row.bytes(0).to_vec() };
    key.resize(block, 0);
    let keyed = |pad: u8, message: &[u8]| {
        digest(&key.iter().map(|byte| byte ^ pad).chain(message.iter().copied()).collect_vec())
    };
    Ok(binary(keyed(0x5c, &keyed(0x36, row.bytes(1)))))
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Ecb,
    Cbc,
    Gcm,
}

struct Job<'a> {
    mode: Mode,
    encrypts: bool,
    key: &'a [u8],
    iv: &'a [u8],
    payload: Payload<'a, 'a>,
}

/// The ciphertext starts with the initialisation vector, if the mode has one.
fn aes(row: &Row) -> Result<Value> {
    let (mode, iv_length) = match (row.str(2).to_uppercase().as_str(), row.str(3).to_uppercase().as_str()) {
        ("ECB", "PKCS" | "DEFAULT") => (Mode::Ecb, 0),
        ("CBC", "PKCS" | "DEFAULT") => (Mode::Cbc, 16),
        ("GCM", "NONE" | "DEFAULT") => (Mode::Gcm, 12),
        (mode, padding) => {
            return Err(runtime(
                "UNSUPPORTED_FEATURE.AES_MODE",
                format!("AES-{mode} with the padding {padding} is not supported."),
            ));
        }
    };
    let (encrypts, key, aad) = (row.name == "aes_encrypt", row.bytes(1), row.bytes(row.count() - 1));
    let run = match key.len() {
        16 => Job::run::<Aes128>,
        24 => Job::run::<Aes192>,
        32 => Job::run::<Aes256>,
        length => {
            return Err(runtime(
                "INVALID_PARAMETER_VALUE.AES_KEY_LENGTH",
                format!("An AES key has 16, 24 or 32 bytes, not {length}."),
            ));
        }
    };
    let failed = || runtime("INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR", "The input cannot be decrypted with this key.");
    let random: [u8; 16] = if encrypts { rand::random() } else { [0; 16] };
    let (iv, msg) = match if encrypts { Some(row.bytes(4)) } else { None } {
        None => row.bytes(0).split_at_checked(iv_length).ok_or_else(failed)?,
        Some([]) => (&random[..iv_length], row.bytes(0)),
        Some(_) if mode == Mode::Ecb => {
            return Err(runtime("UNSUPPORTED_FEATURE.AES_MODE_IV", "AES-ECB takes no initialisation vector."));
        }
        Some(iv) if iv.len() == iv_length => (iv, row.bytes(0)),
        Some(_) => {
            return Err(runtime(
                "INVALID_PARAMETER_VALUE.AES_IV_LENGTH",
                format!("The initialisation vector must have {iv_length} bytes."),
            ));
        }
    };
    if !aad.is_empty() && mode != Mode::Gcm {
        return Err(runtime("UNSUPPORTED_FEATURE.AES_MODE_AAD", "Only AES-GCM takes additional authenticated data."));
    }
    let result = run(Job { mode, encrypts, key, iv, payload: Payload { msg, aad } }).ok_or_else(failed)?;
    Ok(binary(if encrypts { [iv, &result].concat() } else { result }))
}

impl Job<'_> {
    fn run<C: BlockCipherEncrypt<BlockSize = U16> + BlockCipherDecrypt + KeyInit>(self) -> Option<Vec<u8>> {
        let (Job { key, iv, .. }, length) = (&self, self.payload.msg.len());
        let mut buffer = self.payload.msg.to_vec();
        buffer.resize(length + if self.encrypts { 16 } else { 0 }, 0);
        let gcm = || AesGcm::<C, U12>::new_from_slice(key).ok();
        let result = match (self.mode, self.encrypts) {
            (Mode::Gcm, true) => return gcm()?.encrypt((*iv).try_into().ok()?, self.payload).ok(),
            (Mode::Gcm, false) => return gcm()?.decrypt((*iv).try_into().ok()?, self.payload).ok(),
            (_, false) if length == 0 => return Some(Vec::new()),
            (Mode::Cbc, true) => {
                cbc::Encryptor::<C>::new_from_slices(key, iv).ok()?.encrypt_padded::<Pkcs7>(&mut buffer, length).ok()
            }
            (Mode::Cbc, false) => {
                cbc::Decryptor::<C>::new_from_slices(key, iv).ok()?.decrypt_padded::<Pkcs7>(&mut buffer).ok()
            }
            (Mode::Ecb, true) => {
                ecb::Encryptor::<C>::new_from_slice(key).ok()?.encrypt_padded::<Pkcs7>(&mut buffer, length).ok()
            }
            (Mode::Ecb, false) => {
                ecb::Decryptor::<C>::new_from_slice(key).ok()?.decrypt_padded::<Pkcs7>(&mut buffer).ok()
            }
        };
        result.map(<[u8]>::to_vec)
    }
}
