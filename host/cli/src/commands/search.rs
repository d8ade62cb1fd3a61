use std::time::Duration;

use contracts::routes::Search;
use contracts::{SearchQuery, SearchView, SessionLimit};

use super::sessions::{parse_limit, short_session_id};
use crate::format::{ago, count, folder_name, short_id};
use crate::output::{BOLD, CYAN, DIM, YELLOW, note, one_line, say, spinner, styled};
use crate::select::require_repo;
use crate::{Context, Result};

const ASK_AGAIN_AFTER: Duration = Duration::from_millis(100);

/// Search the prompts, replies, commands and edited paths of every agent session.
#[derive(clap::Args)]
pub struct Args {
    /// A turn must hold all of them.
    #[arg(required = true)]
    words: Vec<String>,
    /// Only this project's sessions.
    #[arg(long)]
    here: bool,
    /// How many turns to show, newest first.
    #[arg(short = 'n', long, default_value = "20", value_parser = parse_limit)]
    limit: SessionLimit,
}

pub fn run(arguments: Args, context: &Context) -> Result<()> {
    let repo = arguments.here.then(require_repo).transpose()?;
    let query = SearchQuery { q: arguments.words.join(" "), repo, limit: Some(arguments.limit) };
    let client = context.client()?;
    let mut found = client.get::<Search>(&[], &query)?;
    let waiting = (!found.complete).then(|| spinner("Building the search index"));
    while !found.complete {
        std::thread::sleep(ASK_AGAIN_AFTER);
        found = client.get::<Search>(&[], &query)?;
    }
    drop(waiting);
    context.show(&found, |found| print_hits(found, &query.q))
}

fn print_hits(found: &SearchView, query: &str) {
    let Some(first) = found.hits.first() else { return say("No turn holds all of those words.") };
    for hit in &found.hits {
        let workspace = hit.workspace_id.as_ref().map(|id| format!("workspace {}", short_id(id)));
        let facts = [
            Some(format!("turn {}", hit.turn_index)),
            hit.cwd.as_deref().map(|cwd| folder_name(cwd).into()),
            workspace,
        ];
        let facts: Vec<_> =
            facts.into_iter().chain([hit.at.map(|at| format!("{} ago", ago(at)))]).flatten().collect();
        let title = one_line(&contracts::caps::cap(hit.title.as_deref().unwrap_or_default(), 50));
        let id = styled(CYAN, one_line(short_session_id(&hit.session_id)));
        say(format_args!("{id} {}  {}", styled(BOLD, title), styled(DIM, one_line(&facts.join(" · ")))));
        say(format_args!("  {}\n", highlighted(&one_line(&hit.snippet), query)));
    }
    let example = format!(
        "grove sessions show {} --turn {}",
        one_line(short_session_id(&first.session_id)),
        first.turn_index
    );
    note(styled(
        DIM,
        format_args!("{} of {}. To read one: {example}", found.hits.len(), count(found.total, "turn")),
    ));
}

fn highlighted(snippet: &str, query: &str) -> String {
    let bare = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    let wanted: Vec<_> = query.split_whitespace().map(bare).filter(|word| !word.is_empty()).collect();
    let shown =
        |word: &str| if wanted.contains(&bare(word)) { styled(YELLOW, word) } else { word.to_owned() };
    snippet.split(' ').map(shown).collect::<Vec<_>>().join(" ")
}
