//! Keeps tickets in step with the workspaces that hold them: one status comment each, and the bot's
//! assignment. Each pass compares what should be there with what was last written, so a failed write
//! or a restart needs no handling of its own.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use contracts::{EventKind, TicketKind, TicketProviderName as Provider, WorkspaceId, WorkspaceStatus};
use grove_engine::config::{IntegrationSettings, RepoTickets};
use grove_engine::{Listener, News, Result, log_failure};
use serde::{Deserialize, Serialize};

use super::report::{MARKER, Report};
use super::{Holding, holdings};
use crate::memory::Kept;
use crate::trackers::Forge;
use crate::worker::{Worker, back_off};
use crate::{Integrations, seconds};

/// Where a ticket is, for when its workspace is gone.
#[derive(Clone, Serialize, Deserialize)]
struct Address {
    repo_root: PathBuf,
    provider: Provider,
    number: u64,
}

/// A status comment that still owes its final version.
#[derive(Serialize, Deserialize)]
struct Sticky {
    address: Address,
    workspace_id: WorkspaceId,
    comment_id: u64,
    report: Report,
}

impl Kept for Sticky {
    const SHELF: &'static str = "status_comments";
}

/// An issue that `assign_bot` has dealt with.
#[derive(Serialize, Deserialize)]
pub(super) struct Assignment {
    address: Address,
    /// False if the account was on the issue already, and so stays on it.
    pub is_ours: bool,
}

impl Kept for Assignment {
    const SHELF: &'static str = "assignments";
}

struct Publisher {
    integrations: Arc<Integrations>,
    listener: Option<Listener>,
    due: Option<Instant>,
    /// For each piece of work that failed: how often, and when to try again.
    failing: HashMap<String, (u32, Instant)>,
}

pub(crate) fn subscriber(integrations: &Arc<Integrations>) -> impl Fn(&News) + Send + use<> {
    let mut publisher =
        Publisher { integrations: integrations.clone(), listener: None, due: None, failing: HashMap::new() };
    let worker = Worker::new("grove-status", move |changes: Vec<()>| publisher.step(!changes.is_empty()));
    let is_on = AtomicBool::new(false);
    move |news| {
        let matters = match news {
            // With any tracker, since `status` can leave a comment that will need its final version.
            News::Settings(settings) => {
                is_on.fetch_or(!settings.repos.is_empty(), Ordering::Relaxed);
                true
            }
            News::Event(event) => {
                event.kind == EventKind::WorkspaceChanged
                    || event.workspace.as_ref().is_some_and(|row| !row.state.ticket_refs.is_empty())
            }
            News::Credentials => false,
        };
        if matters && is_on.load(Ordering::Relaxed) {
            worker.send(());
        }
    }
}

impl Publisher {
    fn step(&mut self, has_changed: bool) -> Option<Duration> {
        let settings = self.integrations.engine.integration_settings();
        let is_on = settings.repos.values().any(|repo| repo.issueops.enabled);
        if is_on != self.listener.is_some() {
            self.listener = is_on.then(|| self.integrations.listen());
        }
        if has_changed && self.due.is_none() {
            let windows = settings.repos.values().map(|repo| seconds(repo.issueops.update_window_seconds));
            self.due = Some(Instant::now() + windows.min().unwrap_or_default());
        }
        if self.next().is_some_and(|next| next <= Instant::now()) {
            self.due = None;
            if log_failure(self.pass(&settings)).is_none() {
                self.failing.clear();
            }
        }
        Some(self.next()?.saturating_duration_since(Instant::now()))
    }

    fn next(&self) -> Option<Instant> {
        self.failing.values().map(|(_, at)| *at).chain(self.due).min()
    }

    fn pass(&mut self, settings: &IntegrationSettings) -> Result<()> {
        let this = self.integrations.clone();
        let (stickies, assignments) = (this.memory.all::<Sticky>()?, this.memory.all::<Assignment>()?);
        let is_wanted = |repo: &RepoTickets| repo.issueops.enabled || repo.issueops.assign_bot;
        let mut failed_before = std::mem::take(&mut self.failing);
        if stickies.is_empty() && assignments.is_empty() && !settings.repos.values().any(is_wanted) {
            return Ok(());
        }
        let mut attempt = |name: String, work: &dyn Fn() -> Result<()>| {
            let (failures, not_before) = failed_before.remove(&name).unwrap_or((0, Instant::now()));
            if Instant::now() < not_before {
                self.failing.insert(name, (failures, not_before));
            } else if let Err(refusal) = work() {
                tracing::warn!("cannot update the {name}: {refusal}");
                self.failing.insert(name, (failures + 1, Instant::now() + back_off(failures + 1)));
            }
        };
        this.freshen();
        let rows = this.engine.board().rows();
        let held = holdings(&rows, settings.repos.values());
        // A create that is still under way may yet be undone.
        for holding in held.iter().filter(|holding| holding.row.state.status != WorkspaceStatus::Provisioning)
        {
            let (key, config) = (&holding.key, &holding.repo.issueops);
            if config.enabled {
                attempt(format!("status of {key}"), &|| this.write_status(holding, false));
            }
            let is_assigned = assignments.iter().any(|(assigned, _)| assigned == key);
            if config.assign_bot && holding.ticket.kind == TicketKind::Issue && !is_assigned {
                attempt(format!("assignee of {key}"), &|| this.assign(holding));
            }
        }
        let is_let_go = |key: &String| held.iter().all(|holding| holding.key != *key);
        for (key, _) in stickies.iter().filter(|(key, _)| is_let_go(key)) {
            attempt(format!("status of {key}"), &|| this.close_status(key));
        }
        for (key, assignment) in assignments.iter().filter(|(key, _)| is_let_go(key)) {
            attempt(format!("assignee of {key}"), &|| this.release(key, assignment));
        }
        Ok(())
    }
}

