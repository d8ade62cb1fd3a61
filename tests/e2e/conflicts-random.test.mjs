// The forecast against `git merge` itself. GROVE_TEST_SEED and GROVE_TEST_ROUNDS explore further.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { dice } from '../support/files.mjs';
import { World, write } from '../support/world.mjs';

const SEED = Number(process.env.GROVE_TEST_SEED ?? 1);
const ROUNDS = Number(process.env.GROVE_TEST_ROUNDS ?? 12);
const TEXTS = ['a/one', 'a/two', 'b/three', 'b/c/four', 'five'];
const BINARIES = ['b/logo.png', 'data.bin'];
const NEW_NAMES = ['a/new', 'b/c/new', 'new', 'd/new', 'd'];

const content = (path, mark = 'line') =>
  Array.from({ length: 24 }, (_, n) => `${path} ${mark} ${n}\n`).join('');

function changeAtRandom(dir, { below, pick }) {
  const at = (path) => join(dir, path);
  const move = (from, to) => {
    mkdirSync(dirname(at(to)), { recursive: true });
    if (!existsSync(at(to))) renameSync(at(from), at(to));
  };
  const edit = () => {
    const path = at(pick(TEXTS));
    const lines = readFileSync(path, 'utf8').split('\n');
    lines.splice(below(lines.length), below(3), `edit ${below(1000)}`);
    write(path, lines.join('\n'));
  };
  const changes = [
    edit,
    edit,
    edit,
    edit,
    () => write(at(pick(NEW_NAMES)), content('new', below(2))),
    () => write(at(pick(BINARIES)), Buffer.from([0, below(3), 255])),
    () => rmSync(at(pick([...TEXTS, ...BINARIES]))),
    () => move(pick([...TEXTS, ...BINARIES]), pick(NEW_NAMES)),
    () => move(pick(['a', 'b/c']), pick(['d', 'e'])),
    () => chmodSync(at(pick(TEXTS)), 0o755),
  ];
  try {
    pick(changes)();
  } catch (error) {
    // An earlier change took that path away.
    if (!['ENOENT', 'ENOTDIR', 'EISDIR', 'EEXIST'].includes(error.code)) throw error;
  }
}

/** Merges `commits` into `start` in turn. Answers the paths of the first conflict, if there is one. */
function conflictsOf(world, dir, start, ...commits) {
  world.git(dir, 'reset', '-q', '--hard', start);
  const fails = (commit) =>
    spawnSync('git', ['merge', '--no-edit', commit], { cwd: dir, env: world.env }).status;
  if (!commits.some(fails)) return undefined;
  assert.ok(world.git(dir, 'rev-parse', 'MERGE_HEAD'));
  const paths = world.git(dir, 'diff', '--name-only', '--diff-filter=U').split('\n');
  return [...new Set(paths.filter(Boolean).map((path) => path.split('~')[0]))].toSorted();
}

test(`the forecast is what git merge then does (seed ${SEED})`, async (t) => {
  const world = await World.start(t);
  const random = dice(SEED);
  const start = world.commit(world.repo, {
    ...Object.fromEntries(TEXTS.map((path) => [path, content(path)])),
    ...Object.fromEntries(BINARIES.map((path) => [path, `\0${path}`])),
  });
  const fleet = [];
  for (const title of ['Ash', 'Birch', 'Cedar', 'Elm']) fleet.push(await world.create({ title }));
  const judge = join(world.dir, 'judge');
  world.git(world.repo, 'worktree', 'add', '-q', '--detach', judge);
  const commitAll = (dir) => {
    world.git(dir, 'add', '-A');
    world.git(dir, 'commit', '-q', '--allow-empty', '-m', dir);
    return world.git(dir, 'rev-parse', 'HEAD');
  };
  const seen = { pairs: 0, cleanPairs: 0, againstBase: 0 };

  for (let round = 0; round < ROUNDS; round++) {
    world.git(world.repo, 'reset', '-q', '--hard', start);
    if (random.below(3)) changeAtRandom(world.repo, random);
    const base = commitAll(world.repo);
    for (const { worktree_path: dir } of fleet) {
      world.git(dir, 'reset', '-q', '--hard', random.below(4) ? start : base);
      for (let left = 1 + random.below(3); left > 0; left--) {
        changeAtRandom(dir, random);
        random.pick([() => {}, () => {}, () => world.git(dir, 'add', '-A'), () => commitAll(dir)])();
      }
    }
    world.git(world.repo, 'status');
    const forecast = await world.get('/conflicts');

    const sides = fleet.map(({ id, worktree_path }) => {
      const tip = commitAll(worktree_path);
      return { id, tip, paths: conflictsOf(world, judge, base, tip) };
    });
    const stuck = sides.filter(({ paths }) => paths);
    const context = `round ${round}`;
    assert.deepEqual(forecast.unjudged, [], context);
    assert.deepEqual(
      forecast.against_base,
      stuck.map(({ id, paths }) => ({ workspace_id: id, paths })),
      context,
    );
    for (const [index, a] of sides.entries()) {
      for (const b of sides.slice(index + 1)) {
        const told = forecast.pairs.find((pair) => pair.a === a.id && pair.b === b.id)?.paths;
        const canBothLand = !a.paths && !b.paths;
        const real = conflictsOf(world, judge, ...(canBothLand ? [base] : []), a.tip, b.tip);
        // What one of them holds against the base alone is reported there, and not for the pair.
        const isOfBase = (path) => [a, b].some((side) => side.paths?.includes(path));
        if (told || canBothLand || !real?.every(isOfBase)) assert.deepEqual(told, real, context);
        seen[real ? 'pairs' : 'cleanPairs']++;
      }
    }
    const order = forecast.landing_order.map((id) => sides.find((side) => side.id === id).tip);
    assert.equal(conflictsOf(world, judge, base, ...order), undefined, context);
    seen.againstBase += stuck.length;
  }
  t.diagnostic(JSON.stringify(seen));
  assert.ok(Object.values(seen).every((count) => count > 0));
});
