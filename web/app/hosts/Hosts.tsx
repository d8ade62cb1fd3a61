import { Server } from 'lucide-react';
import { hostPrefix } from '../../protocol';
import { Notice } from '../ui/states';
import { useStore } from '../ui/store';
import { others } from './others';
import { here } from './place';
import './hosts.css';

/** A way into each other host, and the reason for any that is down. */
export function Hosts() {
  const hosts = useStore(others);
  if (hosts.length === 0) return null;
  return (
    <>
      <nav className="row wrap" aria-label="Hosts">
        {hosts.map(({ name, snapshot, down }) => (
          <a key={name} className="button" href={`${hostPrefix(name)}/`}>
            <span className="dot" data-tone={snapshot ? 'green' : down ? 'red' : 'grey'} /> {name}{' '}
            <span className="muted small">{snapshot ? 'up' : down ? 'down' : 'connecting'}</span>
          </a>
        ))}
      </nav>
      {hosts.map(
        ({ name, down }) =>
          down && (
            <Notice key={name} tone="amber">
              {down}
            </Notice>
          ),
      )}
    </>
  );
}

export function HostBanner() {
  if (!here) return null;
  return (
    <div className="row host-banner">
      <Server />
      <span>
        You are on <strong>{here}</strong>.
      </span>
      <a className="link" href="/">
        All hosts
      </a>
    </div>
  );
}
