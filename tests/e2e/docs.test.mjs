// The reference pages are made from the program itself. UPDATE_DOCS=1 rewrites them.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { ROOT, read, World, write } from '../support/world.mjs';

const MARK = '<!-- What follows is generated: UPDATE_DOCS=1 node --test tests/e2e/docs.test.mjs -->';
const cell = (text) => (text ?? '').replaceAll('|', '\\|').replaceAll('\n', ' ');
const table = (headings, rows) =>
  [headings, headings.map(() => '---'), ...rows].map((row) => `| ${row.map(cell).join(' | ')} |`).join('\n');

function check(page, generated) {
  const path = join(ROOT, 'docs', page);
  const fresh = `${read(path).split(MARK)[0]}${MARK}\n\n${generated}\n`;
  if (process.env.UPDATE_DOCS) write(path, fresh);
  assert.ok(
    read(path) === fresh,
    `docs/${page} is stale. Run: UPDATE_DOCS=1 node --test tests/e2e/docs.test.mjs`,
  );
}

test('the command reference matches --help', async (t) => {
  const world = await World.start(t, { daemon: false });
  const sections = async (words) => {
    const help = (await world.grove([...words, '-h'])).stdout
      .replace(/\n+Output:\n.*$/s, '')
      .replace(/\n +-h, --help .*/, '');
    const listed = help.match(/^Commands:\n((?: .*\n?)+)/m)?.[1] ?? '';
    const inner = [...listed.matchAll(/^ {2}(\S+)/gm)]
      .map((match) => match[1])
      .filter((name) => name !== 'help');
    const own = `## ${['grove', ...words].join(' ')}\n\n\`\`\`text\n${help
      .replace(/\n+Options:\s*$/, '')
      .replaceAll(/ +$/gm, '')
      .trimEnd()}\n\`\`\``;
    const below = await Promise.all(inner.map((name) => sections([...words, name])));
    return [...(words.length ? [own] : []), ...below.flat()];
  };
  check('cli.md', (await sections([])).join('\n\n'));
});

test('the table of configuration keys matches the schema', async (t) => {
  const world = await World.start(t, { daemon: false });
  const schema = await world.groveJson(['config', 'schema', '--stdout']);
  const target = (node) => schema.$defs[node?.$ref?.split('/').at(-1)];
  const keys = (node, prefix) =>
    Object.entries(node.properties).flatMap(([name, key]) => {
      if (target(key)?.properties) return keys(target(key), `${prefix}${name}.`);
      if (target(key.items)?.properties) return keys(target(key.items), `${prefix}${name}[].`);
      if (key.additionalProperties === true || /\bunused\b/.test(key.description)) return [];
      return [
        [
          `\`${prefix}${name}\``,
          `\`${JSON.stringify(key.default ?? null)}\``.replace(/^.{80,}$/, 'built in'),
          key.description,
        ],
      ];
    });
  check('configuration.md', table(['Key', 'Default', 'Meaning'], keys(schema, '')));
});

test('the table of routes matches the route table', async () => {
  const { routes } = await import('@grove/contracts');
  const { paths } = JSON.parse(read(ROOT, 'contracts-wasm/generated/openapi.json'));
  const row = ({ method, path, access }) => [
    `\`${method} ${path}\``,
    access,
    paths[path][method.toLowerCase()].summary,
  ];
  check('api.md', table(['Route', 'Access', 'What it does'], Object.values(routes).map(row)));
});

test('every link between the pages leads somewhere', () => {
  const pages = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
  for (const page of ['README.md', ...pages.map((name) => `docs/${name}`)]) {
    for (const [, link] of read(ROOT, page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert.ok(existsSync(join(ROOT, dirname(page), link)), `${page} links to ${link}`);
    }
  }
});
