//! A Merkle tree of RFC 6962's shape, generic over how two nodes are hashed.

use std::ops::Range;

pub trait Hashing {
    type Hash: Clone + PartialEq;

    fn node(left: &Self::Hash, right: &Self::Hash) -> Self::Hash;
}

/// A full subtree: the one over `2^level` leaves that is `index`-th from the left.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId {
    pub level: u32,
    pub index: u64,
}

impl NodeId {
    pub fn leaves(self) -> Range<u64> {
        self.index << self.level..(self.index + 1) << self.level
    }
}

/// The roots of the full subtrees that make up a tree, largest first. It is all that appending needs.
pub struct Frontier<H: Hashing> {
    size: u64,
    peaks: Vec<H::Hash>,
}

impl<H: Hashing> Frontier<H> {
    /// `None` unless there is one peak for each set bit of `size`.
    pub fn restore(size: u64, peaks: Vec<H::Hash>) -> Option<Self> {
        (peaks.len() == size.count_ones() as usize).then_some(Self { size, peaks })
    }

    /// Appends a leaf, and reports each inner node that it completes.
    pub fn push(&mut self, leaf: H::Hash, mut completed: impl FnMut(NodeId, &H::Hash)) {
        let mut hash = leaf;
        for level in 1..=self.size.trailing_ones() {
            hash = H::node(&self.peaks.pop().expect("each set bit has a peak"), &hash);
            completed(NodeId { level, index: self.size >> level }, &hash);
        }
        self.peaks.push(hash);
        self.size += 1;
    }

    /// `None` for the empty tree.
    pub fn root(&self) -> Option<H::Hash> {
        fold_peaks::<H>(self.peaks.iter().cloned())
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn peaks(&self) -> &[H::Hash] {
        &self.peaks
    }
}

impl<H: Hashing> Default for Frontier<H> {
    fn default() -> Self {
        Self { size: 0, peaks: Vec::new() }
    }
}

/// The siblings from leaf `index` up to the root of the tree of `size` leaves. `node` looks up full subtrees.
pub fn inclusion_proof<H: Hashing, E>(
    index: u64,
    size: u64,
    mut node: impl FnMut(NodeId) -> Result<H::Hash, E>,
) -> Result<Vec<H::Hash>, E> {
    let (_, siblings) = descend(size, index, |range| range.end - range.start == 1);
    siblings.into_iter().map(|sibling| subtree::<H, E>(sibling, &mut node)).collect()
}

pub fn verify_inclusion<H: Hashing>(leaf: &H::Hash, index: u64, size: u64, proof: &[H::Hash], root: &H::Hash) -> bool {
    if index >= size {
        return false;
    }
    let sides: Vec<bool> = sibling_sides(index, size).collect();
    let step = |hash, (sibling, is_right): (_, &bool)| {
        if *is_right { H::node(&hash, sibling) } else { H::node(sibling, &hash) }
    };
    proof.len() == sides.len() && proof.iter().zip(&sides).fold(leaf.clone(), step) == *root
}

/// For each step of an inclusion proof, whether the sibling is on the right.
pub fn sibling_sides(index: u64, size: u64) -> impl Iterator<Item = bool> {
    let (_, siblings) = descend(size, index, |range| range.end - range.start == 1);
    siblings.into_iter().map(move |sibling| sibling.start > index)
}

/// Shows that the tree of `old` leaves, at least one, is the start of the tree of `size` (RFC 6962, 2.1.2).
pub fn consistency_proof<H: Hashing, E>(
    old: u64,
    size: u64,
    mut node: impl FnMut(NodeId) -> Result<H::Hash, E>,
) -> Result<Vec<H::Hash>, E> {
    let (shared, siblings) = descend(size, old - 1, |range| range.end == old);
    // A verifier already has the shared subtree if it is the whole old tree.
    let ranges = (shared.start > 0).then_some(shared).into_iter().chain(siblings);
    ranges.map(|range| subtree::<H, E>(range, &mut node)).collect()
}

pub fn verify_consistency<H: Hashing>(old: (u64, &H::Hash), new: (u64, &H::Hash), proof: &[H::Hash]) -> bool {
    let ((old_size, old_root), (size, root)) = (old, new);
    if old_size == 0 || old_size > size {
        return false;
    }
    let (shared, siblings) = descend(size, old_size - 1, |range| range.end == old_size);
    let Some((first, proof)) = (if shared.start > 0 { proof.split_first() } else { Some((old_root, proof)) }) else {
        return false;
    };
    let step = |(old, new), (sibling, range): (_, &Range<u64>)| match range.start >= old_size {
        true => (old, H::node(&new, sibling)),
        false => (H::node(sibling, &old), H::node(sibling, &new)),
    };
    let (old, new) = proof.iter().zip(&siblings).fold((first.clone(), first.clone()), step);
    proof.len() == siblings.len() && old == *old_root && new == *root
}

/// Walks from the root towards leaf `index` until `stop`. Returns where it stopped, and the siblings passed, lowest first.
fn descend(size: u64, index: u64, stop: impl Fn(&Range<u64>) -> bool) -> (Range<u64>, Vec<Range<u64>>) {
    let (mut range, mut siblings) = (0..size, Vec::new());
    while !stop(&range) {
        let middle = range.start + (1 << (range.end - range.start - 1).ilog2());
        let (left, right) = (range.start..middle, middle..range.end);
        let (next, sibling) = if index < middle { (left, right) } else { (right, left) };
        siblings.push(sibling);
        range = next;
    }
    siblings.reverse();
    (range, siblings)
}

fn subtree<H: Hashing, E>(
    mut range: Range<u64>,
    node: &mut impl FnMut(NodeId) -> Result<H::Hash, E>,
) -> Result<H::Hash, E> {
    let mut peaks = Vec::new();
    while !range.is_empty() {
        let level = (range.end - range.start).ilog2();
        peaks.push(node(NodeId { level, index: range.start >> level })?);
        range.start += 1 << level;
    }
    Ok(fold_peaks::<H>(peaks.into_iter()).expect("no subtree is empty"))
}

fn fold_peaks<H: Hashing>(peaks: impl DoubleEndedIterator<Item = H::Hash>) -> Option<H::Hash> {
    peaks.rev().reduce(|right, left| H::node(&left, &right))
}
