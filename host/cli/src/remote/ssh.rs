//! Running `grove` on another host.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use contracts::{Refusal, RefusalCode};
use grove_engine::Context as _;
use serde::{Deserialize, Serialize};

use super::Host;
use super::link::{CONTROL, Link, State};
use crate::commands::Command as Grove;
use crate::output::{is_terminal, note};
use crate::{Context, Result};

/// What `ssh` exits with when the fault is the connection's, and a shell when it finds no program.
const SSH_FAILED: i32 = 255;
const NOT_FOUND: i32 = 127;
/// A command that `sshd` runs gets a short `PATH`. This line means the same to sh, zsh, fish and csh.
const LAUNCH: &str =
    r#"sh -c 'PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/usr/local/bin:/opt/homebrew/bin exec "$0" "$@"'"#;
const OPTIONS: [&str; 6] = [
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "LogLevel=ERROR",
    "ConnectTimeout=10",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=3",
];
const CONNECTING: Duration = Duration::from_secs(12);

/// A command line for the other side. It travels as one word of base64, since `ssh` hands its
/// arguments to a login shell whose quoting rules are unknown.
#[derive(Default, Serialize, Deserialize)]
pub struct Errand {
    pub arguments: Vec<String>,
    /// Where to run it, from the home folder.
    pub folder: Option<PathBuf>,
    /// Stay at home if there is no such folder.
    pub is_guess: bool,
}

impl Errand {
    pub fn new(arguments: &[&str]) -> Self {
        Self { arguments: arguments.iter().map(|&word| word.into()).collect(), ..Self::default() }
    }

    pub fn decode(word: &str) -> Result<Self> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(word).cannot("read the command")?;
        serde_json::from_slice(&json).cannot("read the command")
    }
}

impl Host {
    /// The arguments of an `ssh` that runs `errand` there.
    pub fn ssh_arguments(&self, flags: &[&str], errand: &Errand) -> Result<Vec<String>> {
        let word = BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(errand).cannot("write the command")?);
        let command = format!("{LAUNCH} {} hosts run {word}", self.program);
        let options = OPTIONS.iter().flat_map(|option| ["-o", option]);
        let rest = ["-e", "none", "--", &self.target, &command];
        Ok(flags.iter().copied().chain(options).chain(rest).map(String::from).collect())
    }

    /// Why an errand failed, in a line.
    pub fn explain(&self, status: ExitStatus, stderr: &str) -> String {
        let last_line = stderr.lines().map(str::trim).rfind(|line| !line.is_empty());
        match status.code() {
            Some(NOT_FOUND) => format!("{} was not found there; install it, or give --program", self.program),
            _ => contracts::caps::cap(last_line.unwrap_or("the connection was lost"), 300).into(),
        }
    }

    /// The refusal for an errand that never got to speak for itself.
    pub fn unreachable(&self, status: ExitStatus) -> Option<Refusal> {
        let (why, hint) = match status.code()? {
            SSH_FAILED => ("cannot reach", format!("try `ssh {}`", self.target)),
            NOT_FOUND => ("cannot run Grove on", self.explain(status, "")),
            _ => return None,
        };
        Some(RefusalCode::DaemonUnreachable.because(format!("{why} {}", self.name)).hint(hint))
    }
}

/// `--on HOST[:FOLDER]`: runs this very command line there, and exits as it does.
pub fn run_there(place: &str, command: &Grove, context: &Context) -> Result<()> {
    let (name, folder) = place.split_once(':').map_or((place, None), |(name, folder)| (name, Some(folder)));
    let host = Host::named(&context.dirs, name)?;
    if matches!(command, Grove::Web(_) | Grove::Code(_)) {
        return Err(RefusalCode::CapabilityUnavailable
            .because(format!("this command would open a window on {name}"))
            .hint("`grove web` on this machine shows every host"));
    }
    let arguments: Result<Vec<_>, _> = std::env::args_os().skip(1).map(|word| word.into_string()).collect();
    let same_repo = || {
        let root = grove_engine::main_checkout(&std::env::current_dir().ok()?)?;
        Some(root.strip_prefix(&context.dirs.home).unwrap_or(&root).into())
    };
    let errand = Errand {
        arguments: arguments.map_err(|word| format!("{word:?} is not UTF-8")).cannot("send the command")?,
        folder: folder.map(PathBuf::from).or_else(same_repo),
        is_guess: folder.is_none(),
    };

    let link = Link::to(&context.dirs, &host);
    link.hold();
    // Starting anything else again could do it twice, or start its clock again.
    let is_timed = errand.arguments.iter().any(|word| word.starts_with("--timeout"));
    let only_follows = matches!(command, Grove::Watch(_) | Grove::Attach(_))
        || (matches!(command, Grove::Wait(_)) && !is_timed);
    let heals = only_follows && matches!(link.open(CONNECTING)?, State::Up { .. });
    loop {
        let mut ssh = Command::new("ssh");
        ssh.arg(if is_terminal() && std::io::stdin().is_terminal() { "-t" } else { "-T" });
        if link.is_up() {
            ssh.current_dir(&link.folder).args(["-S", CONTROL, "-o", "ControlMaster=no"]);
        }
        let status = ssh.args(host.ssh_arguments(&[], &errand)?).status().cannot("run ssh")?;
        if !heals || status.code() != Some(SSH_FAILED) {
            return host
                .unreachable(status)
                .map_or_else(|| std::process::exit(status.code().unwrap_or(1)), Err);
        }
        note(format_args!("Lost the connection to {name}. Reconnecting; Ctrl-C gives up."));
        loop {
            std::thread::sleep(Duration::from_millis(500));
            Host::named(&context.dirs, name)?;
            if matches!(link.open(Duration::ZERO)?, State::Up { .. }) {
                break;
            }
        }
    }
}
