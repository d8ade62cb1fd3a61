// History, usage and search beside ccusage and agentsview. The peers are fetched here, and
// everything is then measured by history-rows.mjs in a network namespace that has only loopback.
import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';

const CCUSAGE = '20.0.24';
const AGENTSVIEW = '0.46.1';
const OFFLINE = join(import.meta.dirname, '../../scripts/offline');

function installPeers(cache) {
  const [npm, pip] = [join(cache, `ccusage-${CCUSAGE}`), join(cache, `agentsview-${AGENTSVIEW}`)];
  const ccusage = join(npm, `node_modules/@ccusage/ccusage-linux-${process.arch}/bin/ccusage`);
  const agentsview = join(pip, 'agentsview/bin/agentsview');
  const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });
  if (!existsSync(ccusage)) run('npm', 'install', '--prefix', npm, '--ignore-scripts', `ccusage@${CCUSAGE}`);
  if (!existsSync(agentsview))
    run('python3', '-m', 'pip', 'install', '-q', '--target', pip, `agentsview==${AGENTSVIEW}`);
  for (const program of [ccusage, agentsview]) chmodSync(program, 0o755);
  return [ccusage, agentsview];
}

export default async function ({ grove, cache, host, row, skip }) {
  if (spawnSync(OFFLINE, ['true']).status !== 0) {
    return skip('History, usage and search', 'the peers need a network namespace, made with unshare and ip');
  }
  const measure = [
    process.execPath,
    join(import.meta.dirname, 'history-rows.mjs'),
    host().home,
    ...installPeers(cache),
  ];
  const options = {
    env: { ...process.env, GROVE_BIN: grove },
    stdio: ['ignore', 'pipe', 2],
    encoding: 'utf8',
  };
  const { stdout, status } = spawnSync(OFFLINE, measure, options);
  for (const line of stdout.split('\n').filter(Boolean)) row(JSON.parse(line));
  if (status !== 0) throw new Error(`history-rows.mjs ended with status ${status}`);
}
