//! The CLAS receipts that the demo's payments leave: the agent signs the execution, and a rail the settlement.

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Map, Value, json};

use super::runs::Payment;
use crate::{
    canonical,
    digest::Digest,
    keys::{CLAS_CANONICALIZATION, SignerRecord, SigningKey, TrustedKey},
    record::clas::{EXECUTION, SETTLEMENT},
};

pub struct Signers {
    agent: Signer,
    rail: Signer,
}

struct Signer {
    name: &'static str,
    key: SigningKey,
}

impl Signers {
    pub fn new() -> Self {
        let signer = |name| Signer { name, key: SigningKey::generate() };
        Self { agent: signer("payments.example.eth"), rail: signer("rail.example.eth") }
    }

    pub fn trusted(&self) -> Vec<TrustedKey> {
        let record = |Signer { name, key }: &Signer| SignerRecord {
            block: None,
            key: key.public(),
            kid: KID.into(),
            canonicalization: CLAS_CANONICALIZATION.into(),
            name: Some(name.to_string()),
        };
        [&self.agent, &self.rail].map(record).map(TrustedKey::Signer).into()
    }

    pub fn text_records(&self) -> String {
        let records = |Signer { name, key }: &Signer| {
            let key = STANDARD.encode(key.public().0);
            format!(
                "cl.receipt.signer={name}\ncl.sig.pub=ed25519:{key}\ncl.sig.kid={KID}\ncl.sig.canonical={CLAS_CANONICALIZATION}\n"
            )
        };
        [&self.agent, &self.rail].map(records).join("\n")
    }

    pub fn receipt(&self, Payment { reference, amount, at }: &Payment) -> Value {
        let hash = |text: String| format!("sha256:{}", Digest::of(text));
        let mut receipt = json!({
            "clas": "1.0",
            "schema": "clas.execution.receipt.v1",
            "receipt_id": format!("pay-{reference}-{amount}"),
            "verb": "approve",
            "agent": {"ens": self.agent.name, "kid": KID, "public_key_source": "ens_txt"},
            "action": {"input_hash": hash(format!("{reference}:{amount}")), "output_hash": hash("paid".into()), "started_at": at, "completed_at": at},
            "settlement": {"rail": "x402", "status": "settled", "payment_ref": reference},
        });
        receipt["proofs"] = json!([
            self.agent.prove(&receipt, "execution", &EXECUTION),
            self.rail.prove(&receipt, "settlement", &SETTLEMENT)
        ]);
        receipt
    }
}

impl Signer {
    fn prove(&self, receipt: &Value, kind: &str, covers: &[&str]) -> Value {
        let payload: Map<_, _> = covers.iter().map(|name| (name.to_string(), receipt[name].clone())).collect();
        let signature = STANDARD.encode(self.key.sign(canonical::to_string(&payload).as_bytes()).0);
        json!({
            "type": kind,
            "covers": covers,
            "signer": self.name,
            "canonicalization": CLAS_CANONICALIZATION,
            "signature": {"alg": "Ed25519", "kid": KID, "value": signature},
        })
    }
}

const KID: &str = "2026-1";
