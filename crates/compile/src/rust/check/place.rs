//! Places: fields, elements, references to them, and assignment.

use proc_macro2::Span;
use syn::Member;

use super::operator::unwrapped;
use super::{Checker, Expect, Typed, span_of};
use crate::rust::diagnostic::{Result, invalid, refuse};
use crate::rust::ir::{Expr, Kind, Pattern};
use crate::rust::program::name_of;
use crate::rust::ty::{Head, IntTy, Ty};

impl Checker<'_, '_> {
    pub(super) fn reference(
        &mut self,
        syntax: &syn::ExprReference,
        expect: Expect,
        span: Span,
    ) -> Result<Typed> {
        // Only a hint: `&&x` may yet be coerced to the expected `&T`.
        let target = self.expected(expect)?.filter(Ty::is_reference).map(|ty| ty.arg(0));
        let takes_hint = matches!(
            unwrapped(&syntax.expr),
            syn::Expr::Array(_) | syn::Expr::Repeat(_) | syn::Expr::Tuple(_) | syn::Expr::Closure(_)
        );
        let place = self.expr(
            &syntax.expr,
            target.as_ref().filter(|_| takes_hint).map_or(Expect::Nothing, Expect::Type),
        )?;
        let mut reference = self.borrow(place, syntax.mutability.is_some())?;
        reference.expr.span = span;
        Ok(reference)
    }

    /// An expression, dereferenced until it is no reference.
    fn behind_references(&mut self, syntax: &syn::Expr) -> Result<Typed> {
        let mut place = self.expr(syntax, Expect::Nothing)?;
        loop {
            place.ty = self.known(&place.ty, place.expr.span)?;
            if !place.ty.is_reference() {
                return Ok(place);
            }
            place = self.dereference(place)?;
        }
    }

    pub(super) fn field(&mut self, syntax: &syn::ExprField, span: Span) -> Result<Typed> {
        let (base, name) = (self.behind_references(&syntax.base)?, member_name(&syntax.member));
        let found = match base.ty.head() {
            Head::Tuple => {
                name.parse().ok().and_then(|index: usize| Some((index, base.ty.args().get(index)?.clone())))
            }
            Head::Adt(id)
                if let adt = self.program.adts.get(id)
                    && !adt.is_enum =>
            {
                let types = self.program.field_types(id, 0, base.ty.args())?;
                adt.variants[0]
                    .fields
                    .iter()
                    .position(|field| *field == name)
                    .map(|index| (index, types[index].clone()))
            }
            _ => None,
        };
        let Some((index, ty)) = found else {
            return invalid(span, format!("no field `{name}` on type `{}`", self.infer.show(&base.ty)));
        };
        Ok(Kind::Field(Box::new(base.expr), index).at(span).typed(self.infer.normalize(&ty, span)))
    }

    pub(super) fn index(&mut self, syntax: &syn::ExprIndex, span: Span) -> Result<Typed> {
        let base = self.behind_references(&syntax.expr)?;
        let index = self.expr(&syntax.index, Expect::Nothing)?;
        if !matches!(base.ty.head(), Head::Array | Head::Slice) {
            let args = vec![self.borrow(base, false)?, index];
            let element = self.call_library(self.program.library_method("Index", "index"), args, span)?;
            return self.dereference(element);
        }
        let (index, ty) = if matches!(self.current(&index.ty)?.head(), Head::Adt(_) | Head::Param(_)) {
            let ends =
                self.call_library(self.program.library_method("SliceRange", "ends"), vec![index], span)?;
            (ends.expr, Ty::new(Head::Slice, [base.ty.arg(0)]))
        } else {
            (self.coerce(index, &IntTy::USIZE.into())?, base.ty.arg(0))
        };
        Ok(Kind::Index(Box::new(base.expr), Box::new(index)).at(span).typed(ty))
    }

    pub(super) fn assign(&mut self, syntax: &syn::ExprAssign, span: Span) -> Result<Typed> {
        let mut steps = Vec::new();
        if is_destructuring(&syntax.left) {
            let value = self.expr(&syntax.right, Expect::Nothing)?;
            let pattern = self.assignee(&syntax.left, &value.ty, &mut steps)?;
            steps.insert(0, Kind::Define(Box::new(pattern), Box::new(value.expr)).at(span));
            return Ok(Kind::Block(steps).at(span).typed(Ty::unit()));
        }
        let mut place = self.expr(&syntax.left, Expect::Nothing)?;
        self.make_assignable(&mut place.expr)?;
        let value = self.expect(&syntax.right, &place.ty)?;
        Ok(self.assignment(place, value, span)?.typed(Ty::unit()))
    }

