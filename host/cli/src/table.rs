//! Aligned tables that fit the terminal.

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::output::{DIM, PLAIN, one_line, say, styled};

const GAP: usize = 2;
const NARROWEST: usize = 10;

/// One line of text, made safe to print.
#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn new(style: Style, text: impl AsRef<str>) -> Self {
        Self { text: one_line(text.as_ref()), style }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::new(PLAIN, text)
    }
}

pub struct Table {
    right_aligned: Vec<bool>,
    rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A heading that starts with `>` aligns its column to the right.
    pub fn new(headings: &[&str]) -> Self {
        Self {
            right_aligned: headings.iter().map(|heading| heading.starts_with('>')).collect(),
            rows: vec![
                headings.iter().map(|heading| Cell::new(DIM, heading.trim_start_matches('>'))).collect(),
            ],
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows.push(cells.into_iter().collect());
    }

    pub fn print(&self) {
        say(self.lines().join("\n"));
    }

    pub fn lines(&self) -> Vec<String> {
        self.lines_within(terminal_size().map_or(usize::MAX, |(columns, _)| columns))
    }

    fn lines_within(&self, columns: usize) -> Vec<String> {
        let widest = |column: usize| {
            self.rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.text.width()).max()
        };
        let mut widths: Vec<_> =
            (0..self.right_aligned.len()).map(|column| widest(column).unwrap_or(0)).collect();
        let mut excess =
            (widths.iter().map(|width| width + GAP).sum::<usize>() - GAP).saturating_sub(columns);
        // The widest text gives way. A number that was cut would be a different number.
        while excess > 0 {
            let text_columns = widths.iter_mut().zip(&self.right_aligned).filter(|(_, right)| !**right);
            let Some(width) = text_columns.map(|(width, _)| width).max().filter(|width| **width > NARROWEST)
            else {
                break;
            };
            (*width, excess) = (*width - 1, excess - 1);
        }
        let line = |row: &Vec<Cell>| {
            let cells = row.iter().zip(&widths).zip(&self.right_aligned).map(|((cell, width), right)| {
                let text = shorten(&cell.text, *width);
                let padding = " ".repeat(width.saturating_sub(text.width()));
                let text = if text.is_empty() { text } else { styled(cell.style, text) };
                if *right { padding + &text } else { text + &padding }
            });
            cells.collect::<Vec<_>>().join(&" ".repeat(GAP)).trim_end().to_owned()
        };
        self.rows.iter().map(line).collect()
    }
}

/// Columns and rows.
pub fn terminal_size() -> Option<(usize, usize)> {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok().filter(|size| size.ws_col > 0)?;
    Some((size.ws_col.into(), size.ws_row.into()))
}

fn shorten(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_letters_align_long_text_gives_way_and_escapes_are_spelt_out() {
        let mut table = Table::new(&["TITLE", ">N"]);
        table.row(["修复购物车修复购物车".into(), "1".into()]);
        table.row(["\x1b[2J".into(), "100".into()]);
        assert_eq!(table.lines_within(17)[1..], ["修复购物车…     1", "\\u{1b}[2J     100"]);
    }
}
