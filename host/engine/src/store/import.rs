//! Takes over the reference's `state.json` and its live tmux sessions, once. The file is only read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use contracts::{
    AgentKind, BranchProvenance, InitStatus, Placement, Runtime, TicketRef, Timestamp, WorkspaceId,
};
use serde::Deserialize;

use super::{Agent, Conversation, Extras, Place, Record, SavedWork, Stage, Store};
use crate::config::{self, Config};
use crate::failure::log_failure;
use crate::files::{read_if_present, without_bom};
use crate::git::Repo;
use crate::{Context, Dirs, Result, agents, tmux};

const DONE: &str = "imported_reference_state";

#[derive(Deserialize)]
struct StateFile {
    version: u64,
    workspaces: BTreeMap<String, serde_json::Value>,
}

#[derive(Deserialize)]
struct Entry {
    id: WorkspaceId,
    title: String,
    repo_root: PathBuf,
    branch: String,
    base_branch: String,
    worktree_path: PathBuf,
    tmux_session: String,
    agent_name: String,
    status: String,
    created_at: Timestamp,
    updated_at: Timestamp,
    paused_at: Option<Timestamp>,
    error_detail: Option<String>,
    description: Option<String>,
    base_commit: Option<String>,
    init_status: Option<InitStatus>,
    init_duration_ms: Option<u64>,
    agent_session_id: Option<String>,
    agent_kind: Option<AgentKind>,
    transcript_context: Option<TranscriptContext>,
    branch_provenance: Option<BranchProvenance>,
    placement: Option<Placement>,
    project_subpath: Option<PathBuf>,
    runtime: Option<Runtime>,
    brief: Option<bool>,
    ticket_refs: Option<Vec<TicketRef>>,
}

#[derive(Deserialize)]
struct TranscriptContext {
    config_dir: Option<PathBuf>,
}

pub(crate) fn import_once(store: &Store, dirs: &Dirs) -> Result<()> {
    let path = dirs.state.join("state.json");
    if store.fact(DONE).is_some() {
        return Ok(());
    }
    let Some(bytes) = read_if_present(&path)? else { return Ok(()) };
    let file: StateFile = serde_json::from_slice(without_bom(&bytes)).cannot_on("import", &path)?;
    if file.version != 1 {
        return Err(format!("its version is {}, not 1", file.version)).cannot_on("import", &path);
    }
    let config = config::load_user(dirs).unwrap_or_default();
    for (id, entry) in file.workspaces {
        let entry = serde_json::from_value::<Entry>(entry).cannot(format_args!("import workspace {id}"));
        let Some(entry) = log_failure(entry).filter(|entry| store.find(&entry.id).is_none()) else {
            continue;
        };
        let record = convert(entry, &config, dirs);
        if record.stage == Stage::Running {
            let is_shell = agents::assistant(record.agent.kind).is_none();
            log_failure(tmux::adopt(&record.tmux_session, &record.id, &config.tmux, is_shell));
        }
        store.insert(record)?;
    }
    store.set_fact(DONE, "yes")
}

fn convert(entry: Entry, config: &Config, dirs: &Dirs) -> Record {
    let configured = config.agent(&entry.agent_name).ok();
    let kind = entry.agent_kind.or(configured.map(|agent| agent.kind)).unwrap_or(AgentKind::Generic);
    let default_home =
        agents::home_of(&config::AgentConfig { kind, ..configured.cloned().unwrap_or_default() }, dirs);
    let mut conversation = Conversation {
        brief: entry.brief.unwrap_or(false),
        launched_at: entry.created_at,
        ..Default::default()
    };
    if let Some(session) = &entry.agent_session_id {
        conversation.follow(session);
    }
    let is_paused = entry.status == "paused";
    let in_container = (entry.runtime == Some(Runtime::Container))
        .then(|| "this workspace ran in a container; respawning it starts the agent on the host".to_owned());
    Record {
        stage: if is_paused { Stage::Paused } else { Stage::Running },
        title: entry.title,
        description: entry.description,
        created_at: entry.created_at,
        updated_at: entry.updated_at,
        place: Place {
            base_ref: Repo::at(&entry.repo_root).ok().and_then(|repo| repo.pin_base(&entry.base_branch)),
            repo_root: entry.repo_root,
            worktree: entry.worktree_path,
            subpath: entry.project_subpath.unwrap_or_default(),
            placement: entry.placement.unwrap_or(Placement::Worktree),
            branch: entry.branch,
            provenance: entry.branch_provenance.unwrap_or(BranchProvenance::Grove),
            base_branch: entry.base_branch,
            base_commit: entry.base_commit,
        },
        agent: Agent {
            name: entry.agent_name,
            kind,
            home: entry.transcript_context.and_then(|context| context.config_dir).or(default_home),
            conversation,
        },
        tmux_session: entry.tmux_session,
        tickets: entry.ticket_refs.unwrap_or_default(),
        extras: Extras {
            init_status: entry.init_status,
            init_duration_ms: entry.init_duration_ms,
            error: entry.error_detail.filter(|_| entry.status == "error").or(in_container),
            saved: is_paused
                .then(|| SavedWork { at: entry.paused_at.unwrap_or(entry.updated_at), ..Default::default() }),
            ..Default::default()
        },
        id: entry.id,
    }
}
