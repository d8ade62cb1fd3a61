//! Values as people read them.

use std::time::Duration;

use anstyle::Style;
use contracts::{
    AgentActivityState as State, Timestamp, WorkspaceActivityView, WorkspaceStateView, WorkspaceStatus,
};

use crate::output::{CYAN, DIM, GREEN, RED, YELLOW, one_line};

pub fn short_id(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

/// `"Fix the cart" (1a2b3c4d)`.
pub fn name(workspace: &WorkspaceStateView) -> String {
    format!("\"{}\" ({})", one_line(&workspace.title), short_id(&workspace.id))
}

/// The last part of a path.
pub fn folder_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn ago(then: Timestamp) -> String {
    match (grove_engine::clock::now().seconds() - then.seconds()).max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn size(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Reads `90`, `90s`, `5m`, `2h`, `1d` or `1w`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86_400.0), ('w', 604_800.0)];
    let in_unit = units.into_iter().find_map(|(unit, seconds)| Some((text.strip_suffix(unit)?, seconds)));
    let (number, seconds) = in_unit.unwrap_or((text, 1.0));
    let duration =
        number.parse::<f64>().ok().and_then(|number| Duration::try_from_secs_f64(number * seconds).ok());
    duration.ok_or_else(|| "expected a time such as 90s, 5m or 2h".into())
}

/// The agent's state while it runs, and otherwise the workspace's.
pub fn state(row: &WorkspaceActivityView) -> (Style, &'static str) {
    let is_live = matches!(row.state.status, WorkspaceStatus::Active | WorkspaceStatus::Idle);
    let agent =
        row.sessions.first().map(|own| own.activity.state).filter(|state| is_live || *state == State::Error);
    let style = match (agent, row.state.status) {
        (Some(State::Blocked), _) => YELLOW.bold(),
        (Some(State::Error), _) | (None, WorkspaceStatus::Error | WorkspaceStatus::Orphaned) => RED,
        (Some(State::Waiting), _) => CYAN,
        (Some(State::Working), _) | (None, WorkspaceStatus::Active) => GREEN,
        _ => DIM,
    };
    (style, agent.map_or(row.state.status.as_str(), State::as_str))
}

/// What the agent wants, or else what it is doing.
pub fn headline(row: &WorkspaceActivityView) -> String {
    let activity = row.sessions.first().map(|own| &own.activity);
    let wanted = activity.and_then(|activity| {
        let permission = activity
            .permission
            .as_ref()
            .map(|request| format!("Allow {}? {}", request.tool, request.summary));
        let dialog = activity
            .evidence
            .as_ref()
            .filter(|_| activity.state == State::Blocked)
            .map(|evidence| evidence.reason.clone());
        permission
            .or(activity.questions.first().map(|question| question.prompt.clone()))
            .or(activity.error_detail.clone())
            .or(dialog)
    });
    let phase = || {
        row.phase.as_ref().map(|phase| {
            [phase.phase.as_str()].into_iter().chain(phase.note.as_deref()).collect::<Vec<_>>().join(": ")
        })
    };
    (row.state.error_detail.clone())
        .or(wanted)
        .or_else(phase)
        .or_else(|| activity?.current_task.clone())
        .unwrap_or_default()
}

/// Such as `+12 -3 ↑2 ↓1`.
pub fn changes(row: &WorkspaceActivityView) -> String {
    if row.git_error.is_some() {
        return "unknown".into();
    }
    let figures =
        [("+", row.diff_added), ("-", row.diff_removed), ("↑", row.base_ahead), ("↓", row.base_behind)];
    let shown =
        figures.iter().filter(|(_, figure)| *figure > 0).map(|(sign, figure)| format!("{sign}{figure}"));
    shown.collect::<Vec<_>>().join(" ")
}

/// Cents, or nothing where the cost is unknown.
pub fn cost(money: Option<&contracts::MoneyView>) -> String {
    let amount = money.and_then(|money| Some((money.amount.parse::<f64>().ok()?, money.currency.as_str())));
    match amount {
        Some((amount, "USD")) if amount > 0.0 && amount < 0.005 => "<$0.01".into(),
        Some((amount, "USD")) => format!("${amount:.2}"),
        Some((amount, currency)) => format!("{amount:.2} {currency}"),
        None => String::new(),
    }
}
