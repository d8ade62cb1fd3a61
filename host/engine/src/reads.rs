//! Reads of workspaces. A read of one looks afresh at the part that it reports.

use std::path::{Component, Path};
use std::sync::Arc;

use contracts::caps::{ENTRY_TEXT, cap};
use contracts::{
    AttachInstructionView, CommitScope, CommitSummaryView, DiffUnavailable, Fault, QueuedMessageView,
    RefusalCode, SubagentFleetView, TicketKey, TodoListView, WorkspaceDiffView, WorkspacePaneView,
    WorkspacePeekView, WorkspaceQueueView, WorkspaceStateView, WorkspaceStatus,
};

use crate::clock::now;
use crate::failure::log_failure;
use crate::fleet::Sight;
use crate::store::{Stage, not_found};
use crate::tmux::{self, Session, Size, Terminal};
use crate::{Engine, Result};

impl Engine {
    /// With `ticket`: in each repo, the newest workspace that holds it.
    pub fn list(&self, repo: Option<&str>, ticket: Option<&TicketKey>) -> Result<Vec<WorkspaceStateView>> {
        let root = repo.map(|repo| self.known_root(repo)).transpose()?;
        let mut list = self.fleet.board.list(|workspace| {
            root.as_ref().is_none_or(|root| *root == *workspace.repo_root)
                && ticket.is_none_or(|key| workspace.ticket_refs.iter().any(|held| held.key() == **key))
        });
        if ticket.is_some() {
            list.sort_by(|a, b| a.repo_root.cmp(&b.repo_root).then(b.created_at.cmp(&a.created_at)));
            list.dedup_by(|a, b| a.repo_root == b.repo_root);
        }
        Ok(list)
    }

    pub(crate) fn status_now(&self, id: &str) -> Result<WorkspaceStatus> {
        self.refresh_head(&*self.fleet.tracked(id)?);
        self.refresh_panes();
        Ok(self.view(id)?.status)
    }

    pub fn attach_instruction(&self, id: &str) -> Result<AttachInstructionView> {
        let session = self.session_to_enter(id)?;
        Ok(AttachInstructionView::Host {
            inside_outer_tmux: std::env::var_os("TMUX").is_some(),
            tmux_socket: Some(tmux::socket_path(&session)?),
            tmux_session: session.name,
        })
    }

    pub fn open_terminal(&self, id: &str, size: Size) -> Result<Terminal> {
        Terminal::attach(&self.session_to_enter(id)?, size)
    }

    /// A session whose agent has exited can still be entered, to read its last words.
    fn session_to_enter(&self, id: &str) -> Result<Session> {
        let status = self.status_now(id)?;
        let record = self.store.listed(id)?;
        self.presence(&*self.fleet.tracked(id)?).session.ok_or_else(|| record.not_live(status))
    }

    pub fn pane(&self, id: &str) -> Result<WorkspacePaneView> {
        let tracked = self.fleet.tracked(id)?;
        let capture = || {
            tmux::capture(
                &self.presence(&tracked).agent?.id,
                &tracked.id,
                self.user_config().tmux.peek_history_lines,
            )
        };
        let ansi = capture().or_else(|| {
            self.refresh_panes();
            capture()
        });
        let ansi = ansi.filter(|ansi| !ansi.is_empty());
        Ok(WorkspacePaneView {
            workspace_id: tracked.id.clone(),
            taken_at: ansi.as_ref().map(|_| now()),
            ansi,
        })
    }

    pub fn peek(&self, id: &str) -> Result<WorkspacePeekView> {
        self.status_now(id)?;
        self.refresh_tree(&*self.fleet.tracked(id)?);
        let pane = self.pane(id)?;
        self.fleet.board.read(id, |row| WorkspacePeekView {
            state: row.state.clone(),
            base_ahead: row.base_ahead,
            base_behind: row.base_behind,
            diff_added: row.diff_added,
            diff_removed: row.diff_removed,
            dirty_files: row.dirty_files,
            recent_commits: row.recent_commits.clone(),
            agent_snapshot: pane.ansi,
            snapshot_taken_at: pane.taken_at,
        })
    }

