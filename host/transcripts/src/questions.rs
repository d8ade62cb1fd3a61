//! Questions that an agent puts to its user, and the answers.

use contracts::{AgentQuestionView, QuestionKind, QuestionOptionView};
use serde::Deserialize;
use serde_json::Value;

use crate::json::{self, entry_text, tagged};

/// Wraps the answer to a Codex question that did not stop the turn.
pub(crate) const LATE_REPLY: &str = "send_user_message_question_reply";

#[derive(Deserialize)]
struct Asked {
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    id: Option<String>,
    #[serde(alias = "title")]
    question: String,
    header: Option<String>,
    options: Option<Vec<Choice>>,
    #[serde(default, rename = "multiSelect")]
    multi_select: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Choice {
    Label(String),
    Described { label: String, description: Option<String> },
}

/// The questions in a call to a tool that asks them. Empty for any other tool.
pub fn questions_of(tool_name: &str, tool_use_id: &str, input_json: &str) -> Vec<AgentQuestionView> {
    if !matches!(tool_name, "AskUserQuestion" | "request_user_input" | "request_user_input_async") {
        return Vec::new();
    }
    let view = |(number, asked): (usize, Question)| {
        let options = asked.options.unwrap_or_default().into_iter().map(|choice| match choice {
            Choice::Label(label) => QuestionOptionView { label, description: None },
            Choice::Described { label, description } => QuestionOptionView { label, description },
        });
        let kind = match (options.len(), asked.multi_select) {
            (0, _) => QuestionKind::FreeText,
            (_, true) => QuestionKind::MultiSelect,
            (_, false) => QuestionKind::SingleSelect,
        };
        AgentQuestionView {
            header: asked.header,
            options: options.collect(),
            multiselect: asked.multi_select,
            ..unanswered(tool_name, tool_use_id, number, kind, asked.question)
        }
    };
    asked_in(input_json).into_iter().enumerate().map(view).collect()
}

/// A request to approve a plan.
pub(crate) fn confirmation(
    tool_name: &str,
    tool_use_id: &str,
    input_json: &str,
) -> Option<AgentQuestionView> {
    let plan = json::parse::<Value>(input_json)?.get("plan")?.as_str()?.to_owned();
    Some(unanswered(tool_name, tool_use_id, 0, QuestionKind::Confirm, plan))
}

fn unanswered(
    tool: &str,
    group: &str,
    number: usize,
    kind: QuestionKind,
    prompt: String,
) -> AgentQuestionView {
    AgentQuestionView {
        id: format!("{group}#{number}"),
        group_id: group.to_owned(),
        kind,
        prompt: entry_text(prompt),
        header: None,
        options: Vec::new(),
        multiselect: false,
        answered: false,
        answer: None,
        source_tool: tool.to_owned(),
    }
}

fn asked_in(input_json: &str) -> Vec<Question> {
    json::parse::<Asked>(&json::arguments(input_json)).map_or_else(Vec::new, |asked| asked.questions)
}

/// The answer to question `number`. Claude Code files it under the question's text, Codex under
/// its id or, when it came late, in a list.
pub(crate) fn answer_to(input_json: &str, number: usize, answers_json: &str) -> Option<String> {
    let asked = asked_in(input_json).into_iter().nth(number)?;
    let text = json::text_of(answers_json);
    let answers: Value = json::parse(tagged(&text, LATE_REPLY).unwrap_or(&text))?;
    let answer = match &answers {
        Value::Array(replies) => {
            &replies.iter().find(|reply| reply["question"] == *asked.question)?["answer"]
        }
        _ => answers["answers"].get(&asked.question).or_else(|| answers["answers"].get(asked.id?))?,
    };
    match answer.get("answers").unwrap_or(answer) {
        Value::Array(labels) => Some(labels.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")),
        other => other.as_str().map(str::to_owned),
    }
}
