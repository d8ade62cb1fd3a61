import * as wasm from '../pkg/contracts.js';
import type { Refusal, RefusalCode } from '../pkg/wire.js';

/** The HTTP status that carries a code. One that this release does not know is 500. */
export function refusalStatus(code: RefusalCode): number {
  return wasm.refusal_status(String(code)) ?? 500;
}

/** Whether the same request can succeed later, once something else has changed. */
export function retryCanHelp(code: RefusalCode): boolean {
  return wasm.retry_can_help(String(code));
}

/** Whether something caught is a refusal. A newer daemon's codes count too. */
export function isRefusal(thrown: unknown): thrown is Refusal {
  const { error, message } = Object(thrown);
  return typeof error === 'string' && typeof message === 'string';
}

export function refusal(error: RefusalCode, message: string, hint?: string): Refusal {
  return hint === undefined ? { error, message } : { error, message, hint };
}

/** The bindings throw a refusal as JSON text. */
export function refusing<T>(call: () => T): T {
  try {
    return call();
  } catch (thrown) {
    throw typeof thrown === 'string' ? JSON.parse(thrown) : thrown;
  }
}
