//! `if condition { a } else { b }`, for values of any type.

use std::rc::Rc;

use glovebox_circuit::Bit;

use super::{Enum, Int, Machine, Value};
use crate::rust::diagnostic::Result;
use crate::rust::limits::GATE_STEPS;

impl Machine<'_> {
    pub(super) fn merge(&mut self, condition: Bit, a: &Value, b: &Value) -> Result<Value> {
        if let Some(known) = condition.constant() {
            return Ok(if known { a } else { b }.clone());
        }
        Ok(match (a, b) {
            _ if a.is(b) => a.clone(),
            (Value::Unset, only) | (only, Value::Unset) => only.clone(),
            (Value::Bool(a), Value::Bool(b)) => Value::Bool(self.builder.mux(condition, *a, *b)),
            (Value::Int(a), Value::Int(b)) => {
                self.spend(GATE_STEPS * a.ty.bits() / 2)?;
                Value::Int(self.merge_integers(condition, a, b))
            }
            (Value::Sequence(a), Value::Sequence(b)) if a.len() == b.len() => {
                self.merge_sequences(condition, a, b)?
            }
            (Value::Enum(a), Value::Enum(b)) => {
                let mut cases =
                    Vec::from_iter(b.cases.iter().filter(|case| a.fields(case.0).is_none()).cloned());
                for (variant, fields) in &*a.cases {
                    cases.push((
                        *variant,
                        self.merge(condition, fields, b.fields(*variant).unwrap_or(&Value::Unset))?,
                    ));
                }
                cases.sort_by_key(|case| case.0);
                self.spend(cases.len())?;
                Value::Enum(Rc::new(Enum {
                    variants: a.variants,
                    tag: self.builder.select(condition, &a.tag, &b.tag),
                    cases: cases.into(),
                }))
            }
            (Value::Function(a), Value::Function(b)) if a.code.is(&b.code) => {
                Value::function(a.code.clone(), self.merge_all(condition, &a.captured, &b.captured)?)
            }
            _ => Value::Either(Rc::new((condition, a.clone(), b.clone()))),
        })
    }

    pub(super) fn merge_all(&mut self, condition: Bit, a: &[Value], b: &[Value]) -> Result<Vec<Value>> {
        let _level = self.program.descend(self.span)?;
        self.spend(1 + a.len() / 2)?;
        let mut merged = Vec::with_capacity(a.len());
        for (a, b) in a.iter().zip(b) {
            merged.push(if a.is(b) { a.clone() } else { self.merge(condition, a, b)? });
        }
        Ok(merged)
    }

    fn merge_integers(&mut self, condition: Bit, a: &Int, b: &Int) -> Int {
        let ceiling = a.ceiling().max(b.ceiling());
        // c ? x + y : x + z is x + (c ? y : z), with one adder, and for z = 0 half the selection.
        let (left, right) = (steps_back(a), steps_back(b));
        for (a_base, a_terms) in &left {
            if let Some((base, b_terms)) = right.iter().find(|(b_base, _)| b_base.is(a_base)) {
                let subtracts = a_terms.iter().chain(b_terms).all(|(_, subtracts)| *subtracts);
                let [y, z] = [a_terms, b_terms].map(|terms| {
                    let mut terms =
                        terms.iter().map(|(term, negative)| (term, negative ^ subtracts)).peekable();
                    let first = terms
                        .next_if(|(_, negative)| !negative)
                        .map_or(Int::known(a.ty, 0), |(term, _)| term.clone());
                    terms.fold(first, |total, (term, negative)| total.add(term, negative, self.builder))
                });
                let term = self.merge_words(condition, &y, &z);
                return base.add_at_most(&term, subtracts, ceiling, self.builder);
            }
        }
        drop((left, right));
        self.merge_words(condition, a, b)
    }

    fn merge_words(&mut self, condition: Bit, a: &Int, b: &Int) -> Int {
        let (then, otherwise) = (a.bits(self.builder), b.bits(self.builder));
        let noisy = 2 * self.builder.noise(condition) > self.builder.budget().narrow;
        let condition = if noisy { self.builder.refresh(condition) } else { condition };
        let bits = then.iter().zip(&*otherwise).map(|(&a, &b)| self.merge_bits(condition, a, b)).collect();
        Int::at_most(a.ty, bits, a.ceiling().max(b.ceiling()))
    }

    /// The second half of a conditional swap is a XOR b XOR the first, which is one node and not two.
    fn merge_bits(&mut self, condition: Bit, a: Bit, b: Bit) -> Bit {
        if a == b || a.constant().is_some() || b.constant().is_some() {
            return self.builder.mux(condition, a, b);
        }
        let (condition, a, b) = if condition.is_negated() { (!condition, b, a) } else { (condition, a, b) };
        if !self.selections.contains_key(&[condition, a, b])
            && let Some(&mirror) = self.selections.get(&[condition, b, a])
        {
            return self.builder.parity(&[a, b, mirror]);
        }
        *self.selections.entry([condition, a, b]).or_insert_with(|| self.builder.mux(condition, a, b))
    }
}

/// The integer as a base plus or minus some terms, for each of the last few additions that are waiting.
fn steps_back(int: &Int) -> Vec<(Int, Vec<(Int, bool)>)> {
    const MOST: usize = 4;
    let steps = std::iter::successors(Some((int.clone(), Vec::new())), |(base, terms): &(Int, Vec<_>)| {
        let sum = base.waiting()?;
        Some((sum.base, [&[(sum.term, sum.subtracts)], &terms[..]].concat()))
    });
    steps.take(MOST).collect()
}
