//! Instants on the wire: RFC 3339 in, UTC with six fraction digits or none out.

use std::fmt;
use std::str::FromStr;
use std::time::SystemTime;

use crate::Fault;
use crate::shape::{Form, Shape, TextRule, Wire};

/// An instant, to the microsecond.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Timestamp(#[cfg_attr(target_arch = "wasm32", tsify(type = "string"))] i64);

const RULE: TextRule = TextRule {
    min: 0,
    max: usize::MAX,
    form: Some(Form {
        pattern: r"^\d{4}-\d\d-\d\d[Tt]\d\d:\d\d:\d\d(\.\d{1,9})?([Zz]|[+-]\d\d:\d\d)$",
        check: |text| parse(text).map(drop).ok_or(EXPECTED),
    }),
};
const EXPECTED: &str = "must be an RFC 3339 time such as 2026-01-01T09:30:00Z";

impl Timestamp {
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000))
    }

    pub const fn from_seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(1_000_000))
    }

    pub const fn micros(self) -> i64 {
        self.0
    }

    pub const fn millis(self) -> i64 {
        self.0.div_euclid(1_000)
    }

    pub const fn seconds(self) -> i64 {
        self.0.div_euclid(1_000_000)
    }

    #[must_use]
    pub const fn plus_seconds(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(seconds.saturating_mul(1_000_000)))
    }
}

fn parse(text: &str) -> Option<Timestamp> {
    // jiff also takes looser ISO 8601 forms, which JSON Schema's date-time would refuse.
    let (fixed, rest) = text.split_at_checked(19)?;
    let rest =
        rest.strip_prefix('.').map_or(rest, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    let laid_out = matches!(
        fixed.as_bytes(),
        [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b't', _, _, b':', _, _, b':', _, _]
    ) && matches!(rest.as_bytes(), [b'Z' | b'z'] | [b'+' | b'-', _, _, b':', _, _]);
    Some(text.parse::<jiff::Timestamp>().ok().filter(|_| laid_out)?.into())
}

impl From<jiff::Timestamp> for Timestamp {
    fn from(instant: jiff::Timestamp) -> Self {
        Self(instant.as_microsecond())
    }
}

impl From<Timestamp> for jiff::Timestamp {
    fn from(instant: Timestamp) -> Self {
        Self::from_microsecond(instant.0).unwrap_or_default()
    }
}

impl From<SystemTime> for Timestamp {
    fn from(instant: SystemTime) -> Self {
        jiff::Timestamp::try_from(instant).unwrap_or_default().into()
    }
}

impl FromStr for Timestamp {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        parse(text).ok_or_else(|| Fault::new(EXPECTED))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if self.0 % 1_000_000 == 0 { 0 } else { 6 };
        write!(formatter, "{:.digits$}", jiff::Timestamp::from(*self))
    }
}

impl serde::Serialize for Timestamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Timestamp {
    fn deserialize<D: serde::Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        String::deserialize(parser)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Wire for Timestamp {
    const SHAPE: &'static Shape = &Shape::CheckedText(&RULE);
}

#[cfg(not(target_arch = "wasm32"))]
impl schemars::JsonSchema for Timestamp {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Timestamp".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let mut schema = crate::names::text_schema(&RULE);
        schema.insert("format".into(), "date-time".into());
        schema
    }
}
