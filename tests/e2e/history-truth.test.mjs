// Every session of a generated machine, against what its generator says is in it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { ROOT, read, until, World } from '../support/world.mjs';

for (const seed of [1, 2]) {
  test(`turns, todos, tokens and search equal the truth at seed ${seed}`, async (t) => {
    const world = await World.start(t, { daemon: false });
    const host = join(world.dir, 'host');
    await promisify(execFile)('python3', [
      join(ROOT, 'tests/bench/make-host.py'),
      host,
      `--seed=${seed}`,
      '--scale=0.02',
    ]);
    Object.assign(world.env, { CLAUDE_CONFIG_DIR: join(host, '.claude'), CODEX_HOME: join(host, '.codex') });
    const truth = JSON.parse(read(host, 'truth.json'));

    const { rows } = await world.groveJson(['usage', 'sessions']);
    assert.equal(rows.length, truth.sessions.length);
    for (const { id, kind, cwd, turns, tokens, todos } of truth.sessions) {
      const row = rows.find((row) => row.session_id === id);
      const { fresh_input: input, output, cache_creation, cache_read } = row.tokens;
      assert.deepEqual({ input, output, cache_creation, cache_read }, tokens, id);

      const detail = await world.get(`/sessions/${id}/turns?${new URLSearchParams({ kind, cwd })}`);
      assert.deepEqual([row.turns, detail.turns.length], [turns, turns], id);
      const items = detail.turns.flatMap((turn) => turn.entries).flatMap((entry) => entry.todo?.items ?? []);
      assert.deepEqual(
        items.map(({ content, status }) => ({ content, status })),
        todos,
        id,
      );
    }

    const search = () => world.get(`/search?q=${truth.needle.word}`);
    await until(async () => (await search()).complete, 'the search index', 120_000);
    assert.deepEqual(
      (await search()).hits.map((hit) => hit.session_id).toSorted(),
      truth.needle.sessions.toSorted(),
    );
  });
}
