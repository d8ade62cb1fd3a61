import init from '../pkg/contracts.js';

await init();

export * from './index.js';
