import type { WorkspaceActivityView } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { GitMergeConflict } from 'lucide-react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { useRow } from '../api/fleet';
import { baseOf } from '../fleet/standing';
import { plural } from '../ui/format';
import { Notice } from '../ui/states';
import { toast, toastFailure } from '../ui/toasts';
import { useForecast } from './forecast';

type Props = { row: WorkspaceActivityView };

const PATHS_SHOWN = 6;

function someOf(paths: string[]): string {
  const rest = paths.length > PATHS_SHOWN ? ` and ${paths.length - PATHS_SHOWN} more` : '';
  return paths.slice(0, PATHS_SHOWN).join(', ') + rest || 'a renamed folder';
}

export function ConflictBadge({ row }: Props) {
  const { againstBase, rivals = [] } = useForecast(row.state.id) ?? {};
  if (!againstBase && rivals.length === 0) return null;
  const others = [againstBase && baseOf(row), rivals.length > 0 && plural(rivals.length, 'other workspace')];
  const paths = new Set([againstBase ?? [], ...rivals.map((rival) => rival.paths)].flat());
  const title = `Conflicts with ${others.filter(Boolean).join(' and ')} in ${someOf([...paths])}`;
  return (
    <span className="badge" data-tone={againstBase ? 'red' : 'amber'} title={title}>
      <GitMergeConflict />
      {plural(rivals.length + (againstBase ? 1 : 0), 'conflict')}
    </span>
  );
}

/** What the workspace would conflict with, and where. */
export function ConflictNotices({ row }: Props) {
  const forecast = useForecast(row.state.id);
  if (!forecast) return null;
  const { againstBase, rivals, unjudged } = forecast;
  return (
    <>
      {againstBase && (
        <Notice tone="red">
          Conflicts with {baseOf(row)} in <code>{someOf(againstBase)}</code>
          <AskToRebase row={row} />
        </Notice>
      )}
      {rivals.length > 0 && (
        <Notice tone="amber">
          {rivals.map((rival) => (
            <Rival key={rival.id} {...rival} />
          ))}
        </Notice>
      )}
      {unjudged.map((reason) => (
        <Notice key={reason}>Conflicts could not be fully judged: {reason}</Notice>
      ))}
    </>
  );
}

function Rival({ id, paths }: { id: string; paths: string[] }) {
  const title = useRow(id)?.state.title;
  return (
    <div>
      Conflicts with{' '}
      <Link className="link" href={`/w/${id}/changes`}>
        {title ?? 'another workspace'}
      </Link>{' '}
      in <code>{someOf(paths)}</code>
    </div>
  );
}

export function AskToRebase({ row, onAsked }: Props & { onAsked?: () => void }) {
  const { mutate, isPending } = useMutation({
    mutationFn: () => api.askToRebase({ params: { id: row.state.id } }),
    onSuccess: () => {
      toast(`Asking ${row.state.agent_name} to rebase.`);
      onAsked?.();
    },
    onError: toastFailure,
  });
  return (
    <div>
      <button type="button" className="link" disabled={isPending} onClick={() => mutate()}>
        Ask the agent to rebase
      </button>
    </div>
  );
}
