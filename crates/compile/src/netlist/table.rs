//! Builds a function from its truth table.
//!
//! A part that reads its own inputs is split off first, as it may be a carry that other tables share.
//! What is left is expanded around the input that makes it cheapest.

use std::collections::HashMap;

use glovebox_circuit::Bit;

use super::build::Context;

/// A function of six inputs. Input i is bit i of a row's index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Table(pub(super) u64);

#[derive(Clone, Copy)]
enum Plan {
    Constant(bool),
    Literal(usize, bool),
    /// The second table, with the first in place of this input.
    Composed(usize, Table, Table),
    /// With x for the literal: first XOR (x AND second).
    Davio(usize, bool, Table, Table),
    /// maj(x, first, second), where the first implies the second.
    Unate(usize, bool, Table, Table),
    /// if x { second } else { first }.
    Shannon(usize, Table, Table),
}

/// Remembers the cheapest plan for each table, and about how many nodes it takes.
#[derive(Default)]
pub(super) struct Planner(HashMap<Table, (usize, Plan)>);

impl Table {
    pub(super) const INPUTS: usize = 6;

    /// The rows in which an input has this value.
    pub(super) fn rows(input: usize, value: bool) -> u64 {
        let unset = u64::MAX / ((1 << (1 << input)) + 1);
        if value { !unset } else { unset }
    }

    fn given(self, input: usize, value: bool) -> Self {
        let (kept, distance) = (self.0 & Self::rows(input, value), 1 << input);
        Self(kept | if value { kept >> distance } else { kept << distance })
    }

    /// The inputs that matter, as a mask.
    fn support(self) -> usize {
        (0..Self::INPUTS).filter(|&input| self.given(input, false) != self).map(|input| 1 << input).sum()
    }

    /// Writes the function as outer(inner(`bound`), the other inputs), if it can be.
    fn split(self, bound: usize) -> Option<Plan> {
        let fixed =
            |values: usize| members(bound).fold(self, |f, input| f.given(input, values >> input & 1 == 1));
        let (off, mut on, mut inner) = (fixed(0), None, 0);
        for values in (1..=bound).filter(|values| values & !bound == 0) {
            let column = fixed(values);
            if column != off {
                (*on.get_or_insert(column) == column).then_some(())?;
                inner |=
                    members(bound).fold(!0, |rows, input| rows & Self::rows(input, values >> input & 1 == 1));
            }
        }
        let place = bound.trailing_zeros() as usize;
        let outer = off.0 & Self::rows(place, false) | on?.0 & Self::rows(place, true);
        Some(Plan::Composed(place, Self(inner), Self(outer)))
    }
}

fn members(mask: usize) -> impl Iterator<Item = usize> {
    (0..Table::INPUTS).filter(move |input| mask >> input & 1 == 1)
}

impl Planner {
    /// Past this, remembered plans are dropped.
    const CAPACITY: usize = 1 << 20;

    pub(super) fn cost(&mut self, table: Table) -> usize {
        self.plan(table).0
    }

    fn plan(&mut self, table: Table) -> (usize, Plan) {
        if let Some(&known) = self.0.get(&table) {
            return known;
        }
        let support = table.support();
        let found = match support.count_ones() {
            0 => (0, Plan::Constant(table.0 != 0)),
            1 => (0, Plan::Literal(support.trailing_zeros() as usize, table.0 & 1 == 0)),
            size => {
                let subsets =
                    |size| (1..support).filter(move |set| set & !support == 0 && set.count_ones() == size);
                match (2..size).flat_map(subsets).find_map(|bound| table.split(bound)) {
                    Some(plan @ Plan::Composed(_, inner, outer)) => {
                        (self.cost(inner) + self.cost(outer), plan)
                    }
                    _ => self.expand(table, support),
                }
            }
        };
        if self.0.len() == Self::CAPACITY {
            self.0.clear();
        }
        self.0.insert(table, found);
        found
    }

    fn expand(&mut self, table: Table, support: usize) -> (usize, Plan) {
        let mut best = (usize::MAX, Plan::Constant(false));
        for input in members(support) {
            let (off, on) = (table.given(input, false), table.given(input, true));
            let change = Table(off.0 ^ on.0);
            let (off_cost, on_cost, change_cost) = (self.cost(off), self.cost(on), self.cost(change));
            let options = [
                (off.0 & !on.0 == 0).then_some((1 + off_cost + on_cost, Plan::Unate(input, true, off, on))),
                (on.0 & !off.0 == 0).then_some((1 + off_cost + on_cost, Plan::Unate(input, false, on, off))),
                Some((2 + off_cost + on_cost, Plan::Shannon(input, off, on))),
                Some((1 + off_cost + change_cost, Plan::Davio(input, true, off, change))),
                Some((1 + on_cost + change_cost, Plan::Davio(input, false, on, change))),
            ];
            best = options
                .into_iter()
                .flatten()
                .fold(best, |best, next| if next.0 < best.0 { next } else { best });
        }
        best
    }
}

impl Context<'_> {
    /// The row of a table of any size that `inputs` select, the first being the index's lowest bit. Rows
    /// past the end of `rows` are false.
    pub(super) fn lookup(&mut self, rows: &[bool], inputs: &[Bit]) -> Bit {
        match inputs.split_last() {
            Some((&top, rest)) if inputs.len() > Table::INPUTS => {
                let (off, on) = rows.split_at(rows.len().min(1 << rest.len()));
                let (off, on) = (self.lookup(off, rest), self.lookup(on, rest));
                self.builder.mux(top, on, off)
            }
            _ => {
                let is_set = |row: &usize| rows.get(row % (1 << inputs.len())) == Some(&true);
                self.table(Table((0..64).filter(is_set).map(|row| 1 << row).sum()), inputs)
            }
        }
    }

    pub(super) fn table(&mut self, table: Table, inputs: &[Bit]) -> Bit {
        match self.planner.plan(table).1 {
            Plan::Constant(value) => value.into(),
            Plan::Literal(input, value) => inputs[input] ^ !value,
            Plan::Composed(place, inner, outer) => {
                let mut inputs = inputs.to_vec();
                inputs[place] = self.table(inner, &inputs);
                self.table(outer, &inputs)
            }
            Plan::Davio(input, value, base, change) => {
                let (base, change) = (self.table(base, inputs), self.table(change, inputs));
                self.builder.sum(0, &[(1, inputs[input] ^ !value), (1, change), (2, base)]).1
            }
            Plan::Unate(input, value, least, most) => {
                let (least, most) = (self.table(least, inputs), self.table(most, inputs));
                self.builder.majority(inputs[input] ^ !value, least, most)
            }
            Plan::Shannon(input, off, on) => {
                let (off, on) = (self.table(off, inputs), self.table(on, inputs));
                self.builder.mux(inputs[input], on, off)
            }
        }
    }
}
