//! Patterns, with rustc's default binding modes.

use proc_macro2::Span;
use syn::Pat;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::path::{Named, Record};
use super::place::member_name;
use super::span::path_span;
use super::variables::Variable;
use super::{Checker, Expect, Typed};
use crate::rust::diagnostic::{Result, invalid, refuse};
use crate::rust::ir::{Kind, Pattern};
use crate::rust::program::{Def, Namespace, Shape, name_of};
use crate::rust::ty::{Head, Ty};

/// How a plain name binds: by value, or by a reference of this mutability.
type Mode = Option<bool>;

/// The bare names in a pattern that start with a capital.
struct Capitalised<'a>(Vec<&'a syn::PatIdent>);

impl<'a> Visit<'a> for Capitalised<'a> {
    fn visit_pat_ident(&mut self, name: &'a syn::PatIdent) {
        let is_bare = name.by_ref.is_none() && name.mutability.is_none() && name.subpat.is_none();
        self.0.extend((is_bare && name_of(&name.ident).starts_with(char::is_uppercase)).then_some(name));
        visit::visit_pat_ident(self, name);
    }
}

impl Checker<'_, '_> {
    /// Checks a pattern, and brings its variables into scope.
    pub(super) fn pattern(&mut self, syntax: &Pat, ty: &Ty) -> Result<Pattern> {
        let (pattern, bound) = self.pattern_and_variables(syntax, ty)?;
        bound.into_iter().for_each(|variable| _ = self.variables.declare(variable));
        Ok(pattern)
    }

    pub(super) fn pattern_and_variables(
        &mut self,
        syntax: &Pat,
        ty: &Ty,
    ) -> Result<(Pattern, Vec<Variable>)> {
        let mut bound = Vec::new();
        Ok((self.subpattern(syntax, ty, None, &mut bound)?, bound))
    }

    /// For a pattern that may fail. A name like a constant's that we cannot find may be one that rustc finds, in
    /// another file or in `std`, so it must not become a variable that matches anything.
    pub(super) fn check_constants(&self, syntax: &Pat) -> Result<()> {
        let mut names = Capitalised(Vec::new());
        names.visit_pat(syntax);
        let Some(lost) = names.0.into_iter().find(|name| !self.names_a_constant(name)) else { return Ok(()) };
        let help = "define it in this file, or give its path, as in `u8::MAX`; name a variable in lower case";
        refuse(lost.ident.span(), format!("cannot find a constant or a variant `{}`", lost.ident), help)
    }

    fn subpattern(
        &mut self,
        syntax: &Pat,
        ty: &Ty,
        mode: Mode,
        bound: &mut Vec<Variable>,
    ) -> Result<Pattern> {
        match syntax {
            Pat::Wild(_) | Pat::Rest(_) => Ok(Pattern::Any),
            Pat::Paren(inner) => self.subpattern(&inner.pat, ty, mode, bound),
            Pat::Type(typed) => {
                let span = typed.colon_token.span;
                let annotated = self.lower(span, |lowerer| lowerer.ty(&typed.ty))?;
                self.demand(&annotated, ty, span)?;
                self.subpattern(&typed.pat, ty, mode, bound)
            }
            Pat::Or(or) => {
                let cases = or.cases.iter().map(|case| self.subpattern(case, ty, mode, bound));
                Ok(Pattern::Or(cases.collect::<Result<_>>()?))
            }
            Pat::Ident(binding) if !self.names_a_constant(binding) => self.binding(binding, ty, mode, bound),
            Pat::Reference(reference) => {
                let (mutable, target) = (reference.mutability.is_some(), self.infer.fresh());
                self.current(ty)?;
                self.demand(&Ty::reference(mutable, target.clone()), ty, reference.and_token.span)?;
                let inner = self.subpattern(&reference.pat, &target, None, bound)?;
                Ok(if mutable { Pattern::Deref(Box::new(inner)) } else { inner })
            }
            _ => {
                let ty = self.current(ty)?;
                let mutable = ty.head() == Head::Mutable;
                if !ty.is_reference() {
                    return self.structure(syntax, &ty, mode, bound);
                }
                let inner =
                    self.subpattern(syntax, &ty.arg(0), Some(mutable && mode != Some(false)), bound)?;
                Ok(if mutable { Pattern::Deref(Box::new(inner)) } else { inner })
            }
        }
    }

