use contracts::KillBody;
use contracts::routes::KillWorkspace;

use crate::format::{name, short_id};
use crate::output::with_spinner;
use crate::select::Workspace;
use crate::{Context, Result};

/// Remove a workspace. Everything in it is saved first, and `grove restore` brings it back.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
    /// Delete its branch even if Grove did not make it.
    #[arg(long, conflicts_with = "keep_branch")]
    delete_branch: bool,
    /// Keep its branch even if Grove made it.
    #[arg(long)]
    keep_branch: bool,
    /// Accepted and not needed: nothing is lost, so nothing is asked.
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (client, workspace) = args.workspace.open(context)?;
    let body =
        KillBody { delete_branch: (args.delete_branch || args.keep_branch).then_some(args.delete_branch) };
    with_spinner("Saving the worktree", || client.send::<KillWorkspace>(&[&workspace.id], &body))?;
    context.done(format_args!(
        "Killed {}. To undo: grove restore {}",
        name(&workspace),
        short_id(&workspace.id)
    ))
}
