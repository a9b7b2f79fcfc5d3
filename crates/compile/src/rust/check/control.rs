//! Blocks, branches, loops and jumps.

use std::rc::Rc;

use proc_macro2::Span;
use syn::{Pat, Stmt};

use super::coerce::Common;
use super::span::join;
use super::{Checker, Expect, Typed, span_of};
use crate::rust::diagnostic::{Result, invalid, refuse};
use crate::rust::ir::{Arm, Expr, Kind, Label, Pattern, Round};
use crate::rust::program::Namespace;
use crate::rust::ty::{Head, Ty};

/// A loop or a labelled block that is being checked.
pub(super) struct Target {
    name: Option<String>,
    exit: Label,
    /// A block has no next round.
    next: Option<Label>,
    result: Common,
}

impl Checker<'_, '_> {
    pub(super) fn block(&mut self, syntax: &syn::Block, expect: Expect) -> Result<Typed> {
        let span = syntax.brace_token.span.join();
        self.scoped(|checker| {
            let items = Vec::from_iter(syntax.stmts.iter().filter_map(|statement| match statement {
                Stmt::Item(item) => Some(item.clone()),
                _ => None,
            }));
            if !items.is_empty() {
                checker.declare_items(items, span)?;
            }
            let (mut steps, mut result) = (Vec::new(), None);
            for (index, statement) in syntax.stmts.iter().enumerate() {
                let is_last = index + 1 == syntax.stmts.len();
                let (step, is_result) = match statement {
                    Stmt::Item(_) => continue,
                    Stmt::Expr(syn::Expr::Verbatim(stray), Some(_)) if stray.is_empty() => continue,
                    Stmt::Local(local) => (checker.let_statement(local)?.typed(Ty::unit()), false),
                    Stmt::Macro(call) => {
                        (checker.macro_call(&call.mac)?, is_last && call.semi_token.is_none())
                    }
                    Stmt::Expr(expr, None) if is_last => (checker.expr(expr, expect)?, true),
                    Stmt::Expr(expr, None) => (checker.expect(expr, &Ty::unit())?.typed(Ty::unit()), false),
                    Stmt::Expr(expr, Some(_)) => (checker.expr(expr, Expect::Nothing)?, false),
                };
                checker.diverges |= step.ty.head() == Head::Never;
                result = is_result.then_some((step.ty, step.expr.span));
                steps.push(step.expr);
            }
            let (ty, span) = result.unwrap_or_else(|| {
                steps.push(Expr::unit(span));
                (if checker.diverges { Head::Never.into() } else { Ty::unit() }, span)
            });
            Ok(Kind::Block(steps).at(span).typed(ty))
        })
    }

    fn declare_items(&mut self, items: Vec<syn::Item>, block: Span) -> Result<()> {
        let scope = self.program.declare_block(items, self.scope)?;
        for param in &self.generics.params {
            let space = if param.constant.is_some() { Namespace::Value } else { Namespace::Type };
            if self.program.shadows(scope, self.scope, &param.name, space) {
                let message = format!("an item of this block hides the generic parameter `{}`", param.name);
                return refuse(block, message, "rename one of the two");
            }
        }
        self.scope = scope;
        Ok(())
    }

