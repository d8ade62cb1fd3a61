import type { DigestEntryView, SessionTurnView } from '@grove/contracts';
import { useVirtualizer } from '@tanstack/react-virtual';
import { ArrowDown } from 'lucide-react';
import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react';
import { Link } from 'wouter';
import { formatMoment } from '../ui/Ago';
import { Entry, EntryContext } from './Entry';
import './transcript.css';

/** How close to either end of what is loaded, in rows, the next page is asked for. */
const ROWS_AHEAD = 25;
/** How close to the bottom, in pixels, still counts as following. */
const TAIL_PIXELS = 48;

interface Props {
  turns: SessionTurnView[];
  firstTurn: number;
  /** Opens at this turn instead of at the end. */
  focusTurn?: number;
  /** Given while there are turns to load in that direction. */
  loadEarlier?: () => void;
  loadLater?: () => void;
  turnHref: (turn: number) => string;
  subagentHref: (id: string) => string;
}

/** A turn can hold hundreds of entries, so each is a row of its own, below one for the prompt. */
interface Row {
  key: string;
  index: number;
  turn: SessionTurnView;
  entry?: DigestEntryView;
}

function toRows(turns: SessionTurnView[], firstTurn: number): Row[] {
  return turns.flatMap((turn, offset) => {
    const index = firstTurn + offset;
    const entries = turn.entries.map((entry, place) => ({ key: `${index}.${place}`, index, turn, entry }));
    return [{ key: `${index}`, index, turn }, ...entries];
  });
}

const guessHeight = (row?: Row) => (row?.entry?.file_edit ? 240 : row?.entry?.tool ? 30 : 90);

export function Transcript({
  turns,
  firstTurn,
  focusTurn,
  loadEarlier,
  loadLater,
  turnHref,
  subagentHref,
}: Props) {
  const scroller = useRef<HTMLElement>(null);
  const rows = useMemo(() => toRows(turns, firstTurn), [turns, firstTurn]);
  const [opened] = useState(() => new Set<string>());
  const context = useMemo(() => ({ opened, subagentHref }), [opened, subagentHref]);
  const follows = focusTurn === undefined;
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((place: number) => rows[place]?.key ?? place, [rows]),
    estimateSize: (place) => guessHeight(rows[place]),
    initialOffset: () => (follows ? rows.reduce((sum, row) => sum + guessHeight(row), 0) : 0),
    anchorTo: 'end',
    followOnAppend: follows,
    scrollEndThreshold: TAIL_PIXELS,
    overscan: 6,
    paddingEnd: 20,
  });

  const [placed, setPlaced] = useState(false);
  // biome-ignore lint/correctness/useExhaustiveDependencies: later rows must not move the reader
  useLayoutEffect(() => {
    const focus = rows.findIndex((row) => row.index === focusTurn);
    const onSettled = () => setPlaced(true);
    if (focus < 0) list.scrollToEnd({ onSettled });
    else list.scrollToIndex(focus, { align: 'start', onSettled });
  }, [focusTurn]);
  useStayAtTail(scroller);

  const shown = list.getVirtualItems();
  const nearStart = placed && (shown[0]?.index ?? 0) < ROWS_AHEAD;
  const nearEnd = placed && rows.length - (shown.at(-1)?.index ?? 0) < ROWS_AHEAD;
  useEffect(() => {
    if (nearStart) loadEarlier?.();
    if (nearEnd) loadLater?.();
  }, [nearStart, nearEnd, loadEarlier, loadLater]);

  return (
    <EntryContext value={context}>
      <div className="transcript">
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
        <section ref={scroller} className="transcript-scroller" aria-label="Transcript" tabIndex={0}>
          <div className="transcript-rows" style={{ height: list.getTotalSize() }}>
            {shown.map(({ index: place, start }) => {
              const row = rows[place];
              if (!row) return null;
              return (
                <div
                  key={row.key}
                  ref={list.measureElement}
                  data-index={place}
                  data-turn={row.index}
                  className="transcript-row"
                  style={{ transform: `translateY(${start}px)` }}
                >
                  {row.entry ? (
                    <Entry id={row.key} entry={row.entry} />
                  ) : (
                    <Prompt row={row} href={turnHref(row.index)} focused={row.index === focusTurn} />
                  )}
                </div>
              );
            })}
          </div>
        </section>
        {placed && !loadLater && (shown.at(-1)?.index ?? 0) < rows.length - 1 && (
          <button type="button" className="button to-latest" onClick={() => list.scrollToEnd()}>
            <ArrowDown /> Latest
          </button>
        )}
      </div>
    </EntryContext>
  );
}

/** Keeps the tail in view when a question or the keyboard takes room from the transcript. */
function useStayAtTail(scroller: { current: HTMLElement | null }): void {
  useEffect(() => {
    const element = scroller.current;
    if (!element) return;
    let height = element.clientHeight;
    const observer = new ResizeObserver(() => {
      const wasAtTail = element.scrollHeight - element.scrollTop - height <= TAIL_PIXELS;
      if (wasAtTail && element.clientHeight < height) element.scrollTop = element.scrollHeight;
      height = element.clientHeight;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [scroller]);
}

function Prompt({ row, href, focused }: { row: Row; href: string; focused: boolean }) {
  const { user_text, started_at } = row.turn;
  const label = `Turn ${row.index + 1}`;
  return (
    <div className="turn-head" data-focused={focused || undefined}>
      <div className="row muted small">
        <Link href={href} title="A link to this turn">
          {label}
        </Link>
        {started_at && <time dateTime={started_at}>{formatMoment(started_at)}</time>}
      </div>
      {user_text && <p className="prompt">{user_text}</p>}
    </div>
  );
}
