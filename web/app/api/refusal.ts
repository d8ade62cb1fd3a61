import { isRefusal, type Refusal, type RefusalCode } from '@grove/contracts';

export const hasCode = (thrown: unknown, ...codes: RefusalCode[]): boolean =>
  isRefusal(thrown) && codes.includes(thrown.error);

export function refusalOf(thrown: unknown): Pick<Refusal, 'message' | 'hint'> {
  return isRefusal(thrown) ? thrown : { message: thrown instanceof Error ? thrown.message : String(thrown) };
}
