//! Work that is handed over by assigning an issue to the token's account.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use contracts::{
    HandoverView, RefusalCode, RepoTicketRequest, TicketKind, TicketProviderName as Provider, Timestamp,
    WorkspaceId, WorkspaceStateView, WorkspaceStatus as Status,
};
use grove_engine::clock::now;
use grove_engine::config::RepoTickets;
use grove_engine::{News, Result};
use serde::{Deserialize, Serialize};

use super::status::Assignment;
use super::{checkouts, reply};
use crate::memory::Kept;
use crate::trackers::{Forge, Issue};
use crate::worker::Worker;
use crate::{Integrations, seconds};

const MOST_ATTEMPTS: u64 = 5;

/// It lasts as long as the assignment, so a workspace that was stopped is not started again.
#[derive(Default, Serialize, Deserialize)]
struct Handover {
    workspace_id: Option<WorkspaceId>,
    attempts: u64,
    not_before: Timestamp,
    error: Option<String>,
}

impl Kept for Handover {
    const SHELF: &'static str = "handovers";
}

pub(crate) fn subscriber(integrations: &Arc<Integrations>) -> impl Fn(&News) + Send + use<> {
    let (integrations, mut resting) = (integrations.clone(), HashMap::new());
    let worker = Worker::new("grove-pickup", move |changes: Vec<()>| {
        if !changes.is_empty() {
            resting.clear();
        }
        integrations.poll(&mut resting)
    });
    move |news| {
        if let News::Settings(settings) = news
            && settings.repos.values().any(|repo| repo.issueops.pickup_enabled)
        {
            worker.send(());
        }
    }
}

impl Integrations {
    pub fn handovers(&self) -> Result<Vec<HandoverView>> {
        let view = |(ticket, Handover { workspace_id, attempts, error, .. })| HandoverView {
            ticket,
            workspace_id,
            attempts,
            error,
        };
        Ok(self.memory.all()?.into_iter().map(view).collect())
    }

    /// Asked for by a person, so neither the ceiling nor an earlier handover stands in its way.
    pub fn hand_over(&self, request: &RepoTicketRequest) -> Result<WorkspaceStateView> {
        let (repo, forge, issue) = self.named_issue(request)?;
        let key = forge.key(issue.number);
        let _turn = self.turns.take(key.clone());
        forge.set_assigned(issue.number, true)?;
        match self.holder(&repo, &key) {
            Some(workspace) => self.note_started(&key, Handover::default(), workspace),
            None => self.start_handover(&repo, &forge, &issue, Handover::default()),
        }
    }

    pub fn hand_back(&self, request: &RepoTicketRequest) -> Result<()> {
        let (_, forge, issue) = self.named_issue(request)?;
        let key = forge.key(issue.number);
        let _turn = self.turns.take(key.clone());
        forge.set_assigned(issue.number, false)?;
        self.memory.remove::<Handover>(&key)
    }

    fn named_issue(&self, request: &RepoTicketRequest) -> Result<(RepoTickets, Forge<'_>, Issue)> {
        let repo = self.engine.repo_tickets(Path::new(&request.repo_root))?;
        let ticket = repo.tickets.resolve(&request.link)?;
        let number = ticket.id.parse().map_err(|_| {
            RefusalCode::CapabilityUnavailable
                .because("Grove only reads from Linear, so it cannot change an assignee there")
                .hint("use `grove create --ticket`")
        })?;
        let forge = self.forge(&repo, ticket.provider)?;
        let issue = forge.issue(number)?;
        if issue.kind() == TicketKind::PullRequest {
            return Err(RefusalCode::TicketPullRequestsUnsupported
                .because(format!("#{number} is a pull request, and only issues can be handed over")));
        }
        Ok((repo, forge, issue))
    }

