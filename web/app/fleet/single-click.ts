import type { MouseEvent } from 'react';

/** An answered card gives its place to the next, which the second half of a double click must not answer. */
export const singleClick = (act: () => void) => (event: MouseEvent) => {
  if (event.detail <= 1) act();
};
