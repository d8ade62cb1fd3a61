//! The lifecycle verbs. Each checks first, then stores its intent, then acts in steps that are safe
//! to repeat. Callers run them through [`Engine::run_verb`].

mod create;
mod init_script;
mod launch;
mod launch_script;
mod leave;
mod plan;
mod prune;
mod revive;
mod update;

use std::sync::Arc;

use contracts::{Refusal, WorkspaceId, WorkspaceStateView};

pub(crate) use self::init_script::last_lines;
pub(crate) use self::launch_script::quoted;
use crate::clock::now;
use crate::failure::log_failure;
use crate::store::{Record, Stage};
use crate::{Engine, Result};

impl Engine {
    /// Runs `verb` on the lifecycle pool, after any earlier verb on the same workspace. It runs to
    /// its end whether or not anybody still waits for it.
    pub fn run_verb(self: &Arc<Self>, id: WorkspaceId, verb: impl FnOnce(&Arc<Self>) + Send + 'static) {
        let engine = self.clone();
        self.verbs.submit(id, move || verb(&engine));
    }

    pub fn has_verbs_running(&self) -> bool {
        !self.verbs.is_idle()
    }

    /// Finishes or undoes whatever the last daemon was doing when it ended.
    pub(crate) fn recover(self: &Arc<Self>) {
        for record in self.store.all() {
            let id = record.id.clone();
            if matches!(record.stage, Stage::Running | Stage::Paused | Stage::Saved) {
                self.tidy_soon(&record);
            } else {
                self.run_verb(id.clone(), move |engine| _ = log_failure(engine.settle(&id)));
            }
        }
    }

    /// Completes an interrupted verb, so that the next starts from a known stage.
    fn settle(self: &Arc<Self>, id: &str) -> Result<()> {
        let Some(record) = self.store.find(id) else { return Ok(()) };
        match record.stage {
            Stage::Running | Stage::Paused | Stage::Saved => Ok(()),
            Stage::Creating => self.undo_create(&record),
            Stage::Launching => self.finish_launching(&record),
            Stage::Pausing | Stage::Killing { .. } => self.finish_leaving(&record),
            Stage::Reviving => self.finish_reviving(&record),
            Stage::Pruning => self.finish_pruning(&record),
        }
    }

    pub(crate) fn settled(self: &Arc<Self>, id: &str) -> Result<Arc<Record>> {
        self.settle(id)?;
        self.store.listed(id)
    }

    fn enter(&self, id: &str, stage: Stage) -> Result<Arc<Record>> {
        self.amend(id, |record| record.enter(stage))
    }

    /// Shows a verb's failure on its workspace, which is left at `stage`.
    fn fail(self: &Arc<Self>, record: &Record, stage: Stage, step: &str, refusal: Refusal) -> Refusal {
        log_failure(self.store.update(&record.id, |record| {
            record.stage = stage;
            record.extras.error = Some(refusal.message.clone());
        }));
        self.announce(record, "error", &[("phase", step), ("error", &refusal.message)]);
        match stage {
            Stage::Saved => self.untrack(&record.id, &[]),
            _ => self.sync(&record.id),
        }
        refusal
    }

    pub fn view(&self, id: &str) -> Result<WorkspaceStateView> {
        self.fleet.board.read(id, |row| row.state.clone())
    }
}

impl Record {
    fn enter(&mut self, stage: Stage) {
        self.stage = stage;
        self.updated_at = now();
        self.extras.error = None;
    }
}
