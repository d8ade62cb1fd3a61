mod filters;
mod insights;
mod report;
mod spending;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use contracts::routes::{GetUsageProgress, RefreshUsage};
use contracts::{RefusalCode, UsageDimension, UsageRefreshBody, UsageSessionSort};
use grove_client::Client;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::format::count;
use crate::output::say;
use crate::{Context, Result};
pub(super) use filters::Moment;

const PROGRESS_EVERY: Duration = Duration::from_millis(80);

/// Show the tokens and cost of every Claude Code and Codex session on this machine.
///
/// Alone it shows the latest days, and the largest models and projects.
/// Cost is an estimate at list price. A model without a price is named, never counted as free.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    report: Option<Report>,
    #[command(flatten)]
    filters: filters::Filters,
    /// Print CSV, with exact figures.
    #[arg(long, global = true, help_heading = "Output")]
    csv: bool,
}

#[derive(clap::Subcommand)]
enum Report {
    /// By day.
    Daily,
    /// By month.
    Monthly,
    /// By session, each with its sub-agents.
    Sessions {
        /// recent, tokens, cost, duration or tool_failures.
        #[arg(long, default_value = "recent")]
        sort: UsageSessionSort,
    },
    /// By model.
    Models,
    /// By project. Worktrees count under their repo.
    Projects,
    /// By workspace.
    Workspaces,
    /// By the tickets attached to workspaces.
    Tickets,
    /// Signs of waste, such as retry loops and tools that keep failing.
    Findings,
    /// Time in shell commands, by program.
    Commands,
    /// How much of each subscription's allowance is used.
    Quotas,
    /// Bring the index up to date. Every report does this by itself.
    Backfill {
        /// Read every transcript again.
        #[arg(long)]
        force: bool,
    },
}

pub fn run(arguments: Args, context: &Context) -> Result<()> {
    if arguments.csv && context.json {
        return Err(RefusalCode::InvalidRequest.because("--csv and --json cannot be given together"));
    }
    let query = arguments.filters.query()?;
    let client = context.client()?;
    let asking = report::Asking { client: &client, query, context, csv: arguments.csv };
    if arguments.report.is_none() && !arguments.csv && !context.json {
        return asking.overview();
    }
    match arguments.report.unwrap_or(Report::Daily) {
        Report::Daily => asking.breakdown(UsageDimension::Day),
        Report::Monthly => asking.breakdown(UsageDimension::Month),
        Report::Models => asking.breakdown(UsageDimension::Model),
        Report::Projects => asking.breakdown(UsageDimension::Project),
        Report::Workspaces => asking.breakdown(UsageDimension::Workspace),
        Report::Tickets => asking.breakdown(UsageDimension::Ticket),
        Report::Sessions { sort } => asking.sessions(sort),
        Report::Findings => asking.findings(),
        Report::Commands => asking.commands(),
        Report::Quotas => asking.quotas(),
        Report::Backfill { force } => {
            let done =
                with_progress(&client, || client.send::<RefreshUsage>(&[], &UsageRefreshBody { force }))?;
            let sessions = done.coverage.sources.iter().map(|source| source.session_count).sum();
            context.show(&done, |_| say(format_args!("The index holds {}.", count(sessions, "session"))))
        }
    }
}

/// Shows a bar on a terminal while `work` waits for the daemon to read transcripts.
pub(super) fn with_progress<T>(client: &Client, work: impl FnOnce() -> T) -> T {
    let style =
        ProgressStyle::with_template("Reading transcripts {bar:30} {decimal_bytes} of {decimal_total_bytes}");
    let bar = ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_finish(ProgressFinish::AndClear);
    if bar.is_hidden() {
        return work();
    }
    let (working, ended) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(PROGRESS_EVERY) == Err(RecvTimeoutError::Timeout) {
                let progress = client.get::<GetUsageProgress>(&[], &()).ok();
                if let Some(progress) = progress.filter(|progress| progress.total_bytes > 0) {
                    bar.set_length(progress.total_bytes);
                    bar.set_position(progress.done_bytes);
                }
            }
        });
        let result = work();
        drop(working);
        result
    })
}
