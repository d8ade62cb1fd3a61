// Seeded runs of random work and random verbs. GROVE_SEED picks another run.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { dice, stateOf } from '../support/files.mjs';
import { isAlive, read, until, World, write } from '../support/world.mjs';

const SEED = Number(process.env.GROVE_SEED ?? 1);
const PATHS = [
  'README.md',
  'src/app.js',
  'src/new.js',
  'deep/er/still.txt',
  '.env',
  'debug.log',
  'src/x.log',
  '-rf',
  'ü ñ "q"',
  'a\nb',
  '*',
];

function scribble(world, dir, { below, pick }) {
  const path = () => join(dir, pick(PATHS));
  const bytes = () => Buffer.from(Array.from({ length: below(40) }, () => pick([0, 10, 13, 97, 98, 255])));
  const git = (...args) => world.git(dir, '--literal-pathspecs', ...args);
  const edit = () => write(path(), bytes());
  const moves = [
    ...Array(5).fill(edit),
    () => rmSync(path()),
    () => renameSync(path(), path()),
    () => chmodSync(path(), pick([0o600, 0o755, 0o444])),
    () => symlinkSync(pick(['README.md', 'nowhere']), join(dir, `link${below(3)}`)),
    () => git('add', '--', pick(PATHS)),
    () => git('add', '--intent-to-add', '--', pick(PATHS)),
    () => git('add', '-A'),
    () => git('commit', '-qm', 'Work'),
    () => git('switch', '-q', '--detach'),
    () => git('switch', '-qc', `side-${below(1000)}`),
  ];
  for (let count = below(8); count > 0; count--) {
    try {
      pick(moves)();
    } catch {
      // Not every move fits every state, such as removing a file that is not there.
    }
  }
}

const NEXT_VERBS = { running: ['pause', 'kill'], paused: ['resume', 'resume', 'kill'], saved: ['restore'] };
const STAGE_AFTER = { pause: 'paused', kill: 'saved', resume: 'running', restore: 'running' };
const bodyOf = (verb, { pick }) =>
  ({ pause: { force: true }, kill: { delete_branch: pick([true, false, null]) } })[verb];

test('every byte survives random verbs over random working trees', async (t) => {
  const world = await World.start(t);
  const random = dice(SEED);
  for (let round = 0; round < 4; round++) {
    const workspace = await world.create();
    let [stage, expected] = ['running', undefined];
    for (let step = 0; step < 16 || stage !== 'running'; step++) {
      if (stage === 'running') {
        scribble(world, workspace.worktree_path, random);
        expected = stateOf(world, workspace.worktree_path);
      } else if (random.below(4) === 0) {
        world.git(world.repo, 'gc', '-q', '--prune=now');
      }
      const verb = random.pick(NEXT_VERBS[stage]);
      await world.act(workspace, verb, bodyOf(verb, random));
      stage = STAGE_AFTER[verb];
      if (stage === 'running')
        assert.deepEqual(stateOf(world, workspace.worktree_path), expected, `round ${round}, step ${step}`);
    }
  }
});

