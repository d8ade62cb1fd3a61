//! The branch that a workspace lands in, and moving it without overwriting anything.

use std::path::Path;

use contracts::Refusal;

use super::changes::Changes;
use super::some_of;
use super::work::require_at_rest;
use crate::Result;
use crate::failure::wrong_state;
use crate::files::{is_taken, text_of};
use crate::git::{IndexMirror, Repo};
use crate::process::LONG;
use crate::store::Record;

pub(super) struct Base {
    pub branch: String,
    pub tip: String,
}

impl Base {
    /// A workspace made from `origin/main` lands in `main`, since nothing is pushed.
    pub fn of(record: &Record, repo: &Repo) -> Result<Self> {
        let full_ref = record.place.base_ref.as_deref().unwrap_or_default();
        let remote = full_ref.strip_prefix("refs/remotes/");
        let branch = full_ref.strip_prefix("refs/heads/").or_else(|| Some(remote?.split_once('/')?.1));
        let by_hand = format!("merge {} with git, wherever it belongs", record.place.branch);
        let branch = branch.filter(|branch| *branch != record.place.branch);
        let branch =
            branch.ok_or_else(|| wrong_state("it has no base branch other than its own").hint(&by_hand))?;
        let tip = repo.branch_tip(branch);
        let tip =
            tip.ok_or_else(|| wrong_state(format!("there is no local branch {branch}")).hint(by_hand))?;
        if let (Some(remote), Some(start)) = (remote, &record.place.base_commit)
            && repo.ahead_behind(start, &tip)?.0 > 0
        {
            return Err(wrong_state(format!("{branch} lacks commits of {remote}, from which it was made"))
                .hint(format!("bring {branch} up to date first")));
        }
        Ok(Self { branch: branch.into(), tip })
    }

    /// Refuses unless the branch can take `changes`. Answers where it is checked out.
    pub fn require_room(&self, repo: &Repo, changes: &Changes, scratch: &Path) -> Result<Option<Repo>> {
        self.require_not_rebasing(repo)?;
        let Some(path) = repo.exclusively(|| repo.checkout_of(&self.branch))? else { return Ok(None) };
        let checkout = Repo::at(&path)?;
        require_at_rest(&checkout)?;
        let mut index = IndexMirror::new(scratch.into());
        let scan = index.scan_with_ignored(&checkout)?;
        let in_the_way = scan.entries.iter().filter(|entry| match entry.is_folder {
            true => changes.under(&entry.path).any(|changed| is_taken(&path.join(changed))),
            false => changes.reach(&entry.path),
        });
        let in_the_way: Vec<_> = in_the_way.map(|entry| text_of(&entry.path)).collect();
        if in_the_way.is_empty() {
            return Ok(Some(checkout));
        }
        let (place, paths) = (path.display(), some_of(&in_the_way));
        Err(wrong_state(format!("it would overwrite local changes in {place}: {paths}"))
            .hint("commit, stash or move them first"))
    }

    /// Moves the branch, and its `checkout`, forward to `commit`, if it still stands where it did.
    pub fn advance(&self, repo: &Repo, checkout: Option<Repo>, commit: &str) -> Result<()> {
        let is_at = |commit: &str| repo.branch_tip(&self.branch).as_deref() == Some(commit);
        let outcome = match &checkout {
            _ if !is_at(&self.tip) => return Err(self.moved()),
            Some(checkout) => self.fast_forward(checkout, commit),
            None => (repo.git(["update-ref", "-m", "grove land"]))
                .args([&format!("refs/heads/{}", self.branch), commit, &self.tip])
                .bytes(),
        };
        match outcome {
            Ok(_) => Ok(()),
            // A hook that runs afterwards can hang, but it cannot take the landing back.
            Err(_) if is_at(commit) => Ok(()),
            Err(_) if !is_at(&self.tip) => Err(self.moved()),
            Err(refusal) => {
                // Git writes the files before the ref, and leaves them if the ref is locked.
                let put_back = |checkout: Repo| {
                    checkout.git(["read-tree", "-m", "-u", commit, &self.tip]).deadline(LONG).output()
                };
                drop(checkout.map(put_back));
                Err(wrong_state(refusal.message))
            }
        }
    }

    fn fast_forward(&self, checkout: &Repo, commit: &str) -> Result<Vec<u8>> {
        if checkout.head().branch.as_ref() != Some(&self.branch) {
            return Err(wrong_state(format!("{} left {} meanwhile", checkout.root.display(), self.branch)));
        }
        checkout
            .git([
                "merge",
                "--quiet",
                "--ff-only",
                "--no-squash",
                "--no-autostash",
                "--no-overwrite-ignore",
                commit,
            ])
            .env("GIT_REFLOG_ACTION", "grove land")
            .deadline(LONG)
            .bytes()
    }

    /// A branch under a rebase is checked out nowhere, yet ending the rebase would reset it.
    fn require_not_rebasing(&self, repo: &Repo) -> Result<()> {
        let linked = std::fs::read_dir(repo.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let git_dirs = linked.map(|entry| entry.path()).chain([repo.common_dir.clone()]);
        let notes = git_dirs
            .flat_map(|dir| ["rebase-merge/head-name", "rebase-apply/head-name"].map(|note| dir.join(note)));
        let mut names = notes.filter_map(|note| std::fs::read_to_string(note).ok());
        match names.any(|name| name.trim_end().strip_prefix("refs/heads/") == Some(&self.branch)) {
            true => {
                Err(wrong_state(format!("{} is being rebased", self.branch))
                    .hint("finish or abort that first"))
            }
            false => Ok(()),
        }
    }

    fn moved(&self) -> Refusal {
        wrong_state(format!("{} moved meanwhile, and was left as it is", self.branch)).hint("land again")
    }
}
