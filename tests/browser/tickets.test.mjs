import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { launchBrowser, openApp } from '../support/browser.mjs';
import { fakeGitHub, TOKEN } from '../support/services.mjs';
import { until, World } from '../support/world.mjs';

const browser = await launchBrowser();
after(() => browser.close());

test('a workspace is made from a picked ticket, and others are attached and detached', async (t) => {
  const github = await fakeGitHub(t);
  github.issue({ title: 'Drop the <b>old</b> coupons', html_url: 'javascript:alert(1)' });
  for (const title of ['The total is wrong', 'Add search', ...'ABCDEF'])
    github.issue({ title, assignees: ['grove-bot'] });
  const world = await World.start(t, { daemon: false, env: { GROVE_GITHUB_TOKEN: TOKEN } });
  world.configure({ projects: [world.repo], tickets: { github: github.config } });
  await world.startDaemon();
  const { page, web } = await openApp(t, browser, world);
  const held = async () => (await world.get('/workspaces'))[0].ticket_refs.map(({ id }) => id).join();

  await page.getByRole('button', { name: 'New workspace' }).first().click();
  await page.getByLabel('Ticket', { exact: true }).click();
  await page.getByText('2 more.').waitFor();
  await page.keyboard.press('Escape');
  await page.getByText('2 more.').waitFor({ state: 'hidden' });
  await page.getByLabel('Ticket', { exact: true }).fill('total');
  await page.getByRole('button', { name: '#2 The total is wrong' }).click();
  assert.match(await page.getByLabel('Prompt').inputValue(), /^Work on #2: The total is wrong\nhttps:/);
  await page.getByRole('button', { name: 'Create', exact: true }).click();
  await page.getByRole('heading', { name: 'The total is wrong' }).waitFor();
  assert.equal((await world.get('/workspaces'))[0].branch, 'grove/2-the-total-is-wrong');
  const link = page
    .getByRole('complementary', { name: 'Details' })
    .getByRole('link', { name: 'The total is wrong' });
  assert.equal(await link.getAttribute('href'), 'https://github.com/acme/shop/issues/2');

  const picker = page.getByLabel('Attach a ticket');
  await picker.fill('#99');
  await picker.press('Enter');
  await page.getByRole('alert').getByText('GitHub answered 404').waitFor();
  await picker.fill('#1');
  await picker.press('Enter');
  await page.getByText('Drop the <b>old</b> coupons').waitFor();
  assert.equal(await page.getByRole('link', { name: /coupons/ }).count(), 0);
  assert.equal(await held(), '2,1');
  await page.getByRole('button', { name: 'Remove github:2' }).click();
  await until(async () => (await held()) === '1');

  await page.goto(web.origin);
  await page.locator('.workspace-row').getByTitle('github:1').waitFor();
});
