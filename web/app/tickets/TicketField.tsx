import { limits, type TicketRef } from '@grove/contracts';
import type { Form } from '../create/form';
import { labelOf, useHasTracker } from './queries';
import { TicketLine } from './TicketChip';
import { TicketPicker } from './TicketPicker';

const titleOf = (ticket: TicketRef) => [...(ticket.title ?? '')].slice(0, limits.max.Title).join('');
const promptOf = (ticket: TicketRef) => `Work on ${labelOf(ticket)}: ${ticket.title}\n${ticket.url}`;

/** The ticket for a new workspace. It fills in the title and the prompt where they are empty. */
export function TicketField({ form, change }: { form: Form; change: (part: Partial<Form>) => void }) {
  const { repo_root: repo, ticket, title, initial_prompt: prompt } = form;
  if (!useHasTracker(repo)) return null;
  if (ticket?.repo === repo) {
    const remove = () =>
      change({
        ticket: undefined,
        title: title === titleOf(ticket) ? '' : title,
        initial_prompt: prompt === promptOf(ticket) ? '' : prompt,
      });
    return <TicketLine repo={repo} ticket={ticket} onRemove={remove} />;
  }
  const pick = (picked: TicketRef) =>
    change({
      ticket: { ...picked, repo },
      title: title || titleOf(picked),
      initial_prompt: prompt || promptOf(picked),
    });
  return <TicketPicker key={repo} repo={repo} label="Ticket" onPick={pick} />;
}
