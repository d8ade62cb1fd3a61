// Payloads drawn from the JSON Schema, so that a new type or field is covered without a new test.
import { resolved } from './schema.mjs';

const TIMES = [
  '2026-01-01T00:00:00Z',
  '2026-01-01t09:30:00.120000z',
  '2024-02-29T23:59:59.123456789-23:59',
  '0000-01-01T00:00:00+05:30',
  '9998-12-31T23:59:59Z',
];
const BAD_TIMES = [
  '2026-02-29T00:00:00Z',
  '2026-13-01T00:00:00Z',
  '2026-01-01T24:00:00Z',
  '2026-01-01T00:60:00Z',
  '2016-12-31T23:59:60Z',
  '2026-01-01 00:00:00Z',
  '2026-01-01T00:00:00',
  '2026-01-01T00:00:00+24:00',
  '2026-01-01T00:00:00+01:60',
  '2026-01-01T00:00:00+0100',
  '2026-01-01T00:00:00.Z',
  '2026-01-01T00:00:00.1234567891Z',
  '9999-12-31T23:59:59Z',
];
const TEXTS = [
  ...TIMES,
  '',
  ' ',
  'main',
  'fix-1_a',
  '-x',
  'origin/main',
  'origin/-x',
  'origin/é',
  'a b',
  '/compact',
  'github:42',
  '2026-01-31',
  '11111111-1111-4111-8111-111111111111',
  'ABCDEFabcdef01234567890123456789',
  'two\nlines',
  '"quoted" \\ ]},[{',
  '日本🙂',
  '\ud83d',
  'x\udc00y',
  'null',
];
const LETTERS = [...'aZ0_-./: \t\n\r\0\x1b\x7f\x85\xa0é\u2028🙂"\\', '\ud83d'];
const NUMBERS = [0, 1, -1, 1.5, 200, 201, 65_535, 65_536, 2 ** 53 - 1, 2 ** 53, -(2 ** 53), 1e21];

/** A value that fits `schema` field by field. A rule across fields may still refuse it. */
export function sample(random, reference, depth = 0) {
  const schema = resolved(reference);
  const choices = schema.type ? undefined : (schema.oneOf ?? schema.anyOf);
  if (choices) return sample(random, random.pick(choices), depth);
  if (schema.enum || schema.const) return random.pick(schema.enum ?? [schema.const]);
  switch (random.pick([schema.type].flat())) {
    case 'null':
      return null;
    case 'boolean':
      return random.chance(0.5);
    case 'integer':
      return random.pick([schema.minimum, schema.minimum + 1, schema.maximum]);
    case 'number':
      return random.pick(NUMBERS);
    case 'string':
      return random.pick(schema.format === 'date-time' ? TIMES : TEXTS.filter((text) => fits(text, schema)));
    case 'array':
      return random.list(schema.minItems ?? 0, depth > 4 ? 1 : 2, () =>
        sample(random, schema.items, depth + 1),
      );
    default: {
      const fields = Object.entries(
        schema.properties ?? { any: schema.additionalProperties ?? { type: 'number' } },
      );
      const given = fields.filter(([name]) => schema.required?.includes(name) || random.chance(0.8));
      return Object.fromEntries(given.map(([name, field]) => [name, sample(random, field, depth + 1)]));
    }
  }
}

function fits(text, { minLength = 0, maxLength = Infinity, pattern = '' }) {
  return (
    [...text].length >= minLength && [...text].length <= maxLength && new RegExp(pattern, 'u').test(text)
  );
}

/** Texts on and around the edges of a string schema's rules. */
export function edgeTexts(random, { maxLength = 3 }) {
  const lengths = [maxLength, maxLength + 1];
  const long = lengths.flatMap((length) => ['a', '🙂', '\ud83d'].map((letter) => letter.repeat(length)));
  const short = random.list(400, 400, () => random.list(1, 5, () => random.pick(LETTERS)).join(''));
  return [...TEXTS, ...BAD_TIMES, ...long, ...short];
}

/** A copy with one part, at any depth, replaced, removed or added. */
export function mutate(random, value) {
  const copy = { root: structuredClone(value) };
  const places = [];
  const visit = (holder) => {
    for (const [key, part] of Object.entries(holder)) {
      places.push([holder, key]);
      if (typeof part === 'object' && part !== null) visit(part);
    }
  };
  visit(copy);
  const [holder, key] = random.pick(places);
  const strangers = [
    null,
    true,
    [],
    {},
    [holder[key]],
    Object.values(holder[key] ?? {}),
    random.pick(NUMBERS),
    random.pick(TEXTS),
    random.pick(BAD_TIMES),
  ];
  if (holder === copy || random.chance(0.7)) holder[key] = random.pick(strangers);
  else if (random.chance(0.5)) delete holder[key];
  else holder[random.pick(['added', 'a"\ud83d'])] = 1;
  return JSON.parse(JSON.stringify(copy.root));
}

/** The same JSON written another way: keys shuffled, spaces added and some letters escaped. */
export function respell(random, value, escapes = 0.02) {
  const gap = () => random.pick(['', '', ' ', '\n\t', '\r\n']);
  const write = (part) => gap() + respell(random, part, escapes) + gap();
  if (Array.isArray(value)) return `[${value.map(write).join(',')}${gap()}]`;
  if (typeof value === 'object' && value !== null) {
    const members = Object.entries(value).map(([key, part]) => [
      random.between(0, 999),
      `${write(key)}:${write(part)}`,
    ]);
    return `{${members
      .sort(([a], [b]) => a - b)
      .map(([, member]) => member)
      .join(',')}${gap()}}`;
  }
  const text = JSON.stringify(value);
  return random.chance(escapes)
    ? text.replace(/^"([a-z])/, (_, letter) => `"\\u00${Buffer.from(letter).toString('hex')}`)
    : text;
}

/** Bytes that are cut short, or have one byte changed or left out. */
export function damage(random, bytes) {
  const at = random.between(0, bytes.length - 1);
  const stray = Buffer.of(random.pick([0, 0x0c, 0x80, 0xff, ...Buffer.from('"\\{}[],:-e0n')]));
  const rest = bytes.subarray(at + 1);
  return Buffer.concat([bytes.subarray(0, at), ...random.pick([[], [rest], [stray, rest], [stray, rest]])]);
}
