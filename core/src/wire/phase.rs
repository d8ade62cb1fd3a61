//! How far an agent says that it has come.

use grove_contracts_derive::wire;

use crate::{Note, Timestamp};

#[wire]
pub enum TaskPhase {
    Scoping,
    Planning,
    Implementing,
    Verifying,
    Delivering,
    Done,
}

#[wire(strict)]
pub struct SetPhaseRequest {
    pub phase: TaskPhase,
    #[serde(default)]
    pub note: Option<Note>,
    #[serde(default)]
    pub blocked: bool,
    /// Sets the phase of this attached ticket (`provider:id`) alone.
    #[serde(default)]
    pub ticket: Option<String>,
}

#[wire]
pub struct PhaseView {
    pub phase: TaskPhase,
    pub note: Option<String>,
    pub blocked: bool,
    pub updated_at: Timestamp,
    pub index: u64,
    pub total: u64,
    pub tickets: Vec<TicketPhaseView>,
}

#[wire]
pub struct TicketPhaseView {
    pub ticket: crate::TicketKey,
    pub phase: TaskPhase,
    pub note: Option<String>,
    pub blocked: bool,
    pub index: u64,
}
