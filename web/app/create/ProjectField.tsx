import type { ProjectView } from '@grove/contracts';
import { projectName } from '../fleet/standing';
import { Field } from '../ui/inputs';
import type { FieldsProps } from './BranchFields';
import type { Form } from './form';

export const placeOf = ({ repo_root, cwd }: ProjectView): Pick<Form, 'repo_root' | 'project_cwd'> => ({
  repo_root,
  project_cwd: cwd === repo_root ? '' : cwd,
});

/** A known project, or the path of any other repo. */
export function ProjectField({ projects, form, errors, change }: FieldsProps & { projects: ProjectView[] }) {
  const chosen = projects.find(({ cwd }) => cwd === (form.project_cwd || form.repo_root));
  const choose = (cwd: string) => {
    const project = projects.find((other) => other.cwd === cwd);
    change(project ? placeOf(project) : { repo_root: '', project_cwd: '' });
  };
  const select = (
    <Field label="Project" error={chosen && errors.repo_root}>
      {(control) => (
        <select {...control} value={chosen?.cwd ?? ''} onChange={(event) => choose(event.target.value)}>
          {projects.map((project) => (
            <option key={project.cwd} value={project.cwd}>
              {projectName(project)}
            </option>
          ))}
          <option value="">Another repo…</option>
        </select>
      )}
    </Field>
  );
  return (
    <div className="form-row">
      {projects.length > 0 && select}
      {!chosen && (
        <Field label="Path of the repo" error={errors.repo_root}>
          {(control) => (
            // Taken on leaving the field, so that half-typed paths are not looked up.
            <input
              {...control}
              autoCapitalize="none"
              spellCheck={false}
              defaultValue={form.repo_root}
              onBlur={(event) => change({ repo_root: event.target.value })}
              onKeyDown={(event) => {
                if (event.key !== 'Enter') return;
                event.preventDefault();
                change({ repo_root: event.currentTarget.value });
              }}
            />
          )}
        </Field>
      )}
    </div>
  );
}
