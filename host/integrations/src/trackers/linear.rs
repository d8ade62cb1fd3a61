//! Linear's GraphQL API. Grove only reads from it.

use contracts::{NonEmpty, TicketKind, TicketProviderName, TicketRef};
use grove_engine::config::LinearConfig;
use serde_json::{Value, json};
use ureq::http::Method;

use super::MOST_PAGES;
use crate::http::{Call, Failure, Http, Service};
use crate::secrets::Token;

const FIELDS: &str = "identifier title url state { name } assignee { name }";

pub(super) struct Linear<'a> {
    http: &'a Http,
    service: Service,
    team_key: Option<&'a str>,
}

impl<'a> Linear<'a> {
    pub fn new(http: &'a Http, config: &'a LinearConfig, token: Token) -> Self {
        let service = Service {
            name: super::label(TicketProviderName::Linear),
            base_url: config.base_url.clone(),
            // A personal key goes bare, with no scheme before it.
            headers: vec![("authorization", token.reveal().into())],
            token: Some(token),
            timeout: crate::seconds(config.timeout_seconds),
        };
        Self { http, service, team_key: config.team_key.as_deref() }
    }

    pub fn issue(&self, id: &str) -> Result<TicketRef, Failure> {
        let query = format!("query Issue($id: String!) {{ issue(id: $id) {{ {FIELDS} }} }}");
        self.view(&self.ask(&query, json!({ "id": id }))?["issue"])
    }

    pub fn assigned(&self, status: &str) -> Result<Vec<TicketRef>, Failure> {
        let over = ["completed", "canceled", "duplicate"];
        let mut filter = match &*status.to_lowercase() {
            "all" => json!({}),
            "open" => json!({ "state": { "type": { "nin": over } } }),
            "closed" => json!({ "state": { "type": { "in": over } } }),
            _ => json!({ "state": { "name": { "eqIgnoreCase": status } } }),
        };
        if let Some(key) = self.team_key {
            filter["team"] = json!({ "key": { "eqIgnoreCase": key } });
        }
        let query = format!(
            "query Assigned($filter: IssueFilter, $after: String) {{ viewer {{ \
             assignedIssues(first: 100, after: $after, filter: $filter) {{ \
             nodes {{ {FIELDS} }} pageInfo {{ hasNextPage endCursor }} }} }} }}"
        );
        let (mut tickets, mut after) = (Vec::new(), Value::Null);
        for _ in 0..MOST_PAGES {
            let data = self.ask(&query, json!({ "filter": filter, "after": after }))?;
            let page = &data["viewer"]["assignedIssues"];
            for node in
                page["nodes"].as_array().ok_or_else(|| self.service.failure("sent no list of issues"))?
            {
                tickets.push(self.view(node)?);
            }
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(tickets);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Err(self.service.failure(&format!("has more than {MOST_PAGES} pages of issues")))
    }

    /// GraphQL reports most errors inside a 200.
    fn ask(&self, query: &str, variables: Value) -> Result<Value, Failure> {
        let body = json!({ "query": query, "variables": variables });
        let call = Call { method: Method::POST, path: "", body: Some(&body), is_repeatable: true };
        let answer: Value = self.service.read(&self.http.call(&self.service, &call)?)?;
        match answer["errors"][0]["message"].as_str() {
            Some(error) => Err(self.service.failure(&format!("answered: {error}"))),
            None => Ok(answer["data"].clone()),
        }
    }

    fn view(&self, issue: &Value) -> Result<TicketRef, Failure> {
        let text = |place| issue.pointer(place)?.as_str().map(String::from);
        let id = text("/identifier").and_then(|id| NonEmpty::new(id).ok());
        Ok(TicketRef {
            provider: TicketProviderName::Linear,
            id: id.ok_or_else(|| self.service.failure("has no such issue"))?,
            kind: TicketKind::Issue,
            title: text("/title"),
            url: text("/url"),
            status: text("/state/name"),
            assignee: text("/assignee/name"),
            ambiguous: false,
        })
    }
}
