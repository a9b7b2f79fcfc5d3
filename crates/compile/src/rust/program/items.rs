//! Structs, enums, traits, `impl` blocks and functions, and the facts computed about each.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use syn::Ident;
use syn::spanned::Spanned;

use super::opaque::Returned;
use super::{AdtId, FunctionId, Generics, ImplId, Lazy, Lowerer, Program, Reach, ScopeId, TraitId, name_of};
use crate::rust::diagnostic::{Result, invalid};
use crate::rust::ir::Body;
use crate::rust::ty::{Bound, Head, IntTy, Ty};
use crate::rust::{check, eval};

/// An enum, or a struct as an enum of one variant.
pub(in crate::rust) struct Adt {
    pub(in crate::rust) name: Ident,
    pub(in crate::rust) is_enum: bool,
    pub(in crate::rust) variants: Vec<Variant>,
    pub(in crate::rust) derives: Vec<String>,
    /// Each variant's position, if it is an enum.
    pub(super) positions: HashMap<String, usize>,
    pub(in crate::rust) repr: IntTy,
    pub(in crate::rust) scope: ScopeId,
    pub(super) syntax: syn::Generics,
    pub(super) generics: Lazy<Generics>,
    pub(super) discriminants: Lazy<Vec<i128>>,
}

pub(in crate::rust) struct Variant {
    pub(in crate::rust) name: String,
    pub(in crate::rust) shape: Shape,
    /// The names of the fields: `0`, `1` and so on in a tuple.
    pub(in crate::rust) fields: Vec<String>,
    pub(in crate::rust) is_default: bool,
    pub(super) discriminant: Option<syn::Expr>,
    pub(super) syntax: Vec<syn::Type>,
    pub(super) types: Lazy<Vec<Ty>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::rust) enum Shape {
    Unit,
    Tuple,
    Named,
}

impl Adt {
    pub(in crate::rust) fn variant_named(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }
}

pub(in crate::rust) struct Alias {
    pub(super) scope: ScopeId,
    pub(super) syntax: syn::ItemType,
    pub(super) lowered: Lazy<(Generics, Ty)>,
}

pub(in crate::rust) struct Trait {
    pub(in crate::rust) name: Ident,
    pub(in crate::rust) items: HashMap<String, FunctionId>,
    pub(in crate::rust) types: Vec<syn::TraitItemType>,
    pub(in crate::rust) impls: RefCell<Vec<ImplId>>,
    pub(in crate::rust) scope: ScopeId,
    pub(super) syntax: syn::Generics,
    pub(super) supertraits: Vec<syn::TypeParamBound>,
    pub(super) generics: Lazy<Generics>,
    pub(super) parents: Lazy<Vec<Bound>>,
    pub(super) type_bounds: Lazy<Vec<Bound>>,
}

pub(in crate::rust) struct Impl {
    pub(in crate::rust) items: HashMap<String, FunctionId>,
    pub(in crate::rust) scope: ScopeId,
    pub(super) types: HashMap<String, (syn::Type, Lazy<Ty>)>,
    /// The block without its items.
    pub(super) syntax: syn::ItemImpl,
    pub(super) generics: Lazy<Generics>,
}

#[derive(Clone, Copy)]
pub(in crate::rust) enum Owner {
    Free,
    Impl(ImplId),
    Trait(TraitId),
}

pub(in crate::rust) enum Source {
    Function(Box<syn::Signature>, Option<syn::Block>),
    Constant(Box<syn::Type>, Option<Box<syn::Expr>>),
    /// Something that may be declared but not used: what it is, and a way round.
    Unsupported(&'static str, &'static str),
}

/// A function, or a constant as a function without parameters.
pub(in crate::rust) struct Function {
    pub(in crate::rust) name: Ident,
    pub(in crate::rust) owner: Owner,
    pub(in crate::rust) scope: ScopeId,
    pub(in crate::rust) source: Source,
    pub(in crate::rust) public: bool,
    pub(super) reach: Reach,
    /// The evaluator supplies the body.
    pub(in crate::rust) intrinsic: bool,
    pub(super) signature: Lazy<Signature>,
    pub(super) body: Lazy<Body>,
}