    fn let_statement(&mut self, syntax: &syn::Local) -> Result<Expr> {
        let span = syntax.let_token.span;
        self.program.note_lints(&syntax.attrs);
        let (pattern, annotated) = match &syntax.pat {
            Pat::Type(typed) => (&*typed.pat, Some(self.lower(span, |lowerer| lowerer.ty(&typed.ty))?)),
            pattern => (pattern, None),
        };
        let Some(init) = &syntax.init else {
            let ty = annotated.unwrap_or_else(|| self.infer.fresh());
            for mut variable in self.pattern_and_variables(pattern, &ty)?.1 {
                variable.mutable = true;
                self.frame().immutable.remove(&variable.local);
                self.variables.declare(variable);
            }
            return Ok(Expr::unit(span));
        };
        let value = match annotated {
            Some(ty) => self.expect(&init.expr, &ty)?.typed(ty),
            None => self.expr(&init.expr, Expect::Nothing)?,
        };
        let ty = if value.ty.head() == Head::Never { self.infer.fresh() } else { value.ty };
        let diverged = self.diverges;
        let otherwise =
            init.diverge.as_ref().map(|(_, block)| self.expect(block, &Head::Never.into())).transpose()?;
        self.diverges = diverged;
        if otherwise.is_some() {
            self.check_constants(pattern)?;
        }
        let (pattern, value) = (Box::new(self.pattern(pattern, &ty)?), Box::new(value.expr));
        Ok(match otherwise {
            Some(otherwise) => Kind::Let(pattern, value).at(span).choose(Expr::unit(span), otherwise),
            None => Kind::Define(pattern, value).at(span),
        })
    }

    /// Checks code that may not run, and tells whether it diverges.
    fn branch<T>(&mut self, check: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, bool)> {
        let before = std::mem::take(&mut self.diverges);
        let checked = self.scoped(check)?;
        Ok((checked, std::mem::replace(&mut self.diverges, before)))
    }

    pub(super) fn if_else(&mut self, syntax: &syn::ExprIf, expect: Expect, span: Span) -> Result<Typed> {
        let expected = if syntax.else_branch.is_some() { self.expected(expect)? } else { Some(Ty::unit()) };
        let mut result = Common::new(expected);
        let (condition, then, then_diverges) = self.scoped(|checker| -> Result<_> {
            let condition = checker.expect(&syntax.cond, &Head::Bool.into())?;
            let (then, diverges) =
                checker.branch(|checker| checker.block(&syntax.then_branch, result.expect()))?;
            Ok((condition, result.add(checker, then)?, diverges))
        })?;
        let (otherwise, else_diverges) = match &syntax.else_branch {
            Some((_, otherwise)) => self.branch(|checker| checker.expr(otherwise, result.expect()))?,
            None => (Expr::unit(span).typed(Ty::unit()), false),
        };
        let otherwise = result.add(self, otherwise)?;
        self.diverges |= then_diverges && else_diverges;
        Ok(Kind::If(Box::new([condition, then, otherwise])).at(span).typed(result.ty()))
    }

    pub(super) fn if_let(&mut self, syntax: &syn::ExprLet, span: Span) -> Result<Typed> {
        let value = self.expr(&syntax.expr, Expect::Nothing)?;
        self.check_constants(&syntax.pat)?;
        let pattern = self.pattern(&syntax.pat, &value.ty)?;
        Ok(Kind::Let(Box::new(pattern), Box::new(value.expr)).at(span).typed(Head::Bool))
    }

    pub(super) fn match_arms(&mut self, syntax: &syn::ExprMatch, expect: Expect) -> Result<Typed> {
        let value = self.expr(&syntax.expr, Expect::Nothing)?;
        let span = join(syntax.match_token.span, span_of(&syntax.expr));
        syntax.arms.iter().try_for_each(|arm| self.check_constants(&arm.pat))?;
        let patterns = syntax.arms.iter().map(|arm| self.pattern_and_variables(&arm.pat, &value.ty));
        let patterns = patterns.collect::<Result<Vec<_>>>()?;
        let mut result = Common::new(self.expected(expect)?);
        let (mut arms, mut all_diverge) = (Vec::new(), true);
        for (arm, (pattern, bound)) in syntax.arms.iter().zip(patterns) {
            let (arm, diverges) = self.branch(|checker| {
                bound.into_iter().for_each(|variable| _ = checker.variables.declare(variable));
                let guard = arm
                    .guard
                    .as_ref()
                    .map(|(_, guard)| checker.expect(guard, &Head::Bool.into()))
                    .transpose()?;
                let body = checker.expr(&arm.body, result.expect())?;
                Ok(Arm { pattern, guard, body: result.add(checker, body)? })
            })?;
            arms.push(arm);
            all_diverge &= diverges;
        }
        self.diverges |= all_diverge;
        Ok(Kind::Match(Box::new(value.expr), arms, self.new_label()).at(span).typed(result.ty()))
    }

