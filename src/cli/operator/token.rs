//! `token create`, `token list` and `token revoke`.

use anyhow::{Result, bail};

use crate::{
    app::Workspace,
    cli::{Exit, output::Out},
    ledger::TokenScope,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a new API token. With no options it can submit records and events, and nothing else
    #[command(
        after_help = "Examples:\n  tickmark token create claims-agent\n  tickmark token create archive --scope export,ledger --days 30"
    )]
    Create {
        /// What uses it
        name: String,
        /// What it may do: submit, registers, ledger or export
        #[arg(long, value_delimiter = ',', default_value = "submit")]
        scope: Vec<TokenScope>,
        /// How long it works
        #[arg(long, default_value_t = 365)]
        days: u32,
    },
    /// List the tokens, with their ids, expiry and scopes
    #[command(after_help = "Example:\n  tickmark token list")]
    List,
    /// End a token at once
    #[command(after_help = "Example:\n  tickmark token revoke claims-agent")]
    Revoke {
        /// Its name, or its id from `token list`
        token: String,
    },
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        match self {
            Self::Create { name, scope, days } => {
                out.line(workspace.create_api_token(&name, &scope, days)?.reveal())?
            }
            Self::List => {
                for token in workspace.api_tokens()? {
                    let (expires, scopes) = (token.expires.brief(), TokenScope::list(&token.scopes));
                    out.line(format_args!(
                        "{:.ID_DIGITS$}  until {expires}  {}: {scopes}",
                        token.id.to_string(),
                        token.name
                    ))?;
                }
            }
            Self::Revoke { token: wanted } => {
                let mut tokens = workspace.api_tokens()?;
                tokens.retain(|token| token.name == wanted || token.id.to_string()[..ID_DIGITS] == wanted);
                match &tokens[..] {
                    [token] => {
                        workspace.revoke_api_token(token.id)?;
                        out.line(format_args!("Revoked {}", token.name))?;
                    }
                    // What was given may be the secret itself, so it is not repeated.
                    [] => bail!("no token has that name or id; `tickmark token list` shows them"),
                    _ => bail!("several tokens have that name; give an id from `tickmark token list`"),
                }
            }
        }
        Ok(Exit::Done)
    }
}

const ID_DIGITS: usize = 12;
