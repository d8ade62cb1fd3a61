//! Changes to a workspace's record alone. They need not wait for a lifecycle verb.

use std::sync::Arc;

use contracts::{RefusalCode, UpdateWorkspaceRequest, WorkspaceStateView, WorkspaceStatus};

use crate::clock::now;
use crate::failure::wrong_state;
use crate::store::Record;
use crate::{Engine, Result, agents};

impl Engine {
    pub fn update(&self, id: &str, request: &UpdateWorkspaceRequest) -> Result<WorkspaceStateView> {
        let before = self.editable(id)?;
        let title = request.title.as_deref().and_then(trimmed).unwrap_or_else(|| before.title.clone());
        let description = request.description.as_deref().map_or_else(|| before.description.clone(), trimmed);
        let (title_changed, description_changed) = (title != before.title, description != before.description);
        if title_changed || description_changed {
            self.amend(id, |record| {
                (record.title, record.description, record.updated_at) = (title, description, now())
            })?;
            self.share_links();
            let (title_changed, description_changed) =
                (title_changed.to_string(), description_changed.to_string());
            self.announce(
                &before,
                "updated",
                &[("title_changed", &title_changed), ("description_changed", &description_changed)],
            );
        }
        self.view(id)
    }

    /// Follows another of the project's sessions. The next launch continues it.
    pub fn remap_session(self: &Arc<Self>, id: &str, reference: &str) -> Result<WorkspaceStateView> {
        let before = self.editable(id)?;
        if agents::assistant(before.agent.kind).is_none() {
            return Err(RefusalCode::AgentSessionNotFound
                .because(format!("the agent {} keeps no conversations", before.agent.name)));
        }
        let found = self.history.resolve(before.agent.kind, &before.place.repo_root, reference)?;
        if before.session() != Some(&found.session_id) {
            self.store.update(id, |record| {
                record.agent.conversation.follow(&found.session_id);
                (record.agent.home, record.updated_at) = (Some(found.root.dir.clone()), now());
            })?;
            self.sync(&before.id);
            self.announce(&before, "updated", &[("session_remapped", &found.session_id)]);
        }
        self.view(id)
    }

    pub(crate) fn editable(&self, id: &str) -> Result<Arc<Record>> {
        let record = self.store.listed(id)?;
        match self.status_now(id)? {
            WorkspaceStatus::Orphaned => {
                Err(wrong_state(format!("the worktree of \"{}\" is gone", record.title))
                    .hint("respawn or kill the workspace"))
            }
            _ => Ok(record),
        }
    }
}

pub(super) fn trimmed(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
