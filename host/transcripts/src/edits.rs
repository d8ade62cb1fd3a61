//! File edits, from each way in which agents write them down.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::json;

#[derive(Default)]
pub(crate) struct Edit {
    pub path: String,
    pub old: String,
    pub new: String,
}

/// Stands between two changed parts of one file.
const GAP: &str = "⋯\n";

#[derive(Deserialize)]
struct Replacement {
    #[serde(alias = "notebook_path")]
    file_path: Option<String>,
    #[serde(default)]
    old_string: String,
    #[serde(default, alias = "content", alias = "new_source")]
    new_string: String,
    #[serde(default)]
    edits: Vec<Replacement>,
    /// A patch, where `apply_patch` was called as a function.
    input: Option<String>,
}

#[derive(Deserialize)]
struct Change {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    content: String,
    #[serde(default)]
    unified_diff: String,
}

/// One edit for each file. `arguments` is a patch, a replacement, or Codex's map of changes.
pub(crate) fn edits_of(arguments: &str) -> Vec<Edit> {
    match json::object::<Replacement>(arguments) {
        Some(Replacement { file_path: Some(path), old_string, new_string, edits, .. }) => {
            if edits.is_empty() {
                return vec![Edit { path, old: old_string, new: new_string }];
            }
            let (old, new): (Vec<_>, Vec<_>) =
                edits.into_iter().map(|e| (e.old_string, e.new_string)).unzip();
            let gap = format!("\n{GAP}");
            vec![Edit { path, old: old.join(&gap), new: new.join(&gap) }]
        }
        Some(Replacement { input: Some(patch), .. }) => of_patch(&patch),
        _ if arguments.starts_with('"') => of_patch(&json::text_of(arguments)),
        _ => {
            let changes = json::parse::<BTreeMap<String, Change>>(arguments).unwrap_or_default();
            changes.into_iter().map(|(path, change)| of_change(path, change)).collect()
        }
    }
}

fn of_change(path: String, change: Change) -> Edit {
    let mut edit = Edit { path, ..Edit::default() };
    match change.kind.as_str() {
        "add" => edit.new = change.content,
        "delete" => edit.old = change.content,
        _ => change.unified_diff.lines().for_each(|line| edit.take(line)),
    }
    edit
}

fn of_patch(patch: &str) -> Vec<Edit> {
    let mut edits = Vec::<Edit>::new();
    for line in patch.lines() {
        let marks = ["*** Add File: ", "*** Update File: ", "*** Delete File: "];
        if let Some(path) = marks.iter().find_map(|mark| line.strip_prefix(mark)) {
            edits.push(Edit { path: path.trim().to_owned(), ..Edit::default() });
        } else if let Some(edit) = edits.last_mut() {
            edit.take(line);
        }
    }
    edits
}

impl Edit {
    fn take(&mut self, diff_line: &str) {
        let (mark, text) = diff_line.split_at_checked(1).unwrap_or((" ", ""));
        let has_begun = !self.old.is_empty() || !self.new.is_empty();
        for (side, own_mark) in [(&mut self.old, "-"), (&mut self.new, "+")] {
            if mark == " " || mark == own_mark {
                side.extend([text, "\n"]);
            } else if mark == "@" && has_begun {
                side.push_str(GAP);
            }
        }
    }
}

pub(crate) fn absolute(path: &str, cwd: Option<&str>) -> String {
    Path::new(cwd.unwrap_or_default()).join(path).to_string_lossy().into_owned()
}

pub(crate) fn relative<'a>(path: &'a str, cwd: Option<&str>) -> &'a str {
    cwd.and_then(|cwd| Path::new(path).strip_prefix(cwd).ok()?.to_str()).unwrap_or(path)
}
