//! Each agent's own `mcp add` does the writing, since it knows its files best.

use contracts::RefusalCode;
use grove_engine::Context as _;
use grove_engine::process::Run;

use crate::output::{note, say};
use crate::{Context, Result, select};

const NAME: &str = "grove";
/// An agent may start its servers with a bare environment, in which these would be lost.
const PLACES: [&str; 3] = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMUX_TMPDIR"];

#[derive(clap::Args)]
pub struct Args {
    /// For you everywhere, or for everyone in this repo.
    #[arg(short, long, default_value = "user", value_parser = ["user", "project", "all"])]
    target: String,
    /// With all, an agent that is not installed is passed over.
    #[arg(long, default_value = "all", value_parser = ["claude", "codex", "all"])]
    agent: String,
    /// Register only the tools that change nothing.
    #[arg(long)]
    read_only: bool,
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let mut registered = Vec::new();
    // Codex's command knows no project scope.
    for (agent, target) in [("claude", "user"), ("claude", "project"), ("codex", "user")] {
        if ![agent, "all"].contains(&&*args.agent) || ![target, "all"].contains(&&*args.target) {
            continue;
        }
        match Run::new(agent).arg("--version").output() {
            Ok(_) => register(agent, target, args.read_only)?,
            Err(missing) => {
                note(format_args!("Passed over {agent}: {missing}"));
                continue;
            }
        }
        registered.push(serde_json::json!({ "agent": agent, "target": target }));
        if !context.json {
            say(format_args!("Registered Grove with {agent}, for this {target}."));
        }
    }
    if registered.is_empty() {
        return Err(RefusalCode::CapabilityUnavailable
            .because("no agent to register with was found")
            .hint("claude or codex must be on PATH, and only claude has --target project"));
    }
    context.show(&registered, |_| {})
}

fn register(agent: &str, target: &str, read_only: bool) -> Result<()> {
    let is_shared = target == "project";
    let folder = if is_shared { select::require_repo()?.into() } else { select::current_dir()? };
    let scope = if agent == "claude" { vec!["--scope", target] } else { Vec::new() };
    let mcp = |verb| Run::new(agent).dir(&folder).args(["mcp", verb, NAME]).args(&scope);
    // A project's file goes to other machines, so it holds no path of this one.
    let program =
        if is_shared { NAME.into() } else { std::env::current_exe().cannot("find this program")? };
    let places = PLACES.iter().filter(|_| !is_shared).filter_map(|name| {
        std::env::var(name).ok().map(|value| ["--env".to_owned(), format!("{name}={value}")])
    });
    // Adding does not replace an earlier entry, and removing fails when there is none.
    mcp("remove").output()?;
    let add = mcp("add").args(places.flatten()).arg("--").arg(program).args(["mcp", "serve"]);
    add.args(read_only.then_some("--read-only")).bytes().map(drop)
}
