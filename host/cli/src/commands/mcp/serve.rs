use std::net::SocketAddr;
use std::sync::Arc;

use clap::builder::BoolishValueParser;
use clap::error::ErrorKind;
use contracts::RefusalCode;
use grove_client::Client;
use grove_mcp::{Http, Server};

use crate::device::Device;
use crate::output::say;
use crate::{Context, Result};

#[derive(clap::Args)]
pub struct Args {
    /// HTTP needs GROVE_MCP_TOKEN set to the bearer that clients must send.
    #[arg(long, env = "GROVE_MCP_TRANSPORT", default_value = "stdio")]
    transport: Transport,
    /// Offer only the tools that change nothing.
    #[arg(long, env = "GROVE_MCP_READ_ONLY", value_parser = BoolishValueParser::new())]
    read_only: bool,
    #[arg(long, env = "GROVE_MCP_HOST", default_value = "127.0.0.1")]
    host: String,
    /// 0 takes any free port.
    #[arg(long, env = "GROVE_MCP_PORT", default_value_t = 7431)]
    port: u16,
    #[arg(long, env = "GROVE_MCP_PATH", default_value = "/mcp")]
    path: String,
    /// Other names by which clients reach this server.
    #[arg(long, env = "GROVE_MCP_ALLOWED_HOSTS", value_delimiter = ',', value_name = "NAMES")]
    allowed_hosts: Vec<String>,
    /// Web pages that may call this server.
    #[arg(long, env = "GROVE_MCP_ALLOWED_ORIGINS", value_delimiter = ',', value_name = "ORIGINS")]
    allowed_origins: Vec<String>,
    /// Another daemon on loopback, such as a forwarded one. Set GROVE_API_TOKEN to a token for it.
    #[arg(long, env = "GROVE_API_URL", value_name = "URL", value_parser = loopback_url)]
    api_url: Option<SocketAddr>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Transport {
    Stdio,
    #[value(alias = "http")]
    StreamableHttp,
}

pub fn run(args: Args, context: &Context) -> Result<()> {
    let Args { host, port, path, allowed_hosts, allowed_origins, api_url, .. } = args;
    let transport = match (args.transport, secret("GROVE_MCP_TOKEN")) {
        (Transport::Stdio, _) => grove_mcp::Transport::Stdio,
        (Transport::StreamableHttp, Some(bearer)) => {
            let path = format!("/{}", path.trim_start_matches('/'));
            grove_mcp::Transport::Http(Http { host, port, path, bearer, allowed_hosts, allowed_origins })
        }
        (Transport::StreamableHttp, None) => {
            let need =
                "HTTP needs a bearer: set GROVE_MCP_TOKEN, say to the output of `openssl rand -hex 32`\n";
            clap::Error::raw(ErrorKind::MissingRequiredArgument, need).exit()
        }
    };
    let device = Arc::new(Device::new(context, "MCP server"));
    let (own, given_token) = (device.clone(), secret("GROVE_API_TOKEN"));
    let connect = move || {
        let address = api_url.map_or_else(|| own.daemon().map(|it| it.address), |url| Ok(url.to_string()))?;
        let token = match &given_token {
            Some(token) => token.clone(),
            None if api_url.is_none() || own.daemon()?.address == address => own.token()?,
            None => {
                return Err(RefusalCode::AuthMissing
                    .because(format!("{address} is not this user's daemon"))
                    .hint("set GROVE_API_TOKEN to the token of a device that is paired with it"));
            }
        };
        Ok(Client::new(&address, &token))
    };
    let outcome = Server::new(Arc::new(connect), args.read_only).serve(transport, |url| say(url));
    device.sign_out();
    outcome
}

/// Secrets come from the environment alone, since arguments show in `ps`.
fn secret(variable: &str) -> Option<String> {
    std::env::var(variable).ok().map(|secret| secret.trim().to_owned()).filter(|secret| !secret.is_empty())
}

fn loopback_url(url: &str) -> Result<SocketAddr, &'static str> {
    let address = url.strip_prefix("http://").map(|rest| rest.replace("localhost:", "127.0.0.1:"));
    let address = address.and_then(|address| address.trim_end_matches('/').parse::<SocketAddr>().ok());
    address.filter(|address| address.ip().is_loopback()).ok_or("must be like http://127.0.0.1:7421")
}
