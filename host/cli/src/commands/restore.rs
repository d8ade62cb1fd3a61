use contracts::routes::{ListSaved, RestoreWorkspace};
use contracts::{OptionalRepoQuery, SavedWorkspaceView};

use crate::format::name;
use crate::output::{as_text, say, with_spinner};
use crate::{Context, Result, select};

/// Bring a killed workspace back: its commits, files, staged changes and conversation.
#[derive(clap::Args)]
pub struct Args {
    /// The start of its id, or part of its title.
    workspace: String,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.client()?;
    let saved = find(client.get::<ListSaved>(&[], &OptionalRepoQuery::default())?, &args.workspace)?;
    let restored =
        with_spinner("Bringing the worktree back", || client.send::<RestoreWorkspace>(&[&saved.id], &()))?;
    context.show(&restored, |restored| {
        say(format_args!("Restored {} on {}", name(restored), as_text(&restored.branch)))
    })
}

pub fn find(saved: Vec<SavedWorkspaceView>, wanted: &str) -> Result<SavedWorkspaceView> {
    select::by_name(saved, wanted, |saved| (&saved.id, &saved.title), "see `grove saved`")
}
