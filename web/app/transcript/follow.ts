import {
  mergeTurns,
  nextTurnsQuery,
  type SessionDetailView,
  type TurnsQuery,
  type WorkspaceActivityView,
} from '@grove/contracts';
import { useEffect, useMemo, useState } from 'react';
import { api } from '../api/client';
import { hasCode } from '../api/refusal';
import { Store, useStore } from '../ui/store';

/** Few, because a turn can run to megabytes. Short ones leave the top in view, which asks for more. */
export const TURNS_PER_PAGE = 3;

/** The turns held of one session. Requests go one at a time, since each depends on what is held. */
class Follower {
  readonly state = new Store<{ held?: SessionDetailView; error?: unknown }>({});
  readonly #params: { id: string; session_id: string };
  readonly #wanted = new Set<'newer' | 'earlier'>();
  #busy = false;

  constructor(id: string, session_id: string) {
    this.#params = { id, session_id };
  }

  async want(turns: 'newer' | 'earlier'): Promise<void> {
    this.#wanted.add(turns);
    if (this.#busy) return;
    this.#busy = true;
    // A set's iterator also visits what is added while it runs.
    for (const next of this.#wanted) {
      this.#wanted.delete(next);
      await this.#fetch(next);
    }
    this.#busy = false;
  }

  async #fetch(turns: 'newer' | 'earlier'): Promise<void> {
    const { held } = this.state.get();
    let query: TurnsQuery = { last: TURNS_PER_PAGE };
    if (held)
      query = turns === 'newer' ? nextTurnsQuery(held) : { ...query, before_turn: held.first_turn_index };
    try {
      const answer = await api.getWorkspaceTurns({ params: this.#params, query });
      this.state.set({ held: mergeTurns(held, answer, query) });
    } catch (error) {
      this.state.set({ held, error });
    }
  }
}

/** A session's turns, brought up to date each time its workspace's row changes. Key it by session. */
export function useFollowedTurns(row: WorkspaceActivityView, sessionId: string) {
  const [follower] = useState(() => new Follower(row.state.id, sessionId));
  const { held, error } = useStore(follower.state);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new row is the signal to ask again
  useEffect(() => void follower.want('newer'), [follower, row]);
  const first = held?.first_turn_index;
  return {
    held,
    error,
    /** An agent that has just started has yet to write its transcript. */
    unwritten: !held && hasCode(error, 'agent_session_not_found'),
    refresh: () => follower.want('newer'),
    loadEarlier: useMemo(() => (first ? () => void follower.want('earlier') : undefined), [follower, first]),
  };
}
