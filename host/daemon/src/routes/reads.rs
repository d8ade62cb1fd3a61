//! The fleet from memory, and closer looks at one workspace.

use axum::response::Response;
use bytes::Bytes;
use contracts::routes::{
    GetActivity, GetAttach, GetDiff, GetPane, GetPeek, GetPhase, GetProvision, GetQueue, GetSubagents,
    GetTodo, GetWorkspace, ListCommits, ListWorkspaces, SetPhase,
};
use contracts::{RefusalCode, TicketKey, WorkspacesQuery};
use grove_engine::{Depth, Result};

use crate::call::{Call, Routes};
use crate::reply;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .custom(activity)
        .custom(list)
        .custom(get)
        .blocking::<GetAttach>(|engine, call| engine.attach_instruction(call.id()))
        .blocking::<GetPeek>(|engine, call| engine.peek(call.id()))
        .blocking::<GetPane>(|engine, call| engine.pane(call.id()))
        .blocking::<ListCommits>(|engine, call| {
            engine.commits(call.id(), call.query.limit.map(|limit| limit.get()))
        })
        .blocking::<GetDiff>(|engine, call| engine.diff(call.id(), call.query.path.as_deref()))
        .blocking::<GetProvision>(|engine, call| engine.provision_progress(call.id()))
        .blocking::<GetTodo>(|engine, call| engine.todo(call.id()))
        .blocking::<GetQueue>(|engine, call| engine.queue(call.id()))
        .blocking::<GetSubagents>(|engine, call| engine.subagents(call.id()))
        .blocking::<GetPhase>(|engine, call| engine.phase(call.id()))
        .blocking::<SetPhase>(|engine, call| engine.set_phase(call.id(), &call.body))
}

async fn activity(call: Call<GetActivity>) -> Result<Response> {
    call.app.freshen(Depth::Full).await?;
    Ok(reply::json(Bytes::from_owner(call.app.engine.board().snapshot().json)))
}

async fn get(call: Call<GetWorkspace>) -> Result<Response> {
    call.app.freshen(Depth::List).await?;
    Ok(reply::answer(&call.app.engine.view(call.id())?))
}

async fn list(call: Call<ListWorkspaces>) -> Result<Response> {
    let Call { app, query: WorkspacesQuery { repo, ticket }, .. } = call;
    let ticket = ticket.map(TicketKey::new).transpose();
    let ticket = ticket
        .map_err(|fault| RefusalCode::InvalidTicketFilter.because(fault.under("ticket").to_string()))?;
    app.freshen(Depth::List).await?;
    if repo.is_none() && ticket.is_none() {
        return Ok(reply::json(Bytes::from_owner(app.engine.board().list_json())));
    }
    Ok(reply::answer(&app.blocking(move |engine| engine.list(repo.as_deref(), ticket.as_ref())).await?))
}
