import { limits, type WireTypes } from '../generated/api.js';
import type { Refusal } from '../pkg/wire.js';
import { eventData } from './events.js';
import { isRefusal, refusal } from './refusal.js';
import { type ParamsIn, type Route, type RouteName, routePath, routes } from './routes.js';
import {
  checkSize,
  encodeQuery,
  encodeValue,
  parse,
  validate,
  validateQuery,
  type WireType,
} from './validate.js';

type HeaderMap = Record<string, string>;

export interface ClientOptions {
  /** Such as `http://127.0.0.1:7421`, or `/api` in a browser. */
  baseUrl: string;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** Sent with every request. A function is asked each time. */
  headers?: HeaderMap | (() => HeaderMap);
}

/** One page of a list. Pass `nextCursor` as the query's `cursor` to get the next. */
export interface Page<Rows> {
  rows: Rows;
  total: number | undefined;
  nextCursor: string | undefined;
}

type Typed<Name> = Name extends WireType ? WireTypes[Name] : undefined;
type Part<Key extends string, Value> = [Value] extends [undefined]
  ? { [K in Key]?: never }
  : Record<never, never> extends Value
    ? { [K in Key]?: Value }
    : { [K in Key]: Value };

/** What a route's method takes. A part is required only when something in it is. */
export type Call<N extends RouteName> = Part<'params', Record<ParamsIn<Route<N>['path']>, string>> &
  Part<'query', Typed<Route<N>['query']>> &
  Part<'body', Typed<Route<N>['body']>> & {
    signal?: AbortSignal | undefined;
    headers?: HeaderMap;
  } & (Route<N>['transport'] extends 'events' ? { lastEventId?: number | string | undefined } : unknown);

type Result<R extends Route> = R['transport'] extends 'events'
  ? AsyncGenerator<Typed<R['answer']>, void>
  : R['transport'] extends 'websocket'
    ? string
    : Promise<R['paged'] extends true ? Page<Typed<R['answer']>> : Typed<R['answer']>>;

/**
 * One method a route. A stream's gives its events and a WebSocket's gives its URL. Every failure
 * but an abort is thrown as a `Refusal`.
 */
export type Client = {
  [N in RouteName]: Record<never, never> extends Call<N>
    ? (call?: Call<N>) => Result<Route<N>>
    : (call: Call<N>) => Result<Route<N>>;
};

interface AnyCall {
  params?: Record<string, string>;
  query?: object;
  body?: unknown;
  signal?: AbortSignal;
  headers?: HeaderMap;
  lastEventId?: number | string;
}

export function createClient(options: ClientOptions): Client {
  const transports = { json: exchange, events: follow, websocket: socketUrl };
  const methods = routes.map((route) => [
    route.name,
    (call: AnyCall = {}) => transports[route.transport](options, route, call),
  ]);
  return Object.fromEntries(methods);
}

async function exchange(options: ClientOptions, route: Route, call: AnyCall): Promise<unknown> {
  const response = await send(options, route, call);
  const json = await bytesOf(response, call);
  if (route.answer === null) return undefined;
  const answer = parseAnswer(route.answer, json);
  return route.paged ? { rows: answer, ...paging(response.headers) } : answer;
}

async function* follow(options: ClientOptions, route: Route, call: AnyCall): AsyncGenerator<unknown, void> {
  const resume = call.lastEventId === undefined ? {} : { 'last-event-id': String(call.lastEventId) };
  const headers = { accept: 'text/event-stream', ...resume, ...call.headers } as HeaderMap;
  const { body } = await send(options, route, { ...call, headers });
  if (body === null || route.answer === null) return;
  const encoder = new TextEncoder();
  try {
    for await (const data of eventData(body)) {
      call.signal?.throwIfAborted();
      yield parseAnswer(route.answer, encoder.encode(data));
    }
  } catch (thrown) {
    throw unreachable(thrown, call);
  }
}

function socketUrl(options: ClientOptions, route: Route, call: AnyCall): string {
  return new URL(urlOf(options, route, call), globalThis.location?.href).href.replace(/^http/, 'ws');
}

function urlOf(options: ClientOptions, route: Route, call: AnyCall): string {
  const refused = route.query && validateQuery(route.query, encodeQuery(call.query));
  if (refused) throw refused;
  return options.baseUrl.replace(/\/$/, '') + routePath(route.name, call.params, call.query);
}

async function send(options: ClientOptions, route: Route, call: AnyCall): Promise<Response> {
  const url = urlOf(options, route, call);
  const headers = new Headers(typeof options.headers === 'function' ? options.headers() : options.headers);
  for (const [name, value] of Object.entries(call.headers ?? {})) headers.set(name, value);
  const init: RequestInit = { method: route.method, headers, signal: call.signal ?? null };
  if (route.body !== null) {
    const body = encodeValue(call.body ?? {});
    const refused = checkSize(body, limits.requestBytes) ?? validate(route.body, body);
    if (refused) throw refused;
    headers.set('content-type', 'application/json');
    init.body = body;
  }
  const response = await (options.fetch ?? fetch)(url, init).catch((thrown) => {
    throw unreachable(thrown, call);
  });
  if (!response.ok) throw refusalIn(await bytesOf(response, call), response.status);
  return response;
}

async function bytesOf(response: Response, call: AnyCall): Promise<Uint8Array> {
  try {
    return new Uint8Array(await response.arrayBuffer());
  } catch (thrown) {
    throw unreachable(thrown, call);
  }
}

function unreachable(thrown: unknown, call: AnyCall): unknown {
  if (call.signal?.aborted || isRefusal(thrown)) return thrown;
  const { cause, message } = Object(thrown);
  const reason = `cannot reach the daemon: ${cause?.message || message}`;
  return refusal('daemon_unreachable', reason, 'check it with `grove daemon status`');
}

/** The envelope is not validated, so that a newer daemon's codes come through. */
function refusalIn(json: Uint8Array, status: number): Refusal {
  const foreign = refusal(
    status >= 502 ? 'daemon_unreachable' : 'grove_error',
    `HTTP ${status} with no refusal in it`,
  );
  try {
    const { detail } = JSON.parse(new TextDecoder().decode(json));
    return isRefusal(detail) ? detail : foreign;
  } catch {
    return foreign;
  }
}

/** A bad answer is the daemon's fault, so it must not read as a mistake in the request. */
function parseAnswer(type: WireType, json: Uint8Array): unknown {
  try {
    return parse(type, json);
  } catch (thrown) {
    if (!isRefusal(thrown) || thrown.error !== 'invalid_request') throw thrown;
    throw refusal('grove_error', `the daemon's answer is not a ${type}: ${thrown.message}`);
  }
}

function paging(headers: Headers): Omit<Page<unknown>, 'rows'> {
  const total = headers.get('x-total-count');
  const next = headers.get('link')?.match(/<[^>?]*\?([^>]*)>\s*;\s*rel="next"/)?.[1];
  return {
    total: total === null ? undefined : Number(total),
    nextCursor: new URLSearchParams(next).get('cursor') ?? undefined,
  };
}
