//! Follows the fleet by the same rules as the browser, across restarts of the daemon.

use std::time::{Duration, Instant};

use contracts::DashboardSnapshotView;

use crate::{Context, Result};

const RECONNECT: Duration = Duration::from_millis(500);

/// Shows `on_change` the fleet after every event, until it answers. `None` means that time ran out.
pub fn fleet<T>(
    context: &Context,
    timeout: Option<Duration>,
    mut on_change: impl FnMut(DashboardSnapshotView) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let mut client = context.client()?;
    loop {
        // Even with no time left, there is one look.
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()).max(RECONNECT));
        for fleet in client.follow_fleet(left).into_iter().flatten() {
            if let Some(answer) = on_change(fleet?)? {
                return Ok(Some(answer));
            }
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(None);
        }
        std::thread::sleep(RECONNECT);
        // A daemon that was stopped on purpose stays stopped.
        if context.running_daemon().is_some() {
            client = context.client()?;
        }
    }
}
