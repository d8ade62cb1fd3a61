import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { createClient, limits, matchRoute, routePath, routes } from '@grove/contracts';
import { sessionOf } from './support/sessions.mjs';

/** A client of a server that answers with `respond`, and the requests that reached it. */
async function serve(t, respond) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    requests.push({ method, url, headers, body: await text(request) });
    respond(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}/`;
  return { client: createClient({ baseUrl, headers: () => ({ authorization: 'Bearer t' }) }), requests };
}

const answer = (status, body, headers) => (response) =>
  response.writeHead(status, headers).end(JSON.stringify(body));
const frame = (seq) =>
  `id: ${seq}\nevent: heartbeat\ndata: {"kind":"heartbeat","seq":${seq},"detail":{"é":""}}\n\n`;

test('a call sends its path, query and headers, and gives the answer with its unknown fields', async (t) => {
  const session = sessionOf([], { added: 1 });
  const { client, requests } = await serve(t, answer(200, session));
  const call = {
    params: { id: 'a/b', session_id: 'c?d' },
    query: { last: 2, since: null },
    headers: { 'x-a': 'b' },
  };
  assert.deepEqual(await client.getWorkspaceTurns(call), session);
  const [{ url, headers }] = requests;
  assert.deepEqual(
    [url, headers.authorization, headers['x-a']],
    ['/workspaces/a%2Fb/sessions/c%3Fd/turns?last=2', 'Bearer t', 'b'],
  );
});

test('an optional body is sent empty, and 204 gives nothing', async (t) => {
  const { client, requests } = await serve(t, answer(204));
  assert.equal(await client.killWorkspace({ params: { id: 'w' } }), undefined);
  const [{ method, body, headers }] = requests;
  assert.deepEqual([method, body, headers['content-type']], ['POST', '{}', 'application/json']);
});

test('a bad call is refused before it is sent', async (t) => {
  const { client, requests } = await serve(t, answer(204));
  const create = (body) => client.createWorkspace({ body: { agent_name: 'a', title: 'b', ...body } });
  await assert.rejects(create({ title: '' }), {
    error: 'invalid_request',
    message: 'title: must not be empty',
  });
  await assert.rejects(create({ repo_root: 'x'.repeat(limits.requestBytes) }), {
    error: 'payload_too_large',
  });
  await assert.rejects(client.listSessions({ query: { limit: 0 } }), { error: 'invalid_request' });
  await assert.rejects(client.killWorkspace({ params: { id: '..' } }), { error: 'invalid_request' });
  assert.deepEqual(requests, []);
});

test('every failure is thrown as a refusal', async (t) => {
  const detail = { error: 'from_a_newer_daemon', message: 'no', hint: 'wait' };
  const failures = [
    [answer(409, { detail }), detail],
    [answer(502, 'Bad Gateway'), { error: 'daemon_unreachable' }],
    [
      answer(200, { status: 'ok' }),
      { error: 'grove_error', message: /not a HealthView: version: is required/ },
    ],
    [(response) => response.destroy(), { error: 'daemon_unreachable' }],
  ];
  for (const [respond, refusal] of failures)
    await assert.rejects((await serve(t, respond)).client.health(), refusal);
});

test('a page says what is left', async (t) => {
  const link = '</sessions?limit=1&cursor=recent~5~a%2Bb>; rel="next"';
  const { client } = await serve(t, answer(200, [], { 'x-total-count': '7', link }));
  assert.deepEqual(await client.listSessions(), { rows: [], total: 7, nextCursor: 'recent~5~a+b' });
});

test('a stream resumes, and gives whole events however its bytes are split', async () => {
  const bytes = Buffer.from(`${frame(8)}: keepalive\n\n${frame(9)}`);
  const fetch = async (_, { headers }) => {
    assert.equal(headers.get('last-event-id'), '7');
    return new Response(ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte))));
  };
  const events = [];
  for await (const event of createClient({ baseUrl: '', fetch }).followEvents({ lastEventId: 7 }))
    events.push(event);
  assert.deepEqual(
    events,
    [8, 9].map((seq) => ({ kind: 'heartbeat', seq, detail: { é: '' } })),
  );
});

test('leaving a stream or aborting it closes the connection', async (t) => {
  const closed = [];
  const { client } = await serve(t, (response) => {
    closed.push(once(response, 'close'));
    response.write(frame(1));
  });
  for await (const _ of client.followEvents()) break;
  const controller = new AbortController();
  const events = client.followEvents({ signal: controller.signal });
  await events.next();
  controller.abort();
  await assert.rejects(events.next(), { name: 'AbortError' });
  assert.equal((await Promise.all(closed)).length, 2);
});

test('a silent stream is given up', async (t) => {
  t.mock.timers.enable({ apis: ['setTimeout'] });
  const pull = () => t.mock.timers.tick(limits.streamStaleSeconds * 1000);
  const fetch = async () => new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
  const events = createClient({ baseUrl: '', fetch }).followEvents();
  await assert.rejects(events.next(), { error: 'daemon_unreachable', message: /silent/ });
});

test('a WebSocket route gives its URL', () => {
  const url = createClient({ baseUrl: 'https://localhost/api' }).openTerminal({
    params: { id: 'w' },
    query: { cols: 80 },
  });
  assert.equal(url, 'wss://localhost/api/workspaces/w/terminal?cols=80');
});

test('each route is matched by its own path and by nothing that only resembles it', () => {
  for (const route of routes) {
    const params = Object.fromEntries(
      [...route.path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, `é/${name}`]),
    );
    assert.deepEqual(matchRoute(route.method, routePath(route.name, params)), { route, params });
  }
  for (const path of [
    '/workspaces/',
    '/workspaces/%2e%2e',
    '/workspaces/%ff',
    '/workspaces/a/b',
    'workspaces',
  ]) {
    assert.equal(matchRoute('GET', path), undefined, path);
  }
  assert.equal(matchRoute('PUT', '/workspaces'), undefined);
});
