//! The fields that we read of Codex's records. Long values stay unparsed.

use contracts::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Tokens;
use crate::facts::count;
use crate::json::{Raw, Str};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Option<Str<'a>>,
    pub timestamp: Option<Str<'a>>,
    pub ordinal: Option<u64>,
    pub payload: Option<Payload<'a>>,
}

/// Every kind of payload, and every kind of completed item, in one pass.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Option<Str<'a>>,
    pub id: Raw<'a>,
    pub call_id: Raw<'a>,
    pub name: Raw<'a>,
    pub role: Raw<'a>,
    pub model: Raw<'a>,
    pub message: Raw<'a>,
    pub content: Raw<'a>,
    pub text: Raw<'a>,
    pub arguments: Raw<'a>,
    pub input: Raw<'a>,
    pub action: Raw<'a>,
    pub output: Raw<'a>,
    pub error: Raw<'a>,
    pub item: Option<Box<Payload<'a>>>,
    pub started_at_ms: Raw<'a>,
    pub command: Raw<'a>,
    pub changes: Raw<'a>,
    pub aggregated_output: Raw<'a>,
    pub stdout: Raw<'a>,
    pub status: Raw<'a>,
    pub source: Raw<'a>,
    pub questions: Raw<'a>,
    pub agent_thread_id: Raw<'a>,
    pub response_id: Raw<'a>,
    pub usage: Raw<'a>,
    pub info: Raw<'a>,
    pub rate_limits: Raw<'a>,
}

#[derive(Deserialize)]
pub(super) struct MetaRecord {
    pub payload: Meta,
}

#[derive(Deserialize)]
pub(super) struct Meta {
    pub id: Option<String>,
    pub cwd: Option<String>,
    pub forked_from_id: Option<String>,
    pub parent_thread_id: Option<String>,
    pub thread_source: Option<String>,
    pub agent_role: Option<String>,
    pub agent_nickname: Option<String>,
    pub subagent_history_start_ordinal: Option<u64>,
    #[serde(default)]
    pub history_base: serde_json::Value,
    #[serde(default)]
    pub source: serde_json::Value,
    #[serde(default)]
    pub git: serde_json::Value,
}

#[derive(Deserialize)]
pub(super) struct TokenCount {
    pub total_token_usage: Option<Usage>,
    pub last_token_usage: Option<Usage>,
}

/// Input includes both kinds of cached input, and output includes reasoning.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
    reasoning_output_tokens: u64,
}

impl Usage {
    /// `None` if the running total was reset.
    pub fn since(self, earlier: Self) -> Option<Self> {
        Some(Self {
            input_tokens: self.input_tokens.checked_sub(earlier.input_tokens)?,
            cached_input_tokens: self.cached_input_tokens.checked_sub(earlier.cached_input_tokens)?,
            cache_write_input_tokens: self
                .cache_write_input_tokens
                .saturating_sub(earlier.cache_write_input_tokens),
            output_tokens: self.output_tokens.checked_sub(earlier.output_tokens)?,
            reasoning_output_tokens: self
                .reasoning_output_tokens
                .saturating_sub(earlier.reasoning_output_tokens),
        })
    }

    /// Names a request by the running total that it led to.
    pub fn key(self) -> u64 {
        crate::json::hash(&[&format!(
            "{} {} {}",
            self.input_tokens, self.cached_input_tokens, self.output_tokens
        )])
    }

    pub fn tokens(self) -> Tokens {
        let cached = self.cached_input_tokens.saturating_add(self.cache_write_input_tokens);
        Tokens {
            input: count(Some(self.input_tokens.saturating_sub(cached))),
            cache_read: count(Some(self.cached_input_tokens)),
            cache_write: count(Some(self.cache_write_input_tokens)),
            cache_write_1h: 0,
            output: count(Some(self.output_tokens)),
            reasoning: count(Some(self.reasoning_output_tokens)),
            reports_reasoning: true,
        }
    }
}

/// How much of a subscription's allowance was used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RateLimits {
    pub observed_at: Option<Timestamp>,
    pub plan_type: Option<String>,
    pub primary: Option<RateWindow>,
    pub secondary: Option<RateWindow>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RateWindow {
    pub used_percent: f64,
    pub window_minutes: Option<u64>,
    /// Epoch seconds.
    pub resets_at: Option<i64>,
}
