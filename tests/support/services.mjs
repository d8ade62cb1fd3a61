// Stand-ins on loopback for GitHub, Linear, Gotify and a webhook, following their published references.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { text } from 'node:stream/consumers';

export const TOKEN = 'tok-5ecret-0123456789';

/**
 * Serves `answer(request)`, which gives `{ status, body, headers }`, until the test ends. Each entry
 * pushed to `faults` replaces one answer; `'hang'` sends none. `outage` replaces them all.
 */
export async function serve(t, answer = () => ({}), tls = undefined) {
  const service = { requests: [], faults: [], outage: undefined };
  const listener = async (incoming, outgoing) => {
    const { pathname: path, searchParams: query } = new URL(incoming.url, service.url);
    const sent = await text(incoming);
    const { method, headers } = incoming;
    const request = { method, path, query, headers, body: sent && JSON.parse(sent), at: Date.now() };
    service.requests.push(request);
    const reply = service.outage ?? service.faults.shift() ?? answer(request);
    if (reply === 'hang') return;
    request.status = reply.status ?? 200;
    outgoing.writeHead(request.status, { 'content-type': 'application/json', ...reply.headers });
    outgoing.end(JSON.stringify(reply.body ?? {}));
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  service.url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  /** The bodies of the requests that it accepted. */
  service.taken = () => service.requests.filter(({ status }) => status < 300).map(({ body }) => body);
  return service;
}

export function fakeGotify(t) {
  return serve(t, ({ method, path, headers, body }) => {
    const refuse = (status, error, errorDescription) => ({
      status,
      body: { error, errorCode: status, errorDescription },
    });
    if (method !== 'POST' || path !== '/message') return refuse(404, 'Not Found', 'page not found');
    if (headers['x-gotify-key'] !== TOKEN) return refuse(401, 'Unauthorized', 'provide a valid access token');
    return body.message ? { body: { id: 1, appid: 1, ...body } } : refuse(400, 'Bad Request', 'no message');
  });
}

/** The repo acme/shop. The token is `grove-bot`'s; `maintainer` can write and `visitor` can read. */
export async function fakeGitHub(t) {
  const [issues, comments] = [[], []];
  const permissions = { 'grove-bot': 'write', maintainer: 'write', visitor: 'read' };
  const missing = { status: 404, body: { message: 'Not Found' } };
  const pageOf = (number) => `https://github.com/acme/shop/issues/${number}`;

  const page = (items, { path, query }) => {
    const [size, at] = [Math.min(Number(query.get('per_page') ?? 30), 100), Number(query.get('page') ?? 1)];
    const to = (number, relation) => {
      const next = new URLSearchParams({ ...Object.fromEntries(query), page: number });
      return `<${github.linkHost ?? github.url}${path}?${next}>; rel="${relation}"`;
    };
    const links = [at > 1 && to(at - 1, 'prev'), at * size < items.length && to(at + 1, 'next')];
    return {
      body: items.slice((at - 1) * size, at * size),
      headers: { link: links.filter(Boolean).join(', ') },
    };
  };
  const withIssue = (use) => (request, number) =>
    issues[number - 1] ? use(issues[number - 1], request) : missing;
  const withComment = (use) => (request, id) => {
    const comment = comments.find((known) => known.id === Number(id));
    return comment ? { body: use(comment, request) } : missing;
  };
  const routes = {
    'GET issues': (request) => {
      const [state, login] = [request.query.get('state') ?? 'open', request.query.get('assignee')];
      const isWanted = (issue) =>
        [issue.state, 'all'].includes(state) && issue.assignees.some((user) => user.login === login);
      return page(issues.filter(isWanted).reverse(), request);
    },
    'GET issues/(\\d+)': withIssue((body) => ({ body })),
    'GET issues/(\\d+)/comments': withIssue(({ number }, request) => page(github.thread(number), request)),
    'POST issues/(\\d+)/comments': withIssue(({ number }, { body }) => ({
      status: 201,
      body: github.comment(number, 'grove-bot', body.body),
    })),
    'POST issues/(\\d+)/assignees': withIssue((issue, { body }) => {
      issue.assignees.push(...body.assignees.map((login) => ({ login })));
      return { status: 201, body: issue };
    }),
    'DELETE issues/(\\d+)/assignees': withIssue((issue, { body }) => {
      issue.assignees = issue.assignees.filter(({ login }) => !body.assignees.includes(login));
      return { body: issue };
    }),
    'GET issues/comments/(\\d+)': withComment((comment) => comment),
    'PATCH issues/comments/(\\d+)': withComment((comment, { body }) => Object.assign(comment, body)),
    'GET collaborators/([^/]+)/permission': (_, login) =>
      permissions[login] ? { body: { permission: permissions[login], user: { login } } } : missing,
  };
  const github = await serve(t, (request) => {
    const { method, path, headers } = request;
    if (!headers['user-agent']) return { status: 403, body: { message: 'A User-Agent is required' } };
    if (headers.authorization !== `Bearer ${TOKEN}`)
      return { status: 401, body: { message: 'Bad credentials' } };
    if (path === '/user') return { body: { login: 'grove-bot' } };
    for (const [route, handle] of Object.entries(routes)) {
      const match = `${method} ${path}`.match(`^${route.replace(' ', ' /repos/acme/shop/')}$`);
      if (match) return handle(request, match[1]);
    }
    return missing;
  });

  let lastCommentId = 5_000_000_000;
  return Object.assign(github, {
    comments,
    config: { enabled: true, base_url: github.url, owner: 'acme', repo: 'shop' },
    issue({ assignees = [], author = 'maintainer', ...fields } = {}) {
      const number = issues.length + 1;
      const usual = { number, title: `Issue ${number}`, body: null, state: 'open', html_url: pageOf(number) };
      const people = { user: { login: author }, assignees: assignees.map((login) => ({ login })) };
      issues.push({ ...usual, ...people, ...fields });
      return issues.at(-1);
    },
    comment(number, login, body) {
      const id = ++lastCommentId;
      comments.push({ id, body, user: { login }, html_url: `${pageOf(number)}#issuecomment-${id}` });
      return comments.at(-1);
    },
    thread: (number) => comments.filter(({ html_url }) => html_url.startsWith(`${pageOf(number)}#`)),
  });
}

/** Answers `issue(id:)` and `viewer.assignedIssues` from `issues`, each `{ identifier, state: { name, type } }`. */
export async function fakeLinear(t, issues) {
  const fits = (value, filter) =>
    Object.entries(filter).every(([key, wanted]) => {
      if (key === 'in' || key === 'nin') return wanted.includes(value) === (key === 'in');
      return key === 'eqIgnoreCase' ? value.toLowerCase() === wanted.toLowerCase() : fits(value[key], wanted);
    });
  const all = issues.map((issue) => ({
    title: `About ${issue.identifier}`,
    url: `https://linear.app/acme/issue/${issue.identifier}`,
    assignee: { name: 'Dev' },
    team: { key: issue.identifier.split('-')[0] },
    ...issue,
  }));
  const linear = await serve(t, ({ headers, body: { query, variables } }) => {
    const failure = (status, message, code) => ({
      status,
      body: { errors: [{ message, extensions: { code } }] },
    });
    if (headers.authorization !== TOKEN)
      return failure(401, 'Authentication required', 'AUTHENTICATION_ERROR');
    if (!query.includes('assignedIssues')) {
      const issue = all.find(({ identifier }) => identifier === variables.id);
      return issue ? { body: { data: { issue } } } : failure(200, 'Entity not found: Issue', 'INPUT_ERROR');
    }
    const wanted = all.filter((issue) => fits(issue, variables.filter));
    const start = wanted.findIndex(({ identifier }) => identifier === variables.after) + 1;
    const nodes = wanted.slice(start, start + Number(query.match(/first: (\d+)/)[1]));
    const pageInfo = {
      hasNextPage: start + nodes.length < wanted.length,
      endCursor: nodes.at(-1)?.identifier,
    };
    return { body: { data: { viewer: { assignedIssues: { nodes, pageInfo } } } } };
  });
  return Object.assign(linear, {
    config: { enabled: true, base_url: `${linear.url}/graphql`, team_key: 'ENG' },
  });
}
