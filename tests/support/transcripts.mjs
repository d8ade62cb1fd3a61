// Claude Code transcripts for a world, written by hand.
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

const AT = '2026-03-01T20:00:00Z';

export const prompt = (text, timestamp = AT) => ({ type: 'user', timestamp, message: { content: text } });

export function reply(id, text, { output_tokens = 1, model = 'claude-sonnet-4-5', timestamp = AT } = {}) {
  const content = [{ type: 'text', text }];
  const message = { id, model, content, stop_reason: 'end_turn', usage: { output_tokens } };
  return { type: 'assistant', timestamp, message };
}

/** Appends `records` to the session's transcript, and answers its path. */
export function appendSession(world, id, records, cwd = world.repo) {
  const path = join(world.home, '.claude/projects', cwd.replace(/[^A-Za-z0-9]/g, '-'), `${id}.jsonl`);
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, records.map((record) => `${JSON.stringify({ ...record, cwd })}\n`).join(''));
  return path;
}
