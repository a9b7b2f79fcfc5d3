//! Covers a network with functions of three wires at most, none of which takes more than two nodes.
//!
//! This is technology mapping. A *cut* of a gate is a set of earlier wires that determine it. Cuts are
//! first chosen by area flow, which shares a wire's cost between its readers, and then by exact cost, in
//! which an XOR is nearly free beside an AND or a majority of the same wires.

use std::collections::HashMap;

use super::network::{Assembler, Gate, Network, Wire};

const MAX_CUTS: usize = 12;
/// Trying a cut visits this many wires at most. Without a bound, long chains would take quadratic time.
const MAX_WALK: usize = 64;
/// The truth tables of the three leaves.
const LEAVES: [u8; 3] = [0xaa, 0xcc, 0xf0];
/// What a node costs, and a `low` output: about every fourth one needs a refresh.
const NODE: i64 = 4;
const LOW: i64 = 1;

#[derive(Clone, Copy, Default)]
struct Cut {
    /// Sorted, then zeros.
    leaves: [Wire; 3],
    table: u8,
    /// Shared by the cuts with these leaves, if one of them is an XOR; otherwise 0.
    group: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Copy,
    Xor,
    /// One node, with all leaves in its core.
    Host,
    /// One node, with a leaf outside its core.
    Single,
    Double,
}

struct Mapper<'a> {
    network: &'a Network,
    /// The cuts of wire w are `cuts[starts[w]..starts[w + 1]]`. Wide gates have none, and stay as they are.
    starts: Vec<usize>,
    cuts: Vec<Cut>,
    chosen: Vec<Option<Cut>>,
    uses: Vec<u32>,
    /// How many hosts and XORs of each group are in the cover.
    groups: Vec<[u32; 2]>,
    /// The steps that were counted since the last decision, for wires and for cuts, to take them back.
    counted_wires: Vec<(Wire, i32)>,
    counted_cuts: Vec<(Cut, i32)>,
}

pub(super) fn cover(network: &Network) -> Network {
    let mut mapper = Mapper::new(network);
    let has_host = mapper.group();
    let mut readers = vec![0.0; network.gates.len()];
    let reads =
        network.gates.iter().flat_map(Gate::operands).chain(network.outputs.iter().map(|output| output.0));
    reads.for_each(|wire| readers[wire as usize] += 1.0);
    for _ in 0..3 {
        mapper.choose_by_flow(&readers, &has_host);
        readers
            .iter_mut()
            .zip(&mapper.uses)
            .for_each(|(old, &new)| *old = (*old + 2.0 * f64::from(new)) / 3.0);
    }
    for _ in 0..2 {
        network.wires().for_each(|wire| mapper.choose_exactly(wire));
    }
    mapper.assemble()
}

/// The triples of wires whose XOR is computed, but whose majority is no cut.
pub(super) fn sums_without_carry(network: &Network) -> Vec<[Wire; 3]> {
    let mut mapper = Mapper::new(network);
    let mut is_done = mapper.group();
    let sums = mapper.cuts.iter().filter(|cut| cut.shape() == Shape::Xor && cut.leaves().len() == 3);
    sums.filter(|cut| !std::mem::replace(&mut is_done[cut.group as usize], true))
        .map(|cut| cut.leaves)
        .collect()
}

impl Cut {
    fn of(wire: Wire) -> Self {
        Self { leaves: [wire, 0, 0], table: LEAVES[0], group: 0 }
    }

    fn leaves(&self) -> &[Wire] {
        &self.leaves[..self.leaves.iter().filter(|&&leaf| leaf != 0).count()]
    }

