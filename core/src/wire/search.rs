//! Full-text search over every session.

use grove_contracts_derive::wire;

use crate::{SessionLimit, Timestamp, WorkspaceId};

#[wire]
pub struct SearchQuery {
    /// Any text. It has no syntax.
    pub q: String,
    #[serde(default)]
    pub repo: Option<String>,
    /// 20 unless given.
    #[serde(default)]
    pub limit: Option<SessionLimit>,
}

#[wire]
pub struct SearchView {
    pub hits: Vec<SearchHitView>,
    pub total: u64,
    /// False while the index is still being built.
    pub complete: bool,
}

#[wire]
pub struct SearchHitView {
    pub session_id: String,
    pub adapter_kind: String,
    pub cwd: Option<String>,
    pub turn_index: u64,
    pub snippet: String,
    pub title: Option<String>,
    pub at: Option<Timestamp>,
    pub workspace_id: Option<WorkspaceId>,
}
