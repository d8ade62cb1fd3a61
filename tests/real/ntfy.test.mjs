import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { startNtfy, unlessMissing } from '../support/real-servers.mjs';
import { until, World, write } from '../support/world.mjs';

test('ntfy takes both its own channel and the webhook, once the token is right', {
  skip: unlessMissing('ntfy'),
}, async (t) => {
  const ntfy = await startNtfy(t);
  const channel = { enabled: true, topic: 'fleet', token_env: 'NTFY_TOKEN' };
  const notifications = {
    enabled: true,
    env_file: '~/tokens',
    ntfy: { ...channel, server_url: ntfy.url },
    webhook: { ...channel, url: ntfy.url },
  };
  const world = await World.start(t, { config: { notifications }, env: { GROVE_DEBUG: '1' } });
  write(join(world.home, 'tokens'), `NTFY_TOKEN=tk_${'0'.repeat(29)}\n`);
  const workspace = await world.create({
    agent_name: 'claude',
    title: 'Größe 修复',
    initial_prompt: 'fake:ask',
  });
  await until(() => world.log.includes('ntfy answered 401') && world.log.includes('webhook answered 401'));

  write(join(world.home, 'tokens'), `NTFY_TOKEN=${ntfy.token}\n`);
  await until(async () => (await ntfy.messages()).length >= 2);
  const expected = {
    title: 'shop: Größe 修复',
    message: 'Which database should the shop use?',
    priority: 4,
    tags: ['question'],
    click: `http://127.0.0.1:7420/w/${workspace.id}`,
  };
  const shown = ({ title, message, priority, tags, click }) => ({ title, message, priority, tags, click });
  assert.deepEqual((await ntfy.messages()).map(shown), [expected, expected]);

  assert.match((await world.grove(['doctor', '--notify'])).stdout, /ok +ntfy .*\nok +webhook /);
  assert.equal((await ntfy.messages()).at(-1).message, 'This is a test.');
});
