//! Which parts of a repo's own configuration need the user's consent.

use std::path::Path;

use contracts::TrustItemView;
use serde_json::{Map, Value};

use super::layer::Layer;

/// Keys that can neither run a program, reach the network nor touch a file outside the repo.
const HARMLESS: &[&str] = &["$schema", "brief.", "tmux.", "ui.", "worktree.branch_prefix"];

/// Splits a repo's layer into what always applies and what waits for trust.
pub(super) fn split(layer: &Layer, repo: &Path) -> (Layer, Vec<TrustItemView>) {
    let file =
        Path::new(&layer.source).strip_prefix(repo).map_or(layer.source.clone(), crate::files::text_of);
    let mut requests = Vec::new();
    let mut ask = |key, value: &Value| {
        let value = value.as_str().map_or_else(|| value.to_string(), String::from);
        requests.push(TrustItemView { file: file.clone(), key: Some(key), value });
    };
    let keys = sieve(&layer.keys, "", &mut ask);
    (Layer { source: layer.source.clone(), keys }, requests)
}

fn sieve(
    keys: &Map<String, Value>,
    prefix: &str,
    ask: &mut impl FnMut(String, &Value),
) -> Map<String, Value> {
    let mut harmless = Map::new();
    for (name, value) in keys {
        let key = format!("{prefix}{name}");
        let is_listed = HARMLESS
            .iter()
            .any(|listed| *listed == key || (listed.ends_with('.') && key.starts_with(listed)));
        match value {
            Value::Object(inner) => {
                drop(harmless.insert(name.clone(), sieve(inner, &format!("{key}."), ask).into()))
            }
            Value::Array(agents) if key == "agents" => {
                agents.iter().enumerate().for_each(|(index, agent)| ask(format!("agents[{index}]"), agent));
            }
            // A variable could carry a secret into a branch name, and so to a remote.
            _ if is_listed && !value.to_string().contains("${") => {
                drop(harmless.insert(name.clone(), value.clone()))
            }
            _ => ask(key, value),
        }
    }
    harmless
}

pub(super) fn fingerprint(requests: &[TrustItemView], script: &[u8]) -> String {
    crate::digest::sha256_hex([serde_json::to_vec(requests).unwrap_or_default(), script.into()].concat())
}
