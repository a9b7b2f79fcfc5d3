//! Types and bounds as written, to [`Ty`] and [`Bound`].

use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{GenericArgument, PathArguments, PathSegment, ReturnType, Type, TypeParamBound};

use super::generics::{Param, anonymous_name};
use super::{Def, Generics, Namespace, Program, ScopeId, name_of};
use crate::rust::diagnostic::{Result, invalid, refuse};
use crate::rust::infer::Infer;
use crate::rust::limits;
use crate::rust::ty::{Bound, Head, IntTy, Ty};

pub(in crate::rust) struct Lowerer<'a, 'p> {
    program: &'p Program,
    scope: ScopeId,
    generics: &'a Generics,
    /// Inside a body, what is left out is inferred.
    infer: Option<&'a mut Infer<'p>>,
}

impl<'a, 'p> Lowerer<'a, 'p> {
    pub(in crate::rust) fn new(program: &'p Program, scope: ScopeId, generics: &'a Generics) -> Self {
        Self { program, scope, generics, infer: None }
    }

    pub(in crate::rust) fn inferring(self, infer: &'a mut Infer<'p>) -> Self {
        Self { infer: Some(infer), ..self }
    }

    fn unknown(&mut self, span: Span) -> Result<Ty> {
        match &mut self.infer {
            Some(infer) => Ok(infer.fresh()),
            None => invalid(span, "a type or a generic argument is missing here"),
        }
    }

    pub(in crate::rust) fn ty(&mut self, syntax: &Type) -> Result<Ty> {
        let ty = match syntax {
            Type::Paren(inner) => self.ty(&inner.elem)?,
            Type::Group(inner) => self.ty(&inner.elem)?,
            Type::Never(_) => Head::Never.into(),
            Type::Infer(hole) => self.unknown(hole.span())?,
            Type::Tuple(tuple) => Ty::new(Head::Tuple, self.types(&tuple.elems)?),
            Type::Slice(slice) => Ty::new(Head::Slice, [self.ty(&slice.elem)?]),
            Type::Array(array) => Ty::new(Head::Array, [self.ty(&array.elem)?, self.length(&array.len)?]),
            Type::Reference(reference) => {
                Ty::reference(reference.mutability.is_some(), self.ty(&reference.elem)?)
            }
            Type::BareFn(function) => Ty::function(
                self.types(function.inputs.iter().map(|input| &input.ty))?,
                self.output(&function.output)?,
            ),
            Type::Path(path) => self.path(path.qself.as_ref(), &path.path)?,
            Type::ImplTrait(ty) => match self.generics.position(&anonymous_name(ty)) {
                Some(index) => Head::Param(index).into(),
                None => return invalid(ty.impl_token.span, "`impl Trait` is not allowed here"),
            },
            Type::TraitObject(object) => match self.bounds(&Ty::unit(), &object.bounds)?.first() {
                Some(call) if call.of == self.program.library_trait("Fn") && call.bindings.len() == 1 => {
                    Ty::new(Head::Fn, [call.args[1].clone(), call.bindings[0].1.clone()])
                }
                _ => {
                    return refuse(
                        syntax.span(),
                        "`dyn` is not supported in a circuit",
                        "use generics or an enum",
                    );
                }
            },
            _ => {
                let help = "use integers, `bool`, arrays, tuples, structs, enums and references";
                return refuse(syntax.span(), "this kind of type is not supported in a circuit", help);
            }
        };
        if ty.size() > limits::TYPE_SIZE {
            let message = format!("this type has more than the limit of {} parts", limits::TYPE_SIZE);
            return refuse(syntax.span(), message, "use arrays or structs instead of nested tuples");
        }
        Ok(ty)
    }

