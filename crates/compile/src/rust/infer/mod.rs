//! Type inference: unification, with rustc's rules for integer literals, and pending trait bounds.

mod traits;

use proc_macro2::Span;
pub(super) use traits::Evidence;

use super::diagnostic::{Result, refuse};
use super::limits;
use super::program::{Generics, Program};
use super::ty::{Bound, Head, IntTy, Ty};

pub(super) struct Infer<'p> {
    program: &'p Program,
    vars: Vec<Var>,
    /// The variables in the order in which they got their values, so that a trial can be undone.
    trail: Vec<usize>,
    pending: Vec<Obligation>,
    /// What the function's own bounds promise.
    assumed: Vec<Bound>,
    param_names: Vec<String>,
    /// In the library, a parameter with the bound `Integer` behaves as an integer type does.
    integer_params: Vec<Ty>,
    /// Set when a type grows past the limit; everything found after that is void.
    overflowed: std::cell::Cell<bool>,
}

struct Var {
    value: Option<Ty>,
    /// The type of an integer literal.
    integer: bool,
}

/// A bound that must hold.
struct Obligation {
    bound: Bound,
    span: Span,
    /// How many other obligations led to this one.
    depth: usize,
    /// The variables that left it undecided. Nothing new can be said until one has a value.
    stalled_on: Vec<usize>,
}

impl<'p> Infer<'p> {
    pub(super) fn new(program: &'p Program) -> Self {
        Self {
            program,
            vars: Vec::new(),
            trail: Vec::new(),
            pending: Vec::new(),
            assumed: Vec::new(),
            param_names: Vec::new(),
            integer_params: Vec::new(),
            overflowed: false.into(),
        }
    }

    /// For the inside of a generic function.
    pub(super) fn within(program: &'p Program, generics: &Generics, span: Span) -> Result<Self> {
        let mut infer = Self::new(program);
        infer.param_names = generics.params.iter().map(|param| param.name.clone()).collect();
        infer.assume(&generics.bounds, span)?;
        Ok(infer)
    }

    pub(super) fn into_assumptions(self) -> Vec<Bound> {
        self.assumed
    }

    pub(super) fn fresh(&mut self) -> Ty {
        self.new_var(false)
    }

    pub(super) fn fresh_integer(&mut self) -> Ty {
        self.new_var(true)
    }

    pub(super) fn fresh_list(&mut self, count: usize) -> Vec<Ty> {
        (0..count).map(|_| self.fresh()).collect()
    }

    fn new_var(&mut self, integer: bool) -> Ty {
        self.vars.push(Var { value: None, integer });
        Head::Var(self.vars.len() - 1).into()
    }

    /// The type, with its head resolved as far as is known.
    pub(super) fn shallow(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Head::Var(var) = ty.head()
            && let Some(value) = &self.vars[var].value
        {
            self.program.spend(1);
            ty = value;
        }
        ty.clone()
    }

    /// The type, with every variable resolved as far as is known.
    pub(super) fn resolve(&self, ty: &Ty) -> Ty {
        self.resolve_within(ty, &mut limits::TYPE_SIZE.clone())
    }

    fn resolve_within(&self, ty: &Ty, room: &mut usize) -> Ty {
        if !self.take(room) {
            return Head::Never.into();
        }
        self.shallow(ty).map(|arg| self.resolve_within(arg, room))
    }

    /// Variables can make a type exponentially larger than it looks, so every walk over one is counted.
    fn take(&self, room: &mut usize) -> bool {
        if *room == 0 || !self.program.spend(2) {
            self.overflowed.set(true);
            return false;
        }
        *room -= 1;
        true
    }

    pub(super) fn check_size(&self, span: Span) -> Result<()> {
        if self.overflowed.get() {
            let message = format!("the types here are too complex: the limit is {} parts", limits::TYPE_SIZE);
            return refuse(
                span,
                message,
                "use arrays or structs instead of nested tuples, and annotate types",
            );
        }
        Ok(())
    }

    /// Whether nothing at all is known about the type.
    pub(super) fn is_unknown(&self, ty: &Ty) -> bool {
        matches!(self.shallow(ty).head(), Head::Var(var) if !self.vars[var].integer)
    }

    pub(super) fn is_integer(&self, ty: &Ty) -> bool {
        let ty = self.shallow(ty);
        match ty.head() {
            Head::Int(_) => true,
            Head::Var(var) => self.vars[var].integer,
            _ => self.integer_params.contains(&ty),
        }
    }

    /// Makes two types equal, or changes nothing.
    pub(super) fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let mark = self.trail.len();
        let unified = self.unify_within(a, b, &mut limits::TYPE_SIZE.clone());
        if !unified {
            self.undo(mark);
        }
        unified
    }

    fn unify_all(&mut self, a: &[Ty], b: &[Ty]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.unify(a, b))
    }

    fn unify_within(&mut self, a: &Ty, b: &Ty, room: &mut usize) -> bool {
        let (a, b) = (self.shallow(a), self.shallow(b));
        match (a.head(), b.head()) {
            _ if !self.take(room) => false,
            (Head::Var(x), Head::Var(y)) if x == y => true,
            // The younger of two like variables points at the older, which keeps chains short.
            (Head::Var(x), Head::Var(y)) if (!self.vars[x].integer, x) < (!self.vars[y].integer, y) => {
                self.bind(y, a)
            }
            (Head::Var(var), _) => self.bind(var, b),
            (_, Head::Var(var)) => self.bind(var, a),
            (x, y) => {
                x == y
                    && a.args().len() == b.args().len()
                    && a.args().iter().zip(b.args()).all(|(a, b)| self.unify_within(a, b, room))
            }
        }
    }

    fn bind(&mut self, var: usize, ty: Ty) -> bool {
        let fits = if self.vars[var].integer {
            self.is_integer(&ty)
        } else {
            !self.resolve(&ty).contains(&|head| head == Head::Var(var))
        };
        if fits {
            self.vars[var].value = Some(ty);
            self.trail.push(var);
        }
        fits
    }

    fn undo(&mut self, mark: usize) {
        for var in self.trail.drain(mark..) {
            self.vars[var].value = None;
        }
    }

    /// Runs a trial, and undoes all that it inferred.
    pub(super) fn probe<T>(&mut self, trial: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, vars, pending) = (self.trail.len(), self.vars.len(), std::mem::take(&mut self.pending));
        let outcome = trial(self);
        self.undo(mark);
        self.vars.truncate(vars);
        self.pending = pending;
        outcome
    }

    /// Ends inference: a literal that nothing constrains is an `i32`, and every bound must be decided.
    pub(super) fn finish(&mut self) -> Result<()> {
        self.solve()?;
        for var in 0..self.vars.len() {
            if self.vars[var].integer && self.vars[var].value.is_none() {
                self.bind(var, IntTy::I32.into());
            }
        }
        self.solve()?;
        match self.pending.first() {
            Some(undecided) => annotations_needed(undecided.span),
            None => Ok(()),
        }
    }

    pub(super) fn show(&self, ty: &Ty) -> String {
        self.program.show(&self.resolve(ty), &|head| match head {
            Head::Var(var) if self.vars[var].integer => "{integer}".into(),
            Head::Param(index) if index < self.param_names.len() => self.param_names[index].clone(),
            _ => "_".into(),
        })
    }
}

pub(super) fn annotations_needed<T>(span: Span) -> Result<T> {
    refuse(span, "type annotations needed", "state the type, as in `let total: u32 = ..` or `sum::<u32>()`")
}
