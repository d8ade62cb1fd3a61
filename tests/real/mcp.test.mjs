// The official MCP client runs a workspace over both transports, and real agents take the registration.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';
import { BEARER, overHttp, overStdio, serveHttp } from '../support/mcp.mjs';
import { startRealWorld } from '../support/real-agents.mjs';
import { GROVE, read, World } from '../support/world.mjs';

const TRANSPORTS = {
  stdio: overStdio,
  HTTP: async (_, world) => overHttp((await serveHttp(world)).url, BEARER),
};

for (const [name, open] of Object.entries(TRANSPORTS)) {
  test(`over ${name}, a workspace is created, messaged, waited on and killed`, async (t) => {
    const world = await World.start(t);
    const { client, call } = await open(t, world);
    const request = world.createRequest({ agent_name: 'claude', initial_prompt: 'fake:plain' });
    const { id: workspace_id, worktree_path } = await call('create_workspace', request);
    assert.equal((await call('wait_for_workspace', { workspace_id })).outcome, 'reached');

    await call('send_workspace_message', { workspace_id, text: 'fake:edit' });
    const { outcome, last_reply, workspace } = await call('wait_for_workspace', { workspace_id });
    assert.deepEqual([outcome, workspace.sessions[0].activity.state], ['reached', 'waiting']);
    const turn = (await world.turns({ id: workspace_id })).at(-1);
    assert.deepEqual([turn.user_text, turn.entries.at(-1).text], ['fake:edit', last_reply]);
    assert.match((await call('get_workspace_diff', { workspace_id })).patch, /^diff --git/);

    await call('kill_workspace', { workspace_id, delete_branch: true });
    assert.deepEqual(await call('list_workspaces'), { result: [] });
    assert.equal(existsSync(worktree_path), false);
    await client.close();
  });
}

test('over HTTP, a client without the bearer is refused', async (t) => {
  const world = await World.start(t);
  const { url } = await serveHttp(world);
  for (const bearer of [undefined, 'wrong', await world.deviceToken()]) {
    await assert.rejects(overHttp(url, bearer), /auth_missing|auth_invalid|401|Unauthorized/);
  }
});

test('install registers a server that the real agents find, and can be repeated', async (t) => {
  const world = await startRealWorld(t);
  await world.groveJson(['mcp', 'install']);
  assert.deepEqual(await world.groveJson(['mcp', 'install', '--target', 'all', '--read-only']), [
    { agent: 'claude', target: 'user' },
    { agent: 'claude', target: 'project' },
    { agent: 'codex', target: 'user' },
  ]);
  const args = ['mcp', 'serve', '--read-only'];
  assert.match(
    world.run('claude', ['mcp', 'list'], { cwd: world.home }),
    /grove: .*--read-only - . Connected/,
  );
  const { transport } = JSON.parse(world.run('codex', ['mcp', 'get', 'grove', '--json']));
  assert.deepEqual([transport.command, transport.args], [GROVE, args]);
  const shared = JSON.parse(read(world.repo, '.mcp.json')).mcpServers.grove;
  assert.deepEqual([shared.command, shared.args, shared.env], ['grove', args, {}]);
});
