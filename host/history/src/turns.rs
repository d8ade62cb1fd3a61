//! A window of a session's turns, written out a piece at a time.

use std::io;
use std::ops::Range;

use contracts::bounds::{TurnSelection, TurnWindow};
use contracts::{CatalogTurnsQuery, Refusal, RefusalCode, SessionDetailView, TurnsQuery};
use grove_transcripts::Renderer;
use serde::Serialize;

use crate::catalog::Brief;
use crate::files::{Log, LogFile, Role, SharedLog};
use crate::{History, WorkspaceLink};

/// The log is locked while one piece is written.
const PIECE_BYTES: usize = 256 << 10;

/// The JSON of a `SessionDetailView`, in pieces, so that no answer has to fit in memory.
pub struct Turns {
    /// Equal for equal answers.
    pub identity: u64,
    log: SharedLog,
    numbering: (u64, u64),
    /// The text before and after the next thing to be written.
    opening: Vec<u8>,
    closing: Option<Vec<u8>>,
    turns: Range<usize>,
    first_entry: Option<usize>,
    open_turn: Option<OpenTurn>,
    last_todo: Option<(usize, usize)>,
}

struct OpenTurn {
    entries: Range<usize>,
    closing: Vec<u8>,
}

impl History {
    /// The turns of one of a workspace's sessions or sub-agent threads.
    pub fn workspace_turns(
        &self,
        link: &WorkspaceLink,
        session_id: &str,
        query: &TurnsQuery,
    ) -> Result<Turns, Refusal> {
        let window = TurnWindow::of(query)?;
        let files = self.files_of(link);
        let owned = |id: &str| {
            files.iter().find(|file| file.role != Role::SideRequests && file.id == id && link.owns(file))
        };
        let by_parent =
            || files.iter().find(|file| file.id == session_id && owned(&file.session_id).is_some());
        let file =
            owned(session_id).or_else(by_parent).ok_or_else(|| not_found(session_id, "in this workspace"))?;
        self.answer(file, Some(link), window, query.since.as_deref())
    }

    /// The turns of any session or sub-agent thread, named as the catalog names it.
    pub fn turns(&self, session_id: &str, query: &CatalogTurnsQuery) -> Result<Turns, Refusal> {
        let window = TurnsQuery { last: query.last, before_turn: query.before_turn, ..TurnsQuery::default() };
        let files = self.files();
        let file = files.iter().find(|file| {
            (file.id == session_id && file.role != Role::SideRequests)
                && file.root.kind.as_str() == query.kind
                && file.header.cwd.as_deref().unwrap_or_default() == query.cwd
        });
        let file = file.ok_or_else(|| not_found(session_id, "of that kind in that folder"))?;
        self.answer(file, self.workspaces().owner(file), TurnWindow::of(&window)?, None)
    }

    fn answer(
        &self,
        file: &LogFile,
        owner: Option<&WorkspaceLink>,
        window: TurnWindow,
        since: Option<&str>,
    ) -> Result<Turns, Refusal> {
        let shared = self.logs.keep(file);
        let mut log = shared.lock();
        log.catch_up().map_err(|error| file.unreadable(&error))?;
        let outline = log.outline();
        let (selection, first_entry) = select(&log, window, since);
        let turns = selection.turns.start as usize..selection.turns.end as usize;
        let envelope = SessionDetailView {
            session: self.summary(file, Some(&Brief::of(&log)), owner),
            turns: Vec::new(),
            total_turns: outline.turns.len() as u64,
            first_turn_index: selection.turns.start,
            incremental: selection.incremental,
            revision: Some(format!("{:x}-{:x}", log.generation, outline.revision)),
        };
        let (opening, closing) = around_list(&envelope, "turns").map_err(|error| file.unreadable(&error))?;
        let identity = [&opening, &closing, format!("{turns:?}{first_entry:?}").as_bytes()].concat();
        Ok(Turns {
            identity: xxhash_rust::xxh3::xxh3_64(&identity),
            log: shared.clone(),
            numbering: (log.generation, outline.renumbered_at),
            opening,
            closing: Some(closing),
            last_todo: outline.last_todo(turns.clone()),
            turns,
            first_entry,
            open_turn: None,
        })
    }
}

/// With `since`, the answer starts at the earliest change, which may be in a turn before the one
/// asked for: a command can end after its turn.
fn select(log: &Log, window: TurnWindow, since: Option<&str>) -> (TurnSelection, Option<usize>) {
    let outline = log.outline();
    let total = outline.turns.len() as u64;
    let mut selection = window.select(total);
    let Some(since) = since.filter(|_| selection.incremental) else { return (selection, None) };
    let revision = since.strip_prefix(&format!("{:x}-", log.generation));
    let revision = revision.and_then(|hex| u64::from_str_radix(hex, 16).ok());
    let Some(revision) = revision.filter(|at| (outline.renumbered_at..=outline.revision).contains(at)) else {
        return (TurnWindow::WHOLE.select(total), None);
    };
    let unchanged = outline.turns.iter().take_while(|turn| turn.changed <= revision).count();
    selection.turns.start = selection.turns.start.min(unchanged as u64);
    let first = outline.turns.get(selection.turns.start as usize);
    (selection, first.map(|turn| turn.entries_unchanged_since(revision)))
}

fn not_found(session_id: &str, place: &str) -> Refusal {
    RefusalCode::AgentSessionNotFound.because(format!("there is no agent session {session_id:?} {place}"))
}

/// A view's JSON, split inside its empty list `key`. Text cannot hold that pattern: its quotes are escaped.
fn around_list(view: &impl Serialize, key: &str) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let json = serde_json::to_string(view)?;
    let (before, after) = json.split_once(&format!("\"{key}\":[]")).ok_or(io::ErrorKind::InvalidData)?;
    Ok((format!("{before}\"{key}\":[").into(), format!("]{after}").into()))
}

impl Turns {
    fn write_piece(&mut self) -> io::Result<Vec<u8>> {
        let log = self.log.lock();
        let outline = log.outline();
        if self.numbering != (log.generation, outline.renumbered_at) {
            return Err(io::Error::other("the transcript was replaced while it was being sent"));
        }
        let text = log.text()?;
        let renderer = Renderer { outline, source: &text };
        let mut piece = std::mem::take(&mut self.opening);
        while piece.len() < PIECE_BYTES && !self.turns.is_empty() {
            let turn = &outline.turns[self.turns.start];
            let Some(open) = &mut self.open_turn else {
                let first_entry = self.first_entry.take();
                let mut view = renderer.turn(turn)?;
                view.first_entry_index = first_entry.map(|index| index as u64);
                let (opening, closing) = around_list(&view, "entries")?;
                piece.extend(opening);
                self.open_turn =
                    Some(OpenTurn { entries: first_entry.unwrap_or(0)..turn.entry_count(), closing });
                continue;
            };
            let is_last = if let Some(index) = open.entries.next() {
                let with_todo = self.last_todo == Some((self.turns.start, index));
                serde_json::to_writer(&mut piece, &renderer.entry(turn, index, with_todo)?)?;
                open.entries.is_empty()
            } else {
                piece.append(&mut open.closing);
                self.open_turn = None;
                self.turns.start += 1;
                self.turns.is_empty()
            };
            piece.extend((!is_last).then_some(b','));
        }
        piece.extend(self.closing.take_if(|_| self.turns.is_empty()).unwrap_or_default());
        Ok(piece)
    }
}

impl Iterator for Turns {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.closing.as_ref()?;
        Some(self.write_piece().inspect_err(|_| self.closing = None))
    }
}