    pub fn commits(&self, id: &str, limit: Option<u64>) -> Result<Vec<CommitSummaryView>> {
        let record = self.store.listed(id)?;
        let (repo, head) = record.head()?;
        let Some(tip) = head.commit else { return Ok(Vec::new()) };
        let commits = repo.commits(record.starting_point(&repo, &tip).as_deref(), &tip, limit)?.into_iter();
        Ok(commits
            .map(|commit| CommitSummaryView { scope: Some(CommitScope::SinceForkPoint), ..commit })
            .collect())
    }

    pub fn diff(&self, id: &str, path: Option<&str>) -> Result<WorkspaceDiffView> {
        let record = self.store.listed(id)?;
        let path = path.filter(|path| !path.is_empty()).map(Path::new);
        let is_inside = |path: &Path| {
            path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        if path.is_some_and(|path| !is_inside(path) || path.as_os_str().as_encoded_bytes().contains(&0)) {
            return Err(Fault::new("must be relative to the worktree, without \"..\"").under("path").into());
        }
        let unavailable = |reason| WorkspaceDiffView {
            patch: String::new(),
            files: 0,
            truncated: false,
            available: false,
            reason: Some(reason),
            withheld: Vec::new(),
        };
        let Some(checkout) = record.checkout() else {
            let is_there = record.stage == Stage::Running && record.place.worktree.is_dir();
            return Ok(unavailable(if is_there {
                DiffUnavailable::NotARepo
            } else {
                DiffUnavailable::WorktreeMissing
            }));
        };
        let base = checkout.head().commit.map(|head| record.starting_point(&checkout, &head).unwrap_or(head));
        let diff = self
            .fleet
            .tracked(id)?
            .index
            .lock()
            .scan(&checkout)
            .and_then(|scan| scan.patch(base.as_deref(), path));
        Ok(log_failure(diff).unwrap_or_else(|| unavailable(DiffUnavailable::GitFailed)))
    }

    pub fn todo(self: &Arc<Self>, id: &str) -> Result<TodoListView> {
        let sight = self.sight(id)?;
        self.require_session(id)?;
        Ok(sight.todo.clone().unwrap_or_default())
    }

    pub fn queue(self: &Arc<Self>, id: &str) -> Result<WorkspaceQueueView> {
        let (sight, record) = (self.sight(id)?, self.store.listed(id)?);
        if record.extras.held.is_empty() {
            self.require_session(id)?;
        }
        let own = sight.live.queue.iter().map(|message| (message.text.clone(), message.sent_at));
        let held = record
            .extras
            .held
            .iter()
            .map(|message| (cap(&message.text, ENTRY_TEXT).into(), Some(message.sent_at)));
        let messages = own.chain(held).zip(0..).map(|((text, sent_at), position)| QueuedMessageView {
            text,
            sent_at,
            position,
        });
        let supported = crate::agents::assistant(record.agent.kind)
            .is_some_and(|assistant| assistant.traits().shows_queue);
        Ok(WorkspaceQueueView { messages: messages.collect(), supported })
    }

    pub fn subagents(self: &Arc<Self>, id: &str) -> Result<SubagentFleetView> {
        Ok(SubagentFleetView {
            subagents: self.sight(id)?.live.subagents.iter().map(|subagent| subagent.view.clone()).collect(),
        })
    }

    fn sight(self: &Arc<Self>, id: &str) -> Result<Arc<Sight>> {
        if !self.is_current(crate::Depth::List) {
            self.catch_up(crate::Depth::List);
        }
        self.look(&*self.fleet.tracked(id)?, false).ok_or_else(|| not_found(id))
    }

    fn require_session(&self, id: &str) -> Result<()> {
        let record = self.store.listed(id)?;
        let none = || {
            RefusalCode::AgentSessionNotFound.because(format!("\"{}\" has no agent session", record.title))
        };
        record.session().map(drop).ok_or_else(none)
    }
}
