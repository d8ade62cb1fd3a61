import type { WorkspaceActivityView } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { Archive } from 'lucide-react';
import { Link } from 'wouter';
import { useRow, useSnapshot } from '../api/fleet';
import { StandingBadge } from '../fleet/figures';
import { hrefOf } from '../fleet/standing';
import { LandButton } from '../review/LandButton';
import { DetailHead } from '../ui/DetailHead';
import { deferred } from '../ui/deferred';
import { baseName, spoken } from '../ui/format';
import { Empty, Loading, Spinner } from '../ui/states';
import { Changes } from './Changes';
import { Conversation, SubagentThread } from './Conversation';
import { Details } from './Details';
import { type Verb, verbsFor } from './verbs';
import './workspace.css';

const LivePane = deferred(() => import('../terminal/LivePane'));
const Terminal = deferred(() => import('../terminal/Terminal'));

const TABS = ['', 'changes', 'screen', 'terminal', 'details'];

interface Props {
  id: string;
  tab?: string;
  thread?: string;
}

export default function WorkspacePage({ id, tab = '', thread }: Props) {
  const snapshot = useSnapshot();
  const row = useRow(id);
  if (!snapshot) return <Loading what="the workspace" />;
  if (!row) {
    return (
      // Held back a moment, since the stream may be just behind the answer to a create or a restore.
      <div className="loading">
        <Empty
          icon={Archive}
          title="This workspace is not in the fleet"
          action={
            <Link className="button" href="/saved">
              See saved work
            </Link>
          }
        >
          If it was killed, its work is saved and it can be restored.
        </Empty>
      </div>
    );
  }
  const { title, repo_root, branch } = row.state;
  const facts = (
    <>
      <StandingBadge row={row} />
      <span className="desk">{baseName(repo_root)}</span>
      <span className="mono clip">{branch}</span>
    </>
  );
  return (
    <div className="detail">
      <DetailHead title={title} back={{ href: '/', label: 'Back to the fleet' }} facts={facts}>
        <LandButton key={id} row={row} />
        {verbsFor(row).map((verb) => (
          <VerbButton key={verb.label} verb={verb} />
        ))}
      </DetailHead>
      <nav className="tabs" aria-label="Workspace">
        {TABS.map((name) => (
          <Link
            key={name}
            href={name ? `${hrefOf(row)}/${name}` : hrefOf(row)}
            replace
            data-tab={name}
            aria-current={name === tab ? 'page' : undefined}
          >
            {spoken(name || 'chat')}
          </Link>
        ))}
      </nav>
      <div className="workspace-body">
        <div className="pane">
          <Tab row={row} tab={tab} thread={thread} />
        </div>
        {tab === '' && (
          <aside className="workspace-aside" aria-label="Details">
            <Details row={row} />
          </aside>
        )}
      </div>
    </div>
  );
}

function Tab({ row, tab, thread }: { row: WorkspaceActivityView; tab: string; thread?: string }) {
  if (tab === 'agents' && thread) return <SubagentThread key={thread} row={row} thread={thread} />;
  if (tab === 'changes') return <Changes row={row} />;
  if (tab === 'screen') return <LivePane id={row.state.id} />;
  if (tab === 'terminal') return <Terminal row={row} />;
  if (tab === 'details')
    return (
      <div className="page">
        <Details row={row} />
      </div>
    );
  return <Conversation row={row} />;
}

function VerbButton({ verb }: { verb: Verb }) {
  const { mutate, isPending } = useMutation({ mutationFn: verb.run });
  return (
    <button
      type="button"
      className="button"
      aria-label={verb.label}
      disabled={isPending}
      onClick={() => mutate()}
    >
      {isPending ? <Spinner /> : <verb.icon />}
      <span className="desk">{verb.label}</span>
    </button>
  );
}