    /// The table over other leaves. One of its own that is not among them counts as 0.
    fn table_over(&self, leaves: &[Wire]) -> u8 {
        let columns =
            self.leaves.map(|leaf| leaves.iter().position(|&other| other == leaf).map_or(0, |at| LEAVES[at]));
        let product =
            |mask: usize| (0..3).filter(|at| mask >> at & 1 == 1).fold(!0, |all, at| all & columns[at]);
        let monomials = monomials(self.table);
        (1..8).filter(|mask| monomials >> mask & 1 == 1).fold(0, |table, mask| table ^ product(mask))
    }

    fn without_idle_leaves(self) -> Self {
        let matters = |&at: &usize| monomials(self.table) & LEAVES[at] != 0;
        let mut leaves = [0; 3];
        (0..3).filter(matters).zip(&mut leaves).for_each(|(at, leaf)| *leaf = self.leaves[at]);
        if leaves == self.leaves { self } else { Self { leaves, table: self.table_over(&leaves), group: 0 } }
    }

    fn shape(&self) -> Shape {
        let monomials = monomials(self.table);
        match (monomials >> 7, (monomials & 0b0110_1000).count_ones(), self.leaves().len()) {
            (_, _, 0 | 1) => Shape::Copy,
            (0, 0, _) => Shape::Xor,
            (0, 1, 2) | (0, 3, _) => Shape::Host,
            (0, 1, _) => Shape::Single,
            _ => Shape::Double,
        }
    }

    fn cost(&self) -> i64 {
        match self.shape() {
            Shape::Copy => 0,
            // On a tie, these lose to shapes that may come to share their node.
            Shape::Double => 2 * NODE + 1,
            Shape::Single => NODE + 1,
            _ => NODE,
        }
    }

    fn assemble(&self, leaves: [Wire; 3], assembler: &mut Assembler) -> Wire {
        let monomials = monomials(self.table);
        let has = |mask: usize| monomials >> mask & 1 == 1;
        let pick = |mask: usize| (0..3).filter(move |at| mask >> at & 1 == 1).map(move |at| leaves[at]);
        let linear = [1, 2, 4].into_iter().filter(|&mask| has(mask)).sum::<usize>();
        let products = || [3, 5, 6].into_iter().filter(|&mask| has(mask));
        let gate = if has(7) {
            // With h = ab + βa + αb, hc + γh has the products abc + γab + βac + αbc.
            let inner = usize::from(has(5)) | usize::from(has(6)) << 1;
            let helper = assembler.add(Gate::new(pick(3), pick(inner)));
            let (helper_too, linear) = if has(3) { (helper, linear ^ inner) } else { (0, linear) };
            Gate::new([helper, leaves[2]], pick(linear).chain([helper_too]))
        } else if products().count() == 2 {
            // ab + ac = a(b + c).
            let shared = products().fold(7, |all, mask| all & mask);
            let helper = assembler.add(Gate::new([], pick(7 ^ shared)));
            Gate::new(pick(shared).chain([helper]), pick(linear))
        } else {
            Gate::new(pick(products().fold(0, |all, mask| all | mask)), pick(linear))
        };
        assembler.add(gate)
    }
}

/// The Möbius transform: bit m says whether the product of the leaves in the mask m is a term.
fn monomials(table: u8) -> u8 {
    (0..3).fold(table, |table, at| table ^ (table & !LEAVES[at]) << (1 << at))
}

/// `None` if there are more than three.
fn union(first: [Wire; 3], second: &[Wire]) -> Option<[Wire; 3]> {
    let mut leaves = first;
    for &leaf in second.iter().filter(|leaf| !first.contains(leaf)) {
        *leaves.iter_mut().find(|slot| **slot == 0)? = leaf;
    }
    leaves.sort_unstable_by_key(|leaf| leaf.wrapping_sub(1));
    Some(leaves)
}

impl<'a> Mapper<'a> {
    fn new(network: &'a Network) -> Self {
        let (size, starts) = (network.gates.len(), vec![0; network.wires().start as usize + 1]);
        let (chosen, uses) = (vec![None; size], vec![0; size]);
        let mut mapper = Self {
            network,
            starts,
            cuts: Vec::new(),
            chosen,
            uses,
            groups: Vec::new(),
            counted_wires: Vec::new(),
            counted_cuts: Vec::new(),
        };
        network.wires().for_each(|wire| mapper.enumerate(wire));
        mapper
    }

