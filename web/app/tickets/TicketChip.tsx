import type { TicketRef } from '@grove/contracts';
import { CircleDot, GitPullRequest, X } from 'lucide-react';
import { refusalOf } from '../api/refusal';
import { keyOf, labelOf, useTicket } from './queries';
import './tickets.css';

export function TicketChip({ ticket }: { ticket: TicketRef }) {
  const guess = ticket.ambiguous ? ', guessed from the branch' : '';
  return (
    <span className="badge" title={keyOf(ticket) + guess}>
      {ticket.kind === 'pull_request' ? <GitPullRequest /> : <CircleDot />}
      {labelOf(ticket)}
      {ticket.ambiguous && '?'}
    </span>
  );
}

/** For a list, which has room for one and asks no tracker. */
export function TicketChips({ tickets: [first, ...others] }: { tickets: TicketRef[] }) {
  if (!first) return null;
  return (
    <>
      <TicketChip ticket={first} />
      {others.length > 0 && <span className="muted small numeric">+{others.length}</span>}
    </>
  );
}

/** A chip with what the tracker says of it now. */
export function TicketLine(props: { repo: string; ticket: TicketRef; onRemove: () => void }) {
  const { data, error } = useTicket(props.repo, props.ticket);
  const { title, url, status, kind } = data ?? props.ticket;
  return (
    <div className="row">
      <TicketChip ticket={{ ...props.ticket, kind }} />
      <div className="grow ticket-words">
        {url && /^https?:\/\//.test(url) ? (
          <a className="link" href={url} target="_blank" rel="noreferrer">
            {title}
          </a>
        ) : (
          title
        )}{' '}
        <span className="muted small">{error ? refusalOf(error).message : status}</span>
      </div>
      <button
        type="button"
        className="button quiet icon"
        aria-label={`Remove ${keyOf(props.ticket)}`}
        onClick={props.onRemove}
      >
        <X />
      </button>
    </div>
  );
}