    fn names_a_constant(&self, binding: &syn::PatIdent) -> bool {
        match self.program.resolve_name(self.scope, &name_of(&binding.ident), Namespace::Value) {
            Some(Def::Function(id)) => self.program.functions.get(id).is_constant(),
            Some(Def::Adt(_) | Def::Variant(..)) => true,
            _ => false,
        }
    }

    fn binding(
        &mut self,
        syntax: &syn::PatIdent,
        ty: &Ty,
        mode: Mode,
        bound: &mut Vec<Variable>,
    ) -> Result<Pattern> {
        let mutable = syntax.mutability.is_some();
        self.frame().has_ref_mut |= mutable && syntax.by_ref.is_some();
        let own_mode = if syntax.by_ref.is_some() { Some(mutable) } else { mode.filter(|_| !mutable) };
        let held = own_mode.map_or_else(|| ty.clone(), |mutable| Ty::reference(mutable, ty.clone()));
        let name = name_of(&syntax.ident);
        // The alternatives of an or-pattern share their variables.
        let local = match bound.iter().find(|variable| variable.name == name) {
            Some(earlier) => self.demand(&held, &earlier.ty, syntax.ident.span()).map(|()| earlier.local)?,
            None => {
                bound.push(self.new_variable(name, held, mutable && own_mode.is_none()));
                bound[bound.len() - 1].local
            }
        };
        let then = syntax
            .subpat
            .as_ref()
            .map_or(Ok(Pattern::Any), |(_, then)| self.subpattern(then, ty, mode, bound))?;
        Ok(Pattern::Bind { local, by_mut: own_mode == Some(true), then: Box::new(then) })
    }

    /// A pattern that looks inside a value, whose type is no reference.
    fn structure(&mut self, syntax: &Pat, ty: &Ty, mode: Mode, bound: &mut Vec<Variable>) -> Result<Pattern> {
        match syntax {
            Pat::Lit(literal) => {
                let value = self.literal(&literal.lit, false, Expect::Nothing, literal.lit.span())?;
                self.constant_pattern(value, ty)
            }
            Pat::Ident(name) => self.path_pattern(None, &name.ident.clone().into(), ty),
            Pat::Path(path) => self.path_pattern(path.qself.as_ref(), &path.path, ty),
            Pat::Range(range) => {
                let mut end =
                    |end: &Option<Box<syn::Expr>>| end.as_ref().map(|end| self.expect(end, ty)).transpose();
                let (start, end) = (end(&range.start)?, end(&range.end)?);
                let inclusive = matches!(range.limits, syn::RangeLimits::Closed(_));
                Ok(Pattern::Range { start, end, inclusive, ty: self.type_ref(ty, range.limits.span()) })
            }
            Pat::Tuple(tuple) => {
                let span = tuple.paren_token.span.join();
                if ty.head() != Head::Tuple {
                    let shape = Ty::new(Head::Tuple, self.infer.fresh_list(tuple.elems.len()));
                    self.demand(&shape, ty, span)?;
                }
                let types = self.infer.shallow(ty).args().to_vec();
                Ok(Pattern::Fields(
                    None,
                    self.positional(&Vec::from_iter(&tuple.elems), &types, mode, bound, span)?,
                ))
            }
            Pat::TupleStruct(tuple) => {
                let span = path_span(&tuple.path);
                let record = self.record_pattern(tuple.qself.as_ref(), &tuple.path, ty)?;
                let fields =
                    self.positional(&Vec::from_iter(&tuple.elems), &record.types, mode, bound, span)?;
                Ok(Pattern::Fields(record.tag, fields))
            }
            Pat::Struct(named) => {
                let record = self.record_pattern(named.qself.as_ref(), &named.path, ty)?;
                let mut fields = Vec::from_iter(record.names.iter().map(|_| Pattern::Any));
                for field in &named.fields {
                    let index = record.position(&member_name(&field.member), field.member.span())?;
                    fields[index] = self.subpattern(&field.pat, &record.types[index], mode, bound)?;
                }
                Ok(Pattern::Fields(record.tag, fields))
            }
            Pat::Slice(slice) => self.slice_pattern(slice, ty, mode, bound),
            _ => refuse(
                syntax.span(),
                "this kind of pattern is not supported in a circuit",
                "use a guard instead",
            ),
        }
    }

