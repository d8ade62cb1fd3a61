/**
 * One-time sign-in links. Each is a file named by the hash of its code, so that a second
 * `grove web` can issue one for the running server, and a restart cannot revive a used one.
 */
import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from './refusals';

const LIFETIME_MS = 60 * 60 * 1000;

const folderIn = (stateDir: string) => join(stateDir, 'web-links');
const fileFor = (stateDir: string, code: string) =>
  join(folderIn(stateDir), createHash('sha256').update(code).digest('hex'));
const isFresh = (file: string) =>
  Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < LIFETIME_MS;

export function issueLink(stateDir: string): string {
  const folder = folderIn(stateDir);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const file of readdirSync(folder).map((name) => join(folder, name))) {
    if (!isFresh(file)) rmSync(file, { force: true });
  }
  const code = randomBytes(24).toString('base64url');
  writeFileSync(fileFor(stateDir, code), '', { mode: 0o600 });
  return code;
}

/** Spends the link on `signIn`. If that fails, the link stays good. */
export async function redeemLink<T>(stateDir: string, code: string, signIn: () => Promise<T>): Promise<T> {
  const file = fileFor(stateDir, code);
  if (!isFresh(file)) {
    throw refusal('auth_invalid', 'this link has been used, or has expired', 'run `grove web` for a new one');
  }
  const claimed = `${file}.claimed`;
  renameSync(file, claimed);
  try {
    return await signIn();
  } catch (failure) {
    renameSync(claimed, file);
    throw failure;
  } finally {
    rmSync(claimed, { force: true });
  }
}
