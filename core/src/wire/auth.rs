//! Pairing a device, and the auth sessions that result.

use grove_contracts_derive::wire;

use crate::{Refusal, RefusalCode, Timestamp, Uuid};

#[wire(strict)]
pub struct PairRequest {
    /// How the device is shown to the person who approves it.
    pub label: String,
}

impl PairRequest {
    const LONGEST_LABEL: usize = 128;

    pub fn checked_label(&self) -> Result<&str, Refusal> {
        let label = self.label.trim();
        let rule = format!("label: must have 1 to {} characters", Self::LONGEST_LABEL);
        let fits = (1..=Self::LONGEST_LABEL).contains(&label.chars().count());
        fits.then_some(label).ok_or_else(|| RefusalCode::InvalidLabel.because(rule))
    }
}

#[wire]
pub enum ChallengeState {
    Pending,
    Approved,
    Denied,
    Consumed,
    Expired,
}

#[wire]
pub struct PairingChallengeView {
    /// Polling with the id from `POST /auth/pair` collects the token. `GET /auth/pending` shows
    /// other devices a stand-in, good only for denying.
    pub challenge_id: Uuid,
    pub label: String,
    /// For a person to compare on both screens.
    pub code: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub state: ChallengeState,
}

#[wire]
pub struct PairResultView {
    pub challenge_id: Uuid,
    pub state: ChallengeState,
    /// Sent once, on the first poll after approval.
    pub token: Option<String>,
    pub expires_at: Option<Timestamp>,
}

/// A signed-in device.
#[wire]
pub struct SessionView {
    pub session_id: Uuid,
    pub label: String,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    pub last_seen_at: Timestamp,
    pub revoked: bool,
}

/// A session made without pairing, for a caller that holds the local credential.
#[wire]
pub struct MintedSessionView {
    pub session: SessionView,
    pub token: String,
}
