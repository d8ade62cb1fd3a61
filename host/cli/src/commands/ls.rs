use contracts::WorkspacesQuery;
use contracts::routes::{GetActivity, ListWorkspaces};

use super::fleet::{fleet_lines, rows};
use crate::output::{self, DIM, say, styled};
use crate::{Context, Result, select};

/// List this repo's workspaces. Prints JSON when piped.
#[derive(clap::Args, Default)]
pub struct Args {
    /// List every repo's, as outside a repo.
    #[arg(short, long)]
    all: bool,
    /// List every host's too. One that is down is marked.
    #[arg(long)]
    all_hosts: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    if args.all_hosts {
        return super::hosts::survey::run(context);
    }
    let client = context.client()?;
    if context.json || !output::is_terminal() {
        let mut workspaces = client.get::<ListWorkspaces>(&[], &WorkspacesQuery::default())?;
        if let Some(repo) = select::current_repo(workspaces.iter()).filter(|_| !args.all) {
            workspaces.retain(|workspace| workspace.repo_root == repo);
        }
        output::json(&workspaces);
        return Ok(());
    }
    let mut fleet = client.get::<GetActivity>(&[], &())?;
    if let Some(repo) = select::current_repo(rows(&fleet).map(|row| &row.state)).filter(|_| !args.all) {
        fleet.projects.retain(|project| project.repo_root == repo);
    }
    say(fleet_lines(&fleet).join("\n"));
    match fleet.total_workspaces - rows(&fleet).count() as u64 {
        0 => {}
        elsewhere => say(styled(DIM, format!("{elsewhere} more in other repos: grove ls --all"))),
    }
    Ok(())
}
