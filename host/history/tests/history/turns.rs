//! Windows, following and paging.

use std::fs;

use contracts::bounds::drop_superseded_todos;
use contracts::{RefusalCode, SessionDetailView, ToolStatus, TurnsQuery, follow};
use serde_json::{Value, json};

use crate::host::{Host, append_bytes, query};
use crate::records::{call, prompt, reply, result};

fn following(held: &SessionDetailView) -> String {
    format!("after_turn={}&since={}", held.total_turns - 1, held.revision.as_ref().unwrap())
}

#[test]
fn windows_select_the_turns_that_the_wire_promises() {
    let host = Host::new();
    host.claude_log("s", &[prompt(0, "0"), prompt(1, "1"), prompt(2, "2")]);
    for (window, texts, first, incremental) in [
        ("", "012", 0, false),
        ("last=2", "12", 1, false),
        ("last=1&before_turn=2", "1", 1, false),
        ("after_turn=2", "2", 2, true),
        ("after_turn=3", "", 3, true),
        ("after_turn=4", "012", 0, false),
        ("after_turn=2&since=nonsense", "012", 0, false),
    ] {
        let read = host.turns(&host.claude, "s", window);
        let sent: String = read.turns.iter().map(|turn| turn.user_text.as_str()).collect();
        assert_eq!(
            (&*sent, read.first_turn_index, read.incremental),
            (texts, first, incremental),
            "{window}"
        );
    }
}

#[test]
fn a_follower_gets_only_what_changed_even_in_an_earlier_turn() {
    let host = Host::new();
    let sleep = call(2, "t", "Bash", json!({ "command": "sleep 9" }));
    host.claude_log(
        "s",
        &[prompt(0, "first"), reply(1, "a", "old", 1), sleep, prompt(3, "second"), reply(4, "b", "old", 1)],
    );
    let held = host.turns(&host.claude, "s", "");

    host.claude_log("s", &[reply(5, "c", "new", 1)]);
    let held = host.turns(&host.claude, "s", &following(&held));
    assert_eq!(
        (held.first_turn_index, held.turns[0].first_entry_index, held.turns[0].entries.len()),
        (1, Some(1), 1)
    );

    host.claude_log("s", &[result(11, "t", "woke", false)]);
    let late = host.turns(&host.claude, "s", &following(&held));
    assert_eq!((late.first_turn_index, late.turns[0].first_entry_index), (0, Some(1)));
    let tool = late.turns[0].entries[0].tool.as_ref().unwrap();
    assert_eq!((tool.status, tool.duration_ms), (ToolStatus::Ok, Some(9000)));
}

#[test]
fn following_a_recording_line_by_line_ends_with_the_whole() {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/agents/");
    for sample in ["claude/tour", "claude/lifecycle", "codex/tour"] {
        let expected: Value =
            serde_json::from_slice(&fs::read(format!("{fixtures}{sample}/expected.json")).unwrap()).unwrap();
        for session in expected["sessions"].as_array().unwrap() {
            let (host, id, file) =
                (Host::new(), session["id"].as_str().unwrap(), session["transcript"].as_str().unwrap());
            let root = if sample.starts_with("codex") { &host.codex } else { &host.claude };
            let mut held: Option<Value> = None;
            for line in
                fs::read(format!("{fixtures}{sample}/{file}")).unwrap().split_inclusive(|&byte| byte == b'\n')
            {
                append_bytes(&root.dir.join(file), line);
                let asked = held.as_ref().map_or_else(TurnsQuery::default, follow::next_turns_query);
                let answer = json!(host.turns(root, id, &contracts::encode_query(&asked)));
                held = Some(follow::merge_turns(held.as_ref(), &answer, &asked));
            }
            assert_eq!(held.unwrap()["turns"], json!(host.turns(root, id, "").turns), "{sample}");
        }
    }
}

#[test]
fn a_replaced_transcript_is_sent_whole_even_if_it_is_longer() {
    let host = Host::new();
    let path = host.claude_log("s", &[prompt(0, "before")]);
    let held = host.turns(&host.claude, "s", "");
    fs::write(path, format!("{}\n{}\n", prompt(0, "BEFORE"), prompt(1, "more"))).unwrap();
    let read = host.turns(&host.claude, "s", &following(&held));
    assert_eq!((read.incremental, &*read.turns[0].user_text, read.total_turns), (false, "BEFORE", 2));
}

#[test]
fn each_payload_travels_once() {
    let host = Host::new();
    let write = |second, item: &str| {
        call(second, item, "TodoWrite", json!({ "todos": [{ "content": item, "status": "pending" }] }))
    };
    let edit = call(
        4,
        "e",
        "Edit",
        json!({ "file_path": "/work/shop/a.js", "old_string": "OLD", "new_string": "NEW" }),
    );
    host.claude_log("s", &[prompt(0, "a"), write(1, "early"), prompt(2, "b"), write(3, "late"), edit]);
    for (window, list) in [("", "late"), ("before_turn=1", "early")] {
        let sent = host.turns(&host.claude, "s", window).turns;
        let mut windowed = sent.clone();
        drop_superseded_todos(&mut windowed);
        assert_eq!(sent, windowed);
        let text = json!(sent).to_string();
        assert_eq!(
            (text.matches("\"content\"").count(), text.contains(&format!("\"content\":\"{list}\""))),
            (1, true)
        );
    }
    let edit = host.turns(&host.claude, "s", "").turns.remove(1).entries.remove(1);
    assert_eq!((edit.file_edit.unwrap().display_path.as_str(), edit.tool.unwrap().input), ("a.js", None));
}

#[test]
fn long_tool_text_is_cut_and_flagged() {
    let host = Host::new();
    let long = "é".repeat(16_001);
    host.claude_log("s", &[call(0, "t", "Odd", json!({ "a": [long] })), result(1, "t", &long, false)]);
    let tool = host.turns(&host.claude, "s", "").turns.remove(0).entries.remove(0).tool.unwrap();
    assert_eq!(
        (tool.input_truncated, tool.result_truncated, tool.result.unwrap().chars().count()),
        (true, true, 16_000)
    );
}

#[test]
fn a_workspace_reads_only_its_own_sessions() {
    let host = Host::new();
    host.claude_log("mine", &[prompt(0, "a")]);
    host.claude_log("theirs", &[prompt(0, "b")]);
    let link = host.link(&host.claude, "mine");
    let refusal = host.history.workspace_turns(&link, "theirs", &query("")).err().unwrap();
    assert_eq!(refusal.error, RefusalCode::AgentSessionNotFound);
    let total = |text| host.history.workspace_sessions(&link, &query(text)).unwrap().total;
    assert_eq!((total(""), total("candidates=true")), (1, 2));
}

#[test]
fn a_fork_shows_nothing_of_what_it_copied() {
    let host = Host::new();
    let mut copied = call(1, "t", "TaskCreate", json!({ "subject": "inherited" }));
    for (key, value) in [("sessionId", "fork"), ("session_id", "parent"), ("requestRef", "r")] {
        copied[key] = json!(value);
    }
    let own =
        [prompt(3, "mine"), call(4, "u", "Bash", json!({ "command": "ls" })), result(5, "u", "", false)];
    host.claude_log("fork", &[prompt(0, "theirs"), copied, result(2, "t", "", false)]);
    host.claude_log("fork", &own);
    let turns = host.turns(&host.claude, "fork", "").turns;
    assert_eq!((turns.len(), &*turns[0].user_text, &*turns[0].entries[0].text), (1, "mine", "Bash: ls"));
}
