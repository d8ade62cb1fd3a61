use crate::{Context, Result, output, select};

/// Print where Grove keeps its files, as JSON.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<()> {
    let dirs = &context.dirs;
    output::json(&serde_json::json!({
        "version": contracts::VERSION,
        "config_dir": dirs.config,
        "user_config": dirs.user_config(),
        "state_dir": dirs.state,
        "daemon_log": dirs.daemon_log(),
        "daemon_address": context.running_daemon().map(|daemon| daemon.address),
        "repo_root": select::require_repo().ok(),
    }));
    Ok(())
}
