import { ChevronRight } from 'lucide-react';
import { useMemo, useState } from 'react';
import { DiffLines } from './DiffLines';
import { LineCounts } from './LineCounts';
import { type FileDiff, readPatch } from './patch';

const FILE_PREVIEW = 300;
/** Files start closed once this many lines are open above them, so that a huge patch shows at once. */
const OPEN_LINES = 2000;

/** A git patch, file by file. It knows nothing of workspaces or of the daemon. */
export function DiffView({ patch }: { patch: string }) {
  const files = useMemo(() => readPatch(patch), [patch]);
  let linesAbove = 0;
  return files.map((file) => {
    const startsOpen = linesAbove < OPEN_LINES;
    linesAbove += Math.min(file.lines.length, FILE_PREVIEW);
    return <DiffFile key={`${file.path} ${file.change}`} file={file} startsOpen={startsOpen} />;
  });
}

function DiffFile({ file, startsOpen }: { file: FileDiff; startsOpen: boolean }) {
  const [open, setOpen] = useState(startsOpen);
  return (
    <div className="card diff-file">
      <button type="button" className="row diff-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron" />
        <span className="mono diff-path">{file.path}</span>
        <span className="muted small grow clip">{file.change}</span>
        <LineCounts added={file.added} removed={file.removed} />
      </button>
      {open && file.lines.length > 0 && <DiffLines lines={file.lines} preview={FILE_PREVIEW} numbered />}
    </div>
  );
}
