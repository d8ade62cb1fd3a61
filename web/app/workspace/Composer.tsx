import type { MessageBody, WorkspaceActivityView } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Check, Clock, Square } from 'lucide-react';
import { type KeyboardEvent, useState } from 'react';
import { api } from '../api/client';
import { useWorkspaceQuery } from '../api/queries';
import { hasCode } from '../api/refusal';
import { activityOf } from '../fleet/standing';
import { Failure, Spinner } from '../ui/states';
import { toastFailure } from '../ui/toasts';

/** A half-written message outlives a look at another tab, and a reload. */
function useDraft(id: string): [string, (text: string) => void] {
  const key = `grove.draft.${id}`;
  const [draft, setDraft] = useState(() => sessionStorage.getItem(key) ?? '');
  const keep = (text: string) => {
    setDraft(text);
    if (text) sessionStorage.setItem(key, text);
    else sessionStorage.removeItem(key);
  };
  return [draft, keep];
}

export function Composer({ row }: { row: WorkspaceActivityView }) {
  const { id, status, agent_name } = row.state;
  const state = activityOf(row)?.state;
  const [draft, setDraft] = useDraft(id);
  const send = useMutation({
    mutationFn: (body: MessageBody) => api.sendMessage({ params: { id }, body }),
    onSuccess: () => setDraft(''),
  });
  const interrupt = useMutation({
    mutationFn: () => api.interrupt({ params: { id } }),
    onError: toastFailure,
  });

  const holds = state === 'blocked' || state === 'starting' || status === 'provisioning';
  const ready = draft.trim() !== '' && !send.isPending;
  const submit = (hold = holds) => ready && send.mutate({ text: draft, hold });
  const onKeyDown = (event: KeyboardEvent) => {
    // A touch keyboard has no Shift+Enter, so there Enter is the only way to break a line.
    const breaksLine =
      event.shiftKey || event.nativeEvent.isComposing || matchMedia('(pointer: coarse)').matches;
    if (event.key !== 'Enter' || breaksLine) return;
    event.preventDefault();
    submit();
  };

  return (
    <>
      {row.queue && <Queue id={id} />}
      {send.error && <Failure error={send.error} />}
      <div className="composer">
        <textarea
          rows={1}
          aria-label="Message"
          placeholder={holds ? 'Leave a message for later' : `Message ${agent_name}`}
          value={draft}
          readOnly={send.isPending}
          onChange={(event) => {
            setDraft(event.target.value);
            send.reset();
          }}
          onKeyDown={onKeyDown}
        />
        {state === 'working' && (
          <button
            type="button"
            className="button"
            aria-label="Interrupt"
            disabled={interrupt.isPending}
            onClick={() => interrupt.mutate()}
          >
            <Square /> <span className="desk">Interrupt</span>
          </button>
        )}
        <button
          type="button"
          className="button primary icon"
          aria-label={holds ? 'Hold' : 'Send'}
          disabled={!ready}
          onClick={() => submit()}
        >
          {send.isPending ? <Spinner /> : holds ? <Clock /> : <ArrowUp />}
        </button>
      </div>
      <p className="row muted small delivery" role="status">
        {send.isPending && 'Sending…'}
        {send.isSuccess && !send.variables.hold && (
          <>
            <Check /> Sent. The agent took it.
          </>
        )}
        {send.isSuccess && send.variables.hold && row.queue && (
          <>
            <Clock /> Held until the agent can take it.
          </>
        )}
        {send.isError &&
          (hasCode(send.error, 'delivery_unconfirmed')
            ? 'Look at the screen before sending it again.'
            : 'Not sent.')}
        {hasCode(send.error, 'agent_blocked', 'agent_not_running') && (
          <button type="button" className="link" onClick={() => submit(true)}>
            Hold it until the agent can take it
          </button>
        )}
      </p>
    </>
  );
}

function Queue({ id }: { id: string }) {
  const { data } = useWorkspaceQuery(id, 'queue', () => api.getQueue({ params: { id } }));
  return (
    <ul className="muted small" aria-label="Messages that the agent has yet to take">
      {data?.messages.map(({ position, text }) => (
        <li key={position} className="row">
          <Clock /> <span className="clip">{text}</span>
        </li>
      ))}
    </ul>
  );
}
