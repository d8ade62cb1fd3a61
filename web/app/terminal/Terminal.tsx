import type { WorkspaceActivityView } from '@grove/contracts';
import { MonitorOff } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { connection } from '../api/fleet';
import { Empty } from '../ui/states';
import { useStore } from '../ui/store';
import { openSession, type TerminalSession } from './session';
import './terminal.css';

/** The keys that a touch keyboard lacks. */
const KEYS = {
  Esc: '\x1b',
  Tab: '\t',
  '^C': '\x03',
  '←': '\x1b[D',
  '↓': '\x1b[B',
  '↑': '\x1b[A',
  '→': '\x1b[C',
  '⏎': '\r',
};

export default function Terminal({ row }: { row: WorkspaceActivityView }) {
  const live = useStore(connection) === 'live';
  if (row.pane_target && live) return <OpenTerminal key={row.pane_target} id={row.state.id} />;
  return (
    <Empty icon={MonitorOff} title="There is no terminal">
      {live
        ? 'The agent is not running. Resume or respawn it first.'
        : 'It opens again when the connection is back.'}
    </Empty>
  );
}

function OpenTerminal({ id }: { id: string }) {
  const element = useRef<HTMLDivElement>(null);
  const session = useRef<TerminalSession>(null);
  const [ended, setEnded] = useState(false);
  useEffect(() => {
    if (ended || !element.current) return;
    session.current = openSession(id, element.current, () => setEnded(true));
    return session.current.close;
  }, [id, ended]);

  if (ended) {
    const reconnect = (
      <button type="button" className="button" onClick={() => setEnded(false)}>
        Reconnect
      </button>
    );
    return <Empty icon={MonitorOff} title="The terminal has closed" action={reconnect} />;
  }
  return (
    <>
      <div className="screen">
        <div ref={element} className="terminal-frame" />
      </div>
      <div className="row terminal-keys phone">
        {Object.entries(KEYS).map(([label, keys]) => (
          // Keeping the focus in the terminal keeps the touch keyboard open.
          <button
            key={label}
            type="button"
            className="button"
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => session.current?.press(keys)}
          >
            {label}
          </button>
        ))}
      </div>
      <p className="muted small terminal-keys desk">
        Keys go straight to the agent. <kbd>Shift Esc</kbd> leaves the terminal.
      </p>
    </>
  );
}
