mod list;
mod read;

use std::io::BufReader;

use contracts::routes::{DumpSession, ForgetSession, RemapSession};
use contracts::{JsonObject, NonEmpty, RemapSessionRequest, SessionLimit};
use grove_engine::Context as _;
use serde::Deserializer;
use serde::de::{SeqAccess, Visitor};

use crate::output::{one_line, raw, say};
use crate::{Context, Result, format, select};

/// List and read agent sessions, including those that Grove did not start.
///
/// Wherever a SESSION is wanted, the start of its id will do.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    List(list::Args),
    /// Print a session's conversation.
    Show(read::Args),
    /// Print a session as Markdown, with tool results and edits.
    Export(read::Args),
    /// Print a session's records as its agent wrote them.
    Dump {
        session: NonEmpty,
        /// One record a line, instead of an array.
        #[arg(long)]
        jsonl: bool,
    },
    /// Make a workspace follow another session as its own.
    Remap {
        workspace: String,
        session: NonEmpty,
    },
    /// Remove a session's words from the search index, for good.
    Forget {
        session: NonEmpty,
    },
}

pub fn run(arguments: Args, context: &Context) -> Result<()> {
    match arguments.command.unwrap_or_else(|| Command::List(list::Args::default())) {
        Command::List(arguments) => list::run(&arguments, context),
        Command::Show(arguments) => read::run(&arguments, context, read::Form::Terminal),
        Command::Export(arguments) => read::run(&arguments, context, read::Form::Markdown),
        Command::Dump { session, jsonl } => {
            let records = context.client()?.prepare::<DumpSession>(&[&session], &(), &()).stream()?;
            let mut parser = serde_json::Deserializer::from_reader(BufReader::new(records));
            parser.deserialize_seq(PrintRecords { jsonl }).cannot("read the session's records")
        }
        Command::Remap { workspace, session } => {
            let (client, workspace) = select::open(context, Some(&workspace))?;
            let said = format!("{} now follows session {}.", format::name(&workspace), one_line(&session));
            let remapped = client
                .send::<RemapSession>(&[&workspace.id], &RemapSessionRequest { session_ref: session })?;
            context.show(&remapped, |_| say(said))
        }
        Command::Forget { session } => {
            context.client()?.send::<ForgetSession>(&[&session], &())?;
            context
                .done("Removed from the search index. Its usage figures and the agent's own transcript stay.")
        }
    }
}

/// A version 7 UUID, as Codex makes them, starts with the time, so sessions of one minute share
/// its first eight digits.
pub(super) fn short_session_id(id: &str) -> &str {
    id.get(..13).filter(|_| id.get(13..15) == Some("-7")).unwrap_or_else(|| format::short_id(id))
}

pub(super) fn parse_limit(text: &str) -> Result<SessionLimit, String> {
    let number = text.parse().map_err(|_| "expected a whole number")?;
    SessionLimit::new(number).map_err(|fault| fault.to_string())
}

/// Prints each record as it arrives, since a transcript may not fit in memory.
struct PrintRecords {
    jsonl: bool,
}

impl<'de> Visitor<'de> for PrintRecords {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list of records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        let [opening, between, closing] = if self.jsonl { ["", "\n", "\n"] } else { ["[\n", ",\n", "\n]\n"] };
        let mut lead = "";
        raw(opening);
        while let Some(record) = records.next_element::<JsonObject>()? {
            raw([std::mem::replace(&mut lead, between), &crate::output::inert_json(record.json())].concat());
        }
        raw(closing);
        Ok(())
    }
}
