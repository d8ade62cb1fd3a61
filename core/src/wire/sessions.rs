//! Agent sessions and their turns. Fetched on demand, never streamed, and never with a file path.

use grove_contracts_derive::wire;

use crate::{
    AgentActivityView, AgentQuestionView, DurationView, JsonObject, Positive, SessionLimit, Timestamp,
    WorkspaceId,
};

#[wire]
#[derive(Default)]
pub struct SessionsQuery {
    /// One project's sessions. Without it, every session on the machine.
    #[serde(default)]
    pub repo: Option<String>,
    /// 50 unless given.
    #[serde(default)]
    pub limit: Option<SessionLimit>,
    /// From the `Link: rel="next"` header of the page before.
    #[serde(default)]
    pub cursor: Option<String>,
}

#[wire]
#[derive(Default)]
pub struct WorkspaceSessionsQuery {
    /// 20 unless given.
    #[serde(default)]
    pub limit: Option<SessionLimit>,
    /// Also list sessions in this folder that are not known to be this workspace's.
    #[serde(default)]
    pub candidates: bool,
    #[serde(default)]
    pub cursor: Option<String>,
}

#[wire]
#[derive(Default)]
pub struct TurnsQuery {
    /// Only the newest turns, this many.
    #[serde(default)]
    pub last: Option<Positive>,
    /// This turn and all later ones.
    #[serde(default)]
    pub after_turn: Option<u64>,
    /// Only turns below this index, for scrolling back.
    #[serde(default)]
    pub before_turn: Option<u64>,
    /// With `after_turn`: the `revision` of an earlier answer, to get only what changed since.
    #[serde(default)]
    pub since: Option<String>,
}

/// Names a session as the catalog listed it. The other keys are those of `TurnsQuery`.
#[wire]
pub struct CatalogTurnsQuery {
    pub kind: String,
    pub cwd: String,
    #[serde(default)]
    pub last: Option<Positive>,
    #[serde(default)]
    pub before_turn: Option<u64>,
}

#[wire]
#[derive(Default)]
pub struct SessionSummaryView {
    pub session_id: String,
    pub adapter_kind: String,
    pub provenance: String,
    pub primary: bool,
    pub workspace_id: Option<WorkspaceId>,
    pub workspace_title: Option<String>,
    pub workspace_branch: Option<String>,
    pub git_branch: Option<String>,
    pub created_at: Option<Timestamp>,
    pub modified_at: Option<Timestamp>,
    pub size_bytes: Option<u64>,
    pub title: Option<String>,
    pub first_prompt: Option<String>,
    pub last_prompt: Option<String>,
    pub activity: Option<AgentActivityView>,
    pub cwd: Option<String>,
    pub project: Option<SessionProjectView>,
    pub live: bool,
    pub duration: Option<DurationView>,
    /// Human turns, so one less than `total_turns` when the session opens without a prompt.
    pub turn_count: Option<u64>,
}

#[wire]
pub struct SessionProjectView {
    pub repo_root: String,
    pub repo_name: String,
    pub is_worktree: bool,
    pub is_grove_managed: bool,
}

#[wire]
pub struct SessionDetailView {
    pub session: SessionSummaryView,
    pub turns: Vec<SessionTurnView>,
    pub total_turns: u64,
    pub first_turn_index: u64,
    /// True: keep the turns below `first_turn_index`. False: these replace all that is held.
    pub incremental: bool,
    /// Opaque. Send it back as `since`.
    #[serde(default)]
    pub revision: Option<String>,
}

#[wire]
#[derive(Default)]
pub struct SessionTurnView {
    /// Empty when the session opens without a prompt.
    pub user_text: String,
    pub started_at: Option<Timestamp>,
    pub entries: Vec<DigestEntryView>,
    /// When a queued prompt was typed.
    pub sent_at: Option<Timestamp>,
    /// On the first turn of a `since` answer: keep the entries below this index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_entry_index: Option<u64>,
}

#[wire]
pub enum EntryRole {
    User,
    Assistant,
    Tool,
    Summary,
    Status,
    Notification,
    Question,
    FileEdit,
    Todo,
    Compaction,
}

/// Each payload goes with its own role, except `tool`, which any entry from a tool call has.
#[wire]
pub struct DigestEntryView {
    pub role: EntryRole,
    pub text: String,
    pub question: Option<AgentQuestionView>,
    pub file_edit: Option<FileEditView>,
    /// Null on every todo entry but the newest in an answer.
    pub todo: Option<TodoListView>,
    pub tool: Option<ToolCallView>,
    pub compaction: Option<CompactionView>,
}

#[wire]
pub struct FileEditView {
    pub path: String,
    /// Relative to the session's folder, when inside it.
    pub display_path: String,
    pub old_text: String,
    pub new_text: String,
}

#[wire]
#[derive(Default)]
pub struct TodoListView {
    pub items: Vec<TodoItemView>,
}

#[wire]
pub enum TodoStatus {
    Pending,
    InProgress,
    Completed,
}

#[wire]
pub struct TodoItemView {
    pub content: String,
    pub status: TodoStatus,
    pub active_form: Option<String>,
}

#[wire]
pub enum ToolStatus {
    Running,
    Ok,
    Error,
}

#[wire]
pub struct ToolCallView {
    pub name: String,
    pub tool_use_id: String,
    pub status: ToolStatus,
    /// Null where the entry's own payload already carries it.
    pub input: Option<JsonObject>,
    pub input_truncated: bool,
    pub result: Option<String>,
    pub result_truncated: bool,
    pub duration_ms: Option<u64>,
    /// The sub-agent thread that this call started. The turns routes take it as a session id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subagent_id: Option<String>,
}

#[wire]
pub enum CompactionTrigger {
    Manual,
    Auto,
}

#[wire]
pub struct CompactionView {
    pub trigger: Option<CompactionTrigger>,
    pub at: Option<Timestamp>,
    pub dropped_tokens: Option<u64>,
    pub summary: String,
}
