import type { TicketRef } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { api } from '../api/client';
import { Field } from '../ui/inputs';
import { Failure, Loaded, Spinner } from '../ui/states';
import { keyOf, labelOf, useAssigned } from './queries';
import { TicketChip } from './TicketChip';

const SHOWN = 6;

interface Props {
  repo: string;
  label: string;
  onPick: (ticket: TicketRef) => void;
}

/** Searches the tickets that are assigned to the user, and looks any other up by number or link. */
export function TicketPicker({ repo, label, onPick }: Props) {
  // Undefined while the list is closed.
  const [typed, setTyped] = useState<string>();
  const assigned = useAssigned(repo, typed !== undefined);
  const pick = (ticket: TicketRef) => {
    setTyped(undefined);
    onPick(ticket);
  };
  const lookUp = useMutation({
    mutationFn: (ref: string) => api.resolveTicket({ body: { repo_root: repo, ref } }),
    onSuccess: pick,
  });
  const text = typed?.trim() ?? '';
  const matches = (assigned.data ?? []).filter((ticket) =>
    `${labelOf(ticket)} ${ticket.title}`.toLowerCase().includes(text.toLowerCase()),
  );
  // "4" means ticket 4, even when #41 is on the list.
  const isReference = /^(\S*[#:-])?\d+$|:\/\//.test(text);
  const submit = () => {
    if (isReference) lookUp.mutate(text);
    else if (text && matches[0]) pick(matches[0]);
  };

  return (
    <div className="ticket-picker">
      <Field label={label}>
        {(control) => (
          <input
            {...control}
            autoCapitalize="none"
            autoComplete="off"
            placeholder="Search, or a number or link"
            value={typed ?? ''}
            onFocus={() => setTyped(typed ?? '')}
            onChange={(event) => {
              setTyped(event.target.value);
              lookUp.reset();
            }}
            onKeyDown={(event) => {
              if (event.key === 'Enter') submit();
              else if (event.key === 'Escape' && typed !== undefined) setTyped(undefined);
              else return;
              // Or the dialog around it would be sent or closed.
              event.preventDefault();
            }}
          />
        )}
      </Field>
      {lookUp.error && <Failure error={lookUp.error} />}
      {isReference && (
        <button type="button" className="ticket-option row" onClick={submit}>
          {lookUp.isPending && <Spinner />}
          <span className="clip">Look up {text}</span>
        </button>
      )}
      {typed !== undefined && (
        <Loaded query={assigned} what="your tickets">
          {() => (
            <>
              {matches.slice(0, SHOWN).map((ticket) => (
                <button
                  key={keyOf(ticket)}
                  type="button"
                  className="ticket-option row"
                  onClick={() => pick(ticket)}
                >
                  <TicketChip ticket={ticket} />
                  <span className="clip">{ticket.title}</span>
                </button>
              ))}
              {matches.length > SHOWN && (
                <p className="muted small">{matches.length - SHOWN} more. Type to narrow them down.</p>
              )}
              {matches.length === 0 && !isReference && (
                <p className="muted small">No {text && 'such '}ticket is assigned to you.</p>
              )}
            </>
          )}
        </Loaded>
      )}
    </div>
  );
}
