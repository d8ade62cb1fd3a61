//! Workspaces whose agent runs in a dev container.
//!
//! The agent's pane runs the container's `exec`, and the worktree and the agent's home are mounted
//! at their host paths. So state, transcripts and steering are the same code as on the host.

mod definition;
mod folder;
mod git_view;
mod launch;
mod prebuild;
mod provision;
mod spool;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use contracts::{
    BranchPlan, ContainerRuntimeState, CreateWorkspaceRequest, Refusal, RefusalCode, Runtime, Timestamp,
};
pub(crate) use definition::trust_requests;
pub(crate) use folder::{Folder, is_plain_file, launch_time, read_plain};
pub(crate) use git_view::MARKER;
use serde::{Deserialize, Serialize};

use self::definition::Definition;
use crate::config::{ContainerConfig, RepoConfig};
use crate::files::text_of;
use crate::process::Run;
use crate::store::Record;
use crate::{Engine, Result};

const LABEL: &str = "grove.workspace";

/// What is stored of a workspace's container.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Container {
    /// The program that made it, and so the one that can remove it.
    docker: String,
    /// Absent until the container is whole.
    made: Option<Made>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Made {
    id: String,
    image: String,
    user: String,
    config_path: PathBuf,
    is_default_config: bool,
    /// Stands for everything that it was made from.
    hash: String,
    started_at: Timestamp,
    took_ms: u64,
}

#[derive(Default)]
pub(crate) struct Containers {
    spools: spool::Spools,
    prebuilds: prebuild::Prebuilds,
}

impl Engine {
    /// The container that a create asks for, if any. Refuses before anything has been made.
    pub(crate) fn plan_container(
        &self,
        request: &CreateWorkspaceRequest,
        repo: &Path,
        repo_config: &RepoConfig,
    ) -> Result<Option<Container>> {
        let config = &repo_config.config.container;
        if !request.runtime.map_or(config.enabled, |runtime| runtime == Runtime::Container) {
            return Ok(None);
        }
        if matches!(request.branch_plan, BranchPlan::Root {}) {
            return Err(unavailable("a container cannot work in the repo's own checkout"));
        }
        if request.resume_session_id.is_some() {
            return Err(unavailable("a container cannot continue a conversation that began outside it"));
        }
        self.definition(repo, repo_config)?;
        require_programs(config)?;
        Ok(Some(Container { docker: config.docker_bin.clone(), made: None }))
    }

    /// Always from the main checkout, since the agent can change its worktree's copy.
    fn definition(&self, repo: &Path, repo_config: &RepoConfig) -> Result<Definition> {
        let config = &repo_config.config.container;
        repo_config.require_trust()?;
        if let Some(key) = config.unsupported().next() {
            return Err(unavailable(format!("Grove does not support what {key} asks for")));
        }
        let default = (!config.default_config.is_empty()).then(|| self.dirs.expand(&config.default_config));
        Definition::read(repo, default)
    }
}

fn require_programs(config: &ContainerConfig) -> Result<()> {
    let probes = [(&config.docker_bin, "version"), (&config.devcontainer_bin, "--version")];
    probes.into_iter().try_for_each(|(program, probe)| {
        Run::new(program).arg(probe).bytes().map(drop).map_err(|refusal| {
            unavailable(format!("containers are not available: {}", refusal.message)).hint(
                "install Docker or Podman and the Dev Containers CLI, \
                 or set container.docker_bin and container.devcontainer_bin",
            )
        })
    })
}

fn unavailable(message: impl Into<String>) -> Refusal {
    RefusalCode::CapabilityUnavailable.because(message).hint("ask for the host runtime")
}

impl Record {
    pub(crate) fn is_contained(&self) -> bool {
        self.extras.container.is_some()
    }

    pub(crate) fn runtime(&self) -> Runtime {
        if self.is_contained() { Runtime::Container } else { Runtime::Host }
    }

    /// What a create tells the user of the runtime.
    pub(crate) fn runtime_notice(&self) -> &'static str {
        if self.is_contained() { "The container's network is open, as the host's is." } else { "" }
    }

    fn made(&self) -> Option<&Made> {
        self.extras.container.as_ref()?.made.as_ref()
    }

    pub(crate) fn provision_duration_ms(&self) -> Option<u64> {
        self.made().map(|made| made.took_ms)
    }

    pub(crate) fn has_default_container(&self) -> bool {
        self.made().is_some_and(|made| made.is_default_config)
    }

    pub(crate) fn container_view(&self) -> Option<ContainerRuntimeState> {
        self.made().map(|made| ContainerRuntimeState {
            container_id: made.id.clone(),
            image_ref: made.image.clone(),
            compose_project: None,
            compose_owned: false,
            remote_user: made.user.clone(),
            remote_workspace_folder: text_of(&self.place.worktree),
            config_path: text_of(&made.config_path),
            override_config_path: None,
            config_hash: made.hash.clone(),
            provisioned: true,
            provisioned_start: made.started_at.to_string(),
            id_labels: BTreeMap::from([(LABEL.into(), self.id.to_string())]),
            tmux_conf: String::new(),
            tmux_command: String::new(),
            owned_volumes: Vec::new(),
        })
    }
}
