//! `impl Trait` in a function's result.
//!
//! Callers are checked against its bounds alone, since the type behind it may have other methods of the same
//! names. That type is revealed only for the evaluator.

use proc_macro2::Span;
use syn::{ReturnType, TypeImplTrait};

use super::generics::Param;
use super::{FunctionId, Generics, Lowerer, Owner, Program};
use crate::rust::diagnostic::{Result, refuse};
use crate::rust::infer::Infer;
use crate::rust::limits;
use crate::rust::ty::{Bound, Head, Ty};

/// A function's result, in which each `impl Trait` is one more parameter after the function's own.
pub(in crate::rust) struct Returned {
    pub(in crate::rust) ty: Ty,
    pub(in crate::rust) opaque_types: usize,
    /// What the body must show of those.
    pub(in crate::rust) bounds: Vec<Bound>,
    /// What callers may assume of them, with all that it implies.
    promises: Vec<Bound>,
}

impl Returned {
    pub(super) fn plain(ty: &Ty) -> Self {
        Self { ty: ty.clone(), opaque_types: 0, bounds: Vec::new(), promises: Vec::new() }
    }

    /// Also gives the result as callers see it.
    pub(super) fn of(
        program: &Program,
        id: FunctionId,
        generics: &Generics,
        syntax: &ReturnType,
        opaque: &[&TypeImplTrait],
    ) -> Result<(Self, Ty)> {
        let function = program.functions.get(id);
        let Some(first) = opaque.first() else {
            let ty = Lowerer::new(program, function.scope, generics).output(syntax)?;
            return Ok((Self::plain(&ty), ty));
        };
        if matches!(function.owner, Owner::Trait(_)) {
            let message = "a trait's method that returns `impl Trait` is not supported";
            return refuse(first.impl_token.span, message, "return an associated type, or an array");
        }
        let mut widened = generics.clone();
        widened.params.extend(opaque.iter().map(|ty| Param::anonymous(ty)));
        widened = widened.with_bounds(program, function.scope, &syn::Generics::default(), opaque)?;
        let ty = Lowerer::new(program, function.scope, &widened).output(syntax)?;

        let own = generics.identity();
        let hidden = (0..opaque.len()).map(|index| Ty::new(Head::Opaque(id, index), &own[..]));
        let args = Vec::from_iter(own.iter().cloned().chain(hidden));
        let implied = Infer::within(program, &widened, first.impl_token.span)?.into_assumptions();
        let mut promises = Vec::from_iter(implied.iter().map(|bound| bound.substitute(&args)));
        promises.retain(|bound| bound.args[0].contains(&|head| matches!(head, Head::Opaque(..))));
        let (seen, bounds) = (ty.substitute(&args), widened.bounds.split_off(generics.bounds.len()));
        Ok((Self { ty, opaque_types: opaque.len(), bounds, promises }, seen))
    }
}

impl Program {
    /// The bounds of an opaque type, and of its associated types. Any other type has none.
    pub(in crate::rust) fn promises(&self, ty: &Ty) -> Vec<Bound> {
        let Head::Opaque(id, _) = ty.head() else { return Vec::new() };
        let Ok(signature) = self.signature(id) else { return Vec::new() };
        self.spend(signature.returned.promises.len());
        signature.returned.promises.iter().map(|bound| bound.substitute(ty.args())).collect()
    }

    /// The type with what each `impl Trait` in it stands for.
    pub(in crate::rust) fn reveal(&self, ty: &Ty, span: Span) -> Result<Ty> {
        let too_complex = || {
            let message = format!("the types here are too complex: the limit is {} parts", limits::TYPE_SIZE);
            refuse(span, message, "return fewer `impl Trait` types inside one another")
        };
        if !ty.contains(&|head| matches!(head, Head::Opaque(..))) {
            return Ok(ty.clone());
        } else if !self.spend(16 + ty.size()) {
            return too_complex();
        }
        let _level = self.descend(span)?;
        let args = ty.args().iter().map(|arg| self.reveal(arg, span)).collect::<Result<Vec<_>>>()?;
        let revealed = match ty.head() {
            Head::Opaque(id, index) => self.reveal(&self.body(id)?.hidden[index].substitute(&args), span)?,
            head => Ty::new(head, args),
        };
        if revealed.size() > limits::TYPE_SIZE { too_complex() } else { Ok(revealed) }
    }
}
