use std::path::PathBuf;
use std::process::Command;

use contracts::RefusalCode;
use grove_engine::Context as _;

use crate::{Context, Result};

/// Serve the web app on this machine, and print a one-time sign-in link.
#[derive(clap::Args)]
pub struct Args {
    /// 0 takes any free port.
    #[arg(long, default_value_t = 7420)]
    port: u16,
    /// Do not open the link in a browser.
    #[arg(long)]
    no_open: bool,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let server = find_server()?;
    let config = grove_engine::config::load_user(&context.dirs)?;
    context.client()?;
    let mut node = Command::new("node");
    node.arg(server).arg("--state-dir").arg(&context.dirs.state).args(["--port", &args.port.to_string()]);
    node.arg("--program").arg(std::env::current_exe().cannot("find this program")?);
    node.args(config.web.allowed_hosts.iter().flat_map(|host| ["--allowed-host", host]));
    node.args((!args.no_open).then_some("--open"));
    super::become_program(&mut node).map_err(|refusal| refusal.hint("the web app needs Node 20 or later"))
}

/// Where `make install` puts it beside the program, or else in the checkout that built the program.
fn find_server() -> Result<PathBuf> {
    let installed =
        std::env::current_exe().ok().and_then(|program| Some(program.parent()?.join("../share/grove/web")));
    let checkout = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../../web/dist"));
    let folders =
        std::env::var_os("GROVE_WEB_DIR").map(PathBuf::from).into_iter().chain(installed).chain([checkout]);
    folders.map(|folder| folder.join("server.js")).find(|server| server.is_file()).ok_or_else(|| {
        RefusalCode::CapabilityUnavailable
            .because("the web app is not installed beside this program")
            .hint("run `make install` in a checkout of Grove, or `make build` and set GROVE_WEB_DIR to its web/dist")
    })
}
