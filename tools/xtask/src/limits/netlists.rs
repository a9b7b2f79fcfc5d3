//! One circuit of any size in every netlist format: an array multiplier, all of NAND gates.

use super::lines;

/// Wires are numbered: the inputs, then a wire for each gate. The last ones are the outputs.
pub(super) struct Multiplier {
    inputs: usize,
    gates: Vec<[usize; 2]>,
}

impl Multiplier {
    /// The one with about this many gates.
    pub(super) fn with(gates: usize) -> Self {
        let width = (gates as f64 / 11.0).sqrt().round() as usize;
        let mut this = Self { inputs: 2 * width, gates: Vec::new() };
        let not_first = this.nand(0, 0);
        let one = this.nand(0, not_first);
        let zero = this.nand(one, one);
        let mut product = vec![zero; 2 * width];
        for row in 0..width {
            let mut carry = zero;
            for column in 0..width {
                let inverse = this.nand(column, width + row);
                let bit = this.nand(inverse, inverse);
                let (half, first) = this.xor_and_nand(bit, product[row + column]);
                let (sum, second) = this.xor_and_nand(half, carry);
                (product[row + column], carry) = (sum, this.nand(first, second));
            }
            product[row + width] = carry;
        }
        // Inverting the product puts it on the last wires, where Bristol wants it.
        this.gates.extend(product.into_iter().map(|bit| [bit, bit]));
        this
    }

    fn nand(&mut self, a: usize, b: usize) -> usize {
        self.gates.push([a, b]);
        self.wires() - 1
    }

    fn xor_and_nand(&mut self, a: usize, b: usize) -> (usize, usize) {
        let nand = self.nand(a, b);
        let (left, right) = (self.nand(a, nand), self.nand(b, nand));
        (self.nand(left, right), nand)
    }

    fn wires(&self) -> usize {
        self.inputs + self.gates.len()
    }

    fn each_input(&self, line: impl Fn(usize) -> String) -> String {
        lines(self.inputs, line)
    }

    fn each_output(&self, line: impl Fn(usize) -> String) -> String {
        lines(self.inputs, |index| line(self.wires() - self.inputs + index))
    }

    fn each_gate(&self, line: impl Fn([usize; 2], usize) -> String) -> String {
        lines(self.gates.len(), |index| line(self.gates[index], self.inputs + index))
    }

    pub(super) fn bristol(&self) -> String {
        let (gates, wires, bits) = (self.gates.len(), self.wires(), self.inputs);
        format!("{gates} {wires}\n1 {bits}\n1 {bits}\n\n")
            + &self.each_gate(|[a, b], y| format!("2 1 {a} {b} {y} NAND"))
    }

    pub(super) fn aiger(&self) -> String {
        let literal = |wire: usize| 2 * wire + 2 + usize::from(wire >= self.inputs);
        let (gates, wires, bits) = (self.gates.len(), self.wires(), self.inputs);
        format!("aag {wires} {bits} 0 {bits} {gates}\n")
            + &self.each_input(|x| literal(x).to_string())
            + &self.each_output(|y| literal(y).to_string())
            + &self.each_gate(|[a, b], y| format!("{} {} {}", literal(y) - 1, literal(a), literal(b)))
    }

    pub(super) fn blif(&self) -> String {
        self.each_input(|x| format!(".inputs w{x}"))
            + &self.each_output(|y| format!(".outputs w{y}"))
            + &self.each_gate(|[a, b], y| format!(".names w{a} w{b} w{y}\n11 0"))
    }

    pub(super) fn bench(&self) -> String {
        self.each_input(|x| format!("INPUT(w{x})"))
            + &self.each_output(|y| format!("OUTPUT(w{y})"))
            + &self.each_gate(|[a, b], y| format!("w{y} = NAND(w{a}, w{b})"))
    }

    /// Yosys keeps the numbers 0 and 1 for constants.
    pub(super) fn yosys(&self) -> String {
        let bit = |wire: usize| format!("{},", wire + 2);
        let cell = |[a, b]: [usize; 2], y: usize| {
            let connections = format!(r#""A": [{}], "B": [{}], "Y": [{}]"#, a + 2, b + 2, y + 2);
            format!(r#""c{y}": {{"type": "$_NAND_", "connections": {{{connections}}}}},"#)
        };
        let [inputs, outputs, cells] = [self.each_input(bit), self.each_output(bit), self.each_gate(cell)]
            .map(|list| list.trim_end_matches([',', '\n']).to_owned());
        let port =
            |direction, bits| format!(r#""{direction}": {{"direction": "{direction}", "bits": [{bits}]}}"#);
        let (inputs, outputs) = (port("input", inputs), port("output", outputs));
        format!(r#"{{"modules": {{"top": {{"ports": {{{inputs}, {outputs}}}, "cells": {{{cells}}}}}}}}}"#)
    }
}
