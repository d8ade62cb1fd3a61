//! The services that take notifications, and what each expects.

use contracts::NotificationTestView;
use grove_engine::config::{NotificationsConfig, Priorities};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http::Method;

use super::notice::{Notice, Severity};
use crate::Integrations;
use crate::http::{Call, Failure, Service};
use crate::markdown::inert;
use crate::secrets::Secrets;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Channel {
    Ntfy,
    Gotify,
    Webhook,
}

impl Channel {
    pub const ALL: [Self; 3] = [Self::Ntfy, Self::Gotify, Self::Webhook];

    pub fn enabled(config: &NotificationsConfig) -> impl Iterator<Item = Self> {
        let flags = [config.ntfy.enabled, config.gotify.enabled, config.webhook.enabled];
        Self::ALL
            .into_iter()
            .zip(flags)
            .filter_map(|(channel, is_on)| (is_on && config.enabled).then_some(channel))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Ntfy => "ntfy",
            Self::Gotify => "gotify",
            Self::Webhook => "webhook",
        }
    }

    fn body(self, notice: &Notice, config: &NotificationsConfig) -> Value {
        let priority = |given: &Priorities, [low, normal, high]: [u8; 3]| match notice.severity {
            Severity::Low => given.low.unwrap_or(low),
            Severity::Normal => given.normal.unwrap_or(normal),
            Severity::High => given.high.unwrap_or(high),
        };
        match self {
            Self::Ntfy => json!({
                "topic": config.ntfy.topic,
                "title": notice.title,
                "message": notice.message,
                "priority": priority(&config.ntfy.priorities, [2, 3, 4]),
                "tags": [notice.event],
                "click": notice.click,
            }),
            Self::Gotify => {
                let gotify = &config.gotify;
                let (content_type, message, link) = match &notice.click {
                    url if gotify.markdown => (
                        "text/markdown",
                        inert(&notice.message),
                        url.as_ref().map(|url| format!("[Open]({url})")),
                    ),
                    url => ("text/plain", notice.message.clone(), url.clone()),
                };
                let mut extras = json!({ "client::display": { "contentType": content_type } });
                if let Some(url) = &notice.click {
                    extras["client::notification"] = json!({ "click": { "url": url } });
                }
                json!({
                    "title": notice.title,
                    "message": std::iter::once(message).chain(link).collect::<Vec<_>>().join("\n\n"),
                    "priority": priority(&gotify.priorities, [2, gotify.priority, 8]),
                    "extras": extras,
                })
            }
            Self::Webhook => {
                let mut body = json!(notice);
                body["markdown"] = false.into();
                body["priority"] = priority(&config.webhook.priorities, [2, 3, 4]).into();
                body["tags"] = json!([notice.event]);
                if !config.webhook.topic.is_empty() {
                    body["topic"] = config.webhook.topic.as_str().into();
                }
                body
            }
        }
    }
}

impl Integrations {
    /// Goes by the user's file as it is now, so that it can follow an edit at once.
    pub fn test_notifications(&self) -> grove_engine::Result<Vec<NotificationTestView>> {
        let config = grove_engine::config::load_user(self.engine.dirs())?.notifications;
        let test = |channel: Channel| NotificationTestView {
            channel: channel.name().into(),
            error: self.push(channel, &Notice::test(&config), &config).err().map(|failure| failure.message),
        };
        Ok(Channel::enabled(&config).map(test).collect())
    }

    /// One attempt.
    pub(super) fn push(
        &self,
        channel: Channel,
        notice: &Notice,
        config: &NotificationsConfig,
    ) -> Result<(), Failure> {
        let NotificationsConfig { ntfy, gotify, webhook, .. } = config;
        let (base_url, path, variable, timeout) = match channel {
            Channel::Ntfy => {
                (ntfy.server_url.trim_end_matches('/'), "/", &ntfy.token_env, ntfy.timeout_seconds)
            }
            Channel::Gotify => (
                gotify.server_url.trim_end_matches('/'),
                "/message",
                &gotify.token_env,
                gotify.timeout_seconds,
            ),
            Channel::Webhook => (&*webhook.url, "", &webhook.token_env, webhook.timeout_seconds),
        };
        let mut service = Service {
            name: channel.name(),
            base_url: base_url.into(),
            headers: Vec::new(),
            token: None,
            timeout: crate::seconds(timeout),
        };
        if !variable.is_empty() {
            let file =
                config.env_file.as_ref().map(|file| Secrets::of_file(&self.engine.dirs().expand(file)));
            let secrets =
                file.transpose().map_err(|refusal| service.failure(&format!("has no token: {refusal}")))?;
            let unset = || service.failure("has no token: set the variable that its token_env names");
            let token = secrets.unwrap_or_default().token(variable).ok_or_else(unset)?;
            service.headers.push(match channel {
                Channel::Gotify => ("x-gotify-key", token.reveal().into()),
                Channel::Ntfy | Channel::Webhook => ("authorization", format!("Bearer {}", token.reveal())),
            });
            service.token = Some(token);
        }
        let body = channel.body(notice, config);
        let call = Call { method: Method::POST, path, body: Some(&body), is_repeatable: false };
        self.http.call_once(&service, &call).map(drop)
    }
}
