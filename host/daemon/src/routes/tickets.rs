//! Tickets, issue-ops and notifications.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use contracts::routes::{
    AttachTicket, DetachTicket, DetachTicketByLink, GetTicket, HandBackTicket, HandOverTicket,
    ListAssignedTickets, ListHandovers, ListTicketProviders, MintForwarderToken, ReportIssueOpsEvent,
    ResolveTicket, TestNotifications,
};
use contracts::{Fault, TicketProviderName};
use grove_engine::Result;

use crate::call::{Call, Routes};
use crate::reply;

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .blocking::<ListTicketProviders>(|_, call| call.app.integrations.ticket_providers(&call.query.repo))
        .blocking::<ListAssignedTickets>(|_, call| call.app.integrations.assigned_tickets(&call.query))
        .blocking::<GetTicket>(|_, call| {
            call.app.integrations.ticket(&call.query.repo, provider(call.parameter(0))?, call.parameter(1))
        })
        .blocking::<ResolveTicket>(|_, call| call.app.integrations.resolve_ticket(&call.body))
        .blocking::<AttachTicket>(|engine, call| engine.attach_ticket(call.id(), &call.body))
        .blocking::<DetachTicket>(|engine, call| {
            engine
                .detach_ticket(call.id(), &format!("{}:{}", provider(call.parameter(1))?, call.parameter(2)))
        })
        .blocking::<DetachTicketByLink>(|engine, call| {
            engine.detach_ticket(call.id(), &engine.linked_ticket(call.id(), &call.query.link)?.key())
        })
        .blocking::<HandOverTicket>(|_, call| call.app.integrations.hand_over(&call.body))
        .blocking::<HandBackTicket>(|_, call| call.app.integrations.hand_back(&call.body))
        .blocking::<ListHandovers>(|_, call| call.app.integrations.handovers())
        .blocking::<MintForwarderToken>(|_, call| call.app.integrations.mint_forwarder_token())
        .blocking::<TestNotifications>(|_, call| call.app.integrations.test_notifications())
        .custom(report_event)
}

fn provider(name: &str) -> Result<TicketProviderName> {
    Ok(name.parse().map_err(|fault: Fault| fault.under("provider"))?)
}

async fn report_event(call: Call<ReportIssueOpsEvent>) -> Result<Response> {
    let Call { app, body, caller, .. } = call;
    let integrations = app.integrations.clone();
    let outcome = app.blocking(move |_| integrations.handle_comment(&body, caller.is_some())).await?;
    Ok((StatusCode::ACCEPTED, reply::answer(&outcome)).into_response())
}
