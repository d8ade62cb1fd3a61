import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { routes } from '@grove/contracts';
import { read, until, World, write } from '../support/world.mjs';

const ROWS = Object.values(routes);
const pathOf = (row) => row.path.replaceAll(/\{\w+\}/g, randomUUID());
const pair = (world, label = 'Phone') => world.ok('POST', '/auth/pair', { label }, { token: null });
const poll = (world, id) => world.api('GET', `/auth/pair/${id}`, undefined, { token: null });

/** fetch would not let a test choose its Host. */
async function statusWith(world, path, headers) {
  const authorization = `Bearer ${world.address.local_token}`;
  const [response] = await once(
    request(world.url + path, { headers: { authorization, ...headers } }).end(),
    'response',
  );
  response.destroy();
  return response.statusCode;
}

test('every row of the route table is served, and takes only its own credential', async (t) => {
  const world = await World.start(t);
  const tokens = {
    none: null,
    device: await world.deviceToken(),
    hook: read(world.configDir, 'hook-ingest.token'),
    forwarder: (await world.ok('POST', '/issue-ops/token')).token,
  };
  const admitted = {
    open: Object.keys(tokens),
    forwarder: ['forwarder', 'device'],
    session: ['device'],
    hook: ['hook'],
  };
  assert.ok(ROWS.length > 50);
  for (const row of ROWS) {
    for (const [credential, token] of Object.entries(tokens)) {
      const response = await world.fetch(row.method, pathOf(row), undefined, { token });
      const error = response.ok ? await response.body?.cancel() : (await response.json()).detail.error;
      assert.ok(!['route_not_found', 'method_not_allowed'].includes(error), `${row.name} is not served`);
      assert.equal(
        ![401, 403].includes(response.status),
        (admitted[row.access] ?? []).includes(credential),
        `${row.name} with ${credential}`,
      );
    }
  }
  assert.deepEqual(
    await world.get('/openapi.json'),
    JSON.parse(read(new URL('../../contracts-wasm/generated/openapi.json', import.meta.url).pathname)),
  );
});

test('a device pairs by its code, collects its token once, and is signed out mid-stream', async (t) => {
  const world = await World.start(t);
  const challenge = await pair(world);
  assert.match(challenge.code, /^[B-Z2-9]{4}-[B-Z2-9]{4}$/);
  assert.equal((await poll(world, challenge.challenge_id)).body.state, 'pending');
  assert.match(
    (await world.grove(['auth', 'pending'])).stdout,
    new RegExp(`${challenge.code} +Phone +pending`),
  );

  assert.equal((await world.grove(['auth', 'approve', challenge.code.toLowerCase()])).status, 0);
  const { token } = (await poll(world, challenge.challenge_id)).body;
  assert.match(token, /^grove_v1_[\w-]{43}$/);
  assert.deepEqual((await poll(world, challenge.challenge_id)).body, {
    challenge_id: challenge.challenge_id,
    state: 'consumed',
    token: null,
    expires_at: null,
  });
  assert.equal(
    (await world.api('POST', `/auth/pair/${challenge.challenge_id}/deny`)).error,
    'pair_already_resolved',
  );
  const file = join(world.configDir, 'auth.json');
  assert.deepEqual([read(file).includes(token), statSync(file).mode & 0o777], [false, 0o600]);

  await world.restartDaemon();
  const { session_id } = await world.ok('GET', '/auth/sessions/me', undefined, { token });
  const stream = await world.stream('/events', { token });
  assert.equal((await world.grove(['auth', 'revoke', session_id.slice(0, 8)])).status, 0);
  await stream.ended;
  assert.equal((await world.api('GET', '/whoami', undefined, { token })).error, 'auth_invalid');
  assert.deepEqual(await world.groveJson(['auth', 'sessions']), []);
});

test("a paired device can deny another's pairing, but neither approve nor collect it", async (t) => {
  const world = await World.start(t);
  const token = await world.deviceToken();
  const challenge = await pair(world);
  const [seen] = await world.ok('GET', '/auth/pending', undefined, { token });
  assert.equal(
    (await world.api('POST', `/auth/pair/${seen.challenge_id}/approve`, undefined, { token })).error,
    'access_denied',
  );

  await world.grove(['auth', 'approve', challenge.challenge_id]);
  assert.equal((await poll(world, seen.challenge_id)).error, 'pair_not_found');
  await world.ok('POST', `/auth/pair/${seen.challenge_id}/deny`, undefined, { token });
  assert.deepEqual(
    [(await poll(world, challenge.challenge_id)).body.state, await world.get('/auth/pending')],
    ['denied', []],
  );
});

test('pairing expires, is limited in rate, and wants a label', async (t) => {
  const world = await World.start(t, { config: { auth: { pair_init_per_minute: 2 } } });
  const start = async (label) => (await world.api('POST', '/auth/pair', { label }, { token: null })).error;
  const { challenge_id } = await pair(world);
  assert.deepEqual(
    [await start(' '), await start('x'.repeat(129)), await start('Second'), await start('Third')],
    ['invalid_label', 'invalid_label', undefined, 'rate_limited'],
  );

  const file = JSON.parse(read(world.configDir, 'auth.json'));
  file.challenges[0].expires_at = new Date(Date.now() - 1000).toISOString();
  write(join(world.configDir, 'auth.json'), JSON.stringify(file));
  assert.equal((await poll(world, challenge_id)).body.state, 'expired');
});