impl Integrations {
    pub(super) fn write_status_now(&self, key: &str) -> Result<()> {
        let _listener = self.listen();
        let (rows, settings) = (self.engine.board().rows(), self.engine.integration_settings());
        let held = holdings(&rows, settings.repos.values());
        held.iter()
            .filter(|holding| holding.key == key)
            .try_for_each(|holding| self.write_status(holding, true))
    }

    fn write_status(&self, holding: &Holding, even_if_same: bool) -> Result<()> {
        let _turn = self.turns.take(format!("status {}", holding.key));
        let workspace_id = holding.row.state.id.clone();
        let wants_todo = holding.repo.issueops.show_details && holding.row.todo.is_some();
        let todo = wants_todo.then(|| self.engine.todo(&workspace_id).ok()).flatten();
        let (report, before) = (Report::of(holding, todo.as_ref()), self.memory.get::<Sticky>(&holding.key)?);
        let is_same = |before: &Sticky| before.report == report && before.workspace_id == workspace_id;
        if !even_if_same && before.as_ref().is_some_and(is_same) {
            return Ok(());
        }
        let forge = self.forge(holding.repo, holding.ticket.provider)?;
        let comment_id =
            publish(&forge, holding.number, before.map(|before| before.comment_id), &report.text())?;
        self.memory
            .put(&holding.key, &Sticky { address: holding.address(), workspace_id, comment_id, report })
    }

    fn close_status(&self, key: &str) -> Result<()> {
        let _turn = self.turns.take(format!("status {key}"));
        let Some(Sticky { address, workspace_id: id, comment_id, report }) = self.memory.get(key)? else {
            return Ok(());
        };
        let last = match self.engine.view(&id) {
            // Its repo's configuration is broken or untrusted for now, which ends nothing.
            Ok(workspace) if workspace.ticket_refs.iter().any(|ticket| address.is(ticket)) => return Ok(()),
            Ok(_) => report.closed("detached", "The workspace no longer holds this ticket.".into()),
            Err(_) if self.engine.is_saved(&id) => {
                report.closed("stopped", format!("Its work is saved: `grove restore {id}` brings it back."))
            }
            Err(_) => report.closed("stopped", "The workspace is gone.".into()),
        };
        if let Some(forge) = self.forge_at(key, &address)? {
            forge.edit_comment(comment_id, &last.text())?;
        }
        self.memory.remove::<Sticky>(key)
    }

    fn assign(&self, holding: &Holding) -> Result<()> {
        let is_ours =
            self.forge(holding.repo, holding.ticket.provider)?.set_assigned(holding.number, true)?;
        self.memory.put(&holding.key, &Assignment { address: holding.address(), is_ours })
    }

    fn release(&self, key: &str, Assignment { address, is_ours }: &Assignment) -> Result<()> {
        if *is_ours && let Some(forge) = self.forge_at(key, address)? {
            forge.set_assigned(address.number, false)?;
        }
        self.memory.remove::<Assignment>(key)
    }

    /// Read afresh, since a repo is forgotten with its last workspace. None if it has left that tracker.
    fn forge_at(&self, key: &str, address: &Address) -> Result<Option<Forge<'_>>> {
        if !address.repo_root.exists() {
            return Ok(None);
        }
        let repo = self.engine.repo_tickets(&address.repo_root)?;
        let forge = repo.tickets.require(address.provider).ok().map(|()| self.forge(&repo, address.provider));
        Ok(forge.transpose()?.filter(|forge| forge.key(address.number) == key))
    }
}

/// Edits the comment, or else finds it again, or else posts it. Answers its id.
fn publish(forge: &Forge, number: u64, known: Option<u64>, text: &str) -> Result<u64> {
    if let Some(id) = known
        && forge.edit_comment(id, text)?
    {
        return Ok(id);
    }
    // Anybody can paste the marker, so the author counts too.
    let (login, comments) = (forge.login()?, forge.comments(number)?);
    match comments.iter().find(|comment| comment.author() == login && comment.text().contains(MARKER)) {
        Some(found) if forge.edit_comment(found.id, text)? => Ok(found.id),
        _ => Ok(forge.post_comment(number, text)?),
    }
}

impl Holding<'_> {
    fn address(&self) -> Address {
        Address { repo_root: self.repo.root.clone(), provider: self.ticket.provider, number: self.number }
    }
}

impl Address {
    fn is(&self, ticket: &contracts::TicketRef) -> bool {
        ticket.provider == self.provider && ticket.id.parse() == Ok(self.number)
    }
}
