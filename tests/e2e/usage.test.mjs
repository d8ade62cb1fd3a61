import assert from 'node:assert/strict';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { appendSession, prompt, reply } from '../support/transcripts.mjs';
import { until, World } from '../support/world.mjs';

const MILLION = { output_tokens: 1_000_000 };

test('every usage route answers, with nothing and with something to report', async (t) => {
  const world = await World.start(t);
  const paths = ['summary', 'activity?metric=cost', 'sessions', 'breakdowns?dimension=token_class'];
  paths.push('series?dimension=model', 'quotas', 'findings', 'bash-commands', 'progress');
  const askAll = () => Promise.all(paths.map((path) => world.get(`/usage/${path}`)));
  const [nothing] = await askAll();
  assert.deepEqual([nothing.sessions, nothing.tokens.output, nothing.cost], [0, null, null]);

  const workspace = await world.createAgent('Run things fake:shell');
  const [summary, , sessions, , , , , commands] = await askAll();
  const { tokens } = (await world.row(workspace)).sessions[0];
  assert.deepEqual([summary.tokens, sessions.rows[0].project], [tokens, world.repo]);
  assert.ok(commands.total_calls > 0);
  assert.equal((await world.ok('POST', '/usage/refresh', { force: true })).changed_sources, 1);

  await world.act(workspace, 'kill');
  const { rows } = await world.get('/usage/breakdowns?dimension=workspace');
  assert.deepEqual(
    rows.map((row) => [row.key, row.tokens]),
    [[workspace.id, tokens]],
  );
  for (const path of ['breakdowns', 'findings?limit=501', 'summary?day=2026-02-30']) {
    assert.equal((await world.api('GET', `/usage/${path}`)).error, 'invalid_request', path);
  }
});

test('the index keeps usage that nobody asked for before its transcript was deleted', async (t) => {
  const world = await World.start(t, { daemon: false });
  const path = appendSession(world, 's', [prompt('hi'), reply('m', 'hello', MILLION)]);
  await world.startDaemon();
  // The background pass turns to search once usage is stored.
  await until(() => existsSync(join(world.stateDir, 'search.sqlite3')));
  await world.stopDaemon();
  rmSync(path);
  await world.startDaemon();
  assert.equal((await world.get('/usage/summary')).cost.amount, '15.000000');
});

test('grove usage prints tables, JSON and CSV in the time zone of its reader', async (t) => {
  const world = await World.start(t, { daemon: false });
  const usage = (args, env) => world.grove(['usage', ...args], { env });
  assert.equal((await usage([])).stdout, 'No usage found.\n');

  appendSession(world, 's', [prompt('=cmd(), "quoted"'), reply('a', 'x', MILLION)]);
  assert.match(
    (await usage([])).stdout,
    /^DAY.*\n2026-03-01 +1 +0 +1\.0M .*\$15\.00 +█+\nTotal[\s\S]*MODEL[\s\S]*\nshop /,
  );
  for (const TZ of ['Asia/Tokyo', 'JST-9'])
    assert.match((await usage(['daily'], { TZ })).stdout, /2026-03-02/, TZ);
  assert.equal(
    (await usage(['monthly', '--csv'])).stdout.split('\n')[1],
    '2026-03,1,0,1000000,0,0,15.000000',
  );
  assert.match((await usage(['sessions', '--csv'])).stdout, /,"'=cmd\(\), ""quoted""",/);
  assert.equal((await world.groveJson(['usage', 'projects', '--project', '.'])).rows[0].key, world.repo);
  assert.equal((await usage(['--since', '2026-03-02'])).stdout, 'No usage found.\n');

  appendSession(world, 's', [reply('b', 'x', { model: 'homemade' })]);
  const { stdout, stderr } = await usage(['models']);
  assert.match(stdout, /homemade .* -.*\nTotal .*≥\$15\.00/);
  assert.match(stderr, /costs leave out homemade/);
});

test('usage can be turned off, and sessions still read', async (t) => {
  const world = await World.start(t, { config: { usage: { enabled: false } } });
  appendSession(world, 's', [prompt('hi')]);
  assert.equal((await world.api('GET', '/usage/summary')).error, 'capability_unavailable');
  assert.equal((await world.groveJson(['sessions', 'list', '--host'])).length, 1);
});
