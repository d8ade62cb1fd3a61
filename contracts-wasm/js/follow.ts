import * as wasm from '../pkg/contracts.js';
import type { DashboardEvent, DashboardSnapshotView, SessionDetailView, TurnsQuery } from '../pkg/wire.js';
import { refusing } from './refusal.js';
import { checkSize, encodeQuery, parseQuery } from './validate.js';

/**
 * Validates a `SessionDetailView`, keeps the turns asked for, and empties superseded todo lists.
 * Give it the whole query, `since` included. Throws a `Refusal`.
 */
export function windowTurns(json: Uint8Array, window: TurnsQuery = {}): Uint8Array<ArrayBuffer> {
  const tooLarge = checkSize(json);
  if (tooLarge) throw tooLarge;
  return refusing(() => wasm.window_turns(json, encodeQuery(window))) as Uint8Array<ArrayBuffer>;
}

/** The turns to hold once `answer` has come in reply to `asked`. Unchanged parts keep their identity. */
export function mergeTurns(
  held: SessionDetailView | undefined,
  answer: SessionDetailView,
  asked: TurnsQuery = {},
): SessionDetailView {
  return refusing(() => wasm.merge_turns(held, answer, encodeQuery(asked)));
}

/** The query that brings `held` up to date with the fewest bytes. */
export function nextTurnsQuery(held: SessionDetailView): TurnsQuery {
  return parseQuery('TurnsQuery', wasm.next_turns_query(held));
}

/** The fleet after `event`. Unchanged groups and rows keep their identity. */
export function applyEvent(
  snapshot: DashboardSnapshotView | undefined,
  event: DashboardEvent,
): DashboardSnapshotView | undefined {
  return wasm.apply_event(snapshot, event);
}
