use contracts::routes::{GetConflicts, ListWorkspaces};
use contracts::{ConflictsView, OptionalRepoQuery, WorkspaceId, WorkspaceStateView, WorkspacesQuery};

use crate::format::name;
use crate::output::{BOLD, RED, YELLOW, one_line, say, styled, with_spinner};
use crate::{Context, Result, select};

const PATHS_SHOWN: usize = 10;

/// Show which workspaces would conflict with each other or with their base, uncommitted work included.
#[derive(clap::Args)]
pub struct Args {
    /// Every repo, not only the one that you are in.
    #[arg(short, long)]
    all: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.client()?;
    let workspaces = client.get::<ListWorkspaces>(&[], &WorkspacesQuery::default())?;
    let repo = select::current_repo(workspaces.iter()).filter(|_| !args.all);
    let is_unused = |repo: &String| workspaces.iter().all(|workspace| workspace.repo_root != *repo);
    let forecast = match repo {
        Some(repo) if is_unused(&repo) => ConflictsView::default(),
        repo => {
            with_spinner("Trying merges", || client.get::<GetConflicts>(&[], &OptionalRepoQuery { repo }))?
        }
    };
    context.show(&forecast, |forecast| print(forecast, &workspaces))
}

fn print(forecast: &ConflictsView, workspaces: &[WorkspaceStateView]) {
    let find = |id: &WorkspaceId| workspaces.iter().find(|workspace| workspace.id == *id);
    let named = |id: &WorkspaceId| find(id).map_or(id.to_string(), name);
    for conflict in &forecast.against_base {
        let base = find(&conflict.workspace_id).and_then(|workspace| workspace.base_target.as_deref());
        print_conflict(
            &named(&conflict.workspace_id),
            &one_line(base.unwrap_or("its base")),
            &conflict.paths,
        );
    }
    for pair in &forecast.pairs {
        print_conflict(&named(&pair.a), &named(&pair.b), &pair.paths);
    }
    if forecast.against_base.is_empty() && forecast.pairs.is_empty() {
        say(if forecast.unjudged.is_empty() {
            "No conflicts."
        } else {
            "No conflicts in what could be judged."
        });
    }
    for gap in &forecast.unjudged {
        say(format_args!(
            "{} {}: {}",
            styled(YELLOW, "Not fully judged:"),
            named(&gap.workspace_id),
            one_line(&gap.reason)
        ));
    }
    if !forecast.landing_order.is_empty() {
        say(format_args!("\n{}", styled(BOLD, "These can land, in this order:")));
    }
    for (number, id) in (1..).zip(&forecast.landing_order) {
        say(format_args!("{number:>3}. {}", named(id)));
    }
}

fn print_conflict(one: &str, other: &str, paths: &[String]) {
    say(format_args!("{one} {} {other}", styled(RED, "conflicts with")));
    paths.iter().take(PATHS_SHOWN).for_each(|path| say(format_args!("  {}", one_line(path))));
    if paths.len() > PATHS_SHOWN {
        say(format_args!("  and {} more, which --json lists", paths.len() - PATHS_SHOWN));
    }
}
