import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { parseArgs } from 'node:util';
import { SIGN_IN_PAGE } from '../protocol';
import type { Settings } from './admit';
import { createWebServer } from './app';
import { parseUrl } from './edge';
import { isOurServer } from './identity';
import { loadKey } from './key';
import { issueLink } from './links';

const HOST = '127.0.0.1';

function readArguments() {
  const { values } = parseArgs({
    options: {
      'state-dir': { type: 'string' },
      port: { type: 'string', default: '7420' },
      'allowed-host': { type: 'string', multiple: true, default: [] },
      program: { type: 'string' },
      open: { type: 'boolean', default: false },
    },
  });
  const { 'state-dir': stateDir, port, open, program } = values;
  if (!stateDir) throw new Error('--state-dir is required');
  if (!/^\d+$/.test(port) || Number(port) > 65535) throw new Error('--port must be a number from 0 to 65535');
  return { stateDir, port: Number(port), open, program, allowedNames: values['allowed-host'].map(hostName) };
}

function hostName(entry: string): string {
  const name = /[/*@]/.test(entry) ? undefined : parseUrl(`http://${entry}`)?.hostname;
  if (!name) throw new Error(`web.allowed_hosts: "${entry}" must be a bare name, such as grove.example.net`);
  return name;
}

/** Starts a server, unless ours has the port already. */
async function serve(settings: Settings, port: number): Promise<{ origin: string; started: boolean }> {
  const server = createWebServer(settings).listen(port, HOST);
  try {
    await once(server, 'listening');
    return { origin: `http://${HOST}:${(server.address() as AddressInfo).port}`, started: true };
  } catch (failure) {
    if ((failure as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw failure;
    const origin = `http://${HOST}:${port}`;
    if (await isOurServer(settings.key, origin)) return { origin, started: false };
    throw new Error(
      `another program is using port ${port}\nhint: choose another with --port, or any free one with --port 0`,
    );
  }
}

function openBrowser(url: string): void {
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [url], { stdio: 'ignore', detached: true })
    .on('error', () => console.error('No browser could be opened, so open the link yourself.'))
    .unref();
}

try {
  const { stateDir, port, open, allowedNames, program } = readArguments();
  const { origin, started } = await serve({ stateDir, allowedNames, program, key: loadKey(stateDir) }, port);
  const link = () => `${origin}${SIGN_IN_PAGE}#${issueLink(stateDir)}`;
  console.log(link());
  console.error(
    `That link signs one browser in. ${started ? 'Ctrl-C stops the web app; agents keep running.' : 'The web app was already running.'}`,
  );
  // The browser gets a link of its own, so that the printed one stays good.
  if (open) openBrowser(link());
} catch (failure) {
  console.error(`error: ${(failure as Error).message}`);
  process.exit(1);
}
