import { createClient, type PairRequest, parse, refusalStatus, type TerminalQuery } from '@grove/contracts';
import {
  API_PREFIX,
  LINK_HEADER,
  PROOF_BYTES,
  PROOF_HEADER,
  REDEEM_LINK_PATH,
  TERMINAL_PROTOCOL,
} from '../../protocol';
import { routed } from '../hosts/others';
import { Store } from '../ui/store';

const PROOF_KEY = 'grove.proof';

/** A browser that has never made a proof cannot be signed in. Any other is, until it is refused. */
export const signedIn = new Store(localStorage.getItem(PROOF_KEY) !== null);

export function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, '0'),
  ).join('');
}

function proof(): string {
  const kept = localStorage.getItem(PROOF_KEY);
  if (kept) return kept;
  const made = randomHex(PROOF_BYTES);
  localStorage.setItem(PROOF_KEY, made);
  return made;
}

export const proofHeader = () => ({ [PROOF_HEADER]: proof() });

export const api = createClient({
  baseUrl: API_PREFIX,
  headers: proofHeader,
  async fetch(url, init) {
    const response = await fetch(routed(url), init);
    if (response.status === refusalStatus('auth_invalid')) signedIn.set(false);
    return response;
  },
});

export function openTerminalSocket(id: string, query: TerminalQuery): WebSocket {
  return new WebSocket(routed(api.openTerminal({ params: { id }, query })), [TERMINAL_PROTOCOL, proof()]);
}

export async function redeemLink(code: string, device: PairRequest): Promise<void> {
  const headers = { [PROOF_HEADER]: proof(), [LINK_HEADER]: code, 'content-type': 'application/json' };
  const response = await fetch(REDEEM_LINK_PATH, { method: 'POST', headers, body: JSON.stringify(device) });
  if (!response.ok) throw parse('ErrorEnvelope', new Uint8Array(await response.arrayBuffer())).detail;
}
