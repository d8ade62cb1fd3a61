import type { SessionSummaryView } from '@grove/contracts';
import { firstLine } from '../ui/format';

export const titleOf = (session: SessionSummaryView): string =>
  session.title ??
  session.workspace_title ??
  (firstLine(session.first_prompt ?? '') ||
    (session.turn_count === null ? 'Not indexed yet' : 'Untitled session'));
