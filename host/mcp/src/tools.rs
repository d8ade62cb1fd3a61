//! The tools. Most are one route each.

use contracts::routes::*;
use contracts::{AttachTicketRequest, TicketLinkBody, TicketProviderName, WorkspacesQuery};
use grove_client::Result;
use serde_json::{Value, json};

use crate::tool::Effect::{Changes, Destroys, Reads};
use crate::tool::{Call, Tool};

/// An answer lands in a model's context, so long text is cut, and the answer says by how much.
const PANE_CHARACTERS: usize = 4096;
const PATCH_CHARACTERS: usize = 60_000;

pub(crate) fn all() -> Vec<Tool> {
    vec![
        Tool::route::<ListProjects>("grove_list_projects", Reads),
        Tool::route::<ListWorkspaces>("grove_list_workspaces", Reads)
            .without(&["ticket"])
            .with::<Option<TicketProviderName>>("ticket_provider", "With ticket_id: only that ticket's.")
            .with::<Option<String>>("ticket_id", "Such as 42 or ENG-123.")
            .runs(list_workspaces),
        Tool::route::<GetWorkspace>("grove_get_workspace", Reads),
        Tool::route::<GetActivity>("grove_get_fleet_status", Reads).says(
            "Every workspace with its agent's state, open questions, permission request, changes and cost.",
        ),
        Tool::route::<ListAgents>("grove_list_agents", Reads),
        Tool::route::<ListSessions>("grove_list_sessions", Reads)
            .says("A project's or the machine's agent sessions, newest first, and how many there are in all.")
            .without(&["cursor"])
            .runs(list_sessions),
        Tool::route::<GetPeek>("grove_peek_workspace", Reads)
            .says("A workspace's git figures and the end of its agent's screen.")
            .runs(peek),
        Tool::route::<GetPhase>("grove_get_workspace_phase", Reads),
        Tool::route::<GetTodo>("grove_get_workspace_todo", Reads),
        Tool::route::<GetAttach>("grove_attach_instruction", Reads),
        crate::wait::tool(),
        Tool::route::<Search>("grove_search_sessions", Reads),
        Tool::route::<GetDiff>("grove_get_workspace_diff", Reads).runs(diff),
        Tool::route::<GetConflicts>("grove_get_conflicts", Reads),
        Tool::route::<CreateWorkspace>("grove_create_workspace", Changes)
            .says("Start an agent on a branch and worktree of its own. Give its task as initial_prompt.")
            .requires("repo_root"),
        Tool::route::<PauseWorkspace>("grove_pause_workspace", Destroys),
        Tool::route::<ResumeWorkspace>("grove_resume_workspace", Changes),
        Tool::route::<RespawnWorkspace>("grove_respawn_workspace", Changes),
        Tool::route::<KillWorkspace>("grove_kill_workspace", Destroys)
            .says("Save everything, then remove the workspace. The user can undo it with `grove restore`.")
            .with::<bool>("delete_branch", "True deletes the branch, whoever made it. Its commits are saved.")
            .requires("delete_branch"),
        Tool::route::<SendMessage>("grove_send_workspace_message", Changes)
            .says("Send an agent a message. Without hold, it succeeds only once the agent has taken it."),
        Tool::route::<AnswerQuestion>("grove_answer_question", Changes),
        Tool::route::<AnswerPermission>("grove_answer_permission", Destroys),
        Tool::route::<Interrupt>("grove_interrupt_workspace", Destroys),
        Tool::route::<RemapSession>("grove_remap_workspace_session", Changes),
        Tool::route::<AttachTicket>("grove_attach_ticket", Changes)
            .says("Attach the ticket that a link names.")
            .takes::<TicketLinkBody>()
            .runs(|call| {
                Ok(json!(call.route_with::<AttachTicket>(&(), &AttachTicketRequest::Link(call.input()?))?))
            }),
        Tool::route::<DetachTicketByLink>("grove_detach_ticket", Changes),
        Tool::route::<SetPhase>("grove_set_workspace_phase", Changes),
    ]
}

fn list_workspaces(call: &Call) -> Result<Value> {
    let provider: Option<TicketProviderName> = call.get("ticket_provider")?;
    let ticket = match (provider, call.get::<Option<String>>("ticket_id")?) {
        (Some(provider), Some(id)) => Some(format!("{provider}:{id}")),
        (None, None) => None,
        _ => {
            return Err(contracts::RefusalCode::InvalidTicketFilter
                .because("give both ticket_provider and ticket_id, or neither"));
        }
    };
    Ok(json!(call.route_with::<ListWorkspaces>(&WorkspacesQuery { ticket, ..call.input()? }, &())?))
}

fn list_sessions(call: &Call) -> Result<Value> {
    let query = call.input()?;
    let (sessions, headers) = call.client()?.prepare::<ListSessions>(&[], &query, &()).send_with_headers()?;
    let total = headers.get("x-total-count").and_then(|total| total.to_str().ok()?.parse::<u64>().ok());
    Ok(json!({ "result": sessions, "total": total }))
}

fn peek(call: &Call) -> Result<Value> {
    let mut peek = call.route::<GetPeek>()?;
    let screen =
        peek.agent_snapshot.as_deref().map(|screen| anstream::adapter::strip_str(screen).to_string());
    let (end, withheld) = screen.map(|screen| end_of(screen.trim_end(), PANE_CHARACTERS)).unzip();
    peek.agent_snapshot = end;
    Ok(with_withheld(json!(peek), withheld.unwrap_or(0)))
}

fn diff(call: &Call) -> Result<Value> {
    let mut diff = call.route::<GetDiff>()?;
    let cut_at = diff.patch.char_indices().nth(PATCH_CHARACTERS).map_or(diff.patch.len(), |(at, _)| at);
    let withheld = diff.patch.split_off(cut_at).chars().count();
    diff.truncated |= withheld > 0;
    Ok(with_withheld(json!(diff), withheld))
}

/// The last `limit` characters, and how many came before them.
pub(crate) fn end_of(text: &str, limit: usize) -> (String, usize) {
    let withheld = text.chars().count().saturating_sub(limit);
    (text.chars().skip(withheld).collect(), withheld)
}

pub(crate) fn with_withheld(mut answer: Value, characters: usize) -> Value {
    answer["withheld_characters"] = characters.into();
    answer
}
