//! Recent fleet events, each serialized once.
//!
//! Readers pull from this ring at their own pace and have no queue, so a stalled one costs nothing
//! and slows nobody. One that falls off the ring gets a snapshot.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::Bytes;
use grove_engine::{Board, News};
use parking_lot::Mutex;
use tokio::sync::watch;

const MOST_FRAMES: usize = 512;
const MOST_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(crate) struct Hub {
    ring: Mutex<Ring>,
    pub(super) news: watch::Sender<()>,
    pub(super) credentials: watch::Sender<()>,
}

#[derive(Default)]
struct Ring {
    /// Numbered without gaps, up to `newest`.
    frames: VecDeque<Bytes>,
    bytes: usize,
    newest: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Next {
    Frame(Bytes),
    NothingYet,
    /// That id is too old, or not from this daemon.
    Unknown,
}

impl Hub {
    pub fn on(board: &Board) -> Arc<Self> {
        let hub = Arc::<Self>::default();
        let shared = hub.clone();
        let missed = board.subscribe(move |news| match news {
            News::Event(event) => shared.push(event.seq, super::frame(event)),
            News::Credentials => shared.credentials.send_replace(()),
            News::Settings(_) => {}
        });
        let mut ring = hub.ring.lock();
        ring.newest = ring.newest.max(missed);
        drop(ring);
        hub
    }

    fn push(&self, seq: u64, frame: Bytes) {
        let mut ring = self.ring.lock();
        ring.bytes += frame.len();
        ring.frames.push_back(frame);
        ring.newest = seq;
        while ring.frames.len() > MOST_FRAMES || ring.bytes > MOST_BYTES {
            ring.bytes -= ring.frames.pop_front().map_or(0, |oldest| oldest.len());
        }
        drop(ring);
        self.news.send_replace(());
    }

    pub(super) fn after(&self, seen: u64) -> Next {
        let ring = self.ring.lock();
        let behind = ring.newest.checked_sub(seen).and_then(|behind| usize::try_from(behind).ok());
        match behind.and_then(|behind| ring.frames.len().checked_sub(behind)) {
            Some(index) => ring.frames.get(index).cloned().map_or(Next::NothingYet, Next::Frame),
            None => Next::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_id_that_the_ring_can_continue_is_replayed() {
        let hub = Hub::default();
        (1000..1600).for_each(|seq| hub.push(seq, seq.to_string().into()));
        let oldest = 1600 - MOST_FRAMES as u64;
        assert_eq!(hub.after(oldest - 2), Next::Unknown);
        assert_eq!(hub.after(oldest - 1), Next::Frame(oldest.to_string().into()));
        assert_eq!(hub.after(1598), Next::Frame("1599".into()));
        assert_eq!(hub.after(1599), Next::NothingYet);
        assert_eq!(hub.after(1600), Next::Unknown);
    }
}
