// Payloads shaped like a long working session: mostly tool output and edits, with some non-ASCII text.
import { seeded } from '../contracts/support/random.mjs';

const WORDS = `const return await function import export cart total price items request response error result
  the and with from that this should because test passes fails update value index length src/cart.ts ( ) { } = => ;`.split(
  /\s+/,
);
const AT = '2026-08-12T09:30:15.120000Z';

function writer(random) {
  const word = () => {
    if (random.chance(0.0135)) return random.pick(['→', 'é', '✓', '…', '日本', '🙂']);
    return random.chance(0.038) ? `"${random.pick(WORDS)}"` : random.pick(WORDS);
  };
  const line = () => random.list(4, 13, word).join(' ');
  return { line, lines: (low, high) => random.list(low, high, line).join('\n') };
}

function activity({ line }, turns) {
  return {
    state: 'working',
    title: line(),
    current_task: line(),
    human_turns: turns,
    assistant_replies: 9 * turns,
    replies_per_turn: Array(turns).fill(9),
    tool_calls: 22 * turns,
    active_subagents: 0,
    model: 'claude-opus-4-1',
    tokens_in: 48_211_903,
    tokens_out: 611_204,
    last_event_at: AT,
    needs_attention: false,
    error_detail: null,
    interpreted_status: null,
    questions: [],
    live: null,
    permission: null,
    evidence: null,
  };
}

/** 133 turns, 4,000 entries and 119 todo lists, in about 3.8 MB. */
export function longSession(seed) {
  const random = seeded(seed);
  const text = writer(random);
  const { line, lines } = text;
  const tool = (name, input, result) => ({
    name,
    tool_use_id: `toolu_01${random.between(1e14, 9e14)}abcdefg`,
    status: 'ok',
    input,
    input_truncated: false,
    result,
    result_truncated: false,
    duration_ms: random.between(5, 9000),
  });
  const entry = (role, text, payload) => ({
    role,
    text,
    question: null,
    file_edit: null,
    todo: null,
    tool: null,
    compaction: null,
    ...payload,
  });
  const item = () => ({
    content: line(),
    status: random.pick(['pending', 'completed']),
    active_form: line(),
  });
  const todo = () =>
    entry('todo', line(), {
      todo: { items: random.list(4, 10, item) },
      tool: tool('TodoWrite', null, line()),
    });
  const edit = () => ({
    path: '/home/dev/shop/src/cart.ts',
    display_path: 'src/cart.ts',
    old_text: lines(1, 16),
    new_text: lines(1, 24),
  });
  const ordinary = () => {
    if (random.chance(0.25)) return entry('assistant', lines(1, 10));
    if (random.chance(0.2))
      return entry('file_edit', line(), { file_edit: edit(), tool: tool('Edit', null, line()) });
    return entry('tool', line(), {
      tool: tool('Bash', { command: line(), description: line() }, lines(1, 24)),
    });
  };
  const turns = random.list(133, 133, (index) => {
    const length = index < 10 ? 31 : 30;
    const entries = random.list(length, length, (place) =>
      place === 3 && index >= 14 ? todo() : ordinary(),
    );
    return { user_text: lines(1, 4), started_at: AT, entries, sent_at: null };
  });
  const session = {
    session_id: '11111111-1111-4111-8111-111111111111',
    adapter_kind: 'claude_code',
    provenance: 'grove_launched',
    primary: true,
    workspace_id: 'fix-the-cart',
    created_at: AT,
    modified_at: AT,
    title: line(),
    live: true,
    activity: activity(text, turns.length),
  };
  return {
    session,
    turns,
    total_turns: turns.length,
    first_turn_index: 0,
    incremental: false,
    revision: 'r1',
  };
}

/** One workspace's row, in about 2 KB. */
export function activityEvent(seed) {
  const text = writer(seeded(seed));
  const state = {
    id: 'fix-the-cart',
    title: 'Fix the cart',
    repo_root: '/home/dev/shop',
    branch: 'grove/fix-the-cart',
    base_branch: 'main',
    base_commit: '9c1185a5c5e9fc54612808977ee8f548b2258d31',
    worktree_path: '/home/dev/shop/.worktrees/fix-the-cart',
    tmux_session: 'grove-fix-the-cart',
    agent_name: 'claude',
    status: 'active',
    created_at: AT,
    updated_at: AT,
    paused_at: null,
    error_detail: null,
    description: null,
    init_status: 'ok',
    init_duration_ms: 812,
    branch_provenance: 'grove',
    placement: 'worktree',
    ticket_refs: [],
    runtime: 'host',
    runtime_fallback_reason: null,
    provision_status: null,
    provision_duration_ms: null,
    provision_started_at: null,
    container: null,
    runtime_default_config: false,
    runtime_no_tmux: false,
  };
  const session = {
    session_id: '11111111-1111-4111-8111-111111111111',
    adapter_kind: 'claude_code',
    provenance: 'grove_launched',
    tmux_window: 'agent',
    parent_session_id: null,
  };
  const workspace = {
    state,
    sessions: [{ session, activity: activity(text, 4), duration: null, tokens: null, latency: null }],
    base_ahead: 1,
    base_behind: 0,
    diff_added: 120,
    diff_removed: 31,
    dirty_files: 2,
    pane_target: '%7',
    needs_attention: false,
    recent_commits: [{ sha: '9c1185a', subject: text.line(), committed_at: AT, scope: null }],
    observed_at: AT,
    phase: null,
    todo: null,
    queue: null,
    fleet: null,
  };
  return {
    kind: 'session_activity',
    seq: 1042,
    workspace_id: state.id,
    repo_root: state.repo_root,
    detail: {},
    workspace,
    snapshot: null,
    pane: null,
  };
}
