//! Branches, jumps and loops.

use std::ops::Range;

use glovebox_circuit::Bit;
use proc_macro2::Span;

use super::{Flow, Frame, Machine, Stop, Value, finished};
use crate::rust::diagnostic::{Refusal, Result, refusal};
use crate::rust::ir::{Label, Local, Round};
use crate::rust::limits;

/// Something that jumps can leave: a call, a loop, one of its rounds, a `match` or a block.
pub(super) struct Target {
    frame: u64,
    label: Label,
    /// The numbers of slots and of conditions when it began.
    slots: usize,
    conditions: usize,
    /// The locals that die with it.
    dying: Range<Local>,
    /// In program order. They are merged in pairs of equal size, which makes a balanced tree.
    exits: Vec<Exit>,
    jumps: usize,
}

/// Paths that have jumped to a target.
struct Exit {
    /// Whether a row took one, given that it took no earlier exit and did not leave the target for good.
    taken: Bit,
    store: Vec<Value>,
    value: Value,
    paths: usize,
}

/// A loop that is being unrolled.
pub(super) struct Looping {
    span: Span,
    pub(super) rounds: usize,
    /// The rounds in which a secret could end the user's `while` or `loop`.
    secret_rounds: usize,
}

impl Looping {
    const SECRET_BOUND_HELP: &str = "a circuit runs every round, so give the loop a constant bound: `for i in 0..MAX { if i >= n { break; } .. }`";

    pub(super) fn refusal(&self, limit: &str) -> Box<Refusal> {
        let progress = format!("unrolling stopped at the limit of {limit}, in round {}", self.rounds);
        if self.secret_rounds > 0 {
            refusal(
                self.span,
                format!("the length of this loop depends on a secret: {progress}"),
                Self::SECRET_BOUND_HELP,
            )
        } else {
            let help = "a circuit holds every round, so do less in it; an iterator that only a secret ends \
                 needs a constant bound, such as `.take(MAX)`";
            refusal(self.span, format!("this loop is too long: {progress}"), help)
        }
    }

    pub(super) fn secret_bound(span: Span) -> Box<Refusal> {
        refusal(span, "the length of this loop depends on a secret", Self::SECRET_BOUND_HELP)
    }
}

