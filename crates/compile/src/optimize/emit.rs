//! Turns a network back into a circuit.

use glovebox_circuit::{Bit, Builder, Circuit, Error, Optimize};
use glovebox_tfhe::Budget;

use super::network::{Gate, Network, Wire};
use super::shorten::Chain;

/// Builds `network` between the ports of `model`, with `chains` shaped for time.
pub(super) fn emit(
    network: &Network,
    model: &Circuit,
    budget: Budget,
    chains: &[Chain],
) -> Result<Circuit, Error> {
    let mut builder = Builder::new(budget).with_optimize(Optimize::Time);
    let mut bits = vec![Some(Bit::FALSE)];
    for port in model.inputs() {
        bits.extend(builder.input(&port.name, port.ty.clone()).into_iter().map(Some));
    }
    bits.resize(network.gates.len(), None);
    let mut emitter = Emitter { builder, bits };
    let mut chains = chains.iter().peekable();
    for wire in network.wires() {
        if let Some(chain) = chains.next_if(|chain| chain.carries[0].0 == wire) {
            emitter.chain(chain);
        } else if emitter.bits[wire as usize].is_none() {
            let gate = network.gate(wire);
            let (low, high) = emitter.node(gate.host.map_or(gate, |host| network.gate(host)));
            emitter.bits[wire as usize] = Some(if gate.host.is_some() { low } else { high });
        }
    }

    let results = Vec::from_iter(network.outputs.iter().map(|&(wire, negated)| emitter.bit(wire) ^ negated));
    let (mut builder, mut rest) = (emitter.builder, &results[..]);
    for port in model.outputs() {
        let bits;
        (bits, rest) = rest.split_at(port.ty.bits());
        builder.output(&port.name, port.ty.clone(), bits);
    }
    network.traps.iter().zip(rest).for_each(|(message, &bit)| builder.trap(message, bit));
    builder.finish()
}

struct Emitter {
    builder: Builder,
    bits: Vec<Option<Bit>>,
}

impl Emitter {
    fn bit(&self, wire: Wire) -> Bit {
        self.bits[wire as usize].expect("a gate stands after the wires that it reads")
    }

    fn node(&mut self, gate: &Gate) -> (Bit, Bit) {
        let weighted = gate.core.iter().map(|&wire| (1, wire)).chain(gate.tail.iter().map(|&wire| (2, wire)));
        let terms = Vec::from_iter(weighted.map(|(weight, wire)| (weight, self.bit(wire))));
        self.builder.sum(0, &terms)
    }

    fn chain(&mut self, chain: &Chain) {
        let [a, b] = [0, 1].map(|side| {
            Vec::from_iter(chain.digits.iter().map(|digit| self.bit(digit[side].0) ^ digit[side].1))
        });
        let carry_in = self.bit(chain.carry_in);
        let mut carries = self.builder.carries(&a, &b, carry_in);
        if chain.is_closed {
            carries[a.len()] = self.builder.carry_out(&a, &b, carry_in);
        }
        for (&(wire, negated), &carry) in chain.carries.iter().zip(&carries[1..]) {
            self.bits[wire as usize] = Some(carry ^ negated);
        }
    }
}
