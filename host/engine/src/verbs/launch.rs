//! Starts a workspace's agent as its pane's own process, in the conversation that it had.

use std::sync::Arc;

use contracts::{WorkspaceStateView, WorkspaceStatus};

use super::create::launch_settings;
use crate::agents::{self, Start, StartSession};
use crate::clock::now;
use crate::config::{AgentConfig, Config};
use crate::container::Folder;
use crate::failure::wrong_state;
use crate::files::{text_of, write_private};
use crate::git::Repo;
use crate::process::MISLEADING_VARIABLES;
use crate::store::{Record, Stage};
use crate::{Context, Engine, Result, tmux};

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
    /// Starts an agent that is gone again. A worktree that was deleted by hand comes back too.
    pub fn respawn(self: &Arc<Self>, id: &str) -> Result<WorkspaceStateView> {
        let record = self.settled(id)?;
        self.sync(&record.id);
        match self.view(id)?.status {
            WorkspaceStatus::Offline | WorkspaceStatus::Error | WorkspaceStatus::Orphaned => {}
            WorkspaceStatus::Paused => {
                return Err(wrong_state(format!("\"{}\" is paused", record.title)).hint("resume it"));
            }
            _ => return Err(wrong_state(format!("the agent of \"{}\" is still running", record.title))),
        }
        let config = self.config_to_relaunch(&record)?;
        let regrown =
            Repo::at(&record.place.repo_root).and_then(|repo| repo.regrow_worktree(&record.place.worktree));
        if regrown.is_err() || !record.place.worktree.is_dir() {
            let gone = format!("the folder {} is gone", record.place.worktree.display());
            return Err(wrong_state(gone).hint("kill the workspace, then restore it from its branch"));
        }
        self.relaunch(&record, &config)?;
        self.announce(&record, "respawned", &[]);
        self.view(id)
    }

    /// Restarts a running agent in the same conversation, with another model.
    pub(crate) fn restart_with_model(self: &Arc<Self>, id: &str, model: &str) -> Result<()> {
        let config = self.config_to_relaunch(&*self.settled(id)?)?;
        let record = self.amend(id, |record| record.agent.conversation.model = Some(model.into()))?;
        if record.is_contained() {
            return self.relaunch(&record, &config);
        }
        self.launch(&record, &config)
    }

    pub(super) fn config_to_relaunch(&self, record: &Record) -> Result<Config> {
        let repo_config = self.repo_config(&record.place.repo_root)?;
        let config = repo_config.require_trust_for(|config| {
            (
                launch_settings(config, &record.agent.name),
                runs_init_again(record, config).then(|| config.init_script.clone()),
            )
        })?;
        config.agent(&record.agent.name)?;
        if record.is_contained() {
            repo_config.require_trust()?;
        }
        Ok(config.clone())
    }

    /// The worktree is the user's by now, so a failure leaves it in place, with the error.
    pub(super) fn relaunch(self: &Arc<Self>, record: &Record, config: &Config) -> Result<()> {
        let attempt = || {
            let record = self.enter(&record.id, Stage::Launching)?;
            if runs_init_again(&record, config)
                && let Some((status, took)) = self.run_init_script(&record, config)?
            {
                let extras = |record: &mut Record| {
                    (record.extras.init_status, record.extras.init_duration_ms) = (Some(status), Some(took))
                };
                self.amend(&record.id, extras)?;
            }
            self.provision(&record)?;
            self.launch(&record, config)
        };
        attempt().map_err(|refusal| self.fail(record, Stage::Running, "launch", refusal))
    }

    pub(super) fn finish_launching(self: &Arc<Self>, record: &Record) -> Result<()> {
        self.refresh_panes();
        if self.presence(&self.track(&record.id)).live_agent().is_some() {
            self.enter(&record.id, Stage::Running)?;
            self.sync(&record.id);
            return Ok(());
        }
        let config = self
            .config_to_relaunch(record)
            .map_err(|refusal| self.fail(record, Stage::Running, "launch", refusal))?;
        self.relaunch(record, &config)
    }

    pub(super) fn launch(self: &Arc<Self>, record: &Record, config: &Config) -> Result<()> {
        let tracked = self.track(&record.id);
        let agent = config.agent(&record.agent.name)?;
        let assistant = agents::assistant(record.agent.kind);
        // This look also settles which session the agent was last in.
        let activity =
            self.look(&tracked, false).map(|sight| sight.live.activity.clone()).unwrap_or_default();
        let has_conversation = activity.human_turns + activity.assistant_replies > 0;
        let record = self.store.update(&record.id, |record| {
            let conversation = &mut record.agent.conversation;
            conversation.launched_at = now();
            if !has_conversation {
                let unused = conversation.session.take();
                conversation.sessions.retain(|session| Some(session) != unused.as_ref());
                if assistant.is_some_and(|assistant| assistant.traits().takes_session_id) {
                    conversation.follow(&uuid::Uuid::new_v4().to_string());
                }
            }
            conversation.reported_session = conversation.session.clone();
        })?;
        self.forget_hooks(&tracked);

        let conversation = &record.agent.conversation;
        let (dir, cwd) = (self.dirs.launch(&record.id), record.agent_cwd());
        let control = record.is_contained().then(|| Folder::of(&self.dirs, &record.id).control());
        let hook = config.hooks.enabled.then(|| self.hook_command(&record)).transpose()?;
        let start = Start {
            session: match record.session() {
                Some(session) if has_conversation => StartSession::Resume(session),
                session => StartSession::New(session),
            },
            model: conversation.model.as_deref(),
            prompt: conversation.first_prompt.as_deref(),
            tools_offline: agent.tools_offline,
            hook: hook.as_deref(),
            dir: control.as_ref().unwrap_or(&dir),
        };
        let arguments =
            assistant.map(|assistant| assistant.arguments(&start)).transpose()?.unwrap_or_default();
        let script = dir.join("agent.sh");
        let text = match record.is_contained() {
            true => self.script(&record, &self.contained_agent(&record, agent, &arguments)?, &[]),
            false => self.script(&record, agent, &arguments),
        };
        write_private(&script, text?)?;
        // The folder may be untracked, or missing on this branch.
        std::fs::create_dir_all(&cwd).cannot_on("create", &cwd)?;
        if assistant.is_some() && conversation.brief {
            let _ = record.phase_file().parent().map(std::fs::create_dir_all);
        }
        let variables = record.variables();
        let launch = tmux::Launch {
            id: &record.id,
            name: &record.tmux_session,
            cwd: &cwd,
            script: &script,
            variables: &variables,
            config: &config.tmux,
        };
        tmux::launch(&launch, &self.presence(&tracked))?;
        // The agent must have been seen first, or the row would pass through offline and idle.
        self.refresh_panes();
        self.look(&tracked, false);
        self.store.update(&record.id, |record| record.enter(Stage::Running))?;
        self.sync_but_for_tmux(&record.id);
        Ok(())
    }

    fn hook_command(&self, record: &Record) -> Result<String> {
        if record.is_contained() {
            return self.container_hook(record);
        }
        self.auth.hook_token()?;
        let (program, state, token) =
            (text_of(&self.program), text_of(&self.dirs.daemon_address()), text_of(&self.dirs.hook_token()));
        let words = [&*program, "hook", "--workspace", &record.id, "--daemon", &state, "--token", &token];
        quoted(words.into_iter().chain(record.agent.conversation.brief.then_some("--brief")))
    }

    /// A script keeps the prompt and the environment out of tmux's parser and scrollback. It
    /// deletes itself, since the environment may hold secrets.
    fn script(&self, record: &Record, agent: &AgentConfig, arguments: &[String]) -> Result<String> {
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

impl Record {
    /// What the agent, the shell window and the init script are told.
    pub(crate) fn variables(&self) -> Vec<(&'static str, String)> {
        let variables = [
            ("GROVE_WORKSPACE_ID", self.id.to_string()),
            ("GROVE_REPO", text_of(&self.place.repo_root)),
            ("GROVE_WORKTREE", text_of(&self.place.worktree)),
            ("GROVE_BRANCH", self.place.branch.clone()),
            ("GROVE_AGENT", self.agent.name.clone()),
            ("GROVE_PHASE_FILE", text_of(&self.phase_file())),
        ];
        variables.into_iter().chain(self.extras.port.map(|port| ("GROVE_PORT", port.to_string()))).collect()
    }
}

/// Never where a container has written the worktree: the script would run its code on the host.
fn runs_init_again(record: &Record, config: &Config) -> bool {
    let script = &config.init_script;
    script.applies(false) && script.run_on_resume && !record.is_at_root() && !record.is_contained()
}

pub(crate) fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String> {
    shlex::try_join(words).cannot("pass text to the agent")
}
