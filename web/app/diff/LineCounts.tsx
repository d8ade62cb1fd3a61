import { formatCompact } from '../ui/format';

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span className="numeric small">
      <span className="added">+{formatCompact(added)}</span>{' '}
      <span className="removed">−{formatCompact(removed)}</span>
    </span>
  );
}
