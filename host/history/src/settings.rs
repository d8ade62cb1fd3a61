//! The config's `usage` section.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Root;

macro_rules! section {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $kind:ty = $default:expr,)* })*) => {
        $(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
        )*
    };
}

section! {
    /// Usage, cost and quota.
    Settings {
        /// Whether to keep the usage index.
        enabled: bool = true,
        /// Forget the usage of sessions that ended longer ago than this. Kept for ever unless set.
        retention_days: Option<u32> = None,
        max_sessions_per_page: u64 = 100,
        max_breakdown_rows: u64 = 50,
        /// How long to wait for another program that has an index locked.
        busy_timeout_ms: u64 = 5000,
        pricing: Pricing = Pricing::default(),
        quota: Quota = Quota::default(),
        insights: Insights = Insights::default(),
        commands: Commands = Commands::default(),
    }

    Pricing {
        /// The built-in prices apply only while this is USD.
        currency: String = "USD".into(),
        /// By model id or the start of one. These win over the built-in prices.
        models: BTreeMap<String, ModelPrice> = BTreeMap::new(),
    }

    /// For a million tokens.
    ModelPrice {
        input: f64 = 0.0,
        output: f64 = 0.0,
        cache_read: f64 = 0.0,
        cache_write: f64 = 0.0,
        /// Twice `input` unless set.
        cache_write_1h: Option<f64> = None,
    }

    Quota {
        enabled: bool = true,
        /// Agent kind to the config folders whose quota is shown. They are indexed too. When empty, all are shown.
        profiles: BTreeMap<String, Vec<String>> = BTreeMap::new(),
        /// Account id to the name shown for it.
        labels: BTreeMap<String, String> = BTreeMap::new(),
        /// Window label to its length, where the agent does not state one.
        window_seconds: BTreeMap<String, u64> = BTreeMap::new(),
        burn_tight_percent: f64 = 85.0,
        burn_over_percent: f64 = 100.0,
        /// No effect: quota is read from logs, not from a server.
        ttl_seconds: f64 = 900.0,
        /// No effect.
        retry_floor_seconds: f64 = 120.0,
        /// No effect.
        retry_max_seconds: f64 = 3600.0,
        /// No effect.
        timeout_seconds: f64 = 10.0,
    }

    /// Thresholds of the detectors.
    Insights {
        enabled: bool = true,
        min_occurrences: usize = 3,
        retry_window_seconds: u32 = 300,
        edit_churn_edits: usize = 4,
        slow_operation_ms: u32 = 60_000,
        concentration_share: f64 = 0.5,
    }

    /// How shell commands are grouped.
    Commands {
        /// Count `/usr/bin/git` as `git`.
        basename: bool = true,
        /// A regular expression for what to cut off a program's name. Its first group is kept.
        version_suffix_pattern: String = r"([A-Za-z])\d+(?:\.\d+)+$".into(),
        aliases: BTreeMap<String, String> = [
            ("egrep", "grep"), ("fgrep", "grep"), ("python2", "python"), ("python3", "python"), ("pip3", "pip"),
        ].map(|(from, to)| (from.into(), to.into())).into(),
        /// A call that took this long is taken to have hit a time limit.
        censored_at_ms: u32 = 600_000,
    }
}

impl Quota {
    pub(crate) fn roots(&self) -> impl Iterator<Item = Root> {
        let expand = |dir: &String| match dir.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((below, home)) => home.join(below),
            None => dir.into(),
        };
        let known = self.profiles.iter().filter_map(|(kind, dirs)| Some((kind.parse().ok()?, dirs)));
        known.flat_map(move |(kind, dirs)| dirs.iter().map(move |dir| Root { kind, dir: expand(dir) }))
    }
}
