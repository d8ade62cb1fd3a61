//! Every indexed fact, counted once and filed under its session.

use std::collections::BTreeMap;
use std::sync::Arc;

use contracts::{AgentKind, ParserHealth, Timestamp};
use foldhash::{HashMap, HashSet};
use grove_transcripts::{Fact, Facts, What};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::prices::Rate;
use super::store::{Attribution, Row};
use super::tally::{Valued, rates_of, share_active_time};
use crate::database::Outcome;
use crate::files::Role;
use crate::{Root, Setup, projects};

/// In place of a fact's active time: another log has the copy that counts.
const REPEAT: u32 = u32::MAX;

pub(super) struct Ledger {
    pub setup: Arc<Setup>,
    pub accounts: Vec<Account>,
    pub sessions: Vec<Session>,
    pub has_priced: bool,
}

pub(super) struct Account {
    pub id: String,
    pub label: String,
    pub root: Root,
}

pub(super) struct Session {
    pub account: usize,
    /// Its own log first, if there is one.
    pub logs: Vec<Entry>,
    /// The first and last moment of the facts that count.
    pub span: Option<(i64, i64)>,
    pub has_unpriced: bool,
}

pub(super) struct Entry {
    pub key: String,
    pub row: Arc<Row>,
    pub facts: Arc<Facts>,
    rates: Vec<Option<Rate>>,
    active_ms: Vec<u32>,
}

impl Ledger {
    /// Takes the facts of unchanged logs from `earlier`, and loads the rest.
    pub fn build(
        rows: &HashMap<String, Arc<Row>>,
        earlier: Option<&Self>,
        load: impl Fn(&str) -> Outcome<Facts>,
        setup: Arc<Setup>,
        roots: &[Root],
    ) -> Outcome<Self> {
        let held = earlier.iter().flat_map(|ledger| &ledger.sessions).flat_map(|session| &session.logs);
        let held: HashMap<_, _> = held.map(|entry| (entry.key.as_str(), entry)).collect();
        let mut entries = Vec::with_capacity(rows.len());
        for (key, row) in rows {
            let facts = match held.get(key.as_str()).filter(|entry| entry.row.indexed_at == row.indexed_at) {
                Some(entry) => entry.facts.clone(),
                None => Arc::new(load(key)?),
            };
            let (rates, active_ms) = (rates_of(&facts, &setup.prices), vec![0; facts.list.len()]);
            entries.push(Entry { key: key.clone(), row: row.clone(), facts, rates, active_ms });
        }
        // An original is older than its copy. Where the copy kept the dates, it was written later.
        let age = |entry: &Entry| {
            (entry.row.role != Role::Session, entry.row.created_at, entry.row.stamp.modified_at())
        };
        entries.sort_by(|a, b| age(a).cmp(&age(b)).then_with(|| a.key.cmp(&b.key)));
        mark_repeats(&mut entries);
        let has_priced = entries.iter().flat_map(|entry| &entry.rates).any(Option::is_some);

        let mut roots: Vec<Root> = roots.iter().filter(|root| root.dir.is_dir()).cloned().collect();
        let mut grouped = BTreeMap::<(String, usize), Vec<Entry>>::new();
        for entry in entries {
            let is_its_root = |root: &Root| root.kind == entry.row.kind && root.dir == entry.row.root;
            let account = roots.iter().position(is_its_root).unwrap_or_else(|| {
                roots.push(entry.row.root());
                roots.len() - 1
            });
            grouped.entry((entry.row.session_id.clone(), account)).or_default().push(entry);
        }
        let sessions = grouped.into_iter().map(|((_, account), logs)| Session::new(account, logs)).collect();
        let accounts = roots.into_iter().map(|root| Account::new(root, &setup)).collect();
        Ok(Self { setup, accounts, sessions, has_priced })
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.sessions.iter().flat_map(|session| &session.logs).map(|log| &*log.row)
    }
}

impl Account {
    pub fn new(root: Root, setup: &Setup) -> Self {
        let dir = root.dir.to_string_lossy();
        let id = format!("{}-{:012x}", root.kind, xxh3_64(dir.as_bytes()) >> 16);
        let labels = &setup.settings.quota.labels;
        let label = labels.get(&id).cloned().unwrap_or_else(|| projects::name_of(&dir).to_owned());
        Self { id, label, root }
    }
}

impl Session {
    fn new(account: usize, mut logs: Vec<Entry>) -> Self {
        let facts = logs.iter_mut().flat_map(|log| log.facts.list.iter().zip(&mut log.active_ms));
        share_active_time(facts.filter(|(_, share)| **share != REPEAT));
        let times = logs.iter().flat_map(Entry::counted).map(|valued| (valued.fact.at, valued.fact.at));
        let span = times.reduce(|(first, last), (at, _)| (first.min(at), last.max(at)));
        let has_unpriced = logs.iter().flat_map(Entry::counted).any(|valued| valued.cost().is_none());
        Self { account, logs, span, has_unpriced }
    }

