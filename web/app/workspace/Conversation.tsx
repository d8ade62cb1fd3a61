import type { WorkspaceActivityView } from '@grove/contracts';
import { MessagesSquare } from 'lucide-react';
import { useCallback } from 'react';
import { Link } from 'wouter';
import { Request } from '../fleet/Request';
import { hrefOf, standingOf } from '../fleet/standing';
import { sessionHref } from '../history/links';
import { useFollowedTurns } from '../transcript/follow';
import { Transcript } from '../transcript/Transcript';
import { Empty, Failure, Loading, Notice } from '../ui/states';
import { Composer } from './Composer';
import { SetupProgress } from './SetupProgress';

export function Conversation({ row }: { row: WorkspaceActivityView }) {
  const sessionId = row.sessions[0]?.session.session_id;
  const { group, tone } = standingOf(row);
  let body = <NothingSaid row={row} />;
  if (row.state.status === 'provisioning')
    body = (
      <div className="page">
        <SetupProgress id={row.state.id} />
      </div>
    );
  else if (sessionId) body = <FollowedTranscript key={sessionId} row={row} sessionId={sessionId} />;
  return (
    <>
      <div className="pane">{body}</div>
      <div className="dock">
        {group === 'stuck' && (
          <section className="card padded stack attention" data-tone={tone} aria-label="The agent needs you">
            <Request row={row} />
          </section>
        )}
        <Composer row={row} />
      </div>
    </>
  );
}

export function SubagentThread({ row, thread }: { row: WorkspaceActivityView; thread: string }) {
  return (
    <>
      <Notice>
        This is a sub-agent’s conversation.{' '}
        <Link className="link" href={hrefOf(row)}>
          Back to the main one
        </Link>
      </Notice>
      <FollowedTranscript row={row} sessionId={thread} />
    </>
  );
}

function FollowedTranscript({ row, sessionId }: { row: WorkspaceActivityView; sessionId: string }) {
  const { id } = row.state;
  const { held, error, unwritten, refresh, loadEarlier } = useFollowedTurns(row, sessionId);
  const subagentHref = useCallback((thread: string) => `/w/${id}/agents/${encodeURIComponent(thread)}`, [id]);
  if (unwritten || held?.turns.length === 0) return <NothingSaid row={row} />;
  return (
    <>
      {error !== undefined && <Failure error={error} retry={refresh} />}
      {held ? (
        <Transcript
          turns={held.turns}
          firstTurn={held.first_turn_index}
          loadEarlier={loadEarlier}
          turnHref={(turn) => sessionHref(sessionId, turn)}
          subagentHref={subagentHref}
        />
      ) : (
        error === undefined && <Loading what="the conversation" />
      )}
    </>
  );
}

function NothingSaid({ row }: { row: WorkspaceActivityView }) {
  return (
    <Empty
      icon={MessagesSquare}
      title="No conversation yet"
      action={
        <Link className="button" href={`${hrefOf(row)}/screen`}>
          See its screen
        </Link>
      }
    >
      It shows here as soon as the agent writes one. Only Claude Code and Codex do.
    </Empty>
  );
}
