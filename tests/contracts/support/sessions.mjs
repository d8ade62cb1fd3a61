// Small sessions whose every entry can be told from the others.

const SUMMARY = {
  session_id: 's',
  adapter_kind: 'codex',
  provenance: 'grove_launched',
  primary: true,
  live: true,
};

export const sessionOf = (turns, fields = {}) => ({
  session: SUMMARY,
  turns,
  total_turns: turns.length,
  first_turn_index: 0,
  incremental: false,
  ...fields,
});

export const todoEntry = (text, items = [{ content: text, status: 'pending' }]) => ({
  role: 'todo',
  text,
  todo: { items },
});

export function randomEntry(random) {
  const text = `${random.between(0, 1e9)} ]},{"todo":[`;
  // A tool's input may imitate the shapes around it.
  const input = { role: 'todo', todo: { items: [] }, turns: [{}], first_turn_index: 7 };
  const tool = {
    name: 'T',
    tool_use_id: text,
    status: 'ok',
    input,
    input_truncated: false,
    result_truncated: false,
  };
  return random.pick([
    { role: 'assistant', text, todo: null },
    { role: 'tool', text, tool, added: [{ role: 'todo' }] },
    { ...todoEntry(text), tool },
    todoEntry(text, []),
  ]);
}

export const randomTurn = (random) => ({
  added: { entries: [] },
  user_text: `turn ${random.between(0, 1e9)}`,
  entries: random.list(0, 4, () => randomEntry(random)),
});

export const randomSession = (random) =>
  sessionOf(
    random.list(0, 6, () => randomTurn(random)),
    { added: [[']']] },
  );

export function randomWindow(random) {
  const [last, index] = [random.between(1, 7), random.between(0, 7)];
  return random.pick([
    {},
    { last },
    { after_turn: index },
    { before_turn: index },
    { last, before_turn: index },
  ]);
}
