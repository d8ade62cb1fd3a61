// The wasm package beside zod and ajv. Both get their shapes from the published JSON Schema, and
// all three start from bytes.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { validate, windowTurns } from '@grove/contracts';
import { z } from 'zod';
import { ajvValidator, resolved, schemas } from '../contracts/support/schema.mjs';
import { activityEvent, longSession } from './contracts-payloads.mjs';
import { interleave } from './measure.mjs';

const decoder = new TextDecoder('utf-8', { fatal: true });
const encoder = new TextEncoder();
const encode = (value) => encoder.encode(JSON.stringify(value));
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

export default async function measure({ seed, row }) {
  const [session, event] = [longSession(seed), activityEvent(seed)];
  const [sessionBytes, eventBytes] = [encode(session), encode(event)];
  const compare = async (work, contenders, { unit, perMillisecond = 1, faster, repeat }) => {
    const times = await interleave(contenders, { rounds: 41, warmUp: 8, repeat });
    const { ours, ...peers } = mapValues(times, (time) => time * perMillisecond);
    row({ work, unit, ours, peers, target: { faster } });
  };

  session.turns.at(-1).entries.at(-1).role = 'unheard_of';
  await compare(
    `Validate ${(sessionBytes.length / 1e6).toFixed(1)} MB of turns`,
    validators('SessionDetailView', sessionBytes, encode(session)),
    { unit: 'ms', faster: 3 },
  );
  await compare('Validate, keep the last 10 turns, drop todos, serialize', windowers(sessionBytes, 10), {
    unit: 'ms',
    faster: 3,
  });
  event.workspace.observed_at = '2026-02-30T00:00:00Z';
  await compare(
    `Validate a ${(eventBytes.length / 1e3).toFixed(1)} KB event`,
    validators('DashboardEvent', eventBytes, encode(event)),
    { unit: 'µs', perMillisecond: 1000, faster: 2, repeat: 300 },
  );

  const module = readFileSync(new URL('contracts_bg.wasm', import.meta.resolve('@grove/contracts')));
  row({
    work: 'Module size, gzipped',
    unit: 'KB',
    ours: gzipSync(module).length / 1000,
    target: { atMost: 200 },
  });
}

/** Functions from bytes to the parsed value, or to `undefined` when it is not a `type`. */
function peerParsers(type) {
  const [ajv, zod] = [ajvValidator(type), z.compile(zodSchema(schemas[type]))];
  const checks = { zod: (value) => zod.safeParse(value).success, ajv };
  return mapValues(checks, (check) => (bytes) => {
    const value = JSON.parse(decoder.decode(bytes));
    return check(value) ? value : undefined;
  });
}

function validators(type, good, bad) {
  const contenders = { ours: (bytes) => validate(type, bytes) === undefined, ...peerParsers(type) };
  return mapValues(contenders, (accepts, name) => {
    assert(accepts(good) && !accepts(bad), `${name} tells a good ${type} from a bad one`);
    return () => accepts(good);
  });
}

function windowers(bytes, last) {
  const ours = () => windowTurns(bytes, { last });
  const peers = mapValues(peerParsers('SessionDetailView'), (parse) => () => {
    const whole = parse(bytes);
    const turns = whole.turns.slice(-last);
    const todos = turns.flatMap((turn) => turn.entries).filter((entry) => entry.role === 'todo');
    for (const entry of todos.slice(0, -1)) entry.todo = null;
    return encode({ ...whole, turns, first_turn_index: whole.total_turns - turns.length });
  });
  for (const peer of Object.values(peers)) assert.deepEqual(peer(), ours());
  return { ours, ...peers };
}

function zodSchema(reference) {
  const schema = resolved(reference);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices?.at(-1).type === 'null') return zodSchema(choices[0]).nullable();
  if (choices) return z.enum(choices.flatMap((choice) => choice.enum ?? choice.const));
  if (Array.isArray(schema.type)) return zodSchema({ ...schema, type: schema.type[0] }).nullable();
  if (schema.enum) return z.enum(schema.enum);
  switch (schema.type) {
    case 'boolean':
      return z.boolean();
    case 'integer':
      return z.int().min(schema.minimum).max(schema.maximum);
    case 'number':
      return z.number();
    case 'string':
      if (schema.format === 'date-time') return z.iso.datetime({ offset: true });
      return z
        .string()
        .check(
          ...(schema.minLength ? [z.minLength(schema.minLength)] : []),
          ...(schema.maxLength ? [z.maxLength(schema.maxLength)] : []),
          ...(schema.pattern ? [z.regex(new RegExp(schema.pattern))] : []),
        );
    case 'array':
      return z.array(zodSchema(schema.items));
    default:
      if (schema.additionalProperties) return z.record(z.string(), zodSchema(schema.additionalProperties));
      return z.object(
        mapValues(schema.properties ?? {}, (field, name) =>
          schema.required?.includes(name) ? zodSchema(field) : zodSchema(field).optional(),
        ),
      );
  }
}
