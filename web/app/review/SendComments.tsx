import type { WorkspaceActivityView } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { MessageSquare } from 'lucide-react';
import { useState } from 'react';
import { api } from '../api/client';
import type { FileDiff } from '../diff/patch';
import { activityOf } from '../fleet/standing';
import { Dialog } from '../ui/Dialog';
import { plural } from '../ui/format';
import { Field } from '../ui/inputs';
import { Failure, Spinner } from '../ui/states';
import { useStore } from '../ui/store';
import { toast } from '../ui/toasts';
import { CommentBox } from './CommentBox';
import { type Comments, isWritten, messageOf, placeOf } from './comments';

interface Props {
  row: WorkspaceActivityView;
  files: FileDiff[];
  comments: Comments;
}

/** The bar under a diff that has unsent comments, and the last look at them before they go. */
export function SendComments(props: Props) {
  const [open, setOpen] = useState(false);
  const count = useStore(props.comments).filter(isWritten).length;
  return (
    <>
      {count > 0 && (
        <div className="row card comment-bar">
          <MessageSquare />
          <span className="grow">{plural(count, 'unsent comment')}</span>
          <button type="button" className="button primary" onClick={() => setOpen(true)}>
            Finish review
          </button>
        </div>
      )}
      {open && <SendDialog {...props} close={() => setOpen(false)} />}
    </>
  );
}

function SendDialog({ row, files, comments, close }: Props & { close: () => void }) {
  const all = useStore(comments);
  const [overall, setOverall] = useState('');
  const { id, status, agent_name } = row.state;
  const state = activityOf(row)?.state;
  const hold =
    state === 'blocked' || state === 'starting' || status === 'paused' || status === 'provisioning';
  const send = useMutation({
    mutationFn: async () => {
      await api.sendMessage({ params: { id }, body: { text: messageOf(all, files, overall), hold } });
      comments.set([]);
      toast(
        hold ? `Your review is held until ${agent_name} can take it.` : `Sent your review to ${agent_name}.`,
      );
      close();
    },
  });
  return (
    <Dialog title="Send your review" onClose={close}>
      <fieldset className="stack" disabled={send.isPending}>
        {all.map((comment) => (
          <div key={comment.id} className="field">
            <div className="mono diff-path">{placeOf(comment, files)}</div>
            <div className="mono muted clip">{comment.quote}</div>
            <CommentBox comment={comment} comments={comments} label={placeOf(comment, files)} />
          </div>
        ))}
        <Field label="Overall (optional)">
          {(control) => (
            <textarea
              {...control}
              rows={2}
              data-first
              value={overall}
              onChange={(event) => setOverall(event.target.value)}
            />
          )}
        </Field>
        {send.error && <Failure error={send.error} />}
        <div className="row dialog-actions">
          <button type="button" className="button" onClick={close}>
            Keep reviewing
          </button>
          <button
            type="button"
            className="button primary"
            disabled={!all.some(isWritten)}
            onClick={() => send.mutate()}
          >
            {send.isPending && <Spinner />}
            {hold ? 'Hold for the agent' : 'Send to the agent'}
          </button>
        </div>
      </fieldset>
    </Dialog>
  );
}
