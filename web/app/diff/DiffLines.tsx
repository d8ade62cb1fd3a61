import { useState } from 'react';
import { plural } from '../ui/format';
import type { DiffLine } from './patch';
import './diff.css';

const LINES_PER_STEP = 1000;
const MARKS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' };

interface Props {
  lines: DiffLine[];
  /** How many lines show before the reader asks for more. */
  preview: number;
  /** Off for fragments, whose place in their file is not known. */
  numbered?: boolean;
}

export function DiffLines({ lines, preview, numbered }: Props) {
  const [limit, setLimit] = useState(preview);
  const hidden = lines.length - limit;
  return (
    <div className="diff-lines mono">
      {lines.slice(0, limit).map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
        <div key={index} className="diff-line" data-kind={line.kind}>
          {numbered && <span className="diff-number">{line.oldNumber}</span>}
          {numbered && <span className="diff-number">{line.newNumber}</span>}
          <span className="diff-mark">{MARKS[line.kind]}</span>
          <span className="diff-text">{line.text}</span>
        </div>
      ))}
      {hidden > 0 && (
        <button type="button" className="diff-more" onClick={() => setLimit(limit + LINES_PER_STEP)}>
          Show {plural(Math.min(hidden, LINES_PER_STEP), 'more line')}
          {hidden > LINES_PER_STEP && ` of ${hidden}`}
        </button>
      )}
    </div>
  );
}
