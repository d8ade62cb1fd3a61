//! The paths that a workspace changes, which decide whether a trial merge is worth making.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::git::{fields, path_of};

/// Changed files, and folders that are gone: git takes those for renamed, and then objects to what
/// the other side adds in them.
#[derive(Debug, Default)]
pub(super) struct Changes {
    paths: HashSet<PathBuf>,
    /// Every folder that holds one of the paths.
    folders: HashSet<PathBuf>,
}

impl Changes {
    /// Reads `git diff-tree -r -t -z --raw --no-renames`.
    pub fn parse(raw: &[u8]) -> Self {
        let mut changes = Self::default();
        let mut records = fields(raw);
        while let (Some(summary), Some(path)) = (records.next(), records.next()) {
            let is_folder_now = summary.split(|byte| *byte == b' ').nth(1) == Some(b"040000");
            if !is_folder_now {
                changes.folders.extend(path_of(path).ancestors().skip(1).map(PathBuf::from));
                changes.paths.insert(path_of(path).into());
            }
        }
        changes
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub fn meet(&self, other: &Self) -> bool {
        !self.paths.is_disjoint(&other.paths)
            || !self.paths.is_disjoint(&other.folders)
            || !self.folders.is_disjoint(&other.paths)
    }

    /// Whether `path` is changed, holds something changed, or is where a changed file goes.
    pub fn reach(&self, path: &Path) -> bool {
        self.paths.contains(path) || self.folders.contains(path)
    }

    pub fn under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.paths.iter().filter(move |path| path.starts_with(folder))
    }

    pub fn include_attributes(&self) -> bool {
        self.paths.iter().any(|path| path.ends_with(".gitattributes"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(entries: &[(&str, &str)]) -> Changes {
        let raw: String = entries.iter().map(|(modes, path)| format!(":{modes} 1 2 M\0{path}\0")).collect();
        Changes::parse(raw.as_bytes())
    }

    #[test]
    fn paths_meet_when_equal_or_when_one_holds_the_other() {
        let edit = |path| changes(&[("040000 040000", "src"), ("100644 100644", path)]);
        assert!(edit("src/a").meet(&edit("src/a")));
        assert!(!edit("src/a").meet(&edit("src/ab")));
        assert!(edit("src/a").meet(&edit("src/a/b")) && edit("src/a/b").meet(&edit("src/a")));
        assert!(changes(&[("040000 000000", "src")]).meet(&edit("src/new")));
    }
}
