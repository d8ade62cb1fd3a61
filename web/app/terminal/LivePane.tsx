import Anser from 'anser';
import { MonitorOff } from 'lucide-react';
import { useEffect, useState } from 'react';
import { api } from '../api/client';
import { connection } from '../api/fleet';
import { Empty, Failure, Loading } from '../ui/states';
import { useStore } from '../ui/store';
import { useIsVisible } from '../ui/visibility';
import './terminal.css';

/** The agent's screen as text that wraps and can be selected. No key can reach the agent from here. */
export default function LivePane({ id }: { id: string }) {
  const [screen, setScreen] = useState<string | null>();
  const [error, setError] = useState<unknown>();
  const live = useStore(connection) === 'live';
  const visible = useIsVisible();
  useEffect(() => {
    if (!live || !visible) return;
    const stop = new AbortController();
    const follow = async () => {
      for await (const { pane } of api.followPane({ params: { id }, signal: stop.signal })) {
        if (pane) setScreen(pane.ansi);
      }
    };
    setError(undefined);
    follow().catch((failure) => stop.signal.aborted || setError(failure));
    return () => stop.abort();
  }, [id, live, visible]);

  if (error) return <Failure error={error} />;
  if (screen === undefined) return <Loading what="the screen" />;
  if (screen === null)
    return (
      <Empty icon={MonitorOff} title="There is no screen">
        The agent is not running, or has shown nothing yet.
      </Empty>
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="screen live-pane" aria-label="The agent’s screen" tabIndex={0}>
      <pre>
        {Anser.ansiToJson(screen.trimEnd(), { remove_empty: true }).map(
          ({ content, fg, bg, decorations }, place) => (
            <span
              // biome-ignore lint/suspicious/noArrayIndexKey: a run of text has no identity but its place
              key={place}
              className={decorations.join(' ')}
              style={{ color: rgb(fg), background: rgb(bg) }}
            >
              {content}
            </span>
          ),
        )}
      </pre>
    </section>
  );
}

const rgb = (channels: string | null) => (channels ? `rgb(${channels})` : undefined);
