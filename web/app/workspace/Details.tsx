import type { WorkspaceActivityView } from '@grove/contracts';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client';
import { useWorkspaceQuery } from '../api/queries';
import { Changes, TodoProgress } from '../fleet/figures';
import { baseOf, hrefOf } from '../fleet/standing';
import { WorkspaceTickets } from '../tickets/WorkspaceTickets';
import { TodoList } from '../transcript/TodoList';
import { Ago } from '../ui/Ago';
import { formatCompact, formatDuration, formatMoney, plural, spoken, totalTokens } from '../ui/format';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';

type Props = { row: WorkspaceActivityView };

export function Details({ row }: Props) {
  const {
    state,
    phase,
    sessions: [session],
  } = row;
  const git = row.git_error
    ? { Unknown: row.git_error }
    : {
        Lines: row.diff_added + row.diff_removed > 0 && <Changes row={row} />,
        Commits: `${row.base_ahead} ahead, ${row.base_behind} behind`,
        Dirty: plural(row.dirty_files, 'file'),
      };
  return (
    <>
      {state.description && <p className="request-text">{state.description}</p>}
      {phase && (
        <Section title="Phase">
          <Facts facts={{ Now: spoken(phase.phase) + (phase.blocked ? ', stuck' : ''), Note: phase.note }} />
        </Section>
      )}
      {!!row.todo?.total && <Todos row={row} />}
      {row.fleet && <Subagents row={row} />}
      <WorkspaceTickets state={state} />
      <Section title="Agent">
        <Facts
          facts={{
            Name: state.agent_name,
            Model: session?.activity.model ?? state.model,
            Cost: formatMoney(session?.cost),
            Tokens: formatCompact(totalTokens(session?.tokens)),
            'At work': formatDuration(session?.duration?.active_ms),
            Started: <Ago at={state.created_at} />,
          }}
        />
      </Section>
      <Section title="Git">
        <Facts facts={{ Branch: state.branch, Base: baseOf(row), ...git }} />
      </Section>
      <Section title="Place">
        <Facts
          facts={{
            Runtime: spoken(state.runtime),
            Port: state.port,
            tmux: state.tmux_session,
          }}
        />
      </Section>
    </>
  );
}

function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="fact-table">
      {Object.entries(facts).map(
        ([name, value]) =>
          !!value && (
            <div key={name}>
              <dt className="muted">{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

function Todos({ row }: Props) {
  const { id } = row.state;
  const todo = useWorkspaceQuery(id, 'todo', () => api.getTodo({ params: { id } }));
  return (
    <Section
      title="Todo"
      aside={
        <span className="muted small">
          <TodoProgress row={row} />
        </span>
      }
    >
      <Loaded query={todo} what="the list">
        {({ items }) => <TodoList items={items} />}
      </Loaded>
    </Section>
  );
}

function Subagents({ row }: Props) {
  const { id } = row.state;
  const fleet = useWorkspaceQuery(id, 'subagents', () => api.getSubagents({ params: { id } }));
  return (
    <Section title="Sub-agents">
      <Loaded query={fleet} what="sub-agents">
        {({ subagents }) =>
          subagents.map(({ agent_id, agent_type, state, current_tool, last_message }) => (
            <div key={agent_id}>
              <div className="row">
                <Link className="link clip" href={`${hrefOf(row)}/agents/${encodeURIComponent(agent_id)}`}>
                  {agent_type ?? 'Sub-agent'}
                </Link>
                {state === 'working' && (
                  <span className="badge" data-tone="green">
                    Working
                  </span>
                )}
              </div>
              <p className="muted small clip">{current_tool ?? last_message}</p>
            </div>
          ))
        }
      </Loaded>
    </Section>
  );
}
