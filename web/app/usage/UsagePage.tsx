import type { UsageQuery } from '@grove/contracts';
import { ChartColumn, X } from 'lucide-react';
import { api } from '../api/client';
import { baseName, plural } from '../ui/format';
import { Segments } from '../ui/inputs';
import { Page, Section } from '../ui/Page';
import { Empty, Loaded, Notice } from '../ui/states';
import { useUrlState } from '../ui/url-state';
import { DailyChart } from './DailyChart';
import { METRICS } from './metrics';
import { Breakdown, Findings, Quotas, Totals, useUsage } from './panels';
import { SessionsTable } from './SessionsTable';
import './usage.css';

const PERIODS = [
  { value: '7', label: '7 days' },
  { value: '30', label: '30 days' },
  { value: '90', label: '90 days' },
  { value: 'all', label: 'All' },
];
const DIMENSIONS = [
  { value: 'model', label: 'By model' },
  { value: 'project', label: 'By project' },
] as const;

function startOfPeriod(period: string): string | undefined {
  if (period === 'all') return undefined;
  const now = new Date();
  return new Date(now.getFullYear(), now.getMonth(), now.getDate() - Number(period) + 1).toISOString();
}

export default function UsagePage() {
  const [params, change] = useUrlState();
  const period = PERIODS.find(({ value }) => value === params.get('days'))?.value ?? '30';
  const metric = METRICS.find(({ value }) => value === params.get('metric')) ?? METRICS[0];
  const by = params.get('by') === 'project' ? 'project' : 'model';
  const tz = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const filters = {
    since: startOfPeriod(period),
    tz,
    model: params.get('model'),
    project: params.get('project'),
  };
  const summary = useUsage('summary', filters, api.getUsageSummary);
  return (
    <Page
      title="Usage"
      actions={
        <Segments label="Period" value={period} options={PERIODS} onChange={(days) => change({ days })} />
      }
    >
      {(filters.model || filters.project) && (
        <div className="row wrap">
          {DIMENSIONS.map(
            ({ value: name }) =>
              filters[name] && (
                <button
                  key={name}
                  type="button"
                  className="button"
                  title="Remove this filter"
                  onClick={() => change({ [name]: null })}
                >
                  Only {baseName(filters[name])} <X />
                </button>
              ),
          )}
        </div>
      )}
      <Loaded query={summary} what="usage">
        {(totals) => {
          const { unpriced_models, degraded_source_count, earliest_event_at } = totals.coverage;
          if (totals.sessions === 0) {
            const showAll = period !== 'all' && earliest_event_at && (
              <button type="button" className="button" onClick={() => change({ days: 'all' })}>
                Show all time
              </button>
            );
            return (
              <Empty icon={ChartColumn} title="No usage in this period" action={showAll}>
                Tokens, time and cost are read from Claude Code’s and Codex’s own transcripts.
              </Empty>
            );
          }
          return (
            <>
              <Totals summary={totals} />
              {!!unpriced_models?.length && (
                <Notice tone="amber">
                  Costs leave out {unpriced_models.join(', ')}, for which no price is known.
                </Notice>
              )}
              {degraded_source_count > 0 && (
                <Notice tone="amber">
                  Some transcripts in {plural(degraded_source_count, 'source')} could not be read in full.
                </Notice>
              )}
              <Section
                title="By day"
                aside={
                  <div className="row wrap">
                    <Segments
                      label="Measure"
                      value={metric.value}
                      options={METRICS}
                      onChange={(value) => change({ metric: value })}
                    />
                    <Segments
                      label="Colours"
                      value={by}
                      options={DIMENSIONS}
                      onChange={(value) => change({ by: value })}
                    />
                  </div>
                }
              >
                <Daily query={{ ...filters, metric: metric.value, dimension: by }} />
              </Section>
              <div className="breakdowns">
                {DIMENSIONS.map(({ value }) => (
                  <Breakdown
                    key={value}
                    dimension={value}
                    filters={filters}
                    metric={metric}
                    choose={(key) => change({ [value]: key })}
                  />
                ))}
              </div>
              <Quotas />
              <Findings filters={filters} />
              <SessionsTable filters={filters} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Daily({ query }: { query: UsageQuery }) {
  const series = useUsage('series', query, api.getUsageSeries);
  return (
    <div className="card padded stack">
      <Loaded query={series} what="the chart">
        {(data) => (
          <>
            <DailyChart
              series={data}
              metric={METRICS.find(({ value }) => value === data.metric) ?? METRICS[0]}
            />
            {data.truncated && <p className="muted small">The smallest groups are left out.</p>}
          </>
        )}
      </Loaded>
    </div>
  );
}