    /// Checks the inside of a loop or a block that jumps can leave.
    fn target<T>(
        &mut self,
        label: Option<&syn::Label>,
        loops: bool,
        result: Common,
        check: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Target)> {
        let (exit, next) = (self.new_label(), loops.then(|| self.new_label()));
        self.frame().targets.push(Target {
            name: label.map(|label| label.name.to_string()),
            exit,
            next,
            result,
        });
        let (checked, _) = self.branch(check)?;
        Ok((checked, self.frame().targets.pop().expect("it was pushed above")))
    }

    pub(super) fn labelled_block(
        &mut self,
        label: &syn::Label,
        block: &syn::Block,
        expect: Expect,
    ) -> Result<Typed> {
        let result = Common::new(self.expected(expect)?);
        let (body, mut target) =
            self.target(Some(label), false, result.clone(), |checker| checker.block(block, result.expect()))?;
        let body = target.result.add(self, body)?;
        Ok(body.wrap(|body| Kind::Labelled(target.exit, 0..0, body)).typed(target.result.ty()))
    }

    fn round(
        &mut self,
        label: Option<&syn::Label>,
        result: Common,
        span: Span,
        check: impl FnOnce(&mut Self) -> Result<(Pattern, Expr)>,
    ) -> Result<(Round, Target)> {
        let first = self.frame().locals;
        let ((item, body), target) = self.target(label, true, result, check)?;
        let next = target.next.expect("a loop has a next round");
        Ok((Round { item, body, next, locals: first..self.frame().locals, span }, target))
    }

    fn loop_body(&mut self, block: &syn::Block) -> Result<Expr> {
        let body = self.block(block, Expect::Type(&Ty::unit()))?;
        self.coerce(body, &Ty::unit())
    }

    pub(super) fn plain_loop(&mut self, syntax: &syn::ExprLoop, expect: Expect, span: Span) -> Result<Typed> {
        let result = Common::new(self.expected(expect)?);
        let body = |checker: &mut Self| Ok((Pattern::Any, checker.loop_body(&syntax.body)?));
        let (round, target) = self.round(syntax.label.as_ref(), result, span, body)?;
        Ok(repeated(round, target.exit).typed(target.result.ty()))
    }

    pub(super) fn while_loop(&mut self, syntax: &syn::ExprWhile) -> Result<Typed> {
        let span = join(syntax.while_token.span, span_of(&syntax.cond));
        let (round, target) =
            self.round(syntax.label.as_ref(), Common::new(Some(Ty::unit())), span, |checker| {
                let condition = checker.expect(&syntax.cond, &Head::Bool.into())?;
                let exit = checker.find_target(None, span)?.exit;
                let leave = Expr::unit(span).wrap(|unit| Kind::Jump(exit, unit));
                let steps = vec![condition.choose(Expr::unit(span), leave), checker.loop_body(&syntax.body)?];
                Ok((Pattern::Any, Kind::Block(steps).at(span)))
            })?;
        Ok(repeated(round, target.exit).typed(Ty::unit()))
    }

    pub(super) fn for_loop(&mut self, syntax: &syn::ExprForLoop) -> Result<Typed> {
        let span = join(syntax.for_token.span, span_of(&syntax.expr));
        let source = self.expr(&syntax.expr, Expect::Nothing)?;
        let callee =
            self.instantiate(self.program.library_function("for_loop"), Vec::new(), None, source.expr.span)?;
        let source = self.coerce(source, &callee.inputs[0])?;
        self.infer.solve()?;
        let item = callee.inputs[1].arg(0).arg(0);
        let (round, target) =
            self.round(syntax.label.as_ref(), Common::new(Some(Ty::unit())), span, |checker| {
                Ok((checker.pattern(&syntax.pat, &item)?, checker.loop_body(&syntax.body)?))
            })?;
        let locals = round.locals.clone();
        let run = Kind::Call(callee.id, vec![source, Kind::Round(Rc::new(round)).at(span)]).at(span);
        Ok(run.wrap(|run| Kind::Labelled(target.exit, locals, run)).typed(Ty::unit()))
    }

