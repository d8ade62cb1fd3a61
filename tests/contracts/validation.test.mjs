import assert from 'node:assert/strict';
import { test } from 'node:test';
import { validate } from '@grove/contracts';
import { bytesOf, inWasm, natively } from './support/calls.mjs';
import { damage, edgeTexts, mutate, respell, sample } from './support/payloads.mjs';
import { seeded } from './support/random.mjs';
import { ajvValidator, schemas } from './support/schema.mjs';

const types = Object.keys(schemas);
const strictDecoder = new TextDecoder('utf-8', { fatal: true });

function* payloads(random, perType) {
  for (const type of types) {
    for (const value of random.list(perType, perType, () => sample(random, schemas[type]))) {
      yield { type, value };
      yield { type, value: mutate(random, value) };
    }
  }
}

function assertAgreesWithSchema(type, value, json) {
  const refusal = validate(type, json);
  const fits = ajvValidator(type)(value);
  if (fits !== (refusal === undefined)) {
    assert.fail(`${type} ${json.subarray(0, 2000)}\n${JSON.stringify(refusal ?? ajvValidator(type).errors)}`);
  }
  return fits;
}

test('the validator and the JSON Schema agree, however the JSON is spelt', () => {
  const random = seeded(1);
  const [accepted, refused] = [new Set(), new Set()];
  for (const { type, value } of payloads(random, 30)) {
    const json = random.chance(0.5) ? bytesOf(value) : Buffer.from(respell(random, value));
    const fits = assertAgreesWithSchema(type, JSON.parse(json), json);
    (fits ? accepted : refused).add(type);
  }
  assert.deepEqual([[...accepted], [...refused]], [types, types]);
});

test("each checked text's function and pattern agree", () => {
  const random = seeded(2);
  for (const type of types.filter((type) => schemas[type].type === 'string')) {
    for (const text of edgeTexts(random, schemas[type])) assertAgreesWithSchema(type, text, bytesOf(text));
  }
});

test('native and wasm agree on valid, mutated and damaged payloads', () => {
  const random = seeded(3);
  const calls = [...payloads(random, 6)].flatMap(({ type, value }) => {
    const json = bytesOf(value);
    return [json, damage(random, json)].map((json) => ({ call: 'validate', type, json }));
  });
  assert.deepEqual(calls.map(inWasm), natively(calls));
});

test('whatever passes, decodes: the daemon refuses nothing that the validator accepts', () => {
  const random = seeded(4);
  const calls = [...payloads(random, 20)].map(({ type, value }) => ({
    call: 'validate',
    type,
    json: bytesOf(value),
  }));
  const decoded = natively(calls.map((call) => ({ ...call, call: 'decode' })));
  const listed = calls
    .map((call, index) => [call, decoded[index]])
    .filter(([, result]) => result !== 'unlisted');
  assert(listed.length > 300);
  for (const [call, result] of listed) assert.deepEqual(result, inWasm(call), `${call.type} ${call.json}`);
});

test('nothing passes that JavaScript cannot parse', () => {
  const random = seeded(5);
  for (const { type, value } of payloads(random, 20)) {
    const json = damage(random, Buffer.from(respell(random, value)));
    if (validate(type, json) === undefined)
      assert(ajvValidator(type)(JSON.parse(strictDecoder.decode(json))));
  }
});

test('deep nesting overflows no stack', () => {
  const deep = `${'['.repeat(500_000)}${']'.repeat(500_000)}`;
  assert.equal(
    validate('HookBody', Buffer.from(`{"session_id":"s","event":{"a":${deep}},"b":${deep}}`)),
    undefined,
  );
  assert.equal(
    validate('AttachInstructionView', Buffer.from(`{"kind":"container","argv":[],"b":${deep}}`)),
    undefined,
  );
  assert.equal(validate('ProjectView[]', Buffer.from(deep)).message, '[0]: must be an object');
});
