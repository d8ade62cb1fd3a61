//! What a follower does with each answer and event.
//!
//! The rules work on any JSON [`Tree`], not on the wire's structs, so unknown fields survive, and
//! in JavaScript whatever did not change keeps its identity. No input is modified.

use serde_json::Value;

use crate::{EntryRole, EventKind, TurnsQuery};

/// A JSON value. Asking one for what it does not have gives null, nothing or no items.
pub trait Tree: Clone + From<bool> + From<u32> {
    fn null() -> Self;
    fn list(items: Vec<Self>) -> Self;
    fn at(&self, path: &[&str]) -> Self;
    fn items(&self, key: &str) -> Vec<Self>;
    fn text(&self) -> Option<String>;
    fn number(&self) -> Option<f64>;
    fn is_true(&self) -> bool;
    fn is_object(&self) -> bool;
    /// A copy with `key` set, or left out when given `None`.
    #[must_use]
    fn with(self, key: &str, value: Option<Self>) -> Self;
}

/// The turns to hold once `answer` has come in reply to `asked`.
///
/// The result reads like a whole answer: not incremental, and with one current todo list. An
/// increment that does not join on to `held` stands alone, and such a page is ignored.
pub fn merge_turns<T: Tree>(held: Option<&T>, answer: &T, asked: &TurnsQuery) -> T {
    match held {
        Some(held) if asked.before_turn.is_some() => prepend(held, answer).unwrap_or_else(|| held.clone()),
        _ if !answer.at(&["incremental"]).is_true() => answer.clone(),
        _ => (held.and_then(|held| append(held, answer)))
            .unwrap_or_else(|| standing_alone(answer))
            .with("incremental", Some(false.into())),
    }
}

/// The query that brings `held` up to date with the fewest bytes.
pub fn next_turns_query<T: Tree>(held: &T) -> TurnsQuery {
    let newest = first_turn(held).saturating_add(held.items("turns").len().saturating_sub(1));
    TurnsQuery {
        after_turn: Some(newest as u64),
        since: held.at(&["revision"]).text(),
        ..TurnsQuery::default()
    }
}

fn append<T: Tree>(held: &T, answer: &T) -> Option<T> {
    let (mut turns, mut news) = (held.items("turns"), answer.items("turns"));
    let kept = first_turn(answer).checked_sub(first_turn(held)).filter(|kept| *kept <= turns.len())?;
    let has_todo = newest_todo(&news).is_some();
    let resumed = match news.first().and_then(first_entry) {
        Some(count) => {
            let turn = turns.get(kept).filter(|turn| first_entry(*turn).is_none())?;
            Some(with_list(turn.clone(), "entries", turn.items("entries").get(..count)?.to_vec()))
        }
        None => None,
    };
    turns.truncate(kept);
    turns.extend(resumed);
    if has_todo {
        supersede_todo(&mut turns);
    }
    let resumed = turns.split_off(kept);
    if let Some(rest) = news.first_mut() {
        let entries = resumed.iter().chain([&*rest]).flat_map(|part| part.items("entries")).collect();
        *rest = with_list(rest.clone(), "entries", entries).with("first_entry_index", None);
    }
    turns.append(&mut news);
    Some(
        with_list(answer.clone(), "turns", turns)
            .with("first_turn_index", Some(held.at(&["first_turn_index"]))),
    )
}

/// A first turn whose start is missing is left out. If it is the only one, the revision goes
/// instead, so that the next answer resends it whole.
fn standing_alone<T: Tree>(answer: &T) -> T {
    match answer.items("turns").split_first() {
        Some((first, [])) if first_entry(first).is_some() => answer.clone().with("revision", Some(T::null())),
        Some((first, rest)) if first_entry(first).is_some() => {
            let index = T::from((first_turn(answer) as u32).saturating_add(1));
            with_list(answer.clone(), "turns", rest.to_vec()).with("first_turn_index", Some(index))
        }
        _ => answer.clone(),
    }
}

/// The totals and revision stay those of `held`, because they describe its newest turn.
fn prepend<T: Tree>(held: &T, page: &T) -> Option<T> {
    let missing = first_turn(held).checked_sub(first_turn(page)).filter(|missing| *missing > 0)?;
    let mut turns = page.items("turns").get(..missing)?.to_vec();
    let mut newer = held.items("turns");
    if newest_todo(&newer).is_some() {
        supersede_todo(&mut turns);
    }
    turns.append(&mut newer);
    Some(
        with_list(held.clone(), "turns", turns)
            .with("first_turn_index", Some(page.at(&["first_turn_index"]))),
    )
}

/// The turn and entry of the last todo entry.
fn newest_todo<T: Tree>(turns: &[T]) -> Option<(usize, usize)> {
    let is_todo = |entry: &T| says(entry, &["role"], EntryRole::Todo.as_str());
    let mut turns = turns.iter().enumerate().rev();
    turns.find_map(|(index, turn)| Some((index, turn.items("entries").iter().rposition(is_todo)?)))
}

