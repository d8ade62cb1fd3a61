// A world with a Podman of its own, whose storage is in the scratch folder. Its one image is made of
// this machine's programs, since nothing can be pulled.
import { spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT, World, write } from './world.mjs';

export const IMAGE = 'localhost/grove-test:latest';
export const TOOLS = process.env.GROVE_TOOLS ?? join(ROOT, '.tools');
const CLI = join(TOOLS, 'containers/node_modules/.bin/devcontainer');
const PROGRAMS = 'sh bash git cat chmod dirname env grep id ln ls mkdir mktemp mv rm sed sleep touch uname';

const locate = (name) => spawnSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).stdout.trim();

/** Why the container tests cannot run here, or false. In CI they must. */
export function reasonToSkip() {
  const reason =
    (!process.env.GROVE_OFFLINE && 'run them through scripts/offline') ||
    (!(locate('podman') && locate('runc')) && 'podman or runc is not installed') ||
    (!existsSync(CLI) && 'run scripts/setup-containers first');
  if (reason && process.env.CI === 'true') throw new Error(`the container tests cannot run: ${reason}`);
  return reason;
}

export class ContainerWorld extends World {
  /** `librariesOf` lists programs that the test will mount into its container. */
  static async start(t, { librariesOf = [] } = {}) {
    const world = new ContainerWorld({ DAEMON_SECRET: 'not for containers' });
    t.after(() => world.end());
    world.configurePodman();
    world.importImage(librariesOf);
    world.repo = world.makeRepo('shop');
    world.configure();
    await world.startDaemon();
    return world;
  }

  configure({ container, agents = [], ...config } = {}) {
    super.configure({
      agents: [{ name: 'inside', kind: 'claude_code', command: 'node /opt/scripted-agent.mjs' }, ...agents],
      container: { docker_bin: 'podman', devcontainer_bin: CLI, up_timeout_seconds: 40, ...container },
      ...config,
    });
  }

  configurePodman() {
    const at = (name) => join(this.dir, 'podman', name);
    write(
      at('containers.conf'),
      `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
netns = "none"
[network]
network_config_dir = "${at('networks')}"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
events_logfile_path = "${at('events.log')}"
lock_type = "file"
tmp_dir = "${at('tmp')}"
`,
    );
    write(
      at('storage.conf'),
      `[storage]\ndriver = "vfs"\ngraphroot = "${at('graph')}"\nrunroot = "${at('run')}"\n`,
    );
    mkdirSync(at('scratch'));
    Object.assign(this.env, {
      CONTAINERS_CONF: at('containers.conf'),
      CONTAINERS_STORAGE_CONF: at('storage.conf'),
      TMPDIR: at('scratch'),
    });
  }

  importImage(librariesOf) {
    const root = join(this.dir, 'image');
    const copy = (from, to) => {
      mkdirSync(dirname(join(root, to)), { recursive: true });
      copyFileSync(from, join(root, to));
    };
    const programs = [...PROGRAMS.split(' ').map((name) => [name, locate(name)]), ['node', process.execPath]];
    for (const [name, path] of programs) copy(path, `bin/${name}`);
    const linked = [...programs.map(([, path]) => path), ...librariesOf];
    const libraries = this.run('ldd', linked).match(/\/\S+(?= \(0x)/g);
    for (const library of new Set(libraries)) copy(library, library);
    copy(join(ROOT, 'tests/support/scripted-agent.mjs'), 'opt/scripted-agent.mjs');
    write(join(root, 'etc/os-release'), 'ID=grove-test\n');
    write(join(root, 'etc/passwd'), 'root:x:0:0::/root:/bin/sh\n');
    write(join(root, 'etc/group'), 'root:x:0:\n');
    for (const folder of ['root', 'tmp', 'var']) mkdirSync(join(root, folder));
    this.run('tar', ['-C', root, '-cf', `${root}.tar`, '.']);
    this.podman('import', '--quiet', '--change', 'ENV PATH=/bin', `${root}.tar`, IMAGE);
    for (const path of [root, `${root}.tar`]) rmSync(path, { recursive: true });
  }

  podman(...args) {
    return this.run('podman', args);
  }

  /** The state of each container, such as `running`. */
  containers() {
    return JSON.parse(this.podman('ps', '--all', '--format', 'json')).map((container) => container.State);
  }

  /** Runs shell text in a workspace's container, as its agent would. */
  inside({ container, worktree_path }, script) {
    const args = ['exec', '--workdir', worktree_path, container.container_id, 'sh', '-ec', script];
    return this.run('podman', args);
  }

  /** Gives the repo a dev container with these further keys. */
  define(keys = {}) {
    const definition = JSON.stringify({ image: IMAGE, runArgs: ['--network=none'], ...keys });
    this.commit(this.repo, { '.devcontainer/devcontainer.json': `// The shop's tools.\n${definition}\n` });
  }

  async end() {
    await this.stopDaemon();
    spawnSync('podman', ['rm', '--all', '--force', '--time', '0'], { env: this.env });
    await super.end();
  }
}
