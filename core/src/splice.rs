//! Windows a `SessionDetailView` that is already JSON text.
//!
//! The validator reports where things are as it checks, and the answer is cut from the input. So
//! nothing is decoded, and fields that this release does not know pass through.

use std::ops::Range;

use crate::bounds::TurnWindow;
use crate::check::{Member, Watcher, check_watched};
use crate::leaf::{integer_at, raw_at, text_at};
use crate::shape::Object;
use crate::{EntryRole, Fault, Refusal, SessionDetailView, TurnsQuery, Wire};

/// Validates `json`, keeps the turns that `query` asks for, and empties superseded todo lists.
///
/// The input may itself be a window, and applying the same query again changes nothing.
pub fn window_turns(json: &[u8], query: &TurnsQuery) -> Result<String, Refusal> {
    let window = TurnWindow::of(query)?;
    let layout: Layout = check_watched(crate::decode::text(json)?, SessionDetailView::SHAPE)?;

    let count = |field| integer_at(field).unwrap_or_default().unsigned_abs();
    let (first, total) = (count(layout.first_turn_index), count(layout.total_turns));
    let held = first..first + layout.turns.len() as u64;
    if held.end > total {
        let rule = "must be at least first_turn_index plus the number of turns";
        return Err(Fault::new(rule).under("total_turns").into());
    }
    // Only the daemon can read a revision. It may have started the follower over, or gone back to
    // an earlier turn that changed, so its choice stands.
    let window = match query.since {
        Some(_) if layout.incremental.starts_with("true") => TurnWindow::From(first),
        Some(_) => TurnWindow::WHOLE,
        None => window,
    };
    let wanted = window.select(total);
    let start = wanted.turns.start.clamp(held.start, held.end);
    let end = wanted.turns.end.clamp(start, held.end);
    let kept = (start - first) as usize..(end - first) as usize;
    let continues = wanted.incremental && start == wanted.turns.start;
    let incremental = continues || (layout.starts_mid_turn && kept.contains(&0));

    let start = start.to_string();
    let mut edits = vec![
        (layout.span(layout.first_turn_index), start.as_str()),
        (layout.span(layout.incremental), if incremental { "true" } else { "false" }),
    ];
    edits.extend(layout.outside(&kept).map(|span| (span, "")));
    edits.extend(layout.superseded_todos(&kept).map(|span| (span, "null")));
    Ok(splice(layout.json, edits))
}

fn splice(text: &str, mut edits: Vec<(Range<usize>, &str)>) -> String {
    edits.sort_unstable_by_key(|(span, _)| (span.start, span.end));
    let removed: usize = edits.iter().map(|(span, _)| span.len()).sum();
    let added: usize = edits.iter().map(|(_, replacement)| replacement.len()).sum();
    let mut spliced = String::with_capacity(text.len().saturating_sub(removed) + added);
    let mut copied = 0;
    for (span, replacement) in edits {
        spliced.push_str(text.get(copied..span.start).unwrap_or_default());
        spliced.push_str(replacement);
        copied = span.end;
    }
    spliced.push_str(text.get(copied..).unwrap_or_default());
    spliced
}

/// Where things are in a session's text. A field is held as the input from its value on.
#[derive(Default)]
struct Layout<'j> {
    json: &'j str,
    total_turns: &'j str,
    first_turn_index: &'j str,
    incremental: &'j str,
    /// The offset of each turn's opening brace.
    turns: Vec<usize>,
    /// The offset of the first key after the turns, unless they come last.
    after_turns: Option<usize>,
    starts_mid_turn: bool,
    /// The todo entries, then the entry being read, whatever its role.
    entries: Vec<Entry<'j>>,
}

#[derive(Default)]
struct Entry<'j> {
    turn: usize,
    is_todo: bool,
    todo: Option<&'j str>,
}

impl<'j> Watcher<'j> for Layout<'j> {
    fn start(json: &'j str) -> Self {
        Self { json, ..Self::default() }
    }

    fn enters(&mut self, object: &Object) -> bool {
        if object.name == "DigestEntryView" {
            self.entries.pop_if(|entry| !entry.is_todo);
            self.entries.push(Entry { turn: self.turns.len().saturating_sub(1), ..Entry::default() });
        }
        matches!(object.name, "DigestEntryView" | "SessionTurnView" | "SessionDetailView")
    }

    fn member(&mut self, object: &Object, Member { name, is_first, start, value }: Member<'j>) {
        match object.name {
            "DigestEntryView" => match (name, self.entries.last_mut()) {
                ("role", Some(entry)) => entry.is_todo = text_at(value) == EntryRole::Todo.as_str(),
                ("todo", Some(entry)) => entry.todo = Some(value),
                _ => {}
            },
            "SessionTurnView" => {
                if is_first {
                    self.turns.push(self.last_before(start, '{'));
                }
                if name == "first_entry_index" && self.turns.len() == 1 {
                    self.starts_mid_turn = !value.starts_with("null");
                }
            }
            _ => {
                if !self.turns.is_empty() {
                    self.after_turns.get_or_insert(start);
                }
                match name {
                    "total_turns" => self.total_turns = value,
                    "first_turn_index" => self.first_turn_index = value,
                    "incremental" => self.incremental = value,
                    _ => {}
                }
            }
        }
    }
}

impl Layout<'_> {
    fn span(&self, field: &str) -> Range<usize> {
        let start = self.json.len() - field.len();
        start..start + raw_at(field).len()
    }

    fn last_before(&self, offset: usize, mark: char) -> usize {
        self.json.get(..offset).and_then(|before| before.rfind(mark)).unwrap_or_default()
    }

    /// The text before and after the kept turns, within the list's brackets.
    fn outside(&self, kept: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let spans = self.turns.first().map(|&first| {
            let bracket = self.last_before(self.after_turns.unwrap_or(self.json.len()), ']');
            match (self.turns.get(kept.start).filter(|_| !kept.is_empty()), self.turns.get(kept.end)) {
                (Some(&start), Some(&next)) => [first..start, self.last_before(next, ',')..bracket],
                (Some(&start), None) => [first..start, bracket..bracket],
                (None, _) => [first..bracket, bracket..bracket],
            }
        });
        spans.into_iter().flatten()
    }

    fn superseded_todos(&self, kept: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let todos = self.entries.iter().filter(|entry| entry.is_todo && kept.contains(&entry.turn));
        todos.rev().skip(1).filter_map(|entry| Some(self.span(entry.todo?)))
    }
}
