use contracts::routes::ResumeWorkspace;

use crate::format::name;
use crate::output::{as_text, say, with_spinner};
use crate::select::Workspace;
use crate::{Context, Result};

/// Bring a paused workspace back, with its files and its conversation.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (client, workspace) = args.workspace.open(context)?;
    let resumed =
        with_spinner("Bringing the worktree back", || client.send::<ResumeWorkspace>(&[&workspace.id], &()))?;
    context.show(&resumed, |resumed| {
        say(format_args!("Resumed {} on {}", name(resumed), as_text(&resumed.branch)))
    })
}
