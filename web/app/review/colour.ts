/** Syntax colour. The grammars are large, so this module is loaded only once a diff shows. */
import { common, createLowlight } from 'lowlight';
import type { DiffLine } from '../diff/patch';

export interface Token {
  text: string;
  className?: string;
}

type Node = ReturnType<typeof lowlight.highlight>['children'][number];

const lowlight = createLowlight(common);
/** Some grammars take quadratic time on a minified line. */
const LONGEST_LINE = 1000;

/** Each line's tokens. Lines that are absent show plain. */
export function colourLines(path: string, lines: DiffLine[]): Map<DiffLine, Token[]> {
  const coloured = new Map<DiffLine, Token[]>();
  const language = path.split(/[./]/).at(-1) ?? '';
  if (!lowlight.registered(language)) return coloured;
  const hunks: DiffLine[][] = [[]];
  for (const line of lines) {
    if (line.kind === 'hunk') hunks.push([]);
    else if (line.kind !== 'note' && line.text.length <= LONGEST_LINE) hunks.at(-1)?.push(line);
  }
  // Each side of a hunk is read as one text, so that a comment or string can span lines.
  for (const hunk of hunks) {
    const before = hunk.some((line) => line.kind === 'removed')
      ? hunk.filter((line) => line.kind !== 'added')
      : [];
    for (const side of [before, hunk.filter((line) => line.kind !== 'removed')]) {
      const tokens = byLine(lowlight.highlight(language, side.map((line) => line.text).join('\n')).children);
      for (const [index, line] of side.entries()) coloured.set(line, tokens[index] ?? []);
    }
  }
  return coloured;
}

function byLine(nodes: Node[], className?: string, lines: Token[][] = [[]]): Token[][] {
  for (const node of nodes) {
    if (node.type === 'element') byLine(node.children, [node.properties.className].flat().join(' '), lines);
    if (node.type !== 'text') continue;
    for (const [index, text] of node.value.split('\n').entries()) {
      if (index > 0) lines.push([]);
      if (text) lines.at(-1)?.push({ text, className });
    }
  }
  return lines;
}
