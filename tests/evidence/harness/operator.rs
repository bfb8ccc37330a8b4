//! A workspace that is driven through the real binary.

use std::{fs, ops::Deref, path::PathBuf};

use ed25519_dalek::{SigningKey, pkcs8::DecodePrivateKey};
use serde_json::Value;

use super::{pack::Pack, runs::recorder};
use crate::support::{Ran, Sandbox};

/// Its public key is in `workspace.pem`, and its latest pack in `pack.zip`.
pub struct Operator(pub Sandbox);

impl Operator {
    /// Trusts the recorder.
    pub fn new() -> Self {
        let operator = Self::trusting_nobody();
        operator.trust(&recorder().pem());
        operator
    }

    pub fn trusting_nobody() -> Self {
        Self::init(Sandbox::new(), "")
    }

    pub fn init(sandbox: Sandbox, options: &str) -> Self {
        sandbox.run(&format!("init --name Acme {options}")).exits(0);
        sandbox.write("workspace.pem", sandbox.run("key export").exits(0).stdout);
        Self(sandbox)
    }

    pub fn holding(records: &[Value]) -> Self {
        let operator = Self::new();
        operator.import(records);
        operator
    }

    #[track_caller]
    pub fn trust(&self, keys: &str) -> Ran {
        self.write("source.txt", keys);
        self.run("trust add source.txt").exits(0)
    }

    #[track_caller]
    pub fn trust_secret(&self, secret: &str) -> Ran {
        self.write("secret.txt", secret);
        self.run("trust add --secret-file secret.txt").exits(0)
    }

    /// Returns the counts, having compared the exit code with them.
    #[track_caller]
    pub fn import(&self, records: &[Value]) -> Value {
        self.write_lines("records.jsonl", records);
        let ran = self.run("import records.jsonl --json");
        let counts = ran.json();
        ran.exits(i32::from(counts["failed"] != 0));
        counts
    }

    /// Issues a pack that must be VALID. `terms` is the period and any options.
    #[track_caller]
    pub fn pack(&self, terms: &str) -> Issued {
        self.run(&format!("pack --out pack.zip --period {terms}")).exits(0);
        self.valid_pack("pack.zip")
    }

    #[track_caller]
    pub fn valid_pack(&self, name: &str) -> Issued {
        let report = self.run(&format!("verify {name} --trust workspace.pem --json")).exits(0).json();
        assert_eq!(report["verdict"], "valid");
        Issued { report, pack: Pack::read(&self.path(name)) }
    }

    #[track_caller]
    pub fn assert_intact(&self) {
        self.run("check").exits(0).says("The store is intact");
    }

    pub fn key_file(&self) -> PathBuf {
        fs::read_dir(self.path("data/keys")).unwrap().next().unwrap().unwrap().path()
    }

    pub fn signing_key(&self) -> SigningKey {
        SigningKey::from_pkcs8_pem(&fs::read_to_string(self.key_file()).unwrap()).unwrap()
    }

    /// Replaces the file or folder `to` with a copy of `from`.
    pub fn copy(&self, from: &str, to: &str) {
        let (from, to) = (self.path(from), self.path(to));
        if to.is_dir() {
            fs::remove_dir_all(&to).unwrap();
        }
        for entry in walkdir::WalkDir::new(&from).into_iter().map(Result::unwrap) {
            let target: PathBuf = to.iter().chain(entry.path().strip_prefix(&from).unwrap()).collect();
            match entry.file_type().is_dir() {
                true => fs::create_dir(target).unwrap(),
                false => drop(fs::copy(entry.path(), target).unwrap()),
            }
        }
    }
}

impl Deref for Operator {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

pub struct Issued {
    /// What `verify --json` printed.
    pub report: Value,
    pub pack: Pack,
}
