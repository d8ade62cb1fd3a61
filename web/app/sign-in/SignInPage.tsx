import type { PairingChallengeView } from '@grove/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { navigate, useLocationProperty } from 'wouter/use-browser-location';
import { SIGN_IN_PAGE } from '../../protocol';
import { api, redeemLink, signedIn } from '../api/client';
import { hasCode } from '../api/refusal';
import { Field } from '../ui/inputs';
import { Failure, Loading, Notice, Spinner } from '../ui/states';
import { deviceName } from './device-name';
import './sign-in.css';

/** A device that is not signed in has no stream, so it has to ask. */
const POLL_MS = 2000;

function enter(): void {
  signedIn.set(true);
  if (location.pathname === SIGN_IN_PAGE) navigate('/', { replace: true });
}

export default function SignInPage() {
  const code = useLocationProperty(() => (location.pathname === SIGN_IN_PAGE ? location.hash.slice(1) : ''));
  const link = useQuery({
    queryKey: ['link', code],
    enabled: code !== '',
    queryFn: async () => {
      // A spent link is no reason to turn away a browser that is signed in.
      await redeemLink(code, { label: deviceName() }).catch((refused) =>
        api.getOwnAuthSession().catch(() => Promise.reject(refused)),
      );
      enter();
      return true;
    },
  });
  useEffect(() => {
    document.title = 'Sign in · Grove';
  }, []);
  if (code && !link.error) return <Loading what="Grove" />;
  return (
    <main className="sign-in">
      <div className="card stack">
        <img src="/icon.svg" alt="" width={40} height={40} />
        <h1>Sign in to Grove</h1>
        {link.error && (
          <Failure
            error={link.error}
            retry={hasCode(link.error, 'auth_invalid') ? undefined : link.refetch}
          />
        )}
        <Pairing />
      </div>
    </main>
  );
}

function Pairing() {
  const [label, setLabel] = useState(deviceName);
  const start = useMutation({ mutationFn: () => api.startPairing({ body: { label } }) });
  if (start.data) return <Challenge challenge={start.data} restart={start.reset} />;
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        start.mutate();
      }}
    >
      <p className="muted">
        On the machine that runs Grove, open the link that <code>grove web</code> prints. Anywhere else, pair
        this device.
      </p>
      <Field label="Device name">
        {(control) => <input {...control} value={label} onChange={(event) => setLabel(event.target.value)} />}
      </Field>
      {start.error && <Failure error={start.error} />}
      <button type="submit" className="button primary" disabled={start.isPending}>
        Pair this device
      </button>
    </form>
  );
}

function Challenge({
  challenge: { challenge_id, code },
  restart,
}: {
  challenge: PairingChallengeView;
  restart: () => void;
}) {
  const { data: state, error } = useQuery({
    queryKey: ['pairing', challenge_id],
    queryFn: async () => (await api.pollPairing({ params: { challenge_id } })).state,
    refetchInterval: ({ state }) => (state.data === 'denied' || state.data === 'expired' ? false : POLL_MS),
  });
  useEffect(() => {
    if (state === 'consumed') enter();
  }, [state]);
  const hasEnded = state === 'denied' || state === 'expired';
  return (
    <>
      {hasEnded ? (
        <Notice tone="red">{state === 'denied' ? 'The request was denied.' : 'The code has expired.'}</Notice>
      ) : (
        <>
          <output className="mono pairing-code" aria-label="Pairing code">
            {code}
          </output>
          <p className="muted">Approve it on the machine that runs Grove:</p>
          <pre className="command">grove auth approve {code}</pre>
          {error ? (
            <Failure error={error} />
          ) : (
            <p className="row muted">
              <Spinner /> Waiting for approval
            </p>
          )}
        </>
      )}
      <button type="button" className="button" onClick={restart}>
        Start again
      </button>
    </>
  );
}
