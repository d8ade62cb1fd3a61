//! Tool calls: what kind each is, and how it is matched with its result.

use contracts::{Timestamp, ToolStatus};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::{self, Raw, hash};
use crate::lines::Line;
use crate::outline::Body;
use crate::todos::Change;
use crate::{Outline, Span, ToolUse, What, edits, questions, shell};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Plain,
    Shell,
    Edit,
    Question,
    /// Its input is the whole list.
    TodoWrite,
    /// The list is what this many logged changes give.
    TodoChange(usize),
}

impl Kind {
    fn of(name: &str) -> Self {
        match name {
            "Bash" | "exec_command" | "shell" | "shell_command" | "local_shell" => Self::Shell,
            "Edit" | "MultiEdit" | "Write" | "NotebookEdit" | "apply_patch" => Self::Edit,
            "AskUserQuestion" | "ExitPlanMode" | "request_user_input" | "request_user_input_async" => {
                Self::Question
            }
            "TodoWrite" | "update_plan" => Self::TodoWrite,
            _ => Self::Plain,
        }
    }

    pub fn is_todo(self) -> bool {
        matches!(self, Self::TodoWrite | Self::TodoChange(_))
    }
}

#[derive(Debug, PartialEq)]
pub(crate) struct Call {
    pub id: Box<str>,
    pub name: u32,
    pub kind: Kind,
    pub input: Span,
    pub status: ToolStatus,
    pub result: Option<Span>,
    /// Where the answers to its questions are.
    pub answers: Option<Span>,
    pub ms: Option<u32>,
    pub subagent: Option<Box<str>>,
    started_at: Option<Timestamp>,
    /// The files it means to change.
    pub paths: Box<[u32]>,
    fact: usize,
    turn: usize,
    entries: std::ops::Range<usize>,
}

/// The arguments that say what a call acts on.
#[derive(Deserialize, Default)]
pub(crate) struct Aim<'a> {
    #[serde(borrow, alias = "cmd")]
    command: Raw<'a>,
    #[serde(borrow, alias = "notebook_path")]
    file_path: Raw<'a>,
    #[serde(borrow)]
    run_in_background: Raw<'a>,
}

