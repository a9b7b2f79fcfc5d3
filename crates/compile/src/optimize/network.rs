//! The optimiser's view of a circuit: gates as polynomials over GF(2).
//!
//! Bit 1 of a sum of bits is the XOR of all their products in pairs. So a node's `high` is
//!
//! (XOR of x·y over the pairs of its *core*) XOR (XOR of its *tail*) XOR a constant,
//!
//! where the core has the terms of odd weight, and the tail those whose weight has bit 1 set. Negating a
//! wire only changes its readers' tails, so every wire is taken to be 0 when all inputs are, and
//! constants remain at the outputs alone. A `low` output is a gate whose tail is another's core.

use std::collections::HashMap;
use std::rc::Rc;

use glovebox_circuit::{Bit, Circuit, Source};

/// A gate's index. Wire 0 is the constant 0, and the inputs follow it.
pub(super) type Wire = u32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Gate {
    /// Sorted, and never a single wire.
    pub(super) core: Vec<Wire>,
    /// Sorted.
    pub(super) tail: Vec<Wire>,
    /// The gate of whose node this one is the `low` output, and so costs nothing.
    pub(super) host: Option<Wire>,
}

/// Gates, each after the wires that it reads.
#[derive(Clone, PartialEq)]
pub(super) struct Network {
    pub(super) inputs: usize,
    pub(super) gates: Vec<Gate>,
    /// Each result's wire, and whether it is negated.
    pub(super) outputs: Vec<(Wire, bool)>,
    /// The messages of the last results. Building drops a trap that cannot fire, so two equal circuits may
    /// differ in these.
    pub(super) traps: Rc<[String]>,
}

/// Whether gates stand as early or as late as they can. A gate is only ever rewritten in terms of those
/// before it, so each order opens other rewrites.
#[derive(Clone, Copy)]
pub(super) enum Order {
    Early,
    Late,
}

/// Makes a network in which no gate is trivial or made twice.
pub(super) struct Assembler {
    inputs: usize,
    known: HashMap<Gate, Wire>,
}

/// Sorts wires, and cancels them in pairs.
pub(super) fn xor_of(wires: impl IntoIterator<Item = Wire>) -> Vec<Wire> {
    let mut wires = Vec::from_iter(wires.into_iter().filter(|&wire| wire != 0));
    wires.sort_unstable();
    let mut kept = 0;
    for index in 0..wires.len() {
        if kept > 0 && wires[kept - 1] == wires[index] {
            kept -= 1;
        } else {
            wires[kept] = wires[index];
            kept += 1;
        }
    }
    wires.truncate(kept);
    wires
}

impl Gate {
    /// From wires in any order, with repeats and zeros.
    pub(super) fn new(core: impl IntoIterator<Item = Wire>, tail: impl IntoIterator<Item = Wire>) -> Self {
        let mut core = Vec::from_iter(core);
        core.sort_unstable();
        // Twice in the core is once in the tail.
        let doubled = core.chunk_by(|a, b| a == b).filter(|run| run.len() & 2 != 0).map(|run| run[0]);
        let tail = xor_of(tail.into_iter().chain(doubled));
        let mut core = xor_of(core);
        if core.len() == 1 {
            core.clear();
        }
        Self { core, tail, host: None }
    }

    /// The wires of even weight.
    pub(super) fn extras(&self) -> impl Iterator<Item = Wire> + '_ {
        self.tail.iter().copied().filter(|wire| !self.core.contains(wire))
    }

    /// Each wire that the gate reads, once.
    pub(super) fn operands(&self) -> impl Iterator<Item = Wire> + '_ {
        self.core.iter().copied().chain(self.extras())
    }

    pub(super) fn reads(&self, wire: Wire) -> bool {
        self.core.contains(&wire) || self.tail.binary_search(&wire).is_ok()
    }

    /// Whether it is a copy of one wire, or zero.
    pub(super) fn is_trivial(&self) -> bool {
        self.core.is_empty() && self.tail.len() < 2
    }

    /// The gate's truth table, from those of its operands.
    pub(super) fn evaluate(&self, table: impl Fn(Wire) -> u128) -> u128 {
        let add = |(low, high): (u128, u128), &wire: &Wire| (low ^ table(wire), high ^ low & table(wire));
        self.tail.iter().fold(self.core.iter().fold((0, 0), add).1, |all, &wire| all ^ table(wire))
    }

    pub(super) fn renamed(&self, names: &[Wire]) -> Self {
        let name = |&wire: &Wire| names[wire as usize];
        Self::new(self.core.iter().map(name), self.tail.iter().map(name))
    }
}

