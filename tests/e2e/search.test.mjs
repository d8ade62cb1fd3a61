import assert from 'node:assert/strict';
import { test } from 'node:test';
import { appendSession, prompt } from '../support/transcripts.mjs';
import { World } from '../support/world.mjs';

test('a hit leads to its workspace and turn', async (t) => {
  const world = await World.start(t);
  const workspace = await world.createAgent('Mind the gazebo fake:plain');
  appendSession(world, 'other', [prompt('first'), prompt('another gazebo')], '/somewhere/else');

  const { hits, total } = await world.get(`/search?q=gazebo&repo=${world.repo}`);
  assert.deepEqual([total, hits[0].workspace_id, hits[0].turn_index], [1, workspace.id, 0]);
  assert.equal((await world.groveJson(['search', 'gazebo', '--here'])).total, 1);

  const { stdout, stderr } = await world.grove(['search', 'ANOTHER', 'gazebo']);
  assert.match(stdout, /^other .*turn 1.*\n {2}another gazebo\n/);
  const [, suggested] = stderr.match(/grove (sessions show .*)/);
  assert.match((await world.grove(suggested.split(' '))).stdout, /> another gazebo\n$/);
});

test('only the user on the host can make search forget a session', async (t) => {
  const world = await World.start(t);
  appendSession(world, 'secret', [prompt('zebrafinch')]);
  const token = await world.deviceToken();
  assert.equal(
    (await world.api('POST', '/sessions/secret/forget', undefined, { token })).error,
    'access_denied',
  );
  assert.equal((await world.get('/search?q=zebrafinch')).total, 1);

  await world.groveJson(['sessions', 'forget', 'sec']);
  await world.restartDaemon();
  assert.equal((await world.grove(['search', 'zebrafinch'])).stdout, 'No turn holds all of those words.\n');
  assert.equal((await world.api('GET', `/search?q=${'a'.repeat(2001)}`)).error, 'invalid_request');
});
