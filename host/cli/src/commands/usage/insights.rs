//! Reports of waste, time and allowance.

use contracts::routes::{GetUsageCommands, GetUsageFindings, GetUsageQuotas};
use contracts::{
    BashCommandView, BillingAccountView, Positive, QuotaWindowView, UsageFindingView, UsageQuery,
};

use super::report::{Asking, Sheet, Value};
use super::with_progress;
use crate::Result;
use crate::commands::sessions::short_session_id;
use crate::format::folder_name;

const SHOWN: u64 = 20;
const MOST_FINDINGS: u32 = 500;

impl Asking<'_> {
    fn limited_to(&self, for_export: u32) -> UsageQuery {
        UsageQuery { limit: Positive::new(self.limit(SHOWN, for_export)).ok(), ..self.query.clone() }
    }

    pub fn findings(&self) -> Result<()> {
        let view = self.get::<GetUsageFindings>(&self.limited_to(MOST_FINDINGS))?;
        let row = |finding: &UsageFindingView| {
            let project = finding.evidence_filters.project.clone().unwrap_or_default();
            let session = finding.session_ids.first().cloned().unwrap_or_default();
            let values = vec![
                Value::Text(finding.title.clone()),
                Value::Text(finding.detail.clone().unwrap_or_default()),
                Value::Short(folder_name(&project).into(), project),
                Value::Short(short_session_id(&session).into(), session),
            ];
            (values, 0.0)
        };
        let sheet = Sheet {
            headings: vec!["FINDING", "DETAIL", "PROJECT", "SESSION"],
            rows: view.findings.iter().map(row).collect(),
            when_empty: "No findings.",
            is_cut_short: view.total > view.findings.len() as u64,
            ..Sheet::default()
        };
        self.print(&view, || Ok(sheet), None)
    }

    pub fn commands(&self) -> Result<()> {
        let view = self.get::<GetUsageCommands>(&self.limited_to(u32::MAX))?;
        let row = |command: &BashCommandView| {
            let counts = [command.calls, command.error_calls].map(|count| Value::Count(Some(count)));
            let times = [command.avg_ms, command.total_ms].map(Value::Millis);
            (
                [&[Value::Text(command.executable.clone())][..], &counts, &times].concat(),
                command.total_ms as f64,
            )
        };
        let sheet = Sheet {
            headings: vec!["PROGRAM", ">CALLS", ">FAILED", ">AVERAGE", ">TIME"],
            rows: view.commands.iter().map(row).collect(),
            when_empty: "No shell commands found.",
            is_cut_short: view.total_commands > Some(view.commands.len() as u64),
            ..Sheet::default()
        };
        self.print(&view, || Ok(sheet), None)
    }

    pub fn quotas(&self) -> Result<()> {
        let view = with_progress(self.client, || self.client.get::<GetUsageQuotas>(&[], &()))?;
        let sheet = Sheet {
            headings: vec!["ACCOUNT", "WINDOW", ">USED", "RESETS", "OUTLOOK"],
            rows: view.accounts.iter().flat_map(quota_rows).map(|values| (values, 0.0)).collect(),
            when_empty: "No accounts found.",
            ..Sheet::default()
        };
        self.print(&view, || Ok(sheet), None)
    }
}

fn quota_rows(account: &BillingAccountView) -> Vec<Vec<Value>> {
    let row = |window: Option<&QuotaWindowView>| {
        let local = |at| jiff::tz::TimeZone::system().to_datetime(at).strftime("%Y-%m-%d %H:%M").to_string();
        let verdict =
            window.and_then(|window| Some(window.projection.as_ref()?.verdict.as_str().replace('_', " ")));
        let cells = [
            Some(account.label.clone()),
            window.map(|window| window.label.clone()),
            window.and_then(|window| Some(format!("{:.0}%", window.used_percent?))),
            window.and_then(|window| Some(local(window.resets_at?.into()))),
            verdict.or(account.detail.clone()),
        ];
        cells.map(|cell| Value::Text(cell.unwrap_or_default())).into()
    };
    if account.windows.is_empty() {
        vec![row(None)]
    } else {
        account.windows.iter().map(Some).map(row).collect()
    }
}
