//! Each detector, on either side of its threshold.

use contracts::FindingKind::{
    self, Concentration, EditChurn, RecurringToolFailure, RetryLoop, SlowOperation, TokenStructure,
};
use serde_json::{Value, json};

use crate::host::{Host, query};
use crate::records::{call, reply, result, with};

fn counts(host: &Host, kind: FindingKind) -> Vec<u64> {
    let findings = host.history.usage_findings(&query("")).unwrap().findings;
    findings.iter().filter(|finding| finding.kind == kind).map(|finding| finding.count).collect()
}

fn run(host: &Host, (start, end): (i64, i64), tool: &str, input: Value, fails: bool) {
    let id = start.to_string();
    host.claude_log("s", &[call(start, &id, tool, input), result(end, &id, "", fails)]);
}

#[test]
fn a_retry_loop_is_found_inside_a_long_session() {
    let host = Host::new();
    let fail = |second| run(&host, (second, second), "Bash", json!({ "command": "make" }), true);
    [0, 5000, 5100].into_iter().for_each(fail);
    assert_eq!((counts(&host, RetryLoop), counts(&host, RecurringToolFailure)), (vec![], vec![3]));
    fail(5200);
    assert_eq!(counts(&host, RetryLoop), [3]);
}

#[test]
fn only_edits_that_took_effect_are_churn() {
    let host = Host::new();
    let edit = |second, fails| run(&host, (second, second), "Edit", json!({ "file_path": "/a" }), fails);
    (0..4).for_each(|second| edit(second, second == 3));
    assert_eq!(counts(&host, EditChurn), [0; 0]);
    edit(9, false);
    assert_eq!(counts(&host, EditChurn), [4]);
}

#[test]
fn one_slow_call_in_twenty_is_not_a_slow_operation() {
    let host = Host::new();
    run(&host, (0, 90), "Read", json!({}), false);
    (100..118).for_each(|second| run(&host, (second, second), "Read", json!({}), false));
    assert_eq!(counts(&host, SlowOperation), [1]);
    run(&host, (200, 200), "Read", json!({}), false);
    assert_eq!(counts(&host, SlowOperation), [0; 0]);
}

#[test]
fn three_sessions_that_miss_the_cache_are_a_finding() {
    let host = Host::new();
    for (id, expected) in [("a", vec![]), ("b", vec![]), ("c", vec![3])] {
        host.claude_log(id, &[with(reply(0, id, "x", 1), "/message/usage/input_tokens", json!(50))]);
        assert_eq!(counts(&host, TokenStructure), expected);
    }
}

#[test]
fn a_lone_project_is_no_concentration() {
    let host = Host::new();
    host.claude_log("a", &[reply(0, "a", "x", 90)]);
    assert_eq!(counts(&host, Concentration), [0; 0]);
    host.claude_log("b", &[with(reply(0, "b", "x", 10), "/cwd", json!("/work/other"))]);
    let finding = host.history.usage_findings(&query("")).unwrap().findings.remove(0);
    assert_eq!((finding.kind, finding.impact), (Concentration, 0.9));
    let evidence =
        host.history.usage_sessions(&query(&contracts::encode_query(&finding.evidence_filters))).unwrap();
    assert_eq!(evidence.rows.iter().map(|row| &row.session_id).collect::<Vec<_>>(), ["a"]);
}