    fn cuts(&self, wire: Wire) -> &[Cut] {
        &self.cuts[self.starts[wire as usize]..self.starts[wire as usize + 1]]
    }

    fn enumerate(&mut self, wire: Wire) {
        let gate = self.network.gate(wire);
        let operands = Vec::from_iter(gate.operands());
        // Leaves so far, and the cut that was taken for each operand.
        let mut partial = Vec::from_iter((operands.len() <= 3).then_some(([0; 3], [Cut::default(); 3])));
        for (at, &operand) in operands.iter().enumerate() {
            let extend = |(leaves, mut parts): ([Wire; 3], [Cut; 3])| {
                let cuts = std::iter::once(Cut::of(operand)).chain(self.cuts(operand).iter().copied());
                cuts.filter_map(move |cut| {
                    parts[at] = cut;
                    Some((union(leaves, cut.leaves())?, parts))
                })
            };
            partial = partial.into_iter().flat_map(extend).collect();
        }
        let mut found: Vec<Cut> = Vec::new();
        for (leaves, parts) in partial {
            if found.iter().all(|cut| cut.leaves != leaves) {
                let tables = parts.map(|part| part.table_over(&leaves));
                let table =
                    |wire| operands.iter().position(|&other| other == wire).map_or(0, |at| tables[at].into());
                found.push(Cut { leaves, table: gate.evaluate(table) as u8, group: 0 }.without_idle_leaves());
            }
        }
        // The gate as it stands comes first, and always stays.
        if found.len() > MAX_CUTS {
            found[1..].sort_by_key(|cut| (cut.leaves().len(), cut.cost(), cut.leaves[2]));
        }
        self.cuts.extend(found.into_iter().take(MAX_CUTS));
        self.starts.push(self.cuts.len());
    }

    /// Numbers the groups, and returns which of them could be a full adder.
    fn group(&mut self) -> Vec<bool> {
        let mut numbers = HashMap::new();
        for cut in self.cuts.iter_mut().filter(|cut| cut.shape() == Shape::Xor) {
            let next = numbers.len() as u32 + 1;
            cut.group = *numbers.entry(cut.leaves).or_insert(next);
        }
        let mut has_host = vec![false; numbers.len() + 1];
        for cut in self.cuts.iter_mut().filter(|cut| cut.shape() == Shape::Host) {
            cut.group = numbers.get(&cut.leaves).copied().unwrap_or(0);
            has_host[cut.group as usize] |= cut.leaves().len() == 3;
        }
        self.groups = vec![[0; 2]; has_host.len()];
        has_host
    }

    fn choose_by_flow(&mut self, readers: &[f64], has_host: &[bool]) {
        let mut flows = vec![0.0; readers.len()];
        for wire in self.network.wires() {
            let flow = |cut: &Cut| {
                let is_low = cut.shape() == Shape::Xor && has_host[cut.group as usize];
                let own = if is_low { LOW } else { cut.cost() };
                cut.leaves().iter().fold(own as f64, |sum, &leaf| sum + flows[leaf as usize])
            };
            let best = self.cuts(wire).iter().map(|cut| (flow(cut), *cut)).min_by(|a, b| a.0.total_cmp(&b.0));
            let as_it_is = || {
                self.network.gate(wire).operands().fold(NODE as f64, |sum, leaf| sum + flows[leaf as usize])
            };
            flows[wire as usize] =
                best.map_or_else(as_it_is, |best| best.0) / readers[wire as usize].max(1.0);
            self.chosen[wire as usize] = best.map(|best| best.1);
        }
        self.uses.fill(0);
        self.groups.fill([0; 2]);
        for &(output, _) in &self.network.outputs {
            self.commit(Cut::of(output), 1);
        }
    }

