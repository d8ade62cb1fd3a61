import { validateValue } from '@grove/contracts';

const request = { agent_name: 'claude', title: 'Fix', branch_plan: { kind: 'new_named', name: '-x' } };
const { message } = validateValue('CreateWorkspaceRequest', request);

if (globalThis.document) {
  document.body.append(Object.assign(document.createElement('output'), { textContent: message }));
} else {
  console.log(message);
}
