// Everything about a worktree that saving must keep, as one comparable value.
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Each path below `dir` with its mode and bytes. Names are read as bytes, since not all are text. */
export function filesIn(dir, skipped = ['.git', '.grove']) {
  const found = {};
  const visit = (folder, prefix) => {
    for (const name of readdirSync(folder, { encoding: 'buffer' })) {
      const [path, key] = [Buffer.concat([folder, Buffer.from('/'), name]), prefix + name.toString('latin1')];
      if (skipped.includes(key)) continue;
      const file = lstatSync(path);
      if (file.isDirectory()) visit(path, `${key}/`);
      if (file.isSymbolicLink()) found[key] = `link to ${readlinkSync(path)}`;
      else found[key] = file.isFile() ? `${file.mode.toString(8)} ${readFileSync(path, 'latin1')}` : 'folder';
    }
  };
  visit(Buffer.from(dir), '');
  return found;
}

export function stateOf(world, dir) {
  const git = (...args) => world.git(dir, '--no-optional-locks', ...args);
  return {
    files: filesIn(dir),
    index: git('ls-files', '--stage', '-v'),
    status: git('status', '--porcelain', '-uall'),
    head: git('rev-parse', 'HEAD'),
    branch: git('branch', '--show-current'),
  };
}

/** A small seeded generator, so that a failure can be run again. */
export function dice(seed) {
  let state = seed;
  const below = (bound) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
  return { below, pick: (items) => items[below(items.length)] };
}
