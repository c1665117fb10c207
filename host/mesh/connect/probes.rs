//! Points just inside the corners of open faces, in a k-d tree of their places and normals.

use bytemuck::{Pod, Zeroable};
use eider_core::math::{Vector, add};

use crate::mesh::points::Bounds;
use crate::mesh::together::ordered;

const PROBES_PER_LEAF: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Probe {
    pub corner: Vector,
    /// The corner's number in the whole mesh.
    pub node: u64,
    /// From the corner, a little way towards the face's centre.
    pub offset: [f32; 3],
    pub normal: [f32; 3],
    pub is_untagged: u64,
}

impl Probe {
    pub fn position(&self) -> Vector {
        add(self.corner, self.offset.map(f64::from))
    }

    pub fn normal(&self) -> Vector {
        self.normal.map(f64::from)
    }
}

/// The bounds of the probes in a branch of the tree.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub positions: Bounds,
    pub normals: Bounds,
}

/// Branch `n` has half of its probes in `2n + 1`, and the rest in `2n + 2`.
pub(super) struct ProbeTree {
    probes: Vec<Probe>,
    branches: Vec<Option<Branch>>,
    /// Each probe's node and place, in ascending order.
    by_node: Vec<(u64, usize)>,
}

impl ProbeTree {
    pub fn new(mut probes: Vec<Probe>) -> Self {
        let leaves = probes.len().div_ceil(PROBES_PER_LEAF).next_power_of_two();
        let mut branches = vec![None; 2 * leaves];
        if !probes.is_empty() {
            split(&mut probes, 0, &mut branches);
        }
        let mut by_node: Vec<_> = probes.iter().map(|probe| probe.node).zip(0..).collect();
        by_node.sort_unstable();
        Self {
            probes,
            branches,
            by_node,
        }
    }

    pub fn at_node(&self, node: u64) -> impl ExactSizeIterator<Item = &Probe> {
        let [start, end] =
            [node, node + 1].map(|node| self.by_node.partition_point(|entry| entry.0 < node));
        self.by_node[start..end]
            .iter()
            .map(|&(_, place)| &self.probes[place])
    }

    /// Whether `accepts` holds for a probe in the branches that `may_hold` one. It stops at the first.
    pub fn any(
        &self,
        may_hold: impl Fn(&Branch) -> bool,
        mut accepts: impl FnMut(&Probe) -> bool,
    ) -> bool {
        self.search(&self.probes, 0, &may_hold, &mut accepts)
    }

    fn search(
        &self,
        probes: &[Probe],
        number: usize,
        may_hold: &impl Fn(&Branch) -> bool,
        accepts: &mut impl FnMut(&Probe) -> bool,
    ) -> bool {
        if !self.branches[number].as_ref().is_some_and(may_hold) {
            return false;
        }
        if probes.len() <= PROBES_PER_LEAF {
            return probes.iter().any(accepts);
        }
        let (first, second) = probes.split_at(probes.len() / 2);
        self.search(first, 2 * number + 1, may_hold, accepts)
            || self.search(second, 2 * number + 2, may_hold, accepts)
    }
}

fn split(probes: &mut [Probe], number: usize, branches: &mut [Option<Branch>]) {
    let branch = Branch {
        positions: Bounds::new(probes.iter().map(Probe::position)),
        normals: Bounds::new(probes.iter().map(Probe::normal)),
    };
    branches[number] = Some(branch);
    if probes.len() <= PROBES_PER_LEAF {
        return;
    }
    // Faces that look different ways are parted first, as a search wants only those opposite its own.
    let (axis, spread) = widest(&branch.normals);
    let (middle, along) = (probes.len() / 2, widest(&branch.positions).0);
    let key = |probe: &Probe| {
        let is_forward =
            spread > 1.0 && probe.normal()[axis] > branch.normals.lower[axis] + 0.5 * spread;
        (is_forward, ordered(probe.position()[along]))
    };
    probes.select_nth_unstable_by_key(middle, key);
    let (first, second) = probes.split_at_mut(middle);
    split(first, 2 * number + 1, branches);
    split(second, 2 * number + 2, branches);
}

fn widest(bounds: &Bounds) -> (usize, f64) {
    let widths = (0..3).map(|axis| (axis, bounds.upper[axis] - bounds.lower[axis]));
    widths.fold(
        (0, 0.0),
        |most, next| if next.1 > most.1 { next } else { most },
    )
}
