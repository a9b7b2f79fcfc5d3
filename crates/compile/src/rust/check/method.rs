//! Finds methods and associated items in rustc's order: for each step of dereferencing, by value, by `&`
//! and by `&mut`; and at each, inherent items before those of traits.

use proc_macro2::Span;

use super::{Checker, Expect, Typed, span_of};
use crate::rust::diagnostic::{Result, refuse};
use crate::rust::ir::Kind;
use crate::rust::library;
use crate::rust::program::{FunctionId, ImplId, Lowerer, Owner, Source, name_of};
use crate::rust::ty::{Head, Ty};

impl Checker<'_, '_> {
    pub(super) fn method_call(&mut self, syntax: &syn::ExprMethodCall, expect: Expect) -> Result<Typed> {
        let span = syntax.method.span();
        let receiver = self.expr(&syntax.receiver, Expect::Nothing)?;
        let (id, receiver) = self.find_method(receiver, &name_of(&syntax.method), span)?;
        let arguments =
            syntax.turbofish.clone().map_or(syn::PathArguments::None, syn::PathArguments::AngleBracketed);
        let segment = syn::PathSegment { ident: syntax.method.clone(), arguments };
        let callee = self.instantiate(id, Vec::new(), Some(&segment), span)?;
        self.demand(&receiver.ty, &callee.inputs[0], span_of(&syntax.receiver))?;
        self.anticipate(&callee.output, expect)?;
        let mut args = self.arguments(&Vec::from_iter(&syntax.args), &callee.inputs[1..], span)?;
        args.insert(0, receiver.expr);
        Ok(Kind::Call(callee.id, args).at(span).typed(callee.output))
    }

    /// The method, and the receiver as it takes it.
    fn find_method(&mut self, mut place: Typed, name: &str, span: Span) -> Result<(FunctionId, Typed)> {
        self.infer.solve()?;
        let original = place.ty.clone();
        let mut candidates = self.program.associated_items(name);
        candidates.retain(|&id| self.program.functions.get(id).is_method());
        let mut steps = vec![self.known(&place.ty, span)?];
        while let Some(last) = steps.last().filter(|last| last.is_reference() || last.head() == Head::Array) {
            let next = if last.is_reference() { last.arg(0) } else { Ty::new(Head::Slice, [last.arg(0)]) };
            steps.push(self.known(&next, span)?);
        }
        for step in &steps {
            place.ty = step.clone();
            for borrow in [None, Some(false), Some(true)] {
                if borrow.is_none() && matches!(step.head(), Head::Slice | Head::Str) {
                    continue;
                }
                let ty = borrow.map_or_else(|| step.clone(), |mutable| Ty::reference(mutable, step.clone()));
                if let Some(id) = self.choose(&candidates, &ty, &steps, true, span)? {
                    return Ok((
                        id,
                        if let Some(mutable) = borrow { self.borrow(place, mutable)? } else { place },
                    ));
                }
            }
            if step.is_reference() {
                place = self.dereference(place)?;
            }
        }
        if matches!(place.ty.head(), Head::Var(_)) && library::is_integer_method(self.program, name) {
            let message = format!("can't call method `{name}` on ambiguous numeric type `{{integer}}`");
            return refuse(span, message, "give the number a type, as in `2u32` or `let x: u32`");
        }
        self.missing("method", name, &original, span)
    }

    pub(super) fn find_associated(&mut self, subject: &Ty, name: &str, span: Span) -> Result<FunctionId> {
        let candidates = self.program.associated_items(name);
        match self.choose(&candidates, subject, std::slice::from_ref(subject), false, span)? {
            Some(id) => Ok(id),
            None => self.missing("function, constant or variant", name, subject, span),
        }
    }

    fn missing<T>(&self, what: &str, name: &str, ty: &Ty, span: Span) -> Result<T> {
        let help = match name {
            "collect" | "to_vec" => "there is no `Vec`; fill an array with a loop or `std::array::from_fn`",
            "to_string" => "there is no `String`; return numbers or arrays of bytes",
            _ => {
                "check the spelling and the `use` lines; docs/programs.md lists the part of `std` that is built in"
            }
        };
        refuse(span, format!("no {what} named `{name}` found for `{}`", self.infer.show(ty)), help)
    }

