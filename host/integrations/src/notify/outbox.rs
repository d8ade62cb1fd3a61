//! Notifications that have yet to arrive. Each channel has its own sender, so a dead one holds up
//! no other.

use std::sync::Arc;
use std::time::{Duration, Instant};

use grove_engine::clock::now;
use grove_engine::{Result, log_failure};
use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::notice::Notice;
use crate::Integrations;
use crate::memory::{Batch, Kept};
use crate::worker::{Worker, back_off};

/// By then the news is stale.
const GIVE_UP_SECONDS: i64 = 6 * 3600;

#[derive(Serialize, Deserialize)]
struct Unsent {
    channel: Channel,
    notice: Notice,
}

impl Kept for Unsent {
    const SHELF: &'static str = "outbox";
}

pub(super) fn post(batch: &Batch, channel: Channel, notice: &Notice) -> rusqlite::Result<()> {
    let key = format!("{:020} {} {}", notice.occurred_at.micros(), notice.notification_id, channel.name());
    batch.put(&key, &Unsent { channel, notice: notice.clone() })
}

pub(super) enum Prod {
    Posted,
    /// The change may be the cure, so a back-off ends.
    Reconfigured,
}

pub(super) fn sender(integrations: Arc<Integrations>, channel: Channel) -> Worker<Prod> {
    let (mut failures, mut not_before) = (0, Instant::now());
    Worker::new("grove-push", move |prods| {
        if prods.iter().any(|prod| matches!(prod, Prod::Reconfigured)) || Instant::now() >= not_before {
            let Some(asked) = log_failure(send_all(&integrations, channel)).unwrap_or(Some(Duration::ZERO))
            else {
                (failures, not_before) = (0, Instant::now());
                return None;
            };
            failures += 1;
            not_before = Instant::now() + back_off(failures).max(asked);
        }
        Some(not_before.saturating_duration_since(Instant::now()))
    })
}

/// Oldest first. Stops at a failure, and then answers the least wait that the service asks for.
fn send_all(integrations: &Integrations, channel: Channel) -> Result<Option<Duration>> {
    let unsent = integrations.memory.all::<Unsent>()?;
    for (key, Unsent { notice, .. }) in unsent.iter().filter(|(_, unsent)| unsent.channel == channel) {
        let config = &integrations.engine.integration_settings().notifications;
        if notice.occurred_at.plus_seconds(GIVE_UP_SECONDS) < now() {
            tracing::warn!("gave up sending a notification through {}", channel.name());
        } else if Channel::enabled(config).any(|enabled| enabled == channel)
            && let Err(failure) = integrations.push(channel, notice, config)
        {
            tracing::warn!("cannot send a notification: {}", failure.message);
            // These refuse this one message, and would refuse it again.
            if !matches!(failure.status, Some(400 | 413 | 422)) {
                return Ok(Some(failure.retry_after.unwrap_or_default()));
            }
        }
        integrations.memory.remove::<Unsent>(key)?;
    }
    Ok(None)
}
