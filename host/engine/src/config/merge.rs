//! The cascade: later layers win, objects merge, lists replace, and agents merge by name.

use contracts::RefusalCode;
use serde_json::{Map, Value};

use super::Config;
use super::layer::Layer;
use crate::Result;

pub(super) fn resolve(layers: &[&Layer], variable: &dyn Fn(&str) -> Option<String>) -> Result<Config> {
    let mut keys = Map::new();
    let mut agents = crate::agents::builtin();
    let mut named = Vec::new();
    for layer in layers {
        let mut layer = layer.keys.clone();
        for agent in layer.remove("agents").into_iter().filter_map(into_list).flatten() {
            named.push(agent["name"].clone());
            merge_agent(&mut agents, agent);
        }
        release_pair(&mut keys, &layer, "init_script", ["inline", "path"]);
        release_pair(&mut keys, &layer, "tickets", ["env_file", "env_command"]);
        merge_objects(&mut keys, layer);
    }
    if keys.get("builtin_agents") == Some(&Value::Bool(false)) {
        agents.retain(|agent| named.contains(&agent["name"]));
    }
    keys.insert("agents".into(), agents.into());
    for (key, value) in &mut keys {
        substitute(value, key, variable)?;
    }
    let config: Config = serde_json::from_value(keys.into())
        .map_err(|error| RefusalCode::ConfigError.because(error.to_string()))?;
    match config.agents.iter().find(|agent| agent.command.trim().is_empty()) {
        Some(agent) if crate::agents::can_run(agent.kind) => {
            Err(RefusalCode::ConfigError.because(format!("the agent \"{}\" needs a command", agent.name)))
        }
        _ => Ok(config),
    }
}

fn into_list(value: Value) -> Option<Vec<Value>> {
    if let Value::Array(items) = value { Some(items) } else { None }
}

fn merge_agent(agents: &mut Vec<Value>, agent: Value) {
    match (agents.iter_mut().find(|known| known["name"] == agent["name"]), agent) {
        (Some(Value::Object(known)), Value::Object(keys)) => known.extend(keys),
        (_, agent) => agents.push(agent),
    }
}

/// The highest layer that names either of two keys that exclude each other, even as null, owns both.
fn release_pair(keys: &mut Map<String, Value>, layer: &Map<String, Value>, section: &str, pair: [&str; 2]) {
    let is_in_pair = |key: &String| pair.contains(&key.as_str());
    if layer.get(section).and_then(Value::as_object).is_some_and(|above| above.keys().any(is_in_pair))
        && let Some(Value::Object(below)) = keys.get_mut(section)
    {
        below.retain(|key, _| !is_in_pair(key));
    }
}

fn merge_objects(below: &mut Map<String, Value>, above: Map<String, Value>) {
    for (key, value) in above {
        match (below.get_mut(&key), value) {
            (Some(Value::Object(below)), Value::Object(above)) => merge_objects(below, above),
            (_, value) => drop(below.insert(key, value)),
        }
    }
}

fn substitute(value: &mut Value, key: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<()> {
    match value {
        Value::String(text) if text.contains("${") => *text = expand(text, key, variable)?,
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                substitute(item, &format!("{key}[{index}]"), variable)?;
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                substitute(member, &format!("{key}.{name}"), variable)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Replaces `${NAME}`. `$${NAME}` is an escape; `${repo}` and `${repo_name}` wait until they are used.
fn expand(text: &str, key: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let reference =
            after.split_once('}').filter(|(name, _)| is_name(name) && !["repo", "repo_name"].contains(name));
        rest = match (before.strip_suffix('$'), reference) {
            (None, Some((name, after))) => {
                let value = variable(name).filter(|value| !value.is_empty()).ok_or_else(|| {
                    RefusalCode::ConfigError
                        .because(format!(
                            "{key} uses ${{{name}}}, which is not set in the daemon's environment"
                        ))
                        .hint(format!(
                            "set it and restart the daemon, or write $${{{name}}} to leave it to the shell"
                        ))
                })?;
                expanded.extend([before, &value]);
                after
            }
            (unescaped, _) => {
                expanded.extend([unescaped.unwrap_or(before), "${"]);
                after
            }
        };
    }
    Ok(expanded + rest)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn resolved(layers: &[Value]) -> Result<Config> {
        let parse = |layer: &Value| Layer::parse("test.json".into(), layer.to_string().as_bytes());
        let layers = layers.iter().map(parse).collect::<Result<Vec<_>>>()?;
        resolve(&layers.iter().collect::<Vec<_>>(), &|name| (name == "TEAM").then(|| "blue".into()))
    }

    fn refusal(layer: Value) -> String {
        resolved(&[layer]).unwrap_err().message
    }

    #[test]
    fn objects_merge_and_lists_replace() {
        let config = resolved(&[
            json!({"projects": ["a"], "tmux": {"session_prefix": "x-", "history_limit": 1}}),
            json!({"projects": ["b"], "tmux": {"history_limit": 2}}),
        ])
        .unwrap();
        assert_eq!(
            (config.projects, &*config.tmux.session_prefix, config.tmux.history_limit),
            (vec!["b".into()], "x-", 2)
        );
    }

    #[test]
    fn agents_merge_by_name_and_key() {
        let config = resolved(&[
            json!({"builtin_agents": false, "agents": [{"name": "claude", "env": {"A": "1"}}, {"name": "x", "command": "x"}]}),
            json!({"agents": [{"name": "claude", "env": {"B": "2"}}]}),
        ])
        .unwrap();
        let summary: Vec<_> =
            config.agents.iter().map(|a| (&*a.name, &*a.command, a.env.keys().cloned().collect())).collect();
        assert_eq!(summary, [("claude", "claude", vec!["B".to_owned()]), ("x", "x", vec![])]);
    }

    #[test]
    fn the_highest_layer_owns_the_script() {
        let script = |above| resolved(&[json!({"init_script": {"inline": "a"}}), above]).unwrap().init_script;
        let by_path = script(json!({"init_script": {"path": "b"}}));
        assert_eq!((by_path.inline, by_path.path), (None, Some("b".into())));
        assert_eq!(script(json!({"init_script": {"path": null}})).inline, None);
        assert_eq!(script(json!({"init_script": {"enabled": true}})).inline, Some("a".into()));
    }

    #[test]
    fn variables_expand_unless_escaped_reserved_or_shell_syntax() {
        let config = resolved(&[json!({"projects": ["${TEAM}/$${TEAM}/${repo}/${X:-y}"]})]).unwrap();
        assert_eq!(config.projects, ["blue/${TEAM}/${repo}/${X:-y}"]);
    }

    #[test]
    fn mistakes_name_their_file_and_key() {
        assert_eq!(
            refusal(json!({"worktree": {"branch_prefx": "x"}})),
            "test.json: worktree.branch_prefx is not a known key; did you mean \"branch_prefix\"?"
        );
        assert!(
            refusal(json!({"tmux": {"history_limit": "many"}}))
                .starts_with("test.json: tmux.history_limit: invalid type")
        );
        assert_eq!(refusal(json!({"agents": [{"command": "x"}]})), "test.json: agents[0] needs a name");
        assert!(refusal(json!({"projects": ["${NOPE}"]})).starts_with("projects[0] uses ${NOPE}"));
    }
}
