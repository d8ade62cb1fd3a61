import assert from 'node:assert/strict';
import { test } from 'node:test';
import { validate, windowTurns } from '@grove/contracts';
import { bytesOf, inWasm, natively, windowed } from './support/calls.mjs';
import { damage, respell } from './support/payloads.mjs';
import { seeded } from './support/random.mjs';
import { randomSession, randomWindow, sessionOf, todoEntry } from './support/sessions.mjs';

function cases(seed, count) {
  const random = seeded(seed);
  return random.list(count, count, () => {
    const session = randomSession(random);
    const json = Buffer.from(respell(random, session, random.pick([0, 0, 0.2])));
    return { call: 'windowTurns', session, json, window: randomWindow(random) };
  });
}

const todosOf = (turns) => turns.flatMap((turn) => turn.entries).filter((entry) => entry.role === 'todo');

test('windowing moves and loses nothing but superseded lists, and keeps unknown fields', () => {
  for (const { session, json, window } of cases(1, 1500)) {
    const answer = JSON.parse(Buffer.from(windowTurns(json, window)));
    const { first_turn_index, incremental } = answer;
    const turns = session.turns.slice(first_turn_index, first_turn_index + answer.turns.length);
    for (const entry of todosOf(turns).slice(0, -1)) entry.todo = null;
    assert.deepEqual(answer, { ...session, turns, first_turn_index, incremental });
  }
});

test('a second window with the same query changes no byte', () => {
  for (const { json, window } of cases(2, 1000)) {
    const once = windowTurns(json, window);
    assert.deepEqual(windowTurns(once, window), once);
  }
});

test('splicing text gives the turns that the typed rules give', () => {
  const calls = cases(3, 400);
  const typed = natively(calls.map((call) => ({ ...call, call: 'windowTyped' })));
  const outline = ({ turns, first_turn_index, incremental }) => ({
    first_turn_index,
    incremental,
    turns: turns.map((turn) => [
      turn.user_text,
      turn.entries.map((entry) => [entry.text, entry.todo?.items.length]),
    ]),
  });
  assert.deepEqual(
    calls.map((call) => outline(JSON.parse(inWasm(call)))),
    typed.map(outline),
  );
});

test('native and wasm agree, and refuse damaged input as validate does', () => {
  const random = seeded(4);
  const calls = cases(4, 400).flatMap((call) => [call, { ...call, json: damage(random, call.json) }]);
  const results = calls.map(inWasm);
  assert.deepEqual(results, natively(calls));
  for (const [index, { json }] of calls.entries()) {
    const refusal = validate('SessionDetailView', json);
    if (refusal) assert.deepEqual(results[index], refusal);
  }
});

test('an input that is itself a window is counted from its first_turn_index', () => {
  const turns = ['5', '6', '7'].map((user_text) => ({ user_text, entries: [] }));
  const tail = sessionOf(turns, { first_turn_index: 5, total_turns: 8 });
  const outline = (query) => {
    const answer = windowed(tail, query);
    return [answer.first_turn_index, answer.turns.map((turn) => turn.user_text).join(''), answer.incremental];
  };
  assert.deepEqual(outline({ last: 2 }), [6, '67', false]);
  assert.deepEqual(outline({ last: 9 }), [5, '567', false]);
  assert.deepEqual(outline({ after_turn: 7 }), [7, '7', true]);
  assert.deepEqual(outline({ after_turn: 2 }), [5, '567', false]);
  assert.deepEqual(outline({ before_turn: 6, last: 3 }), [5, '5', false]);
  assert.deepEqual(outline({ before_turn: 2 }), [5, '', false]);
});

test('an answer that starts inside a turn stays incremental', () => {
  const turns = [{ user_text: '', first_entry_index: 3, entries: [todoEntry('A')] }];
  const answer = sessionOf(turns, { first_turn_index: 4, total_turns: 5, incremental: true });
  for (const query of [{ after_turn: 4, since: 'r' }, { after_turn: 4 }, { last: 1 }, {}]) {
    assert.deepEqual(windowed(answer, query), answer);
  }
});

test('a lone surrogate passes through as written', () => {
  const json = bytesOf(sessionOf([{ user_text: '\ud83d', entries: [] }], { '\udc00': 1 }));
  assert.deepEqual(Buffer.from(windowTurns(json, {})), json);
});

test('a window that is not whole numbers is refused', () => {
  for (const last of [0, -1, 1.5, Number.NaN, Infinity]) {
    assert.throws(() => windowed(sessionOf([]), { last }), {
      message: 'last: must be a whole number, 1 or more',
    });
  }
});
