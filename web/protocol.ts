/** What the browser app and the BFF agree on, beside the daemon's own wire. */
import type { DashboardEvent } from '@grove/contracts';

/** The daemon's routes are served below this path. */
export const API_PREFIX = '/api';
/** The page that a one-time link opens, with its code as the fragment. */
export const SIGN_IN_PAGE = '/sign-in';
/** Takes a `PairRequest`, with the link's code in `LINK_HEADER`. */
export const REDEEM_LINK_PATH = `${API_PREFIX}/link`;
export const LINK_HEADER = 'x-grove-link';

/** A secret that the page keeps in its origin's storage. The cookie opens only together with it. */
export const PROOF_HEADER = 'x-grove-proof';
export const PROOF_BYTES = 32;
/** A WebSocket cannot set headers, so it offers this subprotocol, followed by the proof as a second. */
export const TERMINAL_PROTOCOL = 'grove-terminal';

/** Another host's pages are below this prefix, and its routes below `API_PREFIX` and then this. */
export const hostPrefix = (host: string | undefined): string => (host ? `/on/${host}` : '');

export function splitHost(path: string): { host?: string; rest: string } {
  const [prefix = '', host] = /^\/on\/([\w-]+)(?=\/|$)/.exec(path) ?? [];
  return { host, rest: path.slice(prefix.length) };
}

/** An event stream of `HostNews`, or 204 when there are no other hosts. */
export const HOST_NEWS_PATH = `${API_PREFIX}/hosts`;
export type HostNews =
  { hosts: string[] } | { host: string; event: DashboardEvent } | { host: string; down: string };