    /// `resting` has the trackers that failed, and until when they are left alone.
    fn poll(&self, resting: &mut HashMap<(std::path::PathBuf, &'static str), Instant>) -> Option<Duration> {
        let settings = self.engine.integration_settings();
        let mut polled = checkouts(&settings);
        polled.retain(|(repo, _)| repo.issueops.pickup_enabled);
        resting.retain(|_, until| Instant::now() < *until);
        for (repo, provider) in &polled {
            let tracker = (repo.root.clone(), provider.as_str());
            if !resting.contains_key(&tracker)
                && let Err(refusal) = self.pick_up(repo, *provider, settings.issueops.pickup_max_active)
            {
                tracing::warn!("cannot pick up issues for {}: {refusal}", repo.root.display());
                resting.insert(tracker, Instant::now() + seconds(repo.issueops.pickup_backoff_seconds));
            }
        }
        (!polled.is_empty()).then(|| seconds(settings.issueops.pickup_interval_seconds.max(1.0)))
    }

    fn pick_up(&self, repo: &RepoTickets, provider: Provider, ceiling: usize) -> Result<()> {
        let forge = self.forge(repo, provider)?;
        // Read before the tracker is asked, so that a handover or release meanwhile is not misread.
        let (before, assignments) = (self.memory.all::<Handover>()?, self.memory.all::<Assignment>()?);
        let mut issues = forge.assigned("open")?;
        issues.sort_by_key(|issue| issue.number);
        for (key, _) in before.iter().filter(|(key, _)| key.starts_with(&forge.key_prefix)) {
            if issues.iter().all(|issue| forge.key(issue.number) != *key) && self.holder(repo, key).is_none()
            {
                self.memory.remove::<Handover>(key)?;
            }
        }
        for issue in &issues {
            let key = forge.key(issue.number);
            let _turn = self.turns.take(key.clone());
            let handover = self.memory.get::<Handover>(&key)?.unwrap_or_default();
            let is_own_doing = assignments.iter().any(|(own, assignment)| *own == key && assignment.is_ours);
            if handover.workspace_id.is_some() || is_own_doing {
                continue;
            }
            match self.holder(repo, &key) {
                Some(workspace) if workspace.status == Status::Provisioning => {}
                Some(workspace) => drop(self.note_started(&key, handover, workspace)?),
                None if handover.attempts >= MOST_ATTEMPTS || now() < handover.not_before => {}
                None if self.active_handovers()? >= ceiling => {}
                None => drop(self.start_handover(repo, &forge, issue, handover)),
            }
        }
        Ok(())
    }

    fn active_handovers(&self) -> Result<usize> {
        let workspaces =
            self.memory.all::<Handover>()?.into_iter().filter_map(|(_, handover)| handover.workspace_id);
        let statuses = workspaces.filter_map(|id| Some(self.engine.view(&id).ok()?.status));
        Ok(statuses
            .filter(|status| matches!(status, Status::Active | Status::Idle | Status::Provisioning))
            .count())
    }

    fn start_handover(
        &self,
        repo: &RepoTickets,
        forge: &Forge,
        issue: &Issue,
        mut handover: Handover,
    ) -> Result<WorkspaceStateView> {
        let key = forge.key(issue.number);
        handover.attempts += 1;
        let wait = seconds(repo.issueops.pickup_backoff_seconds * handover.attempts as f64);
        handover.not_before = (std::time::SystemTime::now() + wait).into();
        // Counted first, so that a start which brings the daemon down is not tried for ever.
        self.memory.put(&key, &handover)?;
        let refusal = match self.start_workspace(repo, forge, issue, "") {
            Ok(workspace) => return self.note_started(&key, handover, workspace),
            Err(refusal) => refusal,
        };
        tracing::warn!("cannot start a workspace for {key}: {refusal}");
        handover.error = Some(refusal.message.clone());
        self.memory.put(&key, &handover)?;
        if handover.attempts == MOST_ATTEMPTS {
            let text = format!(
                "Grove could not start a workspace in {MOST_ATTEMPTS} attempts. `grove tickets owned` says why."
            );
            reply(forge, issue.number, &text);
        }
        Err(refusal)
    }

    fn note_started(
        &self,
        key: &str,
        handover: Handover,
        workspace: WorkspaceStateView,
    ) -> Result<WorkspaceStateView> {
        self.memory
            .put(key, &Handover { workspace_id: Some(workspace.id.clone()), error: None, ..handover })?;
        Ok(workspace)
    }
}
