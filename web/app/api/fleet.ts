/** The one event stream that feeds the app. */
import {
  applyEvent,
  type DashboardEvent,
  type DashboardSnapshotView,
  type WorkspaceActivityView,
} from '@grove/contracts';
import { useSyncExternalStore } from 'react';
import { allRows } from '../fleet/standing';
import { followOthers } from '../hosts/follow';
import { others, othersWaiting } from '../hosts/others';
import { BASE } from '../hosts/place';
import { refreshForecast } from '../review/forecast';
import { Store, useStore } from '../ui/store';
import { visible } from '../ui/visibility';
import { api } from './client';
import { queries, refreshWorkspace } from './queries';

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
const TABS = `grove-fleet${BASE}`;

const snapshot = new Store<DashboardSnapshotView | undefined>(undefined);
export const connection = new Store<'connecting' | 'live' | 'offline'>('connecting');
/** How many workspaces need the user. A tab without a stream hears it from one that has. */
export const attention = new Store(0);

const otherTabs = new BroadcastChannel(TABS);
otherTabs.onmessage = ({ data }) => attention.set(Number(data));

export const useSnapshot = () => useStore(snapshot);

export function useRow(id: string): WorkspaceActivityView | undefined {
  return useSyncExternalStore(snapshot.subscribe, () =>
    allRows(snapshot.get()).find((row) => row.state.id === id),
  );
}

function countWaiting(): void {
  const count = (snapshot.get()?.needs_attention ?? 0) + othersWaiting();
  if (count !== attention.get()) otherTabs.postMessage(count);
  attention.set(count);
}
others.subscribe(countWaiting);

function take(event: DashboardEvent): void {
  const isReturn = event.kind === 'snapshot' && (snapshot.get() || connection.get() === 'offline');
  snapshot.set(applyEvent(snapshot.get(), event));
  connection.set('live');
  countWaiting();

  if (isReturn) queries.invalidateQueries();
  if (event.workspace_id) refreshWorkspace(event.workspace_id);
  if (event.workspace_id) refreshForecast();
  if (event.kind === 'workspace_changed') queries.invalidateQueries({ queryKey: ['saved'] });
}

/** Each connection starts from a snapshot: a replay with nothing in it would give no sign of life. */
async function stayConnected(signal: AbortSignal): Promise<void> {
  followOthers(signal);
  let wait = FIRST_RETRY_MS;
  while (!signal.aborted) {
    try {
      for await (const event of api.followEvents({ signal })) {
        take(event);
        wait = FIRST_RETRY_MS;
      }
    } catch {
      // However the stream ended, the cure is to connect again. A refused sign-in stops the loop.
    }
    if (signal.aborted) return;
    connection.set('offline');
    await new Promise((resolve) => setTimeout(resolve, wait));
    wait = Math.min(wait * 2, LONGEST_RETRY_MS);
  }
}

/** Follows the fleet until the returned function is called. */
export function followFleet(): () => void {
  let current = new AbortController();
  const connect = () => {
    current.abort();
    current = new AbortController();
    const { signal } = current;
    // A browser allows six connections to a server, so only one hidden tab keeps its stream.
    if (visible.get() || !navigator.locks) stayConnected(signal);
    else navigator.locks.request(TABS, { signal }, () => stayConnected(signal)).catch(() => {});
  };
  connect();
  const unsubscribe = visible.subscribe(connect);
  addEventListener('online', connect);
  return () => {
    unsubscribe();
    removeEventListener('online', connect);
    current.abort();
    snapshot.set(undefined);
    others.set([]);
    attention.set(0);
    connection.set('connecting');
    queries.clear();
  };
}
