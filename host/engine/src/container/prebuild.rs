//! Builds a trusted repo's image in the background, so that its first create finds the layers cached.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use crate::failure::log_failure;
use crate::files::{text_of, write_private};
use crate::process::Run;
use crate::{Context, Engine, Result};

#[derive(Default)]
pub(super) struct Prebuilds {
    one_at_a_time: Mutex<()>,
}

impl Engine {
    /// Does nothing for a repo that is not trusted, or whose default runtime is the host.
    pub(crate) fn prebuild_soon(self: &Arc<Self>, repos: Vec<PathBuf>) {
        let engine = self.clone();
        let build = move || {
            let _turn = engine.containers.prebuilds.one_at_a_time.lock();
            repos.iter().for_each(|repo| _ = log_failure(engine.prebuild(repo)));
        };
        log_failure(
            std::thread::Builder::new().name("grove-prebuild".into()).spawn(build).cannot("prebuild"),
        );
    }

    fn prebuild(&self, repo: &Path) -> Result<()> {
        let repo_config = self.repo_config(repo).ok().filter(|loaded| loaded.config.container.enabled);
        let Some(repo_config) = repo_config else { return Ok(()) };
        let Ok(definition) = self.definition(repo, &repo_config) else { return Ok(()) };
        let (config, tag) = (&repo_config.config.container, &definition.hash[..16]);
        let image = format!("grove-prebuild:{tag}");
        if Run::new(&config.docker_bin).args(["image", "inspect", &image]).output()?.status.success() {
            return Ok(());
        }
        let log = self.dirs.state.join(format!("logs/prebuild-{tag}.log"));
        write_private(&log, "")?;
        let status = Run::script(&config.devcontainer_bin)
            .args(["build", "--docker-path", &config.docker_bin, "--image-name", &image])
            .args(["--workspace-folder", &text_of(repo), "--config", &text_of(&definition.path)])
            .arg(definition.lockfile_flag())
            .deadline(Duration::from_secs(config.up_timeout_seconds))
            .log_to(File::options().append(true).open(&log).cannot_on("open", &log)?)?;
        if !status.is_some_and(|status| status.success()) {
            tracing::warn!("cannot prebuild the image of {}; see {}", repo.display(), log.display());
        }
        Ok(())
    }
}
