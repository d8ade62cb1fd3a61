//! What a workspace wants of a person, and whether that is news. It is pure.

use contracts::{AgentActivityState as State, WorkspaceActivityView, WorkspaceStatus as Status};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Need {
    #[default]
    Nothing,
    Waiting,
    Blocked,
    Error,
    Idle,
    Offline,
    Orphaned,
}

/// A need, placed by facts that read the same after a restart.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Moment {
    pub need: Need,
    /// Which prompt it follows.
    occasion: String,
    /// The agent's replies and tool calls so far, or without an agent, the time of the last verb.
    progress: u64,
    /// The words of the open question or permission request. It is not kept, since after a restart
    /// the same dialog is known from another source, under another id and perhaps in other words.
    #[serde(skip)]
    request: Option<String>,
}

impl Moment {
    pub fn of(row: &WorkspaceActivityView) -> Self {
        let own = row.sessions.first();
        let of_launch =
            |need| Self { need, progress: row.state.updated_at.micros().unsigned_abs(), ..Self::default() };
        let own = match (row.state.status, own) {
            (Status::Orphaned, _) => return of_launch(Need::Orphaned),
            (Status::Offline, Some(own)) if own.activity.state == State::Error => {
                return of_launch(Need::Error);
            }
            (Status::Offline, _) => return of_launch(Need::Offline),
            (Status::Active | Status::Idle | Status::Running, Some(own)) => own,
            _ => return Self::default(),
        };
        let activity = &own.activity;
        let has_more_to_do = row.queue.is_some() || row.fleet.as_ref().is_some_and(|fleet| fleet.active > 0);
        let need = match activity.state {
            // An agent that was given no prompt has finished nothing.
            State::Waiting if has_more_to_do || activity.human_turns == 0 => return Self::default(),
            State::Starting | State::Working | State::Unknown => return Self::default(),
            State::Waiting => Need::Waiting,
            State::Blocked => Need::Blocked,
            State::Error => Need::Error,
            State::Idle => Need::Idle,
        };
        let permission = activity.permission.as_ref().map(|request| &request.summary);
        Self {
            need,
            occasion: format!("{}:{}", own.session.session_id, activity.human_turns),
            progress: activity.assistant_replies + activity.tool_calls,
            request: activity.questions.first().map(|question| &question.prompt).or(permission).cloned(),
        }
    }

    /// `was_away` is whether the workspace may have been at work since `told`. Without that, more
    /// progress is only the transcript catching up.
    pub fn is_news_after(&self, told: &Self, was_away: bool) -> bool {
        let is_other_request =
            self.request.is_some() && told.request.is_some() && self.request != told.request;
        self.need != Need::Nothing
            && (self.need != told.need
                || self.occasion != told.occasion
                || is_other_request
                || (was_away && self.progress != told.progress))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moment(need: Need, turn: u8, progress: u64, request: Option<&str>) -> Moment {
        Moment { need, occasion: turn.to_string(), progress, request: request.map(String::from) }
    }

    #[test]
    fn one_event_is_news_once() {
        use Need::{Blocked, Nothing, Waiting};
        let (finished, asked) = (moment(Waiting, 1, 3, None), moment(Blocked, 1, 3, Some("a")));
        for (told, now, was_away, expected) in [
            (&finished, finished.clone(), true, false),
            (&finished, moment(Waiting, 1, 4, None), false, false),
            (&finished, moment(Waiting, 1, 4, None), true, true),
            (&finished, moment(Waiting, 2, 3, None), false, true),
            (&finished, moment(Nothing, 2, 9, None), true, false),
            (&asked, moment(Blocked, 1, 3, None), true, false),
            (&asked, moment(Blocked, 1, 3, Some("b")), false, true),
            (&asked, finished.clone(), false, true),
        ] {
            assert_eq!(now.is_news_after(told, was_away), expected, "{now:?} after {told:?}");
        }
    }
}
