import { ChevronRight } from 'lucide-react';
import { useState } from 'react';
import { LineCounts } from '../diff/LineCounts';
import type { FileDiff } from '../diff/patch';

interface Props {
  files: FileDiff[];
  /** The start that all their paths share, and that is already shown. */
  prefix: string;
  onPick: (path: string) => void;
}

export function FileTree({ files, prefix, onPick }: Props) {
  const folders = Map.groupBy(files, ({ path }) => path.slice(0, path.indexOf('/', prefix.length) + 1));
  const direct = folders.get('') ?? [];
  folders.delete('');
  return (
    <ul>
      {[...folders].map(([folder, inside]) => (
        <Folder key={folder} files={inside} prefix={prefix} onPick={onPick} />
      ))}
      {direct.map(({ path, change, added, removed }) => (
        <li key={`${path} ${change}`}>
          <button type="button" className="row tree-row" title={path} onClick={() => onPick(path)}>
            <span className="clip grow">{path.slice(prefix.length)}</span>
            <LineCounts added={added} removed={removed} />
          </button>
        </li>
      ))}
    </ul>
  );
}

/** Folders that hold only one another share a row. */
function Folder({ files, prefix, onPick }: Props) {
  const [open, setOpen] = useState(true);
  let shared = files[0]?.path.replace(/[^/]*$/, '') ?? '';
  while (!files.every(({ path }) => path.startsWith(shared))) shared = shared.replace(/[^/]*\/$/, '');
  return (
    <li>
      <button
        type="button"
        className="row tree-row muted"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <ChevronRight className="chevron" />
        <span className="clip">{shared.slice(prefix.length, -1)}</span>
      </button>
      {open && <FileTree files={files} prefix={shared} onPick={onPick} />}
    </li>
  );
}