    /// The one candidate whose receiver, or else whose `Self`, can be `ty`.
    fn choose(
        &mut self,
        candidates: &[FunctionId],
        ty: &Ty,
        steps: &[Ty],
        as_method: bool,
        span: Span,
    ) -> Result<Option<FunctionId>> {
        for inherent in [true, false] {
            let mut found = Vec::new();
            for &id in candidates {
                let owner = self.program.functions.get(id).owner;
                let in_turn = match owner {
                    Owner::Trait(of) if inherent => steps.iter().any(|step| self.infer.assumes(step, of)),
                    Owner::Trait(of) => {
                        self.generics.implemented.as_ref().is_some_and(|bound| bound.of == of)
                            || self.program.trait_in_scope(self.scope, of)
                    }
                    _ => {
                        inherent
                            && !matches!(steps[steps.len() - 1].head(), Head::Var(_))
                            && self.program.is_visible(id, self.scope)
                    }
                };
                if in_turn && self.applies(id, ty, as_method, span)? {
                    found.push(id);
                }
            }
            match found[..] {
                [] => {}
                [id] => return self.unless_hidden_by_std(id, steps, span).map(Some),
                _ => {
                    return refuse(
                        span,
                        "several items of this name apply",
                        "name the trait: `Trait::method(value)`",
                    );
                }
            }
        }
        Ok(None)
    }

    fn applies(&mut self, id: FunctionId, ty: &Ty, as_method: bool, span: Span) -> Result<bool> {
        let function = self.program.functions.get(id);
        let generics = match (self.program.owner_generics(function.owner), function.owner) {
            (Ok(generics), _) => generics,
            (Err(unsupported), Owner::Impl(block)) if self.may_be_for(block, ty) => return Err(unsupported),
            // An `impl` for an unsupported type, such as `Foo<f32>`, applies to nothing.
            (Err(_), _) => return Ok(false),
        };
        let mut declared = generics.self_ty.clone().unwrap_or_else(Ty::unit);
        self.program.spend(16);
        if as_method && let Source::Function(syntax, _) = &function.source {
            let receiver = syntax.receiver().expect("a method has a receiver");
            declared = Lowerer::new(self.program, function.scope, &generics).ty(&receiver.ty)?;
        }
        Ok(self.infer.probe(|infer| {
            let args = infer.fresh_list(generics.params.len());
            let bounds = Vec::from_iter(generics.bounds.iter().map(|bound| bound.substitute(&args)));
            infer.unify(&declared.substitute(&args), ty) && infer.may_hold(&bounds, span)
        }))
    }

    /// Whether a block is for `ty`, or for what that refers to, if its bounds hold.
    fn may_be_for(&mut self, block: ImplId, ty: &Ty) -> bool {
        let Ok((subject, params)) = self.program.impl_subject(block) else { return false };
        let ty = if ty.is_reference() { ty.arg(0) } else { ty.clone() };
        self.infer.probe(|infer| {
            let args = infer.fresh_list(params);
            infer.unify(&subject.substitute(&args), &ty)
        })
    }

    /// rustc prefers a method of `std` to one of the user's traits, even where the library here lacks it.
    fn unless_hidden_by_std(&self, id: FunctionId, steps: &[Ty], span: Span) -> Result<FunctionId> {
        let function = self.program.functions.get(id);
        let name = name_of(&function.name);
        let last = &steps[steps.len() - 1];
        let is_lacking = |ty: &Ty| library::lacks_method(self.program, ty, &name);
        if !self.program.is_library(function.scope) && steps.iter().any(is_lacking) {
            let message = format!(
                "`std` has a method `{name}` for `{}` too, which is not supported",
                self.infer.show(last)
            );
            return refuse(span, message, "rename your method, or call it as `Trait::method(value)`");
        }
        Ok(id)
    }
}
