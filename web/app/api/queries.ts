import { QueryClient, useQuery } from '@tanstack/react-query';

/** The event stream says when to ask again, and the browser's idea of being offline ignores localhost. */
export const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, networkMode: 'always' }, mutations: { networkMode: 'always' } },
});

/** Something read from a workspace. It is read again whenever the stream has news of that workspace. */
export function useWorkspaceQuery<T>(id: string, part: string, read: () => Promise<T>, enabled = true) {
  return useQuery({ queryKey: ['workspace', id, part], queryFn: read, enabled });
}

const REFRESH_GAP_MS = 500;
/** Workspaces being refreshed, and whether more news came meanwhile. */
const refreshing = new Map<string, boolean>();

/** Refreshes at once, and a burst of news once more at its end. */
export async function refreshWorkspace(id: string): Promise<void> {
  const isUnderWay = refreshing.has(id);
  refreshing.set(id, true);
  if (isUnderWay) return;
  while (refreshing.get(id)) {
    refreshing.set(id, false);
    await queries.invalidateQueries({ queryKey: ['workspace', id] });
    await new Promise((resolve) => setTimeout(resolve, REFRESH_GAP_MS));
  }
  refreshing.delete(id);
}
