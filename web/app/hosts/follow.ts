import { eventData } from '@grove/contracts';
import { HOST_NEWS_PATH } from '../../protocol';
import { proofHeader } from '../api/client';
import { others, takeNews } from './others';
import { here } from './place';

const RETRY_MS = 2000;

/** With no other hosts, this is one request. */
export async function followOthers(signal: AbortSignal): Promise<void> {
  while (!here && !signal.aborted) {
    try {
      const response = await fetch(HOST_NEWS_PATH, { headers: proofHeader(), signal });
      if (response.status === 204) return others.set([]);
      if (response.ok && response.body) {
        for await (const data of eventData(response.body)) takeNews(JSON.parse(data));
      }
    } catch {
      // The fleet's own stream says that the app is offline.
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
