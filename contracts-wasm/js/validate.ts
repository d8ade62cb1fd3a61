import { limits, type WireTypes } from '../generated/api.js';
import * as wasm from '../pkg/contracts.js';
import type { Refusal } from '../pkg/wire.js';
import { isRefusal, refusal, refusing } from './refusal.js';

/** The name of a wire type, such as `CreateWorkspaceRequest` or `WorkspaceStateView[]`. */
export type WireType = keyof WireTypes;

const encoder = new TextEncoder();
const decoder = new TextDecoder();
let positions: Map<string, number> | undefined;

function positionOf(type: WireType): number {
  positions ??= new Map(wasm.type_names().map((name, position) => [name, position]));
  const position = positions.get(type);
  if (position === undefined) throw new TypeError(`${type} is not a wire type`);
  return position;
}

/** Runs before the bytes are copied into the module, where a failed copy would leak. */
export function checkSize(json: Uint8Array, limit: number = limits.documentBytes): Refusal | undefined {
  if (!ArrayBuffer.isView(json) || json.BYTES_PER_ELEMENT !== 1) {
    throw new TypeError('json must be a Uint8Array, such as new TextEncoder().encode(text)');
  }
  if (json.length <= limit) return undefined;
  return refusal('payload_too_large', `body: must have at most ${limit} bytes, but has ${json.length}`);
}

/** Why these bytes are not a `type`, or `undefined` when they are. */
export function validate(type: WireType, json: Uint8Array): Refusal | undefined {
  const position = positionOf(type);
  const tooLarge = checkSize(json);
  if (tooLarge) return tooLarge;
  const refused = wasm.validate(position, json);
  return refused === undefined ? undefined : JSON.parse(refused);
}

/** `validate` for a small value at hand, such as a form's. */
export function validateValue(type: WireType, value: unknown): Refusal | undefined {
  return validate(type, encodeValue(value));
}

export function encodeValue(value: unknown): Uint8Array<ArrayBuffer> {
  return encoder.encode(JSON.stringify(value));
}

/** Validates, then parses. Throws a `Refusal`. */
export function parse<T extends WireType>(type: T, json: Uint8Array): WireTypes[T] {
  const refused = validate(type, json);
  if (refused) throw refused;
  return JSON.parse(decoder.decode(json));
}

/** Reads a query string, with or without its `?`, as the daemon does. Throws a `Refusal`. */
export function parseQuery<T extends WireType>(type: T, query: string): WireTypes[T] {
  return JSON.parse(refusing(() => wasm.query_as_json(positionOf(type), boundedQuery(query))));
}

/** Why the daemon would refuse this query string, or `undefined`. */
export function validateQuery(type: WireType, query: string): Refusal | undefined {
  try {
    parseQuery(type, query);
    return undefined;
  } catch (thrown) {
    if (isRefusal(thrown)) return thrown;
    throw thrown;
  }
}

/** Writes a query string, leaving out what is null. */
export function encodeQuery(query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  return boundedQuery(new URLSearchParams(given).toString());
}

function boundedQuery(query: string): string {
  if (query.length <= limits.requestBytes) return query.replace(/^\?/, '');
  throw refusal('payload_too_large', `query: must have at most ${limits.requestBytes} bytes`);
}
