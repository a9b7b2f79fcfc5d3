//! Runs a checked program on values whose bits may be wires, and so builds its circuit.
//!
//! What is known while compiling is simply computed. At a branch on a secret, both sides run, each on
//! its own copy of the variables, and the copies are merged by selections. A jump under a secret sets
//! its copy aside until its target ends, so a loop counter stays known on the path that goes on.

mod call;
mod derived;
mod exhaustive;
mod expr;
mod flow;
mod instance;
mod integer;
mod intrinsic;
mod loans;
mod locate;
mod merge;
mod operator;
mod pattern;
mod place;
mod select;
mod sequence;
mod traps;
mod value;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use glovebox_circuit::{Bit, Builder};
use glovebox_tfhe::Budget;
pub(super) use instance::{Instances, concrete};
pub(super) use integer::Int;
use proc_macro2::Span;
pub(super) use value::{Enum, Value};

use super::diagnostic::{Refusal, Result, refusal, refuse};
use super::ir::{Body, Local, Routine};
use super::limits;
use super::program::{FunctionId, Program};
use flow::{Looping, Target};
use instance::Instance;
use loans::Loans;
use traps::Traps;

/// Why evaluation did not come to a value.
enum Stop {
    Refused(Box<Refusal>),
    /// This path has jumped or panicked. Other paths may go on.
    Left,
}

impl From<Box<Refusal>> for Stop {
    fn from(refusal: Box<Refusal>) -> Self {
        Self::Refused(refusal)
    }
}

type Flow<T = Value> = std::result::Result<T, Stop>;

/// One call of a function or a closure.
#[derive(Clone)]
struct Frame {
    serial: u64,
    /// The slot of its first local.
    base: usize,
    routine: Rc<Routine>,
    instance: Rc<Instance>,
    /// In the library: the place in the user's file that led here.
    site: Option<Span>,
}

impl Frame {
    /// Where to tell the user that something happened at `span`.
    fn locate(&self, span: Span) -> Span {
        self.site.unwrap_or(span)
    }

    /// Clears locals that have died. A capture is numbered where it is first used, but outlives any loop.
    fn forget(&self, locals: &Range<Local>, store: &mut [Value]) {
        let captures = &self.routine.captures;
        let later = captures[captures.partition_point(|capture| capture.local < locals.start)..].iter();
        let mut start = locals.start;
        for end in
            later.map(|capture| capture.local).take_while(|&local| local < locals.end).chain([locals.end])
        {
            store[self.base + start..self.base + end].fill(Value::Unset);
            start = end + 1;
        }
    }
}

pub(super) struct Machine<'p> {
    program: &'p Program,
    pub(super) builder: &'p mut Builder,
    /// The locals of every frame.
    store: Vec<Value>,
    /// The secret conditions of the branches around the current point.
    conditions: Vec<Bit>,
    targets: Vec<Target>,
    /// A jump that no secret guards, on its way to the target with this index.
    leaping: Option<(usize, Value)>,
    loops: Vec<Looping>,
    loans: Loans,
    traps: Traps,
    /// Each `if c { a } else { b }` so far, for the sake of its mirror image.
    selections: HashMap<[Bit; 3], Bit>,
    /// The patterns that are known to cover their type.
    exhaustive: HashSet<(*const Instance, *const ())>,
    frames_made: u64,
    call_depth: usize,
    /// The place in the user's file that is being evaluated.
    span: Span,
}

impl<'p> Machine<'p> {
    pub(super) fn new(program: &'p Program, builder: &'p mut Builder, span: Span) -> Self {
        Self {
            program,
            builder,
            store: Vec::new(),
            conditions: Vec::new(),
            targets: Vec::new(),
            leaping: None,
            loops: Vec::new(),
            loans: Loans::default(),
            traps: Traps::default(),
            selections: HashMap::new(),
            exhaustive: HashSet::new(),
            frames_made: 0,
            call_depth: 0,
            span,
        }
    }

    /// Calls a function that is not generic. It gives no value if it always panics.
    pub(super) fn run(&mut self, function: FunctionId, args: Vec<Value>) -> Result<Option<Value>> {
        let instance = self.program.instances.get(self.program, function, Vec::new(), self.span)?;
        finished(self.call(&instance, args))
    }

    /// Counts work, and refuses a program that asks for too much.
    pub(super) fn spend(&self, steps: usize) -> Result<()> {
        if self.program.spend(steps) && self.builder.nodes() <= limits::NODES {
            Ok(())
        } else {
            Err(self.over_budget(0))
        }
    }

    /// Refuses one large operation before it is built.
    fn reserve(&self, nodes: usize) -> Result<()> {
        if self.builder.nodes() + nodes <= limits::NODES { Ok(()) } else { Err(self.over_budget(nodes)) }
    }

    #[cold]
    fn over_budget(&self, more_nodes: usize) -> Box<Refusal> {
        let limit = if self.builder.nodes() + more_nodes > limits::NODES {
            format!("{} gates", limits::NODES)
        } else {
            format!("{} steps", limits::STEPS)
        };
        if let Some(looping) = self.loops.iter().max_by_key(|looping| looping.rounds) {
            return looping.refusal(&limit);
        }
        let help = "use narrower integers or less data, or split the work into several programs";
        refusal(self.span, format!("the program grows past the limit of {limit} here"), help)
    }

    fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Result<T> {
        refuse(self.span, message, help)
    }

    /// Evaluates a constant, apart from whatever path asked for it.
    fn evaluate_constant(program: &Program, instance: &Rc<Instance>, span: Span) -> Result<Value> {
        let mut builder = Builder::new(Budget::GATES);
        let mut machine = Machine::new(program, &mut builder, span);
        let value = finished(machine.call(instance, Vec::new()))?;
        value.ok_or_else(|| machine.traps.first_as_refusal(span))
    }
}

/// The value of a constant expression that stands in a type.
pub(super) fn constant(program: &Program, body: Body, span: Span) -> Result<u128> {
    let instance = Rc::new(Instance::of_body(Rc::new(body), Vec::new(), false));
    let known = match Machine::evaluate_constant(program, &instance, span)? {
        Value::Int(int) => int.as_known(),
        Value::Bool(bit) => bit.constant().map(u128::from),
        _ => None,
    };
    known.ok_or_else(|| refusal(span, "this constant is no integer", "use an integer, a `bool` or a `char`"))
}

/// The value of a path that came to its end.
fn finished<T>(flow: Flow<T>) -> Result<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Left) => Ok(None),
        Err(Stop::Refused(refusal)) => Err(refusal),
    }
}
