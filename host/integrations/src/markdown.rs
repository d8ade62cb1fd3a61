//! Others' text inside Markdown that we publish.

use contracts::caps::{STATUS_TEXT, cap, collapse_whitespace};

/// One line of inline code, in which nothing is a link, an image, a mention or markup.
pub(crate) fn inert(text: &str) -> String {
    let line = collapse_whitespace(&text.replace(char::is_control, " ").replace('`', "'"));
    if line.is_empty() { line } else { format!("`{}`", cap(&line, STATUS_TEXT)) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_cannot_leave_its_code_span() {
        assert_eq!(super::inert("a` @all\n\n![x](y)"), "`a' @all ![x](y)`");
    }
}
