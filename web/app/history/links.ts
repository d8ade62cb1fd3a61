/** Turns are counted from 1 in a link, as they are on the page. */
export const sessionHref = (sessionId: string, turnIndex?: number): string =>
  `/history/${encodeURIComponent(sessionId)}${turnIndex === undefined ? '' : `?turn=${turnIndex + 1}`}`;

export function turnIndexIn(params: URLSearchParams): number | undefined {
  const turn = Number(params.get('turn'));
  return Number.isSafeInteger(turn) && turn > 0 ? turn - 1 : undefined;
}
