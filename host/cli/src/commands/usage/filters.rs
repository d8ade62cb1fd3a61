//! Which usage a report is about.

use std::path::Path;
use std::str::FromStr;

use contracts::{AgentKind, Fault, Positive, Timestamp, UsageQuery};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::Result;
use crate::format::parse_duration;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// From this moment: 30m, 6h, 2d, 1w, a date or a time.
    #[arg(long, global = true, value_name = "WHEN")]
    since: Option<Moment>,
    /// Up to this moment, which is left out.
    #[arg(long, global = true, value_name = "WHEN")]
    until: Option<Moment>,
    /// The time zone in which days are cut, such as Europe/Paris. Default: yours.
    #[arg(long, global = true)]
    tz: Option<String>,
    /// claude_code or codex.
    #[arg(long, global = true, value_name = "KIND")]
    agent: Option<AgentKind>,
    /// A repo or folder, such as `.`.
    #[arg(long, global = true, value_name = "PATH")]
    project: Option<String>,
    /// A model's full id.
    #[arg(long, global = true)]
    model: Option<String>,
    /// At most this many rows: the largest, or the latest days or months.
    #[arg(short = 'n', long, global = true, value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
}

#[derive(Clone)]
pub enum Moment {
    Exact(Timestamp),
    Local(DateTime),
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ago = || {
            let span = parse_duration(text).ok().filter(|_| text.ends_with(char::is_alphabetic))?;
            jiff::Timestamp::now().checked_sub(span).ok()
        };
        let exact = text.parse().ok().or_else(ago).map(|at| Self::Exact(at.into()));
        exact
            .or_else(|| text.parse().ok().map(Self::Local))
            .ok_or("expected 30m, 6h, 2d, 1w, a date such as 2026-03-01, or a time")
    }
}

impl Moment {
    pub fn at(&self, zone: &TimeZone) -> Result<Timestamp> {
        match self {
            Self::Exact(at) => Ok(*at),
            Self::Local(time) => Ok(zone
                .to_timestamp(*time)
                .map_err(|_| Fault::new(format!("{time} is out of range")))?
                .into()),
        }
    }
}

impl Filters {
    pub fn query(self) -> Result<UsageQuery> {
        // The daemon reads a time without an offset in the zone `tz`.
        let text = |moment: Moment| match moment {
            Moment::Exact(at) => at.to_string(),
            Moment::Local(time) => time.to_string(),
        };
        let project = self.project.map(|path| {
            let folder = Path::new(&path).canonicalize().unwrap_or_else(|_| path.into());
            grove_engine::main_checkout(&folder).unwrap_or(folder).to_string_lossy().into_owned()
        });
        Ok(UsageQuery {
            since: self.since.map(text),
            until: self.until.map(text),
            tz: self.tz.or_else(own_zone),
            provider: self.agent,
            project,
            model: self.model,
            limit: self.limit.map(|limit| Positive::new(limit.into())).transpose()?,
            ..UsageQuery::default()
        })
    }
}

/// A zone that the system cannot name is sent as its present offset.
fn own_zone() -> Option<String> {
    let zone = TimeZone::try_system().ok()?;
    let offset = || jiff::Timestamp::now().to_zoned_datetime(zone.clone()).strftime("%:z").to_string();
    Some(zone.iana_name().map_or_else(offset, str::to_owned))
}
