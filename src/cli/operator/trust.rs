//! `trust`: the keys of the sources.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use chrono::NaiveDate;

use super::ens;
use crate::{
    app::{TrustRequest, Workspace},
    cli::{
        Exit,
        files::{read_keys, read_text},
        output::Out,
        progress::Progress,
    },
    digest::Digest,
    keys::{PublicKey, Secret, TrustedKey},
    text::counted,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Trust a source of records. Records that were imported earlier count too
    #[command(
        after_help = "Examples:\n  tickmark trust add recorder.pub.pem\n  tickmark trust add --secret-file hmac.txt\n  tickmark trust add --ens runtime.example.eth --rpc https://node.example.com"
    )]
    Add(AddArgs),
    /// Set the days on which a trusted key is valid, or revoke it
    #[command(
        after_help = "Examples:\n  tickmark trust limit FINGERPRINT --until 2026-12-31\n  tickmark trust limit FINGERPRINT --revoked 2026-11-03"
    )]
    Limit(LimitArgs),
    /// List the trusted keys, with their fingerprints
    #[command(after_help = "Example:\n  tickmark trust list")]
    List,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("keys").required(true).multiple(true).args(["files", "secret_file", "runback", "ens"]))]
pub struct AddArgs {
    /// PEM public keys, or cl.sig.* text records
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A file that holds the secret for records signed with HMAC
    #[arg(long, value_name = "FILE")]
    secret_file: Vec<PathBuf>,
    /// The key of Runback's hosted service, which signs for all its customers
    #[arg(long)]
    runback: bool,
    #[command(flatten)]
    ens: ens::Args,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("limit").required(true).multiple(true))]
pub struct LimitArgs {
    /// As `trust list` prints it
    #[arg(value_parser = crate::cli::verify::fingerprint)]
    fingerprint: Digest,
    /// It vouches only for records dated from this day
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = super::day, group = "limit")]
    from: Option<NaiveDate>,
    /// It vouches only for records dated up to and with this day
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = super::day, group = "limit")]
    until: Option<NaiveDate>,
    /// Someone else may have held it from this day. It vouches for nothing that arrived since. This cannot be undone
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = super::day, group = "limit")]
    revoked: Option<NaiveDate>,
}

impl LimitArgs {
    fn request(self, workspace: &Workspace) -> Result<TrustRequest> {
        TrustRequest::limiting(self.fingerprint, [self.from, self.until, self.revoked], workspace.genesis().calendar)
    }
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let request = match self {
            Self::Add(args) => {
                let signer = args.ens.resolve(workspace, out)?;
                if args.ens.show_only {
                    return Ok(Exit::Done);
                }
                let mut request = args.request()?;
                request.keys.extend(signer);
                request
            }
            Self::Limit(args) => args.request(workspace)?,
            Self::List => {
                let trust = workspace.trusted()?.list;
                trust
                    .keys()
                    .iter()
                    .try_for_each(|key| out.line(format_args!("{}  {}", key.fingerprint(), trust.describe(key))))?;
                if trust.keys().is_empty() {
                    out.note("No source is trusted yet. Add one with `tickmark trust add KEY.pem`.")?;
                }
                return Ok(Exit::Done);
            }
        };
        let trusted = Progress::during("Rechecking earlier records", |_| workspace.trust(request))?;
        trusted.added.iter().try_for_each(|key| out.line(format_args!("Trusted {}", describe(key))))?;
        trusted.known.iter().try_for_each(|key| out.line(format_args!("Already trusted {}", describe(key))))?;
        if trusted.confirmed + trusted.refuted > 0 {
            let [confirmed, refuted] =
                [trusted.confirmed, trusted.refuted].map(|count| counted(count, "earlier record"));
            out.line(format_args!("Rechecked: {confirmed} now confirmed, and {refuted} now INVALID"))?;
        }
        Ok(Exit::Done)
    }
}

impl AddArgs {
    fn request(self) -> Result<TrustRequest> {
        let mut request = TrustRequest::default();
        request.keys.extend(self.runback.then_some(TrustedKey::Key(PublicKey::RUNBACK)));
        for path in &self.files {
            request.keys.extend(read_keys(path)?);
        }
        for path in &self.secret_file {
            let secret = read_text(path)?.trim_end_matches(['\r', '\n']).to_owned();
            ensure!(!secret.is_empty(), "{} is empty; it should hold the secret", path.display());
            request.secrets.push(Secret::new(secret));
        }
        Ok(request)
    }
}

fn describe(key: &TrustedKey) -> String {
    format!("{}  {}", key.fingerprint(), key.description())
}
