//! Todo lists, whether they are rewritten whole or changed one task at a time.

use contracts::{TodoItemView, TodoListView, TodoStatus};
use serde::Deserialize;

use crate::json::{self, entry_text};

/// The list in a call to `TodoWrite` or `update_plan`.
pub fn todo_of(tool_name: &str, input_json: &str) -> Option<TodoListView> {
    matches!(tool_name, "TodoWrite" | "update_plan").then(|| list_in(input_json))?
}

pub(crate) fn list_in(input_json: &str) -> Option<TodoListView> {
    #[derive(Deserialize)]
    struct Written {
        #[serde(alias = "plan")]
        todos: Vec<Task>,
    }
    let written: Written = json::parse(&json::arguments(input_json))?;
    Some(TodoListView { items: written.todos.iter().map(Task::view).collect() })
}

/// An item, or the fields of one that a call changes.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Task {
    pub task_id: Option<serde_json::Value>,
    #[serde(alias = "step", alias = "subject")]
    content: Option<String>,
    status: Option<String>,
    active_form: Option<String>,
}

impl Task {
    fn id(&self) -> Option<String> {
        self.task_id.as_ref().map(|id| id.as_str().map_or_else(|| id.to_string(), str::to_owned))
    }

    fn view(&self) -> TodoItemView {
        let status = match self.status.as_deref() {
            Some("completed") => TodoStatus::Completed,
            Some("in_progress") => TodoStatus::InProgress,
            _ => TodoStatus::Pending,
        };
        let content = entry_text(self.content.clone().unwrap_or_default());
        TodoItemView { content, status, active_form: self.active_form.clone() }
    }
}

#[derive(Debug, PartialEq)]
pub(crate) enum Change {
    Create(Task),
    Update(Task),
    Replace(TodoListView),
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Todos {
    changes: Vec<Change>,
    /// The arguments of the last whole-list write, if no change came after. Few are ever read.
    written: Option<String>,
}

impl Todos {
    pub fn write(&mut self, arguments: &str) {
        self.written = Some(arguments.to_owned());
    }

    /// Returns the number to give to [`Self::after`] for the list as it is now.
    pub fn log(&mut self, change: Change) -> usize {
        self.written = None;
        self.changes.push(change);
        self.changes.len()
    }

    pub fn current(&self) -> Option<TodoListView> {
        match &self.written {
            Some(arguments) => list_in(arguments),
            None => (!self.changes.is_empty()).then(|| self.after(self.changes.len())),
        }
    }

    pub fn after(&self, count: usize) -> TodoListView {
        let changes = &self.changes[..count];
        if let Some(Change::Replace(list)) = changes.last() {
            return list.clone();
        }
        let mut tasks = Vec::<(Option<String>, Task)>::new();
        for change in changes {
            let (Change::Create(task) | Change::Update(task)) = change else { continue };
            let id = task.id();
            match (change, tasks.iter().position(|(known, _)| *known == id)) {
                (Change::Create(_), Some(at)) => tasks[at].1 = task.clone(),
                (Change::Create(_), None) => tasks.push((id, task.clone())),
                (_, Some(at)) if task.status.as_deref() == Some("deleted") => drop(tasks.remove(at)),
                (_, Some(at)) => {
                    let known = &mut tasks[at].1;
                    known.content = task.content.clone().or(known.content.take());
                    known.status = task.status.clone().or(known.status.take());
                    known.active_form = task.active_form.clone().or(known.active_form.take());
                }
                (_, None) => {}
            }
        }
        TodoListView { items: tasks.iter().map(|(_, task)| task.view()).collect() }
    }
}
