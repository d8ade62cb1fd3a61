import { readFileSync } from 'node:fs';
import { initSync } from '../pkg/contracts.js';

initSync({ module: readFileSync(new URL('./contracts_bg.wasm', import.meta.url)) });

export * from './index.js';
