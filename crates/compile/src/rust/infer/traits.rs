//! Decides trait bounds, and finds associated types.

use proc_macro2::Span;

use super::{Infer, Obligation};
use crate::rust::diagnostic::{Result, refuse};
use crate::rust::program::{ImplId, TraitId};
use crate::rust::ty::{Bound, Head, Ty};

/// Why a bound holds.
#[derive(Clone)]
pub(in crate::rust) enum Evidence {
    /// One of the function's own bounds.
    Assumed(Bound),
    /// A bound of an `impl Trait` that a function returns.
    Promised(Bound),
    Impl(ImplId),
    /// What `derive` would write; tuples, arrays and scalars have the same.
    Structural,
    /// A function or a closure can be called.
    Callable,
    /// A trait with nothing to run, such as `Sized` or `Debug`.
    Marker,
}

enum Selection {
    One(Evidence),
    Undecided,
    None,
}

/// The deepest chain of obligations, as rustc's default `recursion_limit`.
const MAX_DEPTH: usize = 128;

impl Infer<'_> {
    pub(super) fn assume(&mut self, bounds: &[Bound], span: Span) -> Result<()> {
        // Associated types may have bounds with associated types of their own, without end.
        const TYPE_LEVELS: usize = 3;
        let mut level = bounds.to_vec();
        for _ in 0..TYPE_LEVELS {
            let mut next = Vec::new();
            for bound in &level {
                for implied in self.program.with_supertraits(bound)? {
                    next.extend(self.program.bounds_of_types(&implied)?);
                    self.add_assumption(implied);
                }
            }
            level = next;
        }
        // `I::Item: Ord` and `I: Iterator<Item = T>` together say that `T: Ord`, which may say more.
        for _ in 0..TYPE_LEVELS {
            let mut normal = self.assumed.clone();
            for arg in normal.iter_mut().flat_map(|bound| &mut bound.args) {
                *arg = self.normal_form(arg, span).unwrap_or_else(|_| arg.clone());
            }
            if std::mem::take(&mut self.assumed) == normal {
                self.assumed = normal;
                break;
            }
            normal.into_iter().for_each(|bound| self.add_assumption(bound));
        }
        let integer = self.program.library_trait("Integer");
        let integers = self.assumed.iter().filter(|bound| bound.of == integer);
        self.integer_params = integers.map(|bound| bound.args[0].clone()).collect();
        Ok(())
    }

    fn add_assumption(&mut self, bound: Bound) {
        match self.assumed.iter_mut().find(|known| known.of == bound.of && known.args == bound.args) {
            Some(known) => known.bindings.extend(bound.bindings),
            None => self.assumed.push(bound),
        }
    }

    /// Whether an opaque type's bounds give it this trait.
    pub(in crate::rust) fn is_promised(&self, ty: &Ty, of: TraitId) -> bool {
        let ty = self.resolve(ty);
        self.program.promises(&ty).iter().any(|bound| bound.of == of && bound.args[0] == ty)
    }

    /// Whether the function's own bounds give `ty` this trait.
    pub(in crate::rust) fn assumes(&self, ty: &Ty, of: TraitId) -> bool {
        let ty = self.resolve(ty);
        self.assumed.iter().any(|bound| bound.of == of && bound.args[0] == ty)
    }

    /// A type without variables, with its associated types worked out.
    pub(in crate::rust) fn normal_form(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        self.probe(|infer| {
            let ty = infer.normalize(ty, span);
            infer.finish()?;
            let ty = infer.resolve(&ty);
            infer.check_size(span).map(|()| ty)
        })
    }

    /// Replaces each associated type by a variable, which gets its value once the trait is decided.
    pub(in crate::rust) fn normalize(&mut self, ty: &Ty, span: Span) -> Ty {
        self.normalize_at(ty, span, 0)
    }

    fn normalize_at(&mut self, ty: &Ty, span: Span, depth: usize) -> Ty {
        if ty.size() > crate::rust::limits::TYPE_SIZE {
            return self.resolve(ty);
        }
        let ty = ty.map(|arg| self.normalize_at(arg, span, depth));
        let Head::Assoc(of, index) = ty.head() else { return ty };
        let value = self.fresh();
        let bound = Bound { of, args: ty.args().to_vec(), bindings: vec![(index, value.clone())] };
        self.pending.push(Obligation { bound, span, depth, stalled_on: Vec::new() });
        value
    }

    pub(in crate::rust) fn require(&mut self, bound: &Bound, span: Span) {
        self.require_at(bound, span, 0);
    }

    fn require_at(&mut self, bound: &Bound, span: Span, depth: usize) {
        let bound = bound.map(|ty| self.normalize_at(ty, span, depth));
        self.pending.push(Obligation { bound, span, depth, stalled_on: Vec::new() });
    }

    /// Decides all the obligations that can be decided now.
    pub(in crate::rust) fn solve(&mut self) -> Result<()> {
        loop {
            let mut progress = false;
            self.program.spend(self.pending.len() / 4);
            for mut obligation in std::mem::take(&mut self.pending) {
                let stalled = &obligation.stalled_on;
                if !stalled.is_empty() && stalled.iter().all(|&var| self.vars[var].value.is_none()) {
                    self.pending.push(obligation);
                    continue;
                }
                self.check_size(obligation.span)?;
                match self.select(&obligation.bound, obligation.depth) {
                    Selection::One(evidence) => {
                        if self
                            .confirm(&obligation.bound, &evidence, obligation.span, obligation.depth)?
                            .is_none()
                        {
                            return self.unsatisfied(&obligation);
                        }
                        progress = true;
                    }
                    Selection::Undecided => {
                        obligation.stalled_on.clear();
                        for arg in &obligation.bound.args {
                            collect_vars(&self.resolve(arg), &mut obligation.stalled_on);
                        }
                        self.pending.push(obligation);
                    }
                    Selection::None => return self.unsatisfied(&obligation),
                }
            }
            if !progress {
                return Ok(());
            }
        }
    }

    fn unsatisfied<T>(&self, Obligation { bound, span, .. }: &Obligation) -> Result<T> {
        self.check_size(*span)?;
        let item = self.program.traits.get(bound.of);
        if self.program.is_library(item.scope) && item.name.to_string().ends_with("Integer") {
            let message = format!("this is not supported for `{}`", self.show(&bound.args[0]));
            let help = "use integers here; docs/programs.md lists the part of `std` that is built in";
            return refuse(*span, message, help);
        }
        let args = bound.args[1..].iter().map(|arg| self.show(arg));
        let bindings = bound.bindings.iter().filter(|(_, ty)| !self.is_unknown(ty));
        let bindings =
            bindings.map(|(index, ty)| format!("{} = {}", item.types[*index].ident, self.show(ty)));
        let list = Vec::from_iter(args.chain(bindings)).join(", ");
        let name = if list.is_empty() { item.name.to_string() } else { format!("{}<{list}>", item.name) };
        let message = format!("the trait `{name}` is not implemented for `{}`", self.show(&bound.args[0]));
        refuse(
            *span,
            message,
            "convert integers with `as`, and derive or implement traits for your own types",
        )
    }

    /// Whether the bounds could hold, for all that is known. It infers nothing.
    pub(in crate::rust) fn may_hold(&mut self, bounds: &[Bound], span: Span) -> bool {
        self.probe(|infer| {
            bounds.iter().for_each(|bound| infer.require(bound, span));
            infer.solve().is_ok()
        })
    }

    /// The evidence for a bound between types without variables, and the arguments of its `impl`.
    pub(in crate::rust) fn dispatch(&mut self, bound: &Bound, span: Span) -> Result<(Evidence, Vec<Ty>)> {
        if let Selection::One(evidence) = self.select(bound, 0)
            && let Some(args) = self.confirm(bound, &evidence, span, 0)?
        {
            self.finish()?;
            return Ok((evidence, args.iter().map(|arg| self.resolve(arg)).collect()));
        }
        self.unsatisfied(&Obligation { bound: bound.clone(), span, depth: 0, stalled_on: Vec::new() })
    }

    /// The parameters and the result that a pending `Fn` bound asks of this type.
    pub(in crate::rust) fn expected_call(&self, ty: &Ty) -> Option<Ty> {
        let (ty, call) = (self.shallow(ty), self.program.library_trait("Fn"));
        if ty.head() == Head::Fn {
            return Some(ty);
        }
        let mut bounds = self.pending.iter().map(|obligation| &obligation.bound);
        let bound = bounds.find(|bound| bound.of == call && self.shallow(&bound.args[0]) == ty)?;
        Some(Ty::new(Head::Fn, [self.shallow(&bound.args[1]), bound.bindings.first()?.1.clone()]))
    }

    fn select(&mut self, bound: &Bound, depth: usize) -> Selection {
        let item = self.program.traits.get(bound.of);
        let name = if self.program.is_library(item.scope) { item.name.to_string() } else { String::new() };
        if matches!(name.as_str(), "Sized" | "Send" | "Sync" | "Debug" | "Display" | "Hash" | "CalledInPlace")
        {
            return Selection::One(Evidence::Marker);
        }
        let subject = self.shallow(&bound.args[0]);
        if depth > MAX_DEPTH || !self.program.spend(16) {
            return Selection::None;
        } else if self.is_unknown(&subject) {
            return Selection::Undecided;
        }
        let (span, header) = (item.name.span(), Bound::new(bound.of, &bound.args[..]));
        let fits = |infer: &mut Self, evidence: &Evidence, deeply: bool| {
            infer.probe(|infer| {
                matches!(infer.confirm(&header, evidence, span, depth), Ok(Some(_)))
                    && (!deeply || infer.solve().is_ok())
            })
        };
        // As in rustc, the function's own bounds hide every `impl`.
        let assumed = self.assumed.iter().filter(|assumed| assumed.of == bound.of).cloned();
        let mut candidates = Vec::from_iter(assumed.map(Evidence::Assumed));
        let mut root = subject.clone();
        while let Head::Assoc(..) = root.head() {
            root = self.shallow(&root.arg(0));
        }
        let promised = self.program.promises(&root).into_iter().filter(|promise| promise.of == bound.of);
        candidates.extend(promised.map(Evidence::Promised));
        candidates.retain(|evidence| fits(self, evidence, false));
        if candidates.is_empty() {
            let impls = item.impls.borrow().clone();
            self.program.spend(impls.len());
            candidates
                .extend(impls.into_iter().filter(|&id| self.may_apply(id, &subject)).map(Evidence::Impl));
            candidates.extend(self.is_structural(&name, &subject).then_some(Evidence::Structural));
            candidates.extend((name == "Fn" && subject.head() == Head::Fn).then_some(Evidence::Callable));
            candidates.retain(|evidence| fits(self, evidence, false));
        }
        if candidates.len() > 1 {
            candidates.retain(|evidence| fits(self, evidence, true));
        }
        match (candidates.pop(), candidates.is_empty()) {
            (Some(evidence), true) => Selection::One(evidence),
            (Some(_), false) => Selection::Undecided,
            (None, _) => Selection::None,
        }
    }

    /// A quick look at the head of an `impl` block's type.
    fn may_apply(&self, id: ImplId, subject: &Ty) -> bool {
        let head =
            self.program.impl_generics(id).ok().and_then(|generics| Some(generics.self_ty.as_ref()?.head()));
        head.is_some_and(|head| {
            head == subject.head()
                || matches!((head, subject.head()), (Head::Param(_), _) | (Head::Int(_), Head::Var(_)))
        })
    }

    fn is_structural(&self, name: &str, subject: &Ty) -> bool {
        let compares = matches!(name, "PartialEq" | "Eq" | "PartialOrd" | "Ord");
        let copies = matches!(name, "Clone" | "Copy");
        let derivable = compares || copies || name == "Default";
        match subject.head() {
            Head::Bool | Head::Char | Head::Int(_) | Head::Var(_) | Head::Tuple | Head::Array => derivable,
            Head::Slice | Head::Str => compares,
            Head::Shared | Head::Fn => copies,
            Head::Adt(id) => {
                derivable && self.program.adts.get(id).derives.iter().any(|derived| derived == name)
            }
            _ => false,
        }
    }

    /// Infers what follows if the bound holds by this evidence. Returns the arguments of the `impl`, or
    /// nothing if the types do not fit.
    fn confirm(
        &mut self,
        bound: &Bound,
        evidence: &Evidence,
        span: Span,
        depth: usize,
    ) -> Result<Option<Vec<Ty>>> {
        let (subject, depth) = (self.shallow(&bound.args[0]), depth + 1);
        let mut args = Vec::new();
        let provided = match evidence {
            Evidence::Marker => bound.args.clone(),
            Evidence::Assumed(assumed) => assumed.args.clone(),
            Evidence::Promised(promise) => {
                let others = promise.args[1..].iter().map(|ty| self.normalize_at(ty, span, depth));
                std::iter::once(promise.args[0].clone()).chain(others).collect()
            }
            Evidence::Callable => vec![subject.clone(), subject.arg(0)],
            Evidence::Structural => {
                let parts = match subject.head() {
                    Head::Shared | Head::Fn => Vec::new(),
                    Head::Array => vec![subject.arg(0)],
                    Head::Adt(id) => {
                        let generics = self.program.adt_generics(id)?;
                        let typed =
                            subject.args().iter().zip(&generics.params).filter(|(_, p)| p.constant.is_none());
                        let is_free = id == self.program.library_adt("PhantomData")
                            || id == self.program.library_adt("Option")
                                && bound.of == self.program.library_trait("Default");
                        typed.filter(|_| !is_free).map(|(arg, _)| arg.clone()).collect()
                    }
                    _ => subject.args().to_vec(),
                };
                for part in parts {
                    let bound = Bound::new(bound.of, vec![part; bound.args.len()]);
                    self.pending.push(Obligation { bound, span, depth, stalled_on: Vec::new() });
                }
                vec![subject.clone(); bound.args.len()]
            }
            Evidence::Impl(id) => {
                let generics = self.program.impl_generics(*id)?;
                args = self.fresh_list(generics.params.len());
                generics
                    .bounds
                    .iter()
                    .for_each(|bound| self.require_at(&bound.substitute(&args), span, depth));
                let header = generics.implemented.iter().flat_map(|implemented| &implemented.args);
                header.map(|ty| self.normalize_at(&ty.substitute(&args), span, depth)).collect()
            }
        };
        if !self.unify_all(&provided, &bound.args) {
            return Ok(None);
        }
        for (index, wanted) in &bound.bindings {
            let found = match evidence {
                Evidence::Impl(id) => {
                    let ty = self.program.impl_type(*id, bound.of, *index)?;
                    self.normalize_at(&ty.substitute(&args), span, depth)
                }
                Evidence::Callable => subject.arg(1),
                Evidence::Assumed(known) | Evidence::Promised(known)
                    if let Some((_, ty)) = known.bindings.iter().find(|b| b.0 == *index) =>
                {
                    self.normalize_at(ty, span, depth)
                }
                _ => Ty::new(Head::Assoc(bound.of, *index), &provided[..]),
            };
            if !self.unify(wanted, &found) {
                return Ok(None);
            }
        }
        Ok(Some(args))
    }
}

fn collect_vars(ty: &Ty, vars: &mut Vec<usize>) {
    if let Head::Var(var) = ty.head() {
        vars.push(var);
    }
    ty.args().iter().for_each(|arg| collect_vars(arg, vars));
}
