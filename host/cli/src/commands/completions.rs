use clap::CommandFactory;

use crate::{Cli, Context, Result, output};

/// Print a shell's completion script.
#[derive(clap::Args)]
pub struct Args {
    shell: clap_complete::Shell,
}

pub fn run(args: Args, _: &Context) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "grove", &mut script);
    output::raw(script);
    Ok(())
}
