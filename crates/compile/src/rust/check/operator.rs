//! Unary and binary operators: built in for scalars, and trait methods for anything else.

use proc_macro2::Span;
use syn::{BinOp, UnOp};

use super::literal::Deferred;
use super::{Checker, Expect, Typed};
use crate::rust::diagnostic::{Result, invalid};
use crate::rust::ir::{Kind, Operator};
use crate::rust::ty::{Head, Ty};

impl Checker<'_, '_> {
    pub(super) fn unary(&mut self, syntax: &syn::ExprUnary, expect: Expect, span: Span) -> Result<Typed> {
        let negates = matches!(syntax.op, UnOp::Neg(_));
        if negates
            && let syn::Expr::Lit(syn::ExprLit { lit: literal @ syn::Lit::Int(_), .. }) =
                unwrapped(&syntax.expr)
        {
            return self.literal(literal, true, expect, span);
        }
        let dereferences = matches!(syntax.op, UnOp::Deref(_));
        let expect = match expect {
            Expect::Type(ty) | Expect::Cast(ty) if !dereferences => Expect::Cast(ty),
            _ => Expect::Nothing,
        };
        let mut operand = self.expr(&syntax.expr, expect)?;
        operand.ty = self.known(&operand.ty, span)?;
        if dereferences {
            if !operand.ty.is_reference() {
                return invalid(
                    span,
                    format!("type `{}` cannot be dereferenced", self.infer.show(&operand.ty)),
                );
            }
            operand.expr.span = span;
            return self.dereference(operand);
        }
        let (ty, _) = self.scalar_behind(&operand.ty)?;
        if negates && self.infer.is_integer(&ty) {
            self.deferred.push((Deferred::Negation(ty.clone()), span));
            Ok(Kind::Negate(Box::new(operand.expr)).at(span).typed(ty))
        } else if !negates && (self.infer.is_integer(&ty) || ty.head() == Head::Bool) {
            Ok(Kind::Not(Box::new(operand.expr)).at(span).typed(ty))
        } else {
            let (of, name) = if negates { ("Neg", "neg") } else { ("Not", "not") };
            self.call_library(self.program.library_method(of, name), vec![operand], span)
        }
    }

    pub(super) fn binary(&mut self, syntax: &syn::ExprBinary, span: Span) -> Result<Typed> {
        let Some((operator, assigns)) = classify(syntax.op) else {
            let left = self.expect(&syntax.left, &Head::Bool.into())?;
            let diverged = self.diverges;
            let right = self.expect(&syntax.right, &Head::Bool.into())?;
            self.diverges = diverged;
            let settled = |value| Kind::Bool(value).at(span);
            let mut choice = match syntax.op {
                BinOp::And(_) => left.choose(right, settled(false)),
                _ => left.choose(settled(true), right),
            };
            choice.span = span;
            return Ok(choice.typed(Head::Bool));
        };
        self.operate(operator, assigns, &syntax.left, &syntax.right, span)
    }

