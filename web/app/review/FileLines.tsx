import { useQuery } from '@tanstack/react-query';
import { Fragment, memo, useMemo, useSyncExternalStore } from 'react';
import { MARKS, usePreview } from '../diff/DiffLines';
import type { DiffLine, FileDiff } from '../diff/patch';
import { CommentBox } from './CommentBox';
import type { Token } from './colour';
import { type Comments, lineOf, numberOf } from './comments';
import { type Layout, rowsOf } from './layout';

export const FILE_PREVIEW = 300;

export function FileLines({
  file,
  layout,
  comments,
}: {
  file: FileDiff;
  layout: Layout;
  comments: Comments;
}) {
  const [lines, more] = usePreview(file.lines, FILE_PREVIEW);
  const rows = useMemo(() => rowsOf(lines, layout), [lines, layout]);
  const colours = useColours(file.path, lines);
  // As text, so that typing in one file's comment renders no other file.
  const own = () => comments.get().filter((comment) => comment.path === file.path);
  useSyncExternalStore(comments.subscribe, () => JSON.stringify(own()));
  const placed = own().map((comment) => ({ comment, line: lineOf(comment, file) }));

  const boxesAt = (isHere: (line: DiffLine | undefined) => boolean) =>
    placed
      .filter(({ line }) => isHere(line))
      .map(({ comment, line }) => (
        <div key={comment.id} className="line-comment">
          {!line && <div className="muted clip">On a line that has changed since: {comment.quote}</div>}
          <CommentBox comment={comment} comments={comments} label={`Comment on line ${comment.number}`} />
        </div>
      ));
  return (
    <div className="diff-lines mono" data-layout={layout}>
      {boxesAt((line) => !line)}
      {rows.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a line has no identity but its place
        <Fragment key={index}>
          {row.map((line, side) => (
            <Line
              // biome-ignore lint/suspicious/noArrayIndexKey: left or right
              key={side}
              {...{ line, comments }}
              path={file.path}
              side={row.length === 1 ? undefined : side}
              tokens={line && colours?.get(line)}
            />
          ))}
          {boxesAt((line) => !!line && row.includes(line))}
        </Fragment>
      ))}
      {more}
    </div>
  );
}

function useColours(path: string, lines: DiffLine[]) {
  const queryFn = async () => (await import('./colour')).colourLines;
  const colourLines = useQuery({ queryKey: ['syntax'], queryFn, staleTime: Infinity }).data;
  return useMemo(() => colourLines?.(path, lines), [colourLines, path, lines]);
}

interface LineProps {
  line: DiffLine | undefined;
  path: string;
  /** 0 on the old side and 1 on the new. Absent for a line that has the whole width. */
  side: number | undefined;
  tokens: Token[] | undefined;
  comments: Comments;
}

const Line = memo(({ line, path, side, tokens, comments }: LineProps) => {
  if (!line) return <div className="diff-line" data-kind="absent" />;
  const number = numberOf(line);
  return (
    <div className="diff-line" data-kind={line.kind}>
      {number !== undefined && (
        <button
          type="button"
          className="diff-gutter"
          title={`Comment on ${line.kind === 'removed' ? 'removed line' : 'line'} ${number}`}
          aria-label={`Comment on ${line.kind === 'removed' ? 'removed line' : 'line'} ${number}`}
          tabIndex={line.kind === 'context' ? -1 : undefined}
          onClick={() => comments.start(path, line)}
        >
          {side !== 1 && <span className="diff-number">{line.oldNumber}</span>}
          {side !== 0 && <span className="diff-number">{line.newNumber}</span>}
        </button>
      )}
      <span className="diff-mark">{MARKS[line.kind]}</span>
      <span className="diff-text">
        {tokens?.map(({ text, className }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: a token has no identity but its place
          <span key={index} className={className}>
            {text}
          </span>
        )) ?? line.text}
      </span>
    </div>
  );
});
