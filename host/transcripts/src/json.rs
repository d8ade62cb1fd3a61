//! Forgiving reads of the JSON values that agents write.

use std::borrow::Cow;

use contracts::{Timestamp, caps};
use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) type Raw<'a> = Option<&'a RawValue>;

/// A string that is copied only if it has escapes.
#[derive(Deserialize)]
pub(crate) struct Str<'a>(#[serde(borrow)] Cow<'a, str>);

impl std::ops::Deref for Str<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    serde_json::from_str(json).ok()
}

/// Looks before it parses, since the error for a long string would quote all of it.
pub(crate) fn object<'a, T: Deserialize<'a>>(json: &'a str) -> Option<T> {
    json.starts_with('{').then(|| parse(json))?
}

pub(crate) fn read<'a, T: Deserialize<'a>>(value: Raw<'a>) -> Option<T> {
    parse(value?.get())
}

pub(crate) fn string(value: Raw<'_>) -> Option<String> {
    read(value).or_else(|| parse(&contracts::repair_surrogates(value?.get())))
}

pub(crate) fn is_true(value: Raw<'_>) -> bool {
    value.is_some_and(|value| value.get() == "true")
}

pub(crate) fn instant(text: &Option<Str<'_>>) -> Option<Timestamp> {
    text.as_deref()?.parse().ok()
}

/// The words in a message's content, which is a string or a list of parts.
pub(crate) fn text_of(json: &str) -> String {
    #[derive(Deserialize)]
    struct Part {
        #[serde(rename = "type", default)]
        kind: String,
        text: Option<String>,
        tool_name: Option<String>,
    }
    let words = |part: Part| match part.text.or(part.tool_name) {
        None if part.kind.contains("image") => Some("[image]".to_owned()),
        text => text,
    };
    let decode = |json: &str| match json.as_bytes().first()? {
        b'"' => parse(json),
        b'[' => Some(parse::<Vec<Part>>(json)?.into_iter().filter_map(words).collect::<Vec<_>>().join("\n")),
        _ => Some(json.to_owned()),
    };
    decode(json).or_else(|| decode(&contracts::repair_surrogates(json))).unwrap_or_default()
}

/// A tool's arguments as JSON. Codex writes them as JSON inside a string.
pub(crate) fn arguments(json: &str) -> Cow<'_, str> {
    if json.starts_with("\"{") { Cow::Owned(text_of(json)) } else { Cow::Borrowed(json) }
}

/// What lies between `<name>` and `</name>`.
pub(crate) fn tagged<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.split_once(&format!("</{name}>"))?.0)
}

/// The text within `limit`, and whether it was cut.
pub(crate) fn capped(text: String, limit: usize) -> (String, bool) {
    match caps::cap(&text, limit) {
        Cow::Borrowed(_) => (text, false),
        Cow::Owned(cut) => (cut, true),
    }
}

pub(crate) fn entry_text(text: String) -> String {
    capped(text, caps::ENTRY_TEXT).0
}

/// One line, for a status or a list.
pub(crate) fn headline(text: &str, limit: usize) -> String {
    capped(caps::collapse_whitespace(&text[..text.floor_char_boundary(limit * 8)]), limit).0
}

/// Stored keys are made with this, so it must never change.
pub(crate) fn hash(parts: &[&str]) -> u64 {
    parts.iter().fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), seed))
}

/// A line that fails to parse is damaged only if it claims to be a record that we read.
pub(crate) fn excuse_unknown(line: &str, known: &[&str], error: serde_json::Error) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Typed {
        #[serde(rename = "type")]
        kind: String,
    }
    match parse::<Typed>(line) {
        Some(record) if !known.contains(&record.kind.as_str()) => Ok(()),
        _ => Err(error),
    }
}
