//! The fields that we read of Claude Code's records. Long values stay unparsed.

use std::fmt;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::Tokens;
use crate::facts::count;
use crate::json::{Raw, Str};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Str<'a>,
    pub subtype: Option<Str<'a>>,
    pub uuid: Option<Str<'a>>,
    pub timestamp: Option<Str<'a>>,
    pub session_id: Option<Str<'a>>,
    /// The first session of the process that wrote the record. A fork's copy keeps it.
    #[serde(rename = "session_id")]
    pub written_by: Option<Str<'a>>,
    pub request_ref: Option<Str<'a>>,
    pub cwd: Option<Str<'a>>,
    pub git_branch: Option<Str<'a>>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Raw<'a>,
    pub is_compact_summary: Raw<'a>,
    pub is_api_error_message: Raw<'a>,
    pub message: Option<Message<'a>>,
    pub origin: Option<Origin<'a>>,
    pub prompt_source: Option<Str<'a>>,
    pub sent_at_ms: Raw<'a>,
    pub attachment: Option<Attachment<'a>>,
    pub content: Raw<'a>,
    pub operation: Option<Str<'a>>,
    pub compact_metadata: Raw<'a>,
    pub ai_title: Raw<'a>,
    pub custom_title: Raw<'a>,
    pub summary: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Origin<'a> {
    pub kind: Str<'a>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub id: Option<Str<'a>>,
    pub model: Option<Str<'a>>,
    pub stop_reason: Option<Str<'a>>,
    pub usage: Option<Usage<'a>>,
    #[serde(default, deserialize_with = "blocks")]
    pub content: Vec<Block<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Str<'a>,
    pub text: Raw<'a>,
    #[serde(alias = "tool_use_id")]
    pub id: Option<Str<'a>>,
    pub name: Option<Str<'a>>,
    pub input: Raw<'a>,
    pub content: Raw<'a>,
    pub is_error: Option<bool>,
}

/// A second look at a line, for the place of content that is not a list of tool results.
#[derive(Deserialize)]
pub(super) struct Worded<'a> {
    #[serde(borrow)]
    pub message: WordedMessage<'a>,
}

/// A second look at a line. Most of these only repeat the result, at length, so the first skips them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Detailed<'a> {
    #[serde(borrow)]
    pub tool_use_result: Raw<'a>,
}

#[derive(Deserialize)]
pub(super) struct WordedMessage<'a> {
    #[serde(borrow)]
    pub content: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Str<'a>,
    pub prompt: Raw<'a>,
    pub origin: Raw<'a>,
    pub timestamp: Option<Str<'a>>,
    pub sent: Raw<'a>,
    pub came: Raw<'a>,
}

/// Either half of a request that has no `assistant` record, such as a compaction.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct SideRequest<'a> {
    pub model: Option<Str<'a>>,
    pub request_id: Option<Str<'a>>,
    pub usage: Option<Usage<'a>>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompactMetadata {
    pub trigger: Option<contracts::CompactionTrigger>,
    pub pre_tokens: Option<u64>,
    pub post_tokens: Option<u64>,
}

/// The parts of `toolUseResult` that link a call to what it started.
#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase")]
pub(super) struct Outcome {
    pub status: Option<String>,
    pub success: Option<bool>,
    pub agent_id: Option<String>,
    pub task_id: Option<serde_json::Value>,
    pub background_task_id: Option<String>,
    pub task: Option<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Usage<'a> {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
    output_tokens_details: Option<OutputDetails>,
    speed: Option<Str<'a>>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct OutputDetails {
    thinking_tokens: Option<u64>,
}

impl Usage<'_> {
    pub fn tokens(&self) -> Tokens {
        let hour = count(self.cache_creation.as_ref().and_then(|cache| cache.ephemeral_1h_input_tokens));
        let reasoning = self.output_tokens_details.as_ref().and_then(|details| details.thinking_tokens);
        Tokens {
            input: count(self.input_tokens),
            cache_read: count(self.cache_read_input_tokens),
            cache_write: count(self.cache_creation_input_tokens).max(hour),
            cache_write_1h: hour,
            output: count(self.output_tokens),
            reasoning: count(reasoning),
            reports_reasoning: reasoning.is_some(),
        }
    }

    pub fn is_fast(&self) -> bool {
        self.speed.as_deref() == Some("fast")
    }
}

/// Content that is one string has no blocks.
fn blocks<'de, D: Deserializer<'de>>(parser: D) -> Result<Vec<Block<'de>>, D::Error> {
    struct Blocks;

    impl<'de> Visitor<'de> for Blocks {
        type Value = Vec<Block<'de>>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("text or a list of blocks")
        }

        fn visit_str<E>(self, _: &str) -> Result<Self::Value, E> {
            Ok(Vec::new())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| items.next_element().transpose()).collect()
        }
    }

    parser.deserialize_any(Blocks)
}
