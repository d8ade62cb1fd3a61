use contracts::routes::{ListWorkspaces, RespawnWorkspace};
use contracts::{RefusalCode, WorkspaceStateView, WorkspaceStatus, WorkspacesQuery};

use crate::format::{count, name};
use crate::output::{report, say, with_spinner};
use crate::select::Workspace;
use crate::{Context, Result};

/// Start an agent that is gone again, in the same conversation.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
    /// Every offline workspace, as after a reboot.
    #[arg(long, conflicts_with = "workspace")]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.client()?;
    let respawn = |workspace: &WorkspaceStateView| {
        with_spinner(&format!("Starting {}", name(workspace)), || {
            client.send::<RespawnWorkspace>(&[&workspace.id], &())
        })
    };
    let tell = |workspace: &WorkspaceStateView| say(format_args!("Respawned {}", name(workspace)));
    if !args.all {
        return context.show(&respawn(&args.workspace.open(context)?.1)?, tell);
    }
    let mut offline = client.get::<ListWorkspaces>(&[], &WorkspacesQuery::default())?;
    offline.retain(|workspace| workspace.status == WorkspaceStatus::Offline);
    let outcomes = offline
        .iter()
        .map(|workspace| respawn(workspace).inspect_err(|refusal| report(refusal, context.json)));
    let respawned: Vec<_> = outcomes.flatten().collect();
    context.show(&respawned, |respawned| {
        if offline.is_empty() { say("No workspace is offline.") } else { respawned.iter().for_each(tell) }
    })?;
    match offline.len() - respawned.len() {
        0 => Ok(()),
        failed => {
            Err(RefusalCode::GroveError
                .because(format!("{} did not start", count(failed as u64, "workspace"))))
        }
    }
}
