import type { IncomingMessage } from 'node:http';
import { matchRoute, parseQuery, type Route, routePath } from '@grove/contracts';
import { API_PREFIX, splitHost } from '../protocol';
import { refusal } from './refusals';

export interface Settings {
  stateDir: string;
  key: Buffer;
  allowedNames: string[];
  /** The `grove` program, without which no other hosts are known. */
  program?: string;
}

export interface Admitted {
  /** The other host that it is for. */
  host?: string;
  route: Route;
  params: Record<string, string>;
  search: string;
  /** For the daemon. It is built from the route's row, never copied from the request. */
  path: string;
}

const PAIRING = ['startPairing', 'pollPairing'];

/** The route that a request may be passed on to: a pairing or session row, with a valid query. */
export function admit({ method = '', url = '' }: IncomingMessage, socket: boolean): Admitted {
  const { pathname, search } = new URL(url, 'http://localhost');
  const { host, rest } = splitHost(pathname.slice(API_PREFIX.length));
  const match = pathname.startsWith(API_PREFIX) ? matchRoute(method, rest) : undefined;
  const isOthersDevices = host && match?.route.path.startsWith('/auth/');
  const isOurs = match && (match.route.access === 'session' || PAIRING.includes(match.route.name));
  if (!isOurs || isOthersDevices || (match.route.transport === 'websocket') !== socket) {
    throw refusal('route_not_found', `${method} ${pathname} is not served to browsers`);
  }
  const { route, params } = match;
  if (route.query) parseQuery(route.query, search);
  return { host, route, params, search, path: routePath(route.name, params) + (route.query ? search : '') };
}

export const pick = <T>(headers: NodeJS.Dict<T>, names: string[]): NodeJS.Dict<T> =>
  Object.fromEntries(
    names.filter((name) => headers[name] !== undefined).map((name) => [name, headers[name]]),
  );
