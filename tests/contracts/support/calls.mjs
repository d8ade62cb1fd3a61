// Makes the same call natively and through the npm package. core/examples/answer.rs lists the calls.
import { execFileSync } from 'node:child_process';
import * as contracts from '@grove/contracts';

export const root = new URL('../../../', import.meta.url);

export const bytesOf = (value) => Buffer.from(JSON.stringify(value));

/** One result for each call. `json` is bytes. */
export function natively(calls) {
  const lines = calls.map((call) => JSON.stringify({ ...call, json: call.json?.toString('latin1') }));
  const output = execFileSync('cargo', ['run', '--quiet', '-p', 'grove-contracts', '--example', 'answer'], {
    cwd: root,
    input: lines.join('\n'),
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  return output
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
}

const CALLS = {
  validate: ({ type, json }) => contracts.validate(type, json),
  validateQuery: ({ type, query }) => contracts.validateQuery(type, query),
  windowTurns: ({ json, window }) => Buffer.from(contracts.windowTurns(json, window)).toString(),
  mergeTurns: ({ held, answer, asked }) => contracts.mergeTurns(held, answer, asked),
  applyEvent: ({ snapshot, event }) => contracts.applyEvent(snapshot, event),
};

export function inWasm(call) {
  try {
    return CALLS[call.call](call) ?? null;
  } catch (thrown) {
    if (contracts.isRefusal(thrown)) return thrown;
    throw thrown;
  }
}

/** The package's window of a value, parsed. */
export const windowed = (session, query) =>
  JSON.parse(Buffer.from(contracts.windowTurns(bytesOf(session), query)));

export function deepFreeze(value) {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
