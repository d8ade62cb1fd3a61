//! A scratch machine with both agents' folders.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use contracts::{AgentKind, SessionDetailView, Timestamp, UsageSummaryView, Wire, WorkspaceId};
use grove_history::{History, Root, Turns, WorkspaceLink};
use serde_json::Value;
use tempfile::TempDir;

pub const CWD: &str = "/work/shop";

pub struct Host {
    pub home: PathBuf,
    pub claude: Root,
    pub codex: Root,
    pub history: Arc<History>,
    _scratch: TempDir,
}

pub fn query<T: Wire>(text: &str) -> T {
    contracts::decode_query(text).unwrap()
}

/// Goes through the wire's own validation.
pub fn detail(turns: Turns) -> SessionDetailView {
    contracts::decode(&turns.flat_map(Result::unwrap).collect::<Vec<_>>()).unwrap()
}

pub fn append_bytes(path: &Path, bytes: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    OpenOptions::new().append(true).create(true).open(path).unwrap().write_all(bytes).unwrap();
}

pub fn append(path: &Path, records: &[Value]) {
    append_bytes(path, records.iter().map(|record| format!("{record}\n")).collect::<String>().as_bytes());
}

impl Host {
    pub fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let claude = Root { kind: AgentKind::ClaudeCode, dir: home.join(".claude") };
        let codex = Root { kind: AgentKind::Codex, dir: home.join(".codex") };
        let host =
            Self { history: History::open(&home.join("state")), home, claude, codex, _scratch: scratch };
        host.configure(serde_json::json!({}));
        host
    }

    pub fn configure(&self, settings: Value) {
        self.history.configure(
            serde_json::from_value(settings).unwrap(),
            vec![self.claude.clone(), self.codex.clone()],
        );
    }

    pub fn restart(&mut self) {
        self.history = History::open(&self.home.join("state"));
        self.configure(serde_json::json!({}));
    }

    pub fn claude_log(&self, id: &str, records: &[Value]) -> PathBuf {
        let path = self.claude.dir.join(format!("projects/-work-shop/{id}.jsonl"));
        append(&path, records);
        path
    }

    pub fn codex_log(&self, id: &str, records: &[Value]) -> PathBuf {
        let path = self.codex.dir.join(format!("sessions/2026/03/01/rollout-2026-03-01T12-00-00-{id}.jsonl"));
        append(&path, records);
        path
    }

    pub fn link(&self, root: &Root, session_id: &str) -> WorkspaceLink {
        WorkspaceLink {
            id: WorkspaceId::new("w1").unwrap(),
            title: "Fix the cart".into(),
            branch: "fix-cart".into(),
            repo_root: CWD.into(),
            worktree: CWD.into(),
            agent_cwd: CWD.into(),
            root: Some(root.clone()),
            created_at: Timestamp::default(),
            pinned: Some(session_id.into()),
            session_ids: vec![session_id.into()],
            tickets: vec!["github:7".into()],
            live: true,
            killed: false,
        }
    }

    pub fn turns(&self, root: &Root, id: &str, window: &str) -> SessionDetailView {
        detail(self.history.workspace_turns(&self.link(root, id), id, &query(window)).unwrap())
    }

    pub fn summary(&self, filters: &str) -> UsageSummaryView {
        self.history.usage_summary(&query(filters)).unwrap()
    }

    pub fn tokens(&self) -> u64 {
        self.summary("").tokens.provider_total.unwrap()
    }

    pub fn session_ids(&self) -> Vec<String> {
        self.history.sessions(None, &query("")).unwrap().rows.into_iter().map(|row| row.session_id).collect()
    }
}
