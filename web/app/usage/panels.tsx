import type { UsageDimension, UsageFindingView, UsageQuery, UsageSummaryView } from '@grove/contracts';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { sessionHref } from '../history/links';
import { Ago, formatMoment } from '../ui/Ago';
import {
  baseName,
  formatCompact,
  formatCount,
  formatDuration,
  plural,
  spoken,
  totalTokens,
  UNKNOWN,
} from '../ui/format';
import { Meter } from '../ui/inputs';
import { More } from '../ui/More';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { formatCost, type Metric } from './metrics';

const FINDINGS_PER_STEP = 5;
const EVIDENCE_LINKS = 3;
const BREAKDOWN_ROWS = 6;

/** One of the usage routes. The old answer stays in view while a new filter's is on its way. */
export function useUsage<T>(
  name: string,
  query: UsageQuery,
  read: (call: { query: UsageQuery; signal: AbortSignal }) => Promise<T>,
) {
  return useQuery({
    queryKey: ['usage', name, query],
    queryFn: ({ signal }) => read({ query, signal }),
    placeholderData: keepPreviousData,
  });
}

export function Totals({ summary }: { summary: UsageSummaryView }) {
  const { tokens, tools } = summary;
  const tiles = [
    ['Cost', formatCost(summary), 'Estimated at list prices'],
    ['Tokens', formatCompact(totalTokens(tokens)), `${formatCompact(tokens.output)} of output`],
    ['Sessions', formatCount(summary.sessions), plural(summary.turns, 'turn')],
    ['Time at work', formatDuration(summary.duration.active_ms), plural(tools.calls, 'tool call')],
  ];
  return (
    <dl className="tiles">
      {tiles.map(([name, figure, note]) => (
        <div key={name} className="card padded">
          <dt className="muted small">{name}</dt>
          <dd className="tile-figure">{figure}</dd>
          <dd className="muted small">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Breakdown(props: {
  dimension: UsageDimension;
  filters: UsageQuery;
  metric: Metric;
  choose: (key: string) => void;
}) {
  const { dimension, filters, metric, choose } = props;
  const [all, setAll] = useState(false);
  const breakdown = useUsage('breakdown', { ...filters, dimension }, api.getUsageBreakdown);
  return (
    <Section title={`By ${dimension}`}>
      <Loaded query={breakdown} what="totals">
        {({ rows, truncated }) => {
          const ranked = rows
            .map((row) => ({ row, value: metric.of(row) }))
            .sort((a, b) => (b.value ?? 0) - (a.value ?? 0));
          const shown = ranked.slice(0, all ? undefined : BREAKDOWN_ROWS);
          return (
            <div className="card padded stack breakdown">
              {shown.map(({ row, value }) => (
                <button
                  key={row.key}
                  type="button"
                  title={`Show only ${row.key}`}
                  onClick={() => choose(row.key)}
                >
                  <span className="clip">{dimension === 'project' ? baseName(row.label) : row.label}</span>
                  <span className="numeric">
                    {metric.value === 'cost'
                      ? formatCost(row)
                      : value === null
                        ? UNKNOWN
                        : metric.format(value)}
                  </span>
                  <Meter share={(value ?? 0) / (ranked[0]?.value ?? 1)} />
                </button>
              ))}
              <More
                shown={shown.length}
                total={truncated ? undefined : rows.length}
                load={shown.length < rows.length ? () => setAll(true) : undefined}
              />
              {all && truncated && <p className="muted small">Smaller ones are left out.</p>}
            </div>
          );
        }}
      </Loaded>
    </Section>
  );
}

export function Findings({ filters }: { filters: UsageQuery }) {
  const [limit, setLimit] = useState(FINDINGS_PER_STEP);
  const found = useUsage('findings', { ...filters, limit }, api.getUsageFindings);
  return (
    <Section title="Findings">
      <Loaded query={found} what="findings">
        {({ findings, total }) =>
          findings.length === 0 ? (
            <p className="card padded muted">Nothing in this period looks wasteful.</p>
          ) : (
            <>
              <ul className="card list">
                {findings.map((finding) => (
                  <Finding
                    key={[finding.title, finding.subject, finding.session_ids[0]].join()}
                    finding={finding}
                  />
                ))}
              </ul>
              <More
                shown={findings.length}
                total={total}
                load={
                  total > limit && findings.length === limit
                    ? () => setLimit(limit + 4 * FINDINGS_PER_STEP)
                    : undefined
                }
              />
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

function Finding({ finding }: { finding: UsageFindingView }) {
  const {
    title,
    detail,
    session_ids,
    last_seen_at,
    evidence_filters: { project, provider },
  } = finding;
  const scope = [project && baseName(project), provider && spoken(provider)].filter(Boolean).join(', ');
  const [all, setAll] = useState(false);
  const shown = session_ids.slice(0, all ? undefined : EVIDENCE_LINKS);
  return (
    <li className="list-row">
      <div className="grow snippet">
        <div>
          <span className="list-title">{title}</span>{' '}
          {finding.kind !== 'concentration' && <span className="muted small">{scope}</span>}
        </div>
        <p className="muted">{detail}</p>
        <div className="row wrap muted small facts">
          {shown.length > 0 && 'Evidence:'}
          {shown.map((id) => (
            <Link key={id} className="link mono" href={sessionHref(id)}>
              {id.slice(-8)}
            </Link>
          ))}
          {shown.length < session_ids.length && (
            <button type="button" className="link" onClick={() => setAll(true)}>
              {session_ids.length - shown.length} more
            </button>
          )}
          <Ago at={last_seen_at} />
        </div>
      </div>
    </li>
  );
}

/** Absent unless an agent's transcripts report limits. */
export function Quotas() {
  const { data } = useQuery({ queryKey: ['usage', 'quotas'], queryFn: () => api.getUsageQuotas() });
  const windows = data?.accounts.flatMap((account) =>
    account.windows.map((window) => ({ ...window, name: `${account.label}, ${window.label}` })),
  );
  if (!windows?.length) return null;
  return (
    <Section title="Rate limits">
      <div className="card padded stack breakdown">
        {windows.map(({ name, used_percent, resets_at, observed_at }) => (
          <div key={name}>
            <span>
              {name}{' '}
              <span className="muted small">
                {observed_at && (
                  <>
                    seen <Ago at={observed_at} />
                  </>
                )}
                {resets_at && `, resets ${formatMoment(resets_at)}`}
              </span>
            </span>
            <span className="numeric">
              {used_percent === null ? UNKNOWN : `${Math.round(used_percent)}% used`}
            </span>
            <Meter share={(used_percent ?? 0) / 100} />
          </div>
        ))}
      </div>
    </Section>
  );
}
