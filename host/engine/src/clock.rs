//! The time, and waiting for things that raise no event.

use std::time::{Duration, Instant, SystemTime};

use contracts::Timestamp;

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

pub(crate) fn since(earlier: Timestamp, now: Timestamp) -> Duration {
    Duration::from_micros(u64::try_from(now.micros() - earlier.micros()).unwrap_or(0))
}

/// Asks `probe` until it answers or `patience` runs out, at first quickly and then less often.
pub fn wait_for<T>(patience: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let started = Instant::now();
    loop {
        if let Some(answer) = probe() {
            return Some(answer);
        }
        let waited = started.elapsed();
        if waited >= patience {
            return None;
        }
        std::thread::sleep((waited / 8).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
}
