import type { DiffLine, FileDiff } from '../diff/patch';
import { Store } from '../ui/store';

export interface LineComment {
  /** Orders the comments, and tells them apart. */
  id: number;
  path: string;
  /** A removed line is numbered as it was, and any other as it is. */
  isRemoved: boolean;
  number: number;
  /** The line itself, by which the comment follows it while the agent edits around it. */
  quote: string;
  text: string;
}

const LONGEST_QUOTE = 300;

export const numberOf = (line: DiffLine): number | undefined => line.newNumber ?? line.oldNumber;

/** One workspace's unsent comments. They outlive a look at another page, and a reload. */
export class Comments extends Store<LineComment[]> {
  constructor(workspaceId: string) {
    const key = `grove.comments.1.${workspaceId}`;
    const kept: LineComment[] = JSON.parse(sessionStorage.getItem(key) ?? '[]');
    super(kept.filter(isWritten));
    this.subscribe(() => sessionStorage.setItem(key, JSON.stringify(this.get())));
  }

  start(path: string, line: DiffLine): void {
    const id = (this.get().at(-1)?.id ?? 0) + 1;
    const place = { path, isRemoved: line.kind === 'removed', number: numberOf(line) ?? 0, quote: line.text };
    this.set([...this.get().filter(isWritten), { id, ...place, text: '' }]);
  }

  reword(id: number, text: string): void {
    this.set(this.get().map((comment) => (comment.id === id ? { ...comment, text } : comment)));
  }

  remove(id: number): void {
    this.set(this.get().filter((comment) => comment.id !== id));
  }
}

export const isWritten = (comment: LineComment): boolean => comment.text.trim() !== '';

/** The nearest line that still reads as it did when the comment was made. */
export function lineOf(comment: LineComment, file: FileDiff | undefined): DiffLine | undefined {
  const distance = (line: DiffLine) => Math.abs((numberOf(line) ?? Infinity) - comment.number);
  const isAlike = (line: DiffLine) =>
    line.text === comment.quote && (line.kind === 'removed') === comment.isRemoved;
  return file?.lines.filter(isAlike).sort((a, b) => distance(a) - distance(b))[0];
}

export function placeOf(comment: LineComment, files: FileDiff[]): string {
  const file = files.find(({ path }) => path === comment.path);
  const line = lineOf(comment, file);
  const remarks = [comment.isRemoved && 'a removed line', file && !line && 'changed since'].filter(Boolean);
  const place = `${comment.path}:${(line && numberOf(line)) ?? comment.number}`;
  return remarks.length > 0 ? `${place} (${remarks.join(', ')})` : place;
}

/** All comments as one message for the agent. */
export function messageOf(comments: LineComment[], files: FileDiff[], overall: string): string {
  const paragraphs = comments.filter(isWritten).map((comment) => {
    const quote = comment.quote.trim().slice(0, LONGEST_QUOTE);
    // A message may not hold control characters, though a file's name or line can.
    const [place, line] = [placeOf(comment, files), quote].map((text) => text.replace(/\p{Cc}/gu, ' '));
    return `${place}\n> ${line}\n${comment.text.trim()}`;
  });
  const opening = 'I reviewed your changes. Please address each comment.';
  return [opening, overall.trim(), ...paragraphs].filter(Boolean).join('\n\n');
}
