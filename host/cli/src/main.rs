//! The `grove` command: a client of the daemon, which it starts when needed.

mod commands;
mod connect;
mod device;
mod follow;
mod format;
mod output;
mod select;
mod table;

use std::process::ExitCode;

use clap::Parser;
use grove_engine::{Dirs, Result};

/// Run many coding agents at once, each in its own git worktree and tmux session.
///
/// Wherever a command takes a WORKSPACE, give the start of its id or part of its title. Leave it
/// out to mean the workspace that you are in.
#[derive(Parser)]
#[command(name = "grove", version, max_term_width = 100)]
struct Cli {
    /// Print JSON.
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
    #[command(subcommand)]
    command: Option<commands::Command>,
}

/// What every command gets.
struct Context {
    dirs: Dirs,
    json: bool,
}

fn main() -> ExitCode {
    let Cli { json, command } = Cli::parse();
    let command = command.unwrap_or_else(|| commands::Command::Ls(Default::default()));
    match Dirs::from_env().and_then(|dirs| command.run(&Context { dirs, json })) {
        Ok(()) => ExitCode::SUCCESS,
        Err(refusal) => {
            output::report(&refusal, json);
            ExitCode::FAILURE
        }
    }
}
