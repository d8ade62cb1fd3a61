// Reviewing a diff, seeing a conflict coming, and landing.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { launchBrowser, openApp, SIZES } from '../support/browser.mjs';
import { until, World, write } from '../support/world.mjs';

const browser = await launchBrowser();
after(() => browser.close());

const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const CODE = 'one\nconst total = "<b>2</b>";\nthree\n';

for (const [name, size] of Object.entries(SIZES)) {
  describe(name, () => {
    test('comments on lines follow the diff and reach the agent as one message', async (t) => {
      const world = await World.start(t);
      const workspace = await world.createAgent('Hello');
      const put = (path, content) => write(join(workspace.worktree_path, path), content);
      put('src/app.js', CODE);
      put('docs/guide/long.txt', 'filler\n'.repeat(200));
      put('docs/guide/zebra.md', '# Stripes\n');
      const { page, web } = await openApp(t, browser, world, size);
      await page.goto(`${web.origin}/w/${workspace.id}/changes`);
      const app = page.locator('.diff-file', { hasText: 'src/app.js' });
      assert.equal(await app.locator('.hljs-string').textContent(), '"<b>2</b>"');

      const tops = () =>
        Promise.all(
          ['removed', 'added'].map(
            async (kind) => (await app.locator(`[data-kind=${kind}]`).boundingBox()).y,
          ),
        );
      assert.equal(new Set(await tops()).size, 2);
      await button(page, 'Split').click();
      assert.equal(new Set(await tops()).size, 1);

      await button(app, 'Comment on line 2').click();
      await page.keyboard.type('Use a number.');
      await button(app, 'Comment on removed line 2').click();
      await page.keyboard.type('Why drop this?');
      put('src/app.js', `// Moved down.\n${CODE}`);
      await app.getByText('// Moved down.').waitFor();
      await page.reload();
      await page.getByText('2 unsent comments').waitFor();

      if (name === 'phone') await button(page, 'Files').click();
      const tree = page.getByRole('navigation', { name: 'Changed files' });
      await button(tree, 'docs/guide').waitFor();
      await tree.getByRole('button', { name: 'zebra.md' }).click();
      await until(async () => (await page.getByText('# Stripes').boundingBox()).y < size.viewport.height);

      await button(page, 'Finish review').click();
      await page.getByLabel('Overall').fill('Nearly there.');
      await button(page, 'Send to the agent').click();
      await page.getByText('Sent your review').waitFor();
      const turns = await until(async () => {
        const found = await world.turns(workspace);
        return found.length === 2 && found;
      });
      assert.deepEqual(turns[1].user_text.split('\n\n').slice(1), [
        'Nearly there.',
        'src/app.js:3\n> const total = "<b>2</b>";\nUse a number.',
        'src/app.js:2 (a removed line)\n> two\nWhy drop this?',
      ]);
      assert.equal(await page.getByRole('textbox').count(), 0);
    });

    test('a conflict shows as it is typed; one lands, and the other is asked to rebase', async (t) => {
      const world = await World.start(t);
      const ash = await world.create({ title: 'Ash' });
      const birch = await world.createAgent('Hello', 'waiting', { title: 'Birch' });
      world.commit(ash.worktree_path, { 'README.md': 'Ash.\n' });
      const { page, web } = await openApp(t, browser, world, size);
      write(join(birch.worktree_path, 'README.md'), 'Birch.\n');
      const badges = page.getByTitle('Conflicts with 1 other workspace in README.md');
      await until(async () => (await badges.count()) === 2);

      await page.goto(`${web.origin}/w/${birch.id}/changes`);
      await page.locator('.notice').getByRole('link', { name: 'Ash' }).click();
      await page.getByRole('heading', { name: 'Ash' }).waitFor();
      const dialog = page.getByRole('dialog', { name: 'Land on main' });
      await button(page, 'Land').click();
      await button(dialog, 'Merge').click();
      await dialog.getByLabel('Commit message').fill('Take Ash');
      await button(dialog, 'Land').click();
      await page.getByText('Landed “Ash” on main').waitFor();
      assert.match(world.git(world.repo, 'log', '-1', '--format=%p %s'), /^\w+ \w+ Take Ash$/);

      await page.goto(`${web.origin}/w/${birch.id}/changes`);
      await page.getByText('Conflicts with main in README.md').waitFor();
      await button(page, 'Land').click();
      await button(dialog, 'Land').click();
      await dialog.getByText('it has uncommitted work: README.md').waitFor();
      world.commit(birch.worktree_path, {});
      await button(dialog, 'Land').click();
      await button(dialog, 'Ask the agent to rebase').click();
      await until(async () => /rebase it onto main/.test((await world.turns(birch))[1].user_text));
    });
  });
}
