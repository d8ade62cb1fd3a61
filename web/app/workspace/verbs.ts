import type { WorkspaceActivityView } from '@grove/contracts';
import { type LucideIcon, Pause, Play, RotateCw, Trash2 } from 'lucide-react';
import { api } from '../api/client';
import { hrefOf } from '../fleet/standing';
import { currentPath, navigate } from '../hosts/place';
import { plural } from '../ui/format';
import { toast, toastFailure } from '../ui/toasts';

export interface Verb {
  label: string;
  icon: LucideIcon;
  /** Reports its own failure. */
  run: () => Promise<unknown>;
}

export async function restore(id: string): Promise<void> {
  await api.restoreWorkspace({ params: { id } });
  navigate(`/w/${id}`);
}

/** No verb asks for confirmation, because each can be undone. */
export function verbsFor(row: WorkspaceActivityView): Verb[] {
  const { id, title, status } = row.state;
  const verb = (label: string, icon: LucideIcon, act: () => Promise<unknown>): Verb => ({
    label,
    icon,
    run: () => act().catch(toastFailure),
  });
  const pause = verb('Pause', Pause, async () => {
    await api.pauseWorkspace({ params: { id }, body: { force: true } });
    if (row.dirty_files > 0)
      toast(`Paused. Resume brings back ${plural(row.dirty_files, 'uncommitted file')}.`);
  });
  const resume = verb('Resume', Play, () => api.resumeWorkspace({ params: { id } }));
  const respawn = verb('Respawn', RotateCw, () => api.respawnWorkspace({ params: { id } }));
  const kill = verb('Kill', Trash2, async () => {
    await api.killWorkspace({ params: { id }, body: {} });
    if (currentPath().startsWith(hrefOf(row))) navigate('/', { replace: true });
    toast(`Killed “${title}”. Its work is saved.`, {
      label: 'Undo',
      run: () => restore(id).catch(toastFailure),
    });
  });
  switch (status) {
    case 'paused':
      return [resume, kill];
    case 'offline':
    case 'error':
      return [respawn, kill];
    case 'orphaned':
    case 'provisioning':
      return [kill];
    case 'running':
    case 'active':
    case 'idle':
      return row.state.placement === 'root' ? [kill] : [pause, kill];
  }
}
