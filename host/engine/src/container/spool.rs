//! Hook events from containers, which reach neither the daemon's port nor its tokens.
//!
//! Each container has a folder of its own, and the folder alone says whose an event is. A `.tell`
//! file is taken in and removed. An `.ask` file gets a reply of the same name, and stays until its
//! hook ends, so a daemon that restarts finds the requests that still wait.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use contracts::{HookBody, JsonObject, WorkspaceId};
use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::{Folder, read_plain};
use crate::failure::log_failure;
use crate::files::write_private;
use crate::runner::Runner;
use crate::store::{Record, Stage};
use crate::{Context, Engine, HeldHook, HookEvent, Result};

/// An event carries its tool's whole output.
const LARGEST_EVENT: u64 = 32 << 20;
const MOST_WAITING: usize = 64;

pub(super) struct Spools {
    /// Started with the first container.
    watcher: Mutex<Option<RecommendedWatcher>>,
    readers: Runner,
    /// Those with a reading that has not begun.
    due: Mutex<HashSet<WorkspaceId>>,
    /// The `.ask` files that have been taken in.
    asked: Mutex<HashMap<WorkspaceId, HashMap<OsString, Option<HeldHook>>>>,
}

impl Default for Spools {
    fn default() -> Self {
        let readers = Runner::new("grove-spool", 4);
        Self { watcher: Mutex::default(), readers, due: Mutex::default(), asked: Mutex::default() }
    }
}

/// Written when dropped, so that a hook is let go even without a decision.
struct Reply {
    path: PathBuf,
    text: String,
}

impl Drop for Reply {
    fn drop(&mut self) {
        log_failure(write_private(&self.path, &self.text));
    }
}

impl Engine {
    /// Goes on listening to the containers that an earlier daemon left running.
    pub(crate) fn reopen_spools(self: &Arc<Self>) {
        let is_running = |record: &&Arc<Record>| {
            record.made().is_some() && matches!(record.stage, Stage::Running | Stage::Launching)
        };
        for record in self.store.all().iter().filter(is_running) {
            log_failure(self.listen_to_spool(&record.id));
        }
    }

    pub(super) fn listen_to_spool(self: &Arc<Self>, id: &WorkspaceId) -> Result<()> {
        let spool = Folder::of(&self.dirs, id).spool();
        let mut slot = self.containers.spools.watcher.lock();
        let watcher = match slot.take() {
            Some(watcher) => watcher,
            None => self.spool_watcher().cannot("watch for hook events")?,
        };
        slot.insert(watcher).watch(&spool, RecursiveMode::NonRecursive).cannot_on("watch", &spool)?;
        self.read_spool_soon(id.clone());
        Ok(())
    }

    /// For a container that has stopped. What its agent left unsaid no longer holds.
    pub(super) fn close_spool(&self, id: &WorkspaceId) {
        let folder = Folder::of(&self.dirs, id);
        if let Some(watcher) = &mut *self.containers.spools.watcher.lock() {
            let _ = watcher.unwatch(&folder.spool());
        }
        let asked = self.containers.spools.asked.lock().remove(id);
        drop(asked);
        let left = [folder.spool(), folder.replies()].into_iter().flat_map(|dir| events_in(&dir));
        left.for_each(|(_, path)| drop(std::fs::remove_file(path)));
    }

    fn spool_watcher(self: &Arc<Self>) -> notify::Result<RecommendedWatcher> {
        let engine = Arc::downgrade(self);
        let handler = move |event: notify::Result<Event>| {
            let Some(engine) = engine.upgrade() else { return };
            let owner = |path: &PathBuf| path.ancestors().nth(2)?.file_name()?.to_str()?.parse().ok();
            let owners: Vec<WorkspaceId> = match event {
                Ok(event) if !event.need_rescan() => {
                    event.paths.iter().filter(|path| is_event(path)).filter_map(owner).collect()
                }
                _ => engine.store.all().iter().filter(|r| r.is_contained()).map(|r| r.id.clone()).collect(),
            };
            owners.into_iter().for_each(|id| engine.read_spool_soon(id));
        };
        RecommendedWatcher::new(handler, notify::Config::default().with_event_kinds(EventKindMask::CORE))
    }

