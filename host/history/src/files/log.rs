//! A log's fold, brought up to date by reading only what was appended.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use contracts::{AgentKind, Timestamp};
use foldhash::HashMap;
use grove_transcripts::{Outline, Source, Transcript};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{LogFile, Role, Stamp, plain};

const CHUNK_BYTES: u64 = 256 << 10;
/// How much is compared, at each end of what was read, to tell an append from a rewrite.
const WITNESS_BYTES: u64 = 1024;
/// Folds kept besides those that the fleet follows.
const RECENT_LOGS: usize = 12;
/// The size of their logs together, the newest aside.
const RECENT_BYTES: u64 = 256 << 20;
/// A log written to this lately will probably grow again.
const ACTIVE_SECONDS: i64 = 600;

pub(crate) type SharedLog = Arc<Mutex<Log>>;

pub(crate) struct Log {
    kind: AgentKind,
    is_subagent: bool,
    path: PathBuf,
    transcript: Transcript,
    /// A compressed log's text, in a file without a name.
    unpacked: Option<Text>,
    pub stamp: Stamp,
    pub mark: Mark,
    /// Changes whenever the fold starts over.
    pub generation: u64,
}

/// How far a log was read, and proof of what was there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub position: u64,
    witness: u64,
}

#[derive(Clone)]
pub(crate) struct Text(Arc<File>);

impl Source for Text {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.0.read_exact_at(buffer, offset)
    }
}

impl Text {
    fn mark(&self, position: u64) -> io::Result<Mark> {
        let length = position.min(WITNESS_BYTES);
        let mut ends = vec![0; 2 * length as usize];
        let (first, last) = ends.split_at_mut(length as usize);
        self.fill(first, 0)?;
        self.fill(last, position - length)?;
        Ok(Mark { position, witness: xxhash_rust::xxh3::xxh3_64(&ends) })
    }

    /// Whether this is the text that was marked, and more.
    pub fn continues(&self, mark: Mark) -> bool {
        let has_grown = self.0.metadata().is_ok_and(|file| file.len() > mark.position);
        has_grown && self.mark(mark.position).is_ok_and(|now| now == mark)
    }
}

impl Log {
    fn new(kind: AgentKind, is_subagent: bool, path: &Path) -> Self {
        Self {
            kind,
            is_subagent,
            path: path.to_owned(),
            transcript: Transcript::new(kind, is_subagent),
            unpacked: None,
            stamp: Stamp::default(),
            mark: Mark::default(),
            generation: Timestamp::from(SystemTime::now()).micros().cast_unsigned(),
        }
    }

    pub fn outline(&self) -> &Outline {
        self.transcript.outline()
    }

    pub fn damaged_lines(&self) -> u64 {
        self.transcript.damaged_lines()
    }

    pub fn text(&self) -> io::Result<Text> {
        self.unpacked.clone().map_or_else(|| Ok(Text(Arc::new(plain::open(&self.path)?))), Ok)
    }

    pub fn catch_up(&mut self) -> io::Result<()> {
        if Stamp::of(&self.path.metadata()?) == self.stamp {
            return Ok(());
        }
        let mut file = plain::open(&self.path)?;
        let stamp = Stamp::of(&file.metadata()?);
        if is_compressed(&self.path) {
            file = tempfile::tempfile()?;
            io::copy(&mut stream(&self.path)?, &mut file)?;
        }
        let text = Text(Arc::new(file));
        if self.transcript.bytes_read() > 0 && !(stamp.inode == self.stamp.inode && text.continues(self.mark))
        {
            *self = Self::new(self.kind, self.is_subagent, &self.path);
        }
        let end = if is_compressed(&self.path) { text.0.metadata()?.len() } else { stamp.size };
        let mut buffer = vec![0; end.saturating_sub(self.transcript.bytes_read()).min(CHUNK_BYTES) as usize];
        while self.transcript.bytes_read() < end {
            let position = self.transcript.bytes_read();
            let piece = &mut buffer[..(end - position).min(CHUNK_BYTES) as usize];
            text.fill(piece, position)?;
            self.transcript.feed(piece);
        }
        self.transcript.settle();
        (self.stamp, self.mark) = (stamp, text.mark(end)?);
        self.unpacked = is_compressed(&self.path).then_some(text);
        Ok(())
    }
}

pub(super) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// A log's text from its start.
pub(super) fn stream(path: &Path) -> io::Result<Box<dyn Read + Send>> {
    let file = plain::open(path)?;
    Ok(if is_compressed(path) { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) })
}

/// The folds in memory. Each log has one, which all its readers share.
#[derive(Default)]
pub(crate) struct Logs(Mutex<Held>);

#[derive(Default)]
struct Held {
    by_path: HashMap<PathBuf, Weak<Mutex<Log>>>,
    recent: VecDeque<(SharedLog, u64)>,
}

impl Logs {
    /// It lasts as long as the caller holds it.
    pub fn share(&self, kind: AgentKind, role: Role, path: &Path) -> SharedLog {
        let mut held = self.0.lock();
        held.by_path.get(path).and_then(Weak::upgrade).unwrap_or_else(|| {
            let log = Arc::new(Mutex::new(Log::new(kind, role != Role::Session, path)));
            held.by_path.retain(|_, log| log.strong_count() > 0);
            held.by_path.insert(path.to_owned(), Arc::downgrade(&log));
            log
        })
    }

    /// For a reader that is likely to come back.
    pub fn keep(&self, file: &LogFile) -> SharedLog {
        let log = self.share(file.root.kind, file.role, &file.path);
        let recent = &mut self.0.lock().recent;
        let mut bytes = 0;
        recent.retain(|(other, size)| {
            !Arc::ptr_eq(other, &log) && {
                bytes += size;
                bytes <= RECENT_BYTES
            }
        });
        recent.push_front((log.clone(), file.stamp.size));
        recent.truncate(RECENT_LOGS);
        log
    }

    /// For one look. A log that is not being written gets a fold of its own, so that no request
    /// waits for a low-priority thread to finish it.
    pub fn read<T>(&self, file: &LogFile, look: impl FnOnce(&Log) -> io::Result<T>) -> io::Result<T> {
        let is_active = file.stamp.modified_at().plus_seconds(ACTIVE_SECONDS) > SystemTime::now().into();
        let shared = self.0.lock().by_path.get(&file.path).and_then(Weak::upgrade);
        let own = || Arc::new(Mutex::new(Log::new(file.root.kind, file.role != Role::Session, &file.path)));
        let log = shared.unwrap_or_else(|| if is_active { self.keep(file) } else { own() });
        let mut log = log.lock();
        log.catch_up()?;
        look(&log)
    }
}
