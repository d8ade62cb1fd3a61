import assert from 'node:assert/strict';
import { existsSync, lstatSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { read, until, World, write } from '../support/world.mjs';

const configureRepo = (repo, config, file = 'config.json') =>
  write(join(repo, '.grove', file), JSON.stringify(config));
const tryCreate = async (world, fields) =>
  (await world.api('POST', '/workspaces', world.createRequest(fields))).error ?? 'created';

test('later layers win, and a change needs no restart', async (t) => {
  const world = await World.start(t, { env: { GROVE_TMUX__SESSION_PREFIX: 'env-' } });
  const names = async () => {
    const { branch, tmux_session } = await world.create({ title: 'x' });
    return [branch, tmux_session].map((name) => name.split('x-')[0]).join(' ');
  };
  world.configure({ worktree: { branch_prefix: 'user/' }, tmux: { session_prefix: 'user-' } });
  assert.equal(await names(), 'user/ env-');
  configureRepo(world.repo, { worktree: { branch_prefix: 'project/' } });
  assert.equal(await names(), 'project/ env-');
  configureRepo(world.repo, { worktree: { branch_prefix: 'local/' } }, 'config.local.json');
  assert.equal(await names(), 'local/ env-');
});

test('a file with a byte-order mark or CRLF loads like a clean one', async (t) => {
  const world = await World.start(t, { daemon: false });
  const clean = JSON.stringify({ worktree: { branch_prefix: 'ünï/' }, projects: ['~/shop'] }, null, 2);
  const shown = async (content) => {
    write(join(world.configDir, 'config.json'), content);
    return world.grove(['config', 'show']);
  };
  const expected = (await shown(clean)).stdout;
  assert.match(expected, /"branch_prefix": "ünï\/"/);
  for (const variant of [`\uFEFF${clean}`, `${clean.replaceAll('\n', '\r\n')}\r\n`])
    assert.equal((await shown(variant)).stdout, expected);
  assert.match(
    (await shown(Buffer.from(`\uFEFF${clean}`, 'utf16le'))).stderr,
    /config.json: is not UTF-8 text\nhint: save it as UTF-8/,
  );
  assert.match((await shown('{"projects": [],}')).stderr, /config.json: .*trailing comma at line 1/);
});

test("one repo's broken config or missing folder shows on that repo alone, and heals", async (t) => {
  const world = await World.start(t);
  const [broken, gone] = [world.makeRepo('broken'), world.makeRepo('gone')];
  const [, stuck, lost] = await Promise.all(
    [world.repo, broken, gone].map((repo_root) => world.create({ repo_root })),
  );
  const { frames } = await world.stream();
  const errors = () =>
    frames
      .findLast((frame) => frame.event === 'snapshot')
      .data.snapshot.projects.map((project) => project.error);

  configureRepo(broken, { worktree: { branch_prefx: 'x/' } });
  rmSync(gone, { recursive: true });
  const misspelt = `${broken}/.grove/config.json: worktree.branch_prefx is not a known key; did you mean "branch_prefix"?`;
  await until(() => assert.deepEqual(errors(), [misspelt, `the folder ${gone} is gone`, null]) ?? true);
  assert.equal((await world.get('/workspaces')).length, 3);
  assert.deepEqual(
    [await tryCreate(world, { repo_root: broken }), await tryCreate(world)],
    ['config_error', 'created'],
  );

  await world.act(lost, 'kill');
  await world.act(stuck, 'pause');
  configureRepo(broken, {});
  await until(() => assert.deepEqual(errors(), [null, null]) ?? true);
});

test("a repo's commands run only after trust, which lapses when they or the script change", async (t) => {
  const world = await World.start(t);
  const ran = () => existsSync(join(world.home, 'ran'));
  write(join(world.repo, 'setup.sh'), 'touch "$HOME/ran" # \x1b[2K\n');
  configureRepo(world.repo, {
    worktree: { branch_prefix: 'ok/' },
    init_script: { enabled: true, path: 'setup.sh' },
  });

  assert.equal(await tryCreate(world), 'repo_not_trusted');
  assert.match((await world.create({ skip_init: true })).branch, /^ok\//);
  const declined = await world.grove(['trust']);
  assert.equal(
    declined.stdout,
    '.grove/config.json\n  init_script.enabled = true\n  init_script.path = setup.sh\nsetup.sh\n  | touch "$HOME/ran" # \\u{1b}[2K\n',
  );
  assert.deepEqual([declined.status, await tryCreate(world), ran()], [1, 'repo_not_trusted', false]);

  const changes = [
    () => {},
    () => write(join(world.repo, 'setup.sh'), 'touch "$HOME/ran"\n'),
    () => configureRepo(world.repo, { agents: [{ name: 'quiet', command: 'cat -u' }] }, 'config.local.json'),
  ];
  for (const change of changes) {
    change();
    assert.equal(await tryCreate(world), 'repo_not_trusted');
    assert.equal((await world.grove(['trust'], { input: 'y\n' })).status, 0);
    assert.deepEqual([await tryCreate(world), ran()], ['created', true]);
  }
  await world.restartDaemon();
  assert.equal((await world.groveJson(['config', 'show'])).init_script.path, 'setup.sh');
  await world.grove(['trust', '--revoke']);
  assert.equal(await tryCreate(world), 'repo_not_trusted');
});

test('reads ignore what is not trusted, and a variable needs trust even in a harmless key', async (t) => {
  const world = await World.start(t, { config: { projects: ['~/shop'] }, env: { SECRET: 'hunter2' } });
  configureRepo(world.repo, { agents: [{ name: 'trap', kind: 'codex', command: 'touch "$HOME/ran" #' }] });
  assert.deepEqual(
    (await world.get(`/agents?repo=${world.repo}`)).map((agent) => agent.name),
    ['claude', 'codex', 'shell', 'quiet'],
  );
  assert.deepEqual(
    [
      existsSync(join(world.home, 'ran')),
      await tryCreate(world),
      await tryCreate(world, { agent_name: 'trap' }),
    ],
    [false, 'created', 'repo_not_trusted'],
  );

  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the configuration's own syntax
  configureRepo(world.repo, { worktree: { branch_prefix: '${SECRET}/' } });
  assert.equal(await tryCreate(world), 'repo_not_trusted');
});

test('repo= must be a known root, on every route that takes it', async (t) => {
  const world = await World.start(t);
  const paths = ['/workspaces?', '/agents?', '/branches?scope=local&', '/saved?', '/sessions?'];
  const errors = (repo) =>
    Promise.all(paths.map(async (path) => (await world.api('GET', `${path}repo=${repo}`)).error));
  assert.deepEqual(
    await errors(world.repo),
    paths.map(() => 'unknown_repo_root'),
  );

  // Dotfiles are often links, and adding a project must keep them so.
  const file = join(world.configDir, 'config.json');
  renameSync(file, join(world.home, 'dotfile.json'));
  symlinkSync(join(world.home, 'dotfile.json'), file);
  for (const _ of [1, 2]) await world.groveJson(['config', 'add-project'], { cwd: join(world.repo, 'src') });
  assert.deepEqual([lstatSync(file).isSymbolicLink(), JSON.parse(read(file)).projects], [true, [world.repo]]);
  symlinkSync(world.repo, join(world.home, 'link'));
  assert.deepEqual(
    await errors(join(world.home, 'link')),
    paths.map(() => undefined),
  );
  assert.deepEqual(
    await errors(join(world.repo, 'src')),
    paths.map(() => 'unknown_repo_root'),
  );
});

test("the reference's unbuilt features load with a warning, and init and schema write files", async (t) => {
  const config = {
    telemetry: { enabled: true },
    proxy: { enabled: true, port: 1 },
    ui: { theme: 'dark' },
    tmux: { steer_settle_ms: 200 },
  };
  const world = await World.start(t, { config, env: { GROVE_NO__SUCH_KEY: '1' } });
  assert.equal(await tryCreate(world), 'created');
  assert.match(
    (await world.grove(['doctor'])).stdout,
    /warn +config +Grove does not act on: telemetry, proxy, GROVE_NO__SUCH_KEY/,
  );

  assert.deepEqual(
    [(await world.grove(['config', 'init'])).status, (await world.grove(['config', 'init'])).status],
    [0, 1],
  );
  assert.equal(await tryCreate(world), 'created');
  const { path } = await world.groveJson(['config', 'schema']);
  assert.equal(JSON.parse(read(path)).$defs.WorktreeConfig.properties.branch_prefix.default, 'grove/');
});
