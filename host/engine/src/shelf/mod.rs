//! The private folder that holds a paused or killed worktree.
//!
//! The worktree and git's folder for it are moved here whole, so nothing depends on what git can
//! represent: ignored files, nested repos, modes, line endings and a rebase under way all come back.
//! Afterwards [`slim`] removes only what is provably elsewhere. Every step is safe to repeat.

mod slim;

use std::path::{Path, PathBuf};

use contracts::WorkspaceId;

use crate::files::{is_taken, make_private_dir, move_tree, on_one_device, remove_tree, size_of_tree};
use crate::git::{self, Repo};
use crate::store::SavedWork;
use crate::{Dirs, Result};

pub(crate) struct Shelf {
    dir: PathBuf,
}

/// Keeps the saved commits from garbage collection, and lets plain git read the saved work.
pub(crate) fn saved_ref(id: &WorkspaceId) -> String {
    format!("refs/grove/saved/{id}")
}

/// Keeps the commits of a branch that a kill deleted.
pub(crate) fn branch_ref(id: &WorkspaceId) -> String {
    format!("refs/grove/branches/{id}")
}

impl Shelf {
    pub fn of(dirs: &Dirs, id: &WorkspaceId) -> Self {
        Self { dir: dirs.shelf(id) }
    }

    fn files(&self) -> PathBuf {
        self.dir.join("files")
    }

    fn git_dir(&self) -> PathBuf {
        self.dir.join("git")
    }

    fn manifest(&self) -> PathBuf {
        self.dir.join("left-to-git")
    }

    pub fn holds_files(&self) -> bool {
        is_taken(&self.files())
    }

    /// Git's folder goes in last and comes out last.
    pub fn is_complete(&self) -> bool {
        is_taken(&self.git_dir())
    }

    pub fn put(&self, repo: &Repo, worktree: &Path, saved: &SavedWork) -> Result<()> {
        let Some(git_dir) = &saved.git_dir else { return Ok(()) };
        make_private_dir(&self.dir)?;
        if !self.holds_files() && !on_one_device(worktree, &self.dir) {
            // The move will be a copy, so first drop what need not be copied.
            slim::slim(repo, worktree, saved, &self.manifest())?;
        }
        // A process that outlived the session may have made the folder anew. That one stays.
        if !(self.holds_files() && is_taken(worktree)) {
            move_tree(worktree, &self.files())?;
        }
        repo.exclusively(|| move_tree(git_dir, &self.git_dir()))
    }

    /// Answers the size of what is left.
    pub fn slim(&self, repo: &Repo, saved: &SavedWork) -> Result<u64> {
        if self.holds_files() {
            slim::slim(repo, &self.files(), saved, &self.manifest())?;
        }
        Ok(self.size())
    }

    pub fn size(&self) -> u64 {
        size_of_tree(&self.files())
    }

    pub fn take(&self, repo: &Repo, worktree: &Path, git_dir: &Path, saved: &SavedWork) -> Result<Repo> {
        if self.holds_files() {
            slim::refill(repo, &self.files(), saved, &self.manifest())?;
        }
        move_tree(&self.files(), worktree)?;
        repo.exclusively(|| move_tree(&self.git_dir(), git_dir).and_then(|()| git::link(worktree, git_dir)))
    }

    /// After a `put` that failed before moving anything, undoes its slimming.
    pub fn abandon(&self, repo: &Repo, worktree: &Path, saved: &SavedWork) -> Result<()> {
        slim::refill(repo, worktree, saved, &self.manifest())?;
        self.delete()
    }

    pub fn delete(&self) -> Result<()> {
        remove_tree(&self.dir)
    }
}
