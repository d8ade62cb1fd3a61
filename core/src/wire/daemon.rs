//! The daemon itself, and what it knows of projects, agents and branches.

use grove_contracts_derive::wire;

use crate::{AgentKind, Timestamp};

#[wire]
pub enum HealthStatus {
    Ok,
}

#[wire]
pub struct HealthView {
    pub status: HealthStatus,
    pub version: String,
}

#[wire]
pub struct WhoamiView {
    pub version: String,
    pub started_at: Timestamp,
    pub uptime_seconds: u64,
    pub host: String,
    pub user: String,
    pub platform: String,
    /// Always `none`. The reference's clients require it.
    pub python_version: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest_version: Option<String>,
    #[serde(default, skip_serializing_if = "super::is_false")]
    pub update_available: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub langfuse_host: Option<String>,
}

/// The content of `daemon.json` in the state directory, by which local clients find the daemon.
#[wire]
pub struct DaemonAddress {
    /// Such as `127.0.0.1:7421`.
    pub address: String,
    pub pid: u64,
    pub version: String,
    /// The bearer for local routes. It lasts as long as this daemon.
    pub local_token: String,
}

#[wire]
pub struct ProjectView {
    pub repo_root: String,
    pub repo_name: String,
    pub cwd: String,
}

#[wire]
pub struct RepoQuery {
    pub repo: String,
}

#[wire]
pub struct AgentSummaryView {
    pub name: String,
    pub kind: AgentKind,
    pub description: String,
    /// A hint only: any model id is passed on.
    pub models: Vec<String>,
}

#[wire]
pub enum BranchScope {
    Local,
    Remote,
}

#[wire]
pub struct BranchesQuery {
    pub repo: String,
    pub scope: BranchScope,
}

#[wire]
pub struct BranchInfo {
    pub name: String,
    pub kind: BranchScope,
    pub is_current: bool,
    pub upstream: Option<String>,
    pub checked_out_in: Option<String>,
}
