//! The Merkle tree under RFC 6962's hashing, against a second implementation and the published vectors.

use std::{collections::HashMap, fs};

use base64::{Engine, engine::general_purpose::STANDARD};
use ct_merkle::mem_backed_tree::MemoryBackedTree;
use fastrand::Rng;
use serde_json::Value;
use sha2::{Digest, Sha256};
use tickmark::ledger::tree::{
    Frontier, Hashing, NodeId, consistency_proof, inclusion_proof, verify_consistency, verify_inclusion,
};

use crate::{
    fixtures::{read_json, text},
    support::sample,
};

#[test]
fn roots_of_0_to_300_leaves_match_a_second_implementation() {
    assert_eq!(Tree::default().frontier.root(), None);
    grow_both_trees(|ours, theirs| assert_eq!(ours.root(ours.size()), theirs.root().as_bytes().to_vec()));
}

#[test]
fn inclusion_proofs_up_to_300_leaves_match_a_second_implementation() {
    grow_both_trees(|ours, theirs| {
        let (size, root) = (ours.size(), ours.root(ours.size()));
        for index in positions(size) {
            let leaf = ours.node(NodeId { level: 0, index }).unwrap();
            let proof = inclusion_proof::<Rfc6962, _>(index, size, |id| ours.node(id)).unwrap();
            assert_eq!(proof.concat(), theirs.prove_inclusion(index as usize).as_bytes(), "{index} of {size}");
            assert!(verify_inclusion::<Rfc6962>(&leaf, index, size, &proof, &root), "{index} of {size}");
            assert!(!verify_inclusion::<Rfc6962>(&leaf, index + 1, size, &proof, &root), "{index} of {size}");
        }
    });
}

#[test]
fn consistency_proofs_up_to_300_leaves_match_a_second_implementation() {
    grow_both_trees(|ours, theirs| {
        let (size, root, forged) = (ours.size(), ours.root(ours.size()), vec![0; 32]);
        for old in positions(size).into_iter().map(|index| index + 1) {
            let proof = consistency_proof::<Rfc6962, _>(old, size, |id| ours.node(id)).unwrap();
            assert_eq!(proof.concat(), theirs.prove_consistency((size - old) as usize).as_bytes(), "{old} to {size}");
            let holds = |old_root, root| verify_consistency::<Rfc6962>((old, old_root), (size, root), &proof);
            let old_root = ours.root(old);
            let held = [holds(&old_root, &root), holds(&forged, &root), holds(&old_root, &forged)];
            assert_eq!(held, [true, false, false], "{old} to {size}");
        }
    });
}

#[test]
#[ignore = "needs the public samples"]
fn the_rfc_6962_roots_are_reproduced() {
    let (vectors, mut tree) = (read_json(&sample("rfc6962/tree.json")), Tree::default());
    let decode = |name: &str| -> Vec<Hash> {
        vectors[name].as_array().unwrap().iter().map(|hex| const_hex::decode(text(hex)).unwrap()).collect()
    };
    decode("leafInputsHex").iter().for_each(|input| tree.push(input));
    // Our empty tree has no root, where the RFC's has the hash of nothing.
    assert_eq!(tree.roots, decode("rootHashesHexByTreeSize")[1..]);
    assert_eq!(tree.size(), 8);
}

#[test]
#[ignore = "needs the public samples"]
fn the_rfc_6962_inclusion_vectors_get_their_verdicts() {
    judge_vectors("rfc6962/inclusion.jsonl", |case, proof| {
        let (leaf, root) = (hash(&case["leafHash"]), hash(&case["root"]));
        // Tickmark's hashes have a fixed size by type, so the tree itself never sees another length.
        leaf.len() == 32
            && verify_inclusion::<Rfc6962>(&leaf, number(&case["leafIdx"]), number(&case["treeSize"]), proof, &root)
    });
}

#[test]
#[ignore = "needs the public samples"]
fn the_rfc_6962_consistency_vectors_get_their_verdicts() {
    judge_vectors("rfc6962/consistency.jsonl", |case, proof| {
        let (old_root, root) = (hash(&case["root1"]), hash(&case["root2"]));
        verify_consistency::<Rfc6962>((number(&case["size1"]), &old_root), (number(&case["size2"]), &root), proof)
    });
}

/// Of any length, since some vectors hold hashes of the wrong one.
type Hash = Vec<u8>;

struct Rfc6962;

impl Hashing for Rfc6962 {
    type Hash = Hash;

    fn node(left: &Hash, right: &Hash) -> Hash {
        Sha256::new().chain_update([1]).chain_update(left).chain_update(right).finalize().to_vec()
    }
}

/// Keeps what a store would: the leaves, and the nodes that appending reports.
#[derive(Default)]
struct Tree {
    frontier: Frontier<Rfc6962>,
    nodes: HashMap<NodeId, Hash>,
    roots: Vec<Hash>,
}

impl Tree {
    fn push(&mut self, input: &[u8]) {
        let leaf = Sha256::new().chain_update([0]).chain_update(input).finalize().to_vec();
        self.nodes.insert(NodeId { level: 0, index: self.size() }, leaf.clone());
        self.frontier = Frontier::restore(self.size(), self.frontier.peaks().to_vec()).unwrap();
        self.frontier.push(leaf, |id, hash| drop(self.nodes.insert(id, hash.clone())));
        self.roots.push(self.frontier.root().unwrap());
    }

    fn size(&self) -> u64 {
        self.frontier.size()
    }

    fn root(&self, size: u64) -> Hash {
        self.roots[size as usize - 1].clone()
    }

    fn node(&self, id: NodeId) -> Result<Hash, NodeId> {
        self.nodes.get(&id).cloned().ok_or(id)
    }
}

fn grow_both_trees(compare: impl Fn(&Tree, &MemoryBackedTree<Sha256, String>)) {
    let (mut ours, mut theirs) = (Tree::default(), MemoryBackedTree::new());
    for input in (0..300).map(|number| format!("entry {number}")) {
        ours.push(input.as_bytes());
        theirs.push(input);
        compare(&ours, &theirs);
    }
}

/// Every leaf of a small tree. Of a larger one the ends, both sides of the first split, and a few more.
fn positions(size: u64) -> Vec<u64> {
    if size <= 65 {
        return (0..size).collect();
    }
    let (mut rng, split) = (Rng::with_seed(size), size.next_power_of_two() / 2);
    [0, split - 1, split, size - 2, size - 1].into_iter().chain((0..5).map(|_| rng.u64(..size))).collect()
}

fn judge_vectors(file: &str, accepts: impl Fn(&Value, &[Hash]) -> bool) {
    let lines = fs::read_to_string(sample(file)).unwrap();
    for case in lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let proof: Vec<_> = case["proof"].as_array().into_iter().flatten().map(hash).collect();
        assert_eq!(!accepts(&case, &proof), case["wantErr"], "{}", case["file"]);
    }
    assert_eq!(lines.lines().count(), 98);
}

fn hash(value: &Value) -> Hash {
    STANDARD.decode(value.as_str().unwrap_or_default()).unwrap()
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}
