// Timers. Every time is in milliseconds of wall clock.

export function percentile(samples, fraction) {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(fraction * sorted.length) - 1)];
}

export const median = (samples) => percentile(samples, 0.5);

/** The time of one call, averaged over `repeat` calls. Synchronous work is not made to await. */
export async function time(work, repeat = 1) {
  const start = performance.now();
  for (let call = 0; call < repeat; call++) {
    const result = work();
    if (result instanceof Promise) await result;
  }
  return (performance.now() - start) / repeat;
}

/**
 * Each contender's median time, by name. They take turns in a rotating order, so that a noisy
 * moment falls on all alike. A contender is a function, or `{ before, run, after }` of which only
 * `run` is timed.
 */
export async function interleave(contenders, { rounds = 15, warmUp = 2, repeat = 1 } = {}) {
  const names = Object.keys(contenders);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      const { before, run = contenders[name], after } = contenders[name];
      await before?.();
      const elapsed = await time(run, repeat);
      await after?.();
      if (round >= warmUp) samples[name].push(elapsed);
    }
  }
  return Object.fromEntries(names.map((name) => [name, median(samples[name])]));
}
