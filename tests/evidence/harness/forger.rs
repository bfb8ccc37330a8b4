//! An operator who holds the key and rewrites a pack. The hashing here follows the documented formulas, and shares
//! no code with the ledger.

use std::{collections::HashMap, sync::LazyLock};

use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use super::{
    operator::Operator,
    pack::Pack,
    runs::{JULY, JUNE, recorder, rival, run, whole, with},
};
use crate::support::{
    Ran, Sandbox,
    records::{Source, canonical, sha256},
};

#[derive(Clone)]
pub struct Forger {
    pub pack: Pack,
    pub entries: Vec<Entry>,
    pub key: SigningKey,
    /// The key that the auditor pinned.
    pinned: String,
}

#[derive(Clone)]
pub struct Entry {
    pub header: Value,
    pub facts: Option<Value>,
    pub text: Option<String>,
}

impl Entry {
    /// The facts of a record's entry.
    pub fn record(&mut self) -> &mut Value {
        &mut self.facts.as_mut().unwrap()["entry"]["record"]
    }
}

impl Forger {
    /// Starts from an honest pack of 2026-Q3: the runs `r1` to `r5` and `failed`, two contents under `disputed`, and
    /// the receipt `c1`. The run `june` lies outside it.
    pub fn new() -> Self {
        static HONEST: LazyLock<Forger> = LazyLock::new(|| {
            let operator = Operator::holding(&[recorder().run("june", "billing", JUNE)]);
            operator.import(&["r1", "r2", "r3", "r4", "r5", "disputed"].map(run));
            operator.import(&[
                recorder().sign(rival("disputed")),
                recorder().sign(with(whole("failed"), 3, "status", json!("error"))),
                recorder().receipt("c1", "billing", JULY),
            ]);
            Forger::of(&operator, operator.pack("2026-Q3").pack)
        });
        HONEST.clone()
    }

