//! Turns a create request into names and a branch, refusing before anything has been made.

use std::path::{Path, PathBuf};

use contracts::{
    BranchPlan, BranchProvenance, CreateWorkspaceRequest, Fault, Placement, Refusal, RefusalCode, Timestamp,
};

use crate::config::{Config, fill_in_repo};
use crate::files::{is_taken, text_of};
use crate::git::{self, Repo};
use crate::store::{Place, Record};
use crate::{Context, Dirs, Result, tmux};

const LONGEST_SLUG: usize = 48;

pub(super) struct Plan {
    pub place: Place,
    pub tmux_session: String,
    /// The options and the starting point for `git worktree add`.
    pub checkout: Option<(Vec<String>, String)>,
}

pub(super) struct Planner<'a> {
    pub request: &'a CreateWorkspaceRequest,
    pub repo: &'a Repo,
    pub config: &'a Config,
    pub dirs: &'a Dirs,
    pub at: Timestamp,
}

impl Planner<'_> {
    /// The caller keeps `others` and the repo's branches from changing until the plan is stored.
    pub fn plan(&self, others: &[std::sync::Arc<Record>]) -> Result<Plan> {
        let (repo, config) = (self.repo, self.config);
        let worktrees = self.worktree_root();
        let auto_branch = |name: &str| format!("{}{name}", config.worktree.branch_prefix);
        let session = |name: &str| tmux::session_name(&format!("{}{name}", config.tmux.session_prefix));
        let is_free = |name: &String| {
            let (worktree, session) = (worktrees.join(name), session(name));
            !others.iter().any(|other| other.tmux_session == session || other.place.worktree == worktree)
                && !is_taken(&worktree)
                && !is_taken(&repo.common_dir.join("worktrees").join(name))
                && repo.branch_tip(&auto_branch(name)).is_none()
        };
        let stem = format!(
            "{}-{}",
            slug(&self.request.title),
            jiff::Timestamp::from(self.at).strftime("%Y%m%d-%H%M%S")
        );
        let name = unused(&stem, is_free);

        let mut place = Place {
            repo_root: repo.root.clone(),
            worktree: worktrees.join(&name),
            subpath: self.subpath()?,
            placement: Placement::Worktree,
            branch: String::new(),
            provenance: BranchProvenance::Attached,
            base_branch: "HEAD".into(),
            base_ref: None,
            base_commit: None,
        };
        let checkout = match &self.request.branch_plan {
            BranchPlan::Auto { base_ref } => {
                let branch = match &self.request.ticket {
                    Some(ticket) => {
                        let stem =
                            format!("{}-{}", config.tickets.branch_key(ticket)?, slug(&self.request.title));
                        unused(&auto_branch(&stem), |branch| repo.branch_tip(branch).is_none())
                    }
                    None => auto_branch(&name),
                };
                Some(self.new_branch(&mut place, &branch, base_ref, false)?)
            }
            BranchPlan::NewNamed { name, base_ref } => {
                Some(self.new_branch(&mut place, name, base_ref, false)?)
            }
            BranchPlan::TrackRemote { remote_ref, local_name } => {
                let name = local_name.clone().map_or_else(|| remote_ref.local_name(), Ok)?;
                Some(self.new_branch(&mut place, &name, remote_ref, true)?)
            }
            BranchPlan::ExistingLocal { name } => {
                let missing =
                    || RefusalCode::BranchNotFound.because(format!("there is no local branch called {name}"));
                place.base_commit = Some(repo.branch_tip(name).ok_or_else(missing)?);
                require_not_checked_out(repo, name)?;
                (place.branch, place.base_ref) = (name.to_string(), repo.pin_base("HEAD"));
                Some((Vec::new(), name.to_string()))
            }
            BranchPlan::Root {} if repo.root == repo.git_dir => {
                return Err(Fault::new("must not be root, since this repo is bare")
                    .under("branch_plan.kind")
                    .into());
            }
            BranchPlan::Root {} => {
                let head = repo.head();
                (place.placement, place.worktree, place.branch) =
                    (Placement::Root, repo.root.clone(), head.name().into());
                (place.base_ref, place.base_commit) = (repo.pin_base("HEAD"), head.commit);
                None
            }
        };
        Ok(Plan { place, tmux_session: session(&name), checkout })
    }

    fn new_branch(
        &self,
        place: &mut Place,
        name: &str,
        base: &str,
        tracks: bool,
    ) -> Result<(Vec<String>, String)> {
        let repo = self.repo;
        if !git::is_valid_branch_name(name) {
            return Err(Fault::new(format!("git does not allow the branch name \"{name}\""))
                .under("branch_plan")
                .into());
        }
        if let Some(other) = repo.branch_in_the_way(name)? {
            let refusal = RefusalCode::BranchConflict.because(format!("the branch {other} already exists"));
            return Err(refusal.hint(if other == name {
                "choose another name, or check that branch out"
            } else {
                "git cannot hold both names; choose another"
            }));
        }
        let revision = if tracks { format!("refs/remotes/{base}") } else { base.into() };
        let commit = repo.commit_of(&revision).ok_or_else(|| match base {
            "HEAD" => RefusalCode::BranchNotFound
                .because("this repo has no commit yet")
                .hint("commit once, or work in the repo's root"),
            _ => RefusalCode::BranchNotFound
                .because(format!("{base} names no commit"))
                .hint("check the name, or fetch first"),
        })?;
        (place.branch, place.provenance) = (name.into(), BranchProvenance::Grove);
        (place.base_branch, place.base_ref, place.base_commit) =
            (base.into(), repo.pin_base(&revision), Some(commit.clone()));
        // With an upstream, a plain `git push` could move the base branch on the remote.
        let (tracking, start) = if tracks { ("--track", revision) } else { ("--no-track", commit) };
        Ok((vec![tracking.into(), "-b".into(), name.into()], start))
    }

    /// With links resolved as far as it exists, since that is how git and the agents will name it.
    fn worktree_root(&self) -> PathBuf {
        let template = fill_in_repo(&self.config.worktree.root_template, &self.repo.root);
        let root = git::without_dots(&self.repo.root.join(self.dirs.expand(&template)));
        let resolved =
            |existing: &Path| Some(existing.canonicalize().ok()?.join(root.strip_prefix(existing).ok()?));
        root.ancestors().find_map(resolved).unwrap_or(root.clone())
    }

    fn subpath(&self) -> Result<PathBuf> {
        let Some(given) = &self.request.project_cwd else { return Ok(PathBuf::new()) };
        let folder = self.repo.root.join(given).canonicalize().ok().filter(|folder| folder.is_dir());
        let inside = folder.and_then(|folder| Some(folder.strip_prefix(&self.repo.root).ok()?.to_owned()));
        let rule = || {
            Fault::new(format!("must be a folder inside {}", self.repo.root.display())).under("project_cwd")
        };
        Ok(inside.ok_or_else(rule)?)
    }
}