impl Aim<'_> {
    /// The command in a shell call's arguments, which may also be a bare argument list.
    pub fn command_in(arguments: &str) -> Option<String> {
        let listed = arguments.starts_with('[').then_some(arguments);
        let command = listed.or_else(|| Some(json::object::<Aim<'_>>(arguments)?.command?.get()))?;
        let words = command.starts_with('[').then(|| json::parse::<Vec<String>>(command)).flatten();
        Some(match words.as_deref() {
            Some([_, flags, script]) if flags.starts_with('-') && flags.ends_with('c') => script.clone(),
            Some(words) => words.join(" "),
            None => json::text_of(command),
        })
    }
}

impl Outline {
    /// The tool that is running now.
    pub fn current_tool(&self) -> Option<&str> {
        let running =
            self.open_calls.values().filter(|&&index| self.calls[index].status == ToolStatus::Running);
        running.max().map(|&index| self.facts.name(self.calls[index].name))
    }

    /// Whether the call that started this sub-agent has its final report.
    pub fn has_heard_from(&self, agent_id: &str) -> bool {
        !self.activity.background.iter().any(|id| id == agent_id)
            && self.calls.iter().any(|call| call.subagent.as_deref() == Some(agent_id))
    }

    /// The turn and entry of the last todo list in these turns.
    pub fn last_todo(&self, turns: std::ops::Range<usize>) -> Option<(usize, usize)> {
        let is_todo = |call: &&Call| call.kind.is_todo() && call.status != ToolStatus::Error;
        let call = self.calls.iter().rev().filter(is_todo).find(|call| turns.contains(&call.turn))?;
        Some((call.turn, call.entries.start))
    }

    pub(crate) fn call(&mut self, key: u64, id: &str, name: &str, line: Line<'_>, input: &RawValue) -> usize {
        let (mut call, usage, parts) = self.describe(id, name, line, input);
        call.fact = self.fact(key, What::Tool(usage));
        let index = self.calls.len();
        (0..parts).for_each(|part| self.push(Body::Call { index, part }));
        call.turn = self.turns.len() - 1;
        let end = self.turns[call.turn].entries.len();
        call.entries = end - parts..end;
        self.open_calls.insert(id.into(), index);
        self.calls.push(call);
        index
    }

    /// Puts what a script turned out to do in the script's place.
    pub(crate) fn recast(&mut self, index: usize, name: &str, line: Line<'_>, input: &RawValue) {
        let id = self.calls[index].id.clone();
        let (call, usage, parts) = self.describe(&id, name, line, input);
        let Call { fact, turn, started_at, ref entries, .. } = self.calls[index];
        self.calls[index] = Call { fact, turn, started_at, entries: entries.clone(), ..call };
        self.facts.list[fact].what = What::Tool(usage);
        (1..parts).for_each(|part| self.push(Body::Call { index, part }));
    }

    fn describe(&mut self, id: &str, name: &str, line: Line<'_>, input: &RawValue) -> (Call, ToolUse, usize) {
        let kind = Kind::of(name);
        let arguments = json::arguments(input.get());
        let aim: Aim<'_> = if kind.is_todo() { None } else { json::object(&arguments) }.unwrap_or_default();
        let (mut paths, mut parts, mut program) = (Vec::new(), 1, None);
        match kind {
            Kind::Shell => {
                let leading =
                    Aim::command_in(&arguments).and_then(|command| shell::leading_program(&command));
                program = leading.map(|program| self.name(&program));
            }
            Kind::Edit => {
                let named = json::string(aim.file_path).map(|path| vec![path]);
                let listed = || edits::edits_of(&arguments).into_iter().map(|edit| edit.path).collect();
                for path in named.unwrap_or_else(listed) {
                    paths.push(self.name(&edits::absolute(&path, self.header.cwd.as_deref())));
                }
                parts = paths.len().max(1);
            }
            Kind::Question => {
                let asked = questions::questions_of(name, id, &arguments);
                parts = asked.len().max(1);
                self.activity.questions.extend(asked);
            }
            Kind::TodoWrite => self.todos.write(&arguments),
            Kind::Plain | Kind::TodoChange(_) => {}
        }
        let name = self.name(name);
        let usage = ToolUse {
            name,
            target: hash(&[aim.command.or(aim.file_path).unwrap_or(input).get()]) as u32,
            failed: None,
            is_shell: kind == Kind::Shell,
            program,
            in_background: json::is_true(aim.run_in_background),
        };
        let call = Call {
            id: id.into(),
            name,
            kind,
            input: line.span(input),
            status: ToolStatus::Running,
            result: None,
            answers: None,
            ms: None,
            subagent: None,
            started_at: self.now,
            paths: paths.into(),
            fact: 0,
            turn: 0,
            entries: 0..0,
        };
        (call, usage, parts)
    }

    /// The call, for a change that followers must see.
    pub(crate) fn amend(&mut self, index: usize) -> &mut Call {
        let call = &mut self.calls[index];
        let turn = &mut self.turns[call.turn];
        turn.changed = self.revision;
        turn.entries[call.entries.clone()].iter_mut().for_each(|entry| entry.changed = self.revision);
        call
    }

    /// Parallel calls end in any order, and the last entry must show the newest list.
    pub(crate) fn change_todos(&mut self, index: usize, change: Change) {
        let kind = Kind::TodoChange(self.todos.log(change));
        for later in index..self.calls.len() {
            if later == index || matches!(self.calls[later].kind, Kind::TodoChange(_)) {
                self.amend(later).kind = kind;
            }
        }
    }

    pub(crate) fn started_at(&mut self, index: usize, at: Timestamp) {
        self.calls[index].started_at = Some(at);
    }

    pub(crate) fn finish(&mut self, index: usize, result: Option<Span>, failed: bool) {
        let now = self.now;
        let call = self.amend(index);
        call.status = if failed { ToolStatus::Error } else { ToolStatus::Ok };
        call.result = result;
        call.ms =
            now.zip(call.started_at).and_then(|(end, start)| (end.millis() - start.millis()).try_into().ok());

        let call = &self.calls[index];
        self.open_calls.remove(&call.id);
        self.activity.questions.retain(|question| *question.group_id != *call.id);
        let fact = &mut self.facts.list[call.fact];
        // Waiting for a person's answer is not work.
        fact.ms = call.ms.filter(|_| call.kind != Kind::Question);
        fact.at = now.map_or(fact.at, Timestamp::millis);
        if let What::Tool(usage) = &mut fact.what {
            usage.failed = Some(failed);
        }
        let key = fact.key;
        for (path, part) in call.paths.clone().into_iter().zip(1..).filter(|_| !failed) {
            self.fact(key.wrapping_add(part), What::Edit { path });
        }
    }

    /// No result will come for the calls that are open, though a late one is still taken.
    pub(crate) fn abandon_calls(&mut self) {
        for index in self.open_calls.values().copied().collect::<Vec<_>>() {
            if self.calls[index].status == ToolStatus::Running {
                self.amend(index).status = ToolStatus::Error;
            }
        }
    }
}
