//! Work that must not get in a request's way.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{OnceLock, Weak};
use std::thread;
use std::time::Duration;

use crate::History;

/// Leaves the daemon's first moments to whoever started it.
const FIRST_PASS_AFTER: Duration = Duration::from_secs(5);
/// Reads bring the indexes up to date themselves. This only has to beat the agents' own clean-up.
const PASS_EVERY: Duration = Duration::from_secs(30 * 60);

/// The thread that keeps the indexes current. It ends with its `History`.
#[derive(Default)]
pub(crate) struct Worker(OnceLock<SyncSender<()>>);

impl Worker {
    pub fn start(&self, history: &Weak<History>) {
        self.0.get_or_init(|| {
            let (nudge, nudged) = mpsc::sync_channel(1);
            let history = history.clone();
            let work = move || {
                lower_priority();
                let mut pause = FIRST_PASS_AFTER;
                while nudged.recv_timeout(pause) != Err(RecvTimeoutError::Disconnected) {
                    let Some(history) = history.upgrade() else { return };
                    for refusal in [history.keep_usage_current(), history.build_search_index()] {
                        refusal.unwrap_or_else(|refusal| tracing::warn!("{refusal}"));
                    }
                    pause = PASS_EVERY;
                }
            };
            if let Err(error) = thread::Builder::new().name("history".into()).spawn(work) {
                tracing::warn!("cannot start background indexing: {error}");
            }
            nudge
        });
    }

    /// Asks for a pass now.
    pub fn nudge(&self) {
        self.0.get().and_then(|nudge| nudge.try_send(()).ok());
    }
}

/// Runs `work` on every item on low-priority threads, and `take` on the results on this one.
pub(crate) fn in_parallel<T: Sync, R: Send, E>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(&T, R) -> Result<(), E>,
) -> Result<(), E> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(8).min(items.len());
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (send, results) = mpsc::sync_channel(16);
        for _ in 0..threads {
            let (send, next, work) = (send.clone(), &next, &work);
            scope.spawn(move || {
                lower_priority();
                while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed))
                    && send.send((item, work(item))).is_ok()
                {}
            });
        }
        drop(send);
        results.into_iter().try_for_each(|(item, result)| take(item, result))
    })
}

/// Only Linux gives a thread a priority of its own.
fn lower_priority() {
    if cfg!(target_os = "linux") {
        rustix::process::setpriority_process(None, 10).ok();
    }
}