    fn read_spool_soon(self: &Arc<Self>, id: WorkspaceId) {
        let (spools, engine) = (&self.containers.spools, self.clone());
        if spools.due.lock().insert(id.clone()) {
            spools.readers.submit(id.clone(), move || engine.read_spool(&id));
        }
    }

    fn read_spool(self: &Arc<Self>, id: &WorkspaceId) {
        let (spools, folder) = (&self.containers.spools, Folder::of(&self.dirs, id));
        spools.due.lock().remove(id);
        let Ok(record) = self.store.listed(id) else { return };
        let mut before = spools.asked.lock().remove(id).unwrap_or_default();
        let mut asked = HashMap::new();
        for (at, path) in events_in(&folder.spool()) {
            let name = path.file_name().unwrap_or_default().to_owned();
            let read = || read_event(&folder.spool(), &path);
            if path.extension().is_some_and(|kind| kind == "tell") {
                read().and_then(|event| self.take_in(&record, event, at, None));
                let _ = std::fs::remove_file(&path);
            } else if let Some(held) = before.remove(&name) {
                asked.insert(name, held);
            } else if asked.len() < MOST_WAITING {
                let reply = Reply { path: folder.replies().join(&name), text: String::new() };
                asked.insert(name, read().and_then(|event| self.take_in(&record, event, at, Some(reply))));
            }
        }
        for (name, hung_up) in before {
            drop(hung_up);
            let _ = std::fs::remove_file(folder.replies().join(name));
        }
        spools.asked.lock().insert(id.clone(), asked);
    }

    fn take_in(
        self: &Arc<Self>,
        record: &Record,
        mut event: HookEvent,
        at: SystemTime,
        mut reply: Option<Reply>,
    ) -> Option<HeldHook> {
        event.tool_input.take_if(|input| input.json().len() > contracts::caps::REQUEST_BYTES / 2);
        let brief = event.brief().filter(|_| record.agent.conversation.brief);
        if let (Some(reply), Some(brief)) = (&mut reply, brief) {
            reply.text = brief.to_string();
        }
        let body = HookBody {
            session_id: event.session_id.parse().ok()?,
            workspace_id: Some(record.id.clone()),
            at: Some(at.into()),
            event: JsonObject::of(&event),
        };
        // Dropped after the event has been heard, as the host's hook returns only then.
        let reply = Arc::new(Mutex::new(reply));
        let held = reply.clone();
        let answer = move |output: Option<JsonObject>| {
            if let (Some(mut reply), Some(output)) = (held.lock().take(), output) {
                reply.text = output.json().into();
            }
        };
        log_failure(self.hear(&body, Some(Box::new(answer))))?
    }

    /// Whether a container's agent names a conversation that is another workspace's.
    pub(crate) fn claims_anothers_session(&self, record: &Record, session: &str) -> bool {
        let has =
            |other: &Arc<Record>| other.agent.conversation.sessions.iter().any(|known| known == session);
        record.is_contained() && self.store.all().iter().any(|other| other.id != record.id && has(other))
    }
}

fn is_event(path: &Path) -> bool {
    path.extension().is_some_and(|kind| kind == "tell" || kind == "ask")
}

/// Oldest first. A name begins with its hook's process id, which orders events of one clock tick.
fn events_in(dir: &Path) -> Vec<(SystemTime, PathBuf)> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let dated = entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())));
    let mut events: Vec<_> = dated.filter(|(_, path)| is_event(path)).collect();
    events.sort_by(|(a, x), (b, y)| (a, x.as_os_str().len(), x).cmp(&(b, y.as_os_str().len(), y)));
    events
}

fn read_event(spool: &Path, path: &Path) -> Option<HookEvent> {
    let payload = read_plain(spool, path, LARGEST_EVENT)?;
    serde_json::from_str(&contracts::repair_surrogates(&String::from_utf8_lossy(&payload))).ok()
}
