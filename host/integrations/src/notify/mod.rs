//! Notifications. What was told of a workspace is stored together with the notice that tells it,
//! so a restart neither repeats an event nor loses one.

mod channel;
mod moment;
mod notice;
mod outbox;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use channel::Channel;
use contracts::{DashboardEvent, EventKind, WorkspaceActivityView, WorkspaceId};
use grove_engine::config::NotificationsConfig;
use grove_engine::{Listener, News, Result, log_failure};
use moment::{Moment, Need};
use notice::Notice;
use outbox::Prod;

use crate::memory::Kept;
use crate::worker::Worker;
use crate::{Integrations, seconds};

impl Kept for Moment {
    const SHELF: &'static str = "told";
}

enum Message {
    Settings,
    Event(Box<DashboardEvent>),
}

struct Notifier {
    integrations: Arc<Integrations>,
    senders: [Worker<Prod>; 3],
    /// Present while notifications are on.
    listener: Option<Listener>,
    watched: HashMap<WorkspaceId, Watched>,
}

struct Watched {
    row: WorkspaceActivityView,
    moment: Moment,
    since: Instant,
    told: Moment,
    told_at: Option<Instant>,
    was_away: bool,
}

pub(crate) fn subscriber(integrations: &Arc<Integrations>) -> impl Fn(&News) + Send + use<> {
    let mut notifier = Notifier {
        senders: Channel::ALL.map(|channel| outbox::sender(integrations.clone(), channel)),
        integrations: integrations.clone(),
        listener: None,
        watched: HashMap::new(),
    };
    let worker = Worker::new("grove-notify", move |messages| notifier.step(messages));
    let is_on = AtomicBool::new(false);
    move |news| match news {
        News::Settings(settings) => {
            let is_wanted = Channel::enabled(&settings.notifications).next().is_some();
            if is_on.swap(is_wanted, Ordering::Relaxed) || is_wanted {
                worker.send(Message::Settings);
            }
        }
        News::Event(event) if event.workspace_id.is_some() && is_on.load(Ordering::Relaxed) => {
            worker.send(Message::Event(Box::new((*event).clone())));
        }
        News::Event(_) | News::Credentials => {}
    }
}

impl Notifier {
    fn step(&mut self, messages: Vec<Message>) -> Option<Duration> {
        let config = &self.integrations.engine.integration_settings().notifications;
        for message in messages {
            log_failure(match message {
                Message::Settings => self.reconfigure(config),
                Message::Event(event) if self.listener.is_some() => self.hear(*event, config),
                Message::Event(_) => Ok(()),
            });
        }
        let mut watched = std::mem::take(&mut self.watched);
        let alarm =
            watched.values_mut().filter_map(|watched| log_failure(self.tell_if_due(watched, config))?).min();
        self.watched = watched;
        alarm
    }

    fn reconfigure(&mut self, config: &NotificationsConfig) -> Result<()> {
        let is_on = Channel::enabled(config).next().is_some();
        for (channel, sender) in Channel::ALL.into_iter().zip(&self.senders) {
            if sender.has_started() || Channel::enabled(config).any(|enabled| enabled == channel) {
                sender.send(Prod::Reconfigured);
            }
        }
        if is_on == self.listener.is_some() {
            return Ok(());
        }
        let Integrations { engine, memory, .. } = &*self.integrations;
        self.listener = is_on.then(|| self.integrations.listen());
        let mut stored: HashMap<_, Moment> = memory.all()?.into_iter().collect();
        self.watched.clear();
        memory.change(|batch| {
            for row in engine.board().rows().into_iter().filter(|_| is_on) {
                // What a workspace was already at when notifications came on is no news.
                let told = stored.remove(&*row.state.id).unwrap_or_else(|| Moment::of(&row));
                batch.put(&row.state.id, &told)?;
                self.watched.insert(row.state.id.clone(), Watched::new(row, told));
            }
            stored.keys().try_for_each(|gone| batch.remove::<Moment>(gone))
        })
    }

