import {
  type ErrorEnvelope,
  isRefusal,
  type Refusal,
  type RefusalCode,
  refusalStatus,
} from '@grove/contracts';

export const refusal = (error: RefusalCode, message: string, hint?: string): Refusal => ({
  error,
  message,
  hint,
});

/** The status and body that answer whatever was thrown. What is no refusal is our own fault. */
export function answerFor(thrown: unknown): { status: number; body: string } {
  if (!isRefusal(thrown)) console.error(thrown);
  const detail = isRefusal(thrown)
    ? thrown
    : refusal('grove_error', 'the web server failed', 'see the output of `grove web`');
  return { status: refusalStatus(detail.error), body: JSON.stringify({ detail } satisfies ErrorEnvelope) };
}
