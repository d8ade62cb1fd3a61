//! A session for something that must have no more rights than a paired device.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use contracts::routes::{MintAuthSession, RevokeAuthSession};
use contracts::{DaemonAddress, MintedSessionView, PairRequest};
use grove_client::Client;

use crate::{Context, Result};

pub struct Device {
    context: Context,
    label: String,
    session: Mutex<Option<MintedSessionView>>,
}

impl Device {
    pub fn new(context: &Context, label: &str) -> Self {
        let context = Context { dirs: context.dirs.clone(), json: false };
        Self { context, label: label.into(), session: Mutex::new(None) }
    }

    pub fn daemon(&self) -> Result<DaemonAddress> {
        self.context.running_daemon().map_or_else(|| self.context.start_daemon(), Ok)
    }

    /// Minted on first use and never again, so that signing the device out holds.
    pub fn token(&self) -> Result<String> {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let minted = match session.take() {
            Some(minted) => minted,
            None => self
                .context
                .client()?
                .send::<MintAuthSession>(&[], &PairRequest { label: self.label.clone() })?,
        };
        Ok(session.insert(minted).token.clone())
    }

    /// Without a daemon to tell, the session is left to expire.
    pub fn sign_out(&self) {
        let session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        if let (Some(minted), Some(daemon)) = (&*session, self.context.running_daemon()) {
            let client = Client::new(&daemon.address, &minted.token);
            let revoke = client.prepare::<RevokeAuthSession>(&[&minted.session.session_id], &(), &());
            let _ = revoke.timeout(Some(Duration::from_secs(2))).send();
        }
    }
}
