import type { SavedWorkspaceView } from '@grove/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { Archive, ArchiveRestore } from 'lucide-react';
import { api } from '../api/client';
import { Ago } from '../ui/Ago';
import { baseName, formatBytes, plural } from '../ui/format';
import { Page } from '../ui/Page';
import { Empty, Loaded, Spinner } from '../ui/states';
import { toastFailure } from '../ui/toasts';
import { restore } from '../workspace/verbs';

export default function SavedPage() {
  const saved = useQuery({ queryKey: ['saved'], queryFn: () => api.listSaved() });
  return (
    <Page title="Saved work">
      <Loaded query={saved} what="saved work">
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon={Archive} title="Nothing is saved">
              A killed workspace waits here with its commits and uncommitted files, ready to come back.
            </Empty>
          ) : (
            <>
              <p className="muted">
                Killed workspaces stay here until you delete them with <code>grove prune</code>.
              </p>
              <ul className="card list">
                {rows.map((row) => (
                  <Saved key={row.id} saved={row} />
                ))}
              </ul>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Saved({ saved }: { saved: SavedWorkspaceView }) {
  const { mutate, isPending } = useMutation({ mutationFn: () => restore(saved.id), onError: toastFailure });
  return (
    <li className="list-row">
      <div className="grow">
        <div className="list-title clip">{saved.title}</div>
        <div className="row wrap muted small facts">
          <span>{baseName(saved.repo_root)}</span>
          <span className="clip desk">{saved.branch}</span>
          <span>{plural(saved.unmerged_commits, 'unmerged commit')}</span>
          <span>{plural(saved.dirty_files, 'uncommitted file')}</span>
          <span>{formatBytes(saved.size_bytes)}</span>
          <Ago at={saved.saved_at} />
        </div>
      </div>
      <button
        type="button"
        className="button"
        aria-label={`Restore ${saved.title}`}
        disabled={isPending}
        onClick={() => mutate()}
      >
        {isPending ? <Spinner /> : <ArchiveRestore />} Restore
      </button>
    </li>
  );
}
