import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { fakeGitHub, fakeLinear, serve, TOKEN } from '../support/services.mjs';
import { World, write } from '../support/world.mjs';

const TODO = { name: 'Todo', type: 'unstarted' };
const keysOf = (tickets) => tickets.map(({ provider, id }) => `${provider}:${id}`);

async function start(t, { linearIssues = [{ identifier: 'ENG-1', state: TODO }], env } = {}) {
  const [github, linear] = [await fakeGitHub(t), await fakeLinear(t, linearIssues)];
  env ??= { GROVE_GITHUB_TOKEN: TOKEN, GROVE_LINEAR_TOKEN: TOKEN };
  const world = await World.start(t, { env: { ...env, GROVE_DEBUG: '1' } });
  const configure = (more = {}, each = {}) => {
    const tickets = { github: { ...github.config, ...each }, linear: { ...linear.config, ...each }, ...more };
    world.configure({ projects: [world.repo], tickets });
  };
  configure();
  const ask = (path, query = '') => world.api('GET', `/tickets/${path}?repo=${world.repo}${query}`);
  return { world, github, linear, configure, ask };
}

test('assigned tickets come from every page of every tracker', async (t) => {
  const linearIssues = Array.from({ length: 230 }, (_, index) => ({
    identifier: `ENG-${index + 1}`,
    state: TODO,
  }));
  linearIssues.push({ identifier: 'OPS-1', state: TODO });
  linearIssues.push({ identifier: 'ENG-900', state: { name: 'Done', type: 'completed' } });
  const { world, github, ask } = await start(t, { linearIssues });
  for (let count = 0; count < 250; count++) github.issue({ assignees: ['grove-bot'] });
  github.issue({ assignees: ['grove-bot'], pull_request: { merged_at: '2026-01-02T03:04:05Z' } });
  github.issue({ assignees: ['grove-bot'], state: 'closed' });
  github.issue({ assignees: ['maintainer'] });
  const elsewhere = await serve(t);
  github.linkHost = elsewhere.url;

  assert.equal(new Set(keysOf((await ask('assigned')).body)).size, 480);
  assert.deepEqual(elsewhere.requests, []);
  assert.deepEqual(keysOf((await ask('assigned', '&status=closed')).body), ['linear:ENG-900', 'github:252']);
  assert.deepEqual(keysOf(await world.groveJson(['tickets', 'assigned', '--status', 'done'])), [
    'linear:ENG-900',
  ]);
  assert.deepEqual((await ask('github/251')).body, {
    provider: 'github',
    id: '251',
    kind: 'pull_request',
    title: 'Issue 251',
    url: 'https://github.com/acme/shop/issues/251',
    status: 'merged',
    assignee: 'grove-bot',
    ambiguous: false,
  });
  assert.equal(github.requests[0].headers['x-github-api-version'], '2022-11-28');

  const refusals = [
    ask('assigned', '&provider=gitea'),
    ask('jira/1'),
    ask('github/..%2F1'),
    ask('linear/ENG-0'),
  ];
  assert.deepEqual(
    (await Promise.all(refusals)).map(({ error }) => error),
    ['ticket_provider_not_configured', 'invalid_request', 'invalid_request', 'ticket_provider_error'],
  );
  assert.equal((await world.api('GET', `/tickets/providers?repo=${world.dir}`)).error, 'unknown_repo_root');
});

const exhausted = (name, reset) => ({ [`${name}-remaining`]: '0', [`${name}-reset`]: String(reset) });
const LIMITS = {
  github: () => ({ status: 403, headers: exhausted('x-ratelimit', Math.round(Date.now() / 1000) + 900) }),
  linear: () => ({
    status: 400,
    headers: exhausted('x-ratelimit-requests', Date.now() + 900_000),
    body: { errors: [{ message: 'Rate limit exceeded', extensions: { code: 'RATELIMITED' } }] },
  }),
};

for (const [name, id] of [
  ['github', '1'],
  ['linear', 'ENG-1'],
]) {
  test(`${name}: a passing fault is retried, a lasting one is named, and the token stays put`, async (t) => {
    const { world, configure, ask, ...services } = await start(t);
    const [service, elsewhere] = [services[name], await serve(t)];
    services.github.issue();
    const after = async (...faults) => {
      service.faults.push(...faults);
      const { status, message } = await ask(`${name}/${id}`);
      assert.deepEqual(service.faults, []);
      return `${status} ${message ?? ''}`.trim();
    };
    assert.equal(await after({ status: 502 }, { status: 503 }), '200');
    assert.equal(await after({ status: 429, headers: { 'retry-after': '1' } }), '200');
    const [limited, retried] = service.requests.slice(-2);
    assert.ok(retried.at - limited.at >= 990, 'Retry-After was not honoured');
    assert.match(await after({ status: 500 }, { status: 500 }, { status: 500 }), /^502 \w+ answered 500$/);
    assert.match(await after({ status: 401, body: { message: `Bad ${TOKEN}` } }), /^502 .* 401: Bad \*\*\*$/);
    assert.match(await after({ body: [] }), /^502 /);
    assert.match(await after({ status: 307, headers: { location: elsewhere.url } }), /^502 .* a redirect/);
    assert.deepEqual(elsewhere.requests, []);

    assert.match(await after(LIMITS[name]()), /^502 .* limiting requests for another (89|90)\d s/);
    const asked = service.requests.length;
    assert.match(await after(), /limiting requests/);
    assert.equal(service.requests.length, asked);

    await world.restartDaemon();
    configure({}, { timeout_seconds: 0.3 });
    assert.match(await after('hang'), /^502 .* did not answer within/);
    assert.ok(!world.log.includes(TOKEN));
  });
}