impl Assembler {
    pub(super) fn new(inputs: usize) -> Self {
        Self { inputs, known: HashMap::new() }
    }

    pub(super) fn add(&mut self, gate: Gate) -> Wire {
        if gate.is_trivial() {
            return gate.tail.first().copied().unwrap_or(0);
        }
        let next = (1 + self.inputs + self.known.len()) as Wire;
        *self.known.entry(gate).or_insert(next)
    }

    pub(super) fn finish(self, outputs: Vec<(Wire, bool)>, traps: Rc<[String]>) -> Network {
        let mut gates = vec![Gate::default(); 1 + self.inputs + self.known.len()];
        self.known.into_iter().for_each(|(gate, wire)| gates[wire as usize] = gate);
        Network { inputs: self.inputs, gates, outputs, traps }
    }
}

impl Network {
    pub(super) fn lift(circuit: &Circuit) -> Self {
        let mut assembler = Assembler::new(circuit.input_bits());
        // The wires and negations of each node's `low` and `high`.
        let mut nodes: Vec<[(Wire, bool); 2]> = Vec::with_capacity(circuit.bootstraps());
        let find = |bit: Bit, nodes: &[[(Wire, bool); 2]]| {
            let (wire, negated) = match bit.source() {
                Source::Zero => (0, false),
                Source::Input(index) => (index as Wire + 1, false),
                Source::Low(node) => nodes[node][0],
                Source::High(node) => nodes[node][1],
            };
            (wire, negated ^ bit.is_negated())
        };
        let mut has_low = vec![false; circuit.bootstraps()];
        let terms = circuit.nodes().iter().flat_map(|node| node.terms()).map(|term| term.bit);
        for bit in terms.chain(circuit.results().iter().copied()) {
            if let Source::Low(node) = bit.source() {
                has_low[node] = true;
            }
        }
        for (node, has_low) in circuit.nodes().iter().zip(has_low) {
            let (mut constant, mut core, mut tail) = (i32::from(node.constant()), Vec::new(), Vec::new());
            for term in node.terms() {
                let ((wire, negated), mut weight) = (find(term.bit, &nodes), i32::from(term.weight));
                if negated {
                    (constant, weight) = (constant + weight, -weight);
                }
                core.extend((weight & 1 != 0).then_some(wire));
                tail.extend((weight & 2 != 0).then_some(wire));
            }
            // Adding 1 flips `high` wherever `low` was set.
            tail.extend(core.iter().filter(|_| constant & 1 != 0));
            let high = assembler.add(Gate::new(core.iter().copied(), tail));
            let low = if has_low { assembler.add(Gate::new([], core)) } else { 0 };
            nodes.push([(low, constant & 1 != 0), (high, constant & 2 != 0)]);
        }
        assembler
            .finish(circuit.results().iter().map(|&bit| find(bit, &nodes)).collect(), circuit.traps().into())
    }

    pub(super) fn gate(&self, wire: Wire) -> &Gate {
        &self.gates[wire as usize]
    }

    /// The wires that gates drive.
    pub(super) fn wires(&self) -> std::ops::Range<Wire> {
        self.inputs as Wire + 1..self.gates.len() as Wire
    }

    /// The number of bootstraps.
    pub(super) fn cost(&self) -> usize {
        self.gates.iter().filter(|gate| !gate.is_trivial() && gate.host.is_none()).count()
    }

