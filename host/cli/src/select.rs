//! Which workspace the user means: by id, by title, or by where they are.

use std::path::{Path, PathBuf};

use contracts::routes::ListWorkspaces;
use contracts::{RefusalCode, WorkspaceStateView, WorkspacesQuery};
use grove_client::Client;
use grove_engine::Context as _;

use crate::format::short_id;
use crate::{Context, Result};

#[derive(clap::Args, Default)]
pub struct Workspace {
    /// The start of its id, or part of its title. Default: the one that you are in.
    pub workspace: Option<String>,
}

impl Workspace {
    pub fn open(&self, context: &Context) -> Result<(Client, WorkspaceStateView)> {
        open(context, self.workspace.as_deref())
    }
}

pub fn open(context: &Context, wanted: Option<&str>) -> Result<(Client, WorkspaceStateView)> {
    let client = context.client()?;
    let all = client.get::<ListWorkspaces>(&[], &WorkspacesQuery::default())?;
    let workspace = match wanted {
        Some(wanted) => {
            by_name(all, wanted, |workspace| (&workspace.id, &workspace.title), "see `grove ls --all`")?
        }
        None => here(all)?,
    };
    Ok((client, workspace))
}

/// The closest kind of match decides, and a tie in it is refused.
pub fn by_name<T>(
    mut all: Vec<T>,
    wanted: &str,
    names: impl Fn(&T) -> (&str, &str),
    hint: &str,
) -> Result<T> {
    let lower = wanted.to_lowercase();
    let closeness = |candidate: &T| {
        let (id, title) = names(candidate);
        let title = title.trim().to_lowercase();
        // A short word such as "add" could be the start of one id and part of another's title.
        let is_id = id.starts_with(&lower);
        [id == lower, title == lower, is_id && lower.len() >= 6, is_id || title.contains(&lower)]
            .iter()
            .position(|matches| *matches)
    };
    let closest = all.iter().filter_map(closeness).min().filter(|_| !wanted.trim().is_empty());
    all.retain(|candidate| closest.is_some() && closeness(candidate) == closest);
    let none =
        || RefusalCode::WorkspaceNotFound.because(format!("no workspace matches \"{wanted}\"")).hint(hint);
    only(all, &format!("\"{wanted}\""), names)?.ok_or_else(none)
}

fn here(mut all: Vec<WorkspaceStateView>) -> Result<WorkspaceStateView> {
    let cwd = current_dir()?;
    let depth = |workspace: &WorkspaceStateView| {
        cwd.starts_with(&workspace.worktree_path).then_some(workspace.worktree_path.len())
    };
    let deepest = all.iter().filter_map(depth).max();
    all.retain(|workspace| deepest.is_some() && depth(workspace) == deepest);
    // Several can share a repo's root. Their own panes know which is which.
    let own = std::env::var("GROVE_WORKSPACE_ID").unwrap_or_default();
    if all.iter().any(|workspace| *workspace.id == own) {
        all.retain(|workspace| *workspace.id == own);
    }
    let none = || {
        RefusalCode::WorkspaceNotFound
            .because("this folder is in no workspace")
            .hint("name one; see `grove ls`")
    };
    only(all, "this folder", |workspace| (&workspace.id, &workspace.title))?.ok_or_else(none)
}

fn only<T>(mut matches: Vec<T>, what: &str, names: impl Fn(&T) -> (&str, &str)) -> Result<Option<T>> {
    if matches.len() <= 1 {
        return Ok(matches.pop());
    }
    let listed: Vec<_> =
        matches.iter().map(names).map(|(id, title)| format!("{} \"{title}\"", short_id(id))).collect();
    Err(RefusalCode::InvalidRequest
        .because(format!("{what} matches several workspaces: {}", listed.join(", ")))
        .hint("give its id"))
}

pub fn current_dir() -> Result<PathBuf> {
    std::env::current_dir().cannot("find the current folder")
}

/// The repo that the user is in, as the daemon names it.
pub fn current_repo<'a>(mut workspaces: impl Iterator<Item = &'a WorkspaceStateView>) -> Option<String> {
    let root = grove_engine::main_checkout(&std::env::current_dir().ok()?)?;
    let owner = workspaces.find(|workspace| Path::new(&workspace.worktree_path) == root);
    owner.map(|workspace| workspace.repo_root.clone()).or_else(|| root.to_str().map(String::from))
}

pub fn require_repo() -> Result<String> {
    current_repo(std::iter::empty()).ok_or_else(|| {
        RefusalCode::RepoRootRequired
            .because("this folder is not in a git repo")
            .hint("change to one, or run `git init`")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pick(wanted: &str) -> Result<&'static str, RefusalCode> {
        let all = vec![("add01234", "Fix the cart"), ("b2345678", "Add search"), ("c3456789", "Fix")];
        by_name(all, wanted, |(id, title)| (id, title), "").map(|(id, _)| id).map_err(|refusal| refusal.error)
    }

    #[test]
    fn the_closest_match_wins_and_a_tie_is_refused() {
        assert_eq!(
            [pick("b2"), pick("CART"), pick("fix"), pick("add012")],
            ["b2345678", "add01234", "c3456789", "add01234"].map(Ok)
        );
        assert_eq!(pick("add"), Err(RefusalCode::InvalidRequest));
        assert_eq!([pick("nothing"), pick("")], [Err(RefusalCode::WorkspaceNotFound); 2]);
    }
}
