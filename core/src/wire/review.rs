//! Forecasting conflicts between workspaces, and landing one.

use grove_contracts_derive::wire;

use crate::{Prompt, WorkspaceId};

#[wire]
#[derive(Default)]
pub struct ConflictsView {
    pub pairs: Vec<ConflictPairView>,
    pub against_base: Vec<BaseConflictView>,
    /// Workspaces that can land one after another without a conflict.
    pub landing_order: Vec<WorkspaceId>,
    /// Where the lists above may be incomplete, and why.
    #[serde(default)]
    pub unjudged: Vec<UnjudgedView>,
}

#[wire]
pub struct UnjudgedView {
    pub workspace_id: WorkspaceId,
    pub reason: String,
}

#[wire]
pub struct ConflictPairView {
    pub a: WorkspaceId,
    pub b: WorkspaceId,
    pub paths: Vec<String>,
}

#[wire]
pub struct BaseConflictView {
    pub workspace_id: WorkspaceId,
    pub paths: Vec<String>,
}

#[wire]
pub enum LandStrategy {
    Squash,
    Merge,
    Rebase,
}

#[wire(strict)]
pub struct LandRequest {
    pub strategy: LandStrategy,
    /// The commit message of a squash or merge.
    #[serde(default)]
    pub message: Option<Prompt>,
}

#[wire]
pub struct LandedView {
    /// The branch that moved.
    pub base_branch: String,
    /// Where it stood before.
    pub previous_commit: String,
    pub commit: String,
    /// Whether a check command ran. It passed if so.
    pub checked: bool,
}
