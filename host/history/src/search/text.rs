//! Text on its way into the index and out of it.

use std::borrow::Cow;

/// Characters shown before the first match, and in all.
const LEAD: usize = 50;
const SNIPPET: usize = 200;

/// Thai, Lao, Myanmar, Khmer, kana, Han and Hangul. Korean has spaces, but glues particles on.
const fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0E00}'..='\u{0EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{3040}'..='\u{30FF}'
        | '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}'
        | '\u{20000}'..='\u{323AF}')
}

/// Makes each character of a script without spaces a token, so that a word is a phrase of them.
pub(super) fn spaced(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let mut spaced = String::with_capacity(text.len() + text.len() / 8);
    for c in text.chars() {
        if is_unspaced(c) { spaced.extend([' ', c, ' ']) } else { spaced.push(c) }
    }
    Cow::Owned(spaced)
}

pub(super) fn words(query: &str) -> impl Iterator<Item = &str> {
    let words = query.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()))
        .filter(|word| word.chars().any(char::is_alphanumeric))
}

/// Every word must occur. Each is quoted, so no text is taken for FTS5's syntax.
pub(super) fn expression(query: &str) -> Option<String> {
    let phrases: Vec<_> =
        words(query).map(|word| format!("\"{}\"", spaced(word).replace('"', "\"\""))).collect();
    (!phrases.is_empty()).then(|| phrases.join(" "))
}

/// One line of `text` around the query, or else around the first of its words to occur.
pub(super) fn snippet(text: &str, query: &str) -> String {
    let haystack = folded(text);
    let whole_word = |word: &str| {
        let stands_alone = |&(at, found): &(usize, &str)| {
            let joins = |c: char| c.is_alphanumeric() && !is_unspaced(c);
            !haystack[..at].ends_with(joins) && !haystack[at + found.len()..].starts_with(joins)
        };
        haystack.match_indices(&folded(word)).find(stands_alone).map(|(at, _)| at)
    };
    let in_part = || {
        query
            .split(|c: char| !c.is_alphanumeric())
            .filter(|part| !part.is_empty())
            .find_map(|part| haystack.find(&folded(part)))
    };
    let at =
        whole_word(query.trim()).or_else(|| words(query).find_map(whole_word)).or_else(in_part).unwrap_or(0);
    let start = text[..at].char_indices().rev().take(LEAD).last().map_or(at, |(start, _)| start);
    let start = if start == 0 { 0 } else { text[start..at].find(' ').map_or(start, |space| start + space) };
    let shown = contracts::caps::collapse_whitespace(&contracts::caps::cap(&text[start..], SNIPPET));
    if start == 0 { shown } else { format!("…{shown}") }
}

/// Lower case wherever that leaves every character in its place.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.chars()
        .map(|c| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c))
        .collect()
}
