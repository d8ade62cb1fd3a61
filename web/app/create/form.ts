import {
  type BranchPlan,
  type CreateWorkspaceRequest,
  isRefusal,
  limits,
  type RefusalCode,
  type TicketRef,
} from '@grove/contracts';
import { firstLine, sentence } from '../ui/format';

export interface Form {
  repo_root: string;
  project_cwd: string;
  initial_prompt: string;
  title: string;
  agent_name: string;
  model: string;
  plan: BranchPlan['kind'];
  branch: string;
  base: string;
  /** It counts only while its repo is the one chosen. */
  ticket?: TicketRef & { repo: string };
}

export type FieldName = Exclude<keyof Form, 'plan' | 'project_cwd' | 'ticket'>;

const TITLE_WORDS = 6;

export const suggestTitle = (prompt: string): string =>
  [...firstLine(prompt).split(/\s+/).slice(0, TITLE_WORDS).join(' ')].slice(0, limits.max.Title).join('');

function branchPlan({ plan: kind, branch, base }: Form): BranchPlan {
  const base_ref = base.trim() || undefined;
  const name = branch.trim();
  switch (kind) {
    case 'auto':
      return { kind, base_ref };
    case 'new_named':
      return { kind, name, base_ref };
    case 'existing_local':
      return { kind, name };
    case 'track_remote':
      return { kind, remote_ref: name };
    case 'root':
      return { kind };
  }
}

export function toRequest(form: Form, resume_session_id?: string): CreateWorkspaceRequest {
  const ticket = form.ticket?.repo === form.repo_root ? form.ticket : undefined;
  return {
    repo_root: form.repo_root.trim() || null,
    project_cwd: form.project_cwd || null,
    title: form.title.trim() || suggestTitle(form.initial_prompt),
    agent_name: form.agent_name,
    model: form.model.trim() || null,
    initial_prompt: form.initial_prompt.trim() || null,
    branch_plan: branchPlan(form),
    ticket: ticket && { provider: ticket.provider, id: ticket.id, kind: ticket.kind },
    resume_session_id,
  };
}

const FIELD_OF_KEY: Record<string, FieldName> = {
  repo_root: 'repo_root',
  title: 'title',
  agent_name: 'agent_name',
  model: 'model',
  initial_prompt: 'initial_prompt',
  name: 'branch',
  remote_ref: 'branch',
  local_name: 'branch',
  base_ref: 'base',
};

const FIELD_OF_CODE: Partial<Record<RefusalCode, FieldName>> = {
  unknown_repo_root: 'repo_root',
  repo_root_required: 'repo_root',
  repo_not_trusted: 'repo_root',
  unknown_agent: 'agent_name',
  resume_not_supported: 'agent_name',
  branch_conflict: 'branch',
  branch_already_checked_out: 'branch',
};

export const asksForBranch = (plan: Form['plan']) => plan !== 'auto' && plan !== 'root';
export const asksForBase = (plan: Form['plan']) => plan === 'auto' || plan === 'new_named';

/** The field that a refusal is about, if the form shows one. A validation message starts with its key. */
export function placeError(thrown: unknown, { plan }: Form): Partial<Record<FieldName, string>> | undefined {
  if (!isRefusal(thrown)) return undefined;
  const [, key = '', rule] = /^(?:\w+\.)*(\w+): (.*)$/s.exec(thrown.message) ?? [];
  const missing = thrown.error === 'branch_not_found' ? (asksForBase(plan) ? 'base' : 'branch') : undefined;
  const field = FIELD_OF_KEY[key] ?? FIELD_OF_CODE[thrown.error] ?? missing;
  if (!field || (field === 'branch' && !asksForBranch(plan))) return undefined;
  const message = (FIELD_OF_KEY[key] && rule) || thrown.message;
  return { [field]: [message, thrown.hint ?? ''].filter(Boolean).map(sentence).join('. ') };
}
