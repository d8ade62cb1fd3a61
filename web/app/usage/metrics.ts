import type { MoneyView, UsageBreakdownRowView, UsageMetric } from '@grove/contracts';
import { formatAmount, formatCompact, formatDuration, formatMoney, totalTokens } from '../ui/format';

export interface Metric {
  value: UsageMetric;
  label: string;
  format: (value: number) => string;
  of: (row: UsageBreakdownRowView) => number | null;
}

const amountOf = (money: MoneyView | null | undefined) => (money ? Number(money.amount) : null);

export const METRICS: [Metric, ...Metric[]] = [
  {
    value: 'cost',
    label: 'Cost',
    format: (amount) => formatAmount(amount),
    of: (row) => amountOf(row.cost ?? row.priced_cost),
  },
  { value: 'tokens', label: 'Tokens', format: formatCompact, of: (row) => totalTokens(row.tokens) },
  {
    value: 'active_minutes',
    label: 'Time',
    format: (minutes) => (minutes === 0 ? '0' : formatDuration(minutes * 60_000)),
    of: (row) => (row.active_ms === null ? null : row.active_ms / 60_000),
  },
  { value: 'sessions', label: 'Sessions', format: formatCompact, of: (row) => row.sessions },
];

/** A cost that leaves out an unpriced model is shown as the lower bound that it is. */
export function formatCost({
  cost,
  priced_cost,
}: {
  cost: MoneyView | null;
  priced_cost?: MoneyView | null;
}): string {
  return !cost && amountOf(priced_cost) ? `≥ ${formatMoney(priced_cost)}` : formatMoney(cost);
}
