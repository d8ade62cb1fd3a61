// Real Gitea and ntfy servers on loopback, from scripts/setup-servers or from PATH.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { ROOT, until, write } from './world.mjs';

const FOLDERS = [
  join(process.env.GROVE_TOOLS ?? join(ROOT, '.tools'), 'servers/bin'),
  ...process.env.PATH.split(delimiter),
];
const find = (name) => FOLDERS.map((folder) => join(folder, name)).find(existsSync);

/** A test's `skip` option. In CI a missing server is a failure. */
export function unlessMissing(...names) {
  const missing = names.filter((name) => !find(name)).join(' and ');
  assert.ok(!missing || process.env.CI !== 'true', `${missing} must be installed in CI`);
  return missing ? `${missing} is not installed; see scripts/setup-servers` : false;
}

/** Neither server can take port 0 and say which it got. */
async function freeAddress() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return { port, url: `http://127.0.0.1:${port}` };
}

function sandbox(t, name) {
  const dir = mkdtempSync(join(tmpdir(), `grove-${name}-`));
  const options = { cwd: dir, env: { HOME: dir, PATH: process.env.PATH, USER: userInfo().username } };
  let server;
  t.after(async () => {
    if (server?.kill('SIGKILL')) await once(server, 'exit');
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });
  return {
    dir,
    run: (args, env) =>
      execFileSync(find(name), args, {
        ...options,
        env: { ...options.env, ...env },
        encoding: 'utf8',
        stdio: 'pipe',
      }),
    async serve(args, health) {
      server = spawn(find(name), args, { ...options, stdio: 'ignore' });
      await until(async () => (await fetch(health)).ok, `${name} to start`, 60_000);
    },
  };
}

/** A server on which only `token` may use the topic `fleet`. */
export async function startNtfy(t) {
  const [{ dir, run, serve }, { port, url }] = [sandbox(t, 'ntfy'), await freeAddress()];
  const file = join(dir, 'server.yml');
  write(file, `listen-http: 127.0.0.1:${port}\nauth-file: ${dir}/auth.db\nauth-default-access: deny-all\n`);
  await serve(['serve', '--config', file], `${url}/v1/health`);
  run(['user', '--config', file, 'add', '--role', 'admin', 'dev'], { NTFY_PASSWORD: 'a password' });
  const [token] = run(['token', '--config', file, 'add', 'dev']).match(/tk_\w+/);
  const messages = async () => {
    const response = await fetch(`${url}/fleet/json?poll=1`, {
      headers: { authorization: `Bearer ${token}` },
    });
    return (await response.text())
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  };
  return { url, token, messages };
}

/** The public repo maintainer/shop, which `grove-bot` administers and `visitor` can only read. */
export async function startGitea(t) {
  const [{ dir, run, serve }, { port, url }] = [sandbox(t, 'gitea'), await freeAddress()];
  const settings = [
    // In the tests' network namespace every user is called root.
    `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\nWORK_PATH = ${dir}`,
    `[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = ${url}/\nDISABLE_SSH = true\nOFFLINE_MODE = true`,
    `[database]\nDB_TYPE = sqlite3\nPATH = ${dir}/gitea.db\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 10000`,
    '[security]\nINSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1',
    '[indexer]\nISSUE_INDEXER_TYPE = db',
    '[api]\nMAX_RESPONSE_ITEMS = 2',
    '[webhook]\nALLOWED_HOST_LIST = loopback',
    '[cron.update_checker]\nENABLED = false',
  ];
  const config = ['--config', join(dir, 'app.ini'), '--work-path', dir];
  write(config[1], settings.join('\n'));
  await serve([...config, 'web'], `${url}/api/healthz`);
  const tokens = {};
  for (const name of ['operator', 'maintainer', 'grove-bot', 'visitor']) {
    const account = ['--username', name, '--email', `${name}@example.com`, '--password', 'a long password'];
    const flags = ['--must-change-password=false', '--access-token', '--access-token-scopes', 'all'];
    [tokens[name]] = run([...config, 'admin', 'user', 'create', ...account, ...flags]).match(
      /\b[0-9a-f]{40}\b/,
    );
  }
  const call = async (user, method, path, body) => {
    const headers = { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    const answer = await response.text();
    assert.ok(response.ok, `${method} ${path}: ${response.status} ${answer}`);
    return answer && JSON.parse(answer);
  };
  const api = (user, method, path, body) => call(user, method, `/repos/maintainer/shop/${path}`, body);
  await call('maintainer', 'POST', '/user/repos', { name: 'shop', auto_init: true, default_branch: 'main' });
  await api('maintainer', 'PUT', 'collaborators/grove-bot', { permission: 'admin' });
  return { url, tokens, api, config: { enabled: true, base_url: url, owner: 'maintainer', repo: 'shop' } };
}
