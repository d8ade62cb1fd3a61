use contracts::PauseBody;
use contracts::routes::PauseWorkspace;

use crate::format::name;
use crate::output::{say, with_spinner};
use crate::select::Workspace;
use crate::{Context, Result};

/// Stop an agent and put its worktree away, to resume later.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
    /// Pause although work is uncommitted. It is saved, and resume brings it back.
    #[arg(short, long)]
    force: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (client, workspace) = args.workspace.open(context)?;
    let pause = || client.send::<PauseWorkspace>(&[&workspace.id], &PauseBody { force: args.force });
    let paused = with_spinner("Saving the worktree", pause).map_err(|refusal| match &refusal.hint {
        Some(hint) if hint.starts_with("force") => {
            refusal.hint("pass --force: everything is saved, and resume brings it back")
        }
        _ => refusal,
    })?;
    context.show(&paused, |paused| say(format_args!("Paused {}", name(paused))))
}
