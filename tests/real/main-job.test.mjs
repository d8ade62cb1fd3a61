import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { launchBrowser, openApp } from '../support/browser.mjs';
import { startRealWorld } from '../support/real-agents.mjs';

test('the real Claude Code is created from the command line and followed in a browser', async (t) => {
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const world = await startRealWorld(t, { daemon: false });
  const state = async (wanted) =>
    (await world.grove(['wait', 'cart', '--for', wanted, '--timeout', '60'])).stdout;

  const workspace = await world.groveJson([
    'create',
    'Fix the cart',
    '-a',
    'claude',
    '-p',
    'Wait a little fake:sleep',
  ]);
  const [working, { page }] = await Promise.all([state('working'), openApp(t, browser, world)]);
  assert.equal(working, 'working\n');
  await page
    .getByRole('link', { name: /Fix the cart/ })
    .first()
    .click();
  let loads = 0;
  page.on('load', () => loads++);
  const transcript = page.getByRole('region', { name: 'Transcript' });
  await transcript.getByText('I slept.').waitFor();
  assert.equal(await state('waiting'), 'waiting\n');

  assert.equal((await world.grove(['message', 'cart', 'Add a cart fake:edit'])).status, 0);
  await transcript.getByText('I wrote and edited cart.js.').waitFor();
  const { session_id } = (await world.row(workspace)).sessions[0].session;
  assert.deepEqual(
    [loads, new Set(world.sent().map((request) => request.session))],
    [0, new Set([session_id])],
  );

  assert.equal((await world.grove(['kill', 'cart'])).status, 0);
  assert.deepEqual([existsSync(workspace.worktree_path), world.tmuxSessions()], [false, []]);
});
