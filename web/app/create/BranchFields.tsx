import { useQuery } from '@tanstack/react-query';
import { api } from '../api/client';
import { Field } from '../ui/inputs';
import { asksForBase, asksForBranch, type FieldName, type Form } from './form';

const PLANS: Record<Form['plan'], string> = {
  auto: 'New branch',
  new_named: 'New, named…',
  existing_local: 'Existing…',
  track_remote: 'From a remote…',
  root: 'No worktree',
};

export interface FieldsProps {
  form: Form;
  errors: Partial<Record<FieldName, string>>;
  change: (part: Partial<Form>) => void;
}

export function BranchFields({ form, errors, change }: FieldsProps) {
  const query = { repo: form.repo_root, scope: form.plan === 'track_remote' ? 'remote' : 'local' } as const;
  const branches = useQuery({
    queryKey: ['branches', query],
    queryFn: () => api.listBranches({ query }),
    enabled: !!query.repo,
  });
  const text = { autoCapitalize: 'none', spellCheck: false };
  return (
    <div className="form-row">
      <Field label="Branch">
        {(control) => (
          <select
            {...control}
            value={form.plan}
            onChange={(event) => change({ plan: event.target.value as Form['plan'] })}
          >
            {Object.entries(PLANS).map(([kind, label]) => (
              <option key={kind} value={kind}>
                {label}
              </option>
            ))}
          </select>
        )}
      </Field>
      {asksForBranch(form.plan) && (
        <Field label="Branch name" error={errors.branch}>
          {(control) => (
            <input
              {...control}
              {...text}
              list={form.plan === 'new_named' ? undefined : 'branches'}
              value={form.branch}
              onChange={(event) => change({ branch: event.target.value })}
            />
          )}
        </Field>
      )}
      {asksForBase(form.plan) && (
        <Field label="Start from" error={errors.base}>
          {(control) => (
            <input
              {...control}
              {...text}
              list="branches"
              placeholder={branches.data?.find((branch) => branch.is_current)?.name}
              value={form.base}
              onChange={(event) => change({ base: event.target.value })}
            />
          )}
        </Field>
      )}
      <datalist id="branches">
        {branches.data?.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </div>
  );
}
