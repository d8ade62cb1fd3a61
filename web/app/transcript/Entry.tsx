import type { AgentQuestionView, DigestEntryView, FileEditView, ToolCallView } from '@grove/contracts';
import { Check, ChevronRight, FilePen, MessageCircleQuestion, X } from 'lucide-react';
import { createContext, memo, type ReactNode, use, useMemo, useState } from 'react';
import { Link } from 'wouter';
import { DiffLines } from '../diff/DiffLines';
import { LineCounts } from '../diff/LineCounts';
import { compareTexts } from '../diff/patch';
import { firstLine, formatCompact, formatDuration } from '../ui/format';
import { Spinner } from '../ui/states';
import { Markdown } from './Markdown';
import { TodoList } from './TodoList';

const EDIT_PREVIEW = 10;

export const EntryContext = createContext<{
  /** The entries that the reader has opened, which outlive their scrolling out of view. */
  opened: Set<string>;
  subagentHref: (id: string) => string;
}>({ opened: new Set(), subagentHref: () => '' });

export const Entry = memo(({ id, entry }: { id: string; entry: DigestEntryView }) => {
  const { role, text, tool, file_edit, todo, question, compaction } = entry;
  if (file_edit) return <Edit edit={file_edit} tool={tool} />;
  if (question) return <Question question={question} />;
  if (todo)
    return (
      <div className="card padded entry-card">
        <TodoList items={todo.items} />
      </div>
    );
  if (compaction) {
    const dropped = compaction.dropped_tokens
      ? `, dropping ${formatCompact(compaction.dropped_tokens)} tokens`
      : '';
    return (
      <Fold id={id} head={<span className="clip">Conversation compacted{dropped}</span>}>
        <Markdown text={compaction.summary} />
      </Fold>
    );
  }
  if (role === 'todo') return <p className="entry-note">Updated the todo list</p>;
  if (tool) return <ToolCall id={id} text={text} tool={tool} />;
  if (role === 'assistant') return <Markdown text={text} />;
  return <p className={role === 'user' ? 'prompt' : 'entry-note'}>{text}</p>;
});

function Fold({ id, head, children }: { id: string; head: ReactNode; children: ReactNode }) {
  const { opened } = use(EntryContext);
  const [open, setOpen] = useState(opened.has(id));
  const toggle = () => {
    if (open) opened.delete(id);
    else opened.add(id);
    setOpen(!open);
  };
  return (
    <>
      <button type="button" className="row fold-head" aria-expanded={open} onClick={toggle}>
        <ChevronRight className="chevron" />
        {head}
      </button>
      {open && <div className="card padded stack entry-card">{children}</div>}
    </>
  );
}

function ToolMark({ status }: Pick<ToolCallView, 'status'>) {
  if (status === 'running') return <Spinner />;
  if (status === 'error') return <X className="removed" role="img" aria-label="Failed" />;
  return <Check className="muted" />;
}

function ToolCall({ id, text, tool }: { id: string; text: string; tool: ToolCallView }) {
  const { subagentHref } = use(EntryContext);
  const subject = text.startsWith(tool.name) ? text.slice(tool.name.length).replace(/^:/, '') : text;
  const head = (
    <>
      <span className="tool-name clip">{tool.name}</span>
      <span className="mono clip grow">{firstLine(subject)}</span>
      {(tool.duration_ms ?? 0) >= 1000 && (
        <span className="numeric small">{formatDuration(tool.duration_ms)}</span>
      )}
      <ToolMark status={tool.status} />
    </>
  );
  return (
    <>
      <Fold id={id} head={head}>
        {Object.entries(tool.input ?? {}).map(([name, value]) => (
          <Payload
            key={name}
            name={name}
            text={typeof value === 'string' ? value : JSON.stringify(value, null, 2)}
          />
        ))}
        <Payload
          name="result"
          text={tool.result || (tool.status === 'running' ? 'Still running' : 'No output')}
        />
        {(tool.input_truncated || tool.result_truncated) && (
          <p className="muted small">Long text was cut short here. The agent had all of it.</p>
        )}
      </Fold>
      {tool.subagent_id && (
        <Link className="link small subagent-link" href={subagentHref(tool.subagent_id)}>
          Open the sub-agent’s conversation
        </Link>
      )}
    </>
  );
}

function Payload({ name, text }: { name: string; text: string }) {
  return (
    <div>
      <div className="muted small">{name}</div>
      <pre>{text}</pre>
    </div>
  );
}

function Edit({ edit, tool }: { edit: FileEditView; tool: ToolCallView | null }) {
  const diff = useMemo(() => compareTexts(edit.old_text, edit.new_text), [edit.old_text, edit.new_text]);
  return (
    <div className="card diff-file entry-card">
      <div className="row edit-head">
        <FilePen className="muted" />
        <span className="mono diff-path grow" title={edit.path}>
          {edit.display_path}
        </span>
        <LineCounts added={diff.added} removed={diff.removed} />
        {tool && <ToolMark status={tool.status} />}
      </div>
      {tool?.status === 'error' && <p className="edit-head removed small">Not applied. {tool.result}</p>}
      <DiffLines
        lines={diff.lines}
        preview={diff.lines.length > EDIT_PREVIEW + 3 ? EDIT_PREVIEW : Infinity}
      />
    </div>
  );
}

function Question({ question }: { question: AgentQuestionView }) {
  return (
    <div className="card padded entry-card asked">
      <MessageCircleQuestion className="muted" />
      <div className="grow">
        <p className="list-title">{question.prompt}</p>
        <p className="muted small">{question.options.map((option) => option.label).join(' · ')}</p>
        {question.answered && <p>Answer: {question.answer ?? 'not recorded'}</p>}
      </div>
    </div>
  );
}
