//! Forecasting conflicts, and landing.

use contracts::routes::{AskToRebase, GetConflicts, LandWorkspace};
use grove_engine::Engine;

use crate::call::Routes;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .blocking::<GetConflicts>(|engine, call| engine.conflicts(call.query.repo.as_deref()))
        .queued::<LandWorkspace>(Engine::run_verb, |engine, call| engine.land(call.id(), &call.body))
        .blocking::<AskToRebase>(|engine, call| engine.ask_to_rebase(call.id()))
}
