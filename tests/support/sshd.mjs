// A real sshd on loopback that signs in to a second world, with keys and configuration of its own.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { GROVE, read, until, World, write } from './world.mjs';

const SSHD = '/usr/sbin/sshd';
const lack = !existsSync(SSHD) ? 'sshd is not installed' : !isRealRoot() && 'sshd needs root';

/** A test's `skip` option. In CI nothing is skipped, so the test fails instead. */
export const skip = process.env.CI !== 'true' && lack;

function isRealRoot() {
  return process.getuid() === 0 && /^\s*0\s+0\s/.test(read('/proc/self/uid_map'));
}

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

export async function freePort() {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

/** Resolves with two worlds and `sshd: { start, stop }`. To `near`, `far` is the host `box`. */
export async function startHosts(t) {
  assert.ok(!lack, lack);
  assert.equal(process.env.GROVE_OFFLINE, '1', 'run sshd only through scripts/offline');
  const [near, far] = await Promise.all([World.start(), World.start()]);
  const port = await freePort();
  const sshd = serverFor(far, port);
  t.after(async () => {
    const listed = await near.grove(['--json', 'hosts', 'list', '--no-wait']);
    for (const { name } of JSON.parse(listed.stdout)) await near.grove(['hosts', 'remove', name]);
    await sshd.stop();
    await Promise.all([near.end(), far.end()]);
  });

  for (const { dir } of [near, far])
    near.run('ssh-keygen', ['-qt', 'ed25519', '-N', '', '-f', join(dir, 'key')]);
  write(join(far.dir, 'authorized'), read(near.dir, 'key.pub'));
  write(join(near.dir, 'known'), `[127.0.0.1]:${port} ${read(far.dir, 'key.pub')}`);
  const config = `Host far
Port ${port}
Host behind
Port ${port}
ProxyJump far
Host *
HostName 127.0.0.1
IdentityFile ${near.dir}/key
IdentitiesOnly yes
UserKnownHostsFile ${near.dir}/known
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
`;
  write(join(near.dir, 'ssh_config'), config);
  // ssh looks for its files in the account's home, whatever HOME says.
  const ssh = near.run('sh', ['-c', 'command -v ssh']);
  write(join(near.dir, 'bin/ssh'), `#!/bin/sh\nexec ${ssh} -F ${near.dir}/ssh_config "$@"\n`, {
    mode: 0o755,
  });
  near.env.PATH = `${near.dir}/bin:${near.env.PATH}`;
  mkdirSync(join(far.home, '.local/bin'), { recursive: true });
  symlinkSync(GROVE, join(far.home, '.local/bin/grove'));

  await sshd.start();
  const added = await near.grove(['hosts', 'add', 'box', 'far']);
  assert.deepEqual([added.status, added.stderr], [0, '']);
  await untilHost(near, 'box', 'up');
  return { near, far, sshd };
}

export const untilHost = (world, name, state) =>
  until(async () => {
    const host = (await world.groveJson(['hosts', 'list', '--no-wait'])).find((host) => host.name === name);
    assert.equal(host.state, state, host.reason ?? undefined);
    return host;
  }, `${name} to be ${state}`);

function serverFor(world, port) {
  const { TERM: _, ...env } = world.env;
  const variables = Object.entries(env).map(([name, value]) => `"${name}=${value}"`);
  const config = `ListenAddress 127.0.0.1:${port}
HostKey ${world.dir}/key
AuthorizedKeysFile ${world.dir}/authorized
AuthenticationMethods publickey
PidFile none
StrictModes no
PermitUserRC no
SetEnv ${variables.join(' ')}
`;
  write(join(world.dir, 'sshd_config'), config);
  // It needs /run/sshd, which it gets in a mount namespace of its own.
  const script = `mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec ${SSHD} -D -e -f "$0"`;
  let server;
  return {
    async start() {
      let log = '';
      server = spawn('unshare', ['--mount', 'sh', '-c', script, join(world.dir, 'sshd_config')], { env });
      server.stderr.on('data', (chunk) => {
        log += chunk;
      });
      await until(() => assert.match(log, /Server listening/) ?? true, 'sshd');
    },
    /** Drops every connection too. */
    async stop() {
      if (server?.exitCode !== null || server.signalCode) return;
      const children = spawnSync('ps', ['-o', 'pid=', '--ppid', server.pid], { encoding: 'utf8' }).stdout;
      const exited = once(server, 'exit');
      spawnSync('kill', ['-KILL', server.pid, ...(children.match(/\d+/g) ?? [])]);
      await exited;
    },
  };
}
