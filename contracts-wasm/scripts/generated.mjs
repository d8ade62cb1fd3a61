// The content of generated/, from the Rust definitions as they are now.
import { execFileSync } from 'node:child_process';

export const folder = new URL('../generated/', import.meta.url);

export function render() {
  const cargo = ['run', '--quiet', '-p', 'grove-contracts', '--example', 'describe'];
  const options = { cwd: new URL('..', folder), stdio: ['ignore', 'pipe', 'inherit'], maxBuffer: 2 ** 26 };
  const wire = JSON.parse(execFileSync('cargo', cargo, options));
  return { 'openapi.json': `${JSON.stringify(wire.openapi, null, 1)}\n`, 'api.ts': api(wire) };
}

function api({ types, routes, limits }) {
  const members = types.toSorted().map((name) => `  ${JSON.stringify(name)}: wire.${name};`);
  const rows = routes.map(({ summary, name, method, path, ...rest }) => {
    return `  /** ${summary} */\n  ${name}: ${JSON.stringify({ name, method, path, ...rest })},`;
  });
  return `// Written by \`npm run generate -w contracts-wasm\`. Do not edit.
import type * as wire from '../pkg/wire.js';

export interface WireTypes {
${members.join('\n')}
}

export const routeTable = {
${rows.join('\n')}
} as const;

/** \`caps\` and the lengths in \`max\` count code points. */
export const limits = ${JSON.stringify(limits, null, 2)} as const;
`;
}
