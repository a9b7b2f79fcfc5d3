//! Catches the one case in which lending a variable to a closure differs from what rustc does.
//!
//! A closure without `move` that changes a variable gets a reference to all of it. rustc may instead move the
//! variable, or borrow only what one of its references points to, and then lets the owner assign it anew.

use super::place::Place;
use super::{Machine, Value};
use crate::rust::diagnostic::Result;
use crate::rust::ir::{Holding, Routine};

#[derive(Default)]
pub(super) struct Loans {
    /// Counts replacements.
    pub(super) clock: u64,
    /// For each slot, when a variable was last bound to it, or something other than plain numbers assigned in it.
    replaced: Vec<u64>,
    /// The slots that running closures have been lent, whose replacements are their own.
    running: Vec<usize>,
}

impl Loans {
    pub(super) fn note_replacement(&mut self, place: &Place) {
        if let Some(slot) = place.slot_index().filter(|slot| !self.running.contains(slot)) {
            self.note_binding(slot);
        }
    }

    pub(super) fn note_binding(&mut self, slot: usize) {
        self.clock += 1;
        self.replaced.resize(self.replaced.len().max(slot + 1), 0);
        self.replaced[slot] = self.clock;
    }

    pub(super) fn end(&mut self, mark: usize) {
        self.running.truncate(mark);
    }
}

impl Machine<'_> {
    /// Starts the loans of a closure that was `made` at this time. Returns the mark for [`Loans::end`].
    pub(super) fn begin_loans(&mut self, routine: &Routine, captured: &[Value], made: u64) -> Result<usize> {
        let mark = self.loans.running.len();
        for (capture, value) in routine.captures.iter().zip(captured) {
            if let (Holding::Lent, Value::Reference(place)) = (capture.holding, value)
                && let Some(slot) = place.slot_index()
            {
                if self.loans.replaced.get(slot).is_some_and(|&time| time > made) {
                    return self.refuse(
                        "this calls a closure after a variable that it changes was assigned anew, or has died",
                        "pass the variable to the closure as an argument, or, if the closure consumes it, write `move`",
                    );
                }
                self.loans.running.push(slot);
            }
        }
        Ok(mark)
    }
}
