// The real Claude Code in a container, whose hooks reach the daemon through the spool alone.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ContainerWorld, reasonToSkip, TOOLS } from '../support/containers.mjs';
import { ROOT } from '../support/world.mjs';

test('claude works and is answered in a container', { skip: reasonToSkip() }, async (t) => {
  const claude = realpathSync(join(TOOLS, 'agents/node_modules/.bin/claude'));
  const world = await ContainerWorld.start(t, { librariesOf: [claude] });
  const model = spawn(process.execPath, [join(ROOT, 'tests/support/fake-model.mjs')], { env: world.env });
  t.after(() => model.kill());
  const env = {
    ANTHROPIC_BASE_URL: String(await once(model.stdout, 'data')).trim(),
    ANTHROPIC_AUTH_TOKEN: 'fake-token',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    DISABLE_AUTOUPDATER: '1',
    ONBOARDED: JSON.stringify({
      hasCompletedOnboarding: true,
      projects: { [world.repo]: { hasTrustDialogAccepted: true } },
    }),
  };
  const command =
    'echo "$ONBOARDED" >"$CLAUDE_CONFIG_DIR/.claude.json"; claude --permission-mode acceptEdits';
  world.configure({ agents: [{ name: 'claude', command, env }] });
  // The host's network is the test's own, with only the fake model on it.
  world.define({ runArgs: ['--network=host', `--volume=${claude}:/bin/claude:ro`] });
  await world.groveJson(['trust', '--yes']);

  const workspace = await world.create({
    agent_name: 'claude',
    runtime: 'container',
    initial_prompt: 'fake:edit',
  });
  try {
    await world.untilReply(workspace, /I wrote and edited/);
    await world.untilState(workspace, 'waiting', ({ evidence }) => evidence.source === 'status_file');
    await world.act(workspace, 'message', { text: 'fake:permission' });
    const { permission } = await world.untilState(workspace, 'blocked', ({ permission }) => permission);
    await world.act(workspace, 'permission-answer', { request_id: permission.request_id, allow: true });
    await world.untilState(workspace, 'waiting', () => world.git(world.repo, 'tag') === 'reviewed');
  } catch (error) {
    t.diagnostic(world.screen(workspace));
    throw error;
  }
  await world.act(workspace, 'kill');
  assert.deepEqual(world.containers(), []);
});
