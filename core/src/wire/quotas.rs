//! Rate limits, as far as agents report them.

use grove_contracts_derive::wire;

use crate::{AgentKind, MoneyView, Timestamp, UsageCoverage};

#[wire]
pub enum QuotaStatus {
    Ok,
    Stale,
    Unsupported,
    AuthExpired,
    RateLimited,
    Unreachable,
}

#[wire]
pub struct UsageQuotasView {
    pub accounts: Vec<BillingAccountView>,
    pub coverage: UsageCoverage,
}

#[wire]
pub enum BillingMode {
    Subscription,
    ApiKey,
    Unknown,
}

#[wire]
pub struct SubscriptionView {
    pub plan: Option<String>,
    pub label: Option<String>,
    pub detail: Option<String>,
}

#[wire]
pub struct BillingAccountView {
    pub account_id: String,
    pub provider: AgentKind,
    pub label: String,
    pub billing_mode: BillingMode,
    pub subscription: Option<SubscriptionView>,
    pub status: QuotaStatus,
    pub detail: Option<String>,
    pub windows: Vec<QuotaWindowView>,
    pub spend: Option<MoneyView>,
    pub observed_at: Option<Timestamp>,
    pub stale_seconds: Option<u64>,
    pub last_error: Option<QuotaStatus>,
    pub retry_after: Option<Timestamp>,
}

#[wire]
pub enum QuotaScope {
    Session,
    Weekly,
    Model,
    Surface,
    Other,
}

#[wire]
pub enum QuotaEvidence {
    ProviderEndpoint,
    Statusline,
    Rollout,
    Unknown,
}

#[wire]
pub struct QuotaWindowView {
    pub scope: QuotaScope,
    pub label: String,
    pub window_seconds: Option<u64>,
    pub used_percent: Option<f64>,
    pub remaining_percent: Option<f64>,
    pub resets_at: Option<Timestamp>,
    pub limit: Option<f64>,
    pub used: Option<f64>,
    pub unit: Option<String>,
    pub observed_at: Option<Timestamp>,
    pub evidence: QuotaEvidence,
    pub projection: Option<QuotaProjectionView>,
}

#[wire]
pub enum QuotaVerdict {
    OnTrack,
    Tight,
    Over,
    Unknown,
}

#[wire]
pub struct QuotaProjectionView {
    pub elapsed_percent: Option<f64>,
    pub resolved_window_seconds: Option<u64>,
    pub burn_rate: Option<f64>,
    pub projected_percent: Option<f64>,
    pub verdict: QuotaVerdict,
    pub exhausts_at: Option<Timestamp>,
    pub tokens_used: Option<u64>,
    pub tokens_available_estimate: Option<u64>,
}
