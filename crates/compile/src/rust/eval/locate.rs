//! Finds the place that an expression names.
//!
//! rustc computes a place's indices from left to right, but follows its references only after the last of them,
//! which may have assigned one. So the way to a place is kept, and is walked again after each index.

use super::place::{Place, Step};
use super::{Flow, Frame, Machine, Value};
use crate::rust::diagnostic::Result;
use crate::rust::ir::{Expr, Kind};

/// One move from a place to the next.
enum Turn {
    Into(Step),
    BehindMutable,
    BehindShared,
}

/// The way from a place that no assignment can move.
struct Way {
    start: Place,
    turns: Vec<Turn>,
    end: Place,
}

impl From<Place> for Way {
    fn from(start: Place) -> Self {
        Self { end: start.clone(), start, turns: Vec::new() }
    }
}

impl Machine<'_> {
    pub(super) fn place(&mut self, expr: &Expr, frame: &Frame) -> Flow<Place> {
        Ok(self.way(expr, frame)?.end)
    }

    fn way(&mut self, expr: &Expr, frame: &Frame) -> Flow<Way> {
        let (mut way, turn) = match &expr.kind {
            Kind::Local(local) => return Ok(Place::slot(frame.base + local).into()),
            Kind::Field(base, index) => (self.way(base, frame)?, Turn::Into(Step::Part(*index))),
            Kind::Deref(reference) => (self.way(reference, frame)?, Turn::BehindMutable),
            Kind::DerefShared(reference) => (self.way(reference, frame)?, Turn::BehindShared),
            Kind::Index(base, index) => {
                let (mut way, index) = (self.way(base, frame)?, self.eval(index, frame)?);
                self.span = frame.locate(expr.span);
                // A range is an argument of `Index::index`, which has borrowed its base before.
                let Value::Int(index) = &index else { return Ok(self.subslice(way.end, &index)?.into()) };
                if way.turns.iter().any(|turn| !matches!(turn, Turn::Into(_))) {
                    way.end = way.turns.iter().try_fold(way.start.clone(), |at, turn| self.turn(at, turn))?;
                }
                let step = self.step_to_element(&way.end, index)?;
                (way, Turn::Into(step))
            }
            _ => return Ok(Place::of(self.eval(expr, frame)?).into()),
        };
        self.span = frame.locate(expr.span);
        way.end = self.turn(way.end, &turn)?;
        way.turns.push(turn);
        Ok(way)
    }

    fn turn(&mut self, from: Place, turn: &Turn) -> Result<Place> {
        if let Turn::Into(step) = turn {
            return Ok(from.enter(step.clone()));
        }
        self.spend(1)?;
        let reference = self.read(&from)?;
        if matches!(turn, Turn::BehindMutable) {
            self.target_of(&reference)
        } else {
            Ok(Place::of(reference))
        }
    }
}
