import type { DiffLine } from '../diff/patch';

export type Layout = 'unified' | 'split';

/** One line, or an old and a new side of which either may be empty. */
export type Row = (DiffLine | undefined)[];

/** In the split layout, each run of removed lines faces the added lines that follow it. */
export function rowsOf(lines: DiffLine[], layout: Layout): Row[] {
  if (layout === 'unified') return lines.map((line) => [line]);
  const rows: Row[] = [];
  let unfaced: Row[] = [];
  for (const line of lines) {
    const facing = line.kind === 'added' && unfaced.shift();
    if (facing) {
      facing[1] = line;
    } else if (line.kind === 'added') {
      rows.push([undefined, line]);
    } else if (line.kind === 'removed') {
      const row = [line, undefined];
      rows.push(row);
      unfaced.push(row);
    } else {
      rows.push(line.kind === 'context' ? [line, line] : [line]);
      if (line.kind !== 'note') unfaced = [];
    }
  }
  return rows;
}
