//! Follows the fleet by the same rules as the browser, across restarts of the daemon.

use std::time::{Duration, Instant};

use contracts::DashboardSnapshotView;
use contracts::routes::FollowEvents;
use grove_engine::Context as _;
use serde_json::Value;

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
        let mut snapshot = None;
        for event in
            client.prepare::<FollowEvents>(&[], &(), &()).timeout(left).events().into_iter().flatten()
        {
            let event: Value = serde_json::from_str(&event).cannot("read the daemon's event")?;
            snapshot = contracts::follow::apply_event(snapshot.as_ref(), &event);
            let fleet = snapshot
                .as_ref()
                .map(serde::Deserialize::deserialize)
                .transpose()
                .cannot("read the daemon's event")?;
            if let Some(answer) = fleet.map(&mut on_change).transpose()?.flatten() {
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
