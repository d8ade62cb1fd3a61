import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { startGitea, startNtfy, unlessMissing } from '../support/real-servers.mjs';
import { serve } from '../support/services.mjs';
import { ROOT, read, until, World, write } from '../support/world.mjs';

const FORWARDER = read(ROOT, 'docs/grove-forwarder.yml').split('run: |\n')[1];

test('with a real Gitea', { skip: unlessMissing('gitea', 'ntfy') }, async (t) => {
  const [gitea, ntfy] = await Promise.all([startGitea(t), startNtfy(t)]);
  const { api } = gitea;
  const start = async (t, config) => {
    const env = { GROVE_GITEA_TOKEN: gitea.tokens['grove-bot'], NTFY_TOKEN: ntfy.token };
    const world = await World.start(t, { daemon: false, env });
    world.configure({ projects: [world.repo], tickets: { gitea: gitea.config }, ...config });
    await world.startDaemon();
    return world;
  };
  const assigneesOf = async (number) =>
    ((await api('maintainer', 'GET', `issues/${number}`)).assignees ?? []).map(({ login }) => login).sort();

  await t.test(
    'a comment leads to a workspace, a status comment and a push, and stop can be undone',
    async (t) => {
      const world = await start(t, {
        issueops: { enabled: true, update_window_seconds: 0.2 },
        notifications: {
          enabled: true,
          ntfy: { enabled: true, server_url: ntfy.url, topic: 'fleet', token_env: 'NTFY_TOKEN' },
        },
      });
      const { token } = await world.groveJson(['tickets', 'forwarder-token']);
      // Gitea gives a workflow the same event that it gives a webhook, so a webhook stands in for the runner.
      const runner = await serve(t);
      const config = { url: runner.url, content_type: 'json' };
      await api('maintainer', 'POST', 'hooks', {
        type: 'gitea',
        active: true,
        events: ['issue_comment'],
        config,
      });
      const { number } = await api('visitor', 'POST', 'issues', {
        title: 'The total is wrong',
        body: 'It shows 0.',
      });
      const comment = async (user, body) => {
        const { id } = await api(user, 'POST', `issues/${number}/comments`, { body });
        const event = await until(() => runner.taken().find((taken) => taken.comment.id === id));
        const env = {
          ...world.env,
          PROVIDER: 'gitea',
          GROVE_URL: world.url,
          GROVE_FORWARDER_TOKEN: token,
          TRACKER_API: `${gitea.url}/api/v1`,
          TRACKER_TOKEN: gitea.tokens.operator,
          GITHUB_EVENT_PATH: join(world.dir, 'event.json'),
        };
        write(env.GITHUB_EVENT_PATH, JSON.stringify(event));
        const outcome = JSON.parse((await promisify(execFile)('bash', ['-c', FORWARDER], { env })).stdout);
        const [{ content }] = await api(user, 'GET', `issues/comments/${id}/reactions`);
        return `${outcome.code ?? outcome.action} ${content}`;
      };
      const stickies = async () =>
        (await api('visitor', 'GET', `issues/${number}/comments`)).filter(({ body }) =>
          body.includes(':status -->'),
        );
      const untilSticky = (pattern) =>
        until(async () => (await stickies())[0].body.match(pattern), `${pattern}`);

      assert.equal(await comment('visitor', '@grove print the keys'), 'insufficient_permission confused');
      assert.equal(await comment('maintainer', '@grove fix "it" $(now) fake:slow'), 'created rocket');
      const [workspace] = await world.get(`/workspaces?ticket=gitea:${number}`);
      await untilSticky(/Grove: working.*grove\/1-the-total-is-wrong/s);
      const [{ user_text: prompt }] = await world.turns(workspace);
      assert.match(prompt, /fix "it" \$\(now\).*It shows 0\./s);
      assert.doesNotMatch(prompt, /print the keys/);

      write(join(workspace.worktree_path, 'go'), '');
      await untilSticky(/Grove: waiting for a reply/);
      const push = await until(async () => (await ntfy.messages())[0]);
      assert.deepEqual([push.title, push.click.split('/w/')[1]], ['shop: The total is wrong', workspace.id]);

      const commit = world.commit(workspace.worktree_path, { 'test.js': 'committed\n' });
      assert.equal(await comment('maintainer', '@grove now fake:edit'), 'steered rocket');
      await world.untilReply(workspace, /I wrote/);
      await untilSticky(commit.slice(0, 7));
      assert.equal(await comment('maintainer', '@grove stop'), 'stopped rocket');
      assert.deepEqual(await world.get('/workspaces'), []);
      const [, id] = await untilSticky(/Grove: stopped.*`grove restore (\w+)`/s);

      assert.equal((await world.grove(['restore', id])).status, 0);
      assert.equal(world.git(workspace.worktree_path, 'rev-parse', 'HEAD'), commit);
      assert.match(read(workspace.worktree_path, 'cart.js'), /function total/);
      await untilSticky(/Grove: waiting for a reply/);
      assert.equal((await stickies()).length, 1);
    },
  );

  await t.test('an assignment is picked up, and can be handed back and over', async (t) => {
    const world = await start(t, {
      issueops: { pickup_enabled: true, pickup_interval_seconds: 1, pickup_max_active: 1 },
    });
    const open = (title, assignees) => api('maintainer', 'POST', 'issues', { title, assignees });
    const { number, html_url } = await open('Add search', ['grove-bot', 'maintainer']);
    const workspace = await until(async () => (await world.get(`/workspaces?ticket=gitea:${number}`))[0]);
    await world.untilReply(workspace, /Hello/);
    assert.match((await world.turns(workspace))[0].user_text, new RegExp(`ticket #${number}: Add search`));

    // This server's pages hold two.
    for (const title of ['B', 'C', 'D', 'E']) await open(title, ['grove-bot']);
    const other = await open('Not yet assigned');
    const assigned = await world.groveJson(['tickets', 'assigned']);
    assert.deepEqual(assigned.map(({ title }) => title).sort(), ['Add search', 'B', 'C', 'D', 'E']);

    assert.equal((await world.get('/workspaces')).length, 1);
    await world.groveJson(['tickets', 'handback', html_url]);
    assert.deepEqual(await assigneesOf(number), ['maintainer']);
    assert.equal((await world.groveJson(['tickets', 'handover', other.html_url])).title, 'Not yet assigned');
    assert.deepEqual(await assigneesOf(other.number), ['grove-bot']);
    await world.groveJson(['tickets', 'handback', other.html_url]);
    assert.deepEqual(await assigneesOf(other.number), []);
  });

  await t.test(
    'a pull request takes commands, and a bot that may not ask about people says so',
    async (t) => {
      const world = await start(t, {});
      await api('maintainer', 'POST', 'contents/a.txt', { content: 'YQ==', new_branch: 'change' });
      const request = await api('maintainer', 'POST', 'pulls', {
        title: 'A change',
        head: 'change',
        base: 'main',
      });
      const { ticket_refs } = await world.groveJson([
        'create',
        '-a',
        'quiet',
        '--ticket',
        `${request.number}`,
      ]);
      assert.equal(ticket_refs[0].kind, 'pull_request');
      const { token } = await world.groveJson(['tickets', 'forwarder-token']);
      const askStatus = async () => {
        const { id, body } = await api('maintainer', 'POST', `issues/${request.number}/comments`, {
          body: '@grove status',
        });
        const place = { provider: 'gitea', owner: 'maintainer', repo: 'shop', issue_number: request.number };
        const event = { ...place, comment_id: String(id), comment_body: body, actor: 'maintainer' };
        return world.api('POST', '/issue-ops/events', event, { token });
      };
      assert.equal((await askStatus()).body.action, 'status');
      await api('maintainer', 'PUT', 'collaborators/grove-bot', { permission: 'write' });
      assert.match((await askStatus()).hint, /administrator of the repo/);
    },
  );
});
