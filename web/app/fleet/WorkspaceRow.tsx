import type { WorkspaceActivityView } from '@grove/contracts';
import { memo } from 'react';
import { Link } from 'wouter';
import { ConflictBadge } from '../review/Conflicts';
import { TicketChips } from '../tickets/TicketChip';
import { Ago } from '../ui/Ago';
import { Changes, Cost, Distance, Phase, StandingBadge, TodoProgress } from './figures';
import { activityOf, hrefOf, taskOf } from './standing';

export const WorkspaceRow = memo(({ row }: { row: WorkspaceActivityView }) => (
  <li>
    <Link href={hrefOf(row)} className="list-row workspace-row" data-workspace>
      <div className="row-standing">
        <StandingBadge row={row} />
      </div>
      <div className="row-subject">
        <div className="row">
          <span className="list-title clip">{row.state.title}</span>
          <TicketChips tickets={row.state.ticket_refs} />
          <span className="muted small numeric">{row.state.agent_name}</span>
        </div>
        <div className="row">
          <ConflictBadge row={row} />
          <span className="muted small clip">{taskOf(row) ?? row.state.branch}</span>
        </div>
      </div>
      <div className="row-figures muted small">
        <div>
          <Phase row={row} />
          <TodoProgress row={row} />
        </div>
        <div>
          <Changes row={row} />
          <Distance row={row} />
        </div>
        <div>
          <Cost row={row} />
          <Ago at={activityOf(row)?.last_event_at ?? row.state.updated_at} />
        </div>
      </div>
    </Link>
  </li>
));
