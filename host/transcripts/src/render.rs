//! Turns an outline's positions back into what the wire carries.

use std::io;

use contracts::{
    CompactionView, DigestEntryView, EntryRole, FileEditView, JsonObject, SessionTurnView, ToolCallView,
    ToolStatus, caps,
};
use serde_json::Value;

use crate::json::{self, capped, entry_text, headline};
use crate::outline::Body;
use crate::tools::{Aim, Call, Kind};
use crate::{Outline, Source, Span, Turn, claude, edits, questions, todos};

/// The line that stands for a tool call, in code points.
const CALL_HEADLINE: usize = 160;

pub struct Renderer<'a> {
    pub outline: &'a Outline,
    pub source: &'a dyn Source,
}

impl Renderer<'_> {
    /// The turn without its entries.
    pub fn turn(&self, turn: &Turn) -> io::Result<SessionTurnView> {
        Ok(SessionTurnView {
            user_text: entry_text(self.prompt(turn)?),
            started_at: turn.started_at,
            sent_at: turn.sent_at,
            ..SessionTurnView::default()
        })
    }

    /// A todo entry carries its list only if `with_todo`.
    pub fn entry(&self, turn: &Turn, index: usize, with_todo: bool) -> io::Result<DigestEntryView> {
        Ok(match &turn.entries[index].body {
            Body::Text(role, span) => plain(*role, entry_text(self.text(*span)?)),
            Body::Note(role, text) => plain(*role, text.to_string()),
            Body::Call { index, part } => self.call(&self.outline.calls[*index], *part, with_todo)?,
            Body::Compaction(compaction) => DigestEntryView {
                compaction: Some(CompactionView {
                    trigger: compaction.trigger,
                    at: compaction.at,
                    dropped_tokens: compaction.dropped_tokens,
                    summary: entry_text(self.text(compaction.summary.unwrap_or_default())?),
                }),
                ..plain(EntryRole::Compaction, "Conversation compacted".into())
            },
        })
    }

    /// Hands over a turn's prompt, replies, commands and edited paths, uncapped.
    pub fn words(&self, turn: &Turn, mut take: impl FnMut(&str) -> io::Result<()>) -> io::Result<()> {
        take(&self.prompt(turn)?)?;
        for entry in &turn.entries {
            match entry.body {
                Body::Text(EntryRole::Assistant, span) => take(&self.text(span)?)?,
                Body::Call { index, part } => {
                    let call = &self.outline.calls[index];
                    if let Some(&path) = call.paths.get(part) {
                        take(edits::relative(self.outline.facts.name(path), self.cwd()))?;
                    } else if call.kind == Kind::Shell {
                        let input = call.input.load(self.source)?;
                        take(&Aim::command_in(&json::arguments(&input)).unwrap_or_default())?;
                    }
                }
                Body::Text(..) | Body::Note(..) | Body::Compaction(_) => {}
            }
        }
        Ok(())
    }

    /// The last thing the agent said, on one line.
    pub fn last_reply(&self) -> Option<String> {
        let mut entries = self.outline.turns.iter().flat_map(|turn| &turn.entries).rev();
        let span = entries.find_map(|entry| match entry.body {
            Body::Text(EntryRole::Assistant, span) => Some(span),
            _ => None,
        })?;
        Some(headline(&self.text(span).ok()?, caps::STATUS_TEXT))
    }

    fn cwd(&self) -> Option<&str> {
        self.outline.header.cwd.as_deref()
    }

    fn text(&self, span: Span) -> io::Result<String> {
        Ok(json::text_of(&span.load(self.source)?))
    }

    fn prompt(&self, turn: &Turn) -> io::Result<String> {
        Ok(claude::as_typed(self.text(turn.prompt.unwrap_or_default())?))
    }

    fn call(&self, call: &Call, part: usize, with_todo: bool) -> io::Result<DigestEntryView> {
        let name = self.outline.facts.name(call.name);
        let result = call.result.filter(|_| part == 0).map(|span| self.text(span)).transpose()?;
        let (result, result_truncated) = result.map(|text| capped(text, caps::TOOL_TEXT)).unzip();
        let mut tool = ToolCallView {
            name: name.to_owned(),
            tool_use_id: call.id.to_string(),
            status: call.status,
            input: None,
            input_truncated: false,
            result,
            result_truncated: result_truncated.unwrap_or(false),
            duration_ms: call.ms.map(u64::from),
            subagent_id: call.subagent.as_deref().map(str::to_owned),
        };
        // A write that failed changed nothing, so it is shown as a plain call.
        let failed = call.status == ToolStatus::Error;
        if call.kind.is_todo() && !failed {
            let todo = match call.kind {
                _ if !with_todo => None,
                Kind::TodoChange(count) => Some(self.outline.todos.after(count)),
                _ => todos::list_in(&call.input.load(self.source)?),
            };
            let entry = plain(EntryRole::Todo, "Updated the todo list".into());
            return Ok(DigestEntryView { todo, tool: Some(tool), ..entry });
        }
        let input = call.input.load(self.source)?;
        let arguments = json::arguments(&input);
        let entry = match call.kind {
            Kind::Edit if !failed => self.edit(&arguments, part),
            Kind::Question => self.question(call, &arguments, part)?,
            _ => None,
        };
        let entry = entry.unwrap_or_else(|| {
            let mut input = input_object(&arguments, call.kind);
            let text = self.call_headline(name, &arguments, &input);
            tool.input_truncated = cap_strings(&mut input);
            tool.input = JsonObject::of(&input).filter(|_| part == 0);
            plain(EntryRole::Tool, text)
        });
        Ok(DigestEntryView { tool: Some(tool), ..entry })
    }

    fn call_headline(&self, name: &str, arguments: &str, input: &Value) -> String {
        let keys =
            ["file_path", "pattern", "url", "query", "description", "subject", "task_name", "path", "input"];
        let named =
            || Some(edits::relative(keys.iter().find_map(|key| input[key].as_str())?, self.cwd()).into());
        match Aim::command_in(arguments).or_else(named) {
            Some(subject) => headline(&format!("{name}: {subject}"), CALL_HEADLINE),
            None => name.to_owned(),
        }
    }

    fn edit(&self, arguments: &str, part: usize) -> Option<DigestEntryView> {
        let edit = edits::edits_of(arguments).into_iter().nth(part)?;
        let path = edits::absolute(&edit.path, self.cwd());
        let display_path = edits::relative(&path, self.cwd()).to_owned();
        let entry = plain(EntryRole::FileEdit, entry_text(display_path.clone()));
        let [old_text, new_text] = [edit.old, edit.new].map(|text| capped(text, caps::FILE_EDIT_TEXT).0);
        Some(DigestEntryView {
            file_edit: Some(FileEditView { path, display_path, old_text, new_text }),
            ..entry
        })
    }

    fn question(&self, call: &Call, arguments: &str, part: usize) -> io::Result<Option<DigestEntryView>> {
        let name = self.outline.facts.name(call.name);
        let asked = questions::questions_of(name, &call.id, arguments).into_iter().nth(part);
        let Some(mut question) = asked.or_else(|| questions::confirmation(name, &call.id, arguments)) else {
            return Ok(None);
        };
        let answers = call.answers.or(call.result).unwrap_or_default().load(self.source)?;
        question.answer = questions::answer_to(arguments, part, &answers);
        question.answered = call.status == ToolStatus::Ok;
        let entry = plain(EntryRole::Question, question.prompt.clone());
        Ok(Some(DigestEntryView { question: Some(question), ..entry }))
    }
}

fn plain(role: EntryRole, text: String) -> DigestEntryView {
    DigestEntryView { role, text, question: None, file_edit: None, todo: None, tool: None, compaction: None }
}

/// The wire wants an object, so a script or an argument list is wrapped in one.
fn input_object(arguments: &str, kind: Kind) -> Value {
    match json::parse(arguments) {
        Some(Value::Array(_)) if kind == Kind::Shell => {
            serde_json::json!({ "cmd": Aim::command_in(arguments) })
        }
        Some(object @ Value::Object(_)) => object,
        // Nested too deeply to parse, it travels as text.
        other => serde_json::json!({ "input": other.unwrap_or_else(|| arguments.into()) }),
    }
}

/// True if any string was cut.
fn cap_strings(value: &mut Value) -> bool {
    match value {
        Value::String(text) => {
            let was_cut;
            (*text, was_cut) = capped(std::mem::take(text), caps::TOOL_TEXT);
            was_cut
        }
        Value::Array(items) => items.iter_mut().fold(false, |cut, item| cap_strings(item) | cut),
        Value::Object(members) => members.values_mut().fold(false, |cut, member| cap_strings(member) | cut),
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}
