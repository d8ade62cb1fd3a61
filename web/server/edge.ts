import type { IncomingHttpHeaders } from 'node:http';
import { refusal } from './refusals';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];

/** Styles may be inline because xterm.js writes its own. Nothing may come from another origin. */
const CONTENT_POLICY = [
  "default-src 'none'",
  "script-src 'self' 'wasm-unsafe-eval'",
  "style-src 'self' 'unsafe-inline'",
  "connect-src 'self'",
  "img-src 'self'",
  "manifest-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export const SECURITY_HEADERS = new Map([
  ['content-security-policy', CONTENT_POLICY],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['referrer-policy', 'same-origin'],
  ['x-content-type-options', 'nosniff'],
]);

export const parseUrl = (url: string): URL | undefined => (URL.canParse(url) ? new URL(url) : undefined);

/** Refuses a request made under a foreign name, or by a page that is not ours. */
export function checkEdge({ host, origin }: IncomingHttpHeaders, allowedNames: string[]): void {
  const asked = parseUrl(`http://${host ?? ''}`);
  if (!asked || ![...LOOPBACK_NAMES, ...allowedNames].includes(asked.hostname)) {
    const hint = 'to reach Grove under that name, add it to web.allowed_hosts and start `grove web` again';
    throw refusal('forbidden_origin', `Host: ${host ?? 'none'} is not allowed`, hint);
  }
  if (origin === undefined) return;
  // Another port on localhost is another site. A proxy may rewrite Host, but leaves Origin alone.
  const page = parseUrl(origin);
  if (page && (page.host === asked.host || allowedNames.includes(page.hostname))) return;
  throw refusal('forbidden_origin', `Origin: ${origin} is not allowed`);
}
