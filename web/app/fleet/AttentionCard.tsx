import type { WorkspaceActivityView } from '@grove/contracts';
import { memo } from 'react';
import { Link } from 'wouter';
import { hostOf, onHost } from '../hosts/others';
import { ConflictBadge } from '../review/Conflicts';
import { Ago } from '../ui/Ago';
import { baseName } from '../ui/format';
import { Changes, Cost, Phase, StandingBadge, TodoProgress } from './figures';
import { Request } from './Request';
import { activityOf, hrefOf, standingOf } from './standing';

export const AttentionCard = memo(({ row }: { row: WorkspaceActivityView }) => (
  <article
    className="card padded stack attention"
    data-tone={standingOf(row).tone}
    aria-label={row.state.title}
  >
    <header>
      <div className="row">
        <h3 className="grow clip">
          <Link href={hrefOf(row)} data-workspace>
            {row.state.title}
          </Link>
        </h3>
        <StandingBadge row={row} />
      </div>
      <div className="row wrap muted small facts">
        <span>{onHost(baseName(row.state.repo_root), hostOf(row.state.id))}</span>
        <Phase row={row} />
        <TodoProgress row={row} />
        <Changes row={row} />
        <ConflictBadge row={row} />
        <Cost row={row} />
        <Ago at={activityOf(row)?.last_event_at} />
      </div>
    </header>
    <Request row={row} />
  </article>
));
