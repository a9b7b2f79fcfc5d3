//! Literals and casts, and the checks on them that wait until every type is known.

use proc_macro2::Span;
use syn::Lit;

use super::{Checker, Expect, Typed};
use crate::rust::diagnostic::{Result, invalid, refuse};
use crate::rust::ir::Kind;
use crate::rust::ty::{Head, IntTy, Ty};

pub(super) enum Deferred {
    Literal { magnitude: u128, negative: bool, ty: Ty },
    Negation(Ty),
    Cast(Ty, Ty),
}

impl Checker<'_, '_> {
    pub(super) fn literal(
        &mut self,
        literal: &Lit,
        negated: bool,
        expect: Expect,
        span: Span,
    ) -> Result<Typed> {
        let bytes = |bytes: Vec<u8>, ty: Ty| Ok(Kind::Bytes(bytes).at(span).typed(Ty::reference(false, ty)));
        let (value, ty): (u128, Ty) = match literal {
            Lit::Bool(flag) => return Ok(Kind::Bool(flag.value).at(span).typed(Head::Bool)),
            Lit::Str(text) => return bytes(text.value().into_bytes(), Head::Str.into()),
            Lit::ByteStr(text) => {
                return bytes(text.value(), Ty::array(IntTy::U8.into(), text.value().len()));
            }
            Lit::Byte(byte) => (byte.value().into(), IntTy::U8.into()),
            Lit::Char(character) => (character.value().into(), Head::Char.into()),
            Lit::Int(integer) if !integer.suffix().starts_with('f') => {
                let digits = integer.base10_digits();
                let negative = negated ^ digits.starts_with('-');
                let Ok(magnitude) = digits.trim_start_matches('-').parse::<u128>() else {
                    return invalid(span, "this integer literal is too large");
                };
                let ty = self.literal_type(integer.suffix(), expect, span)?;
                self.deferred.push((Deferred::Literal { magnitude, negative, ty: ty.clone() }, span));
                (if negative { magnitude.wrapping_neg() } else { magnitude }, ty)
            }
            Lit::Int(_) | Lit::Float(_) => {
                let help = "use fixed point: integers that count cents or 1/256ths, say";
                return refuse(span, "floating point is not supported in a circuit", help);
            }
            _ => {
                return refuse(
                    span,
                    "this kind of literal is not supported in a circuit",
                    "use a byte string",
                );
            }
        };
        Ok(Kind::Int(value, self.type_ref(&ty, span)).at(span).typed(ty))
    }

    fn literal_type(&mut self, suffix: &str, expect: Expect, span: Span) -> Result<Ty> {
        if !suffix.is_empty() {
            return IntTy::named(suffix)
                .map_or_else(|| invalid(span, format!("invalid suffix `{suffix}`")), |ty| Ok(ty.into()));
        }
        if let Expect::Type(ty) | Expect::Cast(ty) = expect {
            match self.infer.shallow(ty).head() {
                Head::Int(ty) => return Ok(ty.into()),
                Head::Char => return Ok(IntTy::U8.into()),
                _ => {}
            }
        }
        Ok(self.infer.fresh_integer())
    }

    pub(super) fn cast(&mut self, syntax: &syn::ExprCast, span: Span) -> Result<Typed> {
        let to = self.lower(span, |lowerer| lowerer.ty(&syntax.ty))?;
        let operand = self.expr(&syntax.expr, Expect::Cast(&to))?;
        if !matches!(to.head(), Head::Int(_) | Head::Char | Head::Var(_) | Head::Param(_)) {
            if to.head() == Head::Bool && self.infer.is_integer(&operand.ty) {
                return refuse(span, "an integer cannot be cast to `bool`", "compare it with zero: `x != 0`");
            }
            // In a block, so that it is a value even where the operand is a place.
            return Ok(Kind::Block(vec![self.coerce(operand, &to)?]).at(span).typed(to));
        }
        let (mut expr, mut from) = (operand.expr, self.current(&operand.ty)?);
        if let Head::Adt(id) = from.head()
            && let adt = self.program.adts.get(id)
            && adt.is_enum
            && adt.variants.iter().all(|variant| variant.fields.is_empty())
        {
            (expr, from) = (expr.wrap(|value| Kind::Discriminant(value, id)), IntTy::I128.into());
        }
        self.deferred.push((Deferred::Cast(from, to.clone()), span));
        Ok(Kind::Cast(Box::new(expr), self.type_ref(&to, span)).at(span).typed(to))
    }

    pub(super) fn check_deferred(&mut self) -> Result<()> {
        for (check, span) in &self.deferred {
            let head = |ty: &Ty| self.infer.shallow(ty).head();
            match check {
                Deferred::Literal { negative: true, ty, .. } | Deferred::Negation(ty) if matches!(head(ty), Head::Int(int) if !int.signed) =>
                {
                    let message =
                        format!("cannot apply unary operator `-` to type `{}`", self.infer.show(ty));
                    return refuse(*span, message, "use a signed type, or `wrapping_neg`");
                }
                Deferred::Literal { magnitude, negative, ty }
                    if let Head::Int(int) = head(ty)
                        && *magnitude > int.max().saturating_add(u128::from(*negative))
                        && !self.program.wraps_literals.get() =>
                {
                    let help = format!(
                        "its range is {}..={}; give the literal a wider type",
                        int.show(int.min()),
                        int.max()
                    );
                    return refuse(*span, format!("literal out of range for `{int}`"), help);
                }
                Deferred::Cast(from, to) => {
                    let is_scalar = self.infer.is_integer(from)
                        || matches!(head(from), Head::Bool | Head::Char | Head::Never);
                    let makes_char =
                        head(to) == Head::Char && matches!(head(from), Head::Char | Head::Int(IntTy::U8));
                    if !(makes_char || is_scalar && self.infer.is_integer(to)) {
                        let message =
                            format!("cannot cast `{}` as `{}`", self.infer.show(from), self.infer.show(to));
                        return refuse(
                            *span,
                            message,
                            "`as` converts integers, `bool` and plain enums; dereference with `*` first",
                        );
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
