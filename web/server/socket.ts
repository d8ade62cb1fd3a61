import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { PROOF_HEADER, TERMINAL_PROTOCOL } from '../protocol';
import { admit, pick, type Settings } from './admit';
import { openBearer } from './credentials';
import { unreachable } from './daemon';
import { checkEdge } from './edge';
import { passOn } from './hosts';
import { answerFor } from './refusals';

const HANDSHAKE = [
  'connection',
  'upgrade',
  'sec-websocket-key',
  'sec-websocket-version',
  'sec-websocket-accept',
];

function responseHead(status: number, headers: NodeJS.Dict<unknown>): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  return `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join('')}\r\n`;
}

/** Checks a WebSocket's handshake as any request is checked, then joins the two sockets. */
export async function forwardSocket(
  settings: Settings,
  incoming: IncomingMessage,
  browser: Duplex,
  early: Buffer,
): Promise<void> {
  const decline = ({ status, body }: { status: number; body: string }) => {
    const headers = {
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(body),
      connection: 'close',
    };
    browser.end(responseHead(status, headers) + body, () => browser.destroy());
  };
  const lost = () => decline(answerFor(unreachable()));
  browser.on('error', () => browser.destroy());
  try {
    checkEdge(incoming.headers, settings.allowedNames);
    const admitted = admit(incoming, true);
    const proof = incoming.headers['sec-websocket-protocol']?.split(',')[1]?.trim();
    const bearer = openBearer(settings.key, { ...incoming.headers, [PROOF_HEADER]: proof });
    const headers = pick(incoming.headers, HANDSHAKE);
    const request = await passOn(settings, admitted, { bearer, headers, browser });
    request
      .on('error', lost)
      .on('response', (answer) =>
        text(answer).then((body) => decline({ status: answer.statusCode ?? 502, body }), lost),
      )
      .on('upgrade', (answer, daemon, first) => {
        if (browser.destroyed) return void daemon.destroy();
        browser.write(
          responseHead(101, {
            ...pick(answer.headers, HANDSHAKE),
            'sec-websocket-protocol': TERMINAL_PROTOCOL,
          }),
        );
        browser.write(first);
        daemon.setNoDelay().write(early);
        daemon.on('error', () => browser.destroy());
        browser.on('close', () => daemon.destroy());
        daemon.pipe(browser).pipe(daemon);
      })
      .end();
  } catch (thrown) {
    decline(answerFor(thrown));
  }
}