    fn hear(&mut self, event: DashboardEvent, config: &NotificationsConfig) -> Result<()> {
        let Some(id) = event.workspace_id else { return Ok(()) };
        let memory = &self.integrations.memory;
        match (event.workspace, self.watched.get_mut(&id)) {
            (Some(row), Some(watched)) => watched.see(row),
            (Some(row), None) => {
                // One that comes back from being killed has been told of before.
                let told = memory.get(&id)?.unwrap_or_default();
                self.watched.insert(id.clone(), Watched::new(row, Moment::clone(&told)));
                memory.put(&id, &told)?;
            }
            (None, Some(watched)) if event.kind == EventKind::WorkspaceChanged => {
                let detail = |key| event.detail.get(key).map_or("", String::as_str);
                // What is only detected is a need, which has to settle first.
                let notice = Notice::of_event(detail("event"), detail("error"), &watched.row, config)
                    .filter(|notice| !notice.event.ends_with("_detected"));
                if detail("event") == "killed" {
                    self.watched.remove(&id);
                }
                if notice.is_some() {
                    self.keep(None, notice, config)?;
                }
            }
            (None, _) => {}
        }
        Ok(())
    }

    /// Answers how long it still has to wait.
    fn tell_if_due(&self, watched: &mut Watched, config: &NotificationsConfig) -> Result<Option<Duration>> {
        if watched.moment.need == Need::Nothing || (watched.moment == watched.told && !watched.was_away) {
            return Ok(None);
        }
        let is_news = watched.moment.is_news_after(&watched.told, watched.was_away);
        let notice = Notice::of_need(watched.moment.need, &watched.row, config).filter(|_| is_news);
        let quiet =
            if watched.moment.need == Need::Waiting { config.waiting_quiet_minutes * 60.0 } else { 0.0 };
        let settled = watched.since + seconds(config.settle_seconds) + seconds(quiet);
        let is_question = notice.as_ref().is_some_and(|notice| !notice.questions.is_empty());
        let debounced =
            watched.told_at.filter(|_| !is_question).map(|at| at + seconds(config.debounce_seconds));
        if let Some(wait) = debounced.unwrap_or(settled).max(settled).checked_duration_since(Instant::now()) {
            return Ok(Some(wait));
        }
        let told_at = notice.as_ref().map(|_| Instant::now());
        self.keep(Some(watched), notice, config)?;
        (watched.told, watched.was_away) = (watched.moment.clone(), false);
        watched.told_at = told_at.or(watched.told_at);
        Ok(None)
    }

    fn keep(
        &self,
        told: Option<&Watched>,
        notice: Option<Notice>,
        config: &NotificationsConfig,
    ) -> Result<()> {
        let channels: Vec<_> = Channel::enabled(config).filter(|_| notice.is_some()).collect();
        self.integrations.memory.change(|batch| {
            for (channel, notice) in channels.iter().zip(notice.iter().cycle()) {
                outbox::post(batch, *channel, notice)?;
            }
            told.map_or(Ok(()), |watched| batch.put(&watched.row.state.id, &watched.moment))
        })?;
        channels.into_iter().for_each(|channel| self.senders[channel as usize].send(Prod::Posted));
        Ok(())
    }
}

impl Watched {
    fn new(row: WorkspaceActivityView, told: Moment) -> Self {
        Self { moment: Moment::of(&row), row, since: Instant::now(), told, told_at: None, was_away: true }
    }

    fn see(&mut self, row: WorkspaceActivityView) {
        let moment = Moment::of(&row);
        if moment.need != self.moment.need || moment.is_news_after(&self.moment, false) {
            self.since = Instant::now();
        }
        self.was_away |= moment.need == Need::Nothing;
        (self.moment, self.row) = (moment, row);
    }
}
