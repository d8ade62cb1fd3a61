// Two daemons, one of them behind a real sshd.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { overStdio } from '../support/mcp.mjs';
import { freePort, listen, skip, startHosts, untilHost } from '../support/sshd.mjs';
import { GROVE, read, until } from '../support/world.mjs';

const listing = async (world) =>
  Object.fromEntries(
    (await world.groveJson(['ls', '--all-hosts'])).map(({ host, error, workspaces }) => [
      host,
      error ?? workspaces.map((workspace) => workspace.title),
    ]),
  );

test('any command runs on the other host, and its arguments stay text', { skip }, async (t) => {
  const { near, far } = await startHosts(t);
  const on = (...args) => near.groveJson(['--on', 'box', ...args]);
  const title = `a'b "c" $(touch ran) \`touch ran\`; é\\`;
  const created = await on('create', title, '-p', '--on fake:plain');
  assert.deepEqual([created.title, created.repo_root], [title, far.repo]);
  await on('wait', created.id);
  assert.equal((await near.grove(['message', created.id, '-', '--on=box'], { input: 'piped in' })).status, 0);
  await until(async () => (await far.turns(created)).at(-1).user_text === 'piped in');
  assert.deepEqual(await near.groveJson(['ls', '--all']), []);
  const { client, call } = await overStdio(t, near, ['--on', 'box']);
  assert.equal((await call('list_workspaces')).result[0].id, created.id);
  await client.close();

  const blog = far.makeRepo('blog');
  assert.equal(
    (await near.groveJson(['--on', 'box:~/blog', 'create', 'Post', '-a', 'quiet'])).repo_root,
    blog,
  );
  for (const [args, expected] of [
    [['--on', 'box', 'show', 'nothing'], /no workspace matches/],
    [['--on', 'box:nowhere', 'ls'], /cannot enter/],
    [['--on', 'other', 'ls'], /no host called other/],
  ]) {
    const { status, stderr } = await near.grove(args);
    assert.deepEqual([status, expected.test(stderr)], [1, true], stderr);
  }

  await near.groveJson(['hosts', 'add', 'jumped', 'behind', '--program', '~/.local/bin/grove']);
  await near.groveJson(['hosts', 'add', 'bare', 'far', '--program', '/no/grove']);
  await untilHost(near, 'jumped', 'up');
  assert.match((await untilHost(near, 'bare', 'down')).reason, /\/no\/grove was not found/);
  await near.groveJson(['--on', 'jumped', 'kill', created.id, '--yes']);
  assert.equal((await far.get('/saved'))[0].id, created.id);
});

test('one listing shows both hosts, and a dropped connection heals', { skip }, async (t) => {
  const { near, far, sshd } = await startHosts(t);
  const [, there] = await Promise.all([near.create({ title: 'Here' }), far.create({ title: 'There' })]);
  const both = { local: ['Here'], box: ['There'] };
  assert.deepEqual(await listing(near), both);

  const screen = () => near.tmux('capture-pane', '-p', '-t', '=viewer:');
  const attach = ['env', `PATH=${near.env.PATH}`, GROVE, '--on', 'box', 'attach', 'There'];
  near.tmux('new-session', '-d', '-s', 'viewer', ...attach);
  const typeThrough = async (word) => {
    await until(() => far.tmux('list-clients', '-F', '#{client_session}').includes(there.tmux_session));
    near.tmux('send-keys', '-t', '=viewer:', word, 'Enter');
    await until(() => far.screen(there).includes(word) && screen().includes(word));
  };
  await typeThrough('before');

  await sshd.stop();
  await untilHost(near, 'box', 'down');
  const during = await listing(near);
  assert.deepEqual([during.local, typeof during.box], [['Here'], 'string']);
  assert.match((await near.grove(['--on', 'box', 'ls'])).stderr, /cannot reach box/);
  await until(() => screen().includes('Reconnecting') && !far.tmux('list-clients'));

  await sshd.start();
  await untilHost(near, 'box', 'up');
  assert.deepEqual(await listing(near), both);
  await typeThrough('after');
  near.tmux('kill-session', '-t', '=viewer');

  await far.stopDaemon();
  assert.match((await untilHost(near, 'box', 'down')).reason, /daemon has stopped/);
  await near.groveJson(['--on', 'box', 'ls']);
  await untilHost(near, 'box', 'up');
  assert.deepEqual(await listing(near), both);
});

test('a host that is down or silent is marked, and the others are listed', { skip }, async (t) => {
  const { near } = await startHosts(t);
  const port = await freePort();
  const { stderr } = await near.grove(['hosts', 'add', 'gone', `127.0.0.1:${port}`]);
  assert.match(stderr, /gone did not answer/);
  assert.match((await untilHost(near, 'gone', 'down')).reason, /Connection refused/);

  const silent = createServer((socket) => socket.unref().on('error', () => {})).unref();
  const silentPort = await listen(silent);
  const adding = near.spawnGrove(['hosts', 'add', 'silent', `127.0.0.1:${silentPort}`], { stdio: 'ignore' });
  const [first] = await once(silent, 'connection');
  first.destroy();
  await once(adding, 'exit');
  const { local, box, gone, silent: quiet } = await listing(near);
  assert.deepEqual([local, box, quiet], [[], [], 'still connecting']);
  assert.match(gone, /Connection refused/);
});

test('the forward is private, has a device’s rights, and goes with the host', { skip }, async (t) => {
  const { near, far } = await startHosts(t);
  const folder = join(near.stateDir, 'hosts/box');
  const forward = statSync(join(folder, 'daemon'));
  assert.deepEqual(
    [statSync(folder).mode & 0o777, forward.mode & 0o777, forward.isSocket()],
    [0o700, 0o600, true],
  );
  assert.doesNotMatch(near.run('ss', ['-Hltnp']), /"ssh"/);
  const { token } = JSON.parse(read(folder, 'state.json'));
  assert.equal((await far.api('GET', '/workspaces', undefined, { token })).status, 200);
  assert.equal((await far.api('GET', '/prune', undefined, { token })).status, 403);

  await near.groveJson(['hosts', 'remove', 'box']);
  assert.deepEqual([existsSync(folder), await near.groveJson(['hosts', 'list'])], [false, []]);
  await until(async () => (await far.get('/auth/sessions')).length === 0);
});
