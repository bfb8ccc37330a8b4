//! `trust add --ens`, against a stand-in for an Ethereum node.

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU64, Ordering},
};

use serde_json::{Value, json};
use sha3::{Digest, Keccak256};

use crate::{
    harness::JULY,
    loopback::{self, Answer},
    support::{Ran, Sandbox, records::Source},
};

const SECRET: &str = "provider-key-0123456789";
const FIRST_BLOCK: u64 = 21_000_000;

/// Names with their text records, as `name=value` lines.
#[derive(Default)]
struct Chain {
    /// Each has a resolver of its own.
    names: Vec<(&'static str, String)>,
    /// These are answered by the resolver of `example.eth`, through `resolve`.
    wildcards: Vec<(&'static str, String)>,
    /// Each replaces the answer to the next request that holds its text.
    faults: Vec<(&'static str, Answer)>,
}

impl Chain {
    fn with(name: &'static str, records: String) -> Self {
        Self { names: vec![(name, records)], ..Self::default() }
    }

    /// Returns its URL. A new block comes at each question about the latest.
    fn serve(self) -> String {
        let (chain, next_block) = (Mutex::new(self), AtomicU64::new(FIRST_BLOCK));
        let address = loopback::serve(move |asked| {
            let (mut chain, body) = (chain.lock().unwrap(), String::from_utf8(asked.body).unwrap());
            if let Some(index) = chain.faults.iter().position(|(text, _)| body.contains(text)) {
                return chain.faults.remove(index).1;
            }
            let request: Value = serde_json::from_str(&body).unwrap();
            let (call, block) = (&request["params"][0], &request["params"][1]);
            match request["method"].as_str().unwrap() {
                "eth_chainId" => result("0x1"),
                "eth_blockNumber" => result(&format!("{:#x}", next_block.fetch_add(1, Ordering::Relaxed))),
                _ if *block != format!("{:#x}", next_block.load(Ordering::Relaxed) - 1) => {
                    error(-32000, "wrong block", "")
                }
                _ => chain.call(call["to"].as_str().unwrap(), &call["data"].as_str().unwrap()[2..]),
            }
        });
        format!("{address}/v3/{SECRET}")
    }

    fn call(&self, to: &str, data: &str) -> Answer {
        let (selector, arguments) = data.split_at(8);
        let reply = match (to.trim_start_matches("0x").trim_start_matches('0'), selector) {
            ("c2e074ec69a0dfb2997ba6c7d2e1e", "0178b8bf") => {
                let is_own = self.names.iter().any(|(name, _)| namehash(name) == arguments);
                word(if is_own {
                    1
                } else {
                    2 * usize::from(!self.wildcards.is_empty() && arguments == namehash("example.eth"))
                })
            }
            ("1", "59d1d43c") => text(&self.names, arguments),
            ("2", "01ffc9a7") => word(usize::from(arguments == format!("{:0<64}", "9061b923"))),
            ("2", "9061b923") => {
                let (name, inner) = (argument(arguments, 0), argument(arguments, 1));
                assert_eq!(
                    (name.as_str(), &inner[..8]),
                    (&*const_hex::encode(b"\x03bot\x07example\x03eth\0"), "59d1d43c")
                );
                encoded(&text(&self.wildcards, &inner[8..]))
            }
            _ => return error(-32000, "execution reverted", ""),
        };
        result(&format!("0x{reply}"))
    }
}

fn text(names: &[(&str, String)], arguments: &str) -> String {
    let key = String::from_utf8(const_hex::decode(argument(arguments, 1)).unwrap()).unwrap();
    let records = names.iter().find(|(name, _)| namehash(name) == arguments[..64]).map_or("", |(_, records)| records);
    let value = records.lines().find_map(|line| line.strip_prefix(&format!("{key}="))).unwrap_or_default();
    encoded(&const_hex::encode(value))
}

/// The `bytes` argument at this position. Everything here is in hex.
fn argument(arguments: &str, position: usize) -> String {
    assert_eq!(arguments.len() % 64, 0);
    let number = |at: usize| 2 * usize::from_str_radix(&arguments[at..at + 64], 16).unwrap();
    let start = number(64 * position);
    arguments[start + 64..][..number(start)].into()
}

fn encoded(bytes: &str) -> String {
    format!("{}{}{bytes:0<width$}", word(32), word(bytes.len() / 2), width = bytes.len().next_multiple_of(64))
}

fn word(number: usize) -> String {
    format!("{number:064x}")
}

fn namehash(name: &str) -> String {
    let step = |node: Vec<u8>, label| Keccak256::digest([node, Keccak256::digest(label).to_vec()].concat()).to_vec();
    const_hex::encode(name.rsplit('.').fold(vec![0; 32], step))
}

fn result(value: &str) -> Answer {
    Answer::new(200, json!({"jsonrpc": "2.0", "id": 1, "result": value}))
}

fn error(code: i64, message: &str, data: &str) -> Answer {
    Answer::new(200, json!({"jsonrpc": "2.0", "id": 1, "error": {"code": code, "message": message, "data": data}}))
}

/// A workspace with one receipt in the name of `agent`, signed by source 3.
fn workspace(agent: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("init --name Acme").exits(0);
    sandbox.write_lines("receipt.json", &[Source::new(3).receipt("r1", agent, JULY)]);
    sandbox.run("import receipt.json").exits(0).says("1 unconfirmed");
    sandbox
}

fn trust(sandbox: &Sandbox, name: &str, url: &str) -> Ran {
    let ran = sandbox.run(&format!("trust add --ens {name} --rpc {url}"));
    assert!(!format!("{}{}", ran.stdout, ran.stderr).contains(SECRET), "{}", ran.stderr);
    ran
}

#[test]
fn records_are_shown_and_pinned_with_their_block_and_discovery_is_not_fetched() {
    let fetched = Arc::new(AtomicU64::new(0));
    let counter = fetched.clone();
    let docs = loopback::serve(move |_| Answer::new(200, counter.fetch_add(1, Ordering::Relaxed)));
    let records = format!("{}cl.endpoint.docs={docs}/\u{1b}[2J", Source::new(3).text_records("bot.example.eth"));
    let faults =
        vec![("eth_chainId", Answer::busy(0)), ("0178b8bf", Answer::new(500, "")), ("59d1d43c", Answer::new(200, ""))];
    let (sandbox, url) =
        (workspace("bot.example.eth"), Chain { faults, ..Chain::with("bot.example.eth", records) }.serve());

    let shown = trust(&sandbox, "Bot.Example.eth --show-only", &url).exits(0).says("at block 21000000").says(&docs);
    assert!(!shown.stdout.contains('\u{1b}'));
    assert_eq!(sandbox.run("trust list").stdout, "");
    trust(&sandbox, "bot.example.eth", &url).exits(0).says("cl.sig.kid").says("1 earlier record now confirmed");
    trust(&sandbox, "bot.example.eth", &url).exits(0).says("Already trusted");
    let listed =
        sandbox.run("trust list").says("receipt signer bot.example.eth, key id k1, from ENS at block 21000001");
    assert_eq!((listed.stdout.lines().count(), fetched.load(Ordering::Relaxed)), (1, 0));

    sandbox.run("pack --period 2026-Q3 --out pack.zip").exits(0);
    sandbox.write("key.pem", sandbox.run("key export").stdout);
    assert_eq!(sandbox.run("verify pack.zip --trust key.pem --json").exits(0).json()["records"]["valid"], 1);
}

#[test]
fn a_parent_s_resolver_answers_only_if_it_takes_wildcards() {
    let (sandbox, records) = (workspace("bot.example.eth"), Source::new(3).text_records("bot.example.eth"));
    let plain = Chain::with("example.eth", records.clone());
    trust(&sandbox, "bot.example.eth", &plain.serve()).exits(3).says("that of example.eth does not answer for it");
    // Without cl.receipt.signer, the signer is the name itself.
    let wildcards = vec![("bot.example.eth", records.split_once('\n').unwrap().1.into())];
    let url = Chain { wildcards, ..Chain::default() }.serve();
    trust(&sandbox, "bot.example.eth", &url)
        .exits(0)
        .says("signer bot.example.eth")
        .says("1 earlier record now confirmed");
}

#[test]
fn a_key_speaks_only_for_the_name_that_publishes_it() {
    let sandbox = workspace("bank.eth");
    let chain = |bank: u8, agent: String| Chain {
        names: vec![("bank.eth", Source::new(bank).text_records("bank.eth")), ("agent.eth", agent)],
        ..Chain::default()
    };
    let claiming = chain(4, Source::new(3).text_records("bank.eth"));
    trust(&sandbox, "agent.eth", &claiming.serve()).exits(3).says("signs as bank.eth, which does not publish its key");
    assert_eq!(sandbox.run("trust list").stdout, "");
    let delegating = chain(3, "cl.receipt.signer=bank.eth".into());
    trust(&sandbox, "agent.eth", &delegating.serve())
        .exits(0)
        .says("bank.eth at block")
        .says("1 earlier record now confirmed");
}

#[test]
fn what_cannot_be_resolved_is_named_and_nothing_is_trusted() {
    let (sandbox, good) = (workspace("a.eth"), Source::new(3).text_records("a.eth"));
    let out_of_bounds = result(&format!("0x{}{}", word(32), word(4096)));
    for (fault, cause) in [
        (("eth_chainId", result("0xaa36a7")), "serves chain 11155111"),
        (("eth_chainId", Answer::new(401, SECRET)), "401"),
        (("eth_blockNumber", error(-32005, &format!("{SECRET} is over its quota"), "")), "is over its quota"),
        (("0178b8bf", result("0x")), "registry gave an empty or malformed reply"),
        (("59d1d43c", result("0x")), "empty or malformed reply for cl.sig.pub"),
        (("59d1d43c", out_of_bounds), "empty or malformed reply for cl.sig.pub"),
        (("59d1d43c", error(3, "execution reverted", "0x556f183000")), "never fetched"),
    ] {
        let chain = Chain { faults: vec![fault], ..Chain::with("a.eth", good.clone()) };
        trust(&sandbox, "a.eth", &chain.serve()).exits(3).says(cause);
    }
    for (records, code, cause) in [
        (String::new(), 3, "has no cl.sig.pub record"),
        (good.replace("cl.sig.kid=k1", ""), 1, "has no cl.sig.kid"),
        (format!("{good}cl.sig.canonical=other"), 1, "cl.sig.canonical must be"),
    ] {
        trust(&sandbox, "a.eth", &Chain::with("a.eth", records).serve()).exits(code).says(cause);
    }
    trust(&sandbox, "a.eth", &Chain::default().serve()).exits(3).says("a.eth has no resolver");
    sandbox.run("trust add --ens a.eth").exits(3).says("give --rpc");
    sandbox.run("trust add --ens bаnk.eth").exits(3).says("ASCII letters");
    assert_eq!(sandbox.run("trust list").stdout, "");
}
