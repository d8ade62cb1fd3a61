//! The shell script that sets an agent's folder and environment, and then becomes the agent.

use crate::config::AgentConfig;
use crate::files::text_of;
use crate::process::MISLEADING_VARIABLES;
use crate::store::Record;
use crate::{Context, Engine, Result, agents};

/// These describe the terminal or the agent that happened to start the daemon.
const NOT_INHERITED: &[&str] = &[
    "_",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "COLUMNS",
    "LINES",
    "OLDPWD",
    "PWD",
    "SHLVL",
];

impl Engine {
    /// A script keeps the prompt and the environment out of tmux's parser and scrollback. It
    /// deletes itself, since the environment may hold secrets.
    pub(super) fn script(
        &self,
        record: &Record,
        agent: &AgentConfig,
        arguments: &[String],
    ) -> Result<String> {
        let mut lines = vec![
            r#"rm -f -- "$0""#.to_owned(),
            format!("cd {} || exit", quoted([&*text_of(&record.agent_cwd())])?),
        ];
        let is_name = |name: &str| {
            !name.starts_with(|c: char| c.is_ascii_digit())
                && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        };
        let export = |name: &str, value: &str| {
            Ok::<_, contracts::Refusal>(format!("export {}={}", quoted([name])?, quoted([value])?))
        };
        // The tmux server may be much older than the daemon, and know less.
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        for (name, value) in
            inherited.filter(|(name, _)| is_name(name) && !MISLEADING_VARIABLES.contains(&name.as_str()))
        {
            let unless_set =
                if name == "PATH" { String::new() } else { format!(r#"[ -n "${{{name}+set}}" ] || "#) };
            lines.push(unless_set + &export(&name, &value)?);
        }
        let mut own: Vec<(&str, String)> = record.variables();
        let mut unset: Vec<&str> = NOT_INHERITED.iter().copied().filter(|name| *name != "PWD").collect();
        let traits = agents::assistant(record.agent.kind).map(|assistant| assistant.traits());
        own.extend(
            traits.iter().flat_map(|traits| traits.variables).map(|(name, value)| (*name, (*value).into())),
        );
        own.extend(agent.env.iter().map(|(name, value)| (name.as_str(), value.clone())));
        // Transcripts are read from the recorded home, so the agent must write there. Naming the
        // default home is not the same as leaving it out: Claude Code then looks for other files.
        if let (Some(traits), Some(home)) = (traits, &record.agent.home) {
            let (variable, default) = traits.home;
            match *home == self.dirs.home.join(default)
                && !agent.env.contains_key(variable)
                && std::env::var_os(variable).is_none()
            {
                true => unset.push(variable),
                false => own.push((variable, text_of(home))),
            }
        }
        own.retain(|(name, _)| {
            agent.env.contains_key(*name) || !agent.env_unset.iter().any(|unset| unset == name)
        });
        unset.extend(agent.env_unset.iter().map(String::as_str).filter(|name| is_name(name)));
        lines.push(format!("unset {}", unset.join(" ")));
        for (name, value) in own {
            lines.push(export(name, &value)?);
        }
        let command = if arguments.is_empty() {
            agent.command.clone()
        } else {
            format!(r#"{} "$@""#, agent.command.trim_end())
        };
        let shell = if std::path::Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
        let words =
            [shell, "-c", &command, &agent.name].into_iter().chain(arguments.iter().map(String::as_str));
        lines.push(format!("exec {}\n", quoted(words)?));
        Ok(lines.join("\n"))
    }
}

pub(crate) fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String> {
    shlex::try_join(words).cannot("pass text to the agent")
}
