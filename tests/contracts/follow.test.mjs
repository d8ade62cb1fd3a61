import assert from 'node:assert/strict';
import { test } from 'node:test';
import { applyEvent, mergeTurns, nextTurnsQuery } from '@grove/contracts';
import { deepFreeze, inWasm, natively, windowed } from './support/calls.mjs';
import { mutate } from './support/payloads.mjs';
import { seeded } from './support/random.mjs';
import { randomEntry, randomTurn, sessionOf, todoEntry } from './support/sessions.mjs';

/** A growing session that answers as the daemon does. Its revision is its newest turn's length. */
function liveSession(random) {
  let turns = random.list(0, 8, () => randomTurn(random));
  let restarts = 0;
  const whole = () => sessionOf(turns, { revision: `${restarts}.${turns.at(-1)?.entries.length ?? 0}` });
  return {
    whole,
    grow() {
      turns.at(-1)?.entries.push(...random.list(0, 2, () => randomEntry(random)));
      turns.push(...random.list(0, random.pick([0, 0, 2]), () => randomTurn(random)));
    },
    restart() {
      turns = random.list(0, 3, () => randomTurn(random));
      restarts++;
    },
    answer({ since, ...query }) {
      if (!since) return windowed(whole(), query);
      const [epoch, seen] = since.split('.').map(Number);
      if (epoch !== restarts) return windowed(whole(), {});
      // A tool's result can arrive turns later, and the answer then starts at that entry.
      const late = Math.min(random.pick([0, 0, 1, 3]), query.after_turn);
      const { entries = [] } = turns[query.after_turn - late] ?? {};
      const from = random.between(0, late > 0 ? entries.length : seen);
      if (entries[from]) entries[from].text += ' done';
      const answer = windowed(whole(), { after_turn: query.after_turn - late });
      const [first] = answer.turns;
      if (first) Object.assign(first, { first_entry_index: from, entries: first.entries.slice(from) });
      return answer;
    },
  };
}

function* follow(random) {
  const live = liveSession(random);
  let held;
  let asked = { last: 2 };
  for (let step = 0; step < 25; step++) {
    const answer = deepFreeze(windowed(live.answer(asked), asked));
    const merged = deepFreeze(mergeTurns(held, answer, asked));
    yield { call: 'mergeTurns', held, answer, asked, merged, whole: structuredClone(live.whole()) };
    held = merged;
    asked = nextTurnsQuery(held);
    const move = random.between(0, 9);
    if (move < 2) asked = { before_turn: held.first_turn_index + random.between(0, 1), last: 2 };
    else if (move === 2) live.restart();
    else live.grow();
    if (move === 3) asked = { after_turn: asked.after_turn };
  }
}

test('a follower that merges every answer holds what a whole read gives', () => {
  const random = seeded(1);
  for (let run = 0; run < 80; run++) {
    for (const { merged, whole } of follow(random)) {
      const expected = windowed(whole, { after_turn: merged.first_turn_index });
      // On a turn that is whole, a first_entry_index of 0 says nothing.
      const turns = merged.turns.map(({ first_entry_index = 0, ...turn }) => first_entry_index || turn);
      assert.deepEqual({ ...merged, turns }, { ...expected, incremental: false });
    }
  }
});

const turn = (...entries) => ({ user_text: '', entries });
const said = (text) => ({ role: 'assistant', text });

test('merging keeps the identity of what did not change', () => {
  const held = sessionOf([turn(said('a')), turn(todoEntry('A'), said('b')), turn(said('c'), said('d'))]);
  const news = [{ ...turn(todoEntry('B')), first_entry_index: 1 }];
  const answer = sessionOf(news, { first_turn_index: 2, total_turns: 3, incremental: true });
  const { turns } = mergeTurns(held, answer, { after_turn: 2, since: 'r' });
  assert.equal(turns[0], held.turns[0]);
  assert.equal(turns[1].entries[0].todo, null);
  assert.equal(turns[1].entries[1], held.turns[1].entries[1]);
  assert.equal(turns[2].entries[0], held.turns[2].entries[0]);
  assert.equal(turns[2].entries[1], news[0].entries[0]);
});