    fn record_pattern(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, ty: &Ty) -> Result<Record> {
        let record = self.record_path(qself, path, path_span(path))?;
        self.demand(&record.ty, ty, path_span(path)).map(|()| record)
    }

    fn path_pattern(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, ty: &Ty) -> Result<Pattern> {
        let span = path_span(path);
        match self.named(qself, path, span)? {
            Named::Record(record) if record.shape == Shape::Unit => {
                self.demand(&record.ty, ty, span).map(|()| Pattern::Fields(record.tag, Vec::new()))
            }
            Named::Value(value) if matches!(value.expr.kind, Kind::Constant(_)) => {
                self.constant_pattern(value, ty)
            }
            _ => invalid(span, "expected a constant or a variant without fields"),
        }
    }

    fn constant_pattern(&mut self, value: Typed, ty: &Ty) -> Result<Pattern> {
        let mut held = self.current(&value.ty)?;
        while held.head() == Head::Shared {
            held = self.infer.shallow(&held.arg(0));
        }
        if held.head() == Head::Array && ty.head() == Head::Slice {
            held = Ty::new(Head::Slice, [held.arg(0)]);
        }
        self.demand(&held, ty, value.expr.span).map(|()| Pattern::Constant(value.expr))
    }

    /// One pattern for each of `types`, with `..` spelt out.
    fn positional(
        &mut self,
        parts: &[&Pat],
        types: &[Ty],
        mode: Mode,
        bound: &mut Vec<Variable>,
        span: Span,
    ) -> Result<Vec<Pattern>> {
        let rest = parts.iter().position(|part| matches!(part, Pat::Rest(_)));
        if if rest.is_some() { parts.len() > types.len() + 1 } else { parts.len() != types.len() } {
            return invalid(
                span,
                format!("this pattern has {} fields, and the value {}", parts.len(), types.len()),
            );
        }
        let mut fields = Vec::from_iter(types.iter().map(|_| Pattern::Any));
        for (position, part) in parts.iter().enumerate().filter(|(position, _)| Some(*position) != rest) {
            let index = if rest.is_some_and(|rest| position > rest) {
                position + types.len() - parts.len()
            } else {
                position
            };
            fields[index] = self.subpattern(part, &types[index], mode, bound)?;
        }
        Ok(fields)
    }

    fn slice_pattern(
        &mut self,
        syntax: &syn::PatSlice,
        ty: &Ty,
        mode: Mode,
        bound: &mut Vec<Variable>,
    ) -> Result<Pattern> {
        let (span, parts) = (syntax.bracket_token.span.join(), Vec::from_iter(&syntax.elems));
        let rest = parts.iter().position(|part| match part {
            Pat::Ident(syn::PatIdent { subpat: Some((_, then)), .. }) => matches!(**then, Pat::Rest(_)),
            _ => matches!(part, Pat::Rest(_)),
        });
        if ty.head() != Head::Slice && rest.is_none() {
            let shape = Ty::array(self.infer.fresh(), parts.len());
            self.demand(&shape, ty, span)?;
        }
        let ty = self.known(ty, span)?;
        let middle_ty = match (ty.head(), ty.args().get(1).map(|length| self.infer.shallow(length).head())) {
            (Head::Slice, _) => ty.clone(),
            (Head::Array, Some(Head::Const(length)))
                if length + u128::from(rest.is_some()) >= parts.len() as u128 =>
            {
                Ty::array(ty.arg(0), (length + 1 - parts.len() as u128) as usize)
            }
            _ => return invalid(span, format!("this pattern cannot match `{}`", self.infer.show(&ty))),
        };
        let (mut front, mut middle, mut back) = (Vec::new(), None, Vec::new());
        for (position, part) in parts.into_iter().enumerate() {
            if Some(position) == rest {
                middle = Some(Box::new(self.subpattern(part, &middle_ty, mode, bound)?));
            } else {
                let side = if middle.is_none() { &mut front } else { &mut back };
                side.push(self.subpattern(part, &ty.arg(0), mode, bound)?);
            }
        }
        Ok(Pattern::Slice {
            front,
            middle,
            back,
            length: ty.args().get(1).map(|length| self.type_ref(length, span)),
        })
    }
}
