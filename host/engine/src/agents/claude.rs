//! Claude Code.

use std::path::{Path, PathBuf};

use contracts::{AgentActivityState as State, EvidenceSource, SessionControlsView, Timestamp};
use serde::Deserialize;
use serde_json::{Map, json};

use super::{Assistant, SelfReport, Start, StartSession, Traits, controls};
use crate::config::AgentConfig;
use crate::files::{text_of, write_private};
use crate::fleet::Watch;
use crate::process::is_alive;
use crate::tmux::Pane;
use crate::{Result, container};

pub(super) struct ClaudeCode;

const EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "StopFailure",
];
const WEEK_SECONDS: u64 = 7 * 24 * 3600;

impl Assistant for ClaudeCode {
    fn traits(&self) -> &'static Traits {
        &Traits {
            home: ("CLAUDE_CONFIG_DIR", ".claude"),
            sign_in: ".credentials.json",
            takes_session_id: true,
            answers_by_hook: true,
            switches_model_in_place: false,
            shows_queue: true,
            variables: &[("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1")],
            // It brings a stashed draft back by itself after the next message.
            set_draft_aside: &["C-s"],
            bring_draft_back: &[],
        }
    }

    fn arguments(&self, start: &Start) -> Result<Vec<String>> {
        let mut arguments: Vec<String> = match start.session {
            StartSession::New(Some(id)) => vec!["--session-id".into(), id.into()],
            StartSession::New(None) => Vec::new(),
            StartSession::Resume(id) => vec!["--resume".into(), id.into()],
        };
        if let Some(command) = start.hook {
            let settings = start.dir.join("settings.json");
            write_private(&settings, hook_settings(command))?;
            arguments.extend(["--settings".into(), text_of(&settings)]);
        }
        arguments.extend(start.model.into_iter().flat_map(|model| ["--model".into(), model.into()]));
        if start.tools_offline {
            arguments.extend(["--disallowedTools".into(), "WebFetch,WebSearch".into()]);
        }
        if let Some(prompt) = start.prompt {
            // Even after "--", a lone word such as "update" would run as a subcommand.
            let is_one_word = prompt.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'-')
                && !prompt.starts_with('-');
            arguments.extend(["--".into(), format!("{prompt}{}", if is_one_word { " " } else { "" })]);
        }
        Ok(arguments)
    }

    fn models(&self, _: &AgentConfig) -> Vec<String> {
        ["sonnet", "opus", "haiku"].map(String::from).into()
    }

    fn controls(&self, home: &Path, project: &Path) -> SessionControlsView {
        let own = project.join(".claude");
        // The file is inside a config directory that was moved, and beside the default one.
        let user_servers = [home.join(".claude.json"), home.with_added_extension("json")];
        let user_servers = user_servers.iter().find(|file| file.is_file());
        SessionControlsView {
            commands: controls::commands(&own.join("commands"), &home.join("commands")),
            skills: controls::skills(&own.join("skills"), &home.join("skills")),
            mcp_servers: controls::mcp_servers(
                &project.join(".mcp.json"),
                user_servers.map(PathBuf::as_path),
            ),
            ..Default::default()
        }
    }

    fn self_report(&self, home: &Path, pane: &Pane, launched_at: Timestamp) -> Option<SelfReport> {
        let (_, file) = StatusFile::find(home, pane)?;
        // A file left by an earlier process with the same number says nothing of this one.
        if file.started_at.is_some_and(|started| started < launched_at.millis()) {
            return None;
        }
        let (state, reason) = match file.status.as_deref()? {
            "busy" => (State::Working, "is busy".into()),
            "idle" => (State::Waiting, "waits for a prompt".into()),
            "waiting" => {
                (State::Blocked, format!("waits at a dialog: {}", file.waiting_for.unwrap_or_default()))
            }
            _ => return None,
        };
        let since = file.status_updated_at.map(Timestamp::from_millis);
        Some(SelfReport {
            source: EvidenceSource::StatusFile,
            state,
            reason,
            since,
            session: file.session_id,
        })
    }

    fn watches(&self, home: &Path, pane: Option<&Pane>, transcript: Option<&Path>) -> Vec<Watch> {
        let status = pane.map(|pane| match StatusFile::find(home, pane) {
            Some((path, _)) => Watch::file(&path),
            None => Watch::folder(&home.join("sessions")),
        });
        let subagents = transcript.map(|path| Watch::folder(&path.with_extension("").join("subagents")));
        status.into_iter().chain(subagents).collect()
    }
}

fn hook_settings(command: &str) -> String {
    let hook =
        |timeout| json!([{ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }]);
    let mut hooks: Map<_, _> = EVENTS.iter().map(|event| ((*event).to_owned(), hook(5))).collect();
    // Held until somebody answers. Running out decides nothing: the dialog just stays.
    hooks.insert("PermissionRequest".into(), hook(WEEK_SECONDS));
    json!({ "hooks": hooks }).to_string()
}

/// `sessions/<pid>.json`, in which each running Claude Code keeps its state.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StatusFile {
    pid: i32,
    session_id: Option<String>,
    started_at: Option<i64>,
    /// `session:window.pane`.
    tmux: Option<String>,
    status: Option<String>,
    status_updated_at: Option<i64>,
    waiting_for: Option<String>,
}

impl StatusFile {
    /// By the pane's own process, or by the pane's id where a wrapper started the agent.
    fn find(home: &Path, pane: &Pane) -> Option<(PathBuf, Self)> {
        if let Some(launched_at) = container::launch_time(home) {
            return Self::find_in_container(home, launched_at);
        }
        let dir = home.join("sessions");
        let read = |path: PathBuf| {
            serde_json::from_slice::<Self>(&std::fs::read(&path).ok()?).ok().map(|file| (path, file))
        };
        let own = dir.join(format!("{}.json", pane.pid));
        if own.exists() {
            return read(own);
        }
        let paths = std::fs::read_dir(dir).ok()?.flatten().map(|entry| entry.path());
        let files = paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
            .filter_map(read);
        let in_pane = |file: &Self| file.tmux.as_ref().and_then(|at| at.rsplit('.').next()) == Some(&pane.id);
        // The oldest, since the agent may itself run further ones in its pane.
        files.filter(|(_, file)| in_pane(file) && is_alive(file.pid)).min_by_key(|(_, file)| file.started_at)
    }

    /// Process ids mean nothing outside a container, but its home is this workspace's alone.
    fn find_in_container(home: &Path, launched_at: Timestamp) -> Option<(PathBuf, Self)> {
        let paths = std::fs::read_dir(home.join("sessions")).ok()?.flatten().map(|entry| entry.path());
        let read = |path: PathBuf| {
            let file: Self = serde_json::from_slice(&container::read_plain(home, &path, 1 << 16)?).ok()?;
            (file.started_at? >= launched_at.millis()).then_some((path, file))
        };
        let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"));
        files.filter_map(read).min_by_key(|(_, file)| file.started_at)
    }
}
