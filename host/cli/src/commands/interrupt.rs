use contracts::routes::Interrupt;

use crate::format::name;
use crate::select::Workspace;
use crate::{Context, Result};

/// Stop an agent's current turn.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (client, workspace) = args.workspace.open(context)?;
    client.send::<Interrupt>(&[&workspace.id], &())?;
    context.done(format_args!("Interrupted {}", name(&workspace)))
}
