import type { CreateWorkspaceRequest, ProjectView } from '@grove/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, randomHex } from '../api/client';
import { useSnapshot } from '../api/fleet';
import { hasCode } from '../api/refusal';
import { allRows } from '../fleet/standing';
import { navigate } from '../hosts/place';
import { type CreateSeed, closeOverlay, overlay } from '../shell/overlays';
import { TicketField } from '../tickets/TicketField';
import { Dialog } from '../ui/Dialog';
import { Field } from '../ui/inputs';
import { Failure, Loading, Notice, Spinner } from '../ui/states';
import { toastFailure } from '../ui/toasts';
import { SetupProgress } from '../workspace/SetupProgress';
import { BranchFields } from './BranchFields';
import { type Form, placeError, suggestTitle, toRequest } from './form';
import { ProjectField, placeOf } from './ProjectField';
import './create.css';

const LAST_PROJECT = 'grove.project';
const LAST_AGENT = 'grove.agent';

export default function CreateDialog({ seed }: { seed: CreateSeed }) {
  const projects = useSnapshot()?.projects;
  return (
    <Dialog title={seed.resume ? 'Resume in a new workspace' : 'New workspace'} onClose={closeOverlay}>
      {projects ? <CreateForm seed={seed} projects={projects} /> : <Loading what="projects" />}
    </Dialog>
  );
}

function firstForm({ cwd, resume }: CreateSeed, projects: ProjectView[]): Form {
  const at = (folder?: string | null) => projects.find((project) => project.cwd === folder);
  const project = cwd ? at(cwd) : (at(localStorage.getItem(LAST_PROJECT)) ?? projects[0]);
  const place = project ? placeOf(project) : { repo_root: cwd ?? '', project_cwd: '' };
  // A guess for a repo with no list of agents yet: each built-in one has the first word of its kind.
  const agent_name = resume?.kind.split('_')[0] ?? localStorage.getItem(LAST_AGENT) ?? 'claude';
  return {
    ...place,
    agent_name,
    title: suggestTitle(resume?.title ?? ''),
    initial_prompt: '',
    model: '',
    plan: 'auto',
    branch: '',
    base: '',
  };
}

function useCreate() {
  const [mine] = useState(overlay.get);
  // One key for each attempt whose outcome is unknown, so that trying again cannot make two.
  const [key, setKey] = useState(() => randomHex(16));
  return useMutation({
    mutationFn: (body: CreateWorkspaceRequest) =>
      api.createWorkspace({ body, headers: { 'idempotency-key': key } }),
    onSuccess({ id, agent_name, project_cwd, repo_root }) {
      localStorage.setItem(LAST_PROJECT, project_cwd ?? repo_root);
      localStorage.setItem(LAST_AGENT, agent_name);
      if (overlay.get() !== mine) return;
      closeOverlay();
      navigate(`/w/${id}`);
    },
    onError(error) {
      if (!hasCode(error, 'daemon_unreachable')) setKey(randomHex(16));
      if (overlay.get() !== mine) toastFailure(error);
    },
  });
}

function CreateForm({ seed, projects }: { seed: CreateSeed; projects: ProjectView[] }) {
  const [draft, setDraft] = useState(() => firstForm(seed, projects));
  const repo = draft.repo_root;
  const known = useQuery({
    queryKey: ['agents', repo],
    queryFn: () => api.listAgents({ query: { repo } }),
    enabled: !!repo,
  });
  const agents = known.data?.filter(({ kind }) => !seed.resume || kind === seed.resume.kind);
  const agent = agents?.find(({ name }) => name === draft.agent_name) ?? agents?.[0];
  const form = { ...draft, agent_name: agent?.name ?? draft.agent_name };

  const create = useCreate();
  const errors = placeError(create.error, form);
  const change = (part: Partial<Form>) => {
    setDraft({ ...draft, ...part });
    if (create.isError) create.reset();
  };
  const fields = { form, errors: errors ?? {}, change };

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!create.isPending) create.mutate(toRequest(form, seed.resume?.sessionId));
      }}
      onKeyDown={(event) =>
        event.key === 'Enter' && (event.metaKey || event.ctrlKey) && event.currentTarget.requestSubmit()
      }
    >
      <fieldset className="stack" disabled={create.isPending}>
        {seed.resume && (
          <Notice>The agent goes on with “{seed.resume.title}”, in a worktree of its own.</Notice>
        )}
        <ProjectField projects={projects} {...fields} />
        <TicketField form={form} change={change} />
        <Field label="Prompt" error={errors?.initial_prompt}>
          {(control) => (
            <textarea
              {...control}
              data-first
              rows={4}
              placeholder="What should the agent do?"
              value={form.initial_prompt}
              onChange={(event) => change({ initial_prompt: event.target.value })}
            />
          )}
        </Field>
        <Field label="Title" error={errors?.title}>
          {(control) => (
            <input
              {...control}
              placeholder={suggestTitle(form.initial_prompt) || 'The start of the prompt'}
              value={form.title}
              onChange={(event) => change({ title: event.target.value })}
            />
          )}
        </Field>
        <div className="form-row">
          <Field label="Agent" error={errors?.agent_name}>
            {(control) => {
              const bound = { ...control, value: form.agent_name };
              // A repo that Grove has never seen has no list of agents yet.
              return known.error || !repo ? (
                <input
                  {...bound}
                  autoCapitalize="none"
                  onChange={(event) => change({ agent_name: event.target.value })}
                />
              ) : (
                <select
                  {...bound}
                  onChange={(event) => change({ agent_name: event.target.value, model: '' })}
                >
                  {agents?.map(({ name }) => (
                    <option key={name}>{name}</option>
                  ))}
                </select>
              );
            }}
          </Field>
          <Field label="Model" error={errors?.model}>
            {(control) => (
              <input
                {...control}
                list="models"
                autoCapitalize="none"
                placeholder="Default"
                value={form.model}
                onChange={(event) => change({ model: event.target.value })}
              />
            )}
          </Field>
          <datalist id="models">
            {agent?.models.map((model) => (
              <option key={model} value={model} />
            ))}
          </datalist>
        </div>
        <BranchFields {...fields} />
      </fieldset>
      {create.error && !errors && <Failure error={create.error} />}
      {create.isPending && <Progress title={create.variables.title} />}
      <div className="row dialog-actions">
        <button type="button" className="button" onClick={closeOverlay}>
          {create.isPending ? 'Let it finish' : 'Cancel'}
        </button>
        <button type="submit" className="button primary" disabled={create.isPending}>
          Create
        </button>
      </div>
    </form>
  );
}

/** The answer comes only when set-up ends, but the workspace is in the fleet from the start. */
function Progress({ title }: { title: string }) {
  const row = allRows(useSnapshot()).findLast(
    ({ state }) => state.status === 'provisioning' && state.title === title,
  );
  return row ? (
    <SetupProgress id={row.state.id} />
  ) : (
    <p className="row" role="status">
      <Spinner /> Creating
    </p>
  );
}
