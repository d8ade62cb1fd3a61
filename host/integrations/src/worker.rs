//! A thread that starts with its first message, and wakes only for a message or its own alarm.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::Duration;

use parking_lot::Mutex;

type Start = Box<dyn FnOnce() + Send>;

pub(crate) struct Worker<T> {
    name: &'static str,
    inbox: Sender<T>,
    start: Mutex<Option<Start>>,
}

impl<T: Send + 'static> Worker<T> {
    /// `step` takes the messages that have come, and answers when to run again if no more come.
    pub fn new(name: &'static str, step: impl FnMut(Vec<T>) -> Option<Duration> + Send + 'static) -> Self {
        let (inbox, messages) = channel();
        Self { name, inbox, start: Mutex::new(Some(Box::new(move || work(&messages, step)))) }
    }

    pub fn has_started(&self) -> bool {
        self.start.lock().is_none()
    }

    /// Never blocks.
    pub fn send(&self, message: T) {
        let _ = self.inbox.send(message);
        if let Some(start) = self.start.lock().take()
            && let Err(error) = std::thread::Builder::new().name(self.name.into()).spawn(start)
        {
            tracing::error!("cannot start {}: {error}", self.name);
        }
    }
}

fn work<T>(messages: &Receiver<T>, mut step: impl FnMut(Vec<T>) -> Option<Duration>) {
    let mut alarm = None;
    loop {
        let first = match messages.recv_timeout(alarm.unwrap_or(Duration::MAX)) {
            Err(RecvTimeoutError::Disconnected) => return,
            first => first.ok(),
        };
        alarm = step(first.into_iter().chain(messages.try_iter()).collect());
    }
}

/// The wait after this many failures in a row: it doubles from a second up to five minutes.
pub(crate) fn back_off(failures: u32) -> Duration {
    Duration::from_secs((1 << failures.saturating_sub(1).min(9)).min(300))
}
