//! The macros of `std` that make sense in a circuit.

use proc_macro2::Span;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Macro, Token};

use super::span::path_span;
use super::{Checker, Expect, Typed, span_of};
use crate::rust::diagnostic::{Result, invalid, refuse};
use crate::rust::ir::{Arm, Expr, Kind, Operator, Pattern};
use crate::rust::parse;
use crate::rust::program::name_of;
use crate::rust::ty::{Head, Ty};

impl Checker<'_, '_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Result<Typed> {
        let span = path_span(&call.path);
        let name = call.path.segments.last().map(|last| name_of(&last.ident)).unwrap_or_default();
        let unsupported =
            |help| refuse(span, format!("the macro `{name}!` is not supported in a circuit"), help);
        if self.program.own_macros.borrow().contains(&name) {
            return unsupported("write a function instead of a `macro_rules!` macro");
        }
        let mut panic = |default: &str, joined: bool| {
            let arguments = arguments(call)?;
            let message = match (message(&arguments), joined) {
                (Some(text), true) => format!("{default}: {text}"),
                (text, _) => text.unwrap_or_else(|| default.into()),
            };
            Ok(self.panic(message, &arguments, span)?.typed(Head::Never))
        };
        match name.as_str() {
            "panic" => panic("explicit panic", false),
            "unreachable" => panic("internal error: entered unreachable code", true),
            "todo" => panic("not yet implemented", true),
            "unimplemented" => panic("not implemented", true),
            "assert" | "assert_eq" | "assert_ne" => self.assertion(call, &name, span),
            // A release build never runs these, but they still take part in type inference.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let check = self.assertion(call, &name["debug_".len()..], span)?.expr;
                Ok(Kind::Bool(false).at(span).choose(check, Expr::unit(span)).typed(Ty::unit()))
            }
            "matches" => self.matches(call, span),
            "cfg" => Ok(Kind::Bool(parse::holds(&call.parse_body()?)?).at(span).typed(Head::Bool)),
            "print" | "println" | "eprint" | "eprintln" | "dbg" | "write" | "writeln" | "format" => {
                unsupported("a circuit cannot print a secret; return the value instead")
            }
            "vec" => unsupported("use an array: `[a, b, c]` or `[0; N]`"),
            _ => unsupported("write out what it stands for"),
        }
    }

    fn assertion(&mut self, call: &Macro, name: &str, span: Span) -> Result<Typed> {
        let arguments = arguments(call)?;
        let (holds, message, format) = match (name, &arguments[..]) {
            ("assert", [condition, rest @ ..]) => {
                let written = span_of(condition).source_text().unwrap_or_default();
                let written = Vec::from_iter(written.split_whitespace()).join(" ");
                let message = message(rest).unwrap_or_else(|| format!("assertion failed: {written}"));
                (self.expect(condition, &Head::Bool.into())?, message, rest)
            }
            ("assert_eq" | "assert_ne", [left, right, rest @ ..]) => {
                let (operator, sign) =
                    if name == "assert_eq" { (Operator::Eq, "==") } else { (Operator::Ne, "!=") };
                let detail = message(rest).map(|text| format!(": {text}")).unwrap_or_default();
                let holds = self.operate(operator, false, left, right, span)?.expr;
                (holds, format!("assertion `left {sign} right` failed{detail}"), rest)
            }
            _ => return invalid(span, "this macro needs more arguments"),
        };
        Ok(holds.choose(Expr::unit(span), self.panic(message, format, span)?).typed(Ty::unit()))
    }

    /// The values of a format string are never shown, but they take part in inference, and may panic first.
    fn panic(&mut self, message: String, format: &[syn::Expr], span: Span) -> Result<Expr> {
        let (diverged, mut steps) = (self.diverges, Vec::new());
        for argument in format.iter().skip(1) {
            let value = if let syn::Expr::Assign(named) = argument { &named.right } else { argument };
            if !is_inert(value) {
                let checked = self.expr(value, Expect::Nothing).map_err(|mut refusal| {
                    refusal.help = "take this value out of the message, which never shows it".into();
                    refusal
                });
                steps.push(checked?.expr);
            }
        }
        self.diverges = diverged;
        steps.push(Kind::Panic(message).at(span));
        Ok(Kind::Block(steps).at(span))
    }

    fn matches(&mut self, call: &Macro, span: Span) -> Result<Typed> {
        let (value, pattern, guard) = call.parse_body_with(|input: ParseStream| {
            let value: syn::Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
            let guard =
                input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<syn::Expr>()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((value, pattern, guard))
        })?;
        let value = self.expr(&parse::configured(value)?, Expect::Nothing)?;
        self.check_constants(&pattern)?;
        let (pattern, guard) = self.scoped(|checker| -> Result<_> {
            let pattern = checker.pattern(&pattern, &value.ty)?;
            let guard = guard.map(|guard| checker.expect(&parse::configured(guard)?, &Head::Bool.into()));
            Ok((pattern, guard.transpose()?))
        })?;
        let arm = |pattern, guard, result| Arm { pattern, guard, body: Kind::Bool(result).at(span) };
        let arms = vec![arm(pattern, guard, true), arm(Pattern::Any, None, false)];
        Ok(Kind::Match(Box::new(value.expr), arms, self.new_label()).at(span).typed(Head::Bool))
    }
}

fn arguments(call: &Macro) -> Result<Vec<syn::Expr>> {
    let list = call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated)?;
    list.into_iter().map(parse::configured).collect()
}

fn is_inert(value: &syn::Expr) -> bool {
    let is_text = |call: &Macro| {
        ["column", "concat", "file", "line", "stringify"].iter().any(|name| call.path.is_ident(name))
    };
    matches!(value, syn::Expr::Lit(_)) || matches!(value, syn::Expr::Macro(call) if is_text(&call.mac))
}

/// The format string as written: the values that it would show are secret.
fn message(arguments: &[syn::Expr]) -> Option<String> {
    match arguments.first()? {
        syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}
