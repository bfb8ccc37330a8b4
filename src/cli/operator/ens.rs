//! The options of `trust add` that read a signer from ENS.

use anyhow::{Context, Result};

use super::variable;
use crate::{
    app::Workspace,
    cli::output::Out,
    keys::{SignerRecord, TrustedKey},
    remote::ens::{self, Name, Resolved},
    text::shortened,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// An ENS name whose cl.* text records are read now, and pinned with the block number
    #[arg(long, value_name = "NAME")]
    ens: Option<Name>,
    /// An Ethereum JSON-RPC endpoint that you trust [default: $TICKMARK_ETHEREUM_RPC]
    #[arg(long, value_name = "URL", requires = "ens")]
    rpc: Option<String>,
    /// Show the name's records, and trust nothing
    #[arg(long, requires = "ens")]
    pub show_only: bool,
}

impl Args {
    /// Shows the name's records, and returns its signer.
    pub fn resolve(&self, workspace: &Workspace, out: &mut Out) -> Result<Option<TrustedKey>> {
        let Some(name) = &self.ens else { return Ok(None) };
        let endpoint = self.rpc.clone().or_else(|| variable("TICKMARK_ETHEREUM_RPC"));
        let endpoint =
            endpoint.context("--ens needs an Ethereum endpoint: give --rpc, or set TICKMARK_ETHEREUM_RPC")?;
        let Resolved { block, names, signer } =
            ens::resolve(&endpoint, name).with_context(|| format!("cannot resolve {name}"))?;
        for (name, records) in &names {
            out.line(format_args!("{name} at block {block}"))?;
            records
                .iter()
                .try_for_each(|(key, text)| out.line(format_args!("  {key:<21} {}", shortened(text, 200))))?;
        }
        // The same records at a later block are not another key.
        let is_same = |key: &TrustedKey| matches!(key, TrustedKey::Signer(known) if *known == SignerRecord { block: known.block, ..signer.clone() });
        Ok(Some(
            workspace
                .trusted()?
                .list
                .keys()
                .iter()
                .find(|key| is_same(key))
                .cloned()
                .unwrap_or(TrustedKey::Signer(signer)),
        ))
    }
}
