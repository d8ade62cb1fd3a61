import type { UsageQuery, UsageSessionSort } from '@grove/contracts';
import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { sessionHref } from '../history/links';
import { Ago } from '../ui/Ago';
import { baseName, formatCompact, formatCount, formatDuration, totalTokens } from '../ui/format';
import { More } from '../ui/More';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { formatCost } from './metrics';

const ROWS_PER_PAGE = 15;
const COLUMNS: { sort: UsageSessionSort; label: string; className?: string }[] = [
  { sort: 'recent', label: 'Last active', className: 'desk' },
  { sort: 'duration', label: 'Time', className: 'desk' },
  { sort: 'tool_failures', label: 'Failed calls', className: 'desk' },
  { sort: 'tokens', label: 'Tokens' },
  { sort: 'cost', label: 'Cost' },
];

export function SessionsTable({ filters }: { filters: UsageQuery }) {
  const [sort, setSort] = useState<UsageSessionSort>('cost');
  const list = useInfiniteQuery({
    queryKey: ['usage', 'sessions', filters, sort],
    queryFn: ({ pageParam: cursor, signal }) =>
      api.listUsageSessions({ query: { ...filters, sort, cursor, limit: ROWS_PER_PAGE }, signal }),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => page.next_cursor,
    placeholderData: keepPreviousData,
  });
  return (
    <Section title="Sessions">
      <Loaded query={list} what="sessions">
        {({ pages }) => {
          const rows = pages.flatMap((page) => page.rows);
          return (
            <>
              <table className="card sessions-table">
                <thead>
                  <tr>
                    <th>Session</th>
                    {COLUMNS.map((column) => (
                      <th
                        key={column.sort}
                        className={column.className}
                        aria-sort={column.sort === sort ? 'descending' : undefined}
                      >
                        <button type="button" onClick={() => setSort(column.sort)}>
                          {column.label}
                        </button>
                      </th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {rows.map((row) => (
                    <tr key={row.session_id}>
                      <td>
                        <Link href={sessionHref(row.session_id)}>
                          <div className="list-title clip">{row.title ?? row.session_id}</div>
                          <div className="muted small clip">
                            {[baseName(row.project ?? row.cwd ?? ''), ...row.models].join(' · ')}
                          </div>
                        </Link>
                      </td>
                      <td className="desk">
                        <Ago at={row.last_event_at} />
                      </td>
                      <td className="desk">{formatDuration(row.duration.active_ms)}</td>
                      <td className="desk">{formatCount(row.tool_failures)}</td>
                      <td>{formatCompact(totalTokens(row.tokens))}</td>
                      <td>{formatCost(row)}</td>
                    </tr>
                  ))}
                </tbody>
              </table>
              <More
                shown={rows.length}
                total={pages[0]?.total}
                busy={list.isFetching}
                load={list.hasNextPage ? list.fetchNextPage : undefined}
              />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}
