//! Reads a CLAS signer's ENS text records, all at one block, from an Ethereum node that the admin trusts.

mod abi;
mod name;
mod rpc;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
pub use name::Name;
use rpc::{Call, Node};

use crate::keys::{SignerRecord, TrustedKey, parse_trust_file};

pub struct Resolved {
    pub block: u64,
    /// The name that was asked for, and then the one that it delegates to, if any.
    pub names: Vec<(Name, Records)>,
    pub signer: SignerRecord,
}

/// Those that are set.
pub type Records = BTreeMap<&'static str, String>;

pub fn resolve(endpoint: &str, name: &Name) -> Result<Resolved> {
    let node = Node::at_latest_block(endpoint)?;
    let mut names = vec![(name.clone(), records(&node, name)?)];
    // Any name can claim to sign as any other. So the key is taken only from the name that it would speak for.
    if let Some(signer) = delegate(name, &names[0].1)? {
        let published = records(&node, &signer)?;
        ensure!(delegate(&signer, &published)?.is_none(), "{name} delegates to {signer}, which delegates again");
        let is_same = |key: &&str| names[0].1.get(key).is_none_or(|own| published.get(key) == Some(own));
        ensure!(
            [PUB, KID].iter().all(is_same),
            "{name} says that it signs as {signer}, which does not publish its key"
        );
        names.push((signer, published));
    }

    let (owner, mut published) = names[names.len() - 1].clone();
    ensure!(published.contains_key(PUB), "{owner} has no {PUB} record at block {}", node.block);
    published.retain(|key, _| !DISCOVERY.contains(key));
    published.entry(SIGNER).or_insert_with(|| owner.to_string());
    match parse_trust_file(&serde_json::to_string(&published)?)
        .with_context(|| format!("the records of {owner}"))?
        .pop()
    {
        Some(TrustedKey::Signer(signer)) => {
            Ok(Resolved { block: node.block, names, signer: SignerRecord { block: Some(node.block), ..signer } })
        }
        _ => bail!("the records of {owner} name no signer"),
    }
}

/// The other name that this one's receipts are signed as.
fn delegate(name: &Name, records: &Records) -> Result<Option<Name>> {
    let signer = records.get(SIGNER).map(|signer| signer.parse()).transpose();
    Ok(signer.with_context(|| format!("the {SIGNER} record of {name}"))?.filter(|signer| signer != name))
}

fn records(node: &Node, name: &Name) -> Result<Records> {
    let (resolver, takes_wildcards) = resolver(node, name)?;
    let mut records = Records::new();
    for key in [PUB, KID, "cl.sig.canonical", SIGNER].into_iter().chain(DISCOVERY) {
        let query = abi::call(TEXT, &[name.hash()], &[key.as_bytes()]);
        let call = if takes_wildcards { abi::call(RESOLVE, &[], &[&name.dns_encoded(), &query]) } else { query };
        let text = match node.call(&resolver, &call)? {
            Call::Returned(reply) if takes_wildcards => abi::bytes(&reply).and_then(abi::bytes).map(Vec::from),
            Call::Returned(reply) => abi::bytes(&reply).map(Vec::from),
            Call::Reverted(_) if DISCOVERY.contains(&key) => continue,
            Call::Reverted(data) if data.starts_with(&OFFCHAIN_LOOKUP) => {
                bail!("{name} is unresolved: its records are off the chain, at an address that is never fetched")
            }
            Call::Reverted(_) => bail!("the resolver of {name} refused to give {key}"),
        };
        let text = text.and_then(|text| String::from_utf8(text).ok());
        let text =
            text.with_context(|| format!("the resolver of {name} gave an empty or malformed reply for {key}"))?;
        records.extend((!text.is_empty()).then_some((key, text)));
    }
    Ok(records)
}

/// The nearest resolver, and whether it is asked through ENSIP-10's `resolve`.
fn resolver(node: &Node, name: &Name) -> Result<([u8; 20], bool)> {
    for holder in name.and_parents() {
        let address = match node.call(&REGISTRY, &abi::call(RESOLVER, &[holder.hash()], &[]))? {
            Call::Returned(reply) => abi::address(&reply),
            Call::Reverted(_) => None,
        };
        let address = address.context("the ENS registry gave an empty or malformed reply")?;
        if address == [0; 20] {
            continue;
        }
        let supports = node.call(&address, &abi::call(SUPPORTS_INTERFACE, &[abi::padded(RESOLVE)], &[]))?;
        let takes_wildcards = matches!(supports, Call::Returned(reply) if reply == abi::word(1));
        ensure!(
            takes_wildcards || holder == *name,
            "{name} has no resolver, and that of {holder} does not answer for it"
        );
        return Ok((address, takes_wildcards));
    }
    bail!("{name} has no resolver at block {}; it may not be registered", node.block)
}

const PUB: &str = "cl.sig.pub";
const KID: &str = "cl.sig.kid";
const SIGNER: &str = "cl.receipt.signer";
/// They hold URLs, which are shown and never fetched.
const DISCOVERY: [&str; 5] =
    ["cl.endpoint.runtime", "cl.endpoint.verify", "cl.endpoint.mcp", "cl.endpoint.docs", "cl.endpoint.registry"];

const REGISTRY: [u8; 20] = match const_hex::const_decode_to_array(b"00000000000C2E074eC69A0dFb2997BA6C7d2e1e") {
    Ok(address) => address,
    Err(_) => panic!("the registry's address is not hex"),
};
/// `resolver(bytes32)`
const RESOLVER: [u8; 4] = 0x0178b8bf_u32.to_be_bytes();
/// `text(bytes32,string)`
const TEXT: [u8; 4] = 0x59d1d43c_u32.to_be_bytes();
/// `supportsInterface(bytes4)`
const SUPPORTS_INTERFACE: [u8; 4] = 0x01ffc9a7_u32.to_be_bytes();
/// `resolve(bytes,bytes)`, which is also the id of its interface.
const RESOLVE: [u8; 4] = 0x9061b923_u32.to_be_bytes();
/// The error of EIP-3668, which asks the client to fetch a URL.
const OFFCHAIN_LOOKUP: [u8; 4] = 0x556f1830_u32.to_be_bytes();
