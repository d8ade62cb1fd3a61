import type { IncomingMessage } from 'node:http';
import { limits, validate, type WireType } from '@grove/contracts';
import { refusal } from './refusals';

const EMPTY = Buffer.from('{}');

/** A request's body, once it is known to be a `type`. An absent one reads as `{}`. */
export async function readBody(request: IncomingMessage, type: WireType): Promise<Buffer> {
  const tooLarge = refusal('payload_too_large', `body: must have at most ${limits.requestBytes} bytes`);
  if (Number(request.headers['content-length']) > limits.requestBytes) throw tooLarge;
  const chunks: Buffer[] = [];
  let size = 0;
  // Destroying the request would take the connection with it, before the refusal is sent.
  for await (const chunk of request.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    if (size > limits.requestBytes) throw tooLarge;
    chunks.push(chunk);
  }
  const body = size > 0 ? Buffer.concat(chunks) : EMPTY;
  const refused = validate(type, body);
  if (refused) throw refused;
  return body;
}
