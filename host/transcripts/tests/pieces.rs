//! Feeding a log in any pieces gives what reading it whole gives.

#![cfg(test)]

use std::path::{Path, PathBuf};
use std::{fs, io};

use contracts::{AgentKind, DigestEntryView};
use grove_transcripts::{Renderer, Source, Transcript};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

struct Bytes<'a>(&'a [u8]);

impl Source for Bytes<'_> {
    fn fill(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        io::Read::read_exact(&mut &self.0[offset as usize..], buffer)
    }
}

fn logs_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { logs_under(&path) } else { vec![path] }).collect()
}

fn samples() -> Vec<(AgentKind, Vec<u8>)> {
    let mut paths = logs_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/agents"));
    paths.sort();
    let kind_of = |path: &str| match path {
        _ if !path.ends_with(".jsonl") => None,
        _ if path.contains("/projects/-home") => Some(AgentKind::ClaudeCode),
        _ => path.contains("/rollout-").then_some(AgentKind::Codex),
    };
    paths.iter().filter_map(|path| Some((kind_of(path.to_str()?)?, fs::read(path).unwrap()))).collect()
}

/// Settles after every piece, as a reader does that finds the file at that length.
fn read<'a>(kind: AgentKind, pieces: impl Iterator<Item = &'a [u8]>) -> Transcript {
    let mut transcript = Transcript::new(kind, false);
    for piece in pieces {
        transcript.feed(piece);
        transcript.settle();
    }
    transcript
}

fn entries(transcript: &Transcript, bytes: &[u8]) -> Vec<DigestEntryView> {
    let renderer = &Renderer { outline: transcript.outline(), source: &Bytes(bytes) };
    let turns = transcript.outline().turns.iter();
    turns
        .flat_map(|turn| (0..turn.entry_count()).map(move |at| renderer.entry(turn, at, true).unwrap()))
        .collect()
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn pieces_equal_the_whole(
        sample: Index,
        cuts in prop::collection::vec(any::<Index>(), 1..60),
        damage in prop::collection::vec((any::<Index>(), any::<u8>()), 0..6),
    ) {
        let (kind, mut bytes) = sample.get(&samples()).clone();
        for (at, byte) in damage {
            // A record with rubbish glued to its end is the one case that depends on timing.
            let target = at.get_mut(&mut bytes);
            *target = if *target == b'\n' { b'\n' } else { byte };
        }
        let mut ends: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len())).chain([0, bytes.len()]).collect();
        ends.sort_unstable();
        let whole = read(kind, [&bytes[..]].into_iter());
        let pieced = read(kind, ends.windows(2).map(|ends| &bytes[ends[0]..ends[1]]));
        prop_assert!(!whole.outline().facts.list.is_empty());
        prop_assert!(whole.outline() == pieced.outline());
        prop_assert_eq!(entries(&whole, &bytes), entries(&pieced, &bytes));
    }
}

#[test]
fn a_record_is_the_same_before_and_after_its_newline() {
    for (kind, bytes) in samples() {
        let lines = bytes.split_inclusive(|&byte| byte == b'\n');
        let pieces = lines.flat_map(|line| <[_; 2]>::from(line.split_at(line.len() - 1)));
        assert!(read(kind, pieces).outline() == read(kind, [&bytes[..]].into_iter()).outline());
    }
}

#[test]
fn what_follows_a_shortened_string_keeps_its_place() {
    let long = r#"é\n\u00e9\"\\"#.repeat(400_000);
    let blocks = format!(r#"[{{"type":"text","text":"{long}"}},{{"type":"text","text":"after"}}]"#);
    let log = format!("{{\"type\":\"assistant\",\"message\":{{\"content\":{blocks}}}}}\n");
    let transcript = read(AgentKind::ClaudeCode, log.as_bytes().chunks(65_537));
    let entries = entries(&transcript, log.as_bytes());
    assert!(entries[0].text.starts_with("é\né\"\\é") && entries[0].text.ends_with('…'));
    assert_eq!((entries[1].text.as_str(), transcript.damaged_lines()), ("after", 0));
}
