use std::time::Duration;

use contracts::RefusalCode;
use grove_client::Wait;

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
    #[arg(long = "for", value_name = "STATE", value_delimiter = ',', value_parser = Wait::known_state)]
    states: Vec<String>,
    /// Such as 90, 90s or 5m.
    #[arg(long, value_parser = format::parse_duration)]
    timeout: Option<Duration>,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (_, workspace) = args.workspace.open(context)?;
    let reached = follow::fleet(context, args.timeout, |fleet| {
        let row = rows(&fleet).find(|row| row.state.id == workspace.id);
        let row = row.ok_or_else(|| {
            RefusalCode::WorkspaceNotFound.because(format!("{} was killed", name(&workspace)))
        })?;
        match Wait::of(row, &args.states) {
            Wait::Reached => Ok(Some(row.clone())),
            Wait::NotYet => Ok(None),
            Wait::Stopped => Err(RefusalCode::AgentNotRunning.because(format!(
                "{} is {}",
                name(&workspace),
                row.state.status
            ))),
        }
    })?;
    let row = reached.ok_or_else(|| {
        RefusalCode::WorkspaceStateError.because(format!("timed out waiting for {}", name(&workspace)))
    })?;
    context.show(&row, |row| say(format::state(row).1))
}
