use contracts::routes::ListSaved;
use contracts::{OptionalRepoQuery, SavedWorkspaceView};

use crate::format::{ago, folder_name, short_id, size};
use crate::output::{DIM, say};
use crate::table::{Cell, Table};
use crate::{Context, Result};

/// List killed workspaces that can be restored.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<()> {
    let saved = context.client()?.get::<ListSaved>(&[], &OptionalRepoQuery::default())?;
    context.show(&saved, |saved| if saved.is_empty() { say("Nothing is saved.") } else { print_table(saved) })
}

pub fn print_table(saved: &[SavedWorkspaceView]) {
    let mut table = Table::new(&["ID", "TITLE", "REPO", ">AGE", ">UNCOMMITTED", ">UNMERGED", ">SIZE"]);
    for work in saved {
        table.row([
            Cell::new(DIM, short_id(&work.id)),
            (&work.title).into(),
            folder_name(&work.repo_root).into(),
            ago(work.saved_at).into(),
            work.dirty_files.to_string().into(),
            work.unmerged_commits.to_string().into(),
            size(work.size_bytes).into(),
        ]);
    }
    table.print();
}