    pub fn of(operator: &Operator, pack: Pack) -> Self {
        let texts: HashMap<_, _> = pack.lines("records/").map(|text| (sha256(text), text.to_owned())).collect();
        let mut entries: Vec<_> =
            pack.headers().into_iter().map(|header| Entry { header, facts: None, text: None }).collect();
        for line in pack.lines("ledger/facts-").map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let entry = &mut entries[line["seq"].as_u64().unwrap() as usize];
            entry.text = line["facts"]["entry"]["record"]["text"].as_str().and_then(|hash| texts.get(hash)).cloned();
            entry.facts = Some(line["facts"].clone());
        }
        let key = operator.signing_key();
        Self { pack, entries, pinned: Source(key.clone()).pem(), key }
    }

    /// The position of the first record with this id.
    pub fn seq(&self, id: &str) -> usize {
        let has_id = |facts: &Value| facts["entry"]["record"]["facts"]["id"] == id;
        self.entries.iter().position(|entry| entry.facts.as_ref().is_some_and(has_id)).unwrap()
    }

    /// Adds an entry just before the closing one, which needs no change to any history that an auditor has seen.
    pub fn append(&mut self, mut entry: Entry) -> usize {
        let seq = self.entries.len() - 1;
        entry.header["recorded_at"] = self.entries[seq].header["recorded_at"].clone();
        if entry.text.is_none() {
            entry.header["at"] = entry.header["recorded_at"].clone();
        }
        entry.header["seq"] = json!(seq);
        self.entries[seq].header["seq"] = json!(seq + 1);
        self.entries.insert(seq, entry);
        seq
    }

    /// Writes the entries as they stand, two to a shard.
    pub fn write_shards(&mut self) -> &mut Self {
        self.pack.files.retain(|name, _| !name.starts_with("ledger/") && !name.starts_with("records/"));
        for shard in self.entries.chunks(2) {
            let [first, last] = [&shard[0], &shard[shard.len() - 1]].map(|entry| entry.header["seq"].as_u64().unwrap());
            for Entry { header, facts, text } in shard {
                let facts = facts.as_ref().map(|facts| canonical(&json!({"facts": facts, "seq": header["seq"]})));
                let lines = [
                    ("ledger/headers-", Some(canonical(header))),
                    ("ledger/facts-", facts),
                    ("records/", text.clone()),
                ];
                for (prefix, line) in lines.into_iter().filter_map(|(prefix, line)| Some((prefix, line?))) {
                    let file = self.pack.files.entry(format!("{prefix}{first:09}-{last:09}.jsonl")).or_default();
                    file.extend((line + "\n").bytes());
                }
            }
        }
        self
    }

    /// Hashes the facts, headers, chain and tree afresh, and signs new checkpoints.
    pub fn rebuild(&mut self) -> &mut Self {
        for Entry { header, facts, .. } in &mut self.entries {
            if let Some(facts) = facts {
                header["facts"] = json!(sha256(format!("facts:{}", canonical(facts))));
            }
        }
        let leaves: Vec<_> = self.entries.iter().map(|entry| leaf(&canonical(&entry.header))).collect();
        self.pack.edit_json("manifest.json", |manifest| {
            let (workspace, stated) = (manifest["workspace"]["id"].as_str().unwrap(), &manifest["checkpoints"]);
            let earlier = stated.as_array().unwrap().iter().rev().skip(1).rev();
            let sizes = earlier.map(|kept| kept["size"].as_u64().unwrap() as usize).filter(|size| *size < leaves.len());
            let signed = sizes.chain([leaves.len()]).map(|size| checkpoint(workspace, &leaves[..size], &self.key));
            manifest["checkpoints"] = signed.collect::<Value>();
        });
        self.write_shards()
    }

    /// Lists the files as they stand, and signs the list.
    pub fn sign(&mut self) -> &mut Self {
        let files = &mut self.pack.files;
        files.retain(|name, _| !name.starts_with("SHA256SUMS"));
        let sums: String = files.iter().map(|(name, content)| format!("{}  {name}\n", sha256(content))).collect();
        files.insert("SHA256SUMS.sig".into(), self.key.sign(sums.as_bytes()).to_bytes().into());
        files.insert("SHA256SUMS".into(), sums.into());
        self
    }

    /// An auditor's empty machine, with the pack as `pack.zip` and the true key as `workspace.pem`.
    pub fn hand_over(&self) -> Sandbox {
        let auditor = Sandbox::new();
        auditor.write("pack.zip", self.pack.zip());
        auditor.write("workspace.pem", &self.pinned);
        auditor
    }

    pub fn verify(&self) -> Ran {
        self.hand_over().run("verify pack.zip --trust workspace.pem --json")
    }

    /// Returns the fault's message.
    #[track_caller]
    pub fn assert_invalid(&self, check: &str, place: impl AsRef<str>) -> String {
        assert_invalid(self.verify(), check, place.as_ref())
    }
}

/// Returns the fault's message.
#[track_caller]
pub fn assert_invalid(ran: Ran, check: &str, place: &str) -> String {
    let report = ran.exits(1).json();
    assert_eq!(report["verdict"], "invalid");
    let fault =
        report["faults"].as_array().unwrap().iter().find(|fault| fault["check"] == check && fault["place"] == place);
    let Some(fault) = fault else { panic!("expected the {check} check to fail at {place}: {report}") };
    fault["message"].as_str().unwrap().into()
}

pub fn leaf(header: &str) -> String {
    sha256(format!("leaf:{header}"))
}

pub fn root(leaves: &[String]) -> String {
    if let [only] = leaves {
        return only.clone();
    }
    let (left, right) = leaves.split_at(leaves.len().next_power_of_two() / 2);
    sha256(format!("node:{}{}", root(left), root(right)))
}

fn checkpoint(workspace: &str, leaves: &[String], key: &SigningKey) -> Value {
    let (size, root) = (leaves.len(), root(leaves));
    let head = leaves.iter().fold(String::new(), |head, leaf| sha256(head + leaf));
    let signature = key.sign(format!("ledger:{workspace}:{size}:{head}:{root}").as_bytes()).to_bytes();
    json!({"workspace": workspace, "size": size, "head": head, "root": root, "signature": const_hex::encode(signature)})
}
