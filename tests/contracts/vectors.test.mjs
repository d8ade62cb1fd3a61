// One set of vectors, with the same expected answers natively and through the npm package.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { bytesOf, inWasm, natively } from './support/calls.mjs';
import { sessionOf, todoEntry } from './support/sessions.mjs';

const vectors = (name) => JSON.parse(readFileSync(new URL(`vectors/${name}.json`, import.meta.url)));
const invalid = (message) => message && { error: 'invalid_request', message };

function check(cases) {
  const native = natively(cases.map(([call]) => call));
  for (const [index, [call, expected]] of cases.entries()) {
    assert.deepEqual(native[index], expected);
    assert.deepEqual(inWasm(call), expected);
  }
}

test('bodies are refused in words that name the field and the rule', () => {
  check(
    vectors('validate').map(({ type, text, refusal }) => [
      { call: 'validate', type, json: Buffer.from(text) },
      invalid(refusal),
    ]),
  );
});

test('query strings are read leniently and refused in the same words', () => {
  check(
    vectors('queries').map(({ refusal, ...call }) => [{ call: 'validateQuery', ...call }, invalid(refusal)]),
  );
});

// A turn is written as its todo entries: a capital holds its list, and a small letter has lost it.
function turnOf(letters) {
  const entry = (letter) => ({
    ...todoEntry(letter.toUpperCase()),
    ...(/[a-z]/.test(letter) && { todo: null }),
  });
  return { user_text: '', entries: [...letters].map(entry) };
}

test('windows follow the truth table', () => {
  check(
    vectors('windows').map(({ turns, window, gives, ...fields }) => [
      { call: 'windowTurns', json: bytesOf(sessionOf(turns.map(turnOf))), window },
      JSON.stringify(sessionOf(gives.map(turnOf), { total_turns: turns.length, ...fields })),
    ]),
  );
});

test('a window that contradicts itself, or its session, is refused', () => {
  const call = (window, fields) => ({
    call: 'windowTurns',
    json: bytesOf(sessionOf([turnOf('A')], fields)),
    window,
  });
  const contradiction = (message) => ({ error: 'invalid_turn_window', message });
  check([
    [call({ last: 2, after_turn: 1 }), contradiction('after_turn: must not be given together with last')],
    [
      call({ before_turn: 2, after_turn: 1 }),
      contradiction('after_turn: must not be given together with before_turn'),
    ],
    [call({ since: 'r' }), contradiction('since: must be given together with after_turn')],
    [
      call({}, { total_turns: 0 }),
      invalid('total_turns: must be at least first_turn_index plus the number of turns'),
    ],
    [call({}, { turns: [{ user_text: '' }] }), invalid('turns[0].entries: is required')],
  ]);
});
