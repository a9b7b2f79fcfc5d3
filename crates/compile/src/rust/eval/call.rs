//! Calls of functions and closures, and the values of constants.

use std::rc::Rc;

use super::instance::{Action, Instance};
use super::place::Place;
use super::value::Code;
use super::{Flow, Frame, Machine, Value};
use crate::rust::diagnostic::Result;
use crate::rust::ir::{Holding, Routine};
use crate::rust::limits;

impl Machine<'_> {
    pub(super) fn call(&mut self, instance: &Rc<Instance>, args: Vec<Value>) -> Flow {
        match &instance.action {
            Action::Run(body) => self.enter(&body.routine, instance, args, Vec::new()),
            Action::Intrinsic(name) => self.intrinsic(name, &instance.args, &args),
        }
    }

    pub(super) fn constant(&self, instance: &Rc<Instance>) -> Result<Value> {
        let value = instance
            .value
            .get(self.program, self.span, || Self::evaluate_constant(self.program, instance, self.span))?;
        Ok(Value::clone(&value))
    }

    fn enter(
        &mut self,
        routine: &Rc<Routine>,
        instance: &Rc<Instance>,
        args: Vec<Value>,
        captured: Vec<Value>,
    ) -> Flow {
        if self.call_depth == limits::CALL_DEPTH {
            let message = format!("calls are nested deeper than the limit of {}", limits::CALL_DEPTH);
            let help = "a circuit holds every call, so recursion must end by a value known while compiling: \
                        pass a depth that counts down from a constant";
            return Ok(self.refuse(message, help)?);
        }
        self.spend(4 + routine.locals / 4)?;
        self.frames_made += 1;
        let (base, caller) = (self.store.len(), self.span);
        let frame = Frame {
            serial: self.frames_made,
            base,
            routine: routine.clone(),
            instance: instance.clone(),
            site: instance.in_library.then_some(caller),
        };
        self.store.resize(base + routine.locals, Value::Unset);
        routine
            .captures
            .iter()
            .zip(captured)
            .for_each(|(capture, value)| self.store[base + capture.local] = value);
        self.call_depth += 1;
        let result = self.target(&frame, routine.exit, &(0..routine.locals), |machine| {
            for (pattern, value) in routine.params.iter().zip(args) {
                machine.bind(pattern, value, &frame)?;
            }
            machine.eval(&routine.body, &frame)
        });
        self.call_depth -= 1;
        self.store.truncate(base);
        self.span = caller;
        // rustc moves a variable into a closure that changes and consumes it, where this compiler lends it.
        if let Ok(Value::Function(closure)) = &result
            && closure
                .captured
                .iter()
                .any(|held| matches!(held, Value::Reference(place) if place.slot_index() >= Some(base)))
        {
            return Ok(self.refuse(
                "this returns a closure that outlives a variable",
                "write `move` before the closure",
            )?);
        }
        result
    }

    /// A copy of the callee, which its arguments cannot replace, unless a call may change it where it is.
    pub(super) fn detached(&mut self, callee: Place) -> Result<Place> {
        let value = self.read(&callee)?;
        let mut choices = vec![&value];
        while let Some(choice) = choices.pop() {
            self.spend(1)?;
            match choice {
                Value::Either(either) => choices.extend([&either.1, &either.2]),
                Value::Function(function)
                    if let Code::Closure(routine, ..) = &function.code
                        && routine.captures.iter().any(|capture| capture.holding == Holding::Owned) =>
                {
                    return Ok(callee);
                }
                _ => {}
            }
        }
        Ok(Place::of(value))
    }

    /// Calls the function or the closure in a place. A closure may change what it holds there.
    pub(super) fn call_value(&mut self, place: Place, args: Vec<Value>) -> Flow {
        let _level = self.program.descend(self.span)?;
        if let Some((is_first, sides)) = place.sides() {
            return self.branch(is_first, |machine, first| {
                machine.call_value(sides[usize::from(!first)].clone(), args.clone())
            });
        }
        let callee = self.read(&place)?;
        let function = match &callee {
            Value::Function(function) => function,
            Value::Reference(target) => {
                let target = self.detached(Place::clone(target))?;
                return self.call_value(target, args);
            }
            Value::Either(either) => {
                return self.branch(either.0, |machine, first| {
                    let chosen = if first { &either.1 } else { &either.2 }.clone();
                    if place.is_temporary() {
                        return machine.call_value(Place::of(chosen), args.clone());
                    }
                    machine.write(&place, chosen)?;
                    machine.call_value(place.clone(), args.clone())
                });
            }
            _ => return Err(self.unusable(&callee).into()),
        };
        match &function.code {
            Code::Item(instance) => self.call(instance, args),
            Code::Round(round, frame) => {
                let caller = self.span;
                let outcome = self.round(round, frame, args.into_iter().next().unwrap_or_default());
                self.span = caller;
                outcome
            }
            Code::Closure(routine, instance, made) => {
                let captured = routine.captures.iter().zip(&function.captured).enumerate();
                let held = captured.map(|(index, (capture, value))| match capture.holding {
                    Holding::Immutable | Holding::Lent => value.clone(),
                    Holding::Unchanged => Value::Reference(Rc::new(Place::of(value.clone()))),
                    Holding::Owned => Value::Reference(Rc::new(place.clone().part(index))),
                });
                let mark = self.begin_loans(routine, &function.captured, *made)?;
                let outcome = self.enter(routine, instance, args, held.collect());
                self.loans.end(mark);
                outcome
            }
        }
    }
}
