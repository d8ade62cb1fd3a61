import { createParser } from 'eventsource-parser';
import { limits } from '../generated/api.js';
import { refusal } from './refusal.js';

/** The data of each server-sent event. A stream that stays silent too long is given up. */
export async function* eventData(body: ReadableStream<Uint8Array>): AsyncGenerator<string, void> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  const ready: string[] = [];
  const parser = createParser({ onEvent: (event) => ready.push(event.data) });
  // Cancelling fails on a stream that has already broken, and that error is reported by the read.
  const close = () => reader.cancel().catch(() => {});
  try {
    for (;;) {
      let isStale = false;
      const timer = setTimeout(() => {
        isStale = true;
        close();
      }, limits.streamStaleSeconds * 1000);
      const { done, value } = await reader.read().finally(() => clearTimeout(timer));
      if (isStale) {
        throw refusal('daemon_unreachable', `the stream was silent for ${limits.streamStaleSeconds} seconds`);
      }
      if (done) return;
      parser.feed(decoder.decode(value, { stream: true }));
      yield* ready.splice(0);
    }
  } finally {
    close();
  }
}
