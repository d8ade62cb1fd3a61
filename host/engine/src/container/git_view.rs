//! What a container sees of the repo: enough to commit, and nothing that the host's git obeys.
//!
//! In place of the repo's git directory it gets a private folder. Objects and refs are mounted into
//! that, the config is a copy, and the rest are links into a read-only mount of the real directory.
//! Covering single files of a writable mount would not do: git replaces `config` by renaming, which
//! takes a mount off it, and obeys files that do not exist yet, such as `commondir`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::files::{is_taken, make_private_dir, remove_tree};
use crate::git::Repo;
use crate::{Context, Result};

/// In a worktree's git folder, says that a container writes the worktree. See [`Repo::is_contained`].
pub(crate) const MARKER: &str = "grove-container";
const REAL: &str = "/grove/git";
const SHARED: &[&str] = &["objects", "refs", "reftable", "lfs"];
const LINKED: &[&str] = &["HEAD", "hooks", "info", "shallow"];
/// The files of a worktree's git folder that say where its config is.
const PINNED: &[&str] = &["commondir", "gitdir", "config.worktree", MARKER];
/// How many links git follows to find where a file's lock goes.
const LINKS_FOLLOWED: usize = 5;

pub(super) struct Mount {
    pub from: PathBuf,
    pub to: PathBuf,
    pub is_writable: bool,
}

impl Mount {
    pub fn writable(path: PathBuf) -> Self {
        Self { from: path.clone(), to: path, is_writable: true }
    }

    pub fn read_only(path: PathBuf) -> Self {
        Self { is_writable: false, ..Self::writable(path) }
    }
}

/// Makes whatever is to be mounted read-only and does not exist yet.
pub(super) fn mounts(checkout: &Repo, view: &Path) -> Result<Vec<Mount>> {
    let (common, own) = (&checkout.common_dir, &checkout.git_dir);
    let files = PINNED.iter().map(|name| own.join(name));
    let folders = [own.join("modules"), common.join("objects/info")];
    for file in files.clone().filter(|file| !is_taken(file)) {
        fs::write(&file, "").cannot_on("write", &file)?;
    }
    folders.iter().try_for_each(|folder| fs::create_dir_all(folder).cannot_on("create", folder))?;

    let mut mounts = vec![
        Mount::writable(checkout.root.clone()),
        Mount { from: common.clone(), to: REAL.into(), is_writable: false },
        Mount { from: view.into(), to: common.clone(), is_writable: true },
        Mount::writable(own.clone()),
    ];
    mounts
        .extend(SHARED.iter().map(|name| common.join(name)).filter(|dir| dir.is_dir()).map(Mount::writable));
    mounts.extend(files.chain(folders).chain([checkout.root.join(".git")]).map(Mount::read_only));
    Ok(mounts)
}

/// Only while no container has `view` mounted.
pub(super) fn build(checkout: &Repo, view: &Path) -> Result<()> {
    remove_tree(view)?;
    make_private_dir(view)?;
    let fill = || -> std::io::Result<()> {
        LINKED.iter().try_for_each(|name| symlink(Path::new(REAL).join(name), view.join(name)))?;
        fs::create_dir(view.join("worktrees"))?;
        fs::write(view.join("config"), fs::read(checkout.common_dir.join("config"))?)?;
        link_packed_refs(view)
    };
    fill().cannot_on("fill", view)?;

    let identity = ["user.name", "user.email"]
        .into_iter()
        .filter_map(|key| Some((key, checkout.git(["config", key]).text().ok()?)));
    // Housekeeping is the host's, which alone sees every worktree.
    let housekeeping = [("gc.auto", "0".into()), ("maintenance.auto", "false".into())];
    identity.chain(housekeeping).try_for_each(|(key, value)| {
        let config = checkout.git(["config", "--replace-all", "--file"]).arg(view.join("config"));
        config.args(["--", key, &value]).bytes().map(drop)
    })
}

/// git must read the host's `packed-refs` as it is now, and locks it to delete any ref, even
/// `CHERRY_PICK_HEAD`. Behind a chain of links longer than git follows, the lock lands in the view.
/// A folder in the way of the replacement file keeps git from packing refs that the host would lose.
fn link_packed_refs(view: &Path) -> std::io::Result<()> {
    let name = |step| if step == 0 { "packed-refs".into() } else { format!("packed-refs-{step}") };
    (0..LINKS_FOLLOWED).try_for_each(|step| symlink(name(step + 1), view.join(name(step))))?;
    let last = view.join(name(LINKS_FOLLOWED));
    symlink(Path::new(REAL).join(name(0)), &last)?;
    fs::create_dir(last.with_added_extension("new"))
}
