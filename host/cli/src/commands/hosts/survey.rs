//! `grove ls --all-hosts`.

use std::time::{Duration, Instant};

use contracts::routes::GetActivity;
use contracts::{DashboardSnapshotView, RefusalCode};
use grove_engine::Context as _;
use grove_engine::process::Run;
use serde_json::json;

use crate::commands::fleet::{fleet_lines, rows};
use crate::output::{self, BOLD, DIM, RED, one_line, say, styled};
use crate::remote::link::{CONTROL, Link, State};
use crate::remote::ssh::Errand;
use crate::remote::{Host, LOCAL};
use crate::{Context, Result};

/// For a first connection, and again for an answer over one that may have died unnoticed.
pub const PATIENCE: Duration = Duration::from_secs(3);

pub fn run(context: &Context) -> Result<()> {
    let others = Host::all(&context.dirs)?;
    let hosts: Vec<_> = std::iter::once(None).chain(others.iter().map(Some)).collect();
    let name = |host: Option<&Host>| host.map_or(LOCAL, |host| &host.name).to_owned();
    let is_table = output::is_terminal() && !context.json;
    let fleets = at_once(&hosts, |host| {
        let fleet = match host {
            Some(host) => fleet_of(host, context),
            None => context.client().and_then(|client| client.get::<GetActivity>(&[], &())),
        };
        // Each is printed as it comes, so that a slow host holds no other back.
        if is_table {
            say(section(&name(*host), &fleet));
        }
        let (fleet, error) = (fleet.as_ref().ok(), fleet.as_ref().err().map(|refusal| &refusal.message));
        let workspaces = fleet.map(|fleet| rows(fleet).map(|row| &row.state).collect::<Vec<_>>());
        json!({ "host": name(*host), "error": error, "workspaces": workspaces })
    });
    if !is_table {
        output::json(&fleets);
    }
    Ok(())
}

/// Does `work` for each item, all at the same time. The answers keep the items' order.
pub fn at_once<T: Sync, A: Send>(items: &[T], work: impl Fn(&T) -> A + Sync) -> Vec<A> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = items.iter().map(|item| scope.spawn(|| work(item))).collect();
        let answers = threads.into_iter().map(|thread| thread.join());
        answers.map(|answer| answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

fn section(name: &str, fleet: &Result<DashboardSnapshotView>) -> String {
    let name = styled(BOLD, name);
    match fleet {
        Err(refusal) => format!("{name}  {}  {}\n", styled(RED, "down"), one_line(&refusal.message)),
        Ok(fleet) if fleet.total_workspaces == 0 => format!("{name}  {}\n", styled(DIM, "no workspaces")),
        Ok(fleet) => format!("{name}\n{}\n", fleet_lines(fleet).join("\n")),
    }
}

fn fleet_of(host: &Host, context: &Context) -> Result<DashboardSnapshotView> {
    let down = |reason: String| RefusalCode::DaemonUnreachable.because(reason);
    let link = Link::to(&context.dirs, host);
    match link.open(PATIENCE)? {
        State::Up { .. } => {}
        State::Connecting => return Err(down("still connecting".into())),
        State::Down { reason } => return Err(down(reason)),
    }
    let flags = ["-Tax", "-S", CONTROL, "-o", "ControlMaster=no", "-o", "BatchMode=yes"];
    let arguments = host.ssh_arguments(&flags, &Errand::new(&["fleet", "--json"]))?;
    let started = Instant::now();
    let output = Run::new("ssh").dir(&link.folder).args(arguments).deadline(PATIENCE).output();
    let output = output.map_err(|refusal| {
        if started.elapsed() < PATIENCE { refusal } else { down("it did not answer in time".into()) }
    })?;
    if !output.status.success() {
        return Err(down(host.explain(output.status, &output.stderr)));
    }
    serde_json::from_slice(&output.stdout).cannot("read its answer")
}
