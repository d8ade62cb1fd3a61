//! The token of the workflow that forwards comments. Only its hash is kept.

use contracts::ForwarderTokenView;
use grove_engine::Result;
use grove_engine::digest::{random_secret, sha256_hex};
use serde::{Deserialize, Serialize};

use crate::Integrations;
use crate::memory::Kept;

const PREFIX: &str = "grove_forwarder_";
const KEY: &str = "forwarder";

#[derive(PartialEq, Serialize, Deserialize)]
struct TokenHash(String);

impl Kept for TokenHash {
    const SHELF: &'static str = "tokens";
}

impl Integrations {
    pub fn mint_forwarder_token(&self) -> Result<ForwarderTokenView> {
        let token = format!("{PREFIX}{}", random_secret()?);
        self.memory.put(KEY, &TokenHash(sha256_hex(&token)))?;
        Ok(ForwarderTokenView { token })
    }

    pub fn is_forwarder(&self, token: &str) -> Result<bool> {
        Ok(token.starts_with(PREFIX) && self.memory.get(KEY)? == Some(TokenHash(sha256_hex(token))))
    }
}
