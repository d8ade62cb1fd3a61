import type { WorkspaceActivityView } from '@grove/contracts';
import { LineCounts } from '../diff/LineCounts';
import { formatMoney, plural, spoken } from '../ui/format';
import { Meter } from '../ui/inputs';
import { baseOf, standingOf } from './standing';

type Props = { row: WorkspaceActivityView };

export function StandingBadge({ row }: Props) {
  const standing = standingOf(row);
  return (
    <span className="badge" data-tone={standing.tone}>
      <standing.icon />
      {standing.label}
    </span>
  );
}

export function StandingIcon({ row }: Props) {
  const standing = standingOf(row);
  return <standing.icon className="toned" data-tone={standing.tone} role="img" aria-label={standing.label} />;
}

export function Phase({ row: { phase } }: Props) {
  if (!phase) return null;
  return (
    <span className="toned" data-tone={phase.blocked ? 'amber' : 'grey'} title={phase.note ?? undefined}>
      {spoken(phase.phase)}
      {phase.blocked && ', stuck'}
    </span>
  );
}

export function TodoProgress({ row: { todo } }: Props) {
  if (!todo?.total) return null;
  return (
    <span className="row numeric" title={`${todo.completed} of ${plural(todo.total, 'todo')} done`}>
      <Meter share={todo.completed / todo.total} width={40} />
      {todo.completed}/{todo.total}
    </span>
  );
}

export function Changes({ row }: Props) {
  if (row.git_error) return <span title={row.git_error}>git unknown</span>;
  if (row.diff_added + row.diff_removed === 0) return null;
  return <LineCounts added={row.diff_added} removed={row.diff_removed} />;
}

export function Distance({ row }: Props) {
  const { base_ahead, base_behind, dirty_files } = row;
  const parts = [
    base_ahead && `↑${base_ahead}`,
    base_behind && `↓${base_behind}`,
    dirty_files && `${dirty_files} dirty`,
  ];
  const text = parts.filter(Boolean).join(' · ');
  const title = `${plural(base_ahead, 'commit')} ahead of ${baseOf(row)}, ${base_behind} behind, ${plural(dirty_files, 'uncommitted file')}`;
  return text ? (
    <span className="numeric" title={title}>
      {text}
    </span>
  ) : null;
}

export function Cost({ row }: Props) {
  const cost = row.sessions[0]?.cost;
  return cost ? (
    <span className="numeric" title="Cost so far">
      {formatMoney(cost)}
    </span>
  ) : null;
}
