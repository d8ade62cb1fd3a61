import type { MoneyView, TokenClassesView } from '@grove/contracts';

/** Stands for a figure that nobody reported, which is not the same as zero. */
export const UNKNOWN = '–';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat('en');
const currencies = new Map<string, Intl.NumberFormat>();

export const formatCount = (count: number): string => whole.format(count);
export const formatCompact = (count: number | null): string =>
  count === null ? UNKNOWN : compact.format(count);
export const plural = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatAmount(amount: number, currency = 'USD'): string {
  const format = currencies.get(currency) ?? new Intl.NumberFormat('en', { style: 'currency', currency });
  currencies.set(currency, format);
  return amount > 0 && amount < 0.005 ? `<${format.format(0.01)}` : format.format(amount);
}

export const formatMoney = (money: MoneyView | null | undefined): string =>
  money ? formatAmount(Number(money.amount), money.currency) : UNKNOWN;

export function formatDuration(ms: number | null | undefined): string {
  if (ms == null) return UNKNOWN;
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes} min` : `${formatCount(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}

export function formatBytes(bytes: number): string {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** step).toFixed(1))} ${['B', 'kB', 'MB', 'GB'][step]}`;
}

/** Reasoning is left out, since it is a part of output. */
export function totalTokens(tokens: TokenClassesView | null | undefined): number | null {
  if (!tokens) return null;
  const parts = [tokens.fresh_input, tokens.cache_read, tokens.cache_creation, tokens.output];
  const known = parts.filter((part) => part != null);
  return known.length > 0 ? known.reduce((sum, part) => sum + part) : (tokens.provider_total ?? null);
}

export const baseName = (path: string): string => path.split('/').findLast(Boolean) ?? path;
export const firstLine = (text: string): string => text.trim().split('\n', 1)[0] ?? '';
export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
/** Shows a wire word to people: `claude_code` becomes "Claude Code". */
export const spoken = (word: string): string => word.split('_').map(sentence).join(' ');

/** Whether every word of `query` occurs somewhere in `fields`. */
export function matchesWords(query: string, fields: (string | null | undefined)[]): boolean {
  const text = fields.join('\n').toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
