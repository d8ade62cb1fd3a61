//! A container workspace's own files on the host, and safe reads of those that it can write.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use contracts::{Timestamp, WorkspaceId};
use rustix::fs::{Mode, OFlags};

use crate::Dirs;

const AGENT_HOME: &str = "container-agent-home";

pub(crate) struct Folder(pub(super) PathBuf);

impl Folder {
    pub fn of(dirs: &Dirs, id: &WorkspaceId) -> Self {
        Self(dirs.state.join("containers").join(id.as_str()))
    }

    /// The agent's config directory, with its transcripts. The container can write it.
    pub fn agent_home(&self) -> PathBuf {
        self.0.join(AGENT_HOME)
    }

    /// Scripts, hook settings and hook replies. The container can only read it.
    pub fn control(&self) -> PathBuf {
        self.0.join("control")
    }

    /// Hook events. The container can write it.
    pub(super) fn spool(&self) -> PathBuf {
        self.0.join("spool")
    }

    /// Stands in for the repo's git directory. The container can write it, and the host never reads it.
    pub(super) fn git(&self) -> PathBuf {
        self.0.join("git")
    }

    pub(super) fn replies(&self) -> PathBuf {
        self.control().join("replies")
    }

    pub(super) fn agent_script(&self) -> PathBuf {
        self.control().join("agent.sh")
    }

    /// The variables of a login in the container, as shell text that only the container runs.
    pub(super) fn login(&self) -> PathBuf {
        self.spool().join("login.sh")
    }

    pub(super) fn override_config(&self) -> PathBuf {
        self.0.join("devcontainer.json")
    }
}

/// When the agent with this home was launched, if that is in a container.
pub(crate) fn launch_time(agent_home: &Path) -> Option<Timestamp> {
    let folder = Folder(agent_home.parent().filter(|_| agent_home.ends_with(AGENT_HOME))?.into());
    let written = folder.agent_script().metadata().and_then(|script| script.modified());
    Some(written.map_or_else(|_| crate::clock::now(), Timestamp::from))
}

/// Whether `path` is an ordinary file with no link on the way to it from `root`.
pub(crate) fn is_plain_file(root: &Path, path: &Path) -> bool {
    path.starts_with(root)
        && !path.ancestors().take_while(|step| *step != root).any(Path::is_symlink)
        && path.is_file()
}

/// The content of such a file, unless it is longer than `limit`.
pub(crate) fn read_plain(root: &Path, path: &Path, limit: u64) -> Option<Vec<u8>> {
    is_plain_file(root, path).then_some(())?;
    // It may have been swapped for a link or a pipe since.
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty()).ok()?);
    file.metadata().ok().filter(|file| file.is_file() && file.len() <= limit)?;
    let mut content = Vec::new();
    file.take(limit).read_to_end(&mut content).ok()?;
    Some(content)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_small_ordinary_files_are_read() {
        let (root, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let (root, outside) = (root.path(), outside.path());
        fs::write(root.join("own"), "own").unwrap();
        fs::write(outside.join("other"), "other").unwrap();
        symlink(outside.join("other"), root.join("link")).unwrap();
        symlink(outside, root.join("folder")).unwrap();

        let read = |name, limit| read_plain(root, &root.join(name), limit);
        assert_eq!(read("own", 3).unwrap(), b"own");
        assert_eq!([read("own", 2), read("link", 99), read("folder/other", 99)], [None, None, None]);
    }
}
