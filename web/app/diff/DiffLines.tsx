import { type ReactNode, useMemo, useState } from 'react';
import { plural } from '../ui/format';
import type { DiffLine } from './patch';
import './diff.css';

const LINES_PER_STEP = 1000;
export const MARKS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' };

/** The first `preview` lines, and a button for more while any are hidden. */
export function usePreview(lines: DiffLine[], preview: number): [DiffLine[], ReactNode] {
  const [limit, setLimit] = useState(preview);
  const hidden = lines.length - limit;
  const more = hidden > 0 && (
    <button type="button" className="diff-more" onClick={() => setLimit(limit + LINES_PER_STEP)}>
      Show {plural(Math.min(hidden, LINES_PER_STEP), 'more line')}
      {hidden > LINES_PER_STEP && ` of ${hidden}`}
    </button>
  );
  return [useMemo(() => lines.slice(0, limit), [lines, limit]), more];
}

/** A fragment of a diff, whose place in its file is not known. */
export function DiffLines({ lines, preview }: { lines: DiffLine[]; preview: number }) {
  const [shown, more] = usePreview(lines, preview);
  return (
    <div className="diff-lines mono">
      {shown.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
        <div key={index} className="diff-line" data-kind={line.kind}>
          <span className="diff-mark">{MARKS[line.kind]}</span>
          <span className="diff-text">{line.text}</span>
        </div>
      ))}
      {more}
    </div>
  );
}
