//! `key`: the workspace's own key.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::{
    app::{Pending, Workspace},
    cli::{
        Exit,
        files::{check_new, read_text},
        output::Out,
    },
    keys::{PublicKey, SigningKey},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the public key as PEM, to give to auditors by another channel than the pack
    #[command(after_help = "Example:\n  tickmark key export > workspace.pub.pem")]
    Export,
    /// Print the key's fingerprint, which an auditor can use in its place
    #[command(after_help = "Example:\n  tickmark key fingerprint")]
    Fingerprint,
    /// Write a one-page PDF of every fingerprint that an auditor needs
    #[command(after_help = "Example:\n  tickmark key sheet --out trust-sheet.pdf")]
    Sheet {
        /// A new .pdf file
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Change to a new key. Auditors who trust the old one need do nothing
    #[command(after_help = "Example:\n  tickmark key rotate")]
    Rotate {
        /// A private key in PKCS#8 PEM form [default: a new one, kept in the data folder]
        #[arg(long, value_name = "FILE")]
        to: Option<PathBuf>,
    },
}

impl Command {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        match self {
            Self::Export => out.raw(&workspace.public_key()?.pem())?,
            Self::Fingerprint => out.line(workspace.public_key()?.fingerprint())?,
            Self::Sheet { out: path } => {
                check_new(&path, "pdf")?;
                Pending::write_private(&path, &workspace.trust_sheet()?)?;
                out.line(format_args!("Wrote {}", path.display()))?;
            }
            Self::Rotate { to } => {
                let read = |path: PathBuf| {
                    SigningKey::from_pem(&read_text(&path)?).with_context(|| path.display().to_string())
                };
                let key = to.map(read).transpose()?;
                let (old, new) = workspace.rotate_key(key)?;
                out.line("Rotated the workspace's key")?;
                out.field("retired", old.fingerprint())?;
                out.field("fingerprint", new.fingerprint())?;
                show_key_place(workspace, new, out)?;
            }
        }
        Ok(Exit::Done)
    }
}

pub fn show_key_place(workspace: &Workspace, key: PublicKey, out: &mut Out) -> Result<()> {
    Ok(match workspace.key_file(key) {
        Some(path) => out.field("signing key", format_args!("{}; back it up", path.display())),
        None => out.field("signing key", "every command needs it in AUDIT_ED25519_PRIVATE_KEY"),
    }?)
}
