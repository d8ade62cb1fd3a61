//! Tokens, time and cost.

use contracts::routes::{
    GetUsageActivity, GetUsageBreakdown, GetUsageCommands, GetUsageFindings, GetUsageProgress,
    GetUsageQuotas, GetUsageSeries, GetUsageSummary, ListUsageSessions, RefreshUsage,
};

use crate::call::Routes;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .blocking::<GetUsageSummary>(|engine, call| engine.history().usage_summary(&call.query))
        .blocking::<GetUsageActivity>(|engine, call| engine.history().usage_activity(&call.query))
        .blocking::<ListUsageSessions>(|engine, call| engine.history().usage_sessions(&call.query))
        .blocking::<GetUsageBreakdown>(|engine, call| engine.history().usage_breakdown(&call.query))
        .blocking::<GetUsageSeries>(|engine, call| engine.history().usage_series(&call.query))
        .blocking::<GetUsageQuotas>(|engine, _| engine.history().usage_quotas())
        .blocking::<GetUsageFindings>(|engine, call| engine.history().usage_findings(&call.query))
        .blocking::<GetUsageCommands>(|engine, call| engine.history().usage_commands(&call.query))
        .blocking::<RefreshUsage>(|engine, call| engine.history().refresh_usage(call.body.force))
        .instant::<GetUsageProgress>(|engine, _| Ok(engine.history().usage_progress()))
}
