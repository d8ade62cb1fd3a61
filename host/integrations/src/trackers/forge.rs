//! One repo on GitHub or Gitea, whose REST APIs differ in only a few places.

use std::collections::HashMap;

use contracts::{NonEmpty, RefusalCode, TicketKind, TicketProviderName as Provider, TicketRef};
use grove_engine::config::{ForgeConfig, TicketsConfig};
use grove_engine::digest::sha256_hex;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Method};

use super::MOST_PAGES;
use crate::Integrations;
use crate::http::{Answer, Call, Failure, Service};
use crate::secrets::Token;

type Result<T, E = Failure> = std::result::Result<T, E>;

/// Whose each token is, under a hash of the token and its host.
#[derive(Default)]
pub(crate) struct Logins(Mutex<HashMap<String, String>>);

pub(crate) struct Forge<'a> {
    pub provider: Provider,
    integrations: &'a Integrations,
    service: Service,
    /// `/repos/OWNER/NAME`.
    repo: String,
    /// What every key of this repo's tickets starts with.
    pub key_prefix: String,
}

#[derive(Deserialize)]
pub(crate) struct Issue {
    pub number: u64,
    pub title: String,
    pub body: Option<String>,
    pub html_url: String,
    pub user: Option<User>,
    state: String,
    assignees: Option<Vec<User>>,
    pull_request: Option<PullRequest>,
}

#[derive(Deserialize)]
struct PullRequest {
    merged_at: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct User {
    pub login: String,
}

#[derive(Deserialize)]
pub(crate) struct Comment {
    pub id: u64,
    pub body: Option<String>,
    /// The ticket's page, and the comment's place on it.
    html_url: String,
    user: Option<User>,
}

impl<'a> Forge<'a> {
    pub(super) fn new(
        integrations: &'a Integrations,
        config: &TicketsConfig,
        provider: Provider,
        token: Token,
    ) -> grove_engine::Result<Self> {
        let unnamed = || {
            RefusalCode::TicketProviderNotConfigured
                .because(format!("tickets.{provider} names no repo"))
                .hint(format!("set tickets.{provider}.owner and tickets.{provider}.repo"))
        };
        let forge = config.forge(provider).ok_or_else(unnamed)?;
        let (owner, name) = forge.owner.as_ref().zip(forge.repo.as_ref()).ok_or_else(unnamed)?;
        let (base_url, secret) = (config.base_url(provider), token.reveal());
        let (base_url, headers) = if provider == Provider::Github {
            let headers = vec![
                ("authorization", format!("Bearer {secret}")),
                ("accept", "application/vnd.github+json".into()),
                ("x-github-api-version", "2022-11-28".into()),
            ];
            (base_url.into(), headers)
        } else {
            let api = format!("{}/api/v1", base_url.trim_end_matches("/api/v1"));
            (api, vec![("authorization", format!("token {secret}"))])
        };
        let timeout = crate::seconds(forge.timeout_seconds);
        Ok(Self {
            provider,
            integrations,
            service: Service { name: super::label(provider), base_url, headers, token: Some(token), timeout },
            repo: format!("/repos/{}/{}", escaped(owner), escaped(name)),
            key_prefix: ticket_key(config, provider, "").ok_or_else(unnamed)?,
        })
    }

    pub fn key(&self, number: u64) -> String {
        format!("{}{number}", self.key_prefix)
    }

    /// The token's own account.
    pub fn login(&self) -> Result<String> {
        let key = sha256_hex(format!("{} {:?}", self.service.base_url, self.service.headers));
        let logins = &self.integrations.logins.0;
        if let Some(known) = logins.lock().get(&key) {
            return Ok(known.clone());
        }
        let User { login } = self.service.read(&self.call(Method::GET, "/user", None)?)?;
        logins.lock().insert(key, login.clone());
        Ok(login)
    }

    /// Issues, without pull requests. `state` is `open`, `closed` or `all`.
    pub fn assigned(&self, state: &str) -> Result<Vec<Issue>> {
        let filter = if self.provider == Provider::Github { "assignee" } else { "type=issues&assigned_by" };
        let login = self.login()?;
        let mut issues: Vec<Issue> =
            self.list("issues", &format!("state={state}&{filter}={}&", escaped(&login)))?;
        issues.retain(|issue| issue.pull_request.is_none() && issue.is_assigned_to(&login));
        Ok(issues)
    }

    pub fn issue(&self, number: u64) -> Result<Issue> {
        self.get(&format!("issues/{number}"))
    }

    /// The whole thread, oldest first.
    pub fn comments(&self, number: u64) -> Result<Vec<Comment>> {
        self.list(&format!("issues/{number}/comments"), "")
    }

    pub fn comment(&self, id: u64) -> Result<Option<Comment>> {
        unless_missing(self.get(&format!("issues/comments/{id}")))
    }

    /// Answers the new comment's id.
    pub fn post_comment(&self, number: u64, body: &str) -> Result<u64> {
        let answer =
            self.send(Method::POST, &format!("issues/{number}/comments"), &json!({ "body": body }))?;
        Ok(self.service.read::<Comment>(&answer)?.id)
    }

    /// Answers whether the comment is still there.
    pub fn edit_comment(&self, id: u64, body: &str) -> Result<bool> {
        let edited = self.send(Method::PATCH, &format!("issues/comments/{id}"), &json!({ "body": body }));
        Ok(unless_missing(edited)?.is_some())
    }

