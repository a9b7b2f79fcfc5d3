//! Sums of products, built by factoring or from their truth table, whichever takes fewer nodes.

use std::collections::BTreeMap;

use glovebox_circuit::{Bit, Builder};

use super::build::Context;
use super::table::Table;

/// Inputs and the values that they must have, in the order of the inputs.
type Cube = Vec<(usize, bool)>;

/// Deeper factoring gains little, and would take more stack and time.
const MAX_FACTORS: usize = 32;

pub(super) struct Cover {
    inputs: usize,
    cubes: Vec<Cube>,
    /// Whether the cubes tell where the output is 0.
    is_negated: bool,
}

impl Cover {
    pub(super) fn new(inputs: usize) -> Self {
        Self { inputs, cubes: Vec::new(), is_negated: false }
    }

    /// Adds a row of 0, 1 and - that ends with the output. `None` if it does not fit the cover.
    pub(super) fn push(&mut self, words: &[&str]) -> Option<()> {
        let row = words.concat().into_bytes();
        let (&output @ (b'0' | b'1'), pattern) = row.split_last()? else { return None };
        let agrees = self.cubes.is_empty() || self.is_negated == (output == b'0');
        if !agrees || pattern.len() != self.inputs || !pattern.iter().all(|value| b"01-".contains(value)) {
            return None;
        }
        self.is_negated = output == b'0';
        let literals = pattern.iter().enumerate().filter(|(_, value)| **value != b'-');
        self.cubes.push(literals.map(|(input, &value)| (input, value == b'1')).collect());
        Some(())
    }

    /// For a buffer or an inverter, whether it inverts.
    pub(super) fn as_wire(&self) -> Option<bool> {
        let (1, [cube]) = (self.inputs, &self.cubes[..]) else { return None };
        cube.first().map(|&(_, value)| value == self.is_negated)
    }

    pub(super) fn literals(&self) -> usize {
        self.cubes.iter().map(Vec::len).sum()
    }

    pub(super) fn build(&self, context: &mut Context, inputs: &[Bit]) -> Bit {
        if self.inputs <= Table::INPUTS {
            let cube =
                |cube: &Cube| cube.iter().fold(!0, |rows, &(input, value)| rows & Table::rows(input, value));
            let table = Table(self.cubes.iter().map(cube).fold(0, |all, rows| all | rows));
            if context.planner.cost(table) + 1 < self.literals() {
                return context.table(table, inputs) ^ self.is_negated;
            }
        }
        factor(context.builder, self.cubes.clone(), inputs, MAX_FACTORS) ^ self.is_negated
    }
}

/// Takes out the most frequent literal again and again: f = x·(quotient) + remainder.
fn factor(builder: &mut Builder, mut cubes: Vec<Cube>, inputs: &[Bit], factors: usize) -> Bit {
    let bit = |(input, value): (usize, bool)| inputs[input] ^ !value;
    if cubes.iter().any(Vec::is_empty) {
        return Bit::TRUE;
    }
    let mut counts = BTreeMap::new();
    cubes.iter().flatten().for_each(|&literal| *counts.entry(literal).or_insert(0_usize) += 1);
    let mut terms = Vec::new();
    while let Some((&literal, 2..)) = counts.iter().max_by_key(|(_, count)| **count)
        && factors > 0
        && terms.len() < MAX_FACTORS * MAX_FACTORS
    {
        let mut quotient = Vec::from_iter(cubes.extract_if(.., |cube| cube.binary_search(&literal).is_ok()));
        quotient.iter().flatten().for_each(|literal| *counts.entry(*literal).or_default() -= 1);
        quotient.iter_mut().for_each(|cube| cube.retain(|&other| other != literal));
        let quotient = factor(builder, quotient, inputs, factors - 1);
        terms.push(builder.and(bit(literal), quotient));
    }
    terms.extend(cubes.into_iter().map(|cube| builder.all(&Vec::from_iter(cube.into_iter().map(bit)))));
    builder.any(&terms)
}