    pub(super) fn operate(
        &mut self,
        operator: Operator,
        assigns: bool,
        left: &syn::Expr,
        right: &syn::Expr,
        span: Span,
    ) -> Result<Typed> {
        let mut left = self.expr(left, Expect::Nothing)?;
        let mut right = self.expr(right, Expect::Nothing)?;
        for side in [&mut left, &mut right] {
            if self.infer.shallow(&side.ty).head() == Head::Never {
                side.ty = self.infer.fresh();
            }
        }
        let ((x, x_borrowed), (mut y, y_borrowed)) =
            (self.scalar_behind(&left.ty)?, self.scalar_behind(&right.ty)?);
        let is_scalar = |checker: &Self, ty: &Ty| {
            checker.infer.is_integer(ty)
                || ty.head() == Head::Bool && (operator.compares() || operator.is_bitwise())
                || ty.head() == Head::Char && operator.compares()
        };
        let shapes_agree =
            if operator.compares() { x_borrowed == y_borrowed } else { !(assigns && x_borrowed) };
        if operator.compares() && shapes_agree && is_scalar(self, &x) && self.infer.is_unknown(&y) {
            self.demand(&y, &x, span)?;
            y = x.clone();
        }
        if shapes_agree && is_scalar(self, &x) && is_scalar(self, &y) {
            if !operator.shifts() {
                self.demand(&y, &x, right.expr.span)?;
            }
            if assigns {
                self.make_assignable(&mut left.expr)?;
                // Only two scalars make the built-in operator, which evaluates its right side first.
                if !y_borrowed {
                    return Ok(Kind::Update(operator, Box::new(left.expr), Box::new(right.expr))
                        .at(span)
                        .typed(Ty::unit()));
                }
            } else {
                let ty = if operator.compares() { Head::Bool.into() } else { x };
                return Ok(Kind::Binary(operator, Box::new(left.expr), Box::new(right.expr))
                    .at(span)
                    .typed(ty));
            }
        }
        let name = format!("{operator:?}");
        let (of, method) = match operator {
            Operator::Eq | Operator::Ne => ("PartialEq".into(), name.to_lowercase()),
            _ if operator.compares() => ("PartialOrd".into(), name.to_lowercase()),
            _ if assigns => (format!("{name}Assign"), format!("{}_assign", name.to_lowercase())),
            _ => (name.clone(), name.to_lowercase()),
        };
        let is_late = assigns && (self.infer.is_unknown(&x) || self.infer.is_unknown(&y));
        let types = is_late.then(|| [&left.ty, &right.ty].map(|ty| self.type_ref(ty, span)));
        if operator.compares() {
            (left, right) = (self.borrow(left, false)?, self.borrow(right, false)?);
        } else if assigns {
            left = self.borrow(left, true)?;
        }
        let call = self.call_library(self.program.library_method(&of, &method), vec![left, right], span)?;
        Ok(match (call.expr.kind, types) {
            (Kind::Call(callee, sides), Some(types)) => Kind::CallUpdate(callee, sides, types),
            (kind, _) => kind,
        }
        .at(span)
        .typed(call.ty))
    }

    /// The type behind one shared reference, if there is one: operators on scalars see through it.
    fn scalar_behind(&mut self, ty: &Ty) -> Result<(Ty, bool)> {
        let ty = self.current(ty)?;
        Ok(if ty.head() == Head::Shared { (self.current(&ty.arg(0))?, true) } else { (ty, false) })
    }
}

pub(super) fn unwrapped(expr: &syn::Expr) -> &syn::Expr {
    match expr {
        syn::Expr::Paren(inner) => unwrapped(&inner.expr),
        syn::Expr::Group(inner) => unwrapped(&inner.expr),
        _ => expr,
    }
}

/// The operator, and whether it assigns. None for `&&` and `||`.
fn classify(syntax: BinOp) -> Option<(Operator, bool)> {
    Some(match syntax {
        BinOp::Add(_) => (Operator::Add, false),
        BinOp::Sub(_) => (Operator::Sub, false),
        BinOp::Mul(_) => (Operator::Mul, false),
        BinOp::Div(_) => (Operator::Div, false),
        BinOp::Rem(_) => (Operator::Rem, false),
        BinOp::BitAnd(_) => (Operator::BitAnd, false),
        BinOp::BitOr(_) => (Operator::BitOr, false),
        BinOp::BitXor(_) => (Operator::BitXor, false),
        BinOp::Shl(_) => (Operator::Shl, false),
        BinOp::Shr(_) => (Operator::Shr, false),
        BinOp::Eq(_) => (Operator::Eq, false),
        BinOp::Ne(_) => (Operator::Ne, false),
        BinOp::Lt(_) => (Operator::Lt, false),
        BinOp::Le(_) => (Operator::Le, false),
        BinOp::Gt(_) => (Operator::Gt, false),
        BinOp::Ge(_) => (Operator::Ge, false),
        BinOp::AddAssign(_) => (Operator::Add, true),
        BinOp::SubAssign(_) => (Operator::Sub, true),
        BinOp::MulAssign(_) => (Operator::Mul, true),
        BinOp::DivAssign(_) => (Operator::Div, true),
        BinOp::RemAssign(_) => (Operator::Rem, true),
        BinOp::BitAndAssign(_) => (Operator::BitAnd, true),
        BinOp::BitOrAssign(_) => (Operator::BitOr, true),
        BinOp::BitXorAssign(_) => (Operator::BitXor, true),
        BinOp::ShlAssign(_) => (Operator::Shl, true),
        BinOp::ShrAssign(_) => (Operator::Shr, true),
        _ => return None,
    })
}
