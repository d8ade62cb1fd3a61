//! Tickets, and commands left on them.

use grove_contracts_derive::wire;

use crate::{NonEmpty, Positive, WorkspaceId};

#[wire]
pub enum TicketProviderName {
    Linear,
    Github,
    Gitea,
}

#[wire]
#[derive(Default)]
pub enum TicketKind {
    #[default]
    Issue,
    PullRequest,
}

#[wire]
pub struct TicketRef {
    pub provider: TicketProviderName,
    pub id: NonEmpty,
    #[serde(default)]
    pub kind: TicketKind,
    pub title: Option<String>,
    pub url: Option<String>,
    pub status: Option<String>,
    pub assignee: Option<String>,
    #[serde(default)]
    pub ambiguous: bool,
}

impl TicketRef {
    /// `provider:id`, which identifies a ticket.
    pub fn key(&self) -> String {
        format!("{}:{}", self.provider, self.id)
    }
}

#[wire(strict)]
pub struct TicketSelector {
    pub provider: TicketProviderName,
    pub id: NonEmpty,
    #[serde(default)]
    pub kind: TicketKind,
}

#[wire(strict)]
pub struct TicketLinkBody {
    /// A URL, `42`, `#42`, `ENG-123` or `owner/repo#42`.
    #[serde(rename = "ref")]
    pub link: NonEmpty,
}

#[wire(untagged)]
pub enum AttachTicketRequest {
    Selector(TicketSelector),
    Link(TicketLinkBody),
}

#[wire]
pub struct TicketProviderView {
    pub provider: TicketProviderName,
    pub label: String,
    /// Whether a token was found.
    pub configured: bool,
    pub context: Option<String>,
}

#[wire(strict)]
pub struct IssueOpsEvent {
    pub provider: TicketProviderName,
    pub owner: NonEmpty,
    pub repo: NonEmpty,
    pub issue_number: Positive,
    #[serde(default)]
    pub issue_title: String,
    #[serde(default)]
    pub issue_body: String,
    #[serde(default)]
    pub issue_url: String,
    pub comment_id: NonEmpty,
    #[serde(default)]
    pub comment_body: String,
    pub actor: NonEmpty,
    #[serde(default)]
    pub actor_permission: String,
    #[serde(default)]
    pub actor_is_bot: bool,
}

#[wire]
pub enum IssueOpsAction {
    Created,
    Steered,
    Paused,
    Resumed,
    Stopped,
    Status,
    Refused,
    Ignored,
}

#[wire]
pub struct IssueOpsOutcome {
    pub action: IssueOpsAction,
    pub code: Option<String>,
    pub workspace_id: Option<WorkspaceId>,
}

#[wire]
pub struct AssignedTicketsQuery {
    pub repo: String,
    /// Absent: every enabled provider that has a token.
    #[serde(default)]
    pub provider: Option<TicketProviderName>,
    /// `open` by default. Also `closed`, `all`, or the name of a Linear state.
    #[serde(default)]
    pub status: Option<String>,
}

#[wire]
pub struct TicketLinkQuery {
    #[serde(rename = "ref")]
    pub link: NonEmpty,
}

#[wire(strict)]
pub struct RepoTicketRequest {
    pub repo_root: String,
    /// A URL, `42`, `#42`, `ENG-123` or `owner/repo#42`.
    #[serde(rename = "ref")]
    pub link: NonEmpty,
}

/// An issue that was handed to Grove by assigning it.
#[wire]
pub struct HandoverView {
    /// Such as `github:owner/repo#42`.
    pub ticket: String,
    /// Null until a workspace has started.
    pub workspace_id: Option<WorkspaceId>,
    pub attempts: u64,
    /// Why the last attempt failed.
    pub error: Option<String>,
}

#[wire]
pub struct ForwarderTokenView {
    pub token: String,
}

#[wire]
pub struct NotificationTestView {
    pub channel: String,
    /// Null when the service took the test.
    pub error: Option<String>,
}
