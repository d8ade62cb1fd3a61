use std::io::IsTerminal;

use contracts::routes::{AskToRebase, LandWorkspace};
use contracts::{LandRequest, LandStrategy, Prompt, Refusal, RefusalCode};

use crate::format::{name, short_id};
use crate::output::{as_text, confirm, is_terminal, one_line, say, with_spinner};
use crate::select::Workspace;
use crate::{Context, Result};

/// Put a workspace's commits on its base branch, once the repo's check passes. Nothing is pushed.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    workspace: Workspace,
    #[arg(short, long, value_enum, default_value = "squash")]
    strategy: Strategy,
    /// The commit message of a squash or merge.
    #[arg(short, long)]
    message: Option<String>,
    /// On a conflict, ask the agent to rebase.
    #[arg(long)]
    ask_agent: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Strategy {
    /// One new commit with all the changes.
    Squash,
    /// A merge commit.
    Merge,
    /// Each commit, replayed on the base.
    Rebase,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let strategy = match args.strategy {
        Strategy::Squash => LandStrategy::Squash,
        Strategy::Merge => LandStrategy::Merge,
        Strategy::Rebase => LandStrategy::Rebase,
    };
    let message = args.message.map(Prompt::new).transpose().map_err(|fault| fault.under("message"))?;
    let (client, workspace) = args.workspace.open(context)?;
    let request = LandRequest { strategy, message };
    let landed = match with_spinner("Checking and landing", || {
        client.send::<LandWorkspace>(&[&workspace.id], &request)
    }) {
        Err(refusal) if refusal.error == RefusalCode::LandConflict => {
            if !args.ask_agent && !offer_rebase(&refusal, context) {
                return Err(refusal.hint("rebase it, or pass --ask-agent to have the agent do so"));
            }
            client.send::<AskToRebase>(&[&workspace.id], &())?;
            return Err(refusal.hint("the agent is being asked to rebase; land again when it has"));
        }
        outcome => outcome?,
    };
    context.show(&landed, |landed| {
        let (base, commit) = (one_line(&landed.base_branch), short_id(&landed.commit));
        let check = if landed.checked { "The check passed. " } else { "" };
        say(format_args!(
            "{check}Landed {} on {base}, now at {commit}. Nothing was pushed.",
            name(&workspace)
        ));
        say(format_args!("If you are done with it: grove kill {}", short_id(&workspace.id)));
    })
}

fn offer_rebase(conflict: &Refusal, context: &Context) -> bool {
    let is_with_a_person = !context.json && is_terminal() && std::io::stdin().is_terminal();
    let question = format!("{}\nAsk the agent to rebase?", as_text(&conflict.message));
    is_with_a_person && confirm(&question, false).is_ok()
}