    pub fn row(&self) -> &Row {
        &self.logs[0].row
    }

    /// The repo, or else the folder.
    pub fn project(&self) -> Option<&str> {
        self.row().project.as_deref().or(self.row().cwd.as_deref())
    }

    pub fn workspace(&self) -> Option<&Attribution> {
        self.row().workspace.as_ref()
    }

    pub fn damaged_lines(&self) -> u64 {
        self.logs.iter().map(|log| log.row.damaged_lines).sum()
    }

    pub fn health(&self) -> (ParserHealth, Option<String>) {
        match (self.logs.iter().find_map(|log| log.row.error.as_ref()), self.damaged_lines()) {
            (Some(error), _) => {
                (ParserHealth::Unreadable, Some(format!("a transcript cannot be read: {error}")))
            }
            (None, 0) => (ParserHealth::Ok, None),
            (None, lines) => (ParserHealth::Degraded, Some(format!("damaged lines: {lines}"))),
        }
    }
}

impl Entry {
    pub fn counted(&self) -> impl Iterator<Item = Valued<'_>> {
        let own = self.facts.list.iter().zip(&self.active_ms).filter(|(_, share)| **share != REPEAT);
        own.map(|(fact, &active_ms)| Valued { fact, active_ms, context: None, rates: &self.rates })
    }
}

/// Of the facts that share a key, the one that counts has the most tokens, is not a known copy,
/// and comes first. So a copy counts only when its original is gone.
fn mark_repeats(entries: &mut [Entry]) {
    let tokens = |fact: &Fact| if let What::Request { tokens, .. } = fact.what { tokens.total() } else { 0 };
    let count = entries.iter().map(|entry| entry.facts.list.len()).sum();
    let mut holders = HashMap::<u64, (u32, u32)>::with_capacity_and_hasher(count, Default::default());
    let mut repeats = Vec::new();
    let by_id: HashMap<_, _> = entries.iter().map(|entry| (entry.row.id.as_str(), entry)).collect();
    for (entry, log) in entries.iter().zip(0..) {
        let lineage = (entry.row.kind == AgentKind::Codex).then(|| Lineage::of(entry, &by_id));
        for (fact, index) in entry.facts.list.iter().zip(0..) {
            let key = lineage.as_ref().map_or(fact.key, |lineage| lineage.key_of(fact));
            let holder = holders.entry(key).or_insert((log, index));
            if *holder != (log, index) {
                let held = &entries[holder.0 as usize].facts.list[holder.1 as usize];
                let wins = (tokens(fact), !fact.is_copy) > (tokens(held), !held.is_copy);
                repeats.push(if wins { std::mem::replace(holder, (log, index)) } else { (log, index) });
            }
        }
    }
    for (log, index) in repeats {
        entries[log as usize].active_ms[index as usize] = REPEAT;
    }
}

/// An older rollout has no request ids, only running totals, which two siblings may share by
/// chance. So its keys hold only between a rollout and those it descends from.
struct Lineage<'a> {
    own_id: &'a str,
    /// Nearest first, each with the keys it had when this rollout began.
    ancestors: Vec<(&'a str, HashSet<u64>)>,
    missing_ancestor: Option<&'a str>,
    /// Keys that the oldest ancestor we have had copied from the missing one.
    copied_by_oldest: HashSet<u64>,
}

impl<'a> Lineage<'a> {
    fn of(entry: &'a Entry, by_id: &HashMap<&str, &'a Entry>) -> Self {
        let began = entry.row.created_at.map_or(i64::MAX, Timestamp::millis);
        let parent = |entry: &&'a Entry| by_id.get(entry.row.ancestor.as_deref()?).copied();
        let chain: Vec<_> = std::iter::successors(Some(entry), parent).take(32).collect();
        let keys = |entry: &Entry, keep: &dyn Fn(&Fact) -> bool| -> HashSet<u64> {
            entry.facts.list.iter().filter(|fact| keep(fact)).map(|fact| fact.key).collect()
        };
        let oldest = chain[chain.len() - 1];
        let earlier = |fact: &Fact| fact.at <= began;
        Self {
            own_id: &entry.row.id,
            ancestors: chain[1..]
                .iter()
                .map(|entry| (entry.row.id.as_str(), keys(entry, &earlier)))
                .collect(),
            missing_ancestor: oldest.row.ancestor.as_deref(),
            copied_by_oldest: keys(oldest, &|fact| fact.is_copy),
        }
    }

    fn key_of(&self, fact: &Fact) -> u64 {
        let missing = self.missing_ancestor.filter(|_| self.copied_by_oldest.contains(&fact.key));
        let first_holder =
            || self.ancestors.iter().rev().find(|(_, keys)| keys.contains(&fact.key)).map(|(id, _)| *id);
        xxh3_64_with_seed(missing.or_else(first_holder).unwrap_or(self.own_id).as_bytes(), fact.key)
    }
}
