//! State as the log alone shows it.

use std::sync::Arc;

use contracts::AgentActivityState::{Blocked, Error, Unknown, Waiting, Working};
use serde_json::json;

use crate::host::Host;
use crate::records::{call, codex, meta, prompt, reply, result, user_message, with};

#[test]
fn claude_state_follows_each_record() {
    let host = Host::new();
    let ask = json!({ "questions": [{ "question": "Which?", "options": [{ "label": "A" }] }] });
    let queue = |operation| json!({ "type": "queue-operation", "operation": operation, "content": "next" });
    for (record, state, inputs, queued) in [
        (json!({ "type": "mode" }), Unknown, 0, 0),
        (prompt(0, "go"), Working, 1, 0),
        (call(1, "q", "AskUserQuestion", ask), Blocked, 1, 0),
        (result(2, "q", "A", false), Working, 1, 0),
        (queue("enqueue"), Working, 2, 1),
        (queue("dequeue"), Working, 2, 0),
        (prompt(3, "[Request interrupted by user]"), Waiting, 2, 0),
        (prompt(4, "<command-name>/model</command-name>"), Waiting, 3, 0),
        (with(reply(5, "e", "API Error: 529", 0), "/isApiErrorMessage", json!(true)), Error, 3, 0),
        (prompt(6, "again"), Working, 4, 0),
        (reply(7, "m", "done", 1), Waiting, 4, 0),
    ] {
        let path = host.claude_log("s", std::slice::from_ref(&record));
        let live = host.history.live(&host.claude, &path);
        assert_eq!(
            (live.activity.state, live.inputs_seen, live.queue.len()),
            (state, inputs, queued),
            "{record}"
        );
        assert!(Arc::ptr_eq(&live, &host.history.live(&host.claude, &path)));
    }
}

#[test]
fn codex_state_follows_each_record() {
    let host = Host::new();
    let event = |kind: &str| codex(1, "event_msg", json!({ "type": kind }));
    let ask = json!({ "type": "function_call", "name": "request_user_input", "call_id": "q", "arguments": r#"{"questions":[{"question":"Which?"}]}"# });
    for (record, state) in [
        (meta(0, "r", None), Unknown),
        (event("task_started"), Working),
        (user_message(1, "go"), Working),
        (codex(2, "response_item", ask), Blocked),
        (event("turn_aborted"), Waiting),
        (event("task_started"), Working),
        (with(event("task_complete"), "/payload/error", json!({ "message": "no" })), Error),
        (event("task_complete"), Waiting),
    ] {
        let path = host.codex_log("r", std::slice::from_ref(&record));
        assert_eq!(host.history.live(&host.codex, &path).activity.state, state, "{record}");
    }
}

#[test]
fn a_background_task_outlasts_the_turn() {
    let host = Host::new();
    let started =
        with(result(2, "t", "running", false), "/toolUseResult", json!({ "backgroundTaskId": "b1" }));
    let path = host.claude_log(
        "s",
        &[prompt(0, "go"), call(1, "t", "Bash", json!({})), started, reply(3, "m", "ok", 1)],
    );
    let live = host.history.live(&host.claude, &path);
    assert_eq!((live.activity.state, live.background_tasks), (Waiting, 1));
    host.claude_log("s", &[prompt(9, "<task-notification><task-id>b1</task-id></task-notification>")]);
    assert_eq!(host.history.live(&host.claude, &path).background_tasks, 0);
}
