//! Calls of functions, constructors and closures.

use proc_macro2::Span;
use syn::PathSegment;

use super::operator::unwrapped;
use super::path::Named;
use super::{Checker, Expect, Typed};
use crate::rust::diagnostic::{Result, invalid};
use crate::rust::ir::{CalleeRef, Expr, Kind};
use crate::rust::program::{FunctionId, Shape};
use crate::rust::ty::{Bound, Head, Ty};

/// A function or a constant, with a variable for each generic argument that is still unknown.
pub(super) struct Callee {
    pub(super) id: CalleeRef,
    pub(super) inputs: Vec<Ty>,
    pub(super) output: Ty,
}

impl Checker<'_, '_> {
    /// `args` are those of the function's `impl` or trait, and `segment` may give its own.
    pub(super) fn instantiate(
        &mut self,
        id: FunctionId,
        mut args: Vec<Ty>,
        segment: Option<&PathSegment>,
        span: Span,
    ) -> Result<Callee> {
        let signature = self.program.signature(id)?;
        let generics = &signature.generics;
        let given = if segment.is_some() { generics.inherited } else { generics.params.len() };
        args.extend(self.infer.fresh_list(given - args.len()));
        if let Some(segment) = segment {
            args = self.lowerer().arguments(args, &generics.params, segment)?;
        }
        let args = Vec::from_iter(args.iter().map(|arg| self.infer.normalize(arg, span)));
        generics.bounds.iter().for_each(|bound| self.infer.require(&bound.substitute(&args), span));
        let inputs = signature
            .inputs
            .iter()
            .map(|input| self.infer.normalize(&input.substitute(&args), span))
            .collect();
        let output = self.infer.normalize(&signature.output.substitute(&args), span);
        Ok(Callee { id: self.callee_ref(id, args, span), inputs, output })
    }

    /// A call that the language implies, as of an operator's method.
    pub(super) fn call_library(&mut self, id: FunctionId, args: Vec<Typed>, span: Span) -> Result<Typed> {
        let callee = self.instantiate(id, Vec::new(), None, span)?;
        let mut passed = Vec::new();
        for (arg, input) in args.into_iter().zip(&callee.inputs) {
            self.infer.solve()?;
            passed.push(self.coerce(arg, input)?);
        }
        Ok(Kind::Call(callee.id, passed).at(span).typed(callee.output))
    }

    pub(super) fn call(&mut self, syntax: &syn::ExprCall, expect: Expect, span: Span) -> Result<Typed> {
        let target = match &*syntax.func {
            syn::Expr::Path(path) => {
                self.named(path.qself.as_ref(), &path.path, super::span_of(&syntax.func))?
            }
            other => Named::Value(self.expr(other, Expect::Nothing)?),
        };
        let args = Vec::from_iter(&syntax.args);
        match target {
            Named::Function(callee) => {
                self.anticipate(&callee.output, expect)?;
                Ok(Kind::Call(callee.id, self.arguments(&args, &callee.inputs, span)?)
                    .at(span)
                    .typed(callee.output))
            }
            Named::Record(record) if record.shape == Shape::Tuple => {
                self.anticipate(&record.ty, expect)?;
                let fields = self.arguments(&args, &record.types, span)?.into_iter().enumerate().collect();
                Ok(Kind::Record { variant: record.tag, fields, base: None }.at(span).typed(record.ty))
            }
            other => {
                let callable = self.as_value(other, span)?;
                self.call_value(callable, &args, span)
            }
        }
    }

    fn call_value(&mut self, mut callable: Typed, args: &[&syn::Expr], span: Span) -> Result<Typed> {
        callable.ty = self.known(&callable.ty, span)?;
        while callable.ty.is_reference() {
            callable = self.dereference(callable)?;
        }
        if self.is_called_by_value(&callable) {
            let copy = Kind::Block(vec![callable.expr]).at(span).typed(callable.ty);
            let borrowed = self.borrow(copy, true)?;
            callable = self.dereference(borrowed)?;
        }
        let (inputs, output) = if callable.ty.head() == Head::Fn {
            (self.infer.shallow(&callable.ty.arg(0)).args().to_vec(), callable.ty.arg(1))
        } else {
            let (inputs, output) = (self.infer.fresh_list(args.len()), self.infer.fresh());
            let args = vec![callable.ty, Ty::new(Head::Tuple, &inputs[..])];
            self.infer.require(
                &Bound { of: self.program.library_trait("Fn"), args, bindings: vec![(0, output.clone())] },
                span,
            );
            (inputs, output)
        };
        // A closure may change what it holds.
        self.note_change(&callable.expr);
        Ok(Kind::CallValue(Box::new(callable.expr), self.arguments(args, &inputs, span)?)
            .at(span)
            .typed(output))
    }

    /// Whether a call leaves the callee as it was, even if it changes what it holds. The library ignores `mut`.
    fn is_called_by_value(&mut self, callee: &Typed) -> bool {
        let in_place = self.program.library_trait("CalledInPlace");
        let is_once = match callee.ty.head() {
            Head::Param(_) => !self.infer.assumes(&callee.ty, in_place),
            Head::Opaque(..) => !self.infer.is_promised(&callee.ty, in_place),
            _ => false,
        };
        let is_fixed = match callee.expr.kind {
            Kind::Local(local) => self.frame().immutable.contains_key(&local),
            Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) | Kind::DerefShared(_) => false,
            _ => true,
        };
        (is_once || is_fixed) && !self.program.is_library(self.scope)
    }

    /// Closures come last, as in rustc, so that the other arguments can give their parameters a type.
    pub(super) fn arguments(&mut self, args: &[&syn::Expr], inputs: &[Ty], span: Span) -> Result<Vec<Expr>> {
        if args.len() != inputs.len() {
            return invalid(
                span,
                format!("this takes {} argument(s), and {} were given", inputs.len(), args.len()),
            );
        }
        let mut passed = Vec::from_iter(args.iter().map(|_| Expr::unit(span)));
        for closures in [false, true] {
            self.infer.solve()?;
            for (index, arg) in args.iter().enumerate() {
                if matches!(unwrapped(arg), syn::Expr::Closure(_)) == closures {
                    passed[index] = self.expect(arg, &inputs[index])?;
                }
            }
        }
        Ok(passed)
    }
}
