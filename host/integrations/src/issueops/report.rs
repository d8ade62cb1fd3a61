//! The text of a status comment. A ticket may be public, so the agent's words need `show_details`.

use contracts::{AgentActivityState as State, TodoListView, TodoStatus, WorkspaceStatus as Status};
use serde::{Deserialize, Serialize};

use super::{Holding, SIGNATURE};
use crate::markdown::inert;

pub(super) const MARKER: &str = "<!-- grove:issue-ops:status -->";
const MOST_ITEMS: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Report {
    heading: String,
    facts: String,
    /// What is true only while the workspace lives.
    rest: String,
}

impl Report {
    pub fn of(Holding { row, ticket, repo, .. }: &Holding, todo: Option<&TodoListView>) -> Self {
        let (workspace, config) = (&row.state, &repo.issueops);
        let activity = row.sessions.first().map(|own| &own.activity);
        let heading = match (workspace.status, activity.map(|activity| activity.state)) {
            (Status::Paused, _) => "paused",
            (Status::Provisioning, _) | (_, Some(State::Starting)) => "starting",
            (Status::Error | Status::Orphaned, _) | (_, Some(State::Error)) => "failed",
            (Status::Offline, _) => "not running",
            (_, Some(State::Working)) => "working",
            (_, Some(State::Waiting)) => "waiting for a reply",
            (_, Some(State::Blocked)) => "needs an answer in Grove",
            (_, Some(State::Idle | State::Unknown) | None) => "running",
        };
        let claim = row.phase.as_ref().map(|phase| {
            match phase.tickets.iter().find(|claim| *claim.ticket == ticket.key()) {
                Some(own) => (own.phase, own.index, own.blocked, own.note.as_deref(), phase.total),
                None => (phase.phase, phase.index, phase.blocked, phase.note.as_deref(), phase.total),
            }
        });
        let phase = claim.map(|(phase, index, blocked, _, total)| {
            format!("{phase} ({} of {total}){}", index + 1, if blocked { ", blocked" } else { "" })
        });
        let commit = row.recent_commits.first().filter(|_| row.base_ahead > 0);
        let facts = [
            ("Phase", phase),
            ("Checklist", row.todo.as_ref().map(|todo| format!("{} of {} done", todo.completed, todo.total))),
            ("Branch", Some(inert(&workspace.branch))),
            ("Commit", commit.map(|commit| inert(&commit.sha))),
            ("Agent", Some(inert(&workspace.agent_name))),
        ];
        let facts = facts.into_iter().filter_map(|(name, value)| Some(format!("- **{name}:** {}\n", value?)));

        let mut rest = Vec::new();
        if config.show_details {
            let note = claim.and_then(|(.., note, _)| note);
            rest.extend(note.map(|note| format!("**Note:** {}", inert(note))));
            let questions = activity.iter().flat_map(|activity| &activity.questions);
            rest.extend(questions.map(|question| format!("**Question:** {}", inert(&question.prompt))));
            rest.extend(todo.filter(|todo| !todo.items.is_empty()).map(checklist));
        }
        let link = crate::deep_link(&config.deep_link_base_url, &workspace.id);
        rest.extend(link.map(|link| format!("[Open in Grove]({link})")));
        let trigger = &config.trigger;
        rest.push(format!(
            "Write `{trigger}` and a message to steer it, or `{trigger} pause`, `resume` or `stop`."
        ));
        Self { heading: heading.into(), facts: facts.collect(), rest: rest.join("\n\n") }
    }

    pub fn closed(&self, heading: &str, rest: String) -> Self {
        Self { heading: heading.into(), facts: self.facts.clone(), rest }
    }

    pub fn text(&self) -> String {
        let Self { heading, facts, rest } = self;
        format!("{MARKER}\n### Grove: {heading}\n\n{facts}\n{rest}\n\n{SIGNATURE}")
    }
}

fn checklist(todo: &TodoListView) -> String {
    let lines = todo.items.iter().take(MOST_ITEMS).map(|item| {
        format!(
            "- [{}] {}",
            if item.status == TodoStatus::Completed { 'x' } else { ' ' },
            inert(&item.content)
        )
    });
    let more = todo.items.len().checked_sub(MOST_ITEMS).filter(|more| *more > 0);
    let lines: Vec<_> = lines.chain(more.map(|more| format!("- and {more} more"))).collect();
    format!("**Checklist**\n\n{}", lines.join("\n"))
}
