//! Every configuration key, with its default. The doc comments become `grove config schema`.

use std::collections::BTreeMap;

use contracts::AgentKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

macro_rules! sections {
    ($($(#[$doc:meta])* $name:ident { $($(#[$key_doc:meta])* $key:ident: $type:ty $(= $default:expr)?,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$key_doc])* pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: sections!(@default $($default)?),)* }
            }
        }
    )*};
    (@default) => { Default::default() };
    (@default $default:expr) => { $default };
}
pub(super) use sections;

/// A section of the reference's configuration that Grove accepts and does not act on.
type Unused = Map<String, Value>;

sections! {
    /// Grove's configuration.
    Config {
        #[serde(rename = "$schema")]
        schema: String,
        /// Repos, or folders inside them, to show even when they have no workspace.
        projects: Vec<String>,
        /// False keeps only the agents that some file names.
        builtin_agents: bool = true,
        /// Entries merge by name, key by key.
        agents: Vec<AgentConfig>,
        worktree: WorktreeConfig,
        init_script: InitScriptConfig,
        land: LandConfig,
        tmux: TmuxConfig,
        hooks: HooksConfig,
        brief: BriefConfig,
        daemon: DaemonConfig,
        auth: AuthConfig,
        web: WebConfig,
        usage: grove_history::Settings,
        container: super::ContainerConfig,
        tickets: super::TicketsConfig,
        issueops: super::IssueOpsConfig,
        notifications: super::NotificationsConfig,
        channels: Unused,
        permission: Unused,
        mewbo: Unused,
        telemetry: Unused,
        proxy: Unused,
        ui: Unused,
    }

    AgentConfig {
        /// What `--agent` takes.
        name: String,
        /// Shell text. Grove appends its own arguments.
        command: String,
        /// `claude_code`, `codex` or `generic`.
        kind: AgentKind = AgentKind::Generic,
        /// Variables to set for it.
        env: BTreeMap<String, String>,
        /// Variables to take away.
        env_unset: Vec<String>,
        /// Offered when creating. Any other id works too.
        models: Vec<String>,
        /// Shown when choosing an agent.
        description: String,
        /// Turns the agent's web tools off.
        tools_offline: bool,
    }

    WorktreeConfig {
        /// Where worktrees go. `${repo}` and `${repo_name}` stand for the repo's path and name.
        root_template: String = "${repo}/.worktrees".into(),
        /// Goes before the name of a branch that Grove names.
        branch_prefix: String = "grove/".into(),
        /// Git-ignored folders with these names, or with a CACHEDIR.TAG, are not saved.
        cache_folders: Vec<String> = ["node_modules", "target", ".venv", "__pycache__"].map(String::from).into(),
    }

    InitScriptConfig {
        /// Run a script in each new worktree, before its agent starts.
        enabled: bool,
        /// `bash`, `sh` or `zsh`.
        shell: Shell = Shell::Bash,
        /// The script itself. Excludes `path`.
        inline: Option<String>,
        /// Relative to the repo's main checkout. Excludes `inline`.
        path: Option<String>,
        /// After this the script is ended, and has failed.
        timeout_seconds: u64 = 300,
        /// Undo the create when the script fails.
        fail_fast: bool = true,
        /// Also run on resume, restore and respawn.
        run_on_resume: bool,
        /// `all`, `host` or `container`.
        applies_to: AppliesTo = AppliesTo::All,
    }

    LandConfig {
        /// Shell text that must succeed in a workspace's worktree before it lands.
        check: Option<String>,
        check_timeout_seconds: u64 = 900,
    }

    TmuxConfig {
        /// Goes before the name of each tmux session.
        session_prefix: String = "grove-".into(),
        agent_window_name: String = "agent".into(),
        shell_window_name: String = "shell".into(),
        /// Scrollback lines in the agent's pane.
        history_limit: u64 = 50_000,
        /// Scrollback lines in a pane capture.
        peek_history_lines: u64 = 500,
        /// How often a pane stream looks for a change.
        peek_pane_refresh_seconds: f64 = 0.25,
        /// A workspace is `active` for this long after its pane's last output.
        activity_threshold_seconds: f64 = 30.0,
        /// Accepted from the reference and unused.
        init_window_name: Option<String>,
        /// Accepted from the reference and unused.
        peek_stats_refresh_seconds: Option<f64>,
        /// Accepted from the reference and unused.
        steer_settle_ms: Option<f64>,
    }

    HooksConfig {
        /// Without hooks, questions and permission requests can be answered only in the terminal.
        enabled: bool = true,
        /// Accepted from the reference and unused: hooks find the daemon by themselves.
        daemon_url: String,
    }

    BriefConfig {
        /// Tell each agent how to report its phase.
        enabled: bool = true,
    }

    DaemonConfig {
        /// 0 takes any free port. Local clients find the daemon wherever it is.
        port: u16 = 7421,
    }

    AuthConfig {
        /// Accepted from the reference and unused: auth is always on.
        enabled: bool = true,
        /// Counted from a device's last use.
        session_ttl_seconds: u32 = 30 * 24 * 3600,
        /// How long a device waits for approval.
        pairing_ttl_seconds: u32 = 300,
        /// For all devices together.
        pair_init_per_minute: usize = 5,
        /// For each pairing.
        pair_poll_per_minute: usize = 60,
    }

    WebConfig {
        /// Host names of your own tunnel or proxy in front of `grove web`.
        allowed_hosts: Vec<String>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shell {
    Bash,
    Sh,
    Zsh,
}

impl Shell {
    pub fn program(self) -> &'static str {
        match self {
            Self::Bash => "bash",
            Self::Sh => "sh",
            Self::Zsh => "zsh",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AppliesTo {
    All,
    Host,
    Container,
}

impl InitScriptConfig {
    pub fn is_set(&self) -> bool {
        self.enabled && (self.inline.is_some() || self.path.is_some())
    }

    pub fn applies(&self, is_contained: bool) -> bool {
        self.is_set() && self.applies_to != if is_contained { AppliesTo::Host } else { AppliesTo::Container }
    }
}

impl Config {
    /// What this configuration turns on and Grove does not do.
    pub fn unsupported(&self) -> Vec<&'static str> {
        let is_on = |section: &Unused| section.get("enabled") == Some(&Value::Bool(true));
        let has_on =
            |section: &Unused| is_on(section) || section.values().filter_map(Value::as_object).any(is_on);
        let features = [
            ("channels", is_on(&self.channels)),
            ("permission", is_on(&self.permission)),
            ("telemetry", has_on(&self.telemetry)),
            ("proxy", is_on(&self.proxy)),
            ("mewbo", !self.mewbo.is_empty() || self.agents.iter().any(|a| !crate::agents::can_run(a.kind))),
            ("auth.enabled: false", !self.auth.enabled),
        ];
        let features = features.into_iter().filter_map(|(name, is_set)| is_set.then_some(name));
        self.container.unsupported().chain(features).collect()
    }
}
