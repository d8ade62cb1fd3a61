//! Reading tickets from GitHub, Gitea and Linear.

mod forge;
mod linear;

use std::path::Path;

use contracts::{
    AssignedTicketsQuery, Fault, Refusal, RefusalCode, RepoTicketRequest, TicketProviderName as Provider,
    TicketProviderView, TicketRef,
};
pub(crate) use forge::{Forge, Issue, Logins, ticket_key};
use grove_engine::Result;
use grove_engine::config::{RepoTickets, TicketsConfig};
use linear::Linear;

use crate::Integrations;
use crate::secrets::{Secrets, Token};

/// A list longer than this is an error, so that it is never taken for the whole.
const MOST_PAGES: usize = 500;

impl Integrations {
    pub fn ticket_providers(&self, repo: &str) -> Result<Vec<TicketProviderView>> {
        let repo = self.known_repo(repo)?;
        let secrets = self.secrets(&repo)?;
        let view = |provider| TicketProviderView {
            provider,
            label: label(provider).into(),
            configured: token(&repo.tickets, &secrets, provider).is_ok(),
            context: match repo.tickets.forge(provider) {
                Some(forge) => forge::full_name(forge),
                None => repo.tickets.linear.team_key.clone(),
            },
        };
        Ok(repo.tickets.enabled().map(view).collect())
    }

    pub fn assigned_tickets(&self, query: &AssignedTicketsQuery) -> Result<Vec<TicketRef>> {
        let repo = self.known_repo(&query.repo)?;
        let (config, secrets) = (&repo.tickets, self.secrets(&repo)?);
        let with_token = || config.enabled().filter(|name| token(config, &secrets, *name).is_ok()).collect();
        let status = query.status.as_deref().filter(|status| !status.is_empty()).unwrap_or("open");
        let mut tickets = Vec::new();
        for provider in query.provider.map_or_else(with_token, |provider| vec![provider]) {
            let token = token(config, &secrets, provider)?;
            if provider == Provider::Linear {
                tickets.extend(Linear::new(&self.http, &config.linear, token).assigned(status)?);
            } else if let state @ ("open" | "closed" | "all") = &*status.to_lowercase() {
                let issues = Forge::new(self, config, provider, token)?.assigned(state)?;
                tickets.extend(issues.iter().filter_map(|issue| issue.view(provider)));
            }
        }
        Ok(tickets)
    }

    pub fn ticket(&self, repo: &str, provider: Provider, id: &str) -> Result<TicketRef> {
        self.fetch(&self.known_repo(repo)?, provider, id)
    }

    pub fn resolve_ticket(&self, request: &RepoTicketRequest) -> Result<TicketRef> {
        let repo = self.engine.repo_tickets(Path::new(&request.repo_root))?;
        let named = repo.tickets.resolve(&request.link)?;
        self.fetch(&repo, named.provider, &named.id)
    }

    fn fetch(&self, repo: &RepoTickets, provider: Provider, id: &str) -> Result<TicketRef> {
        let malformed = || {
            Refusal::from(Fault::new(format!("is not the id of a ticket on {provider}")).under("ticket_id"))
        };
        let token = token(&repo.tickets, &self.secrets(repo)?, provider)?;
        if provider == Provider::Linear {
            return Ok(Linear::new(&self.http, &repo.tickets.linear, token).issue(id)?);
        }
        let forge = Forge::new(self, &repo.tickets, provider, token)?;
        forge.issue(id.parse().map_err(|_| malformed())?)?.view(provider).ok_or_else(malformed)
    }

    pub(crate) fn forge(&self, repo: &RepoTickets, provider: Provider) -> Result<Forge<'_>> {
        Forge::new(self, &repo.tickets, provider, token(&repo.tickets, &self.secrets(repo)?, provider)?)
    }

    fn known_repo(&self, repo: &str) -> Result<RepoTickets> {
        self.engine.repo_tickets(&self.engine.known_root(repo)?)
    }

    fn secrets(&self, RepoTickets { root, tickets, .. }: &RepoTickets) -> Result<Secrets> {
        match (&tickets.env_file, &tickets.env_command) {
            (Some(file), _) => Secrets::of_file(
                &root.join(self.engine.dirs().expand(&grove_engine::config::fill_in_repo(file, root))),
            ),
            (None, Some(command)) => Secrets::of_command(command, root),
            (None, None) => Ok(Secrets::default()),
        }
    }
}

fn token(config: &TicketsConfig, secrets: &Secrets, provider: Provider) -> Result<Token> {
    config.require(provider)?;
    let variable = match provider {
        Provider::Github => config.github.token_env.as_deref().unwrap_or("GROVE_GITHUB_TOKEN"),
        Provider::Gitea => config.gitea.token_env.as_deref().unwrap_or("GROVE_GITEA_TOKEN"),
        Provider::Linear => &config.linear.token_env,
    };
    secrets.token(variable).ok_or_else(|| {
        // The variable goes unnamed, since people paste the token itself into `token_env`.
        RefusalCode::TicketProviderNotConfigured.because(format!("there is no token for {}", label(provider))).hint(
            format!("set the variable that tickets.{provider}.token_env names (by default GROVE_{}_TOKEN) in tickets.env_file or in the daemon's environment", provider.as_str().to_uppercase()),
        )
    })
}

fn label(provider: Provider) -> &'static str {
    match provider {
        Provider::Github => "GitHub",
        Provider::Gitea => "Gitea",
        Provider::Linear => "Linear",
    }
}
