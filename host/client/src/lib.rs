//! A typed, blocking client of the daemon. It knows the wire and nothing of the engine.

mod follow;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use contracts::routes::Route;
use contracts::shape::Shape;
use contracts::{DaemonAddress, ErrorEnvelope, Refusal, RefusalCode, Wire};
pub use follow::Wait;
use ureq::http::{HeaderMap, Request, Response};

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// The daemon that wrote `address_file`, if it is alive: it keeps that file locked.
pub fn running_daemon(address_file: &Path) -> Option<DaemonAddress> {
    let mut file = File::open(address_file).ok()?;
    file.try_lock_shared().err()?;
    let mut content = Vec::new();
    file.read_to_end(&mut content).ok()?;
    serde_json::from_slice(&content).ok()
}

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    address: String,
    token: String,
}

/// One call, ready to send.
#[must_use]
pub struct Call<'a, R: Route> {
    client: &'a Client,
    path: String,
    body: Vec<u8>,
    headers: Vec<(&'static str, String)>,
    timeout: Option<Duration>,
    route: std::marker::PhantomData<R>,
}

impl Client {
    /// `address` is a host and port.
    pub fn new(address: &str, token: &str) -> Self {
        // A proxy from the environment would be handed the token.
        let config = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0);
        Self { agent: config.build().into(), address: address.into(), token: token.into() }
    }

    /// Calls a route that takes no body.
    pub fn get<R: Route<Body = ()>>(&self, parameters: &[&str], query: &R::Query) -> Result<R::Answer> {
        self.prepare::<R>(parameters, query, &()).send()
    }

    /// Calls a route that takes no query.
    pub fn send<R: Route<Query = ()>>(&self, parameters: &[&str], body: &R::Body) -> Result<R::Answer> {
        self.prepare::<R>(parameters, &(), body).send()
    }

    pub fn prepare<R: Route>(&self, parameters: &[&str], query: &R::Query, body: &R::Body) -> Call<'_, R> {
        let query = contracts::encode_query(query);
        Call {
            client: self,
            path: [R::ROW.fill(parameters), query].join("?").trim_end_matches('?').into(),
            body: if is_nothing::<R::Body>() {
                Vec::new()
            } else {
                serde_json::to_vec(body).unwrap_or_default()
            },
            headers: Vec::new(),
            timeout: None,
            route: std::marker::PhantomData,
        }
    }
}

impl<R: Route> Call<'_, R> {
    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    /// For the whole call, a stream included. Without one it takes as long as it takes.
    pub fn timeout(self, timeout: Option<Duration>) -> Self {
        Self { timeout, ..self }
    }

    pub fn send(self) -> Result<R::Answer> {
        Ok(self.send_with_headers()?.0)
    }

    /// With the answer's headers, such as `X-Total-Count`.
    pub fn send_with_headers(self) -> Result<(R::Answer, HeaderMap)> {
        let (head, body) = self.open()?.into_parts();
        let mut json = Vec::new();
        body.into_reader().read_to_end(&mut json).map_err(unreachable)?;
        Ok((parse(if is_nothing::<R::Answer>() { b"null" } else { &json })?, head.headers))
    }

    /// The answer's bytes as they come.
    pub fn stream(self) -> Result<impl Read + use<R>> {
        Ok(self.open()?.into_body().into_reader())
    }

    /// Each event's JSON, until the stream ends or breaks.
    pub fn events(self) -> Result<impl Iterator<Item = String> + use<R>> {
        let lines = BufReader::new(self.stream()?).lines().map_while(|line| line.ok());
        Ok(lines.filter_map(|line| line.strip_prefix("data: ").map(String::from)))
    }

    fn open(self) -> Result<Response<ureq::Body>> {
        let Client { agent, address, token } = self.client;
        let request =
            Request::builder().method(R::ROW.method.as_str()).uri(format!("http://{address}{}", self.path));
        let standard =
            [("authorization", format!("Bearer {token}")), ("content-type", "application/json".into())];
        let request = standard
            .into_iter()
            .chain(self.headers)
            .fold(request, |request, (name, value)| request.header(name, value));
        let request = agent
            .configure_request(request.body(self.body).map_err(unreachable)?)
            .timeout_global(self.timeout);
        let mut response = agent.run(request.build()).map_err(unreachable)?;
        if response.status().is_success() {
            return Ok(response);
        }
        Err(parse::<ErrorEnvelope>(&response.body_mut().read_to_vec().map_err(unreachable)?)?.detail)
    }
}

fn is_nothing<T: Wire>() -> bool {
    matches!(T::SHAPE, Shape::Nothing)
}

fn parse<T: Wire>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> Refusal {
    RefusalCode::GroveError
        .because(format!("cannot read the daemon's answer: {error}"))
        .hint("it may be another version; run `grove daemon stop` and try again")
}

fn unreachable(error: impl std::fmt::Display) -> Refusal {
    RefusalCode::DaemonUnreachable
        .because(format!("lost the connection to the daemon: {error}"))
        .hint("see `grove daemon status`")
}
