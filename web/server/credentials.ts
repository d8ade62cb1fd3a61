/**
 * A browser's bearer is kept in its cookie, sealed with our key and bound to a proof that the page
 * holds. Cookies ignore ports, so any server on localhost may be sent ours; storage does not, so
 * none of them has the proof.
 */
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { parse, serialize } from 'hono/utils/cookie';
import { API_PREFIX, PROOF_BYTES, PROOF_HEADER } from '../protocol';
import { parseUrl } from './edge';
import { refusal } from './refusals';

const FORMAT = 'v1';
const CIPHER = 'aes-256-gcm';
const TAG = { authTagLength: 16 };
const PROOF = new RegExp(`^[0-9a-f]{${PROOF_BYTES * 2}}$`);
/** The longest that browsers allow. It is the daemon that ends a session. */
const COOKIE_SECONDS = 400 * 24 * 60 * 60;
const SIGN_IN_HINT = 'open the link that `grove web` prints, or pair this device';

/** Two servers on one name must not overwrite each other's cookie. */
const cookieName = ({ host }: IncomingHttpHeaders) => `grove_${parseUrl(`http://${host}`)?.port}`;

export function requireProof(headers: IncomingHttpHeaders): string {
  const proof = headers[PROOF_HEADER];
  if (typeof proof === 'string' && PROOF.test(proof)) return proof;
  throw refusal('auth_missing', 'this request did not come from a signed-in page', SIGN_IN_HINT);
}

/** The Set-Cookie value that signs the sender of `headers` in. */
export function sealBearer(key: Buffer, headers: IncomingHttpHeaders, bearer: string): string {
  const nonce = randomBytes(12);
  const cipher = createCipheriv(CIPHER, key, nonce, TAG).setAAD(Buffer.from(requireProof(headers)));
  const parts = [nonce, Buffer.concat([cipher.update(bearer), cipher.final()]), cipher.getAuthTag()];
  const value = [FORMAT, ...parts.map((part) => part.toString('base64url'))].join('.');
  const secure = headers.origin?.startsWith('https:') || headers['x-forwarded-proto'] === 'https';
  return serialize(cookieName(headers), value, {
    path: API_PREFIX,
    httpOnly: true,
    sameSite: 'Strict',
    secure,
    maxAge: COOKIE_SECONDS,
  });
}

export function openBearer(key: Buffer, headers: IncomingHttpHeaders): string {
  const proof = requireProof(headers);
  const name = cookieName(headers);
  const [format, ...parts] = parse(headers.cookie ?? '', name)[name]?.split('.') ?? [];
  const [nonce, sealed, tag] = parts.map((part) => Buffer.from(part, 'base64url'));
  if (format !== FORMAT || !nonce || !sealed || !tag) {
    throw refusal('auth_missing', 'this browser is not signed in', SIGN_IN_HINT);
  }
  try {
    const decipher = createDecipheriv(CIPHER, key, nonce, TAG).setAAD(Buffer.from(proof)).setAuthTag(tag);
    return Buffer.concat([decipher.update(sealed), decipher.final()]).toString();
  } catch {
    throw refusal('auth_invalid', 'this browser’s sign-in is no longer good', SIGN_IN_HINT);
  }
}
