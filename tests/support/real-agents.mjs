// A world whose `claude` and `codex` are the real programs, talking to fake-model.mjs.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, read, World, write } from './world.mjs';

const PROGRAMS = join(process.env.GROVE_TOOLS ?? join(ROOT, '.tools'), 'agents/node_modules/.bin');

const codexConfig = (url, repo) => `model_provider = "fake"
check_for_update_on_startup = false
[model_providers.fake]
name = "fake"
base_url = "${url}/v1"
env_key = "FAKE_API_KEY"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 1
[projects."${repo}"]
trust_level = "trusted"
[analytics]
enabled = false
[feedback]
enabled = false
[features]
daemon_auto_start = false
daemon_updates = false
plugins = false
apps = false
[notice.model_migrations]
"gpt-5.5" = "gpt-6-sol"
`;

/** Both agents trust `world.repo`. `world.sent()` is the fake model's log. */
export async function startRealWorld(t, { daemon = true } = {}) {
  assert.equal(process.env.GROVE_OFFLINE, '1', 'run real agents only through scripts/offline');
  // The default permission mode needs a check on the server, which the fake model lacks.
  const agents = [{ name: 'claude', command: 'claude --permission-mode acceptEdits' }];
  const world = await World.start(t, { config: { agents }, daemon: false });
  const log = join(world.dir, 'sent.jsonl');
  const model = spawn(process.execPath, [join(ROOT, 'tests/support/fake-model.mjs'), '--log', log], {
    env: world.env,
  });
  t.after(() => model.kill());
  const url = String(await once(model.stdout, 'data')).trim();

  const scratch = join(world.dir, 'tmp');
  mkdirSync(scratch);
  Object.assign(world.env, {
    PATH: `${PROGRAMS}:${world.env.PATH}`,
    SHELL: '/bin/bash',
    TMPDIR: scratch,
    CLAUDE_CODE_TMPDIR: scratch,
    XDG_RUNTIME_DIR: scratch,
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_AUTH_TOKEN: 'fake-token',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
    CLAUDE_CODE_MAX_RETRIES: '2',
    DISABLE_AUTOUPDATER: '1',
    FAKE_API_KEY: 'fake-key',
  });
  const trusted = {
    hasCompletedOnboarding: true,
    projects: { [world.repo]: { hasTrustDialogAccepted: true } },
  };
  write(join(world.home, '.claude.json'), JSON.stringify(trusted));
  write(join(world.home, '.claude/settings.json'), '{}');
  write(join(world.home, '.codex/config.toml'), codexConfig(url, world.repo));
  world.sent = () => read(log).trim().split('\n').map(JSON.parse);
  if (daemon) await world.startDaemon();
  return world;
}