impl Function {
    pub(in crate::rust) fn is_constant(&self) -> bool {
        matches!(self.source, Source::Constant(..))
    }

    pub(in crate::rust) fn is_method(&self) -> bool {
        matches!(&self.source, Source::Function(signature, _) if signature.receiver().is_some())
    }
}

pub(in crate::rust) struct Signature {
    pub(in crate::rust) generics: Generics,
    pub(in crate::rust) inputs: Vec<Ty>,
    /// The result as callers see it, and as the body does.
    pub(in crate::rust) output: Ty,
    pub(in crate::rust) returned: Returned,
}

impl Program {
    pub(in crate::rust) fn adt_generics(&self, id: AdtId) -> Result<Rc<Generics>> {
        let adt = self.adts.get(id);
        adt.generics.get(self, adt.name.span(), || {
            let mut generics = Generics::default().with_params(self, adt.scope, &adt.syntax)?;
            generics.self_ty = Some(Ty::new(Head::Adt(id), generics.identity()));
            generics.with_bounds(self, adt.scope, &adt.syntax, &[])
        })
    }

    /// The types of a variant's fields, for these generic arguments.
    pub(in crate::rust) fn field_types(&self, id: AdtId, variant: usize, args: &[Ty]) -> Result<Vec<Ty>> {
        let adt = self.adts.get(id);
        let variant = &adt.variants[variant];
        let types = variant.types.get(self, adt.name.span(), || {
            let generics = self.adt_generics(id)?;
            variant.syntax.iter().map(|ty| Lowerer::new(self, adt.scope, &generics).ty(ty)).collect()
        })?;
        self.spend(types.len() / 2);
        Ok(types.iter().map(|ty| ty.substitute(args)).collect())
    }

    pub(in crate::rust) fn discriminants(&self, id: AdtId) -> Result<Rc<Vec<i128>>> {
        let adt = self.adts.get(id);
        adt.discriminants.get(self, adt.name.span(), || {
            let mut values: Vec<i128> = Vec::new();
            for variant in &adt.variants {
                values.push(match &variant.discriminant {
                    Some(expr) => {
                        let value = self.constant(adt.scope, &Generics::default(), expr, adt.repr.into())?;
                        adt.repr.extend(value).cast_signed()
                    }
                    None => values.last().map_or(0, |last| last.wrapping_add(1)),
                });
            }
            Ok(values)
        })
    }

    /// The value of a constant expression that stands in a type.
    pub(super) fn constant(
        &self,
        scope: ScopeId,
        generics: &Generics,
        expr: &syn::Expr,
        ty: Ty,
    ) -> Result<u128> {
        let body = check::constant(self, scope, generics, expr, ty)?;
        let mut types = body.types.iter().chain(body.callees.iter().flat_map(|(_, args)| args));
        if types.any(|ty| ty.contains(&|head| matches!(head, Head::Param(_)))) {
            return invalid(expr.span(), "generic parameters may not be used in const operations");
        }
        eval::constant(self, body, expr.span())
    }

    pub(super) fn alias(&self, alias: &Alias) -> Result<Rc<(Generics, Ty)>> {
        alias.lowered.get(self, alias.syntax.ident.span(), || {
            let syntax = &alias.syntax.generics;
            let generics = Generics::default().with_params(self, alias.scope, syntax)?;
            let generics = generics.with_bounds(self, alias.scope, syntax, &[])?;
            let ty = Lowerer::new(self, alias.scope, &generics).ty(&alias.syntax.ty)?;
            Ok((generics, ty))
        })
    }

    /// A trait's parameters, of which `Self` is the first. The one bound is the trait itself.
    pub(in crate::rust) fn trait_generics(&self, id: TraitId) -> Result<Rc<Generics>> {
        let item = self.traits.get(id);
        item.generics.get(self, item.name.span(), || {
            let mut generics = Generics::of_trait().with_params(self, item.scope, &item.syntax)?;
            generics.bounds.push(Bound::new(id, generics.identity()));
            Ok(generics)
        })
    }

