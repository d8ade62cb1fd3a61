use contracts::VERSION;

use crate::output::say;
use crate::{Context, Result};

/// Print the version.
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<()> {
    context.show(&serde_json::json!({ "version": VERSION }), |_| say(format_args!("grove {VERSION}")))
}
