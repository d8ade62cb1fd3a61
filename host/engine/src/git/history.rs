//! Refs and commits.

use contracts::{CommitSummaryView, Timestamp};

use super::Repo;
use crate::Result;

const SHORT_ID: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Head {
    /// Absent when detached.
    pub branch: Option<String>,
    /// Absent before the first commit.
    pub commit: Option<String>,
}

impl Head {
    pub fn name(&self) -> &str {
        self.branch.as_deref().unwrap_or("HEAD")
    }
}

/// `main` for `refs/heads/main`, `origin/main` for `refs/remotes/origin/main`.
pub(crate) fn short_name(full_ref: &str) -> Option<&str> {
    full_ref.strip_prefix("refs/heads/").or_else(|| full_ref.strip_prefix("refs/remotes/"))
}

impl Repo {
    pub fn head(&self) -> Head {
        let quickly = || -> Result<Head, git2::Error> {
            let repo = self.library()?;
            let head = repo.head()?;
            let branch = head.is_branch().then(|| String::from_utf8_lossy(head.shorthand_bytes()).into());
            Ok(Head { branch, commit: head.target().map(|id| id.to_string()) })
        };
        quickly().unwrap_or_else(|_| {
            let full_ref = self.git(["symbolic-ref", "--quiet", "HEAD"]).text().ok();
            Head {
                branch: full_ref.as_deref().and_then(short_name).map(String::from),
                commit: self.commit_of("HEAD"),
            }
        })
    }

    /// The commit that `revision` names, if any.
    pub fn commit_of(&self, revision: &str) -> Option<String> {
        let revision = format!("{revision}^{{commit}}");
        match self.library().map(|repo| repo.revparse_single(&revision).map(|commit| commit.id().to_string()))
        {
            Ok(Ok(commit)) => Some(commit),
            Ok(Err(error)) if error.code() == git2::ErrorCode::NotFound && revision.starts_with("refs/") => {
                None
            }
            _ => self.git(["rev-parse", "--quiet", "--verify", "--end-of-options", &revision]).text().ok(),
        }
    }

    pub fn branch_tip(&self, branch: &str) -> Option<String> {
        self.commit_of(&format!("refs/heads/{branch}"))
    }

    /// What `revision` means today, in a form that still means it when `HEAD` has moved on: the full
    /// name of a branch, or else a commit.
    pub fn pin_base(&self, revision: &str) -> Option<String> {
        let branch = match revision {
            "HEAD" => self.head().branch.map(|branch| format!("refs/heads/{branch}")),
            _ => self
                .git(["rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", revision])
                .text()
                .ok(),
        };
        branch.filter(|full_ref| short_name(full_ref).is_some()).or_else(|| self.commit_of(revision))
    }

    /// How many commits only `ours` has, and how many only `theirs`. Both are commit ids.
    pub fn ahead_behind(&self, ours: &str, theirs: &str) -> Result<(u64, u64)> {
        let quickly = || -> Result<_, git2::Error> {
            let repo = self.library()?;
            repo.graph_ahead_behind(repo.revparse_single(ours)?.id(), repo.revparse_single(theirs)?.id())
        };
        if ours == theirs {
            return Ok((0, 0));
        }
        if let Ok((ahead, behind)) = quickly() {
            return Ok((ahead as u64, behind as u64));
        }
        let counts =
            self.git(["rev-list", "--left-right", "--count", &format!("{ours}...{theirs}")]).text()?;
        let mut counts = counts.split_whitespace().map(|count| count.parse().unwrap_or(0));
        Ok((counts.next().unwrap_or(0), counts.next().unwrap_or(0)))
    }

    /// The commits that `tip` has and `since` lacks, newest first.
    pub fn commits(
        &self,
        since: Option<&str>,
        tip: &str,
        limit: Option<u64>,
    ) -> Result<Vec<CommitSummaryView>> {
        if since == Some(tip) {
            return Ok(Vec::new());
        }
        let log = (self.git(["rev-list", "--no-commit-header", "--encoding=UTF-8", "--format=%H %ct %s"]))
            .args(limit.map(|limit| format!("--max-count={limit}")))
            .arg(tip)
            .args(since.map(|since| format!("^{since}")))
            .arg("--")
            .text()?;
        Ok(log.lines().filter_map(parse_commit).collect())
    }

    /// Whether everything in `tip` reached `base` at some point: by merge, rebase or squash, and
    /// whatever later commits did to the same files.
    pub fn is_merged(&self, tip: &str, base: &str) -> Result<bool> {
        self.is_merged_in(tip, base, None)
    }

    /// The same, with the objects of its trial merges in `objects`.
    pub fn is_merged_in(&self, tip: &str, base: &str, objects: Option<&std::path::Path>) -> Result<bool> {
        if self.ahead_behind(tip, base)?.0 == 0 {
            return Ok(true);
        }
        let changed =
            self.git(["diff-tree", "-r", "-z", "--name-only", "--merge-base", base, tip]).bytes()?;
        // A commit that brought the whole branch in touched its files, so a sample of them finds it.
        let sample = super::fields(&changed).take(200).map(super::path_of);
        let candidates = (self.git(["--literal-pathspecs", "rev-list", "--reverse", "--first-parent"]))
            .args(["--no-commit-header", "--format=%H %T", &format!("{tip}..{base}"), "--"])
            .args(sample)
            .text()?;
        let adds_nothing = |(commit, tree): (&str, &str)| {
            let merge = self.git(["merge-tree", "--write-tree", commit, tip]);
            let merge = merge.envs(objects.map(|objects| ("GIT_OBJECT_DIRECTORY", objects)));
            merge.text().is_ok_and(|merged| merged == tree)
        };
        Ok(candidates.lines().take(200).filter_map(|line| line.split_once(' ')).any(adds_nothing))
    }
}

fn parse_commit(line: &str) -> Option<CommitSummaryView> {
    let mut parts = line.splitn(3, ' ');
    Some(CommitSummaryView {
        sha: parts.next()?.get(..SHORT_ID)?.into(),
        committed_at: Timestamp::from_seconds(parts.next()?.parse().ok()?),
        subject: contracts::caps::cap(parts.next()?, contracts::caps::STATUS_TEXT).into(),
        scope: None,
    })
}
