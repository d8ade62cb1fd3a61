use std::process::Command;

use contracts::routes::GetAttach;
use contracts::{AttachInstructionView, RefusalCode};

use crate::select::Workspace;
use crate::{Context, Result};

/// Enter a workspace's tmux session.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let (client, workspace) = args.workspace.open(context)?;
    let instruction = client.get::<GetAttach>(&[&workspace.id], &())?;
    if context.json {
        return context.show(&instruction, |_| {});
    }
    let AttachInstructionView::Host { tmux_session, tmux_socket: Some(socket), .. } = instruction else {
        return Err(
            RefusalCode::CapabilityUnavailable.because("this workspace has no tmux session on this machine")
        );
    };
    let is_inside = std::env::var("TMUX").is_ok_and(|outer| outer.starts_with(&format!("{socket},")));
    let mut tmux = Command::new("tmux");
    tmux.args([
        "-S",
        &socket,
        if is_inside { "switch-client" } else { "attach-session" },
        "-t",
        &format!("={tmux_session}"),
    ]);
    if !is_inside {
        // Inside another tmux server, nesting is the only way in.
        tmux.env_remove("TMUX");
    }
    super::become_program(&mut tmux)
}
