use contracts::routes::{ApprovePairing, DenyPairing, ListAuthSessions, ListPairings, RevokeAuthSession};
use contracts::{RefusalCode, Uuid};
use grove_client::Client;

use crate::format::ago;
use crate::output::{BOLD, DIM, say};
use crate::table::{Cell, Table};
use crate::{Context, Result};

/// Approve devices that ask to pair, and sign them out.
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the devices that are asking.
    Pending,
    /// Let a device in. Check that its screen shows the same code.
    Approve { id_or_code: String },
    /// Turn a device away.
    Deny { id_or_code: String },
    /// List the devices that are signed in.
    Sessions,
    /// Sign a device out.
    Revoke {
        /// Its session id, or the start of it.
        id: String,
    },
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let client = context.client()?;
    match args.action {
        Action::Pending => context.show(&client.get::<ListPairings>(&[], &())?, |pending| {
            let mut table = Table::new(&["CODE", "DEVICE", "STATE", ">AGE", "ID"]);
            for asking in pending {
                let (code, id) = (Cell::new(BOLD, &asking.code), Cell::new(DIM, &*asking.challenge_id));
                table.row([
                    code,
                    (&asking.label).into(),
                    asking.state.as_str().into(),
                    ago(asking.created_at).into(),
                    id,
                ]);
            }
            if pending.is_empty() { say("No device is asking to pair.") } else { table.print() }
        }),
        Action::Approve { id_or_code } => {
            client.send::<ApprovePairing>(&[&challenge(&client, &id_or_code)?], &())?;
            context.done("Approved.")
        }
        Action::Deny { id_or_code } => {
            client.send::<DenyPairing>(&[&challenge(&client, &id_or_code)?], &())?;
            context.done("Denied.")
        }
        Action::Sessions => context.show(&client.get::<ListAuthSessions>(&[], &())?, |sessions| {
            let mut table = Table::new(&["ID", "DEVICE", ">PAIRED", ">SEEN"]);
            for session in sessions {
                let id = Cell::new(DIM, &*session.session_id);
                table.row([
                    id,
                    (&session.label).into(),
                    ago(session.created_at).into(),
                    ago(session.last_seen_at).into(),
                ]);
            }
            if sessions.is_empty() { say("No device is signed in.") } else { table.print() }
        }),
        Action::Revoke { id } => {
            let sessions =
                client.get::<ListAuthSessions>(&[], &())?.into_iter().map(|session| session.session_id);
            let none = RefusalCode::SessionNotFound
                .because(format!("{id} names no one device"))
                .hint("see `grove auth sessions`");
            let id = the_one(&id, sessions.filter(|session| session.starts_with(&id))).ok_or(none)?;
            client.send::<RevokeAuthSession>(&[&id], &())?;
            context.done("Signed out.")
        }
    }
}

fn challenge(client: &Client, id_or_code: &str) -> Result<Uuid> {
    let plain = |code: &str| code.replace(['-', ' '], "").to_uppercase();
    let pending = client
        .get::<ListPairings>(&[], &())?
        .into_iter()
        .filter(|asking| plain(&asking.code) == plain(id_or_code));
    the_one(id_or_code, pending.map(|asking| asking.challenge_id)).ok_or_else(|| {
        RefusalCode::PairNotFound
            .because(format!("no device is asking with the code {id_or_code}"))
            .hint("see `grove auth pending`")
    })
}

/// A whole id as given, or else the only match.
fn the_one(given: &str, mut matches: impl Iterator<Item = Uuid>) -> Option<Uuid> {
    Uuid::new(given).ok().or_else(|| matches.next().filter(|_| matches.next().is_none()))
}
