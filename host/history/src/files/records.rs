//! A log's records, unread.

use std::io::{self, BufRead, BufReader, Read};

use serde::de::IgnoredAny;

use super::{LogFile, log};

/// One JSON array, in pieces. Lines that are not JSON objects are left out.
pub struct Records {
    lines: Option<io::Split<BufReader<Box<dyn Read + Send>>>>,
    has_begun: bool,
}

impl Records {
    pub(crate) fn of(file: &LogFile) -> io::Result<Self> {
        Ok(Self { lines: Some(BufReader::new(log::stream(&file.path)?).split(b'\n')), has_begun: false })
    }
}

impl Iterator for Records {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let is_record =
            |line: &[u8]| line.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line).is_ok();
        let line = self.lines.as_mut()?.find(|line| line.as_ref().map_or(true, |line| is_record(line)));
        let has_begun = std::mem::replace(&mut self.has_begun, true);
        let Some(line) = line else {
            self.lines = None;
            return Some(Ok(if has_begun { "]" } else { "[]" }.into()));
        };
        let lead = if has_begun { "," } else { "[" };
        Some(line.map(|line| format!("{lead}{}", String::from_utf8_lossy(&line)).into()))
    }
}
