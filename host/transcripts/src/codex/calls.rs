//! Codex reports a call up to three times: the model's request, what was run, and the output.

use contracts::Timestamp;
use serde_json::value::RawValue;

use super::records::Payload;
use super::script;
use crate::Outline;
use crate::json::{self, hash};
use crate::lines::Line;
use crate::todos::Change;

const COMMAND: &str = "exec_command";
const PATCH: &str = "apply_patch";

#[derive(Default)]
pub(super) struct Calls {
    /// Code-mode scripts whose first command or patch is still to be reported, with which it is.
    scripts: Vec<(usize, &'static str)>,
}

impl Calls {
    pub fn requested(&mut self, payload: &Payload<'_>, line: Line<'_>, out: &mut Outline) {
        let id = json::string(payload.call_id).unwrap_or_default();
        let name = json::string(payload.name).unwrap_or_else(|| "local_shell".into());
        let Some(input) = payload.arguments.or(payload.input).or(payload.action) else { return };
        let index = out.call(hash(&[&id]), &id, &name, line, input);
        if name != "exec" {
            return;
        }
        let source = json::text_of(input.get());
        if let Some(plan) = script::plan_in(&source) {
            out.change_todos(index, Change::Replace(plan));
        } else {
            let used = [COMMAND, PATCH].into_iter().filter(|tool| source.contains(&format!("tools.{tool}(")));
            self.scripts.extend(used.map(|tool| (index, tool)));
        }
    }

    /// A command or patch has ended, whether the model called it directly or from a script.
    pub fn ran(
        &mut self,
        item: &Payload<'_>,
        started_at: Option<Timestamp>,
        line: Line<'_>,
        out: &mut Outline,
    ) {
        let (tool, input) = match (item.command, item.changes) {
            (Some(command), _) => (COMMAND, command),
            (None, Some(changes)) => (PATCH, changes),
            (None, None) => return,
        };
        let id = json::string(item.id.or(item.call_id)).unwrap_or_default();
        let index = if let Some(&index) = out.open_calls.get(id.as_str()) {
            index
        } else if out.calls.iter().rev().take(32).any(|call| *call.id == id) {
            return;
        } else if let Some(&(index, _)) = self.scripts.iter().find(|(_, used)| *used == tool) {
            self.scripts.retain(|(script, _)| *script != index);
            out.recast(index, tool, line, input);
            index
        } else {
            let index = out.call(hash(&[&id]), &id, tool, line, input);
            started_at.into_iter().for_each(|at| out.started_at(index, at));
            index
        };
        let failed = matches!(item.status.map(RawValue::get), Some("\"failed\"" | "\"declined\""));
        out.finish(index, item.aggregated_output.or(item.stdout).map(|output| line.span(output)), failed);
    }

    pub fn answered(&mut self, payload: &Payload<'_>, line: Line<'_>, out: &mut Outline) {
        let id = json::string(payload.call_id).unwrap_or_default();
        let (Some(&index), Some(output)) = (out.open_calls.get(id.as_str()), payload.output) else { return };
        if out.facts.name(out.calls[index].name) == "request_user_input_async" {
            return;
        }
        let status = status_lines(output.get());
        out.finish(index, Some(line.span(output)), has_failed(status, output.get()));
        if status.contains("Script running") || status.contains("Process running") {
            // It goes on in the background, and its end will be reported.
            out.open_calls.insert(id.into(), index);
        } else {
            self.scripts.retain(|(script, _)| *script != index);
        }
        if out.facts.name(out.calls[index].name) == "spawn_agent" {
            let spawned = json::parse::<serde_json::Value>(&json::text_of(output.get())).unwrap_or_default();
            let call = &mut out.calls[index];
            call.subagent = call.subagent.take().or(spawned["agent_id"].as_str().map(Into::into));
        }
    }
}

/// What Codex wrote before the tool's own output.
fn status_lines(output: &str) -> &str {
    let start = &output[..output.floor_char_boundary(240)];
    start.split_once("Output:").map_or(start, |(status, _)| status)
}

/// An output has no error flag, only wording.
fn has_failed(status: &str, output: &str) -> bool {
    let metadata =
        output.starts_with("\"{\\\"output").then(|| output.rsplit_once("exit_code\\\":")).flatten();
    let stated = ["exited with code ", "Exit code: "].iter().find_map(|lead| status.split_once(lead));
    match metadata.or(stated) {
        Some((_, code)) => !code.trim_start().starts_with('0'),
        None => ["aborted by user", " failed", "rejected by user"].iter().any(|words| {
            !status.starts_with("\"{")
                && status.split("\\n").next().is_some_and(|first| first.contains(words))
        }),
    }
}
