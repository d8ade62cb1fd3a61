//! The user's set-up script, and its log.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, Instant};

use contracts::{InitStatus, ProvisionProgressView, RefusalCode, WorkspaceStatus};

use crate::clock::{now, since};
use crate::config::Config;
use crate::files::{text_of, write_private};
use crate::process::Run;
use crate::store::Record;
use crate::{Context, Engine, Result};

const LINES_IN_PROGRESS: usize = 40;
const LINES_IN_ERROR: usize = 12;

impl Engine {
    /// How the script went and how many milliseconds it took, if there is one to run.
    pub(super) fn run_init_script(
        &self,
        record: &Record,
        config: &Config,
    ) -> Result<Option<(InitStatus, u64)>> {
        let script = &config.init_script;
        if !script.applies(record.is_contained()) {
            return Ok(None);
        }
        let log = self.dirs.init_log(&record.id);
        write_private(&log, "")?;
        self.announce(record, "provisioning", &[("phase", "init"), ("log_path", &text_of(&log))]);
        let run = match script.file(&self.dirs, &record.place.repo_root) {
            Some(file) => Run::script(script.shell.program()).arg(file),
            None => Run::script(script.shell.program()).arg("-c").args(&script.inline),
        };
        let started = Instant::now();
        let status = (run.dir(&record.place.worktree).envs(record.variables()))
            .deadline(Duration::from_secs(script.timeout_seconds))
            .log_to(File::options().append(true).open(&log).cannot_on("open", &log)?)?;
        let took = started.elapsed().as_millis() as u64;
        let problem = match status {
            Some(status) if status.success() => return Ok(Some((InitStatus::Ok, took))),
            _ if !script.fail_fast => return Ok(Some((InitStatus::Failed, took))),
            Some(status) => format!("failed ({status})"),
            None => format!("did not end within {} s", script.timeout_seconds),
        };
        let message = [vec![format!("the init script {problem}")], last_lines(&log, LINES_IN_ERROR)]
            .concat()
            .join("\n");
        Err(RefusalCode::GroveError
            .because(message)
            .hint(format!("its whole output is in {}", log.display())))
    }

    pub fn provision_progress(&self, id: &str) -> Result<ProvisionProgressView> {
        let record = self.store.listed(id)?;
        let lines = last_lines(&self.dirs.init_log(&record.id), LINES_IN_PROGRESS);
        let is_under_way = self.view(id).is_ok_and(|view| view.status == WorkspaceStatus::Provisioning);
        let so_far = is_under_way.then(|| since(record.updated_at, now()).as_millis() as u64);
        Ok(ProvisionProgressView {
            elapsed_ms: so_far.or(record.extras.init_duration_ms),
            headline: lines.last().cloned().unwrap_or_default(),
            lines,
        })
    }
}

pub(crate) fn last_lines(log: &Path, count: usize) -> Vec<String> {
    const TAIL_BYTES: u64 = 32 << 10;
    let mut tail = Vec::new();
    let _ = File::open(log).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES)))?;
        file.take(TAIL_BYTES).read_to_end(&mut tail)
    });
    let tail = String::from_utf8_lossy(&tail);
    let lines: Vec<_> =
        tail.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).map(String::from).collect();
    lines[lines.len().saturating_sub(count)..].into()
}