pub(super) fn require_not_checked_out(repo: &Repo, branch: &str) -> Result<(), Refusal> {
    let Some(path) = repo.checkout_of(branch)? else { return Ok(()) };
    Err(RefusalCode::BranchAlreadyCheckedOut
        .because(format!("the branch {branch} is checked out in {}", text_of(&path)))
        .hint("switch that checkout to another branch first"))
}

/// `stem`, or else the first free one of `stem-2`, `stem-3` and so on.
pub(super) fn unused(stem: &str, is_free: impl Fn(&String) -> bool) -> String {
    let numbered = (2..u32::MAX).map(|number| format!("{stem}-{number}"));
    std::iter::once(stem.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
}

/// A port below the range that the system hands out by itself, so that it stays free.
pub(super) fn free_port(others: &[std::sync::Arc<Record>]) -> Result<u16> {
    const PORTS: std::ops::Range<u16> = 20_000..30_000;
    let skipped = usize::from(u16::from_le_bytes(crate::digest::random_bytes()?)) % PORTS.len();
    let mut ports = PORTS.cycle().skip(skipped).take(PORTS.len());
    let is_free = |port: &u16| {
        others.iter().all(|other| other.extras.port != Some(*port))
            && std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok()
    };
    ports.find(is_free).ok_or("all are taken").cannot("find a free port")
}

fn slug(title: &str) -> String {
    let lower = title.to_lowercase();
    let words: Vec<_> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut slug = if words.is_empty() { "ws".into() } else { words.join("-") };
    slug.truncate(LONGEST_SLUG);
    slug.trim_end_matches('-').into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_short_plain_and_never_empty() {
        assert_eq!(["  Fix: the Cart! ", "修复", "a_b.c"].map(slug), ["fix-the-cart", "ws", "a-b-c"]);
        assert_eq!(slug(&format!("{} tail", "x".repeat(47))), "x".repeat(47));
    }
}
