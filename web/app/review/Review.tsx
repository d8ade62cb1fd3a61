import type { WorkspaceActivityView } from '@grove/contracts';
import { FolderTree } from 'lucide-react';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import { type FileDiff, readPatch } from '../diff/patch';
import { Segments } from '../ui/inputs';
import { Section } from '../ui/Page';
import { Comments } from './comments';
import { DiffFiles, type Reading } from './DiffFiles';
import { FileTree } from './FileTree';
import type { Layout } from './layout';
import { SendComments } from './SendComments';
import './review.css';

const LAYOUT_KEY = 'grove.diff-layout';
const LAYOUTS = [
  { value: 'unified', label: 'Unified' },
  { value: 'split', label: 'Split' },
] as const;
const isWide = () => matchMedia('(width >= 760px)').matches;

interface Props {
  row: WorkspaceActivityView;
  title: string;
  patch: string;
  /** Shows whatever follows the patch's own files. */
  children: (reading: Reading) => ReactNode;
}

/** A workspace's diff, to read and to comment on. */
export function Review({ row, title, patch, children }: Props) {
  const files = useFiles(patch);
  const comments = useMemo(() => new Comments(row.state.id), [row.state.id]);
  const [layout, setLayout] = useState<Layout>(() =>
    isWide() && localStorage.getItem(LAYOUT_KEY) === 'split' ? 'split' : 'unified',
  );
  const [hasTree, setHasTree] = useState(isWide);
  const [picked, setPicked] = useState<Reading['picked']>();
  const reading = { layout, comments, picked };
  const choose = (chosen: Layout) => {
    localStorage.setItem(LAYOUT_KEY, chosen);
    setLayout(chosen);
  };
  const controls = (
    <div className="row review-controls">
      <button type="button" className="button" aria-expanded={hasTree} onClick={() => setHasTree(!hasTree)}>
        <FolderTree /> Files
      </button>
      <Segments label="Layout" value={layout} options={LAYOUTS} onChange={choose} />
    </div>
  );
  return (
    <Section title={title} aside={controls}>
      <div className="review">
        {hasTree && (
          <nav className="card file-tree" aria-label="Changed files">
            <FileTree files={files} prefix="" onPick={(path) => setPicked({ path })} />
          </nav>
        )}
        <div className="stack grow">
          <p className="muted small">Choose a line’s number to comment on it.</p>
          <DiffFiles files={files} reading={reading} />
          {children(reading)}
          <SendComments row={row} files={files} comments={comments} />
        </div>
      </div>
    </Section>
  );
}

/** A patch that is shown inside a review, beside its main one. */
export function FurtherPatch({ patch, reading }: { patch: string; reading: Reading }) {
  return <DiffFiles files={useFiles(patch)} reading={reading} />;
}

/** A file that a new patch leaves as it was stays the same object, and so is not coloured again. */
function useFiles(patch: string): FileDiff[] {
  const known = useRef(new Map<string, FileDiff>());
  return useMemo(() => {
    const keyed = readPatch(patch).map((file) => [JSON.stringify(file), file] as const);
    known.current = new Map(keyed.map(([key, file]) => [key, known.current.get(key) ?? file]));
    return [...known.current.values()];
  }, [patch]);
}
