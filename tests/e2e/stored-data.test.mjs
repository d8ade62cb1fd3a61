import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, World } from '../support/world.mjs';

/** Where SQLite's file header keeps `user_version`. */
const USER_VERSION = 60;

async function withStore(t, version) {
  const world = await World.start(t, { daemon: false });
  mkdirSync(world.stateDir, { recursive: true });
  world.store = join(world.stateDir, 'grove.sqlite3');
  copyFileSync(join(ROOT, `tests/fixtures/store/version-${version}.sqlite3`), world.store);
  return world;
}

test('a store of format version 1 opens whole', async (t) => {
  const world = await withStore(t, 1);
  await world.startDaemon();

  const listed = await world.get('/workspaces');
  const summary = ({ title, status, branch, model, description }) => [
    title,
    status,
    branch,
    model,
    description,
  ];
  assert.deepEqual(listed.map(summary), [
    ['Paused', 'paused', 'paused', null, null],
    ['Running', 'orphaned', 'running', 'haiku', 'With a phase'],
  ]);
  const [paused, running] = listed;
  assert.equal((await world.get(`/workspaces/${paused.id}/queue`)).messages[0].text, 'Held for later');
  assert.equal((await world.get(`/workspaces/${running.id}/phase`)).phase, 'verifying');
  assert.match((await world.row(running)).sessions[0].session.session_id, /^[0-9a-f-]{36}$/);
  const [saved] = await world.get('/saved');
  assert.deepEqual([saved.title, saved.dirty_files, saved.unmerged_commits], ['Killed', 1, 1]);
  assert.equal(world.log, '');
});

test('a store from a newer version is refused untouched', async (t) => {
  const world = await withStore(t, 1);
  const newer = readFileSync(world.store);
  newer.writeUInt32BE(999, USER_VERSION);
  writeFileSync(world.store, newer);

  const { status, stderr } = await world.grove(['ls']);
  assert.deepEqual([status, readFileSync(world.store)], [1, newer]);
  assert.match(stderr, /was written by a newer Grove\nhint: upgrade Grove/);
});
