//! Tokens, time and cost. Null means "not reported", never 0.

use grove_contracts_derive::wire;

use crate::{AgentKind, Day, Positive, Timestamp};

#[wire]
#[derive(Default)]
pub enum UsageMetric {
    #[default]
    Tokens,
    ActiveMinutes,
    Sessions,
    ToolCalls,
    Cost,
}

#[wire]
pub enum UsageDimension {
    Provider,
    Account,
    Project,
    Model,
    Tool,
    TokenClass,
    Workspace,
    Ticket,
    /// In the zone `tz`. Rows run from oldest to newest, and are not capped.
    Day,
    /// Likewise.
    Month,
}

#[wire]
#[derive(Default)]
pub enum UsageSessionSort {
    #[default]
    Recent,
    Tokens,
    Cost,
    Duration,
    ToolFailures,
}

#[wire]
pub enum ParserHealth {
    Ok,
    Degraded,
    Unreadable,
}

#[wire]
pub struct UsageFilters {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    #[serde(default = "utc")]
    pub tz: String,
    pub provider: Option<AgentKind>,
    pub account: Option<String>,
    pub project: Option<String>,
    pub model: Option<String>,
    pub day: Option<Day>,
}

fn utc() -> String {
    "UTC".into()
}

/// The filters that every usage route takes, and the few keys that only some read.
#[wire]
#[derive(Default)]
pub struct UsageQuery {
    /// Inclusive. RFC 3339, a date or epoch seconds.
    #[serde(default)]
    pub since: Option<String>,
    /// Exclusive, in the same forms.
    #[serde(default)]
    pub until: Option<String>,
    /// The IANA zone in which days are cut. UTC unless given.
    #[serde(default)]
    pub tz: Option<String>,
    #[serde(default)]
    pub provider: Option<AgentKind>,
    #[serde(default)]
    pub account: Option<String>,
    /// A repo root or a working directory.
    #[serde(default)]
    pub project: Option<String>,
    #[serde(default)]
    pub model: Option<String>,
    /// Overrides `since` and `until`.
    #[serde(default)]
    pub day: Option<Day>,
    /// For activity and series.
    #[serde(default)]
    pub metric: Option<UsageMetric>,
    /// Required for breakdowns and series.
    #[serde(default)]
    pub dimension: Option<UsageDimension>,
    /// For sessions.
    #[serde(default)]
    pub sort: Option<UsageSessionSort>,
    /// For sessions.
    #[serde(default)]
    pub cursor: Option<String>,
    /// For sessions, findings, breakdowns, series and commands.
    #[serde(default)]
    pub limit: Option<Positive>,
}

#[wire]
#[derive(Default)]
pub struct UsageRefreshBody {
    /// Read every transcript again.
    #[serde(default)]
    pub force: bool,
}

#[wire]
#[derive(Default)]
pub struct TokenClassesView {
    pub fresh_input: Option<u64>,
    pub cache_read: Option<u64>,
    pub cache_creation: Option<u64>,
    /// Part of `output`.
    pub reasoning: Option<u64>,
    pub output: Option<u64>,
    pub provider_total: Option<u64>,
}

#[wire]
pub enum DurationConfidence {
    Measured,
    Derived,
    Unknown,
}

#[wire]
pub struct DurationView {
    /// The union of all work intervals.
    pub active_ms: Option<u64>,
    /// Their sum.
    pub execution_ms: Option<u64>,
    pub generation_ms: Option<u64>,
    pub tool_ms: Option<u64>,
    pub elapsed_span_ms: Option<u64>,
    pub confidence: DurationConfidence,
}

#[wire]
#[derive(Default)]
pub struct GenerationLatencyView {
    pub avg_ms: Option<u64>,
    pub calls: u64,
}

#[wire]
pub enum MoneyProvenance {
    Actual,
    ProviderReported,
    Estimated,
    Unknown,
}

#[wire]
pub struct MoneyView {
    /// A decimal number.
    pub amount: String,
    pub currency: String,
    pub provenance: MoneyProvenance,
}

#[wire]
pub struct UsageSourceView {
    pub source_id: String,
    pub provider: AgentKind,
    pub label: String,
    pub health: ParserHealth,
    pub detail: Option<String>,
    pub session_count: u64,
    pub last_indexed_at: Option<Timestamp>,
}

#[wire]
pub struct UsageCoverage {
    pub sources: Vec<UsageSourceView>,
    pub degraded_source_count: u64,
    pub earliest_event_at: Option<Timestamp>,
    pub latest_event_at: Option<Timestamp>,
    pub last_refresh_at: Option<Timestamp>,
    pub cost_available: bool,
    pub quota_available: bool,
    /// Models in this answer that have no price. A `cost` that would include one is null.
    #[serde(default)]
    pub unpriced_models: Option<Vec<String>>,
    /// Where the built-in prices come from, and when.
    #[serde(default)]
    pub price_source: Option<String>,
}

/// How far the indexing now under way has come. Both are 0 when there is none.
#[wire]
pub struct UsageProgressView {
    pub done_bytes: u64,
    pub total_bytes: u64,
}

#[wire]
pub struct ToolTotalsView {
    pub calls: u64,
    pub failures: u64,
    pub distinct_tools: u64,
}

