use contracts::routes::UpdateWorkspace;
use contracts::{Description, Title, UpdateWorkspaceRequest};

use crate::format::name;
use crate::output::say;
use crate::select::Workspace;
use crate::{Context, Result};

/// Change a workspace's title or description. Its branch and folder keep their names.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
    /// The new title.
    #[arg(short, long, required_unless_present = "description")]
    title: Option<Title>,
    /// An empty one clears it.
    #[arg(short, long)]
    description: Option<Description>,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (client, workspace) = args.workspace.open(context)?;
    let request = UpdateWorkspaceRequest { title: args.title, description: args.description };
    let updated = client.send::<UpdateWorkspace>(&[&workspace.id], &request)?;
    context.show(&updated, |updated| say(format_args!("Updated {}", name(updated))))
}
