//! Generic parameters, their bounds, and the signatures that use them.

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{FnArg, GenericParam, TypeImplTrait, TypeParamBound, WherePredicate};

use super::opaque::Returned;
use super::{FunctionId, Lowerer, Program, ScopeId, Signature, Source, name_of};
use crate::rust::diagnostic::{Result, refuse};
use crate::rust::ty::{Bound, Head, Ty};

/// The parameters in scope in an item, and what is known about them.
#[derive(Clone, Default)]
pub(in crate::rust) struct Generics {
    pub(in crate::rust) params: Vec<Param>,
    /// How many of them belong to the trait or the `impl` around a function.
    pub(in crate::rust) inherited: usize,
    pub(in crate::rust) bounds: Vec<Bound>,
    pub(in crate::rust) self_ty: Option<Ty>,
    /// The trait of the `impl` block.
    pub(in crate::rust) implemented: Option<Bound>,
}

#[derive(Clone)]
pub(in crate::rust) struct Param {
    pub(in crate::rust) name: String,
    /// The type of a const parameter.
    pub(in crate::rust) constant: Option<Ty>,
    pub(super) default: Option<Ty>,
}

impl Param {
    pub(super) fn anonymous(ty: &TypeImplTrait) -> Self {
        Self { name: anonymous_name(ty), constant: None, default: None }
    }
}

impl Generics {
    pub(super) fn of_trait() -> Self {
        let params = vec![Param { name: "Self".into(), constant: None, default: None }];
        Self { params, self_ty: Some(Head::Param(0).into()), ..Self::default() }
    }

    /// The parameters as their own arguments.
    pub(in crate::rust) fn identity(&self) -> Vec<Ty> {
        (0..self.params.len()).map(|index| Head::Param(index).into()).collect()
    }

    pub(in crate::rust) fn position(&self, name: &str) -> Option<usize> {
        self.params.iter().rposition(|param| param.name == name)
    }

    pub(super) fn with_params(
        mut self,
        program: &Program,
        scope: ScopeId,
        syntax: &syn::Generics,
    ) -> Result<Self> {
        for param in &syntax.params {
            let mut lowerer = Lowerer::new(program, scope, &self);
            let (ident, constant, default) = match param {
                GenericParam::Lifetime(_) => continue,
                GenericParam::Type(param) => {
                    (&param.ident, None, param.default.as_ref().map(|ty| lowerer.ty(ty)).transpose()?)
                }
                GenericParam::Const(param) => {
                    let ty = lowerer.ty(&param.ty)?;
                    let default = param.default.as_ref().map(|expr| lowerer.constant(expr, ty.clone()));
                    (&param.ident, Some(ty), default.transpose()?)
                }
            };
            self.params.push(Param { name: name_of(ident), constant, default });
        }
        Ok(self)
    }

    pub(super) fn with_bounds(
        mut self,
        program: &Program,
        scope: ScopeId,
        syntax: &syn::Generics,
        anonymous: &[&TypeImplTrait],
    ) -> Result<Self> {
        let mut clauses: Vec<(syn::Type, &TypeParamBound)> = Vec::new();
        for param in syntax.type_params() {
            let subject = syn::Type::Path(syn::TypePath { qself: None, path: param.ident.clone().into() });
            clauses.extend(param.bounds.iter().map(|bound| (subject.clone(), bound)));
        }
        for &ty in anonymous {
            clauses.extend(ty.bounds.iter().map(|bound| (syn::Type::ImplTrait(ty.clone()), bound)));
        }
        for predicate in syntax.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let WherePredicate::Type(predicate) = predicate {
                clauses.extend(predicate.bounds.iter().map(|bound| (predicate.bounded_ty.clone(), bound)));
            }
        }
        // A bound may name `I::Item` before the one that makes `I` an iterator, so failures are retried.
        while !clauses.is_empty() {
            let (before, mut failure) = (clauses.len(), None);
            clauses.retain(|(subject, bound)| {
                let mut lowerer = Lowerer::new(program, scope, &self);
                let lowered = lowerer.ty(subject).and_then(|subject| lowerer.bounds(&subject, [*bound]));
                lowered
                    .map(|bounds| self.bounds.extend(bounds))
                    .map_err(|error| failure = Some(error))
                    .is_err()
            });
            if let Some(failure) = failure.filter(|_| clauses.len() == before) {
                return Err(failure);
            }
        }
        Ok(self)
    }
}

/// The name of the parameter that an `impl Trait` stands for.
pub(super) fn anonymous_name(ty: &TypeImplTrait) -> String {
    let start = ty.impl_token.span.start();
    format!("impl at {}:{}", start.line, start.column + 1)
}

#[derive(Default)]
struct ImplTraits<'a>(Vec<&'a TypeImplTrait>);

impl<'a> Visit<'a> for ImplTraits<'a> {
    fn visit_type_impl_trait(&mut self, ty: &'a TypeImplTrait) {
        self.0.push(ty);
        visit::visit_type_impl_trait(self, ty);
    }
}

impl Signature {
    pub(super) fn of(program: &Program, id: FunctionId) -> Result<Self> {
        let function = program.functions.get(id);
        let scope = function.scope;
        let mut generics = Generics::clone(&*program.owner_generics(function.owner)?);
        generics.inherited = generics.params.len();
        let syntax = match &function.source {
            Source::Function(syntax, _) => syntax,
            Source::Constant(ty, _) => {
                let output = Lowerer::new(program, scope, &generics).ty(ty)?;
                return Ok(Self { generics, inputs: Vec::new(), returned: Returned::plain(&output), output });
            }
            Source::Unsupported(what, help) => {
                return refuse(function.name.span(), format!("{what} is not supported in a circuit"), *help);
            }
        };
        if let Some(keyword) = syntax.asyncness {
            return refuse(keyword.span(), "`async` is not supported in a circuit", "write a plain function");
        }
        let (mut anonymous, mut opaque) = (ImplTraits::default(), ImplTraits::default());
        syntax.inputs.iter().for_each(|input| anonymous.visit_fn_arg(input));
        opaque.visit_return_type(&syntax.output);

        generics = generics.with_params(program, scope, &syntax.generics)?;
        generics.params.extend(anonymous.0.iter().map(|ty| Param::anonymous(ty)));
        generics = generics.with_bounds(program, scope, &syntax.generics, &anonymous.0)?;

        let mut lowerer = Lowerer::new(program, scope, &generics);
        let inputs = syntax.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => lowerer.ty(&receiver.ty),
            FnArg::Typed(typed) => lowerer.ty(&typed.ty),
        });
        let inputs = inputs.collect::<Result<_>>()?;
        let (returned, output) = Returned::of(program, id, &generics, &syntax.output, &opaque.0)?;
        Ok(Self { generics, inputs, output, returned })
    }
}
