//! Tool output is most of a log, and the fold needs only its place. Stepping from quote to quote
//! is several times quicker than parsing it, so it is cut out of a line before the parser runs.

use memchr::memmem::Finder;

use crate::lines::{Cut, Line};

/// Enough for the status that Codex writes before a tool's output.
const KEPT_BYTES: usize = 256;
/// The longest escape, `\u0000`.
const ESCAPE_BYTES: usize = 6;

/// How far into a line the fields that say what it is can be.
const OPENING_BYTES: usize = 400;

pub(crate) struct Abridger {
    marks: Vec<Finder<'static>>,
    text: String,
    cuts: Vec<Cut>,
}

impl Abridger {
    /// `marks` tell a record of tool output. Text cannot imitate one: its quotes would be escaped.
    pub fn new(marks: &[&'static str]) -> Self {
        Self {
            marks: marks.iter().map(|&mark| Finder::new(mark)).collect(),
            text: String::new(),
            cuts: Vec::new(),
        }
    }

    /// The line with only the start of each long string. Its spans still cover the whole.
    pub fn abridge<'a>(&'a mut self, line: Line<'a>) -> Line<'a> {
        let opening = line.text.as_bytes().get(..OPENING_BYTES).filter(|_| line.text.len() > 4 * KEPT_BYTES);
        let is_output =
            opening.is_some_and(|opening| self.marks.iter().any(|mark| mark.find(opening).is_some()));
        if !is_output || !line.cuts.is_empty() {
            return line;
        }
        let (text, bytes) = (line.text, line.text.as_bytes());
        let is_bare =
            |&at: &usize| bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
        let is_clean_end =
            |&at: &usize| text.is_char_boundary(at) && !bytes[at - ESCAPE_BYTES..at].contains(&b'\\');
        let mut quotes = memchr::memchr_iter(b'"', bytes).filter(is_bare);
        let mut copied = 0;
        self.text.clear();
        self.cuts.clear();
        while let (Some(open), Some(close)) = (quotes.next(), quotes.next()) {
            if let Some(end) = (open + KEPT_BYTES..close).find(is_clean_end) {
                self.text.push_str(&text[copied..end]);
                self.cuts.push(Cut { at: self.text.len(), removed: (close - end) as u64 });
                copied = close;
            }
        }
        self.text.push_str(&text[copied..]);
        Line { text: &self.text, cuts: &self.cuts, ..line }
    }
}
