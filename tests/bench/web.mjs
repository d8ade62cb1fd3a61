// The web app in headless Chromium, which shares the machine with the daemon and the BFF.
import assert from 'node:assert/strict';
import { Agent, get } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { launchBrowser, openApp } from '../support/browser.mjs';
import { interleave, median } from './measure.mjs';

const WORKSPACES = 100;
const ROUNDS = 7;
const SCROLL_STEPS = 300;

export default async function measure({ grove, host, row }) {
  // The harness picks its binary as it loads, and the query makes it load afresh.
  process.env.GROVE_BIN = grove;
  const { until, World } = await import('../support/world.mjs?release');
  const { home, truth } = host();
  const env = { CLAUDE_CONFIG_DIR: join(home, '.claude'), CODEX_HOME: join(home, '.codex') };
  const world = await World.start(undefined, { env, daemon: false });
  const browser = await launchBrowser();
  try {
    await world.startDaemon();
    for (let made = 0; made < WORKSPACES; made++) await world.create({ title: `Task ${made}` });
    await until(async () => (await world.get('/search?q=x')).complete, 'the search index', 600_000);
    const app = await openApp(undefined, browser, world);
    await measureFleet(app, row);
    await measureSession(app, truth, row);
    await measureOverhead(app, world, row);
  } finally {
    await browser.close();
    await world.end();
  }
}

/** Runs in the page: the time of the frame that first shows `count` matches of `selector`. */
function paintedAt([selector, count]) {
  globalThis.painted = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`${selector} was never drawn`)), 30_000);
    const observer = new MutationObserver(() => {
      if (document.querySelectorAll(selector).length < count) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    });
    observer.observe(document, { childList: true, subtree: true, attributes: true });
  });
}

async function measureFleet({ page: first, web }, row) {
  const loads = [];
  for (let round = 0; round < ROUNDS; round++) {
    const page = await first.context().newPage();
    await (await page.context().newCDPSession(page)).send('Network.clearBrowserCache');
    await page.addInitScript(paintedAt, ['[data-workspace]', WORKSPACES]);
    await page.goto(web.origin, { waitUntil: 'commit' });
    loads.push(
      await page.evaluate(async () => {
        const ms = await globalThis.painted;
        const scripts = performance
          .getEntriesByType('resource')
          .filter(({ name }) => /\.(js|wasm)$/.test(name));
        return { ms, bytes: scripts.reduce((sum, script) => sum + script.encodedBodySize, 0) };
      }),
    );
    await page.close();
  }
  row({
    work: `Fleet page drawn, ${WORKSPACES} workspaces, empty cache`,
    unit: 'ms',
    ours: median(loads.map(({ ms }) => ms)),
    target: { atMost: 500 },
  });
  row({
    work: 'Gzipped script and wasm before the fleet shows',
    unit: 'KB',
    ours: loads[0].bytes / 1000,
    target: { atMost: 300 },
  });
}

async function measureSession({ page, web }, truth, row) {
  const { id, turns } = truth.sessions.find((session) => session.id === truth.big_session);
  const openings = [];
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto(`${web.origin}/history`);
    const link = page.locator(`a[href="/history/${id}"]`);
    await link.waitFor();
    await page.evaluate(paintedAt, [`.transcript-row[data-turn="${turns - 1}"]`, 1]);
    openings.push(
      await link.evaluate(async (element) => {
        const start = performance.now();
        element.click();
        return (await globalThis.painted) - start;
      }),
    );
  }
  row({
    work: `Click to the newest turn of the ${turns}-turn session`,
    unit: 'ms',
    ours: median(openings),
    target: { atMost: 300 },
  });

  // No task can be longer than the gap between two frames, and long-task entries start only at 50 ms.
  const { longest, reached } = await page
    .locator('.transcript-scroller')
    .evaluate(async (scroller, steps) => {
      let [longest, before] = [0, performance.now()];
      for (let step = 0; step < steps; step++) {
        scroller.scrollTop -= scroller.clientHeight / 2;
        await new Promise(requestAnimationFrame);
        longest = Math.max(longest, performance.now() - before);
        before = performance.now();
      }
      return { longest, reached: Number(scroller.querySelector('[data-turn]').dataset.turn) };
    }, SCROLL_STEPS);
  assert.ok(reached < turns - 10, 'scrolling did not page back');
  row({
    work: `Longest frame while scrolling back ${turns - reached} turns`,
    unit: 'ms',
    ours: longest,
    target: { atMost: 100 },
  });
}

async function measureOverhead({ page, web }, world, row) {
  const [{ name, value }] = await page.context().cookies();
  const proof = await page.evaluate(() => localStorage.getItem('grove.proof'));
  const token = await world.deviceToken();
  await page.close();
  const agent = new Agent({ keepAlive: true });
  const ask = (url, headers) => async () => {
    const response = await new Promise((resolve, reject) =>
      get(url, { agent, headers }, resolve).on('error', reject),
    );
    assert.equal(response.statusCode, 200);
    await buffer(response);
  };
  const contenders = {
    direct: ask(`${world.url}/whoami`, { authorization: `Bearer ${token}` }),
    forwarded: ask(`${web.origin}/api/whoami`, { cookie: `${name}=${value}`, 'x-grove-proof': proof }),
  };
  const { direct, forwarded } = await interleave(contenders, { repeat: 50 });
  agent.destroy();
  row({
    work: 'What the BFF adds to a small request',
    unit: 'ms',
    ours: forwarded - direct,
    target: { atMost: 2 },
  });
}