test('tokens that the reference writes to auth.json work at once, slide, and end when it revokes them', async (t) => {
  const world = await World.start(t);
  const token = `grove_v1_${'a'.repeat(43)}`;
  const at = (seconds) => new Date(Date.now() + seconds * 1000).toISOString().replace('Z', '+00:00');
  const token_hash = createHash('sha256').update(token).digest('hex');
  const writeSession = (fields) => {
    const session = {
      session_id: randomUUID(),
      label: 'tui',
      token_hash,
      created_at: at(-900),
      expires_at: at(900),
      last_seen_at: at(0),
      revoked_at: null,
    };
    write(
      join(world.configDir, 'auth.json'),
      JSON.stringify({ version: 1, challenges: [], sessions: [{ ...session, ...fields }] }),
    );
  };
  const whoami = () => world.api('GET', '/whoami', undefined, { token });

  writeSession({ expires_at: at(-1) });
  assert.equal((await whoami()).status, 401);
  writeSession({ last_seen_at: at(-120) });
  assert.deepEqual(Object.keys((await whoami()).body).slice(-2), ['platform', 'python_version']);
  await until(
    async () => Date.parse((await world.get('/auth/sessions'))[0].expires_at) > Date.now() + 86_400_000,
  );

  const stream = await world.stream('/events', { token });
  writeSession({ revoked_at: at(0) });
  await stream.ended;
  write(join(world.configDir, 'auth.json'), '{');
  assert.equal((await whoami()).error, 'auth_store_unavailable');
  assert.equal((await world.grove(['ls'])).status, 0);
});

test('a foreign Host or Origin is refused everywhere, and a forwarded port is not', async (t) => {
  const world = await World.start(t);
  const { id } = await world.create();
  const upgrade = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': 'dGhlIHNhbXBsZSBub25jZQ==',
  };
  const foreign = [
    { origin: 'http://example.com' },
    { origin: 'null' },
    { origin: 'http://localhost:1' },
    { host: 'example.com', origin: 'http://example.com' },
    { host: 'localhost.example.com' },
  ];
  for (const headers of foreign) {
    for (const path of ['/healthz', '/workspaces', '/events'])
      assert.equal(await statusWith(world, path, headers), 403, JSON.stringify(headers));
    assert.equal(await statusWith(world, `/workspaces/${id}/terminal`, { ...upgrade, ...headers }), 403);
  }
  for (const host of ['localhost:9999', '[::1]:9999'])
    assert.equal(await statusWith(world, '/workspaces', { host, origin: `http://${host}` }), 200);
});

test('bad requests get one envelope that names the field, after the credential is checked', async (t) => {
  const world = await World.start(t);
  const refusal = async (...call) => {
    const { status, error, message } = await world.api(...call);
    return `${status} ${error}: ${message}`;
  };
  const badBranch = world.createRequest({ branch_plan: { kind: 'new_named', name: '-x' } });

  assert.equal(
    await refusal('POST', '/workspaces', badBranch),
    '422 invalid_request: branch_plan.name: must not start with "-"',
  );
  assert.match(await refusal('POST', '/workspaces', '{', { token: null }), /^401 auth_missing/);
  assert.match(await refusal('POST', '/workspaces', '{'), /^422 invalid_request: body: is not valid JSON/);
  assert.match(
    await refusal('POST', '/workspaces', '{}', { headers: { 'content-type': 'text/plain' } }),
    /^422 .*Content-Type/,
  );
  assert.match(await refusal('POST', '/workspaces', `"${'x'.repeat(2 << 20)}"`), /^413 payload_too_large/);
  assert.match(
    await refusal('POST', '/workspaces/none/kill', { force: true }),
    /^422 .*force: is not a known key/,
  );
  assert.match(await refusal('POST', '/workspaces/none/kill'), /^404 workspace_not_found/);
  assert.match(await refusal('GET', '/workspaces/..%2F..%2Fx/diff'), /^404 workspace_not_found/);
  assert.match(await refusal('GET', '/workspaces?repo=/nowhere&ticket=42'), /^422 invalid_ticket_filter/);
  assert.match(await refusal('GET', '/nowhere'), /^404 route_not_found/);
  assert.match(await refusal('DELETE', '/workspaces'), /^405 method_not_allowed/);

  const hook = (session_id) =>
    world.api(
      'POST',
      '/hooks/agent-events',
      { session_id },
      { token: read(world.configDir, 'hook-ingest.token') },
    );
  assert.deepEqual([(await hook('../../x')).status, (await hook('unknown')).status], [422, 204]);
});

test('there is one daemon for a state directory, on loopback only', async (t) => {
  const world = await World.start(t);
  assert.match((await world.grove(['daemon', 'serve', '--port', '0'])).stderr, /already running/);
  await world.stopDaemon();
  assert.match(
    (await world.grove(['daemon', 'serve', '--host', '0.0.0.0'])).stderr,
    /must be a loopback address/,
  );

  const listings = await Promise.all(Array.from({ length: 6 }, () => world.grove(['ls'])));
  assert.deepEqual(
    listings.map(({ status, stderr }) => [status, stderr]),
    Array(6).fill([0, '']),
  );
  assert.equal((await world.groveJson(['daemon', 'status'])).pid, world.address.pid);
  assert.equal((await world.grove(['daemon', 'stop'])).status, 0);
  assert.equal((await world.grove(['daemon', 'status'])).status, 1);
});
