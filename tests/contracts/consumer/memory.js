// Prints the size of the module's memory and tables before and after many refusals.
const { Instance } = WebAssembly;
let parts;
WebAssembly.Instance = class extends Instance {
  constructor(...args) {
    super(...args);
    parts = Object.values(this.exports).filter((part) => typeof part === 'object');
  }
};
const { isRefusal, limits, mergeTurns, parseQuery, validate, windowTurns } = await import('@grove/contracts');

const padding = 'x'.repeat(1000);
const attempts = [
  () => validate('CreateWorkspaceRequest', Buffer.from(`{"agent_name":"a","title":"${padding}"}`)),
  () => validate('BranchPlan', Buffer.from(`{"kind":"root","${padding}":1}`)),
  () => validate('DashboardEvent', Buffer.alloc(1000, 0xff)),
  () => windowTurns(Buffer.from(`{"turns":[{"user_text":"${padding}","entries":[{"role":`), {}),
  () => windowTurns(Buffer.from(padding), { last: 0 }),
  () => parseQuery('TurnsQuery', `last=${padding}`),
  () => mergeTurns({}, {}, { last: 0, since: padding }),
];

function isRefused(attempt) {
  try {
    return isRefusal(attempt());
  } catch (thrown) {
    return isRefusal(thrown);
  }
}

const sizes = () => [
  parts.find((part) => part.buffer).buffer.byteLength,
  ...parts.map((part) => part.length ?? 0),
];
attempts.forEach(isRefused);
const before = sizes();
let refused = Number(isRefused(() => windowTurns(new Uint8Array(limits.documentBytes + 1), {})));
for (let count = 0; count < 100_000; count++) refused += isRefused(attempts[count % attempts.length]);
const after = sizes();

// Each of these bytes would take six if an error message quoted it.
const unprintable = '\x7f'.repeat(8_000_000);
for (const json of [`{"turns":"${unprintable}"}`, `{"\\n${unprintable}":1}`])
  validate('SessionDetailView', Buffer.from(json));
const timesInput = sizes()[0] / unprintable.length;
console.log(JSON.stringify({ refused, before, after, timesInput }));
