//! Implicit conversions, and the common type of branches.

use proc_macro2::Span;

use super::{Checker, Expect, Typed};
use crate::rust::diagnostic::{Result, refuse};
use crate::rust::ir::{Expr, Kind};
use crate::rust::ty::{Bound, Head, Ty};

impl Checker<'_, '_> {
    /// Checks an expression, and coerces it to `ty`.
    pub(super) fn expect(&mut self, syntax: &syn::Expr, ty: &Ty) -> Result<Expr> {
        let found = self.expr(syntax, Expect::Type(ty))?;
        self.coerce(found, ty)
    }

    pub(super) fn demand(&mut self, found: &Ty, expected: &Ty, span: Span) -> Result<()> {
        if self.infer.unify(found, expected) { Ok(()) } else { self.mismatch(found, expected, span) }
    }

    pub(super) fn mismatch<T>(&self, found: &Ty, expected: &Ty, span: Span) -> Result<T> {
        self.infer.check_size(span)?;
        let (shown, wanted) = (self.infer.show(found), self.infer.show(expected));
        let help = if self.infer.is_integer(found) && self.infer.is_integer(expected) {
            format!("convert the value with `as {wanted}`")
        } else {
            "change the value or the declared type, so that the two agree".into()
        };
        refuse(span, format!("mismatched types: expected `{wanted}`, found `{shown}`"), help)
    }

    pub(super) fn coerce(&mut self, found: Typed, expected: &Ty) -> Result<Expr> {
        let (span, from) = (found.expr.span, self.infer.shallow(&found.ty));
        let from = if self.infer.shallow(expected).is_reference() { self.current(&from)? } else { from };
        let to = if from.is_reference() { self.current(expected)? } else { self.infer.shallow(expected) };
        match (from.head(), to.head()) {
            (Head::Never, _) => Ok(found.expr),
            _ if from.head() == to.head() && self.infer.unify(&from, &to) => Ok(found.expr),
            (Head::Shared | Head::Mutable, Head::Shared) | (Head::Mutable, Head::Mutable) => {
                let target = self.infer.shallow(&to.arg(0));
                let mut place = found.expr.typed(from.clone());
                while place.ty.is_reference() {
                    place = self.dereference(place)?;
                    let unsizes = place.ty.head() == Head::Array && target.head() == Head::Slice;
                    let (held, wanted) = if unsizes {
                        (place.ty.arg(0), target.arg(0))
                    } else {
                        (place.ty.clone(), target.clone())
                    };
                    if self.infer.unify(&held, &wanted) || self.erases_callable(&held, &wanted, span) {
                        return Ok(self.borrow(place, to.head() == Head::Mutable)?.expr);
                    }
                }
                self.mismatch(&from, &to, span)
            }
            _ => self.demand(&from, &to, span).map(|()| found.expr),
        }
    }

    /// Whether a type that only a bound makes callable is to stand behind a `&dyn Fn`.
    fn erases_callable(&mut self, held: &Ty, wanted: &Ty, span: Span) -> bool {
        let erases = wanted.head() == Head::Fn && matches!(held.head(), Head::Opaque(..) | Head::Param(_));
        if erases {
            let (args, bindings) = (vec![held.clone(), wanted.arg(0)], vec![(0, wanted.arg(1))]);
            self.infer.require(&Bound { of: self.program.library_trait("Fn"), args, bindings }, span);
        }
        erases
    }

    /// The target of a reference.
    pub(super) fn dereference(&mut self, reference: Typed) -> Result<Typed> {
        let kind = if reference.ty.head() == Head::Mutable { Kind::Deref } else { Kind::DerefShared };
        Ok(reference.expr.wrap(kind).typed(self.current(&reference.ty.arg(0))?))
    }

    pub(super) fn borrow(&mut self, mut place: Typed, mutable: bool) -> Result<Typed> {
        let ty = Ty::reference(mutable, place.ty);
        if !mutable {
            return Ok(place.expr.wrap(Kind::Share).typed(ty));
        }
        self.make_mutable(&mut place.expr)?;
        let temporary = self.new_local();
        Ok(place.expr.wrap(|place| Kind::Borrow(place, temporary)).typed(ty))
    }

    /// The expected type, if its head is known.
    pub(super) fn expected(&mut self, expect: Expect) -> Result<Option<Ty>> {
        let Expect::Type(ty) = expect else { return Ok(None) };
        let ty = self.current(ty)?;
        Ok((!matches!(ty.head(), Head::Var(_) | Head::Slice | Head::Str)).then_some(ty))
    }
}

/// The type that several expressions share: the expected one, or that of the first that finishes.
#[derive(Clone)]
pub(super) struct Common {
    expected: Option<Ty>,
    found: Option<Ty>,
}

impl Common {
    pub(super) fn new(expected: Option<Ty>) -> Self {
        Self { expected, found: None }
    }

    pub(super) fn expect(&self) -> Expect<'_> {
        self.expected.as_ref().map_or(Expect::Nothing, Expect::Type)
    }

    pub(super) fn add(&mut self, checker: &mut Checker, next: Typed) -> Result<Expr> {
        if checker.infer.shallow(&next.ty).head() == Head::Never {
            return Ok(next.expr);
        }
        let ty = self.found.get_or_insert_with(|| self.expected.clone().unwrap_or_else(|| next.ty.clone()));
        checker.coerce(next, ty)
    }

    pub(super) fn ty(self) -> Ty {
        self.found.unwrap_or_else(|| Head::Never.into())
    }
}
