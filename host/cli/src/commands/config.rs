use std::path::{Path, PathBuf};

use contracts::routes::GetTrust;
use contracts::{RefusalCode, RepoQuery};
use grove_engine::Context as _;
use grove_engine::config::{self, REPO_FILES, RepoConfig};
use serde_json::{Value, json};

use crate::output::{self, as_text, note, say};
use crate::{Context, Result, select};

/// Show or start the configuration.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the configuration in force here, as JSON.
    Show,
    /// Write a starting .grove/config.json in this repo, or outside a repo your own config.json.
    Init {
        /// Replace the file. The old one is kept beside it.
        #[arg(short, long)]
        force: bool,
    },
    /// Write the configuration's JSON Schema beside your config.json, for editors.
    Schema {
        /// Print it instead.
        #[arg(long)]
        stdout: bool,
    },
    /// Make a repo, or a folder in one, known to Grove before it has a workspace.
    AddProject {
        /// Default: this repo.
        path: Option<PathBuf>,
    },
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    match args.action {
        Action::Show => output::json(&in_force(context)?),
        Action::Init { force } => return init(context, force),
        Action::Schema { stdout: true } => output::json(&config::json_schema()),
        Action::Schema { stdout: false } => {
            return write(context, &context.dirs.config.join("config.schema.json"), &config::json_schema());
        }
        Action::AddProject { path } => return add_project(context, path),
    }
    Ok(())
}

pub fn in_force(context: &Context) -> Result<config::Config> {
    let Ok(repo) = select::require_repo() else { return config::load_user(&context.dirs) };
    let untrusted = RepoConfig::load(&context.dirs, repo.as_ref(), None)?;
    if untrusted.trust.trusted {
        return Ok(untrusted.config);
    }
    let trust = context.client()?.get::<GetTrust>(&[], &RepoQuery { repo: repo.clone() })?;
    if !trust.trusted {
        note("Part of this repo's configuration is left out until you run `grove trust`.");
    }
    Ok(RepoConfig::load(&context.dirs, repo.as_ref(), trust.trusted.then_some(&trust.fingerprint))?.config)
}

fn init(context: &Context, force: bool) -> Result<()> {
    let path = select::require_repo()
        .map_or_else(|_| context.dirs.user_config(), |repo| Path::new(&repo).join(REPO_FILES[0]));
    if path.exists() && !force {
        return Err(RefusalCode::ConfigError
            .because(format!("{} already exists", path.display()))
            .hint("pass --force to replace it"));
    }
    if path.exists() {
        std::fs::copy(&path, path.with_added_extension("bak")).cannot_on("back up", &path)?;
    }
    write(
        context,
        &path,
        &json!({ "worktree": { "branch_prefix": config::WorktreeConfig::default().branch_prefix } }),
    )
}

fn add_project(context: &Context, path: Option<PathBuf>) -> Result<()> {
    let path = path.map_or_else(|| select::require_repo().map(PathBuf::from), Ok)?;
    let folder = path.canonicalize().cannot_on("find", &path)?;
    if grove_engine::main_checkout(&folder).is_none() {
        return Err(RefusalCode::InvalidRequest.because(format!("{} is not in a git repo", folder.display())));
    }
    let mut keys = config::read_user_keys(&context.dirs)?;
    let entry = Value::from(folder.to_string_lossy());
    if let Value::Array(projects) = keys.entry("projects").or_insert(json!([]))
        && !projects.contains(&entry)
    {
        projects.push(entry);
    }
    write(context, &context.dirs.user_config(), &keys.into())
}

fn write(context: &Context, path: &Path, content: &Value) -> Result<()> {
    // A config file is often a link into the user's dotfiles, and must stay one.
    let target = path.canonicalize().unwrap_or_else(|_| path.into());
    grove_engine::files::write_durably(&target, format!("{content:#}\n"))?;
    context
        .show(&json!({ "path": path }), |_| say(format_args!("Wrote {}", as_text(&path.to_string_lossy()))))
}
