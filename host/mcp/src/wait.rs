//! The tool that waits for an agent, and brings back what it last said.

use std::time::{Duration, Instant};

use contracts::routes::{GetWorkspace, GetWorkspaceTurns};
use contracts::{EntryRole, Fault, Positive, RefusalCode, TurnsQuery, WorkspaceActivityView};
use grove_client::{Result, Wait};
use serde_json::{Value, json};

use crate::tool::{Call, Effect, Tool};
use crate::tools::{end_of, with_withheld};

/// Many clients give up on a call after a minute.
const USUAL_SECONDS: u64 = 50;
const LONGEST_SECONDS: u64 = 3600;
const RECONNECT: Duration = Duration::from_millis(500);
const REPLY_CHARACTERS: usize = 16_000;

pub(crate) fn tool() -> Tool {
    let timeout = format!("{USUAL_SECONDS} unless given, and at most {LONGEST_SECONDS}. 0 takes one look.");
    Tool::route::<GetWorkspace>("grove_wait_for_workspace", Effect::Reads)
        .says(
            "Wait until an agent has finished its turn, asks something or fails. Answers the workspace, the \
             agent's last reply, and an outcome: reached, stopped (it is not running) or timed_out (wait again).",
        )
        .with::<Option<Vec<String>>>("states", "Wait for one of these instead, such as working or paused.")
        .with::<Option<u32>>("timeout_seconds", &timeout)
        .runs(run)
}

fn run(call: &Call) -> Result<Value> {
    let states = call.get::<Option<Vec<String>>>("states")?.unwrap_or_default();
    for state in &states {
        Wait::known_state(state).map_err(|rule| Fault::new(rule).under("states"))?;
    }
    let seconds = call.get::<Option<u64>>("timeout_seconds")?.unwrap_or(USUAL_SECONDS);
    if seconds > LONGEST_SECONDS {
        return Err(Fault::new(format!("must be at most {LONGEST_SECONDS}")).under("timeout_seconds").into());
    }
    let row = follow(call, &states, Instant::now() + Duration::from_secs(seconds))?;
    let outcome = match Wait::of(&row, &states) {
        Wait::Reached => "reached",
        Wait::Stopped => "stopped",
        Wait::NotYet => "timed_out",
    };
    let (reply, withheld) = last_reply(call, &row).map(|reply| end_of(&reply, REPLY_CHARACTERS)).unzip();
    let answer = json!({ "outcome": outcome, "last_reply": reply, "workspace": row });
    Ok(with_withheld(answer, withheld.unwrap_or(0)))
}

/// The workspace as it was last seen, when the wait is over for whatever reason.
fn follow(call: &Call, states: &[String], deadline: Instant) -> Result<WorkspaceActivityView> {
    let id = call.workspace_id()?;
    let is_over = || Instant::now() >= deadline || (call.is_cancelled)();
    let gone = || RefusalCode::WorkspaceNotFound.because(format!("there is no workspace {id}"));
    let mut seen = None;
    loop {
        // The first look may take longer than the wait itself.
        let least = if seen.is_some() { RECONNECT } else { RECONNECT * 10 };
        let left = deadline.saturating_duration_since(Instant::now()).max(least);
        let changes = match call.client().and_then(|client| client.follow_fleet(Some(left))) {
            // A daemon that is just stopping is still found, and then refuses the connection.
            Err(refusal) if refusal.error == RefusalCode::DaemonUnreachable => None,
            changes => Some(changes?),
        };
        for fleet in changes.into_iter().flatten() {
            let mut rows = fleet?.projects.into_iter().flat_map(|project| project.workspaces);
            let row = rows.find(|row| row.state.id == id).ok_or_else(gone)?;
            if Wait::of(&row, states) != Wait::NotYet || is_over() {
                return Ok(row);
            }
            seen = Some(row);
        }
        if is_over() {
            return seen.ok_or_else(|| RefusalCode::DaemonUnreachable.because("the daemon did not answer"));
        }
        std::thread::sleep(RECONNECT);
    }
}

/// `None` also for an agent that keeps no transcript.
fn last_reply(call: &Call, row: &WorkspaceActivityView) -> Option<String> {
    let parameters = [&*row.state.id, &row.sessions.first()?.session.session_id];
    let query = TurnsQuery { last: Positive::new(1).ok(), ..TurnsQuery::default() };
    let turn = call.client().ok()?.get::<GetWorkspaceTurns>(&parameters, &query).ok()?.turns.pop()?;
    turn.entries.into_iter().rfind(|entry| entry.role == EntryRole::Assistant).map(|entry| entry.text)
}
