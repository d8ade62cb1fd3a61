import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const KEY_BYTES = 32;

/** The server's own secret, made on first use. Deleting its file signs every browser out. */
export function loadKey(stateDir: string): Buffer {
  const file = join(stateDir, 'web.key');
  if (!existsSync(file)) {
    const draft = `${file}.${process.pid}`;
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    writeFileSync(draft, randomBytes(KEY_BYTES), { mode: 0o600 });
    renameSync(draft, file);
  }
  const key = readFileSync(file);
  if (key.length !== KEY_BYTES) throw new Error(`${file} is damaged; delete it, and sign in again`);
  return key;
}
