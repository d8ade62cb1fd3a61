//! Hashes and secrets as text.

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::{Context, Result};

pub fn sha256_hex(content: impl AsRef<[u8]>) -> String {
    Sha256::digest(content).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A UUID that stands for `content` and does not reveal it.
pub(crate) fn uuid_for(content: &str) -> uuid::Uuid {
    let mut bytes = [0; 16];
    bytes.copy_from_slice(&Sha256::digest(content)[..16]);
    uuid::Builder::from_random_bytes(bytes).into_uuid()
}

pub(crate) fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).cannot("draw random bytes")?;
    Ok(bytes)
}

pub fn random_secret() -> Result<String> {
    Ok(base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(random_bytes::<32>()?))
}
