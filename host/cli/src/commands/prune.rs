use std::time::Duration;

use contracts::routes::{ListPrunable, Prune};
use contracts::{OptionalRepoQuery, PrunableView, PruneRequest};

use crate::format::{self, count, folder_name, short_id, size};
use crate::output::{BOLD, DIM, confirm, say, styled, with_spinner};
use crate::table::{Cell, Table};
use crate::{Context, Result};

/// Free disk space: kill merged workspaces, and delete saved work for good. It asks first.
#[derive(clap::Args)]
pub struct Args {
    /// Only this saved work.
    workspace: Option<String>,
    /// Only merged workspaces. Killing them saves them, as always.
    #[arg(long, conflicts_with_all = ["workspace", "saved", "older_than"])]
    merged: bool,
    /// Only saved work.
    #[arg(long)]
    saved: bool,
    /// Only work saved longer ago than this, such as 30d.
    #[arg(long, value_name = "AGE", value_parser = format::parse_duration)]
    older_than: Option<Duration>,
    /// List, and remove nothing.
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Do not ask.
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.client()?;
    let mut found =
        with_spinner("Looking", || client.get::<ListPrunable>(&[], &OptionalRepoQuery::default()))?;
    if let Some(wanted) = &args.workspace {
        found.saved = vec![super::restore::find(found.saved, wanted)?];
    }
    let age = i64::try_from(args.older_than.unwrap_or_default().as_secs()).unwrap_or(i64::MAX);
    found
        .saved
        .retain(|saved| !args.merged && saved.saved_at.plus_seconds(age) <= grove_engine::clock::now());
    found.merged.retain(|_| args.workspace.is_none() && !args.saved && args.older_than.is_none());
    let is_empty = found.merged.is_empty() && found.saved.is_empty();
    // A program that reads JSON cannot be asked, so without --yes it only gets the list.
    if is_empty || args.dry_run || (context.json && !args.yes) {
        return context.show(&found, |found| if is_empty { say("Nothing to prune.") } else { print(found) });
    }
    if !context.json {
        print(&found);
    }
    confirm("Go ahead?", args.yes)?;
    let request = PruneRequest {
        merged: found.merged.into_iter().map(|merged| merged.id).collect(),
        saved: found.saved.into_iter().map(|saved| saved.id).collect(),
    };
    context.show(&with_spinner("Pruning", || client.send::<Prune>(&[], &request))?, |gone| {
        let (merged, saved) = (
            count(gone.merged.len() as u64, "merged workspace"),
            count(gone.saved.len() as u64, "saved workspace"),
        );
        say(format_args!("Killed {merged}, and deleted {saved}."));
    })
}

fn print(found: &PrunableView) {
    if !found.merged.is_empty() {
        say(styled(BOLD, "Merged workspaces, to be killed:"));
        let mut table = Table::new(&["ID", "TITLE", "REPO", "BRANCH", ">SIZE"]);
        for merged in &found.merged {
            let cells =
                [&merged.title, folder_name(&merged.repo_root), &merged.branch, &size(merged.size_bytes)]
                    .map(Cell::from);
            table.row([Cell::new(DIM, short_id(&merged.id))].into_iter().chain(cells));
        }
        table.print();
    }
    if !found.saved.is_empty() {
        say(styled(BOLD, "Saved work, to be deleted for good:"));
        super::saved::print_table(&found.saved);
    }
}
