import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import axe from 'axe-core';
import { launchBrowser, openApp, SIZES } from '../support/browser.mjs';
import { until, World } from '../support/world.mjs';

const browser = await launchBrowser();
after(() => browser.close());

/** Serious and critical violations in both themes, and whether anything sticks out sideways. */
async function faultsOf(page) {
  await page.evaluate(axe.source);
  const faults = [];
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    const options = {
      resultTypes: ['violations'],
      ...(colorScheme === 'dark' && { runOnly: ['color-contrast'] }),
    };
    const violations = await page.evaluate(async (given) => (await axe.run(given)).violations, options);
    const grave = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    faults.push(...grave.map(({ id, nodes }) => `${colorScheme} ${id}: ${nodes[0].html}`));
  }
  const overflows = await page
    .locator('html, .page, .detail')
    .evaluateAll((boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth));
  return overflows ? [...faults, 'it scrolls sideways'] : faults;
}

for (const [name, size] of Object.entries(SIZES)) {
  test(`axe finds nothing serious on any page, at ${name} size`, async (t) => {
    const world = await World.start(t);
    const [cart] = await Promise.all([
      world.createAgent('Plan fake:todo'),
      world.createAgent('fake:askmany', 'blocked', { title: 'Store it' }),
      world.createAgent('fake:permission', 'blocked', { title: 'Tag it' }),
      world.create({ title: 'Gone' }).then((gone) => world.act(gone, 'kill')),
    ]);
    await world.act(cart, 'message', { text: 'Write fake:edit' });
    await world.untilReply(cart, /I wrote/);
    const { page, web } = await openApp(t, browser, world, size);
    const check = async (sign) => {
      await page.locator(sign).first().waitFor();
      await until(async () => (await page.locator('.loading').count()) === 0);
      assert.deepEqual(await faultsOf(page), [], `${page.url()} with ${sign}`);
    };

    await check('article');
    for (const [key, sign] of [
      ['n', 'dialog form'],
      ['Control+k', '[role=option]'],
    ]) {
      await page.keyboard.press(key);
      await check(sign);
      await page.keyboard.press('Escape');
      await page.locator('dialog').waitFor({ state: 'detached' });
    }
    const pages = {
      [`/w/${cart.id}`]: '.diff-line',
      [`/w/${cart.id}/changes`]: '.diff-line',
      [`/w/${cart.id}/screen`]: '.live-pane',
      [`/w/${cart.id}/terminal`]: '.xterm-rows :text("cart.js")',
      '/history': 'a.list-row',
      '/history?q=write': 'mark',
      '/usage': '.chart',
      '/saved': '.list-row',
      '/devices': '.list-row',
      '/sign-in': 'form',
    };
    for (const [path, sign] of Object.entries(pages)) {
      await page.goto(web.origin + path);
      await check(sign);
    }
  });
}

test('the main flow needs only the keyboard', async (t) => {
  const world = await World.start(t);
  await world.create({ title: 'Older work' });
  const { page } = await openApp(t, browser, world);
  const { keyboard } = page;
  const tabTo = (target) =>
    until(async () => {
      await keyboard.press('Tab');
      return target.evaluate((element) => element === document.activeElement);
    });

  await page.getByText('Older work').waitFor();
  await keyboard.press('n');
  await until(async () => (await page.getByLabel('Agent').inputValue()) === 'claude');
  await keyboard.type('Tag it fake:permission');
  await keyboard.press('Control+Enter');
  await page.getByRole('heading', { name: 'Tag it' }).waitFor();

  await keyboard.press('f');
  await page.getByRole('button', { name: 'Allow' }).and(page.locator('article *')).waitFor();
  for (const key of ['j', 'Tab', 'Tab', 'Enter']) await keyboard.press(key);
  await page.getByText('Your turn').waitFor();

  await keyboard.press('Control+k');
  await page.getByRole('combobox').waitFor();
  await keyboard.type('tag\n');
  await page.getByText('It was allowed.').first().waitFor();
  await tabTo(page.getByRole('textbox', { name: 'Message' }));
  await keyboard.type('Thanks fake:shell\n');
  await page.getByText('One command worked.').first().waitFor();
});

test('the browser offers to install the app', async (t) => {
  const { page } = await openApp(t, browser, await World.start(t));
  const devtools = await page.context().newCDPSession(page);
  const { installabilityErrors } = await devtools.send('Page.getInstallabilityErrors');
  // A test's profile is a private one, in which nothing can be installed.
  assert.deepEqual(
    installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito'),
    [],
  );
  const { errors, data } = await devtools.send('Page.getAppManifest');
  assert.deepEqual(errors, []);
  for (const { src } of JSON.parse(data).icons) {
    assert.equal(
      (await page.request.get(new URL(src, page.url()).href)).headers()['content-type'],
      'image/png',
    );
  }
});
