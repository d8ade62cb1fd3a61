import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, Info, LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { refusalOf } from '../api/refusal';
import { sentence } from './format';

export type Tone = 'green' | 'amber' | 'blue' | 'red' | 'grey';

export const Spinner = () => <LoaderCircle className="spin" />;

export function Loading({ what }: { what: string }) {
  return (
    <div className="placeholder loading muted" role="status">
      <Spinner />
      Loading {what}…
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode; action?: ReactNode }) {
  return (
    <div className="placeholder">
      <props.icon />
      <h2>{props.title}</h2>
      {props.children && <p className="muted">{props.children}</p>}
      {props.action}
    </div>
  );
}

export function Notice({ tone = 'grey', children }: { tone?: Tone; children: ReactNode }) {
  return (
    <div className="notice" data-tone={tone} role={tone === 'red' ? 'alert' : undefined}>
      {tone === 'red' || tone === 'amber' ? <CircleAlert /> : <Info />}
      <div className="grow">{children}</div>
    </div>
  );
}

/** What went wrong and what to do about it, in the daemon's own words. */
export function Failure({ error, retry }: { error: unknown; retry?: () => void }) {
  const { message, hint } = refusalOf(error);
  return (
    <Notice tone="red">
      {sentence(message)}
      {hint && <div className="muted">{sentence(hint)}</div>}
      {retry && (
        <div>
          <button type="button" className="link" onClick={() => retry()}>
            Try again
          </button>
        </div>
      )}
    </Notice>
  );
}

type Loadable<T> = Pick<UseQueryResult<T>, 'data' | 'error'> & { refetch: () => unknown };

/** Shows a query's data, or that it is on its way, or why it is not. */
export function Loaded<T>(props: { query: Loadable<T>; what: string; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = props.query;
  return (
    <>
      {error && <Failure error={error} retry={refetch} />}
      {data !== undefined ? props.children(data) : !error && <Loading what={props.what} />}
    </>
  );
}
