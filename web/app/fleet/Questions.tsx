import type { AgentQuestionView, QuestionAnswerItem } from '@grove/contracts';
import { useMutation } from '@tanstack/react-query';
import { Square, SquareCheck } from 'lucide-react';
import { useState } from 'react';
import { api } from '../api/client';
import { Failure } from '../ui/states';
import { singleClick } from './single-click';

interface Props {
  id: string;
  sessionId: string;
  group: string;
  questions: AgentQuestionView[];
}

const isGiven = (answer?: QuestionAnswerItem) => !!(answer?.text?.trim() || answer?.selected_indexes?.length);

export function Questions({ id, sessionId, group, questions }: Props) {
  const [answers, setAnswers] = useState<QuestionAnswerItem[]>(() => questions.map(() => ({})));
  const send = useMutation({
    mutationFn: (given: QuestionAnswerItem[]) =>
      api.answerQuestion({
        params: { id },
        body: { session_id: sessionId, tool_use_id: group, answers: given },
      }),
  });
  const busy = send.isPending || send.isSuccess;
  const oneTap = questions.length === 1 && !questions[0]?.multiselect;

  const choose = (place: number, option: number) => {
    const chosen = questions[place]?.multiselect ? (answers[place]?.selected_indexes ?? []) : [];
    const toggled = chosen.includes(option)
      ? chosen.filter((other) => other !== option)
      : [...chosen, option];
    const next = answers.with(place, { selected_indexes: toggled.toSorted((a, b) => a - b) });
    setAnswers(next);
    if (oneTap) send.mutate(next);
  };

  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        send.mutate(answers);
      }}
    >
      {questions.map((question, place) => (
        <fieldset key={question.id} className="question" disabled={busy}>
          <legend className="request-text">{question.prompt}</legend>
          {question.options.map(({ label, description }, option) => {
            const chosen = answers[place]?.selected_indexes?.includes(option) ?? false;
            return (
              <button
                key={label}
                type="button"
                className="option"
                aria-pressed={chosen}
                onClick={singleClick(() => choose(place, option))}
              >
                {question.multiselect && (chosen ? <SquareCheck /> : <Square />)}
                <span>
                  <span className="list-title">{label}</span>{' '}
                  <span className="muted small">{description}</span>
                </span>
              </button>
            );
          })}
          <input
            className="input"
            aria-label={`Your own answer to: ${question.prompt}`}
            placeholder={question.options.length > 0 ? 'Or type an answer' : 'Type an answer'}
            value={answers[place]?.text ?? ''}
            onChange={(event) => setAnswers(answers.with(place, { text: event.target.value }))}
          />
        </fieldset>
      ))}
      {send.error && <Failure error={send.error} />}
      {(!oneTap || answers[0]?.text) && (
        <div className="row request-actions">
          <button type="submit" className="button primary" disabled={busy || !answers.every(isGiven)}>
            {questions.length > 1 ? 'Send answers' : 'Send answer'}
          </button>
        </div>
      )}
    </form>
  );
}