    fn find_target(&mut self, label: Option<&syn::Lifetime>, span: Span) -> Result<&mut Target> {
        let name = label.map(ToString::to_string);
        let mut targets = self.frame().targets.iter_mut().rev();
        let target =
            targets.find(|target| if name.is_some() { target.name == name } else { target.next.is_some() });
        target.map_or_else(|| invalid(span, "this is not inside a loop that it can name"), Ok)
    }

    pub(super) fn break_out(&mut self, syntax: &syn::ExprBreak, span: Span) -> Result<Typed> {
        let label = syntax.label.as_ref();
        let hint = self.find_target(label, span)?.result.clone();
        let value = match &syntax.expr {
            Some(value) => self.expr(value, hint.expect())?,
            None => Expr::unit(span).typed(Ty::unit()),
        };
        let mut result = self.find_target(label, span)?.result.clone();
        let value = result.add(self, value)?;
        let target = self.find_target(label, span)?;
        target.result = result;
        Ok(Kind::Jump(target.exit, Box::new(value)).at(span).typed(Head::Never))
    }

    pub(super) fn continue_loop(&mut self, syntax: &syn::ExprContinue, span: Span) -> Result<Typed> {
        match self.find_target(syntax.label.as_ref(), span)?.next {
            Some(next) => Ok(Kind::Jump(next, Box::new(Expr::unit(span))).at(span).typed(Head::Never)),
            None => invalid(span, "`continue` cannot name a block"),
        }
    }

    pub(super) fn return_value(&mut self, syntax: Option<&syn::Expr>, span: Span) -> Result<Typed> {
        let output = self.frame().output.clone();
        let value = match syntax {
            Some(value) => self.expect(value, &output)?,
            None => self.coerce(Expr::unit(span).typed(Ty::unit()), &output)?,
        };
        Ok(Kind::Jump(self.frame().exit, Box::new(value)).at(span).typed(Head::Never))
    }

    pub(super) fn question_mark(&mut self, syntax: &syn::ExprTry, span: Span) -> Result<Typed> {
        let value = self.expr(&syntax.expr, Expect::Nothing)?;
        let split = self.call_library(self.program.library_method("Try", "branch"), vec![value], span)?;
        let (local, result) = (self.new_local(), self.program.library_adt("Result"));
        let (ok, err) =
            (self.record_in(split.ty.clone(), result, 0, span)?, self.record_in(split.ty, result, 1, span)?);
        let residual = Kind::Local(local).at(span).typed(err.types[0].clone());
        let failure = self.call_library(
            self.program.library_method("FromResidual", "from_residual"),
            vec![residual],
            span,
        )?;
        let output = self.frame().output.clone();
        let failure = self.coerce(failure, &output)?;
        self.infer.solve()?;
        let arm =
            |tag, body| Arm { pattern: Pattern::Fields(tag, vec![Pattern::bind(local)]), guard: None, body };
        let leave = Kind::Jump(self.frame().exit, Box::new(failure)).at(span);
        let arms = vec![arm(err.tag, leave), arm(ok.tag, Kind::Local(local).at(span))];
        Ok(Kind::Match(Box::new(split.expr), arms, self.new_label()).at(span).typed(ok.types[0].clone()))
    }
}

fn repeated(round: Round, exit: Label) -> Expr {
    let (span, locals) = (round.span, round.locals.clone());
    Kind::Loop(Box::new(round)).at(span).wrap(|body| Kind::Labelled(exit, locals, body))
}
