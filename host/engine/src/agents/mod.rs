//! Agent adapters. Only this folder names a kind of agent; the rest asks what one can do.

mod claude;
mod codex;
mod controls;
mod hook_event;
mod screen;

use std::path::{Path, PathBuf};

use contracts::{
    AgentActivityState, AgentKind, AgentQuestionView, EvidenceSource, QuestionAnswerItem,
    SessionControlsView, Timestamp,
};
pub use hook_event::HookEvent;
pub(crate) use hook_event::Moment;
pub(crate) use screen::{InputBox, Screen};
use serde_json::{Value, json};

use crate::config::AgentConfig;
use crate::fleet::Watch;
use crate::tmux::Pane;
use crate::{Dirs, Result};

/// A coding agent with transcripts, hooks and an input box.
pub(crate) trait Assistant: Sync {
    fn traits(&self) -> &'static Traits;

    /// The arguments to append to the configured command.
    fn arguments(&self, start: &Start) -> Result<Vec<String>>;

    fn models(&self, agent: &AgentConfig) -> Vec<String>;

    fn controls(&self, home: &Path, project: &Path) -> SessionControlsView;

    /// What the agent itself says that it is doing. This is undocumented, and may be absent.
    fn self_report(&self, home: &Path, pane: &Pane, launched_at: Timestamp) -> Option<SelfReport>;

    /// Files besides the transcript whose change means news.
    fn watches(&self, _home: &Path, _pane: Option<&Pane>, _transcript: Option<&Path>) -> Vec<Watch> {
        Vec::new()
    }

    /// How to answer questions without a hook, if that can be done.
    fn typed_answers(
        &self,
        _questions: &[AgentQuestionView],
        _answers: &[QuestionAnswerItem],
    ) -> Option<TypedAnswers> {
        None
    }

    /// The text of the approval dialog on screen, for an agent that is answered by key.
    fn approval_on(&self, _screen: &Screen) -> Option<String> {
        None
    }
}

pub(crate) struct Traits {
    /// The variable that moves the agent's config directory, and its default under the home.
    pub home: (&'static str, &'static str),
    /// The file in that directory that holds its credentials. Grove may mount it, and never reads it.
    pub sign_in: &'static str,
    /// Whether we can choose a new conversation's id.
    pub takes_session_id: bool,
    /// Whether its dialog shows while a hook is pending, so that a hook can be held for an answer.
    pub answers_by_hook: bool,
    /// Whether typing `/model` leaves the user's own settings alone.
    pub switches_model_in_place: bool,
    /// Whether its transcript shows messages that it has queued.
    pub shows_queue: bool,
    pub variables: &'static [(&'static str, &'static str)],
    /// Keys that empty the input box without losing what was half typed, and that bring it back.
    pub set_draft_aside: &'static [&'static str],
    pub bring_draft_back: &'static [&'static str],
}

pub(crate) struct Start<'a> {
    pub session: StartSession<'a>,
    pub model: Option<&'a str>,
    pub prompt: Option<&'a str>,
    pub tools_offline: bool,
    /// The shell command that reports a hook event.
    pub hook: Option<&'a str>,
    /// A private folder for files that the arguments name.
    pub dir: &'a Path,
}

#[derive(Clone, Copy)]
pub(crate) enum StartSession<'a> {
    New(Option<&'a str>),
    Resume(&'a str),
}

pub(crate) struct SelfReport {
    pub source: EvidenceSource,
    pub state: AgentActivityState,
    pub reason: String,
    /// Absent where the agent does not say, in which case it counts from when it was first seen.
    pub since: Option<Timestamp>,
    pub session: Option<String>,
}

pub(crate) enum TypedAnswers {
    /// One message that answers every question.
    Message(String),
    /// For each question, what to do in its dialog.
    Dialog(Vec<Vec<Typing>>),
}

pub(crate) enum Typing {
    Key(String),
    Text(String),
}

/// `None` for a plain program, which Grove can only start, watch and type into.
pub(crate) fn assistant(kind: AgentKind) -> Option<&'static dyn Assistant> {
    match kind {
        AgentKind::ClaudeCode => Some(&claude::ClaudeCode),
        AgentKind::Codex => Some(&codex::Codex),
        AgentKind::Generic | AgentKind::Mewbo => None,
    }
}

pub(crate) fn can_run(kind: AgentKind) -> bool {
    kind != AgentKind::Mewbo
}

pub(crate) fn builtin() -> Vec<Value> {
    vec![
        json!({"name": "claude", "command": "claude", "kind": AgentKind::ClaudeCode, "description": "Claude Code"}),
        json!({"name": "codex", "command": "codex", "kind": AgentKind::Codex, "description": "Codex"}),
        json!({"name": "shell", "command": "$SHELL", "kind": AgentKind::Generic, "description": "A plain shell"}),
    ]
}

/// The config directory that this agent will use, and so where its transcripts go.
pub(crate) fn home_of(agent: &AgentConfig, dirs: &Dirs) -> Option<PathBuf> {
    let (variable, default) = assistant(agent.kind)?.traits().home;
    let inherited =
        || std::env::var(variable).ok().filter(|_| !agent.env_unset.iter().any(|name| name == variable));
    let given = agent.env.get(variable).cloned().or_else(inherited).filter(|path| !path.is_empty());
    Some(dirs.home.join(dirs.expand(given.as_deref().unwrap_or(default))))
}

pub(crate) fn models(agent: &AgentConfig) -> Vec<String> {
    match assistant(agent.kind) {
        Some(assistant) if agent.models.is_empty() => assistant.models(agent),
        _ => agent.models.clone(),
    }
}

/// The chosen labels, or the typed text.
pub(crate) fn answer_text(question: &AgentQuestionView, answer: &QuestionAnswerItem) -> String {
    let chosen =
        answer.selected_indexes.iter().flatten().filter_map(|index| question.options.get(*index as usize));
    let labels = || chosen.map(|option| option.label.as_str()).collect::<Vec<_>>().join(", ");
    answer.text.as_ref().map_or_else(labels, ToString::to_string)
}