    /// Gitea tells this only to an administrator of the repo.
    pub fn can_write(&self, login: &str) -> Result<bool> {
        let answer =
            unless_missing(self.get::<Value>(&format!("collaborators/{}/permission", escaped(login))))?;
        let permission = answer.as_ref().and_then(|answer| answer["permission"].as_str());
        Ok(matches!(permission, Some("write" | "maintain" | "admin" | "owner")))
    }

    /// Puts the token's account on an issue, or takes it off. Answers whether that was a change.
    pub fn set_assigned(&self, number: u64, is_wanted: bool) -> Result<bool> {
        let (login, issue) = (self.login()?, self.issue(number)?);
        if issue.is_assigned_to(&login) == is_wanted {
            return Ok(false);
        }
        let answer = if self.provider == Provider::Github {
            let method = if is_wanted { Method::POST } else { Method::DELETE };
            self.send(method, &format!("issues/{number}/assignees"), &json!({ "assignees": [login] }))?
        } else {
            let others = issue.assignees().filter(|other| !other.eq_ignore_ascii_case(&login));
            let all: Vec<_> = others.chain(is_wanted.then_some(&*login)).collect();
            self.send(Method::PATCH, &format!("issues/{number}"), &json!({ "assignees": all }))?
        };
        // Both answer with a success when the account may not assign.
        if self.service.read::<Issue>(&answer)?.is_assigned_to(&login) != is_wanted {
            return Err(self
                .service
                .failure(&format!("did not let {login} change the assignees of #{number}")));
        }
        Ok(true)
    }

    fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.service.read(&self.call(Method::GET, &format!("{}/{path}", self.repo), None)?)
    }

    fn send(&self, method: Method, path: &str, body: &Value) -> Result<Answer> {
        self.call(method, &format!("{}/{path}", self.repo), Some(body))
    }

    fn list<T: DeserializeOwned>(&self, path: &str, filter: &str) -> Result<Vec<T>> {
        let size = if self.provider == Provider::Github { "per_page=100" } else { "limit=50" };
        let (mut items, mut query) = (Vec::new(), format!("{filter}{size}"));
        for _ in 0..MOST_PAGES {
            let answer = self.call(Method::GET, &format!("{}/{path}?{query}", self.repo), None)?;
            items.extend(self.service.read::<Vec<T>>(&answer)?);
            match next_query(&answer.headers) {
                Some(next) => query = next.into(),
                None => return Ok(items),
            }
        }
        Err(self.service.failure(&format!("has more than {MOST_PAGES} pages of {path}")))
    }

    fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Answer> {
        let is_repeatable = method != Method::POST;
        self.integrations.http.call(&self.service, &Call { method, path, body, is_repeatable })
    }
}

impl Issue {
    pub fn kind(&self) -> TicketKind {
        if self.pull_request.is_some() { TicketKind::PullRequest } else { TicketKind::Issue }
    }

    pub(super) fn view(&self, provider: Provider) -> Option<TicketRef> {
        let is_merged = self.pull_request.as_ref().is_some_and(|request| request.merged_at.is_some());
        Some(TicketRef {
            provider,
            id: NonEmpty::new(self.number.to_string()).ok()?,
            kind: self.kind(),
            title: Some(self.title.clone()),
            url: Some(self.html_url.clone()),
            status: Some(if is_merged { "merged".into() } else { self.state.clone() }),
            assignee: self.assignees().next().map(String::from),
            ambiguous: false,
        })
    }

    fn assignees(&self) -> impl Iterator<Item = &str> {
        self.assignees.iter().flatten().map(|user| &*user.login)
    }

    fn is_assigned_to(&self, login: &str) -> bool {
        self.assignees().any(|assignee| assignee.eq_ignore_ascii_case(login))
    }
}

impl Comment {
    /// Empty for a deleted account.
    pub fn author(&self) -> &str {
        self.user.as_ref().map_or("", |user| &user.login)
    }

    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn is_on(&self, number: u64) -> bool {
        self.html_url.split('#').next().is_some_and(|page| page.ends_with(&format!("/{number}")))
    }
}

/// Names a ticket across all repos, such as `github:owner/repo#42`.
pub(crate) fn ticket_key(config: &TicketsConfig, provider: Provider, id: &str) -> Option<String> {
    Some(format!("{provider}:{}#{id}", full_name(config.forge(provider)?)?.to_lowercase()))
}

pub(super) fn full_name(config: &ForgeConfig) -> Option<String> {
    Some(format!("{}/{}", config.owner.as_ref()?, config.repo.as_ref()?))
}

/// Only the query of the `next` link is used, so that no answer can send the token elsewhere.
fn next_query(headers: &HeaderMap) -> Option<&str> {
    let links = headers.get_all("link").iter().filter_map(|links| links.to_str().ok());
    links.flat_map(|links| links.split('<')).find_map(|link| {
        let (url, relation) = link.split_once('>')?;
        Some(url.split_once('?').filter(|_| relation.contains("rel=\"next\""))?.1)
    })
}

fn unless_missing<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(Failure { status: Some(404 | 410), .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn escaped(segment: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    let is_dots = segment.bytes().all(|byte| byte == b'.');
    utf8_percent_encode(segment, if is_dots { NON_ALPHANUMERIC } else { RESERVED }).to_string()
}
