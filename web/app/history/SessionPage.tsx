import type { SessionSummaryView, SessionTurnView } from '@grove/contracts';
import { useInfiniteQuery, useQuery } from '@tanstack/react-query';
import { MessagesSquare, Play, SquareArrowOutUpRight } from 'lucide-react';
import { useMemo } from 'react';
import { Link, useSearchParams } from 'wouter';
import { api } from '../api/client';
import { useRow } from '../api/fleet';
import { hrefOf } from '../fleet/standing';
import { openCreate } from '../shell/overlays';
import { TURNS_PER_PAGE } from '../transcript/follow';
import { Transcript } from '../transcript/Transcript';
import { Ago } from '../ui/Ago';
import { DetailHead } from '../ui/DetailHead';
import { baseName, plural, spoken } from '../ui/format';
import { Empty, Loaded } from '../ui/states';
import { sessionHref, turnIndexIn } from './links';
import { titleOf } from './title';

export default function SessionPage({ id }: { id: string }) {
  const found = useQuery({
    queryKey: ['session', id],
    queryFn: () => api.getSession({ params: { session_id: id } }),
  });
  const focus = turnIndexIn(useSearchParams()[0]);
  const session = found.data;
  const facts = session && (
    <>
      <span className="clip">{session.project?.repo_name ?? baseName(session.cwd ?? '')}</span>
      <span className="numeric desk">{spoken(session.adapter_kind)}</span>
      {session.turn_count !== null && <span className="numeric">{plural(session.turn_count, 'turn')}</span>}
      <Ago at={session.modified_at} />
    </>
  );
  return (
    <div className="detail">
      <DetailHead
        title={session ? titleOf(session) : 'Session'}
        back={{ href: '/history', label: 'Back to history' }}
        facts={facts}
      >
        {session && <Continue session={session} />}
      </DetailHead>
      <div className="pane">
        <Loaded query={found} what="the session">
          {(data) => <Turns key={focus} session={data} focus={focus} />}
        </Loaded>
      </div>
    </div>
  );
}

function Continue({ session }: { session: SessionSummaryView }) {
  const row = useRow(session.workspace_id ?? '');
  if (row) {
    return (
      <Link className="button" href={hrefOf(row)} aria-label="Open its workspace">
        <SquareArrowOutUpRight />
        <span className="desk">Open its workspace</span>
      </Link>
    );
  }
  const resume = { sessionId: session.session_id, kind: session.adapter_kind, title: titleOf(session) };
  return (
    <button
      type="button"
      className="button primary"
      aria-label="Resume in a new workspace"
      onClick={() => openCreate({ cwd: session.project?.repo_root, resume })}
    >
      <Play /> <span className="desk">Resume in a new workspace</span>
    </button>
  );
}

/** A run of turns that grows both ways, so that a link to an early turn does not load all after it. */
function Turns({
  session: { session_id, adapter_kind: kind, cwd },
  focus,
}: {
  session: SessionSummaryView;
  focus?: number;
}) {
  const list = useInfiniteQuery({
    queryKey: ['turns', session_id, focus],
    queryFn: ({ pageParam: before_turn, signal }) =>
      api.getTurns({
        params: { session_id },
        query: { kind, cwd: cwd ?? '', last: TURNS_PER_PAGE, before_turn },
        signal,
      }),
    initialPageParam: focus === undefined ? undefined : focus + TURNS_PER_PAGE,
    getPreviousPageParam: (page) => page.first_turn_index || undefined,
    getNextPageParam({ first_turn_index, turns, total_turns }) {
      const end = first_turn_index + turns.length;
      return end < total_turns ? end + TURNS_PER_PAGE : undefined;
    },
    staleTime: Infinity,
    gcTime: 0,
  });
  const { data, isFetching, error, hasPreviousPage, hasNextPage, fetchPreviousPage, fetchNextPage } = list;
  const firstTurn = data?.pages[0]?.first_turn_index ?? 0;
  const turns = useMemo(() => {
    const all: SessionTurnView[] = [];
    // The last page reaches back into the one before it when fewer than a page of turns is left.
    for (const page of data?.pages ?? [])
      all.splice(page.first_turn_index - firstTurn, Infinity, ...page.turns);
    return all;
  }, [data, firstTurn]);
  const whenIdle = (load: () => void) => () => isFetching || error || load();
  return (
    <Loaded query={list} what="turns">
      {() =>
        turns.length === 0 ? (
          <Empty icon={MessagesSquare} title="This session has no turns" />
        ) : (
          <Transcript
            turns={turns}
            firstTurn={firstTurn}
            focusTurn={focus}
            loadEarlier={
              hasPreviousPage ? whenIdle(() => fetchPreviousPage({ cancelRefetch: false })) : undefined
            }
            loadLater={hasNextPage ? whenIdle(() => fetchNextPage({ cancelRefetch: false })) : undefined}
            turnHref={(turn) => sessionHref(session_id, turn)}
            subagentHref={sessionHref}
          />
        )
      }
    </Loaded>
  );
}
