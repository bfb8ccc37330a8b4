//! Tells the receipt envelopes apart by their shape.

use crate::canonical::Value;

/// Supported envelopes sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Envelope {
    Proof12,
    ProofSix,
    Scoped,
    Agent10,
    Hash10A,
    ScopedActivation,
    Genesis,
    Hash10B,
    Hash10C,
    Hash10D,
    Hash10Wrapped,
    Meta11,
    Layered11,
    Flat11,
}

impl Envelope {
    /// The envelope, the receipt itself, and the API response that wraps it, if one does. Where several envelopes
    /// share a shape this gives the first, and its reader tells them apart.
    pub(super) fn find(root: Value<'_>) -> Option<(Self, Value<'_>, Option<Value<'_>>)> {
        let candidates = [(root, None), (root.get("receipt"), Some(root))];
        let by_shape = candidates.into_iter().find_map(|(body, wrapper)| Some((Self::by_shape(body)?, body, wrapper)));
        // A receipt whose proof was removed or mangled is still a receipt, and must fail as one.
        let is_damaged = |body: Value<'_>| {
            [body.get("metadata").get("proof"), body.get("verb"), body.get("receipt_id")].into_iter().any(Value::exists)
        };
        let damaged = || candidates.into_iter().find(|(body, _)| is_damaged(*body));
        by_shape.or_else(|| damaged().map(|(body, wrapper)| (Self::Proof12, body, wrapper)))
    }

    pub fn is_supported(self) -> bool {
        self <= Self::Hash10A
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Proof12 => "proof-1.2",
            Self::ProofSix => "proof-six",
            Self::Scoped => "scoped",
            Self::Agent10 => "agent-1.0",
            Self::Hash10A => "hash-1.0/a",
            Self::ScopedActivation => "scoped-activation",
            Self::Genesis => "genesis",
            Self::Hash10B => "hash-1.0/b",
            Self::Hash10C => "hash-1.0/c",
            Self::Hash10D | Self::Hash10Wrapped => "hash-1.0/d",
            Self::Meta11 => "meta-1.1",
            Self::Layered11 => "layered-1.1",
            Self::Flat11 => "flat-1.1",
        }
    }

    fn by_shape(body: Value<'_>) -> Option<Self> {
        let (proof, signature) = (body.get("metadata").get("proof"), body.get("signature"));
        let shapes = [
            (body.get("proofs").is_array(), Self::Scoped),
            (proof.get("hash").is_object() && body.get("receipt_type").is("genesis"), Self::Genesis),
            (proof.get("hash").is_object(), Self::Proof12),
            (signature.get("sig").text().is_some(), Self::Agent10),
            (proof.get("alg").is("ed25519-sha256"), Self::Hash10A),
            (signature.get("proof").get("alg").is("ed25519-sha256"), Self::Hash10Wrapped),
            (proof.get("alg").is("ed25519") || proof.get("alg").is("Ed25519"), Self::Meta11),
            (body.get("receipt").is_object() && signature.get("proof").is_object(), Self::Layered11),
            (body.get("proof").get("signature").text().is_some(), Self::Flat11),
        ];
        shapes.into_iter().find_map(|(fits, envelope)| fits.then_some(envelope))
    }
}