    fn types<'s>(&mut self, syntax: impl IntoIterator<Item = &'s Type>) -> Result<Vec<Ty>> {
        syntax.into_iter().map(|ty| self.ty(ty)).collect()
    }

    pub(in crate::rust) fn output(&mut self, syntax: &ReturnType) -> Result<Ty> {
        match syntax {
            ReturnType::Default => Ok(Ty::unit()),
            ReturnType::Type(_, ty) => self.ty(ty),
        }
    }

    pub(in crate::rust) fn length(&mut self, syntax: &syn::Expr) -> Result<Ty> {
        self.constant(syntax, IntTy::USIZE.into())
    }

    pub(super) fn constant(&mut self, syntax: &syn::Expr, ty: Ty) -> Result<Ty> {
        match syntax {
            syn::Expr::Infer(hole) => return self.unknown(hole.span()),
            syn::Expr::Block(block) if let [syn::Stmt::Expr(inner, None)] = &block.block.stmts[..] => {
                return self.constant(inner, ty);
            }
            syn::Expr::Path(path)
                if let Some(index) =
                    path.path.get_ident().and_then(|name| self.generics.position(&name_of(name))) =>
            {
                return Ok(Head::Param(index).into());
            }
            _ => {}
        }
        Ok(Head::Const(self.program.constant(self.scope, self.generics, syntax, ty)?).into())
    }

    /// The type that a path names.
    pub(in crate::rust) fn path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) -> Result<Ty> {
        let segments = Vec::from_iter(&path.segments);
        let first = &segments[0].ident;
        let (mut ty, used) = if let Some(qself) = qself {
            let subject = self.ty(&qself.ty)?;
            match self.qualified_trait(&subject, qself, path)?.zip(segments.get(qself.position)) {
                Some((bound, name)) => {
                    (self.associated(&[bound], &subject, &name.ident)?, qself.position + 1)
                }
                None => (subject, 0),
            }
        } else if let Some(ty) = self.generics.self_ty.as_ref().filter(|_| first == "Self") {
            (ty.clone(), 1)
        } else if let Some(index) = self.generics.position(&name_of(first)) {
            (Head::Param(index).into(), 1)
        } else {
            match self.program.resolve(self.scope, path, Namespace::Type) {
                Some((def, used)) => (self.named(&def, segments[used - 1])?, used),
                None => return Err(self.program.not_found(path, path.span())),
            }
        };
        for segment in &segments[used..] {
            // In an `impl`, `Self::Item` is that of its own trait, where `T::Item` is that of a bound.
            let own = self.generics.implemented.iter();
            let first = own.clone().filter(|_| first == "Self");
            let known = Vec::from_iter(first.chain(&self.generics.bounds).chain(own).cloned());
            ty = self.associated(&known, &ty, &segment.ident)?;
        }
        Ok(ty)
    }

    /// The trait of `<T as Trait>::name`.
    pub(in crate::rust) fn qualified_trait(
        &mut self,
        subject: &Ty,
        qself: &syn::QSelf,
        path: &syn::Path,
    ) -> Result<Option<Bound>> {
        if qself.position == 0 {
            return Ok(None);
        }
        Ok(self.bound(subject, &prefix(path, qself.position))?.into_iter().next())
    }

    /// The type of this name, with the generic arguments of `segment`.
    pub(in crate::rust) fn named(&mut self, def: &Def, segment: &PathSegment) -> Result<Ty> {
        match def {
            Def::Primitive(ty) => Ok(ty.clone()),
            Def::Adt(id) => {
                let generics = self.program.adt_generics(*id)?;
                Ok(Ty::new(Head::Adt(*id), self.arguments(Vec::new(), &generics.params, segment)?))
            }
            Def::Alias(alias) => {
                let (generics, ty) = &*self.program.alias(alias)?;
                Ok(ty.substitute(&self.arguments(Vec::new(), &generics.params, segment)?))
            }
            _ => invalid(segment.ident.span(), format!("expected a type, found `{}`", segment.ident)),
        }
    }

    /// `subject::name`, by one of these bounds or by what they imply.
    fn associated(&mut self, bounds: &[Bound], subject: &Ty, name: &syn::Ident) -> Result<Ty> {
        let mut bounds = bounds.to_vec();
        if let Head::Assoc(of, _) = subject.head() {
            // This fails while those very bounds are being lowered, and they then need only `bounds`.
            bounds.extend(self.program.bounds_of_types(&Bound::new(of, subject.args())).unwrap_or_default());
        }
        for bound in bounds.iter().filter(|bound| bound.args[0] == *subject) {
            // A trait's own types are found without its supertraits, whose bounds may name them.
            let own = self.program.traits.get(bound.of).types.iter().any(|ty| ty.ident == *name);
            for bound in if own { vec![bound.clone()] } else { self.program.with_supertraits(bound)? } {
                if let Some(index) =
                    self.program.traits.get(bound.of).types.iter().position(|ty| ty.ident == *name)
                {
                    return Ok(Ty::new(Head::Assoc(bound.of, index), bound.args));
                }
            }
        }
        refuse(
            name.span(),
            format!("cannot find the associated type `{name}`"),
            "write `<Type as Trait>::Name`",
        )
    }

    /// Extends `args` to one for each of `params`: as `segment` gives them, by default, or to be inferred.
    pub(in crate::rust) fn arguments(
        &mut self,
        mut args: Vec<Ty>,
        params: &[Param],
        segment: &PathSegment,
    ) -> Result<Vec<Ty>> {
        let mut given = angle_arguments(segment)
            .filter(|argument| matches!(argument, GenericArgument::Type(_) | GenericArgument::Const(_)));
        for param in &params[args.len()..] {
            args.push(match (given.next(), &param.constant, &param.default) {
                (Some(GenericArgument::Const(expr)), Some(ty), _) => self.constant(expr, ty.clone())?,
                (Some(GenericArgument::Type(Type::Path(path))), Some(ty), _) => {
                    let expr = syn::ExprPath {
                        attrs: Vec::new(),
                        qself: path.qself.clone(),
                        path: path.path.clone(),
                    };
                    self.constant(&expr.into(), ty.clone())?
                }
                (Some(GenericArgument::Type(Type::Infer(hole))), ..) => self.unknown(hole.span())?,
                (Some(GenericArgument::Type(ty)), None, _) => self.ty(ty)?,
                (Some(other), ..) => {
                    return invalid(other.span(), "this is the wrong kind of generic argument");
                }
                (None, _, Some(default)) if !is_left_to_inference(segment) || self.infer.is_none() => {
                    default.substitute(&args)
                }
                (None, ..) => self.unknown(segment.ident.span())?,
            });
        }
        match given.next() {
            Some(extra) => {
                invalid(extra.span(), format!("`{}` takes fewer generic arguments", segment.ident))
            }
            None => Ok(args),
        }
    }

    pub(super) fn bounds<'s>(
        &mut self,
        subject: &Ty,
        syntax: impl IntoIterator<Item = &'s TypeParamBound>,
    ) -> Result<Vec<Bound>> {
        let mut bounds = Vec::new();
        for bound in syntax {
            if let TypeParamBound::Trait(bound) = bound {
                bounds.extend(self.bound(subject, &bound.path)?);
            }
        }
        Ok(bounds)
    }

    /// `subject: path`, and further bounds if it fixes associated types of supertraits.
    pub(in crate::rust) fn bound(&mut self, subject: &Ty, path: &syn::Path) -> Result<Vec<Bound>> {
        let (of, segment) = match self.program.resolve(self.scope, path, Namespace::Type) {
            Some((Def::Trait(of), used)) => (of, &path.segments[used - 1]),
            _ => return Err(self.program.not_found(path, path.span())),
        };
        if let PathArguments::Parenthesized(call) = &segment.arguments {
            if of != self.program.library_trait("Fn") {
                return invalid(call.span(), "only the `Fn` traits take parentheses");
            }
            let args = vec![subject.clone(), Ty::new(Head::Tuple, self.types(&call.inputs)?)];
            let called = Bound { of, args, bindings: vec![(0, self.output(&call.output)?)] };
            let in_place = Bound::new(self.program.library_trait("CalledInPlace"), [subject.clone()]);
            return Ok([called].into_iter().chain((segment.ident != "FnOnce").then_some(in_place)).collect());
        }
        let generics = self.program.trait_generics(of)?;
        let mut bounds =
            vec![Bound::new(of, self.arguments(vec![subject.clone()], &generics.params, segment)?)];
        for argument in angle_arguments(segment) {
            match argument {
                GenericArgument::AssocType(binding) => {
                    let name = self.associated(&bounds[..1], subject, &binding.ident)?;
                    let Head::Assoc(of, index) = name.head() else { continue };
                    let bindings = vec![(index, self.ty(&binding.ty)?)];
                    bounds.push(Bound { of, args: name.args().to_vec(), bindings });
                }
                GenericArgument::Constraint(constraint) => {
                    let name = self.associated(&bounds[..1], subject, &constraint.ident)?;
                    bounds.extend(self.bounds(&name, &constraint.bounds)?);
                }
                _ => {}
            }
        }
        Ok(bounds)
    }
}

fn angle_arguments(segment: &PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let list = match &segment.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    };
    list.into_iter().flatten()
}

/// In an expression, a name without arguments leaves them to inference, whatever their defaults.
/// [`in_expression`] marks such a segment with an empty turbofish.
fn is_left_to_inference(segment: &PathSegment) -> bool {
    matches!(&segment.arguments, PathArguments::AngleBracketed(list) if list.args.is_empty())
}

/// The first `length` segments of a path.
fn prefix(path: &syn::Path, length: usize) -> syn::Path {
    syn::Path {
        leading_colon: path.leading_colon,
        segments: path.segments.iter().take(length).cloned().collect(),
    }
}

/// The first `length` segments of a path that stands in an expression or a pattern.
pub(in crate::rust) fn in_expression(path: &syn::Path, length: usize) -> syn::Path {
    let mut path = prefix(path, length);
    for segment in path.segments.iter_mut().filter(|segment| segment.arguments.is_none()) {
        let span = segment.ident.span();
        segment.arguments = PathArguments::AngleBracketed(syn::AngleBracketedGenericArguments {
            colon2_token: None,
            lt_token: syn::Token![<](span),
            args: syn::punctuated::Punctuated::new(),
            gt_token: syn::Token![>](span),
        });
    }
    path
}