    fn assignment(&mut self, place: Typed, value: Expr, span: Span) -> Result<Expr> {
        let ty = self.current(&place.ty)?;
        let is_plain = !self.infer.resolve(&ty).contains(&|head| {
            !matches!(
                head,
                Head::Int(_)
                    | Head::Bool
                    | Head::Char
                    | Head::Var(_)
                    | Head::Array
                    | Head::Const(_)
                    | Head::Tuple
            )
        });
        Ok(Kind::Assign(Box::new(place.expr), Box::new(value), is_plain).at(span))
    }

    /// The left side of `(a, b) = ..` as a pattern of temporaries, and the assignments from them.
    fn assignee(&mut self, syntax: &syn::Expr, ty: &Ty, steps: &mut Vec<Expr>) -> Result<Pattern> {
        let span = span_of(syntax);
        let (parts, types, whole) = match unwrapped(syntax) {
            syn::Expr::Infer(_) => return Ok(Pattern::Any),
            syn::Expr::Tuple(tuple) => {
                let types = self.infer.fresh_list(tuple.elems.len());
                (&tuple.elems, types.clone(), Ty::new(Head::Tuple, types))
            }
            syn::Expr::Array(array) => {
                let element = self.infer.fresh();
                (
                    &array.elems,
                    vec![element.clone(); array.elems.len()],
                    Ty::array(element, array.elems.len()),
                )
            }
            _ => {
                let (mut place, local) = (self.expr(syntax, Expect::Nothing)?, self.new_local());
                self.make_assignable(&mut place.expr)?;
                let value = self.coerce(Kind::Local(local).at(span).typed(ty.clone()), &place.ty)?;
                steps.push(self.assignment(place, value, span)?);
                return Ok(Pattern::bind(local));
            }
        };
        self.demand(ty, &whole, span)?;
        let patterns = parts.iter().zip(&types).map(|(part, ty)| self.assignee(part, ty, steps));
        Ok(Pattern::Fields(None, patterns.collect::<Result<_>>()?))
    }

    pub(super) fn make_assignable(&mut self, place: &mut Expr) -> Result<()> {
        match place.kind {
            Kind::Local(_) | Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) | Kind::DerefShared(_) => {
                self.make_mutable(place)
            }
            _ => refuse(
                place.span,
                "this cannot be assigned to",
                "assign to a variable, a field, an element, or a tuple of them; take a struct apart with `let`",
            ),
        }
    }

    /// Checks that a place may be changed, and turns an overloaded `index` on the way into `index_mut`.
    pub(super) fn make_mutable(&mut self, place: &mut Expr) -> Result<()> {
        match &mut place.kind {
            Kind::Local(local) if let Some(name) = self.frame().immutable.get(local) => refuse(
                place.span,
                format!("cannot change the immutable variable `{name}`"),
                format!("declare it as `mut {name}`"),
            ),
            Kind::Field(base, _) | Kind::Index(base, _) => self.make_mutable(base),
            Kind::DerefShared(reference) => {
                if let Kind::Call(callee, args) = &mut reference.kind
                    && self.callees[*callee].0 == self.program.library_method("Index", "index")
                    && let Kind::Share(base) = &mut args[0].kind
                {
                    self.callees[*callee].0 = self.program.library_method("IndexMut", "index_mut");
                    let base = std::mem::replace(&mut **base, Expr::unit(place.span));
                    args[0] = self.borrow(base.typed(Ty::unit()), true)?.expr;
                    place.kind = Kind::Deref(std::mem::replace(reference, Box::new(Expr::unit(place.span))));
                    return Ok(());
                }
                refuse(place.span, "cannot change what is behind a `&` reference", "take it as `&mut`")
            }
            _ => {
                self.note_change(place);
                Ok(())
            }
        }
    }
}

fn is_destructuring(left: &syn::Expr) -> bool {
    matches!(unwrapped(left), syn::Expr::Tuple(_) | syn::Expr::Array(_) | syn::Expr::Infer(_))
}

pub(super) fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => name_of(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}