#[wire]
pub struct UsageSummaryView {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub tz: String,
    pub sessions: u64,
    pub turns: u64,
    pub tokens: TokenClassesView,
    pub duration: DurationView,
    pub tools: ToolTotalsView,
    pub files_changed: u64,
    pub cost: Option<MoneyView>,
    /// Where `cost` is null: the part of it that has a price.
    #[serde(default)]
    pub priced_cost: Option<MoneyView>,
    pub accounts: u64,
    pub projects: u64,
    pub coverage: UsageCoverage,
}

#[wire]
pub struct UsageBucketView {
    pub day: Day,
    pub value: f64,
    pub sessions: u64,
}

#[wire]
pub struct UsageActivityView {
    pub metric: UsageMetric,
    pub tz: String,
    pub buckets: Vec<UsageBucketView>,
    pub total: f64,
    pub max_value: f64,
    pub coverage: UsageCoverage,
}

#[wire]
pub struct UsageSessionPageView {
    pub rows: Vec<UsageSessionRowView>,
    pub next_cursor: Option<String>,
    pub sort: UsageSessionSort,
    /// Sessions on all pages.
    #[serde(default)]
    pub total: Option<u64>,
    pub coverage: UsageCoverage,
}

#[wire]
pub struct UsageSessionRowView {
    pub session_id: String,
    pub provider: AgentKind,
    pub cwd: Option<String>,
    pub project: Option<String>,
    pub account_id: Option<String>,
    pub account_label: Option<String>,
    pub source_id: Option<String>,
    pub models: Vec<String>,
    pub started_at: Option<Timestamp>,
    pub last_event_at: Option<Timestamp>,
    pub duration: DurationView,
    pub turns: u64,
    pub tool_calls: u64,
    pub tool_failures: u64,
    pub files_changed: u64,
    pub tokens: TokenClassesView,
    /// Part of `tokens`.
    pub subagent_tokens: Option<TokenClassesView>,
    pub cost: Option<MoneyView>,
    pub parser_health: ParserHealth,
    pub parser_detail: Option<String>,
    /// Where `cost` is null: the part of it that has a price.
    #[serde(default)]
    pub priced_cost: Option<MoneyView>,
    #[serde(default)]
    pub title: Option<String>,
}

#[wire]
pub struct UsageBreakdownRowView {
    pub key: String,
    pub label: String,
    pub sessions: u64,
    pub tokens: TokenClassesView,
    pub active_ms: Option<u64>,
    pub tool_calls: u64,
    pub tool_failures: u64,
    pub cost: Option<MoneyView>,
    pub latency: GenerationLatencyView,
    /// Where `cost` is null: the part of it that has a price.
    #[serde(default)]
    pub priced_cost: Option<MoneyView>,
}

#[wire]
pub struct UsageBreakdownView {
    pub dimension: UsageDimension,
    pub rows: Vec<UsageBreakdownRowView>,
    pub truncated: bool,
    pub coverage: UsageCoverage,
}

#[wire]
pub struct UsagePointView {
    pub day: Day,
    pub value: Option<f64>,
}

#[wire]
pub struct UsageGroupView {
    pub key: String,
    pub label: String,
    pub total: Option<f64>,
    /// One for each day.
    pub points: Vec<UsagePointView>,
}

#[wire]
pub struct UsageSeriesView {
    pub metric: UsageMetric,
    pub dimension: UsageDimension,
    pub tz: String,
    /// Ascending, without gaps.
    pub days: Vec<Day>,
    pub groups: Vec<UsageGroupView>,
    pub truncated: bool,
    pub coverage: UsageCoverage,
}

#[wire]
pub struct UsageFindingsView {
    pub findings: Vec<UsageFindingView>,
    /// Before the limit.
    pub total: u64,
    pub coverage: UsageCoverage,
}

#[wire]
pub enum FindingKind {
    RecurringToolFailure,
    RetryLoop,
    EditChurn,
    SlowOperation,
    TokenStructure,
    Concentration,
}

#[wire]
pub struct UsageFindingView {
    pub kind: FindingKind,
    pub title: String,
    pub detail: Option<String>,
    pub count: u64,
    /// From 0 to 1.
    pub impact: f64,
    /// From 0 to 1.
    pub confidence: f64,
    pub first_seen_at: Option<Timestamp>,
    pub last_seen_at: Option<Timestamp>,
    /// Reproduces the finding on the sessions route.
    pub evidence_filters: UsageFilters,
    pub session_ids: Vec<String>,
    pub subject: Option<String>,
}

#[wire]
pub struct BashCommandView {
    pub executable: String,
    pub calls: u64,
    pub total_ms: u64,
    pub avg_ms: u64,
    pub censored_calls: u64,
    pub error_calls: u64,
    pub error_reportable_calls: u64,
    pub background_calls: u64,
}

#[wire]
pub struct UsageBashInsightView {
    pub commands: Vec<BashCommandView>,
    pub unattributed_calls: u64,
    pub unattributed_ms: u64,
    pub total_calls: u64,
    pub total_ms: u64,
    /// Programs before the limit.
    #[serde(default)]
    pub total_commands: Option<u64>,
}

#[wire]
pub struct UsageRefreshView {
    pub indexed_sources: u64,
    pub changed_sources: u64,
    pub quota_accounts: u64,
    pub quota_failures: u64,
    pub duration_ms: u64,
    pub coalesced: bool,
    pub coverage: UsageCoverage,
}
