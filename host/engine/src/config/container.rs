//! The keys of container workspaces.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::keys::sections;

sections! {
    ContainerConfig {
        /// Makes containers the default runtime, and builds trusted repos' images ahead of time.
        enabled: bool,
        /// `docker` or `podman`, or a path to one.
        docker_bin: String = "docker".into(),
        /// The Dev Containers CLI.
        devcontainer_bin: String = "devcontainer".into(),
        up_timeout_seconds: u64 = 900,
        /// A devcontainer.json for repos that have none.
        default_config: String,
        agent_config: ContainerAgentConfig,
        resources: ContainerResources,
        egress: ContainerEgress,
        /// Not supported: give variables to an agent through its `env`.
        env_file: Option<String>,
        /// Not supported: give variables to an agent through its `env`.
        env_command: Option<Value>,
        /// Accepted from the reference and unused.
        shell: Option<Value>,
        /// Accepted from the reference and unused.
        tmux: Option<Value>,
        /// Accepted from the reference and unused.
        decor: Option<Value>,
    }

    ContainerAgentConfig {
        /// `full` mounts the agent's sign-in file. It counts only in the user's own file.
        share: Share = Share::Isolated,
        /// Accepted from the reference and unused.
        trust: Option<bool>,
    }

    /// Empty or 0 sets no limit.
    ContainerResources {
        memory: String,
        cpus: String,
        pids: u64,
    }

    ContainerEgress {
        /// Only `open` is supported.
        mode: EgressMode = EgressMode::Open,
        /// Accepted from the reference and unused.
        allow: Option<Value>,
        /// Accepted from the reference and unused.
        agent_plane: Option<Value>,
        /// Accepted from the reference and unused.
        package_plane: Option<Value>,
        /// Accepted from the reference and unused.
        grove_plane: Option<Value>,
        /// Accepted from the reference and unused.
        range_sources: Option<Value>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Share {
    Full,
    /// The same as `isolated`: Grove reads a container's transcripts where they are.
    Projects,
    Isolated,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EgressMode {
    Open,
    Allowlist,
    Deny,
}

impl ContainerConfig {
    /// The keys that ask for what Grove's containers do not do.
    pub fn unsupported(&self) -> impl Iterator<Item = &'static str> + use<> {
        let keys = [
            ("container.egress", self.egress.mode != EgressMode::Open),
            ("container.env_file", self.env_file.is_some()),
            ("container.env_command", self.env_command.is_some()),
        ];
        keys.into_iter().filter_map(|(key, is_set)| is_set.then_some(key))
    }
}
