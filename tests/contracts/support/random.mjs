/** A seeded source of choices. */
export function seeded(seed) {
  let counter = Math.imul(seed, 0x2545f491);
  const fraction = () => {
    counter = (counter + 0x9e3779b9) | 0;
    let bits = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
  const between = (low, high) => low + Math.floor(fraction() * (high - low + 1));
  return {
    between,
    chance: (odds) => fraction() < odds,
    pick: (choices) => choices[between(0, choices.length - 1)],
    list: (low, high, make) => Array.from({ length: between(low, high) }, (_, index) => make(index)),
  };
}
