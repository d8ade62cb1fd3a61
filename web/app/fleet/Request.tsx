import type { PermissionAnswerRequest, PermissionRequestView, WorkspaceActivityView } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { sentence } from '../ui/format';
import { Failure } from '../ui/states';
import { Questions } from './Questions';
import { singleClick } from './single-click';
import { activityOf, hrefOf } from './standing';

/** What a stuck agent wants, with the means to answer where there are any. */
export function Request({ row }: { row: WorkspaceActivityView }) {
  const { id, error_detail } = row.state;
  const activity = activityOf(row);
  const sessionId = row.sessions[0]?.session.session_id;
  const group = activity?.questions[0]?.group_id;
  if (activity && sessionId && group) {
    const questions = activity.questions.filter((question) => question.group_id === group);
    return <Questions key={group} id={id} sessionId={sessionId} group={group} questions={questions} />;
  }
  if (activity?.permission) {
    return <Permission key={activity.permission.request_id} id={id} request={activity.permission} />;
  }
  const reason =
    error_detail ?? activity?.error_detail ?? activity?.evidence?.reason ?? 'No reason was reported';
  return (
    <>
      <p className="request-text">{sentence(reason)}</p>
      <div className="row request-actions">
        {row.state.status === 'offline' ? (
          <Link className="button" href={`${hrefOf(row)}/screen`}>
            See its last screen
          </Link>
        ) : (
          row.pane_target && (
            <Link className="button" href={`${hrefOf(row)}/terminal`}>
              Open the terminal
            </Link>
          )
        )}
      </div>
    </>
  );
}

function Permission({ id, request }: { id: string; request: PermissionRequestView }) {
  const [instead, setInstead] = useState('');
  const answer = useMutation({
    mutationFn: (reply: Omit<PermissionAnswerRequest, 'request_id'>) =>
      api.answerPermission({ params: { id }, body: { request_id: request.request_id, ...reply } }),
  });
  const busy = answer.isPending || answer.isSuccess;
  const deny = () => answer.mutate({ allow: false, message: instead.trim() || null });
  return (
    <>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre className="command request-text" tabIndex={0}>
        <span className="muted">{request.tool} </span>
        {request.summary}
      </pre>
      {answer.error && <Failure error={answer.error} />}
      <div className="row wrap request-actions">
        <button
          type="button"
          className="button primary"
          disabled={busy}
          onClick={singleClick(() => answer.mutate({ allow: true }))}
        >
          Allow
        </button>
        <button type="button" className="button" disabled={busy} onClick={singleClick(deny)}>
          Deny
        </button>
        <input
          className="input grow"
          aria-label="Deny, and say what to do instead"
          placeholder="Or say what to do instead"
          enterKeyHint="send"
          value={instead}
          disabled={busy}
          onChange={(event) => setInstead(event.target.value)}
          onKeyDown={(event) =>
            event.key === 'Enter' && !event.nativeEvent.isComposing && instead.trim() && deny()
          }
        />
      </div>
    </>
  );
}
