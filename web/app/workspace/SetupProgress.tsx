import { api } from '../api/client';
import { useWorkspaceQuery } from '../api/queries';
import { Spinner } from '../ui/states';

const LINES_SHOWN = 14;

export function SetupProgress({ id }: { id: string }) {
  const { data } = useWorkspaceQuery(id, 'provision', () => api.getProvision({ params: { id } }));
  return (
    <div className="stack">
      <p className="row" role="status">
        <Spinner /> <span className="clip">{data?.headline || 'Setting up'}</span>
      </p>
      {!!data?.lines.length && <pre className="command">{data.lines.slice(-LINES_SHOWN).join('\n')}</pre>}
    </div>
  );
}
