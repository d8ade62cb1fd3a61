// The result table. A result is `{ work, unit, ours, peers?, target?, higherIsBetter? }`:
//   peers    figures by name, in the same unit; the ratio is against the best of them
//   target   `{ faster: 3 }`  at least 3 times as good as the peer
//            `{ within: 3 }`  at most 3 times as bad as the peer
//            `{ atMost: 50 }` no more than 50 of the unit
import { availableParallelism, cpus } from 'node:os';

const figure = (value) => Number(value.toPrecision(3)).toLocaleString('en-US', { maximumFractionDigits: 6 });

function cells({ area, work, skipped, unit, ours, peers = {}, target = {}, higherIsBetter = false }) {
  if (skipped) return [area, work, `not measured: ${skipped}`, '', '', '', ''];
  const amount = (value) => `${figure(value)} ${unit}`;
  const others = Object.entries(peers).map(([name, value]) => `${name} ${amount(value)}`);
  const leads = Object.values(peers).map((value) => (higherIsBetter ? ours / value : value / ours));
  const lead = leads.length > 0 ? Math.min(...leads) : Number.NaN;
  const ratio = lead >= 1 ? `${figure(lead)}x better` : `${figure(1 / lead)}x worse`;
  const goals = [
    target.faster !== undefined && [`${target.faster}x better`, lead >= target.faster],
    target.within !== undefined && [`within ${target.within}x`, 1 / lead <= target.within],
    target.atMost !== undefined && [amount(target.atMost), ours <= target.atMost],
  ].filter(Boolean);
  const met = goals.every(([, holds]) => holds) ? 'yes' : 'NO';
  const wording = goals.map(([words]) => words).join(', ');
  return [
    area,
    work,
    amount(ours),
    others.join(', '),
    others.length > 0 ? ratio : '',
    wording,
    wording && met,
  ];
}

/** A Markdown table under a line that says where it was measured. */
export function formatReport(results, { seed, scale }) {
  const head = ['Area', 'Work', 'Ours', 'Peer', 'Ratio', 'Target', 'Met'];
  const rows = results.map(cells);
  const widths = head.map((title, column) =>
    Math.max(title.length, ...rows.map((row) => row[column].length)),
  );
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  const table = [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line);
  const machine = `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`;
  return [`Seed ${seed}, scale ${scale}, ${machine}.`, '', ...table].join('\n');
}
