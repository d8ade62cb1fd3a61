//! Pairing and signed-in devices.

use contracts::routes::{
    ApprovePairing, DenyPairing, GetOwnAuthSession, ListAuthSessions, ListPairings, MintAuthSession,
    PollPairing, RevokeAuthSession, Route, StartPairing,
};
use contracts::{Fault, RefusalCode, Uuid};
use grove_engine::{Caller, Result};

use crate::call::{Call, Routes};

pub(super) fn mount(routes: Routes) -> Routes {
    routes
        .blocking::<StartPairing>(|engine, call| engine.start_pairing(call.body.checked_label()?))
        .blocking::<PollPairing>(|engine, call| engine.poll_pairing(&uuid(call)?))
        .blocking::<ApprovePairing>(|engine, call| engine.resolve_pairing(&uuid(call)?, true))
        .blocking::<DenyPairing>(|engine, call| engine.resolve_pairing(&uuid(call)?, false))
        .blocking::<ListPairings>(|engine, call| engine.pairings(matches!(call.caller, Some(Caller::Local))))
        .blocking::<ListAuthSessions>(|engine, _| engine.auth().sessions())
        .blocking::<MintAuthSession>(|engine, call| engine.mint_session(call.body.checked_label()?))
        .blocking::<RevokeAuthSession>(|engine, call| engine.revoke_session(&uuid(call)?))
        .instant::<GetOwnAuthSession>(|_, call| match &call.caller {
            Some(Caller::Device(session)) => Ok(session.clone()),
            _ => Err(RefusalCode::SessionNotFound.because("the local credential belongs to no session")),
        })
}

fn uuid<R: Route>(call: &Call<R>) -> Result<Uuid> {
    Ok(call.id().parse().map_err(|fault: Fault| fault.under("path"))?)
}
