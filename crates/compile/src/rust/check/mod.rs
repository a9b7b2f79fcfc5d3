//! Checks a body as rustc does, in one pass from left to right, and turns it into the tree of
//! [`ir`](super::ir). A generic function is checked once, against its bounds.

mod aggregate;
mod call;
mod closure;
mod coerce;
mod control;
mod expr;
mod literal;
mod macros;
mod method;
mod operator;
mod path;
mod pattern;
mod place;
mod span;
mod variables;

use std::rc::Rc;

use proc_macro2::Span;
use syn::FnArg;

use super::diagnostic::{Result, invalid, refuse};
use super::infer::{Infer, annotations_needed};
use super::ir::{Body, CalleeRef, Expr, Label, Pattern, Routine, TypeRef};
use super::program::{FunctionId, Generics, Lowerer, Program, ScopeId, Source};
use super::ty::{Head, Ty};
use literal::Deferred;
use span::span_of;
use variables::{Frame, Variables};

pub(super) fn function(program: &Program, id: FunctionId) -> Result<Body> {
    let (function, signature) = (program.functions.get(id), program.signature(id)?);
    let span = function.name.span();
    let mut checker = Checker::new(program, function.scope, &signature.generics, span)?;
    let hidden = checker.infer.fresh_list(signature.returned.opaque_types);
    let args = [signature.generics.identity(), hidden.clone()].concat();
    signature.returned.bounds.iter().for_each(|bound| checker.infer.require(&bound.substitute(&args), span));
    let output = checker.infer.normalize(&signature.returned.ty.substitute(&args), span);
    checker.enter_frame(output.clone(), false);
    let mut params = Vec::new();
    let body = match &function.source {
        Source::Function(syntax, Some(block)) => {
            for (input, ty) in syntax.inputs.iter().zip(&signature.inputs) {
                let ty = checker.infer.normalize(ty, span);
                params.push(match input {
                    FnArg::Typed(typed) => checker.pattern(&typed.pat, &ty)?,
                    FnArg::Receiver(receiver) => {
                        let mutable = receiver.reference.is_none() && receiver.mutability.is_some();
                        let variable = checker.new_variable("self".into(), ty, mutable);
                        Pattern::bind(checker.variables.declare(variable))
                    }
                });
            }
            let body = checker.block(block, Expect::Type(&output))?;
            checker.coerce(body, &output)?
        }
        Source::Constant(_, Some(expr)) => checker.expect(expr, &output)?,
        _ if program.is_library(function.scope) => {
            let help = "define it in your own `impl`, or do without it";
            return refuse(span, format!("`{}` is not supported for this type", function.name), help);
        }
        _ => return invalid(span, format!("an `impl` lacks `{}`", function.name)),
    };
    checker.finish(params, body, &hidden)
}

/// Checks a constant expression that stands in a type.
pub(super) fn constant(
    program: &Program,
    scope: ScopeId,
    generics: &Generics,
    expr: &syn::Expr,
    ty: Ty,
) -> Result<Body> {
    let generics = Generics { bounds: Vec::new(), ..generics.clone() };
    let mut checker = Checker::new(program, scope, &generics, span_of(expr))?;
    checker.enter_frame(ty.clone(), false);
    let body = checker.expect(expr, &ty)?;
    checker.finish(Vec::new(), body, &[])
}

struct Typed {
    expr: Expr,
    ty: Ty,
}

impl Expr {
    fn typed(self, ty: impl Into<Ty>) -> Typed {
        Typed { expr: self, ty: ty.into() }
    }
}

/// What the context says about an expression's type.
#[derive(Clone, Copy)]
enum Expect<'a> {
    Nothing,
    /// The value will be coerced to this type.
    Type(&'a Ty),
    /// The value will be cast to this type, which a bare literal then takes.
    Cast(&'a Ty),
}

struct Checker<'p, 'g> {
    program: &'p Program,
    generics: &'g Generics,
    scope: ScopeId,
    infer: Infer<'p>,
    variables: Variables,
    /// The function, and the closures that are open inside it.
    frames: Vec<Frame>,
    types: Vec<(Ty, Span)>,
    callees: Vec<(FunctionId, Vec<Ty>, Span)>,
    labels: Label,
    /// Whether the code checked so far in this branch never finishes.
    diverges: bool,
    deferred: Vec<(Deferred, Span)>,
}

impl<'p, 'g> Checker<'p, 'g> {
    fn new(program: &'p Program, scope: ScopeId, generics: &'g Generics, span: Span) -> Result<Self> {
        Ok(Self {
            program,
            generics,
            scope,
            infer: Infer::within(program, generics, span)?,
            variables: Variables::default(),
            frames: Vec::new(),
            types: Vec::new(),
            callees: Vec::new(),
            labels: 0,
            diverges: false,
            deferred: Vec::new(),
        })
    }

    fn lowerer(&mut self) -> Lowerer<'_, 'p> {
        Lowerer::new(self.program, self.scope, self.generics).inferring(&mut self.infer)
    }

    fn lower(&mut self, span: Span, lower: impl FnOnce(&mut Lowerer<'_, 'p>) -> Result<Ty>) -> Result<Ty> {
        let ty = lower(&mut self.lowerer())?;
        Ok(self.infer.normalize(&ty, span))
    }

    fn type_ref(&mut self, ty: &Ty, span: Span) -> TypeRef {
        self.types.push((ty.clone(), span));
        self.types.len() - 1
    }

    fn callee_ref(&mut self, function: FunctionId, args: Vec<Ty>, span: Span) -> CalleeRef {
        self.callees.push((function, args, span));
        self.callees.len() - 1
    }

    fn new_label(&mut self) -> Label {
        self.labels += 1;
        self.labels
    }

    /// The type, with all that can be inferred about its head by now.
    fn current(&mut self, ty: &Ty) -> Result<Ty> {
        if matches!(self.infer.shallow(ty).head(), Head::Var(_)) {
            self.infer.solve()?;
        }
        Ok(self.infer.shallow(ty))
    }

    /// A type that must be known by now, unless it is a literal's.
    fn known(&mut self, ty: &Ty, span: Span) -> Result<Ty> {
        let ty = self.current(ty)?;
        if self.infer.is_unknown(&ty) { annotations_needed(span) } else { Ok(ty) }
    }

    fn finish(mut self, params: Vec<Pattern>, body: Expr, hidden: &[Ty]) -> Result<Body> {
        let span = body.span;
        self.infer.finish()?;
        self.check_deferred()?;
        let resolve = |ty: &Ty, span: Span| {
            let ty = self.infer.resolve(ty);
            self.infer.check_size(span)?;
            if ty.contains(&|head| matches!(head, Head::Var(_))) { annotations_needed(span) } else { Ok(ty) }
        };
        let types = self.types.iter().map(|(ty, span)| resolve(ty, *span)).collect::<Result<_>>()?;
        // A variable that is left over here stands for the result of something that never returns.
        let callees = self.callees.iter().map(|(id, args, span)| {
            let args = Vec::from_iter(args.iter().map(|arg| or_never(&self.infer.resolve(arg))));
            self.infer.check_size(*span).map(|()| (*id, args))
        });
        let callees = callees.collect::<Result<_>>()?;
        let hidden = hidden.iter().map(|ty| resolve(ty, span)).collect::<Result<_>>()?;
        let routine: Rc<Routine> = self.leave_frame(params, body);
        Ok(Body { routine, types, callees, hidden })
    }
}

fn or_never(ty: &Ty) -> Ty {
    if matches!(ty.head(), Head::Var(_)) { Head::Never.into() } else { ty.map(or_never) }
}
