import { formatCount } from './format';

interface Props {
  shown: number;
  total: number | null | undefined;
  /** Given while more can be loaded. */
  load?: () => void;
  busy?: boolean;
}

/** Says what a list has withheld, and offers it. */
export function More({ shown, total, load, busy }: Props) {
  if (!load && shown >= (total ?? 0)) return null;
  return (
    <div className="row more">
      <span className="muted small">
        {formatCount(shown)} {total == null ? 'shown' : `of ${formatCount(total)}`}
      </span>
      {load && (
        <button type="button" className="button" disabled={busy} onClick={() => load()}>
          Show more
        </button>
      )}
    </div>
  );
}
