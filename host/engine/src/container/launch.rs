//! Running the agent, and a repo's check, in a container. Nothing of the daemon's environment goes in.

use super::{Folder, unavailable};
use crate::config::{self, AgentConfig};
use crate::files::{text_of, write_private};
use crate::process::Run;
use crate::store::Record;
use crate::verbs::quoted;
use crate::{Engine, Result, agents};

/// The default, Ctrl-P Ctrl-Q, would hold back a key that agents use.
const DETACH_KEYS: &str = "--detach-keys=ctrl-^,ctrl-^,ctrl-^";

impl Engine {
    /// The shell command that reports a hook event from inside the container.
    pub(crate) fn container_hook(&self, record: &Record) -> Result<String> {
        let folder = Folder::of(&self.dirs, &record.id);
        let script = folder.control().join("hook.sh");
        write_private(&script, include_str!("hook.sh"))?;
        quoted(["/bin/sh", &text_of(&script), &text_of(&folder.spool()), &text_of(&folder.replies())])
    }

    /// Writes the agent's script, and answers the host program that runs it in the container.
    pub(crate) fn contained_agent(
        &self,
        record: &Record,
        agent: &AgentConfig,
        arguments: &[String],
    ) -> Result<AgentConfig> {
        let mut variables = vec![("TERM", "xterm-256color".to_owned())];
        let traits = agents::assistant(record.agent.kind).map(|assistant| assistant.traits());
        variables
            .extend(traits.iter().flat_map(|t| t.variables).map(|(name, value)| (*name, (*value).into())));
        // A repo's `env` could name the user's secrets, so only the user's own counts.
        let user = config::load_user(&self.dirs)?;
        let own = user.agent(&agent.name).ok().map(|agent| &agent.env);
        variables.extend(own.into_iter().flatten().map(|(name, value)| (name.as_str(), value.clone())));
        variables.extend(traits.zip(record.agent.home.as_deref()).map(|(t, home)| (t.home.0, text_of(home))));

        let mut lines = self.login_lines(record, &variables)?;
        lines.push(format!("cd {} || exit", quoted([&*text_of(&record.agent_cwd())])?));
        for name in &agent.env_unset {
            lines.push(format!("unset {}", quoted([&**name])?));
        }
        let command =
            format!("{}{}", agent.command.trim_end(), if arguments.is_empty() { "" } else { r#" "$@""# });
        let words = ["-c", &command, &agent.name].into_iter().chain(arguments.iter().map(String::as_str));
        lines.push(format!("exec \"$(command -v bash || echo /bin/sh)\" {}\n", quoted(words)?));
        let script = Folder::of(&self.dirs, &record.id).agent_script();
        write_private(&script, lines.join("\n"))?;

        let words =
            [exec(record, &["--interactive", "--tty", DETACH_KEYS])?, vec![text_of(&script)]].concat();
        let command = format!("exec {}", quoted(words.iter().map(String::as_str))?);
        Ok(AgentConfig { name: agent.name.clone(), command, ..AgentConfig::default() })
    }

    /// Shell text that runs in the worktree, and so runs what the agent wrote, in the container.
    pub(crate) fn contained_script(&self, record: &Record, text: &str) -> Result<Run> {
        let mut lines = self.login_lines(record, &[])?;
        lines.extend([format!("cd {} || exit", quoted([&*text_of(&record.place.worktree)])?), text.into()]);
        let words = exec(record, &[])?;
        Ok(Run::script(&words[0]).args(&words[1..]).args(["-c", &lines.join("\n")]))
    }

    fn login_lines(&self, record: &Record, variables: &[(&str, String)]) -> Result<Vec<String>> {
        let login = text_of(&Folder::of(&self.dirs, &record.id).login());
        let mut lines = vec![quoted([".", &login])?, r#"export SHELL="${SHELL:-/bin/sh}""#.into()];
        for (name, value) in record.variables().iter().chain(variables) {
            lines.push(format!("export {}={}", quoted([*name])?, quoted([&**value])?));
        }
        Ok(lines)
    }
}

/// The words that start a shell in the workspace's container.
fn exec(record: &Record, options: &[&str]) -> Result<Vec<String>> {
    let (container, made) = (record.extras.container.as_ref().zip(record.made()))
        .ok_or_else(|| unavailable(format!("\"{}\" has no container", record.title)).hint("respawn it"))?;
    let words = [&[&*container.docker, "exec"], options, &["--user", &made.user, &made.id, "/bin/sh"]];
    Ok(words.concat().into_iter().map(String::from).collect())
}
