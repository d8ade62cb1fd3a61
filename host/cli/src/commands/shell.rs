use std::process::Command;

use crate::select::Workspace;
use crate::{Context, Result};

/// Open your shell in a workspace's worktree.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (_, workspace) = args.workspace.open(context)?;
    let mut shell = Command::new(std::env::var_os("SHELL").unwrap_or("/bin/sh".into()));
    shell
        .current_dir(super::worktree_of(&workspace)?)
        .envs(workspace.port.map(|port| ("GROVE_PORT", port.to_string())));
    super::become_program(&mut shell)
}
