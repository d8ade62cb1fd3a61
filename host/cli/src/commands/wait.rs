use std::time::Duration;

use contracts::{AgentActivityState, RefusalCode, WorkspaceActivityView, WorkspaceStatus};

use super::fleet::rows;
use crate::format::{self, name};
use crate::output::say;
use crate::select::Workspace;
use crate::{Context, Result, follow};

/// Wait until an agent needs you, and print its state. Fails on a time-out, or if it stops running.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
    /// Wait for one of these instead: an agent's state such as working, or a workspace's such as paused.
    #[arg(long = "for", value_name = "STATE", value_delimiter = ',', value_parser = known_state)]
    states: Vec<String>,
    /// Such as 90, 90s or 5m.
    #[arg(long, value_parser = format::parse_duration)]
    timeout: Option<Duration>,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (_, workspace) = args.workspace.open(context)?;
    let has_come = |row: &WorkspaceActivityView| {
        let agent = row.sessions.first().map(|own| own.activity.state.as_str());
        // "idle" is in both lists. For an agent that reports its state, it means the agent's.
        let is_wanted = |state: &String| {
            Some(&**state) == agent
                || (state == row.state.status.as_str() && (state != "idle" || agent.is_none()))
        };
        let has_taken_all = row.queue.is_none() || agent != Some("waiting");
        has_taken_all
            && if args.states.is_empty() { row.needs_attention } else { args.states.iter().any(is_wanted) }
    };
    let reached = follow::fleet(context, args.timeout, |fleet| {
        let row = rows(&fleet).find(|row| row.state.id == workspace.id);
        let row = row.ok_or_else(|| {
            RefusalCode::WorkspaceNotFound.because(format!("{} was killed", name(&workspace)))
        })?;
        let is_down = matches!(
            row.state.status,
            WorkspaceStatus::Offline
                | WorkspaceStatus::Orphaned
                | WorkspaceStatus::Error
                | WorkspaceStatus::Paused
        );
        match has_come(row) {
            false if is_down && args.states.iter().all(|state| state.parse::<WorkspaceStatus>().is_err()) => {
                Err(RefusalCode::AgentNotRunning.because(format!(
                    "{} is {}",
                    name(&workspace),
                    row.state.status
                )))
            }
            has_come => Ok(has_come.then(|| row.clone())),
        }
    })?;
    let row = reached.ok_or_else(|| {
        RefusalCode::WorkspaceStateError.because(format!("timed out waiting for {}", name(&workspace)))
    })?;
    context.show(&row, |row| say(format::state(row).1))
}

fn known_state(word: &str) -> Result<String, String> {
    match (word.parse::<AgentActivityState>(), word.parse::<WorkspaceStatus>()) {
        (Err(agent), Err(_)) => Err(format!("{agent}, or a workspace's status such as paused")),
        _ => Ok(word.into()),
    }
}
