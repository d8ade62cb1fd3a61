// Builds the package into dist/: wasm-pack, wasm-opt, then one bundle for Node and one for browsers.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function run(program, args, env = {}) {
  try {
    execFileSync(program, args, { stdio: 'inherit', env: { ...process.env, ...env } });
  } catch (error) {
    if (error.code === 'ENOENT')
      console.error(`${program} is not on PATH. Run \`make build\`, which provides it.`);
    process.exit(1);
  }
}

function compile() {
  const output = ['--target', 'web', '--out-dir', 'pkg', '--out-name', 'contracts', '--no-pack', '--no-opt'];
  run('wasm-pack', ['--quiet', 'build', '--mode', 'no-install', '--profile', 'wasm', ...output, '.'], {
    // A call costs more in wasm than LLVM assumes, and the parser is made of small ones.
    RUSTFLAGS: '-Ctarget-feature=+simd128 -Cllvm-args=-inline-threshold=420',
  });
  // The wire's types go apart from the bindings', which would make every user load the DOM's.
  const declarations = readFileSync('pkg/contracts.d.ts', 'utf8');
  const wire =
    /^(?:\/\*\*(?:(?!\*\/).)*\*\/\n)?export (?:interface (?!InitOutput)\w+ \{.*?^\}|type (?!(?:Sync)?InitInput).*?;)$/gms;
  writeFileSync('pkg/wire.ts', `${declarations.match(wire).join('\n\n')}\n`);
}

function optimise() {
  const [input, output, stamp] = ['pkg/contracts_bg.wasm', 'dist/contracts_bg.wasm', 'pkg/optimised.sha256'];
  const features = [
    'simd',
    'bulk-memory',
    'nontrapping-float-to-int',
    'sign-ext',
    'reference-types',
    'multivalue',
  ];
  const flags = ['-O3', '--strip-debug', ...features.map((feature) => `--enable-${feature}`)];
  const digest = createHash('sha256').update(readFileSync(input)).update(flags.join()).digest('hex');
  if (existsSync(output) && existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) return;
  run('wasm-opt', [...flags, input, '-o', 'pkg/optimised.wasm']);
  copyFileSync('pkg/optimised.wasm', output);
  writeFileSync(stamp, digest);
}

async function bundle() {
  const licence = new URL('LICENSE', import.meta.resolve('eventsource-parser/package.json'));
  await build({
    entryPoints: ['js/node.ts', 'js/web.ts'],
    outdir: 'dist',
    bundle: true,
    format: 'esm',
    target: 'es2022',
    external: ['node:fs'],
    footer: { js: `/* Includes eventsource-parser.\n\n${readFileSync(licence, 'utf8')}*/` },
  });
  copyFileSync('../LICENSE', 'dist/LICENSE');
  run('tsc', ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--outDir', 'dist/types']);
}

mkdirSync('dist', { recursive: true });
compile();
optimise();
await bundle();