test("tokens are read at each use, and a repo's own trackers wait for trust", async (t) => {
  const { world, github, configure, ask } = await start(t, { env: {} });
  github.issue();
  const found = async () =>
    (await ask('providers')).body.map(({ label, configured }) => `${label} ${configured}`);
  assert.deepEqual(await found(), ['Linear false', 'GitHub false']);
  assert.deepEqual((await ask('assigned')).body, []);
  assert.equal((await ask('github/1')).error, 'ticket_provider_not_configured');

  configure({ env_file: '~/tokens' });
  write(join(world.home, 'tokens'), 'GROVE_GITHUB_TOKEN=stale\n');
  assert.equal((await ask('github/1')).message, 'GitHub answered 401: Bad credentials');
  write(join(world.home, 'tokens'), `export GROVE_GITHUB_TOKEN="${TOKEN}"\n`);
  assert.equal((await ask('github/1')).status, 200);

  const own = await fakeGitHub(t);
  const tickets = { env_command: 'cat ~/tokens', github: { base_url: own.url } };
  write(join(world.repo, '.grove/config.json'), JSON.stringify({ tickets }));
  assert.equal((await ask('github/1')).status, 200);
  assert.deepEqual(own.requests, []);
  await world.grove(['trust', '--yes']);
  assert.equal((await ask('github/1')).message, 'GitHub answered 404: Not Found');
  assert.equal(own.requests.length, 1);
});

test('tickets are attached and detached by selector or link, and filter the list', async (t) => {
  const { world, github } = await start(t);
  github.issue({ title: 'Clear \u001b[2J the cart' });
  const [older, newer] = [await world.create({ title: '2 fixes' }), await world.create({ title: 'Newer' })];
  assert.deepEqual(older.ticket_refs, []);
  const attach = async (workspace, body) => keysOf((await world.act(workspace, 'tickets', body)).ticket_refs);
  await attach(older, { provider: 'gitea', id: '7' });
  await attach(older, { ref: '#1' });
  assert.deepEqual(await attach(older, { ref: 'acme/shop#1' }), ['gitea:7', 'github:1']);
  assert.deepEqual(await attach(older, { provider: 'gitea', id: '7', kind: 'pull_request' }), [
    'github:1',
    'gitea:7',
  ]);
  assert.equal((await world.post(older, 'tickets', { ref: 'other/shop#1' })).error, 'ticket_link_invalid');
  assert.match((await world.grove(['tickets', 'attach', '1', '-w', 'Newer'])).stdout, /holds github:1\.$/m);

  await world.restartDaemon();
  const holders = async (key) => (await world.get(`/workspaces?ticket=${key}`)).map(({ id }) => id);
  assert.deepEqual([await holders('github:1'), await holders('gitea:7')], [[newer.id], [older.id]]);
  const listed = await world.grove(['tickets', 'list'], { cwd: older.worktree_path });
  assert.match(listed.stdout, /github:1 +open +Clear \\u\{1b\}\[2J the cart.*\ngitea:7/);
  assert.match(listed.stderr, /gitea:7: gitea is not enabled/);

  await world.ok('DELETE', `/workspaces/${newer.id}/tickets?ref=%231`);
  assert.deepEqual(await holders('github:1'), [older.id]);
  await world.ok('DELETE', `/workspaces/${older.id}/tickets/github/1`);
  await world.ok('DELETE', `/workspaces/${older.id}/tickets/github/1`);
  assert.deepEqual((await world.groveJson(['tickets', 'detach', 'gitea:7', '-w', older.id])).ticket_refs, []);
});

test('a workspace is created from a ticket, or finds one in the name of its branch', async (t) => {
  const { world, github } = await start(t);
  github.issue({ title: 'The total is wrong' });
  const create = (...args) => world.groveJson(['create', '-a', 'quiet', ...args]);
  const summary = ({ title, branch, ticket_refs }) => [title, branch, ...keysOf(ticket_refs)].join(' | ');
  assert.equal(
    summary(await create('--ticket', '1')),
    'The total is wrong | grove/1-the-total-is-wrong | github:1',
  );
  assert.equal((await create('--ticket', '1')).branch, 'grove/1-the-total-is-wrong-2');
  assert.equal(summary(await create('Mine', '--ticket', 'eng-1')), 'Mine | grove/ENG-1-mine | linear:ENG-1');
  assert.equal(summary(await create('Named', '-b', 'fix/gh-12-cart')), 'Named | fix/gh-12-cart | github:12');

  assert.match((await world.grove(['create', '--ticket', '99'])).stderr, /GitHub answered 404/);
  const request = world.createRequest({ ticket: { provider: 'gitea', id: '1' } });
  assert.equal((await world.api('POST', '/workspaces', request)).error, 'ticket_provider_not_configured');
  assert.equal((await world.get('/workspaces')).length, 4);
});
