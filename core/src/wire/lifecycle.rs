//! Making, changing, removing and bringing back a workspace.

use grove_contracts_derive::wire;

use crate::{
    BranchName, Description, Fault, GitRef, ModelId, NonEmpty, Prompt, Reference, RemoteRef, Runtime,
    TicketSelector, Timestamp, Title, WorkspaceId,
};

#[wire(strict)]
pub struct CreateWorkspaceRequest {
    pub agent_name: NonEmpty,
    pub title: Title,
    #[serde(default)]
    pub description: Option<Description>,
    #[serde(default)]
    pub model: Option<ModelId>,
    #[serde(default)]
    pub branch_plan: BranchPlan,
    #[serde(default)]
    pub runtime: Option<Runtime>,
    /// Whether the agent is told how to report its phase. Null follows the configuration.
    #[serde(default)]
    pub brief: Option<bool>,
    #[serde(default)]
    pub skip_init: bool,
    #[serde(default)]
    pub ticket: Option<TicketSelector>,
    #[serde(default)]
    pub initial_prompt: Option<Prompt>,
    /// An earlier agent session to continue, by id or unique prefix.
    #[serde(default)]
    pub resume_session_id: Option<Reference>,
    #[serde(default)]
    pub repo_root: Option<String>,
    /// The folder inside the repo in which the agent starts.
    #[serde(default)]
    pub project_cwd: Option<String>,
}

/// Which branch a new workspace works on.
#[wire(strict, tag = "kind", rule = has_a_local_name)]
pub enum BranchPlan {
    /// A new branch, named after the title.
    Auto {
        #[serde(default = "GitRef::head")]
        base_ref: GitRef,
    },
    NewNamed {
        name: BranchName,
        #[serde(default = "GitRef::head")]
        base_ref: GitRef,
    },
    ExistingLocal {
        name: BranchName,
    },
    /// A new branch that follows a remote one. Without `local_name` it takes that branch's name.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("anyOf" = [
        { "required": ["local_name"], "properties": { "local_name": { "type": "string" } } },
        { "properties": { "remote_ref": { "pattern": "^[^/]+/[A-Za-z0-9._/][A-Za-z0-9._/-]{0,239}$" } } },
    ])))]
    TrackRemote {
        remote_ref: RemoteRef,
        #[serde(default)]
        local_name: Option<BranchName>,
    },
    /// No worktree: the agent works in the repo's own checkout.
    Root {},
}

impl Default for BranchPlan {
    fn default() -> Self {
        Self::Auto { base_ref: GitRef::head() }
    }
}

impl RemoteRef {
    /// The branch's name without its remote.
    pub fn local_name(&self) -> Result<BranchName, Fault> {
        BranchName::new(self.split_once('/').map_or("", |(_, branch)| branch))
    }
}

fn has_a_local_name(plan: &BranchPlan) -> Result<(), Fault> {
    match plan {
        BranchPlan::TrackRemote { remote_ref, local_name: None } if remote_ref.local_name().is_err() => {
            Err(Fault::new("is required, since the remote branch's name is not a valid local one")
                .under("local_name"))
        }
        _ => Ok(()),
    }
}

/// Null keeps a value. An empty description clears it.
#[wire(strict, rule = changes_something)]
#[cfg_attr(not(target_arch = "wasm32"), schemars(extend("anyOf" = [
    { "required": ["title"], "properties": { "title": { "type": "string" } } },
    { "required": ["description"], "properties": { "description": { "type": "string" } } },
])))]
pub struct UpdateWorkspaceRequest {
    #[serde(default)]
    pub title: Option<Title>,
    #[serde(default)]
    pub description: Option<Description>,
}

fn changes_something(request: &UpdateWorkspaceRequest) -> Result<(), Fault> {
    match request {
        UpdateWorkspaceRequest { title: None, description: None } => {
            Err(Fault::new("must give title or description"))
        }
        _ => Ok(()),
    }
}

#[wire(strict)]
#[derive(Default)]
pub struct PauseBody {
    /// Pause although work is uncommitted. It is saved, and resume brings it back.
    #[serde(default)]
    pub force: bool,
}

#[wire(strict)]
#[derive(Default)]
pub struct KillBody {
    /// Null deletes the branch only if Grove made it. Its commits are saved either way.
    #[serde(default)]
    pub delete_branch: Option<bool>,
}

/// A killed workspace that `restore` can bring back.
#[wire]
pub struct SavedWorkspaceView {
    pub id: WorkspaceId,
    pub title: String,
    pub repo_root: String,
    pub branch: String,
    pub agent_name: String,
    pub saved_at: Timestamp,
    /// Uncommitted and untracked files.
    pub dirty_files: u64,
    /// Commits that were not in the base branch.
    pub unmerged_commits: u64,
    /// What the saved uncommitted and ignored files take.
    pub size_bytes: u64,
}

#[wire]
#[derive(Default)]
pub struct OptionalRepoQuery {
    #[serde(default)]
    pub repo: Option<String>,
}

/// What `prune` could remove.
#[wire]
pub struct PrunableView {
    pub merged: Vec<MergedWorkspaceView>,
    pub saved: Vec<SavedWorkspaceView>,
}

/// A clean workspace, not at work, whose commits have all reached its base branch.
#[wire]
pub struct MergedWorkspaceView {
    pub id: WorkspaceId,
    pub title: String,
    pub repo_root: String,
    pub branch: String,
    pub size_bytes: u64,
}

/// Names exactly what the user confirmed, so that nothing newer goes with it.
#[wire(strict)]
pub struct PruneRequest {
    /// Workspaces to kill. Each is saved like any other.
    #[serde(default)]
    pub merged: Vec<WorkspaceId>,
    /// Saved work to delete for good.
    #[serde(default)]
    pub saved: Vec<WorkspaceId>,
}

/// What a repo's own configuration asks for.
#[wire]
pub struct TrustView {
    pub repo_root: String,
    /// True also when nothing needs trust.
    pub trusted: bool,
    /// Changes whenever anything in `requests` does.
    pub fingerprint: String,
    pub requests: Vec<TrustItemView>,
}

#[wire]
pub struct TrustItemView {
    /// Relative to the repo.
    pub file: String,
    /// The configuration key, or null for a script's own content.
    pub key: Option<String>,
    pub value: String,
}

#[wire(strict)]
pub struct TrustRequest {
    pub repo_root: String,
    /// The fingerprint that the user was shown. Null withdraws trust.
    #[serde(default)]
    pub fingerprint: Option<String>,
}
