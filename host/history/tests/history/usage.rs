//! Filters, prices and breakdowns.

use std::time::SystemTime;

use contracts::{QuotaStatus, QuotaVerdict, RefusalCode, Timestamp};
use serde_json::json;

use crate::host::{Host, query};
use crate::records::{call, codex, meta, prompt, reply, result, with};

fn split(host: &Host, text: &str) -> Vec<(String, Option<u64>)> {
    let rows = host.history.usage_breakdown(&query(text)).unwrap().rows;
    rows.into_iter().map(|row| (row.key, row.tokens.provider_total)).collect()
}

#[test]
fn days_follow_the_readers_zone() {
    let host = Host::new();
    // 18:00 and 18:30 UTC lie on either side of midnight in Kathmandu.
    host.claude_log("s", &[reply(6 * 3600, "a", "x", 1), reply(6 * 3600 + 1800, "b", "x", 2)]);
    assert_eq!(split(&host, "dimension=day"), [("2026-03-01".into(), Some(3))]);
    assert_eq!(
        split(&host, "dimension=day&tz=Asia/Kathmandu"),
        [("2026-03-01".into(), Some(1)), ("2026-03-02".into(), Some(2))]
    );
    for filters in
        ["day=2026-03-02&tz=Asia/Kathmandu", "since=2026-03-02&tz=Asia/Kathmandu", "since=1772389800"]
    {
        assert_eq!(host.summary(filters).tokens.output, Some(2), "{filters}");
    }
    assert_eq!(host.summary("until=2026-03-01T18:30:00Z").tokens.output, Some(1));
    assert_eq!(host.summary("day=2026-05-05").tokens.output, None);
}

#[test]
fn bad_filters_are_refused_by_name() {
    let host = Host::new();
    for (text, field) in [
        ("tz=Mars/Base", "tz"),
        ("since=soon", "since"),
        ("since=9&until=1", "until"),
        ("cursor=x", "cursor"),
    ] {
        let refusal = host.history.usage_sessions(&query(text)).unwrap_err();
        assert_eq!(
            (refusal.error, refusal.message.starts_with(field)),
            (RefusalCode::InvalidRequest, true),
            "{refusal}"
        );
    }
}

#[test]
fn an_unpriced_model_is_named_until_the_config_prices_it() {
    let host = Host::new();
    let homemade = with(reply(1, "b", "x", 1_000_000), "/message/model", json!("homemade-7b"));
    host.claude_log("s", &[reply(0, "a", "x", 1_000_000), homemade]);
    let summary = host.summary("");
    assert_eq!((summary.cost, summary.priced_cost.unwrap().amount.as_str()), (None, "15.000000"));
    assert_eq!(summary.coverage.unpriced_models.unwrap(), ["homemade-7b"]);
    assert_eq!(host.summary("model=claude-sonnet-4-5").cost.unwrap().amount, "15.000000");

    host.configure(json!({ "pricing": { "models": { "homemade": { "output": 0.5 } } } }));
    assert_eq!(host.summary("").cost.unwrap().amount, "15.500000");
}

#[test]
fn cost_stays_with_its_workspace_and_ticket() {
    let mut host = Host::new();
    host.claude_log("mine", &[reply(0, "a", "x", 9)]);
    host.claude_log("other", &[reply(0, "b", "x", 4)]);
    assert_eq!(split(&host, "dimension=workspace"), [(String::new(), Some(13))]);
    host.history.set_workspaces(vec![host.link(&host.claude, "mine")]);
    assert_eq!(split(&host, "dimension=workspace")[0], ("w1".into(), Some(9)));
    host.restart();
    assert_eq!(split(&host, "dimension=ticket"), [("github:7".into(), Some(9)), (String::new(), Some(4))]);
}

#[test]
fn parallel_calls_count_once_in_active_time() {
    let host = Host::new();
    let run = |id, command| call(0, id, "Bash", json!({ "command": command }));
    let calls = [run("a", "cd x && /usr/bin/python3.12 a.py"), run("b", "python b.py"), run("c", "echo")];
    host.claude_log("s", &calls);
    host.claude_log("s", &[result(1, "c", "", false), result(4, "a", "", false), result(10, "b", "", true)]);
    let duration = host.summary("").duration;
    assert_eq!((duration.active_ms, duration.tool_ms), (Some(10_000), Some(15_000)));
    let shell = host.history.usage_commands(&query("")).unwrap();
    let python = &shell.commands[0];
    assert_eq!(
        (&*python.executable, python.total_ms, python.error_calls, shell.unattributed_calls),
        ("python", 14_000, 1, 1)
    );
}

#[test]
fn a_series_has_every_day_and_null_in_the_gaps() {
    let host = Host::new();
    host.claude_log("s", &[reply(0, "a", "x", 1), reply(2 * 86_400, "b", "x", 2)]);
    let series = host.history.usage_series(&query("dimension=provider")).unwrap();
    assert_eq!(
        series.groups[0].points.iter().map(|point| point.value).collect::<Vec<_>>(),
        [Some(1.0), None, Some(2.0)]
    );
    assert_eq!(host.history.usage_activity(&query("")).unwrap().buckets.len(), 2);
}

#[test]
fn retention_drops_old_rows() {
    let host = Host::new();
    let path = host.claude_log("s", &[prompt(0, "hi")]);
    std::fs::File::open(path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(host.summary("").sessions, 1);
    host.configure(json!({ "retention_days": 30 }));
    assert_eq!(host.summary("").sessions, 0);
}

#[test]
fn quota_comes_from_rollouts_and_is_projected() {
    let host = Host::new();
    host.claude_log("s", &[prompt(0, "hi")]);
    let halfway = Timestamp::from(SystemTime::now()).seconds() + 302_400;
    let limits = json!({ "plan_type": "plus", "primary": { "used_percent": 70.0, "window_minutes": 10_080, "resets_at": halfway } });
    host.codex_log(
        "r",
        &[meta(0, "r", None), codex(1, "event_msg", json!({ "type": "token_count", "rate_limits": limits }))],
    );
    let accounts = host.history.usage_quotas().unwrap().accounts;
    assert_eq!((accounts[0].status, accounts[1].status), (QuotaStatus::Unsupported, QuotaStatus::Ok));
    let window = &accounts[1].windows[0];
    assert_eq!(
        (window.scope.as_str(), window.projection.as_ref().unwrap().verdict),
        ("weekly", QuotaVerdict::Over)
    );
}