    /// A bound, and those that it implies for the same type.
    pub(in crate::rust) fn with_supertraits(&self, bound: &Bound) -> Result<Vec<Bound>> {
        let item = self.traits.get(bound.of);
        let parents = item.parents.get(self, item.name.span(), || {
            let generics = self.trait_generics(bound.of)?;
            let direct = Lowerer::new(self, item.scope, &generics)
                .bounds(&Head::Param(0).into(), &item.supertraits)?;
            let mut all = Vec::new();
            for parent in &direct {
                let implied = self.with_supertraits(parent)?;
                all.extend(Vec::from_iter(implied.into_iter().filter(|bound| !all.contains(bound))));
            }
            Ok(all)
        })?;
        Ok([bound.clone()]
            .into_iter()
            .chain(parents.iter().map(|parent| parent.substitute(&bound.args)))
            .collect())
    }

    /// What a bound promises about its associated types.
    pub(in crate::rust) fn bounds_of_types(&self, bound: &Bound) -> Result<Vec<Bound>> {
        let item = self.traits.get(bound.of);
        let bounds = item.type_bounds.get(self, item.name.span(), || {
            let generics = self.trait_generics(bound.of)?;
            let mut all = Vec::new();
            for (index, ty) in item.types.iter().enumerate() {
                let subject = Ty::new(Head::Assoc(bound.of, index), generics.identity());
                all.extend(Lowerer::new(self, item.scope, &generics).bounds(&subject, &ty.bounds)?);
            }
            Ok(all)
        })?;
        Ok(bounds.iter().map(|promise| promise.substitute(&bound.args)).collect())
    }

    /// An `impl` block's parameters, with its type and its trait.
    pub(in crate::rust) fn impl_generics(&self, id: ImplId) -> Result<Rc<Generics>> {
        let block = self.impls.get(id);
        let syntax = &block.syntax;
        block.generics.get(self, syntax.impl_token.span, || {
            let mut generics = Generics::default().with_params(self, block.scope, &syntax.generics)?;
            let self_ty = Lowerer::new(self, block.scope, &generics).ty(&syntax.self_ty)?;
            generics.self_ty = Some(self_ty.clone());
            generics = generics.with_bounds(self, block.scope, &syntax.generics, &[])?;
            if let Some((_, path, _)) = &syntax.trait_ {
                let mut lowerer = Lowerer::new(self, block.scope, &generics);
                generics.implemented = lowerer.bound(&self_ty, path)?.into_iter().next();
            }
            Ok(generics)
        })
    }

    /// An `impl` block's type and the number of its parameters, even if its bounds are not supported.
    pub(in crate::rust) fn impl_subject(&self, id: ImplId) -> Result<(Ty, usize)> {
        let block = self.impls.get(id);
        let generics = Generics::default().with_params(self, block.scope, &block.syntax.generics)?;
        Ok((Lowerer::new(self, block.scope, &generics).ty(&block.syntax.self_ty)?, generics.params.len()))
    }

    /// The associated type with this index, as an `impl` block defines it.
    pub(in crate::rust) fn impl_type(&self, id: ImplId, of: TraitId, index: usize) -> Result<Rc<Ty>> {
        let (block, name) = (self.impls.get(id), name_of(&self.traits.get(of).types[index].ident));
        let span = block.syntax.impl_token.span;
        let Some((syntax, lowered)) = block.types.get(&name) else {
            return invalid(span, format!("this `impl` lacks the type `{name}`"));
        };
        lowered.get(self, span, || Lowerer::new(self, block.scope, &*self.impl_generics(id)?).ty(syntax))
    }

    pub(in crate::rust) fn owner_generics(&self, owner: Owner) -> Result<Rc<Generics>> {
        match owner {
            Owner::Free => Ok(Rc::default()),
            Owner::Impl(id) => self.impl_generics(id),
            Owner::Trait(id) => self.trait_generics(id),
        }
    }

    pub(in crate::rust) fn signature(&self, id: FunctionId) -> Result<Rc<Signature>> {
        let function = self.functions.get(id);
        function.signature.get(self, function.name.span(), || Signature::of(self, id))
    }

    pub(in crate::rust) fn body(&self, id: FunctionId) -> Result<Rc<Body>> {
        let function = self.functions.get(id);
        function.body.get(self, function.name.span(), || check::function(self, id))
    }
}