impl Machine<'_> {
    /// Runs `side` for each value that `condition` can have, and merges what they do.
    pub(super) fn branch(&mut self, condition: Bit, mut side: impl FnMut(&mut Self, bool) -> Flow) -> Flow {
        if let Some(known) = condition.constant() {
            return side(self, known);
        }
        self.spend(8 + self.store.len() / 4)?;
        let before = self.store.clone();
        let then = self.assuming(condition, |machine| side(machine, true))?;
        let then_store = std::mem::replace(&mut self.store, before);
        let otherwise = self.assuming(!condition, |machine| side(machine, false))?;
        match (then, otherwise) {
            (Some(then), Some(otherwise)) => {
                let otherwise_store = std::mem::take(&mut self.store);
                self.store = self.merge_all(condition, &then_store, &otherwise_store)?;
                Ok(self.merge(condition, &then, &otherwise)?)
            }
            (Some(then), None) => {
                self.store = then_store;
                Ok(then)
            }
            (None, otherwise) => otherwise.ok_or(Stop::Left),
        }
    }

    /// Runs something whose jumps and panics count only where `condition` holds.
    pub(super) fn assuming<T>(
        &mut self,
        condition: Bit,
        run: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Result<Option<T>> {
        if condition == Bit::FALSE {
            return Ok(None);
        }
        self.conditions.push(condition);
        let outcome = run(self);
        self.conditions.pop();
        finished(outcome)
    }

    /// Whether a row is here and meets `also`, given that it came to the `first` condition, and has taken
    /// no exit of the targets before `inner`.
    pub(super) fn reached(&mut self, first: usize, inner: usize, also: Bit) -> Bit {
        let exits = self.targets[inner..].iter().flat_map(|target| &target.exits).map(|exit| !exit.taken);
        let here = Vec::from_iter(self.conditions[first..].iter().copied().chain(exits));
        let here = self.builder.all(&here);
        self.builder.and(here, also)
    }

    /// Runs `body` as the target of jumps to `label`, and merges all the paths that end it.
    pub(super) fn target(
        &mut self,
        frame: &Frame,
        label: Label,
        dying: &Range<Local>,
        body: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        self.targets.push(Target {
            frame: frame.serial,
            label,
            slots: self.store.len(),
            conditions: self.conditions.len(),
            dying: dying.clone(),
            exits: Vec::new(),
            jumps: 0,
        });
        let outcome = body(self);
        let mut target = self.targets.pop().expect("it was pushed above");
        let leapt = self.leaping.take_if(|(index, _)| *index == self.targets.len());
        let mut result = finished(outcome)?.or(leapt.map(|(_, value)| value));
        frame.forget(dying, &mut self.store);
        while let Some(exit) = target.exits.pop() {
            let store = std::mem::take(&mut self.store);
            (self.store, result) = match result {
                None => (exit.store, Some(exit.value)),
                Some(later) => (
                    self.merge_all(exit.taken, &exit.store, &store)?,
                    Some(self.merge(exit.taken, &exit.value, &later)?),
                ),
            };
        }
        result.ok_or(Stop::Left)
    }

    pub(super) fn jump(&mut self, frame: &Frame, label: Label, value: Value) -> Flow {
        let found =
            self.targets.iter().rposition(|target| target.frame == frame.serial && target.label == label);
        let index = found.expect("a jump is inside its target");
        let Target { slots, conditions, .. } = self.targets[index];
        if conditions == self.conditions.len()
            && self.targets[index + 1..].iter().all(|inner| inner.exits.is_empty())
        {
            // No other path resumes on the way, so the store can stay where it is.
            self.leaping = Some((index, value));
            return Err(Stop::Left);
        }
        self.spend(slots / 4)?;
        let mut store = self.store[..slots].to_vec();
        frame.forget(&self.targets[index].dying, &mut store);
        let mut exit = Exit { taken: self.reached(conditions, index + 1, Bit::TRUE), store, value, paths: 1 };
        while let Some(earlier) = self.targets[index].exits.pop_if(|earlier| earlier.paths == exit.paths) {
            exit = Exit {
                store: self.merge_all(earlier.taken, &earlier.store, &exit.store)?,
                value: self.merge(earlier.taken, &earlier.value, &exit.value)?,
                taken: self.builder.or(earlier.taken, exit.taken),
                paths: 2 * exit.paths,
            };
        }
        self.targets[index].exits.push(exit);
        self.targets[index].jumps += 1;
        Err(Stop::Left)
    }

    pub(super) fn round(&mut self, round: &Round, frame: &Frame, item: Value) -> Flow {
        self.target(frame, round.next, &round.locals, |machine| {
            machine.bind(&round.item, item, frame)?;
            machine.eval(&round.body, frame)
        })
    }

    /// Unrolls a loop until no path is left in it.
    pub(super) fn unroll(&mut self, round: &Round, frame: &Frame) -> Flow {
        let jumps = |machine: &Self| machine.targets.iter().map(|target| target.jumps).sum::<usize>();
        let (index, nodes_before) = (self.loops.len(), self.builder.nodes());
        self.loops.push(Looping { span: frame.locate(round.span), rounds: 0, secret_rounds: 0 });
        let mut jumps_before = if frame.site.is_none() { jumps(self) } else { 0 };
        let stop = loop {
            self.loops[index].rounds += 1;
            if let Err(stop) = self.round(round, frame, Value::Empty) {
                break stop;
            }
            if frame.site.is_none() && std::mem::replace(&mut jumps_before, jumps(self)) != jumps_before {
                let looping = &mut self.loops[index];
                looping.secret_rounds += 1;
                let is_large = self.builder.nodes() - nodes_before > limits::SECRET_LOOP_NODES;
                if looping.secret_rounds > if is_large { u128::BITS as usize } else { limits::SECRET_ROUNDS }
                {
                    break Looping::secret_bound(looping.span).into();
                }
            }
        };
        self.loops.pop();
        Err(stop)
    }
}