    pub(super) fn depth(&self) -> u32 {
        let levels = self.levels();
        self.outputs.iter().map(|&(wire, _)| levels[wire as usize]).max().unwrap_or(0)
    }

    /// The longest way from an input to each wire.
    pub(super) fn levels(&self) -> Vec<u32> {
        let mut levels = vec![0; self.gates.len()];
        for wire in self.wires() {
            let latest = self.gate(wire).operands().map(|operand| levels[operand as usize]).max();
            levels[wire as usize] = 1 + latest.unwrap_or(0);
        }
        levels
    }

    /// One more than the longest way from each wire to an output; 0 where there is none.
    pub(super) fn heights(&self) -> Vec<u32> {
        let mut heights = vec![0; self.gates.len()];
        self.outputs.iter().for_each(|&(wire, _)| heights[wire as usize] = 1);
        for wire in self.wires().rev() {
            let height = heights[wire as usize];
            for operand in self.gate(wire).operands().filter(|_| height > 0) {
                heights[operand as usize] = heights[operand as usize].max(height + 1);
            }
        }
        heights
    }

    /// Without trivial, repeated and dead gates, and with no hosts chosen.
    pub(super) fn tidy(self, order: Order) -> Self {
        let mut assembler = Assembler::new(self.inputs);
        let mut names = Vec::from_iter(0..self.wires().start);
        for gate in self.gates.into_iter().skip(names.len()) {
            names.push(assembler.add(gate.renamed(&names)));
        }
        let outputs = self.outputs.iter().map(|&(wire, negated)| (names[wire as usize], negated));
        assembler.finish(outputs.collect(), self.traps).sorted(order)
    }

    /// Gives wires equal gates that may read later wires, except where that would close a loop.
    pub(super) fn rewired(mut self, mut gates: HashMap<Wire, Gate>) -> Self {
        let (mut on_path, mut placed) = (vec![false; self.gates.len()], vec![false; self.gates.len()]);
        placed[..=self.inputs].fill(true);
        let (mut order, mut path) = (Vec::new(), Vec::new());
        for &(output, _) in &self.outputs {
            path.extend((!placed[output as usize]).then_some(output));
            while let Some(&wire) = path.last() {
                on_path[wire as usize] = true;
                let gate = gates.get(&wire).unwrap_or(self.gate(wire));
                let waits_for = gate.operands().find(|&operand| !placed[operand as usize]);
                match waits_for {
                    None => {
                        placed[wire as usize] = true;
                        order.extend(path.pop());
                    }
                    // The old gates have no loop, so this one has a new gate on it: do without that.
                    Some(operand) if on_path[operand as usize] => {
                        while let Some(last) = path.pop_if(|last| gates.remove(last).is_none()) {
                            on_path[last as usize] = false;
                        }
                    }
                    Some(operand) => path.push(operand),
                }
            }
        }
        gates.into_iter().for_each(|(wire, gate)| self.gates[wire as usize] = gate);
        self.keeping(&order)
    }

    fn sorted(self, order: Order) -> Self {
        let heights = self.heights();
        let keys = match order {
            Order::Early => self.levels(),
            Order::Late => heights.iter().map(|height| !height).collect(),
        };
        let mut live = Vec::from_iter(self.wires().filter(|&wire| heights[wire as usize] > 0));
        live.sort_by_key(|&wire| keys[wire as usize]);
        self.keeping(&live)
    }

    /// Only these gates, in this order.
    fn keeping(mut self, live: &[Wire]) -> Self {
        let mut names = Vec::from_iter(0..self.wires().end);
        live.iter().zip(self.wires()).for_each(|(&wire, name)| names[wire as usize] = name);
        let mut gates = vec![Gate::default(); 1 + self.inputs];
        gates.extend(live.iter().map(|&wire| std::mem::take(&mut self.gates[wire as usize]).renamed(&names)));
        self.outputs.iter_mut().for_each(|(wire, _)| *wire = names[*wire as usize]);
        Self { gates, ..self }
    }
}
