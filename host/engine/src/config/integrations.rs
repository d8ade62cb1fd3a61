//! The keys for tickets, issue-ops and notifications.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::keys::sections;

sections! {
    TicketsConfig {
        /// `NAME=value` lines that hold tokens, read at each use. Excludes `env_command`.
        env_file: Option<String>,
        /// Shell text that prints such lines.
        env_command: Option<String>,
        github: ForgeConfig,
        gitea: ForgeConfig,
        linear: LinearConfig,
    }

    /// GitHub or Gitea.
    ForgeConfig {
        enabled: bool,
        /// Default: https://api.github.com or https://gitea.com.
        base_url: Option<String>,
        owner: Option<String>,
        repo: Option<String>,
        /// The variable that holds the token. Default: GROVE_GITHUB_TOKEN or GROVE_GITEA_TOKEN.
        token_env: Option<String>,
        /// Goes before the number in a branch name, such as `gh-`.
        branch_prefix: String,
        timeout_seconds: f64 = 10.0,
    }

    LinearConfig {
        enabled: bool,
        base_url: String = "https://api.linear.app/graphql".into(),
        /// Such as ENG. Without it, branch names are not searched for tickets.
        team_key: Option<String>,
        token_env: String = "GROVE_LINEAR_TOKEN".into(),
        timeout_seconds: f64 = 10.0,
    }

    IssueOpsConfig {
        /// Keep a status comment on each attached ticket. Commands work without this.
        enabled: bool,
        /// The first word of a comment that is meant for Grove.
        trigger: String = "@grove".into(),
        /// Logins that may give commands although they cannot write to the repo.
        allowed_actors: Vec<String>,
        agent: String = "claude".into(),
        /// Takes {number}, {title}, {body}, {url}, {comments} and {command_text}. Empty: the built-in one.
        prompt_template: String,
        /// Changes within this time become one edit of the status comment.
        update_window_seconds: f64 = 5.0,
        /// Where the web app is. Empty: the status comment has no link.
        deep_link_base_url: String,
        /// Also publish the agent's own words: its phase note, checklist and questions.
        show_details: bool,
        /// Assign the token's account to an issue for as long as a workspace holds it.
        assign_bot: bool,
        /// Start a workspace for each open issue that is assigned to the token's account.
        pickup_enabled: bool,
        /// From the user's file only.
        pickup_interval_seconds: f64 = 60.0,
        /// For the whole machine, from the user's file only.
        pickup_max_active: usize = 3,
        /// The wait after a tracker or a start has failed.
        pickup_backoff_seconds: f64 = 300.0,
    }

    /// From the user's file only.
    NotificationsConfig {
        enabled: bool,
        on: Vec<NotifiedState> = vec![NotifiedState::Waiting, NotifiedState::Blocked, NotifiedState::Error],
        on_question: bool = true,
        on_lifecycle: Vec<NotifiedEvent> =
            vec![NotifiedEvent::Error, NotifiedEvent::OfflineDetected, NotifiedEvent::OrphanedDetected],
        /// How long a state must last to be worth a notification.
        settle_seconds: f64 = 2.0,
        /// The least time between two notifications of one workspace's state. Questions do not wait.
        debounce_seconds: f64,
        /// Extra time that a finished turn must stay unanswered.
        waiting_quiet_minutes: f64,
        /// Where the web app is. Empty: notifications have no link.
        deep_link_base_url: String = "http://127.0.0.1:7420".into(),
        /// `NAME=value` lines that hold tokens, read at each use.
        env_file: Option<String>,
        ntfy: NtfyConfig,
        gotify: GotifyConfig,
        webhook: WebhookConfig,
    }

    NtfyConfig {
        enabled: bool,
        /// Such as https://ntfy.sh.
        server_url: String,
        topic: String,
        /// The variable that holds an access token, if the topic needs one.
        token_env: String,
        priorities: Priorities,
        timeout_seconds: f64 = 5.0,
    }

    GotifyConfig {
        enabled: bool,
        server_url: String,
        token_env: String = "GROVE_GOTIFY_TOKEN".into(),
        /// For normal notifications, unless `priorities.normal` is set.
        priority: u8 = 5,
        priorities: Priorities,
        markdown: bool = true,
        timeout_seconds: f64 = 5.0,
    }

    WebhookConfig {
        enabled: bool,
        url: String,
        /// The variable that holds a bearer token, if the receiver needs one.
        token_env: String,
        topic: String,
        priorities: Priorities,
        timeout_seconds: f64 = 5.0,
    }

    /// The service's own number for each severity. Default: 2, 3 and 4; for Gotify 2, 5 and 8.
    Priorities {
        low: Option<u8>,
        normal: Option<u8>,
        high: Option<u8>,
        /// Accepted from the reference and unused.
        urgent: Option<u8>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NotifiedState {
    Waiting,
    Blocked,
    Error,
    Idle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NotifiedEvent {
    Error,
    OfflineDetected,
    OrphanedDetected,
    Created,
    Killed,
    Paused,
    Resumed,
    Respawned,
}

/// What is in force for the integrations, across the user's file and every known repo.
#[derive(Debug, Default, PartialEq)]
pub struct IntegrationSettings {
    pub notifications: NotificationsConfig,
    pub issueops: IssueOpsConfig,
    /// Only repos that have a provider enabled.
    pub repos: BTreeMap<PathBuf, RepoTickets>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RepoTickets {
    pub root: PathBuf,
    pub tickets: TicketsConfig,
    pub issueops: IssueOpsConfig,
}

/// Two variables that have names of their own, under the names that the cascade knows.
pub(super) fn declared_variables() -> impl Iterator<Item = (String, String)> {
    let names = [
        ("GROVE_GITEA_BASE_URL", "GROVE_TICKETS__GITEA__BASE_URL"),
        ("GROVE_GOTIFY_API_URL", "GROVE_NOTIFICATIONS__GOTIFY__SERVER_URL"),
    ];
    names.into_iter().filter_map(|(declared, usual)| {
        Some((usual.into(), std::env::var(declared).ok().filter(|value| !value.is_empty())?))
    })
}
