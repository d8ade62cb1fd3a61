import { ChevronRight } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { LineCounts } from '../diff/LineCounts';
import type { FileDiff } from '../diff/patch';
import type { Comments } from './comments';
import { FILE_PREVIEW, FileLines } from './FileLines';
import type { Layout } from './layout';

/** Files start closed once this many lines are open above them, so that a huge patch shows at once. */
const OPEN_LINES = 2000;

export interface Reading {
  layout: Layout;
  comments: Comments;
  /** The file last picked in the tree. Each pick is a new object, so that it can be repeated. */
  picked?: { path: string };
}

export function DiffFiles({ files, reading }: { files: FileDiff[]; reading: Reading }) {
  let linesAbove = 0;
  return files.map((file) => {
    const startsOpen = linesAbove < OPEN_LINES;
    linesAbove += Math.min(file.lines.length, FILE_PREVIEW);
    return <DiffFile key={`${file.path} ${file.change}`} file={file} startsOpen={startsOpen} {...reading} />;
  });
}

function DiffFile({
  file,
  startsOpen,
  layout,
  comments,
  picked,
}: Reading & { file: FileDiff; startsOpen: boolean }) {
  const [open, setOpen] = useState(startsOpen);
  const head = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    if (picked?.path !== file.path) return;
    setOpen(true);
    head.current?.focus({ preventScroll: true });
    requestAnimationFrame(() => head.current?.parentElement?.scrollIntoView());
  }, [picked, file.path]);
  return (
    <div className="card diff-file">
      <button
        ref={head}
        type="button"
        className="row diff-head"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <ChevronRight className="chevron" />
        <span className="mono diff-path">{file.path}</span>
        <span className="muted small grow clip">{file.change}</span>
        <LineCounts added={file.added} removed={file.removed} />
      </button>
      {open && file.lines.length > 0 && <FileLines file={file} layout={layout} comments={comments} />}
    </div>
  );
}