test('an answer that leaves a gap is never joined on', () => {
  const held = sessionOf([turn(said('a'))], { first_turn_index: 4, total_turns: 5 });
  const page = sessionOf([turn()], { first_turn_index: 1, total_turns: 5 });
  assert.equal(mergeTurns(held, page, { before_turn: 2, last: 1 }), held);

  const later = sessionOf([turn()], { first_turn_index: 6, total_turns: 7, incremental: true });
  assert.deepEqual(mergeTurns(held, later, { after_turn: 6 }), { ...later, incremental: false });

  const midTurn = {
    ...held,
    turns: [{ ...turn(said('z')), first_entry_index: 9 }],
    incremental: true,
    revision: 'r',
  };
  const merged = mergeTurns(held, midTurn, { after_turn: 4, since: 'q' });
  assert.deepEqual(merged.turns, midTurn.turns);
  assert.deepEqual(nextTurnsQuery(merged), { after_turn: 4 });
});

const FOLDERS = ['/shop', '/shop/api', '/blog'];

function snapshotOf(rows) {
  const inFolder = (cwd) => rows.filter(({ state }) => (state.project_cwd ?? state.repo_root) === cwd);
  return {
    projects: FOLDERS.map((cwd) => ({ cwd, workspaces: inFolder(cwd), added: 1 })),
    total_workspaces: rows.length,
    needs_attention: rows.filter((row) => row.needs_attention).length,
    added: 1,
  };
}

function* watch(random) {
  const rows = new Map();
  let snapshot = applyEvent(undefined, { kind: 'snapshot', snapshot: snapshotOf([]) });
  for (let seq = 0; seq < 300; seq++) {
    const number = random.between(0, 8);
    const [id, cwd] = [`w${number}`, FOLDERS[number % 3]];
    const state = cwd === '/shop/api' ? { id, repo_root: '/shop', project_cwd: cwd } : { id, repo_root: cwd };
    const workspace = { state, needs_attention: random.chance(0.5), seq };
    const event = random.pick([
      { kind: 'session_activity', workspace_id: id, workspace },
      {
        kind: 'workspace_changed',
        workspace_id: id,
        detail: { event: random.pick(['killed', 'killed', 'paused']) },
      },
      { kind: random.pick(['heartbeat', 'pane_snapshot', 'unheard_of']) },
    ]);
    if (event.workspace) rows.set(id, workspace);
    if (event.detail?.event === 'killed') rows.delete(id);
    const next = applyEvent(deepFreeze(snapshot), deepFreeze(event));
    yield { call: 'applyEvent', snapshot, event, next, rows: [...rows.values()] };
    snapshot = next;
  }
}

test('a follower that applies every event holds what a new snapshot gives, row for row', () => {
  for (const { snapshot, next, rows } of watch(seeded(2))) {
    assert.deepEqual(next, snapshotOf(rows));
    assert(next.projects.flatMap((group) => group.workspaces).every((row) => rows.includes(row)));
    const copied = next.projects.filter((group, index) => group !== snapshot.projects[index]);
    assert.equal(copied.length, next === snapshot ? 0 : 1);
  }
});

test('there is no fleet before the first snapshot', () => {
  const workspace = { state: { id: 'w', repo_root: '/shop' } };
  assert.equal(applyEvent(undefined, { kind: 'session_activity', workspace }), undefined);
});

test('native and wasm follow alike', () => {
  const random = seeded(3);
  const calls = [...follow(random), ...follow(random), ...follow(random), ...watch(random)];
  assert.deepEqual(calls.map(inWasm), natively(calls));
});

test('misshapen arguments cannot panic the module', () => {
  const random = seeded(4);
  const bend = (value) => (value === undefined ? value : mutate(random, value));
  for (let run = 0; run < 20; run++) {
    for (const { held, answer, asked } of follow(random))
      assert.doesNotThrow(() => mergeTurns(bend(held), bend(answer), asked));
  }
  for (const { snapshot, event } of watch(random))
    assert.doesNotThrow(() => applyEvent(bend(snapshot), bend(event)));
});
