//! Inputs that other transcript readers have got wrong.

use std::fs;
use std::path::Path;

use contracts::ParserHealth;
use grove_history::History;
use serde_json::json;

use crate::host::{Host, append, append_bytes, query};
use crate::records::{meta, prompt, reply, token_count, user_message, with};

#[test]
fn a_reply_split_over_lines_is_one_request_with_its_last_count() {
    let host = Host::new();
    host.claude_log("s", &[prompt(0, "go")]);
    for (second, text, count) in [(1, "one", 9), (2, "two", 9), (3, "three", 159)] {
        host.claude_log("s", &[reply(second, "m", text, count)]);
        assert_eq!(host.tokens(), count);
    }
    let texts: Vec<_> =
        host.turns(&host.claude, "s", "").turns.remove(0).entries.into_iter().map(|e| e.text).collect();
    assert_eq!(texts, ["one", "two", "three"]);
    let models = host.history.usage_breakdown(&query("dimension=model")).unwrap();
    assert_eq!((models.rows[0].latency.calls, models.rows[0].latency.avg_ms), (1, Some(3000)));
}

#[test]
fn damaged_lines_are_counted_and_the_rest_loads() {
    let host = Host::new();
    host.claude_log("sound", &[prompt(0, "fine"), reply(1, "a", "yes", 5)]);
    let path = host.claude_log("damaged", &[]);
    let line = |second, text| format!("{}\n", prompt(second, text));
    append_bytes(&path, line(0, "lone X").replace('X', r"\ud83d").as_bytes());
    append_bytes(
        &path,
        &line(1, "byte X").bytes().map(|byte| if byte == b'X' { 0xFF } else { byte }).collect::<Vec<_>>(),
    );
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let nested =
        crate::records::call(2, "t", "Odd", json!({ "deep": "X" })).to_string().replace("\"X\"", &deep);
    append_bytes(&path, format!("{nested}\n{deep}\n").as_bytes());
    append(&path, &[json!({ "type": "from-the-future", "message": 7 }), reply(3, "b", "still here", 6)]);
    append_bytes(&path, br#"{"type":"user","mess"#);

    let turns = host.turns(&host.claude, "damaged", "").turns;
    assert_eq!([&turns[0].user_text, &turns[1].user_text], ["lone \u{FFFD}", "byte \u{FFFD}"]);
    assert_eq!([&turns[1].entries[0].text[..3], &turns[1].entries[1].text], ["Odd", "still here"]);
    let rows = host.history.usage_sessions(&query("sort=tokens")).unwrap().rows;
    assert_eq!(rows[0].parser_detail.as_deref(), Some("damaged lines: 4"));
    assert_eq!((rows[1].parser_health, host.tokens()), (ParserHealth::Ok, 11));
}

#[test]
fn a_prompt_that_resembles_the_harness_is_still_a_turn() {
    let host = Host::new();
    let typed =
        ["Caveat: this is mine", "<command-name>/x</command-name> is what I saw", "<bash-input> means what?"];
    host.claude_log("s", &typed.map(|text| prompt(0, text)));
    let exact = "<command-name>/clear</command-name>";
    host.claude_log("s", &[prompt(1, exact), with(prompt(2, exact), "/origin", json!({ "kind": "human" }))]);
    let turns = host.turns(&host.claude, "s", "").turns;
    assert_eq!(
        turns.iter().map(|turn| &turn.user_text).collect::<Vec<_>>(),
        [typed[0], typed[1], typed[2], exact]
    );
}

#[test]
fn an_odd_folder_is_found_by_what_its_records_say() {
    let host = Host::new();
    for (id, cwd) in [("dots", "/a/b.c_d 🚀".to_owned()), ("long", "/deep".repeat(60))] {
        let path = History::watch_dir(&host.claude, Path::new(&cwd)).join(format!("{id}.jsonl"));
        append(&path, &[with(prompt(0, "hi"), "/cwd", json!(cwd))]);
        assert_eq!(host.history.session(id).unwrap().cwd.as_ref(), Some(&cwd));
        assert_eq!(host.history.sessions_in(&host.claude, Path::new(&cwd))[0].path, path);
        assert_eq!(host.history.locate(&host.claude, id, Path::new("/elsewhere")), Some(path));
    }
}

#[test]
fn a_rollout_counts_once_however_it_is_stored() {
    let host = Host::new();
    let plain =
        host.codex_log("r", &[meta(0, "r", None), user_message(1, "hello"), token_count(2, 100, 100)]);
    let check = || {
        assert_eq!((host.session_ids(), host.tokens()), (vec!["r".to_owned()], 100));
        assert_eq!(host.turns(&host.codex, "r", "").turns[0].user_text, "hello");
        assert_eq!(host.history.search(None, &query("q=hello")).unwrap().total, 1);
    };
    check();
    let packed = plain.with_extension("jsonl.zst");
    fs::write(&packed, zstd::encode_all(&fs::read(&plain).unwrap()[..], 1).unwrap()).unwrap();
    check();
    fs::remove_file(&plain).unwrap();
    check();
    let archive = host.codex.dir.join("archived_sessions");
    fs::create_dir(&archive).unwrap();
    fs::rename(&packed, archive.join(packed.file_name().unwrap())).unwrap();
    check();
}

#[test]
fn codex_forks_add_only_what_they_spend_even_without_their_parent() {
    for has_parent in [true, false] {
        let host = Host::new();
        if has_parent {
            host.codex_log("parent", &[meta(0, "parent", None), token_count(5, 100, 100)]);
        }
        for (child, total) in [("a", 150), ("b", 200)] {
            host.codex_log(
                child,
                &[meta(10, child, Some("parent")), token_count(10, 100, 100), token_count(20, 150, 50)],
            );
            assert_eq!(host.tokens(), total);
        }
    }
}

#[test]
fn claude_forks_add_only_what_they_spend_even_without_their_parent() {
    for has_parent in [true, false] {
        let host = Host::new();
        let history = [prompt(0, "go"), reply(1, "shared", "done", 100)];
        if has_parent {
            host.claude_log("parent", &history);
        }
        for (child, total) in [("a", 150), ("b/subagents/agent-c", 200)] {
            host.claude_log(child, &history);
            host.claude_log(child, &[reply(9, child, "more", 50)]);
            assert_eq!(host.tokens(), total);
        }
    }
}

#[test]
fn usage_found_only_in_subagents_belongs_to_their_session() {
    let host = Host::new();
    host.claude_log("s", &[prompt(0, "delegate")]);
    host.claude_log("s/subagents/agent-a", &[reply(1, "a", "done", 30)]);
    host.claude_log("s/subagents/workflows/w/agent-b", &[reply(1, "b", "done", 12)]);
    let rows = host.history.usage_sessions(&query("")).unwrap().rows;
    assert_eq!((rows.len(), host.session_ids().len()), (1, 1));
    assert_eq!([rows[0].tokens.output, rows[0].subagent_tokens.as_ref().unwrap().output], [Some(42); 2]);
}

#[test]
fn one_hour_cache_writes_cost_twice_the_input_price() {
    let host = Host::new();
    let usage = json!({ "cache_creation_input_tokens": 2_000_000, "cache_creation": { "ephemeral_1h_input_tokens": 2_000_000 } });
    host.claude_log("s", &[with(reply(0, "m", "hi", 0), "/message/usage", usage)]);
    assert_eq!(host.summary("").cost.unwrap().amount, "12.000000");
}

#[test]
fn usage_outlives_its_transcript_and_its_worktree() {
    let mut host = Host::new();
    let (repo, worktree) = (host.home.join("shop"), host.home.join("elsewhere/fix"));
    fs::create_dir_all(repo.join(".git/worktrees/fix")).unwrap();
    append_bytes(
        &worktree.join(".git"),
        format!("gitdir: {}/.git/worktrees/fix\n", repo.display()).as_bytes(),
    );
    let path = host.claude_log("s", &[with(reply(0, "m", "hi", 70), "/cwd", json!(worktree))]);
    assert_eq!(host.tokens(), 70);

    fs::remove_dir_all(&worktree).unwrap();
    fs::remove_file(path).unwrap();
    host.restart();
    host.history.refresh_usage(true).unwrap();
    let rows = host.history.usage_breakdown(&query("dimension=project")).unwrap().rows;
    assert_eq!((Path::new(&rows[0].key), rows[0].tokens.output), (&*repo, Some(70)));
    assert!(host.session_ids().is_empty());
}
