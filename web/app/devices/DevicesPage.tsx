import type { PairingChallengeView, SessionView } from '@grove/contracts';
import { useMutation, useQuery } from '@tanstack/react-query';
import { api } from '../api/client';
import { queries } from '../api/queries';
import { ThemeButton } from '../shell/Sidebar';
import { Ago } from '../ui/Ago';
import { Page, Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { toastFailure } from '../ui/toasts';

const KEY = ['devices'];

async function readDevices() {
  const [own, sessions, pairings] = await Promise.all([
    api.getOwnAuthSession(),
    api.listAuthSessions(),
    api.listPairings(),
  ]);
  return { own, sessions, pairings };
}

export default function DevicesPage() {
  const devices = useQuery({ queryKey: KEY, queryFn: readDevices });
  return (
    <Page
      title="Devices"
      actions={
        <span className="phone">
          <ThemeButton />
        </span>
      }
    >
      <Loaded query={devices} what="devices">
        {({ own, sessions, pairings }) => (
          <>
            {pairings.length > 0 && (
              <Section title="Asking to pair">
                <ul className="card list">
                  {pairings.map((pairing) => (
                    <Pairing key={pairing.challenge_id} pairing={pairing} />
                  ))}
                </ul>
              </Section>
            )}
            <Section title="Signed in">
              <ul className="card list">
                {sessions.map((session) => (
                  <Device
                    key={session.session_id}
                    session={session}
                    isOwn={session.session_id === own.session_id}
                  />
                ))}
              </ul>
            </Section>
          </>
        )}
      </Loaded>
      <Section title="Add a phone or another computer">
        <ol className="card padded steps">
          <li>
            Grove listens on this machine only. Put your own tunnel or proxy in front of it, and add its name
            to <code>web.allowed_hosts</code>.
          </li>
          <li>
            Open that address on the device. On a phone, add it to the home screen first, and open it from
            there.
          </li>
          <li>
            Choose Pair this device, and run the <code>grove auth approve</code> command that it shows.
          </li>
        </ol>
      </Section>
    </Page>
  );
}

function Remove({ label, name, remove }: { label: string; name: string; remove: () => Promise<unknown> }) {
  const { mutate, isPending } = useMutation({
    mutationFn: remove,
    onError: toastFailure,
    onSettled: () => queries.invalidateQueries({ queryKey: KEY }),
  });
  return (
    <button
      type="button"
      className="button"
      aria-label={`${label} ${name}`}
      disabled={isPending}
      onClick={() => mutate()}
    >
      {label}
    </button>
  );
}

function Device({
  session: { session_id, label, created_at, last_seen_at },
  isOwn,
}: {
  session: SessionView;
  isOwn: boolean;
}) {
  return (
    <li className="list-row">
      <div className="grow">
        <div className="row">
          <span className="list-title clip">{label}</span>
          {isOwn && (
            <span className="badge" data-tone="green">
              This device
            </span>
          )}
        </div>
        <div className="muted small">
          Seen <Ago at={last_seen_at} />, added <Ago at={created_at} />
        </div>
      </div>
      <Remove
        label="Sign out"
        name={label}
        remove={() => api.revokeAuthSession({ params: { session_id } })}
      />
    </li>
  );
}

function Pairing({ pairing: { challenge_id, label, code, state } }: { pairing: PairingChallengeView }) {
  return (
    <li className="list-row">
      <div className="grow">
        <div className="list-title clip">{label}</div>
        <div className="muted small">
          {state === 'approved' ? (
            'Approved, and yet to sign in'
          ) : (
            <>
              If it shows the same code, run <code>grove auth approve {code}</code>
            </>
          )}
        </div>
      </div>
      <Remove label="Deny" name={label} remove={() => api.denyPairing({ params: { challenge_id } })} />
    </li>
  );
}
