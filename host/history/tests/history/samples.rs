//! Recordings of the real agents, against what was typed and what the model sent.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use contracts::{AgentKind, DigestEntryView, EntryRole, TokenClassesView};
use grove_history::Root;
use serde_json::{Value, json};

use crate::host::{Host, detail, query};

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The request for a prompt that was taken back leaves no record, so no reader can count it.
fn spent(threads: &[&Value]) -> [Option<u64>; 4] {
    let groups = threads.iter().flat_map(|thread| {
        let retracted = list(&thread["human_turns"]).iter().filter(|turn| turn["how"] == "retracted");
        let tokens = &thread["tokens"];
        let interrupted = list(&tokens["interrupted"]).iter().skip(retracted.count());
        interrupted.chain([&tokens["completed"], &tokens["compaction"]])
    });
    let classes = ["input", "cache_read", "cache_write", "output"];
    classes.map(|class| groups.clone().map(|group| group[class].as_u64()).sum())
}

fn classes(tokens: &TokenClassesView) -> [Option<u64>; 4] {
    [tokens.fresh_input, tokens.cache_read, tokens.cache_creation, tokens.output]
}

fn check_entries(entries: &[&DigestEntryView], expected: &Value) {
    let last_reply = entries.iter().rfind(|entry| entry.role == EntryRole::Assistant).unwrap();
    assert_eq!(last_reply.text, expected["last_reply"]);
    let edited: BTreeSet<_> =
        entries.iter().filter_map(|entry| Some(&entry.file_edit.as_ref()?.path)).collect();
    assert_eq!(json!(edited), expected["files_edited"]);
    let answers: Vec<_> =
        entries.iter().filter_map(|entry| entry.question.as_ref()?.answer.as_ref()).collect();
    assert_eq!(json!(answers), json!(list(&expected["answers"])));
    let items = entries.iter().filter_map(|entry| entry.todo.as_ref()).flat_map(|todo| &todo.items);
    let todos: Vec<_> = items.map(|item| json!({ "text": item.content, "status": item.status })).collect();
    assert_eq!(json!(todos), expected["final_todos"]);
    let errors = entries.iter().filter(|entry| entry.text.starts_with("API Error"));
    assert_eq!(errors.count(), list(&expected["api_errors"]).len());
}

fn check(kind: AgentKind, sample: &str) {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/agents").join(sample);
    let expected: Value = serde_json::from_slice(&fs::read(dir.join("expected.json")).unwrap()).unwrap();
    let (host, root) = (Host::new(), Root { kind, dir });
    host.history.configure(Default::default(), vec![root.clone()]);
    let usage = host.history.usage_sessions(&query("")).unwrap();
    assert_eq!([usage.rows.len(), host.session_ids().len()], [list(&expected["sessions"]).len(); 2]);
    assert_eq!(usage.coverage.degraded_source_count, 0);

    for session in list(&expected["sessions"]) {
        let id = session["id"].as_str().unwrap();
        let read = host.turns(&root, id, "");
        let typed: Vec<_> = list(&session["human_turns"]).iter().map(|turn| &turn["text"]).collect();
        assert_eq!(json!(read.turns.iter().map(|turn| &turn.user_text).collect::<Vec<_>>()), json!(typed));
        assert_eq!(json!(read.session.cwd), session["cwd"]);
        check_entries(&read.turns.iter().flat_map(|turn| &turn.entries).collect::<Vec<_>>(), session);

        let threads: Vec<_> = list(&session["subagents"]).iter().chain([session]).collect();
        let row = usage.rows.iter().find(|row| row.session_id == id).unwrap();
        assert_eq!((classes(&row.tokens), row.turns), (spent(&threads), typed.len() as u64));
        let live = host.history.live(&root, &root.dir.join(session["transcript"].as_str().unwrap()));
        assert_eq!(classes(live.tokens.as_ref().unwrap()), spent(&threads));
        assert_eq!(
            (live.activity.state.as_str(), live.background_tasks, live.queue.len()),
            ("waiting", 0, 0)
        );
        assert_eq!(live.cost, row.cost);

        assert_eq!(live.subagents.len(), threads.len() - 1);
        for (subagent, seen) in list(&session["subagents"]).iter().zip(&live.subagents) {
            assert_eq!(json!([seen.view.agent_id, seen.view.state]), json!([subagent["id"], "waiting"]));
            let mut calls =
                read.turns.iter().flat_map(|turn| &turn.entries).filter_map(|entry| entry.tool.as_ref());
            assert!(calls.any(|call| call.subagent_id.as_ref() == Some(&seen.view.agent_id)));
            let thread = detail(
                host.history.workspace_turns(&host.link(&root, id), &seen.view.agent_id, &query("")).unwrap(),
            );
            check_entries(&thread.turns.iter().flat_map(|turn| &turn.entries).collect::<Vec<_>>(), subagent);
        }
    }
}

macro_rules! samples {
    ($($name:ident: $kind:ident $folder:literal,)*) => {
        $(#[test]
        fn $name() {
            check(AgentKind::$kind, $folder);
        })*
    };
}

samples! {
    claude_auto_compact: ClaudeCode "claude/auto-compact",
    claude_hook_answers: ClaudeCode "claude/hook-answers",
    claude_lifecycle: ClaudeCode "claude/lifecycle",
    claude_tour: ClaudeCode "claude/tour",
    codex_auto_compact: Codex "codex/auto-compact",
    codex_direct_tools: Codex "codex/direct-tools",
    codex_lifecycle: Codex "codex/lifecycle",
    codex_tour: Codex "codex/tour",
}
