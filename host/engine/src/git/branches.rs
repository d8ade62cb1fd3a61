//! Listing, making and deleting branches.

use contracts::{BranchInfo, BranchScope};

use super::{Repo, short_name};
use crate::Result;

impl Repo {
    pub fn branches(&self, scope: BranchScope) -> Result<Vec<BranchInfo>> {
        const FORMAT: &str = "--format=%(refname)%00%(symref)%00%(HEAD)%00%(upstream)%00%(worktreepath)%00";
        let prefix = if scope == BranchScope::Local { "refs/heads" } else { "refs/remotes" };
        let listing = self.git(["for-each-ref", FORMAT, prefix]).text()?;
        let branch = |line: &str| match *line.split('\0').collect::<Vec<_>>() {
            [name, "", head, upstream, worktree, ..] => Some(BranchInfo {
                name: short_name(name)?.into(),
                kind: scope,
                is_current: head == "*",
                upstream: short_name(upstream).map(String::from),
                checked_out_in: Some(worktree.to_owned()).filter(|path| !path.is_empty()),
            }),
            _ => None,
        };
        Ok(listing.split("\0\n").filter_map(branch).collect())
    }

    /// A branch that keeps `name` from being made: itself, `a` for `a/b`, or `a/b` for `a`.
    pub fn branch_in_the_way(&self, name: &str) -> Result<Option<String>> {
        let top = format!("refs/heads/{}", name.split('/').next().unwrap_or(name));
        let listing = self.git(["for-each-ref", "--format=%(refname:lstrip=2)", &top]).text()?;
        let holds =
            |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('/'));
        Ok(listing
            .lines()
            .find(|other| *other == name || holds(other, name) || holds(name, other))
            .map(String::from))
    }

    pub fn make_branch(&self, name: &str, commit: &str) -> Result<()> {
        self.git(["branch", "--no-track", "--", name, commit]).bytes().map(drop)
    }

    pub fn upstream_of(&self, branch: &str) -> Option<String> {
        let upstream =
            self.git(["for-each-ref", "--format=%(upstream)", &format!("refs/heads/{branch}")]).text();
        upstream.ok().filter(|name| !name.is_empty())
    }

    /// Deletes a branch only if it still stands at `tip`, which the caller has saved or never needed.
    pub fn delete_branch(&self, name: &str, tip: &str) -> Result<bool> {
        self.exclusively(|| match self.branch_tip(name) {
            Some(found) if found == tip => self.git(["branch", "-D", "--", name]).bytes().map(|_| true),
            found => Ok(found.is_none()),
        })
    }

    /// `None` deletes the ref.
    pub fn set_ref(&self, full_ref: &str, commit: Option<&str>) -> Result<()> {
        let update = match commit {
            Some(commit) => self.git(["update-ref", full_ref, commit]),
            None => self.git(["update-ref", "-d", full_ref]),
        };
        self.exclusively(|| update.bytes().map(drop))
    }
}

pub(crate) fn is_valid_branch_name(name: &str) -> bool {
    name != "HEAD" && git2::Branch::name_is_valid(name).unwrap_or(false)
}
