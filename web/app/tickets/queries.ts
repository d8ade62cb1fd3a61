import type { TicketRef } from '@grove/contracts';
import { useQuery } from '@tanstack/react-query';
import { api } from '../api/client';

/** Trackers limit requests, and raise no event that Grove hears. */
const staleTime = 60_000;

export const keyOf = ({ provider, id }: TicketRef): string => `${provider}:${id}`;
export const labelOf = ({ provider, id }: TicketRef): string => (provider === 'linear' ? id : `#${id}`);

export function useHasTracker(repo: string): boolean {
  const providers = useQuery({
    queryKey: ['tickets', repo, 'providers'],
    queryFn: () => api.listTicketProviders({ query: { repo } }),
    enabled: !!repo,
    staleTime,
  });
  return !!providers.data?.length;
}

export function useAssigned(repo: string, enabled: boolean) {
  return useQuery({
    queryKey: ['tickets', repo, 'assigned'],
    queryFn: () => api.listAssignedTickets({ query: { repo } }),
    enabled,
    staleTime,
  });
}

export function useTicket(repo: string, ticket: TicketRef) {
  return useQuery({
    queryKey: ['tickets', repo, keyOf(ticket)],
    queryFn: () =>
      api.getTicket({ params: { provider: ticket.provider, ticket_id: ticket.id }, query: { repo } }),
    enabled: !ticket.title,
    staleTime,
  });
}
