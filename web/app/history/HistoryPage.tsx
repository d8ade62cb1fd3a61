import { useInfiniteQuery } from '@tanstack/react-query';
import { History } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { useSnapshot } from '../api/fleet';
import { Ago } from '../ui/Ago';
import { baseName, plural, spoken } from '../ui/format';
import { SearchBox } from '../ui/inputs';
import { More } from '../ui/More';
import { Page } from '../ui/Page';
import { Empty, Loaded } from '../ui/states';
import { useUrlState } from '../ui/url-state';
import { sessionHref } from './links';
import { SearchResults } from './SearchResults';
import { titleOf } from './title';

const TYPING_PAUSE_MS = 150;

export default function HistoryPage() {
  const [params, change] = useUrlState();
  const [q, repo] = [params.get('q') ?? '', params.get('repo') ?? undefined];
  const [typed, setTyped] = useState(q);
  const search = useEffectEvent((words: string) => change({ q: words }));
  useEffect(() => setTyped(q), [q]);
  useEffect(() => {
    const timer = setTimeout(() => search(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const repos = new Set(useSnapshot()?.projects.map((project) => project.repo_root));
  return (
    <Page title="History">
      <div className="row wrap toolbar">
        <SearchBox label="Search sessions" value={typed} onChange={(event) => setTyped(event.target.value)} />
        <select
          className="input fit"
          aria-label="Project"
          value={repo ?? ''}
          onChange={(event) => change({ repo: event.target.value })}
        >
          <option value="">All projects</option>
          {[...repos].map((root) => (
            <option key={root} value={root}>
              {baseName(root)}
            </option>
          ))}
        </select>
      </div>
      {q.trim() ? <SearchResults q={q} repo={repo} /> : <Sessions repo={repo} />}
    </Page>
  );
}

function Sessions({ repo }: { repo?: string }) {
  const list = useInfiniteQuery({
    queryKey: ['sessions', repo],
    queryFn: ({ pageParam: cursor, signal }) => api.listSessions({ query: { repo, cursor }, signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
  });
  return (
    <Loaded query={list} what="sessions">
      {({ pages }) => {
        const sessions = pages.flatMap((page) => page.rows);
        if (sessions.length === 0) {
          return (
            <Empty icon={History} title="No sessions yet">
              Every Claude Code and Codex conversation on this machine shows here, whether or not Grove
              started it.
            </Empty>
          );
        }
        return (
          <>
            <ul className="card list">
              {sessions.map((session) => (
                <li key={session.session_id}>
                  <Link className="list-row" href={sessionHref(session.session_id)}>
                    <div className="grow">
                      <div className="list-title clip">{titleOf(session)}</div>
                      <div className="row muted small facts">
                        <span className="clip">
                          {session.project?.repo_name ?? baseName(session.cwd ?? '')}
                        </span>
                        <span className="numeric desk">{spoken(session.adapter_kind)}</span>
                        {session.turn_count !== null && (
                          <span className="numeric">{plural(session.turn_count, 'turn')}</span>
                        )}
                        <span className="clip desk">{session.git_branch}</span>
                      </div>
                    </div>
                    {session.live && (
                      <span className="badge" data-tone="green">
                        Live
                      </span>
                    )}
                    <span className="muted small">
                      <Ago at={session.modified_at} />
                    </span>
                  </Link>
                </li>
              ))}
            </ul>
            <More
              shown={sessions.length}
              total={pages[0]?.total}
              busy={list.isFetching}
              load={list.hasNextPage ? list.fetchNextPage : undefined}
            />
          </>
        );
      }}
    </Loaded>
  );
}
