import type { LandStrategy, WorkspaceActivityView } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { GitMerge } from 'lucide-react';
import { type FormEvent, useState } from 'react';
import { api } from '../api/client';
import { hasCode } from '../api/refusal';
import { baseOf } from '../fleet/standing';
import { Dialog } from '../ui/Dialog';
import { plural } from '../ui/format';
import { Field, Segments } from '../ui/inputs';
import { Failure, Notice, Spinner } from '../ui/states';
import { toast, toastFailure } from '../ui/toasts';
import { AskToRebase } from './Conflicts';

type Props = { row: WorkspaceActivityView };

const STRATEGIES = [
  { value: 'squash', label: 'Squash', effect: 'One new commit holds all the changes.' },
  { value: 'merge', label: 'Merge', effect: 'A merge commit joins the two histories.' },
  { value: 'rebase', label: 'Rebase', effect: 'Each commit is replayed on top.' },
] as const;

export function LandButton({ row }: Props) {
  const [open, setOpen] = useState(false);
  const { placement, status } = row.state;
  const hasWork = row.base_ahead > 0 || row.dirty_files > 0;
  const isOffered = hasWork && placement !== 'root' && status !== 'paused' && status !== 'orphaned';
  return (
    <>
      {isOffered && (
        <button type="button" className="button" aria-label="Land" onClick={() => setOpen(true)}>
          <GitMerge />
          <span className="desk">Land</span>
        </button>
      )}
      {open && <LandDialog row={row} close={() => setOpen(false)} />}
    </>
  );
}

function LandDialog({ row, close }: Props & { close: () => void }) {
  const { id, title } = row.state;
  const [strategy, setStrategy] = useState<LandStrategy>('squash');
  const [message, setMessage] = useState('');
  const hasMessage = strategy !== 'rebase';
  const land = useMutation({
    mutationFn: () =>
      api.landWorkspace({ params: { id }, body: { strategy, message: hasMessage ? message : null } }),
    onSuccess: ({ base_branch, commit }) => {
      toast(`Landed “${title}” on ${base_branch}, now at ${commit.slice(0, 7)}. Nothing was pushed.`);
      close();
    },
  });
  const submit = (event: FormEvent) => {
    event.preventDefault();
    const form = event.currentTarget;
    // A check can take long enough for the reader to have closed the dialog.
    land.mutateAsync().catch((error) => form.isConnected || toastFailure(error));
  };
  return (
    <Dialog title={`Land on ${baseOf(row)}`} onClose={close}>
      <form className="stack" onSubmit={submit}>
        <Segments label="Strategy" value={strategy} options={STRATEGIES} onChange={setStrategy} />
        <p className="muted">
          {STRATEGIES.find(({ value }) => value === strategy)?.effect} The repo’s check, if it has one, must
          pass first. Nothing is pushed.
        </p>
        {hasMessage && (
          <Field label="Commit message (optional)">
            {(control) => (
              <textarea
                {...control}
                rows={3}
                value={message}
                onChange={(event) => setMessage(event.target.value)}
              />
            )}
          </Field>
        )}
        {row.dirty_files > 0 && !land.error && (
          <Notice tone="amber">{plural(row.dirty_files, 'uncommitted file')} must be committed first.</Notice>
        )}
        {land.error && <Failure error={land.error} />}
        {hasCode(land.error, 'land_conflict') && <AskToRebase row={row} onAsked={close} />}
        {hasCode(land.error, 'daemon_unreachable') && (
          <Notice>A landing goes on without its caller, so this one may still finish.</Notice>
        )}
        <div className="row dialog-actions">
          <button type="button" className="button" onClick={close}>
            Close
          </button>
          <button type="submit" className="button primary" disabled={land.isPending} data-first>
            {land.isPending && <Spinner />}
            {land.isPending ? 'Checking and landing' : 'Land'}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
