import type { TicketRef, WorkspaceStateView } from '@grove/contracts';
import { api } from '../api/client';
import { Section } from '../ui/Page';
import { toastFailure } from '../ui/toasts';
import { keyOf, useHasTracker } from './queries';
import { TicketLine } from './TicketChip';
import { TicketPicker } from './TicketPicker';

export function WorkspaceTickets({
  state: { id, repo_root: repo, ticket_refs },
}: {
  state: WorkspaceStateView;
}) {
  const hasTracker = useHasTracker(repo);
  if (!hasTracker && ticket_refs.length === 0) return null;
  const attach = (ticket: TicketRef) =>
    api
      .attachTicket({ params: { id }, body: { provider: ticket.provider, id: ticket.id, kind: ticket.kind } })
      .catch(toastFailure);
  const detach = ({ provider, id: ticket_id }: TicketRef) =>
    api.detachTicket({ params: { id, provider, ticket_id } }).catch(toastFailure);
  return (
    <Section title="Tickets">
      {ticket_refs.map((ticket) => (
        <TicketLine key={keyOf(ticket)} repo={repo} ticket={ticket} onRemove={() => detach(ticket)} />
      ))}
      {hasTracker && <TicketPicker key={id} repo={repo} label="Attach a ticket" onPick={attach} />}
    </Section>
  );
}
