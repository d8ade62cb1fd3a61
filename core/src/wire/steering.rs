//! Talking to a running agent, and what its hooks say back.

use grove_contracts_derive::wire;

use crate::{
    AgentSessionId, AnswerText, ControlWord, Fault, JsonObject, MessageText, NonEmpty, Timestamp, WorkspaceId,
};

#[wire]
pub struct MessageBody {
    pub text: MessageText,
    /// Store the message and answer 202. It is delivered, in order, once the agent can take it.
    #[serde(default)]
    pub hold: bool,
}

#[wire]
pub struct InvokeBody {
    /// A slash command, with or without its slash.
    pub name: ControlWord,
}

#[wire]
pub struct ModelBody {
    pub model: ControlWord,
}

#[wire(strict)]
pub struct RemapSessionRequest {
    /// An agent session's id or unique prefix.
    pub session_ref: NonEmpty,
}

#[wire(strict, rule = has_answers)]
pub struct QuestionAnswerRequest {
    pub session_id: NonEmpty,
    /// The `group_id` of the pending questions.
    pub tool_use_id: NonEmpty,
    /// One for each question, in order.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1)))]
    pub answers: Vec<QuestionAnswerItem>,
}

fn has_answers(request: &QuestionAnswerRequest) -> Result<(), Fault> {
    if request.answers.is_empty() { Err(Fault::new("must not be empty").under("answers")) } else { Ok(()) }
}

/// Either chosen options, counted from 0, or typed text.
#[wire(strict, rule = is_one_answer)]
#[cfg_attr(not(target_arch = "wasm32"), schemars(extend("oneOf" = [
    { "required": ["selected_indexes"], "properties": { "selected_indexes": { "type": "array" } } },
    { "required": ["text"], "properties": { "text": { "type": "string" } } },
])))]
pub struct QuestionAnswerItem {
    #[serde(default)]
    #[cfg_attr(not(target_arch = "wasm32"), schemars(length(min = 1)))]
    pub selected_indexes: Option<Vec<u64>>,
    #[serde(default)]
    pub text: Option<AnswerText>,
}

fn is_one_answer(item: &QuestionAnswerItem) -> Result<(), Fault> {
    match (&item.selected_indexes, &item.text) {
        (Some(indexes), None) if indexes.is_empty() => {
            Err(Fault::new("must not be empty").under("selected_indexes"))
        }
        (Some(_), None) | (None, Some(_)) => Ok(()),
        _ => Err(Fault::new("must give exactly one of selected_indexes and text")),
    }
}

#[wire(strict)]
pub struct PermissionAnswerRequest {
    pub request_id: NonEmpty,
    pub allow: bool,
    /// With a refusal: what the agent should do instead.
    #[serde(default)]
    pub message: Option<MessageText>,
}

#[wire]
pub struct WorkspaceQueueView {
    /// The agent's own queue, then the messages that Grove holds for it.
    pub messages: Vec<QueuedMessageView>,
    /// False when this kind of agent does not show its own queue.
    pub supported: bool,
}

#[wire]
pub struct QueuedMessageView {
    pub text: String,
    pub sent_at: Option<Timestamp>,
    pub position: u64,
}

#[wire]
#[derive(Default)]
pub struct SessionControlsView {
    pub commands: Vec<ControlView>,
    pub skills: Vec<ControlView>,
    pub mcp_servers: Vec<ControlView>,
    pub models: Vec<String>,
    pub current_model: Option<String>,
    pub permission_mode: Option<String>,
}

#[wire]
pub enum ControlScope {
    Project,
    User,
    Builtin,
    Dynamic,
}

#[wire]
pub struct ControlView {
    pub name: String,
    pub scope: ControlScope,
    pub detail: Option<String>,
}

/// One event from an agent's hook. With `session_id` alone it only asks for a fresh look.
#[wire]
pub struct HookBody {
    pub session_id: AgentSessionId,
    #[serde(default)]
    pub workspace_id: Option<WorkspaceId>,
    /// When the hook ran, which is earlier than now if it had to wait for the daemon.
    #[serde(default)]
    pub at: Option<Timestamp>,
    /// The agent's own payload.
    #[serde(default)]
    pub event: Option<JsonObject>,
}

#[wire]
pub struct HookReplyView {
    /// What the hook should print. Null leaves the decision to the agent's own dialog.
    pub output: Option<JsonObject>,
}
