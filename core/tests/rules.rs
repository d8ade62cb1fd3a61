//! The rules that only native callers use. tests/contracts covers those shared with the npm package.

use std::collections::BTreeSet;

use contracts::bounds::{Head, Page, TurnWindow};
use contracts::caps::{cap, collapse_whitespace};
use contracts::routes::{self, ROWS, Route};
use contracts::shape::Shape;
use contracts::*;

#[test]
fn turn_windows_select_by_the_truth_table() {
    let table = [
        (3, "", 0..3, false),
        (3, "last=1", 2..3, false),
        (3, "last=99", 0..3, false),
        (3, "after_turn=0", 0..3, true),
        (3, "after_turn=2", 2..3, true),
        (3, "after_turn=3", 3..3, true),
        (3, "after_turn=4", 0..3, false),
        (3, "last=1&before_turn=2", 1..2, false),
        (0, "last=5", 0..0, false),
        (0, "after_turn=0", 0..0, true),
        (0, "after_turn=1", 0..0, false),
    ];
    for (total, query, turns, incremental) in table {
        let selection = TurnWindow::of(&decode_query(query).unwrap()).unwrap().select(total);
        assert_eq!((selection.turns, selection.incremental), (turns, incremental), "{query} of {total}");
    }
}

#[test]
fn caps_count_code_points_and_mark_the_cut() {
    assert_eq!(cap("🙂🙂🙂", 3), "🙂🙂🙂");
    assert_eq!(cap("🙂🙂🙂🙂", 3), "🙂🙂…");
    assert_eq!(cap("a \u{1c}\u{a0}bcd", 5), "a…");
    assert_eq!(cap("ab", 1), "…");
    assert_eq!(collapse_whitespace(" a\n\t b "), "a b");
}

#[test]
fn a_head_states_its_total() {
    let head = Head::of(0..5, 2);
    assert_eq!((&head.rows, head.total, head.is_truncated()), (&vec![0, 1], 5, true));
    assert!(!Head::of(0..2, 2).is_truncated());
}

type Ranked = (i64, &'static str);

fn page<'a>(
    rows: &'a [Ranked],
    order: &str,
    cursor: Option<&str>,
    limit: u64,
) -> Result<Page<'a, Ranked>, Refusal> {
    Page::of(rows, order, |row| *row, cursor, limit)
}

#[test]
fn pages_of_any_size_give_each_row_once() {
    let rows = [(9, "a"), (5, "a"), (5, "b~c"), (5, "d"), (-1, "")];
    for limit in 1..=6 {
        let mut current = page(&rows, "recent", None, limit).unwrap();
        let mut seen = current.rows.to_vec();
        while let Some(cursor) = current.next_cursor {
            current = page(&rows, "recent", Some(&cursor), limit).unwrap();
            assert!(!current.rows.is_empty());
            seen.extend(current.rows);
        }
        assert_eq!((seen.as_slice(), current.total), (rows.as_slice(), 5));
    }
}

#[test]
fn a_cursor_survives_changes_to_the_list_but_not_to_its_order() {
    let cursor = page(&[(9, "a"), (5, "b"), (1, "c")], "recent", None, 2).unwrap().next_cursor;
    let changed = [(11, "new"), (10, "newer"), (9, "a"), (1, "c")];
    assert_eq!(page(&changed, "recent", cursor.as_deref(), 2).unwrap().rows, [(1, "c")]);
    for cursor in [cursor.as_deref(), Some("cost~x~a"), Some("")] {
        assert!(page(&changed, "cost", cursor, 2).unwrap_err().message.starts_with("cursor: is not"));
    }
}

#[test]
fn a_query_is_read_leniently_and_written_back() {
    let query: WorkspaceSessionsQuery =
        decode_query("limit=1&limit=7&candidates=On&cursor=a%26b+%C3%A9&x").unwrap();
    assert_eq!(
        (query.limit.unwrap().get(), query.candidates, query.cursor.as_deref()),
        (7, true, Some("a&b é"))
    );
    assert_eq!(decode_query(&encode_query(&query)), Ok(query));
    assert_eq!(encode_query(&TurnsQuery::default()), "");
    assert_eq!(decode_query("anything=1"), Ok(()));
}

#[test]
fn a_lone_surrogate_becomes_the_replacement_character() {
    let body: MessageBody = decode(br#"{"text":"\ud83d\ud83d\ude42\ude42 \\ud83d"}"#).unwrap();
    assert_eq!(body.text.as_str(), "\u{fffd}🙂\u{fffd} \\ud83d");
}

#[test]
fn a_checked_name_cannot_be_made_against_its_rule() {
    assert_eq!(BranchName::new("-x").unwrap_err().to_string(), "must not start with \"-\"");
    assert_eq!(
        "201".parse::<SessionLimit>().unwrap_err().to_string(),
        "must be a whole number from 1 to 200"
    );
    assert!(WorkspaceId::new("../x").is_err());
    assert!(serde_json::from_str::<Title>("\" \"").is_err());
}

#[test]
fn times_come_in_with_any_offset_and_go_out_in_utc() {
    let table = [
        ("2026-01-01T00:00:00.000Z", "2026-01-01T00:00:00Z"),
        ("2026-01-01T00:00:00.12Z", "2026-01-01T00:00:00.120000Z"),
        ("2026-01-01t00:00:00.123456789+05:30", "2025-12-31T18:30:00.123456Z"),
        ("1969-12-31T23:00:59.5-00:59", "1969-12-31T23:59:59.500000Z"),
    ];
    for (given, written) in table {
        assert_eq!(given.parse::<Timestamp>().unwrap().to_string(), written);
    }
}

#[test]
fn a_parameter_cannot_leave_its_place_in_a_path() {
    let path = routes::GetWorkspaceTurns::ROW.fill(&["../a", "b?c"]);
    assert_eq!(path, "/workspaces/%2E%2E%2Fa/sessions/b%3Fc/turns");
}

#[test]
fn no_two_routes_share_a_method_and_path() {
    let distinct: BTreeSet<_> = ROWS.iter().map(|row| (row.method.as_str(), row.fill(&[]))).collect();
    assert_eq!(distinct.len(), ROWS.len());
}

#[test]
fn every_object_fits_the_validators_mask_of_seen_fields() {
    for (name, shape) in catalog::types() {
        if let Shape::Object(object) = shape {
            assert!(object.fields.len() <= 64, "{name}");
        }
    }
}
