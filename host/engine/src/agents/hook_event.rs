//! A hook's payload, and the reply that answers it. Both agents share these forms.

use contracts::caps::{ENTRY_TEXT, cap};
use contracts::{AgentQuestionView, JsonObject, QuestionAnswerItem};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const BRIEF: &str = "You are working in a Grove workspace. When you move to a new phase of the task, overwrite the \
    file named by $GROVE_PHASE_FILE with JSON such as {\"phase\":\"implementing\",\"note\":\"one short line\"}. \
    The phases are scoping, planning, implementing, verifying, delivering and done. Add \"blocked\":true when you \
    need the user. If you start a server, $GROVE_PORT is free for it.";

/// Only what Grove reads, so that a tool's output never travels.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HookEvent {
    pub session_id: String,
    hook_event_name: String,
    /// Set when the event is a sub-agent's.
    pub(crate) agent_id: Option<String>,
    /// Why a session started.
    source: Option<String>,
    pub(crate) tool_name: String,
    pub(crate) tool_use_id: Option<String>,
    pub tool_input: Option<JsonObject>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Ready,
    Prompted,
    BeforeTool,
    AsksPermission,
    AfterTool,
    Finished,
    Failed,
    Other,
}

impl HookEvent {
    pub(crate) fn moment(&self) -> Moment {
        match self.hook_event_name.as_str() {
            // A compaction starts a session too, in the middle of a turn.
            "SessionStart" if self.source.as_deref() != Some("compact") => Moment::Ready,
            "UserPromptSubmit" => Moment::Prompted,
            "PreToolUse" => Moment::BeforeTool,
            "PermissionRequest" => Moment::AsksPermission,
            "PostToolUse" | "PostToolUseFailure" => Moment::AfterTool,
            "Stop" | "Interrupt" => Moment::Finished,
            "StopFailure" => Moment::Failed,
            _ => Moment::Other,
        }
    }

    pub fn awaits_reply(&self) -> bool {
        self.moment() == Moment::AsksPermission
    }

    /// The hook output that briefs a conversation with no memory of an earlier brief.
    pub fn brief(&self) -> Option<Value> {
        let is_fresh = self.hook_event_name == "SessionStart" && self.source.as_deref() != Some("resume");
        is_fresh.then(|| json!({ "hookSpecificOutput": { "hookEventName": "SessionStart", "additionalContext": BRIEF } }))
    }

    pub(crate) fn input_json(&self) -> &str {
        self.tool_input.as_ref().map_or("{}", JsonObject::json)
    }

    fn input(&self) -> Map<String, Value> {
        serde_json::from_str(self.input_json()).unwrap_or_default()
    }

    /// What the person is asked to allow.
    pub(crate) fn summary(&self) -> String {
        let input = self.input();
        let subject =
            ["command", "plan", "file_path", "url"].iter().find_map(|key| input.get(*key)?.as_str());
        cap(subject.unwrap_or(self.input_json()), ENTRY_TEXT).into()
    }

    pub(crate) fn allow(&self) -> Option<JsonObject> {
        // A tool that talks to the user, such as a plan's approval, is allowed only with its input.
        match self.tool_input {
            Some(_) => reply(&json!({ "behavior": "allow", "updatedInput": self.input() })),
            None => reply(&json!({ "behavior": "allow" })),
        }
    }

    pub(crate) fn refuse(&self, message: Option<&str>) -> Option<JsonObject> {
        reply(&json!({ "behavior": "deny", "message": message.unwrap_or("The user refused this.") }))
    }

    pub(crate) fn answer(
        &self,
        questions: &[AgentQuestionView],
        answers: &[QuestionAnswerItem],
    ) -> Option<JsonObject> {
        let mut input = self.input();
        // Answers are keyed by the question's whole text, which the view may have cut.
        let asked =
            input.get("questions")?.as_array()?.iter().filter_map(|question| question["question"].as_str());
        let answers =
            questions.iter().zip(answers).map(|(question, answer)| super::answer_text(question, answer));
        let answers: Map<_, _> = asked.map(String::from).zip(answers.map(Value::from)).collect();
        input.insert("answers".into(), answers.into());
        reply(&json!({ "behavior": "allow", "updatedInput": input }))
    }
}

fn reply(decision: &Value) -> Option<JsonObject> {
    JsonObject::of(
        &json!({ "hookSpecificOutput": { "hookEventName": "PermissionRequest", "decision": decision } }),
    )
}
