import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { refusalStatus, retryCanHelp, routes, validate } from '@grove/contracts';
import { Validator } from '@seriousme/openapi-schema-validator';
import { folder, render } from '../../contracts-wasm/scripts/generated.mjs';
import { openapi, schemas } from './support/schema.mjs';

test('the generated files match the Rust definitions', () => {
  for (const [name, content] of Object.entries(render())) {
    const isCurrent = readFileSync(new URL(name, folder), 'utf8') === content;
    assert(isCurrent, `${name} is stale: run \`npm run generate -w contracts-wasm\``);
  }
});

test('every type that has a TypeScript declaration can be validated by name', () => {
  const declarations = readFileSync(new URL('../pkg/wire.ts', folder), 'utf8');
  const names = [...declarations.matchAll(/^export (?:interface|type) (\w+)/gm)].map(([, name]) => name);
  assert(names.length >= Object.keys(schemas).length);
  for (const name of names) {
    assert.doesNotThrow(() => validate(name, Buffer.from('{}')), `list ${name} in core/src/catalog.rs`);
  }
});

test('the OpenAPI document passes a public validator', async () => {
  const validator = new Validator();
  assert.deepEqual(await validator.validate(structuredClone(openapi)), { valid: true });
  assert.equal(validator.version, '3.1');
});

test('the package has the version of the crate', () => {
  assert.equal(JSON.parse(readFileSync(new URL('../package.json', folder))).version, openapi.info.version);
});

test('every route is an operation, with its credential, parameters and refusals', () => {
  for (const { name, method, path, access } of routes) {
    const { operationId, security, parameters, responses } = openapi.paths[path][method.toLowerCase()];
    assert.equal(operationId, name);
    assert.equal(Object.keys(security[0] ?? { open: [] })[0], access);
    const inPath = parameters.filter((parameter) => parameter.in === 'path');
    assert.deepEqual(
      inPath.map(({ name }) => `{${name}}`),
      path.match(/\{\w+\}/g) ?? [],
    );
    assert(responses.default.$ref.endsWith('/Refusal'));
  }
  const responses = (path, method = 'get') => openapi.paths[path][method].responses;
  assert.deepEqual(Object.keys(responses('/workspaces/{id}/message', 'post')), ['202', '204', 'default']);
  assert.deepEqual(Object.keys(responses('/events')[200].content), ['text/event-stream']);
  assert.deepEqual(Object.keys(responses('/sessions')[200].headers).sort(), ['Link', 'X-Total-Count']);
});

test('a refusal code gives its status and whether to retry', () => {
  const meaning = (code) => [refusalStatus(code), retryCanHelp(code)];
  assert.deepEqual(meaning('agent_blocked'), [409, true]);
  assert.deepEqual(meaning('steering_unsupported'), [501, false]);
  assert.deepEqual(meaning('delivery_unconfirmed'), [504, false]);
  assert.deepEqual(meaning('unheard_of'), [500, false]);
});
