mod install;
mod serve;

use crate::{Context, Result};

/// Let an agent run the fleet, through the Model Context Protocol.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Serve Grove's tools on standard input and output, or over HTTP.
    Serve(serve::Args),
    /// Register the server with Claude Code and Codex.
    Install(install::Args),
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    match args.action {
        Action::Serve(arguments) => serve::run(arguments, context),
        Action::Install(arguments) => install::run(&arguments, context),
    }
}
