//! The repo's check command, which must pass before a workspace lands.

use std::fs::File;
use std::time::Duration;

use crate::config::LandConfig;
use crate::failure::wrong_state;
use crate::files::write_private;
use crate::process::Run;
use crate::store::Record;
use crate::verbs::last_lines;
use crate::{Context, Engine, Result};

const LINES_IN_ERROR: usize = 20;

impl Engine {
    /// Runs in the workspace's own worktree, where its dependencies are installed. Answers whether
    /// there was a check.
    pub(super) fn run_check(&self, record: &Record, config: &LandConfig) -> Result<bool> {
        let Some(check) = config.check.as_deref().filter(|check| !check.trim().is_empty()) else {
            return Ok(false);
        };
        let log = self.dirs.state.join(format!("logs/{}-check.log", record.id));
        write_private(&log, "")?;
        let run = match record.is_contained() {
            true => self.contained_script(record, check)?,
            false => {
                Run::script("sh").args(["-c", check]).dir(&record.place.worktree).envs(record.variables())
            }
        };
        let status = (run.deadline(Duration::from_secs(config.check_timeout_seconds)))
            .log_to(File::options().append(true).open(&log).cannot_on("open", &log)?)?;
        let problem = match status {
            Some(status) if status.success() => {
                let _ = std::fs::remove_file(&log);
                return Ok(true);
            }
            Some(status) => format!("the check failed ({status})"),
            None => format!("the check did not end within {} s", config.check_timeout_seconds),
        };
        Err(wrong_state([vec![problem], last_lines(&log, LINES_IN_ERROR)].concat().join("\n"))
            .hint(format!("its whole output is in {}", log.display())))
    }
}