test('a daemon killed at random points leaves every verb finished or undone, and nothing stray', async (t) => {
  const world = await World.start(t, { config: { init_script: { enabled: true, inline: 'echo set up' } } });
  const random = dice(SEED);
  const work = new Map();
  // How long each verb takes here, so that the kills spread over its steps on any machine.
  const usual = {};
  let interrupted = 0;

  /** The stage of each workspace, once the store, git and tmux agree. */
  const agreedStages = async () => {
    const [listed, saved] = [await world.get('/workspaces'), await world.get('/saved')];
    const running = listed.filter((workspace) => workspace.status !== 'paused');
    assert.deepEqual(
      running.filter(({ status }) => !['active', 'idle'].includes(status)),
      [],
    );
    const paths = running.map((workspace) => workspace.worktree_path).sort();
    const folder = join(world.repo, '.worktrees');
    assert.deepEqual(
      existsSync(folder)
        ? readdirSync(folder)
            .map((name) => join(folder, name))
            .sort()
        : [],
      paths,
    );
    assert.deepEqual(
      world
        .git(world.repo, 'worktree', 'list', '--porcelain')
        .match(/(?<=^worktree ).*/gm)
        .slice(1)
        .sort(),
      paths,
    );
    assert.deepEqual(world.tmuxSessions().sort(), running.map((workspace) => workspace.tmux_session).sort());
    const branches = world
      .git(world.repo, 'branch', '--list', '--format=%(refname:short)', 'grove/*')
      .split('\n')
      .filter(Boolean);
    assert.deepEqual(
      branches.sort(),
      listed.map((workspace) => workspace.worktree_path.replace(`${folder}/`, 'grove/')).sort(),
    );
    return [
      ...listed.map((workspace) => ({
        ...workspace,
        stage: workspace.status === 'paused' ? 'paused' : 'running',
      })),
      ...saved.map((workspace) => ({ ...workspace, stage: 'saved' })),
    ].sort((a, b) => a.title.localeCompare(b.title));
  };

  for (let round = 0; round < 60; round++) {
    const known = await until(agreedStages, `agreement in round ${round}`);
    assert.deepEqual(
      [...work.keys()].filter((id) => !known.some((workspace) => workspace.id === id)),
      [],
    );
    for (const { id, worktree_path } of known.filter(({ stage }) => stage === 'running')) {
      if (work.has(id)) assert.deepEqual(stateOf(world, worktree_path), work.get(id), `round ${round}`);
      else scribble(world, worktree_path, random);
      work.set(id, stateOf(world, worktree_path));
    }

    const workspace = known.length < 3 || random.below(8) === 0 ? undefined : random.pick(known);
    const verb = workspace ? random.pick(NEXT_VERBS[workspace.stage]) : 'create';
    const started = performance.now();
    const call = workspace
      ? world.act(workspace, verb, verb === 'pause' ? { force: true } : {})
      : world.create({ title: `Round ${round}` });
    if (usual[verb]) {
      const isCut = call.then(
        () => false,
        () => true,
      );
      // This pause is the input under test, not a wait for anything.
      await sleep((usual[verb] * random.below(100)) / 100);
      await world.restartDaemon('SIGKILL');
      interrupted += await isCut;
    } else {
      await call;
      usual[verb] = performance.now() - started;
    }
  }
  assert.ok(interrupted > 10, `only ${interrupted} verbs were interrupted`);

  for (const workspace of await until(agreedStages)) {
    const back =
      workspace.stage === 'running' ? workspace : await world.act(workspace, NEXT_VERBS[workspace.stage][0]);
    if (work.has(workspace.id)) assert.deepEqual(stateOf(world, back.worktree_path), work.get(workspace.id));
  }
});

test('an init script does not outlive a daemon that is killed', async (t) => {
  const world = await World.start(t, {
    config: { init_script: { enabled: true, inline: 'sleep 600 & echo $! > "$HOME/child"; wait' } },
  });
  const created = assert.rejects(world.create());
  const child = await until(() => read(world.home, 'child').trim());

  await world.stopDaemon('SIGKILL');
  await Promise.all([created, until(() => !isAlive(child))]);
  await world.startDaemon();
  await until(async () => (await world.get('/workspaces')).length === 0);
  assert.equal(world.git(world.repo, 'branch', '--list', 'grove/*'), '');
});

test('a verb finishes although its caller hangs up', async (t) => {
  const inline = 'until [ -e "$HOME/go" ]; do sleep 0.02; done';
  const world = await World.start(t, { config: { init_script: { enabled: true, inline } } });
  const hangUp = new AbortController();
  const call = assert.rejects(
    world.fetch('POST', '/workspaces', world.createRequest(), { signal: hangUp.signal }),
  );
  await until(async () => (await world.get('/workspaces')).length);

  hangUp.abort();
  await call;
  write(join(world.home, 'go'), '');
  await until(async () => (await world.get('/workspaces'))[0].status === 'active');
});