    fn choose_exactly(&mut self, wire: Wire) {
        let Some(current) = self.chosen[wire as usize] else { return };
        let is_used = self.uses[wire as usize] > 0;
        let mut best = (i64::MAX, current);
        for index in self.starts[wire as usize]..self.starts[wire as usize + 1] {
            // The new cut goes in before the old one comes out, so that what they share is not walked.
            let cut = self.cuts[index];
            let mut change = self.count(cut, 1, MAX_WALK);
            let is_whole = self.counted_wires.len() < MAX_WALK;
            if is_used {
                change += self.count(current, -1, 2 * MAX_WALK);
            }
            self.take_back();
            if is_whole && (change < best.0 || change == best.0 && cut.leaves == current.leaves) {
                best = (change, cut);
            }
        }
        if is_used {
            self.commit(best.1, 1);
            self.commit(current, -1);
        }
        self.chosen[wire as usize] = Some(best.1);
    }

    fn commit(&mut self, cut: Cut, step: i32) {
        self.count(cut, step, usize::MAX);
        self.counted_wires.clear();
        self.counted_cuts.clear();
    }

    fn take_back(&mut self) {
        for (wire, step) in self.counted_wires.drain(..) {
            self.uses[wire as usize] = self.uses[wire as usize].wrapping_add_signed(-step);
        }
        while let Some((cut, step)) = self.counted_cuts.pop() {
            self.count_own(cut, -step);
        }
    }

    /// Adds a cut to the cover (+1) or takes it out (−1), with all that only it needs, until `limit` wires
    /// have been counted. Returns the change in cost.
    fn count(&mut self, cut: Cut, step: i32, limit: usize) -> i64 {
        self.counted_cuts.push((cut, step));
        let mut change = self.count_own(cut, step);
        let mut leaves = cut.leaves().to_vec();
        while let Some(leaf) = leaves.pop().filter(|_| self.counted_wires.len() < limit) {
            self.counted_wires.push((leaf, step));
            let before = self.uses[leaf as usize];
            self.uses[leaf as usize] = before.wrapping_add_signed(step);
            if before != 0 && self.uses[leaf as usize] != 0 || leaf < self.network.wires().start {
                continue;
            }
            if let Some(cut) = self.chosen[leaf as usize] {
                self.counted_cuts.push((cut, step));
                change += self.count_own(cut, step);
                leaves.extend(cut.leaves());
            } else {
                change += NODE * i64::from(step);
                leaves.extend(self.network.gate(leaf).operands());
            }
        }
        change
    }

    fn count_own(&mut self, cut: Cut, step: i32) -> i64 {
        if cut.group == 0 {
            return cut.cost() * i64::from(step);
        }
        let cost = |[hosts, xors]: [u32; 2]| {
            NODE * i64::from(hosts) + i64::from(xors) * if hosts > 0 { LOW } else { NODE }
        };
        let group = &mut self.groups[cut.group as usize];
        let (before, kind) = (cost(*group), usize::from(cut.shape() == Shape::Xor));
        group[kind] = group[kind].wrapping_add_signed(step);
        cost(*group) - before
    }

    fn assemble(&self) -> Network {
        let mut assembler = Assembler::new(self.network.inputs);
        let mut names = Vec::from_iter(0..self.network.wires().start);
        for wire in self.network.wires() {
            names.push(match self.chosen[wire as usize] {
                _ if self.uses[wire as usize] == 0 => 0,
                Some(cut) => cut.assemble(cut.leaves.map(|leaf| names[leaf as usize]), &mut assembler),
                None => assembler.add(self.network.gate(wire).renamed(&names)),
            });
        }
        let outputs = self.network.outputs.iter().map(|&(wire, negated)| (names[wire as usize], negated));
        assembler.finish(outputs.collect(), self.network.traps.clone())
    }
}
