import { Store, useStore } from './store';

const MINUTE = 60_000;
const minuteTick = new Store(0);
setInterval(() => minuteTick.set(minuteTick.get() + 1), MINUTE);

const exact = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });

export const formatMoment = (at: string): string => exact.format(new Date(at));

function age(at: Date): string {
  const minutes = Math.floor((Date.now() - at.getTime()) / MINUTE);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h ago`;
  const days = Math.floor(minutes / (24 * 60));
  return days < 30 ? `${days}d ago` : date.format(at);
}

export function Ago({ at }: { at: string | null | undefined }) {
  useStore(minuteTick);
  if (!at) return null;
  return (
    <time className="numeric" dateTime={at} title={formatMoment(at)}>
      {age(new Date(at))}
    </time>
  );
}
