//! Variables, the frames that hold them, and what closures capture.

use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::Span;

use super::control::Target;
use super::{Checker, Typed};
use crate::rust::ir::{Capture, Expr, Holding, Kind, Label, Local, Pattern, Routine};
use crate::rust::program::{Namespace, ScopeId};
use crate::rust::ty::Ty;

#[derive(Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) ty: Ty,
    pub(super) local: Local,
    pub(super) mutable: bool,
    frame: usize,
    scope: ScopeId,
}

/// The variables in scope. A later one shadows an earlier one of the same name.
#[derive(Default)]
pub(super) struct Variables {
    by_name: HashMap<String, Vec<Variable>>,
    order: Vec<String>,
}

impl Variables {
    pub(super) fn declare(&mut self, variable: Variable) -> Local {
        let local = variable.local;
        self.order.push(variable.name.clone());
        self.by_name.entry(variable.name.clone()).or_default().push(variable);
        local
    }
}

pub(super) struct Frame {
    pub(super) locals: usize,
    pub(super) exit: Label,
    pub(super) output: Ty,
    pub(super) targets: Vec<Target>,
    /// The names of the locals that were not declared `mut`.
    pub(super) immutable: HashMap<Local, String>,
    /// Whether a pattern has `ref mut`, which may borrow any captured variable.
    pub(super) has_ref_mut: bool,
    moves: bool,
    captures: Vec<Capture>,
    /// The local that stands for each captured variable, by its own frame and local.
    captured: HashMap<(usize, Local), Local>,
}

impl Checker<'_, '_> {
    pub(super) fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a body is checked inside its frame")
    }

    pub(super) fn enter_frame(&mut self, output: Ty, moves: bool) {
        let exit = self.new_label();
        let (immutable, captured) = Default::default();
        self.frames.push(Frame {
            locals: 0,
            exit,
            output,
            targets: Vec::new(),
            immutable,
            has_ref_mut: false,
            moves,
            captures: Vec::new(),
            captured,
        });
    }

    pub(super) fn leave_frame(&mut self, params: Vec<Pattern>, body: Expr) -> Rc<Routine> {
        let Frame { locals, exit, mut captures, has_ref_mut, moves, .. } =
            self.frames.pop().expect("frames are left as they were entered");
        for capture in &mut captures {
            if has_ref_mut {
                capture.note_change(moves);
            }
            if capture.holding == Holding::Lent {
                self.note_change(&capture.source);
                let (place, unused) =
                    (std::mem::replace(&mut capture.source, Expr::unit(body.span)), self.new_local());
                capture.source = place.wrap(|place| Kind::Borrow(place, unused));
            }
        }
        Rc::new(Routine { params, body, locals, exit, captures })
    }

    pub(super) fn new_local(&mut self) -> Local {
        self.frames.last_mut().expect("a body is checked inside its frame").new_local()
    }

    pub(super) fn new_variable(&mut self, name: String, ty: Ty, mutable: bool) -> Variable {
        let local = self.new_local();
        if !mutable {
            self.frame().immutable.insert(local, name.clone());
        }
        Variable { name, ty, local, mutable, frame: self.frames.len() - 1, scope: self.scope }
    }

    /// Forgets, afterwards, the variables and the items that `check` declares.
    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, scope) = (self.variables.order.len(), self.scope);
        let checked = check(self);
        for name in self.variables.order.drain(mark..) {
            self.variables.by_name.get_mut(&name).and_then(Vec::pop);
        }
        self.scope = scope;
        checked
    }

    pub(super) fn variable(&mut self, name: &str, span: Span) -> Option<Typed> {
        let variable = self.variables.by_name.get(name)?.last()?.clone();
        // An item of an inner block shadows a variable of an outer one.
        if self.program.shadows(self.scope, variable.scope, name, Namespace::Value) {
            return None;
        }
        Some(self.access(&variable, self.frames.len() - 1, span).typed(variable.ty))
    }

    /// The variable as a place in this frame.
    fn access(&mut self, variable: &Variable, frame: usize, span: Span) -> Expr {
        if frame == variable.frame {
            return Kind::Local(variable.local).at(span);
        }
        let key = (variable.frame, variable.local);
        if !self.frames[frame].captured.contains_key(&key) {
            let source = self.access(variable, frame - 1, span);
            let closure = &mut self.frames[frame];
            let holding = if variable.mutable { Holding::Unchanged } else { Holding::Immutable };
            let local = closure.new_local();
            closure.captures.push(Capture { source, local, holding });
            closure.captured.insert(key, local);
            if !variable.mutable {
                closure.immutable.insert(local, variable.name.clone());
            }
        }
        let held = Kind::Local(self.frames[frame].captured[&key]).at(span);
        if variable.mutable { held.wrap(Kind::Deref) } else { held }
    }

    /// Notes that this place may change, which matters if it lies in a captured variable.
    pub(super) fn note_change(&mut self, place: &Expr) {
        match &place.kind {
            Kind::Field(base, _) | Kind::Index(base, _) => self.note_change(base),
            Kind::Deref(reference) if let Kind::Local(local) = reference.kind => {
                let frame = self.frame();
                if let Ok(index) = frame.captures.binary_search_by_key(&local, |capture| capture.local) {
                    frame.captures[index].note_change(frame.moves);
                }
            }
            _ => {}
        }
    }
}

impl Capture {
    fn note_change(&mut self, moves: bool) {
        if self.holding == Holding::Unchanged {
            self.holding = if moves { Holding::Owned } else { Holding::Lent };
        }
    }
}

impl Frame {
    fn new_local(&mut self) -> Local {
        self.locals += 1;
        self.locals - 1
    }
}
