//! Records as the agents write them. Times are seconds after noon on 2026-03-01, UTC.

use contracts::Timestamp;
use serde_json::{Value, json};

use crate::host::CWD;

fn time(second: i64) -> Timestamp {
    Timestamp::from_seconds(1_772_366_400 + second)
}

pub fn with(mut record: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    record.pointer_mut(parent).unwrap()[key] = value;
    record
}

fn claude(kind: &str, second: i64, message: &Value) -> Value {
    json!({ "type": kind, "timestamp": time(second), "cwd": CWD, "message": message })
}

pub fn prompt(second: i64, text: &str) -> Value {
    claude("user", second, &json!({ "role": "user", "content": text }))
}

pub fn reply(second: i64, id: &str, text: &str, output_tokens: u64) -> Value {
    let message = json!({
        "id": id, "model": "claude-sonnet-4-5", "stop_reason": "end_turn",
        "content": [{ "type": "text", "text": text }], "usage": { "output_tokens": output_tokens },
    });
    claude("assistant", second, &message)
}

pub fn call(second: i64, id: &str, name: &str, input: Value) -> Value {
    let block = json!({ "type": "tool_use", "id": id, "name": name, "input": input });
    claude("assistant", second, &json!({ "stop_reason": "tool_use", "content": [block] }))
}

pub fn result(second: i64, id: &str, text: &str, is_error: bool) -> Value {
    let block = json!({ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error });
    claude("user", second, &json!({ "role": "user", "content": [block] }))
}

pub fn codex(second: i64, kind: &str, payload: Value) -> Value {
    json!({ "timestamp": time(second), "type": kind, "payload": payload })
}

pub fn meta(second: i64, id: &str, forked_from: Option<&str>) -> Value {
    codex(second, "session_meta", json!({ "id": id, "cwd": CWD, "forked_from_id": forked_from }))
}

pub fn user_message(second: i64, text: &str) -> Value {
    codex(second, "event_msg", json!({ "type": "user_message", "message": text }))
}

pub fn token_count(second: i64, total: u64, last: u64) -> Value {
    let info = json!({ "total_token_usage": { "input_tokens": total }, "last_token_usage": { "input_tokens": last } });
    codex(second, "event_msg", json!({ "type": "token_count", "info": info }))
}
