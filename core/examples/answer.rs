//! Answers calls natively, so that tests can compare the npm package with this crate.
//!
//! Each line of input is one call and each line of output its result. Payloads arrive as strings
//! of one character a byte, so that they can be invalid in every way.

use std::error::Error;
use std::io::{Write, stdin, stdout};

use contracts::follow::{apply_event, merge_turns};
use contracts::{Refusal, SessionDetailView, TurnsQuery, bounds, catalog};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "camelCase")]
enum Call {
    Validate {
        r#type: String,
        json: String,
    },
    /// Answers `"unlisted"` for a type that `decode_as` does not name.
    Decode {
        r#type: String,
        json: String,
    },
    ValidateQuery {
        r#type: String,
        query: String,
    },
    WindowTurns {
        json: String,
        window: TurnsQuery,
    },
    /// The daemon's way: decode, select, drop todos, encode.
    WindowTyped {
        json: String,
        window: TurnsQuery,
    },
    MergeTurns {
        held: Option<Value>,
        answer: Value,
        asked: TurnsQuery,
    },
    ApplyEvent {
        snapshot: Option<Value>,
        event: Value,
    },
}

fn main() -> Result<(), Box<dyn Error>> {
    let types = catalog::types();
    let shape = |name: &str| {
        let found = types.iter().find(|(known, _)| known == name);
        found.map(|(_, shape)| *shape).ok_or_else(|| format!("{name} is not a wire type"))
    };
    let bytes = |json: &str| json.chars().map(|byte| byte as u8).collect::<Vec<_>>();
    for line in stdin().lines() {
        let result = match serde_json::from_str(&line?)? {
            Call::Validate { r#type, json } => {
                json!(contracts::validate(shape(&r#type)?, &bytes(&json)).err())
            }
            Call::Decode { r#type, json } => decode_as(&r#type, &bytes(&json)),
            Call::ValidateQuery { r#type, query } => {
                json!(contracts::query_as_json(shape(&r#type)?, &query).err())
            }
            Call::WindowTurns { json, window } => either(contracts::window_turns(&bytes(&json), &window)),
            Call::WindowTyped { json, window } => either(window_typed(&bytes(&json), &window)),
            Call::MergeTurns { held, answer, asked } => merge_turns(held.as_ref(), &answer, &asked),
            Call::ApplyEvent { snapshot, event } => json!(apply_event(snapshot.as_ref(), &event)),
        };
        writeln!(stdout(), "{result}")?;
    }
    Ok(())
}

/// Every request with a rule or union in it, and views that between them use each kind of shape.
fn decode_as(name: &str, json: &[u8]) -> Value {
    macro_rules! among {
        ($($type:ident),*) => {
            match name {
                $(stringify!($type) => json!(contracts::decode::<contracts::$type>(json).err()),)*
                _ => json!("unlisted"),
            }
        };
    }
    among!(
        AttachInstructionView,
        AttachTicketRequest,
        CreateWorkspaceRequest,
        DashboardEvent,
        HookBody,
        QuestionAnswerRequest,
        SessionDetailView,
        UpdateWorkspaceRequest,
        UsageSeriesView
    )
}

fn either(outcome: Result<impl serde::Serialize, Refusal>) -> Value {
    outcome.map_or_else(|refusal| json!(refusal), |answer| json!(answer))
}

fn window_typed(json: &[u8], query: &TurnsQuery) -> Result<SessionDetailView, Refusal> {
    let window = bounds::TurnWindow::of(query)?;
    let whole: SessionDetailView = contracts::decode(json)?;
    let selection = window.select(whole.total_turns);
    let turns = (0..).zip(whole.turns).filter(|(index, _)| selection.turns.contains(index));
    let mut turns: Vec<_> = turns.map(|(_, turn)| turn).collect();
    bounds::drop_superseded_todos(&mut turns);
    let (first_turn_index, incremental) = (selection.turns.start, selection.incremental);
    Ok(SessionDetailView { turns, first_turn_index, incremental, ..whole })
}
