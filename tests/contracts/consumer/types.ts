import {
  type BranchPlan,
  createClient,
  type Page,
  type SessionSummaryView,
  validate,
  type WorkspaceStateView,
} from '@grove/contracts';

const client = createClient({ baseUrl: '/api' });

export const workspaces: WorkspaceStateView[] = await client.listWorkspaces();
export const page: Page<SessionSummaryView[]> = await client.listSessions({ query: { limit: 5 } });
export const nothing: undefined = await client.killWorkspace({ params: { id: 'w' } });
export const url: string = client.openTerminal({ params: { id: 'w' } });

// @ts-expect-error: the name is required.
export const plan: BranchPlan = { kind: 'new_named' };
// @ts-expect-error: there is no such type.
validate('Workspace', new Uint8Array());
// @ts-expect-error: the path has a parameter.
client.getWorkspace();
// @ts-expect-error: the title is required.
client.createWorkspace({ body: { agent_name: 'claude' } });
// @ts-expect-error: the route takes no body.
client.health({ body: {} });
// @ts-expect-error: the phase may be null.
export const phase: object = await client.getPhase({ params: { id: 'w' } });
