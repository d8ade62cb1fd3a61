use super::fleet::fleet_lines;
use crate::output::{self, BOLD, say, styled};
use crate::{Context, Result, follow, format, table};

/// Keep a live table of every workspace on screen. With --json, print a line for each change.
#[derive(clap::Args)]
pub struct Args {}

const HOME: &str = "\x1b[H";
const CLEAR_SCREEN: &str = "\x1b[2J";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";

pub fn run(_: Args, context: &Context) -> Result<()> {
    let draws = output::is_terminal() && !context.json;
    let mut shown = Vec::new();
    if draws {
        output::raw(CLEAR_SCREEN);
    }
    follow::fleet(context, None, |fleet| {
        let summary = format!(
            "{}, {} waiting for you",
            format::count(fleet.total_workspaces, "workspace"),
            fleet.needs_attention
        );
        let lines = match context.json {
            true => vec![serde_json::to_string(&fleet).unwrap_or_default()],
            false => [vec![styled(BOLD, summary)], fleet_lines(&fleet)].concat(),
        };
        if draws {
            output::raw(HOME);
            for line in lines
                .iter()
                .take(table::terminal_size().map_or(usize::MAX, |(_, rows)| rows.saturating_sub(1)))
            {
                output::raw(CLEAR_LINE);
                say(line);
            }
            output::raw(CLEAR_BELOW);
        } else if lines != shown {
            say(lines.join("\n"));
        }
        shown = lines;
        Ok(None::<()>)
    })
    .map(drop)
}
