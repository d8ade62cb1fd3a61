//! The three ways to bound a response. Each states what it withheld.
//!
//! | The client | Instrument | What it is told |
//! |---|---|---|
//! | follows something that grows | [`TurnWindow`] | first index, total, `incremental` |
//! | scrolls forward | [`Page`] | `next_cursor` |
//! | reads the head of a ranking | [`Head`] | `total` |

use std::ops::Range;

use crate::{EntryRole, Fault, Refusal, RefusalCode, SessionTurnView, TurnsQuery};

/// Which turns a client asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnWindow {
    /// The newest `last` turns below index `before`. Either may be absent.
    Tail { last: Option<u64>, before: Option<u64> },
    /// This turn and all later ones. It is inclusive because the newest turn keeps growing.
    From(u64),
}

/// The turns that answer a [`TurnWindow`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TurnSelection {
    pub turns: Range<u64>,
    pub incremental: bool,
}

impl TurnWindow {
    pub const WHOLE: Self = Self::Tail { last: None, before: None };

    pub fn of(query: &TurnsQuery) -> Result<Self, Refusal> {
        let refuse = |message| Err(RefusalCode::InvalidTurnWindow.because(message));
        match (query.after_turn, query.last, query.before_turn) {
            (Some(_), Some(_), _) => refuse("after_turn: must not be given together with last"),
            (Some(_), _, Some(_)) => refuse("after_turn: must not be given together with before_turn"),
            (Some(turn), None, None) => Ok(Self::From(turn)),
            (None, ..) if query.since.is_some() => refuse("since: must be given together with after_turn"),
            (None, last, before) => Ok(Self::Tail { last: last.map(|last| last.get()), before }),
        }
    }

    /// A cursor beyond the end cannot be honoured, so it gets the whole session.
    pub fn select(self, total_turns: u64) -> TurnSelection {
        match self {
            Self::From(turn) if turn <= total_turns => {
                TurnSelection { turns: turn..total_turns, incremental: true }
            }
            Self::From(_) => Self::WHOLE.select(total_turns),
            Self::Tail { last, before } => {
                let end = before.map_or(total_turns, |before| before.min(total_turns));
                TurnSelection {
                    turns: last.map_or(0, |last| end.saturating_sub(last))..end,
                    incremental: false,
                }
            }
        }
    }
}

/// Empties every todo list but the last. Each write replaces the whole list, so nothing is lost,
/// and the entries stay, so no position moves.
pub fn drop_superseded_todos(turns: &mut [SessionTurnView]) {
    let entries = turns.iter_mut().flat_map(|turn| &mut turn.entries);
    for entry in entries.filter(|entry| entry.role == EntryRole::Todo).rev().skip(1) {
        entry.todo = None;
    }
}

/// The first rows of a list, and how many there were.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Head<T> {
    pub rows: Vec<T>,
    pub total: u64,
}

impl<T> Head<T> {
    pub fn of(rows: impl ExactSizeIterator<Item = T>, limit: u64) -> Self {
        let total = rows.len() as u64;
        Self { rows: rows.take(usize::try_from(limit).unwrap_or(usize::MAX)).collect(), total }
    }

    pub fn is_truncated(&self) -> bool {
        self.total > self.rows.len() as u64
    }
}

/// One page of a list sorted by descending rank, then ascending id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Page<'a, T> {
    pub rows: &'a [T],
    pub next_cursor: Option<String>,
    pub total: u64,
}

impl<'a, T> Page<'a, T> {
    /// A cursor names the last row sent, not an offset, so rows added meanwhile repeat nothing.
    /// `order` names the sort; a cursor from another one is refused.
    pub fn of(
        sorted: &'a [T],
        order: &str,
        key: impl Fn(&T) -> (i64, &str),
        cursor: Option<&str>,
        limit: u64,
    ) -> Result<Self, Refusal> {
        let start = match cursor {
            None => 0,
            Some(cursor) => {
                let (rank, id) = read_cursor(cursor, order).ok_or_else(|| {
                    Fault::new("is not a next_cursor from this list and sort; start again without it")
                        .under("cursor")
                })?;
                sorted.partition_point(|row| {
                    let (row_rank, row_id) = key(row);
                    row_rank > rank || (row_rank == rank && row_id <= id)
                })
            }
        };
        let rest = sorted.get(start..).unwrap_or_default();
        let rows = usize::try_from(limit).ok().and_then(|limit| rest.get(..limit)).unwrap_or(rest);
        let last = rows.last().filter(|_| rows.len() < rest.len());
        let next_cursor = last.map(key).map(|(rank, id)| format!("{order}~{rank}~{id}"));
        Ok(Self { rows, next_cursor, total: sorted.len() as u64 })
    }
}

fn read_cursor<'a>(cursor: &'a str, order: &str) -> Option<(i64, &'a str)> {
    let (rank, id) = cursor.strip_prefix(order)?.strip_prefix('~')?.split_once('~')?;
    Some((rank.parse().ok()?, id))
}
