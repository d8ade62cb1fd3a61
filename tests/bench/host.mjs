import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const script = join(import.meta.dirname, 'make-host.py');

/** The home that make-host.py builds for a seed and scale, built on first use. */
export function cachedHost(cache, seed, scale) {
  const version = createHash('sha256').update(readFileSync(script)).digest('hex').slice(0, 8);
  const home = join(cache, `host-${version}-seed${seed}-scale${scale}`);
  // The script writes this last, so a home without it was interrupted.
  const truth = join(home, 'truth.json');
  if (!existsSync(truth)) {
    rmSync(home, { recursive: true, force: true });
    execFileSync('python3', [script, home, `--seed=${seed}`, `--scale=${scale}`], {
      stdio: ['ignore', 2, 2],
    });
  }
  return { home, truth: JSON.parse(readFileSync(truth, 'utf8')) };
}