/// Only the newest can hold a list, since every answer and every merge empties the others.
fn supersede_todo<T: Tree>(turns: &mut [T]) -> Option<()> {
    let (turn, entry) = newest_todo(turns)?;
    let turn = turns.get_mut(turn)?;
    let mut entries = turn.items("entries");
    let entry = entries.get_mut(entry).filter(|entry| entry.at(&["todo"]).is_object())?;
    *entry = entry.clone().with("todo", Some(T::null()));
    *turn = with_list(turn.clone(), "entries", entries);
    Some(())
}

/// The fleet after `event`. There is none until the first snapshot has come.
pub fn apply_event<T: Tree>(snapshot: Option<&T>, event: &T) -> Option<T> {
    changed_by(snapshot, event).or_else(|| snapshot.cloned())
}

fn changed_by<T: Tree>(snapshot: Option<&T>, event: &T) -> Option<T> {
    match event.at(&["kind"]).text()?.parse().ok()? {
        EventKind::Snapshot => Some(event.at(&["snapshot"])).filter(T::is_object),
        EventKind::SessionActivity => {
            let row = Some(event.at(&["workspace"])).filter(T::is_object)?;
            place_row(snapshot?, &row.at(&["state", "id"]).text()?, Some(row))
        }
        EventKind::WorkspaceChanged if says(event, &["detail", "event"], "killed") => {
            place_row(snapshot?, &event.at(&["workspace_id"]).text()?, None)
        }
        EventKind::WorkspaceChanged | EventKind::PaneSnapshot | EventKind::Heartbeat => None,
    }
}

/// Replaces, adds or removes one workspace's row, and counts again.
fn place_row<T: Tree>(snapshot: &T, id: &str, row: Option<T>) -> Option<T> {
    let mut groups = snapshot.items("projects");
    let mut rows: Vec<_> = groups.iter().map(|group| group.items("workspaces")).collect();
    let place = rows.iter().enumerate().find_map(|(group, rows)| {
        Some((group, rows.iter().position(|row| says(row, &["state", "id"], id))?))
    });
    let (group, replaced) = match place {
        Some((group, index)) => (group, index..index + 1),
        None => {
            let state = row.as_ref()?.at(&["state"]);
            let cwd = state.at(&["project_cwd"]).text().or_else(|| state.at(&["repo_root"]).text())?;
            let group = groups.iter().position(|group| says(group, &["cwd"], &cwd))?;
            let end = rows.get(group)?.len();
            (group, end..end)
        }
    };
    let (group, own_rows) = (groups.get_mut(group)?, rows.get_mut(group)?);
    own_rows.splice(replaced, row);
    *group = with_list(group.clone(), "workspaces", own_rows.clone());

    let total = rows.iter().flatten().count();
    let waiting = rows.iter().flatten().filter(|row| row.at(&["needs_attention"]).is_true()).count();
    let snapshot = with_list(snapshot.clone(), "projects", groups);
    let count = |count: usize| Some(T::from(count as u32));
    Some(snapshot.with("total_workspaces", count(total)).with("needs_attention", count(waiting)))
}

fn first_turn<T: Tree>(session: &T) -> usize {
    session.at(&["first_turn_index"]).number().unwrap_or_default() as usize
}

/// How many entries a turn leaves out at its start, unless it is whole.
fn first_entry<T: Tree>(turn: &T) -> Option<usize> {
    Some(turn.at(&["first_entry_index"]).number()? as usize).filter(|count| *count > 0)
}

fn says<T: Tree>(tree: &T, path: &[&str], word: &str) -> bool {
    tree.at(path).text().is_some_and(|text| text == word)
}

fn with_list<T: Tree>(tree: T, key: &str, items: Vec<T>) -> T {
    tree.with(key, Some(T::list(items)))
}

impl Tree for Value {
    fn null() -> Self {
        Self::Null
    }

    fn list(items: Vec<Self>) -> Self {
        Self::Array(items)
    }

    fn at(&self, path: &[&str]) -> Self {
        path.iter().try_fold(self, |tree, key| tree.get(key)).cloned().unwrap_or_default()
    }

    fn items(&self, key: &str) -> Vec<Self> {
        self.get(key).and_then(Self::as_array).cloned().unwrap_or_default()
    }

    fn text(&self) -> Option<String> {
        self.as_str().map(String::from)
    }

    fn number(&self) -> Option<f64> {
        self.as_f64()
    }

    fn is_true(&self) -> bool {
        *self == true
    }

    fn is_object(&self) -> bool {
        self.as_object().is_some()
    }

    fn with(mut self, key: &str, value: Option<Self>) -> Self {
        if let Some(members) = self.as_object_mut() {
            match value {
                Some(value) => members.insert(key.into(), value),
                None => members.remove(key),
            };
        }
        self
    }
}
