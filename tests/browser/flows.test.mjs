// What people do, at a desk and on a phone.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { launchBrowser, newPage, openApp, SIZES } from '../support/browser.mjs';
import { read, until, World, write } from '../support/world.mjs';

const browser = await launchBrowser();
after(() => browser.close());

const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const link = (scope, name) => scope.getByRole('link', { name, exact: true });
const transcript = (page) => page.getByRole('region', { name: 'Transcript' });
const openRow = (page, title) => page.locator('main [data-workspace]', { hasText: title }).click();

async function say(page, words, verb = 'Send') {
  await page.getByRole('textbox', { name: 'Message' }).fill(words);
  await button(page, verb).click();
}

for (const [name, size] of Object.entries(SIZES)) {
  const start = async (t, options) => {
    const world = await World.start(t, options);
    return { world, ...(await openApp(t, browser, world, size)) };
  };

  describe(name, () => {
    test('create an agent, follow it, interrupt it and read its changes', async (t) => {
      const { world, page } = await start(t, {
        config: {
          init_script: {
            enabled: true,
            inline: 'echo Installing; until [ -e "$HOME/installed" ]; do sleep 0.05; done',
          },
        },
      });
      await page.getByText('Start your first agent').waitFor();
      await button(page, 'New workspace').click();
      await page.getByLabel('Path of the repo').fill(world.repo);
      await page.getByLabel('Prompt').fill('Fix the cart\nfake:slow');
      await page.getByLabel('Branch', { exact: true }).selectOption('new_named');
      await page.getByLabel('Branch name').fill('not a name');
      await button(page, 'Create').click();
      await page.locator('[aria-invalid=true]').and(page.getByLabel('Branch name')).waitFor();
      await page.getByLabel('Branch name').fill('cart');
      await button(page, 'Create').click();
      await page.getByRole('dialog').getByText('Installing').first().waitFor();
      write(join(world.home, 'installed'), '');

      await page.getByRole('heading', { name: 'Fix the cart' }).waitFor();
      await transcript(page).getByText('fake:slow').waitFor();
      await button(page, 'Interrupt').click();
      await page.getByText('Your turn', { exact: true }).first().waitFor();
      assert.equal(await page.title(), '(1) Fix the cart · Grove');

      await say(page, 'Now write it fake:edit');
      await page.getByText('Sent. The agent took it.').waitFor();
      await transcript(page).getByText('I wrote and edited cart.js.').waitFor();
      await transcript(page).getByText('export function total').waitFor();

      const [workspace] = await world.get('/workspaces');
      assert.equal(workspace.branch, 'cart');
      await link(page, 'Changes').click();
      await page.getByRole('button', { name: /cart\.js new/ }).waitFor();
      world.commit(workspace.worktree_path, { 'src/app.js': 'one\ndeux\nthree\n' }, 'Translate two');
      await page.getByText('Translate two').waitFor();
      await page.locator('[data-kind=added]', { hasText: 'deux' }).waitFor();
    });

    test('answer on the card and in the conversation, and hold a message meanwhile', async (t) => {
      const { world, page } = await start(t);
      const [tag, store, both] = await Promise.all([
        world.createAgent('fake:permission', 'blocked', { title: 'Tag it' }),
        world.createAgent('fake:ask', 'blocked', { title: 'Store it' }),
        world.createAgent('fake:askmany', 'blocked', { title: 'Extend it' }),
      ]);
      await until(async () => (await page.title()) === '(3) Fleet · Grove');
      const card = (title) => page.getByRole('article', { name: title });
      await card('Store it').getByRole('button', { name: 'Postgres' }).click();
      await world.untilReply(store, /You chose: Postgres/);

      await card('Extend it').getByLabel('Your own answer to: Which database').fill('DuckDB');
      for (const name of ['Search', 'Coupons', 'Send answers'])
        await card('Extend it').getByRole('button', { name }).click();
      await world.untilReply(both, /DuckDB; Search, Coupons/);

      await card('Tag it').getByText('git tag -f reviewed').waitFor();
      await openRow(page, 'Tag it');
      await say(page, 'Afterwards fake:shell', 'Hold');
      await page.getByText('Held until the agent can take it.').waitFor();
      await button(page, 'Allow').click();
      await transcript(page).getByText('It was allowed.').waitFor();
      await transcript(page).getByText('One command worked.').waitFor();

      await world.act(tag, 'message', { text: 'Again fake:permission' });
      await page.getByLabel('Deny, and say what to do instead').fill('Use a branch');
      await button(page, 'Deny').click();
      await transcript(page).getByText('It was refused. Use a branch').waitFor();
    });

    test('watch the screen, and type in the terminal', async (t) => {
      const { world, page } = await start(t);
      const workspace = await world.createAgent('Hi');
      await openRow(page, 'Fix the cart');
      await link(page, 'Screen').click();
      const screen = page.getByRole('region', { name: 'The agent’s screen' });
      await screen.getByText('Hello from the fake model.').waitFor();
      world.type(workspace, 'typed at the desk');
      await screen.getByText('typed at the desk').waitFor();

      await link(page, 'Terminal').click();
      await page.locator('.xterm-rows', { hasText: 'typed at the desk' }).waitFor();
      await page.keyboard.type(' fake:shell\n');
      await world.untilReply(workspace, /One command worked/);
      await page.locator('.xterm-rows', { hasText: 'One command worked.' }).waitFor();
    });

    test('pause, respawn, kill and undo lose nothing', async (t) => {
      const { world, page } = await start(t);
      const workspace = await world.createAgent('Write fake:edit');
      const file = join(workspace.worktree_path, 'cart.js');
      await openRow(page, 'Fix the cart');
      await button(page, 'Pause').click();
      await button(page, 'Resume').waitFor();
      assert.equal(existsSync(file), false);
      await say(page, 'Anyone there?');
      await page.getByText('Not sent.').waitFor();
      assert.equal(await page.getByRole('textbox', { name: 'Message' }).inputValue(), 'Anyone there?');
      await button(page, 'Resume').click();
      await button(page, 'Pause').waitFor();

      await world.untilState(workspace, 'waiting');
      world.type(workspace, 'fake:exit', 'Enter');
      await page.getByText('Exited', { exact: true }).waitFor();
      await link(page, 'See its last screen').click();
      await page.locator('.live-pane', { hasText: '> fake:exit' }).waitFor();
      await button(page, 'Respawn').click();
      await button(page, 'Pause').waitFor();

      await button(page, 'Kill').click();
      await page.getByText('Start your first agent').waitFor();
      assert.equal(existsSync(file), false);
      await button(page, 'Undo').click();
      await transcript(page).getByText('I wrote and edited cart.js.').waitFor();
      assert.match(read(file), /export function total/);

      await button(page, 'Kill').click();
      await page.getByText('Start your first agent').waitFor();
      await link(page, 'Saved').click();
      await button(page, 'Restore Fix the cart').click();
      await page.getByRole('heading', { name: 'Fix the cart' }).waitFor();
      assert.match(read(file), /export function total/);
    });

    test('search history, open the turn, resume it, and see what it cost', async (t) => {
      const { world, page } = await start(t);
      const workspace = await world.createAgent('Look at the till');
      await world.act(workspace, 'message', { text: 'Mind the pangolin fake:shell' });
      await world.untilReply(workspace, /One command worked/);
      const { session_id } = (await world.row(workspace)).sessions[0].session;
      await world.act(workspace, 'kill');

      await link(page, 'Usage').click();
      await page.getByRole('img', { name: 'Cost by day' }).waitFor();
      await page.locator(`table a[href="/history/${session_id}"]`).waitFor();

      await link(page, 'History').click();
      await page.getByRole('searchbox').fill('pangolin');
      await page.locator('mark', { hasText: 'pangolin' }).click();
      await page.locator('[data-focused]', { hasText: 'Mind the pangolin' }).waitFor();
      assert.ok(page.url().endsWith(`/history/${session_id}?turn=2`));

      await button(page, 'Resume in a new workspace').click();
      await button(page, 'Create').click();
      await page.waitForURL(/\/w\//);
      await transcript(page).getByText('Mind the pangolin').waitFor();
    });

    test('the page says that it is offline, and heals after a daemon restart', async (t) => {
      const { world, page } = await start(t);
      const workspace = await world.createAgent('Wait fake:slow', 'working');
      await openRow(page, 'Fix the cart');
      await transcript(page).getByText('Wait fake:slow').waitFor();
      await world.stopDaemon('SIGKILL');
      await page.getByText('Offline, so').waitFor();
      write(join(workspace.worktree_path, 'go'), '');
      await world.startDaemon();
      await transcript(page).getByText('That took a while.').waitFor();
      assert.equal(await page.getByText('Offline, so').count(), 0);
    });

    test('pair a device by its code, then sign it out from another', async (t) => {
      const { world, page: desk, web } = await start(t);
      const device = await newPage(t, browser, size);
      await device.goto(`${web.origin}/saved`);
      await device.getByLabel('Device name').fill('Kitchen tablet');
      await button(device, 'Pair this device').click();
      const code = await device.getByLabel('Pairing code').textContent();
      await link(desk, 'Devices').click();
      await desk.getByText(code).waitFor();
      assert.equal((await world.grove(['auth', 'approve', code])).status, 0);
      await device.getByRole('heading', { name: 'Saved work' }).waitFor();

      await desk.reload();
      await button(desk, 'Sign out Kitchen tablet').click();
      await device.getByRole('heading', { name: 'Sign in to Grove' }).waitFor();
      await device.goto(web.link);
      await device.getByText('This link has been used').waitFor();
    });
  });
}
