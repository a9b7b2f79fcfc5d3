//! The part of `std` that programs can use. It is Rust source, which this compiler reads and rustc never
//! sees; it ignores ownership, and may give methods to every `T: Integer` at once.

use std::fmt::Write;

use super::program::{Owner, Program};
use super::ty::{Head, IntTy, Ty};

const FILES: [&str; 9] = [
    include_str!("library/modules.rs"),
    include_str!("library/traits.rs"),
    include_str!("library/option.rs"),
    include_str!("library/integer.rs"),
    include_str!("library/slice.rs"),
    include_str!("library/range.rs"),
    include_str!("library/iterator.rs"),
    include_str!("library/adapters.rs"),
    include_str!("library/wrapping.rs"),
];

pub(super) fn source() -> String {
    let mut source = FILES.concat();
    let mut line = |line: std::fmt::Arguments| writeln!(source, "{line}").expect("a string takes any text");
    for ty in IntTy::all() {
        let (unsigned, signed, bits) = (ty.with_sign(false), ty.with_sign(true), ty.bits());
        line(format_args!(
            "impl Integer for {ty} {{ type Unsigned = {unsigned}; type Signed = {signed}; type Bytes = [u8; {}]; \
             const WIDTH: u32 = {bits}; const IS_SIGNED: bool = {}; }} impl {} for {ty} {{}}",
            bits / 8,
            ty.signed,
            if ty.signed { "SignedInteger" } else { "UnsignedInteger" },
        ));
        for to in IntTy::all().filter(|&to| ty.widens_to(to)) {
            line(format_args!("impl From<{ty}> for {to} {{ fn from(x: {ty}) -> {to} {{ x as {to} }} }}"));
        }
    }
    let operators = [("Add", "+"), ("Sub", "-"), ("Mul", "*"), ("Div", "/"), ("Rem", "%")];
    let bitwise = [("BitAnd", "&"), ("BitOr", "|"), ("BitXor", "^")];
    for (name, sign) in operators.into_iter().chain(bitwise).chain([("Shl", "<<"), ("Shr", ">>")]) {
        let method = name.to_lowercase();
        line(format_args!(
            "pub trait {name}<R = Self> {{ type Output; fn {method}(self, rhs: R) -> Self::Output; }} \
             pub trait {name}Assign<R = Self> {{ fn {method}_assign(&mut self, rhs: R); }}"
        ));
        let shifts = name.starts_with("Sh");
        let integers =
            if shifts { ("<T: Integer, U: Integer>", "T", "U") } else { ("<T: Integer>", "T", "T") };
        let booleans = name.starts_with("Bit").then_some(("", "bool", "bool"));
        for (generics, left, right) in [integers].into_iter().chain(booleans) {
            for (borrow, star) in [("", ""), ("&", "*")] {
                for own in ["", "&"] {
                    line(format_args!(
                        "impl{generics} {name}<{borrow}{right}> for {own}{left} {{ type Output = {left}; \
                         fn {method}(self, rhs: {borrow}{right}) -> {left} {{ self {sign} rhs }} }}"
                    ));
                }
                line(format_args!(
                    "impl{generics} {name}Assign<{borrow}{right}> for {left} {{ \
                     fn {method}_assign(&mut self, rhs: {borrow}{right}) {{ *self {sign}= {star}rhs }} }}"
                ));
            }
        }
        let (right, value) = if shifts { ("usize", "rhs") } else { ("Self", "rhs.0") };
        let wrapped = if matches!(name, "Div" | "Rem") {
            format!("self.0.wrapping_{method}({value})")
        } else {
            format!("self.0 {sign} {value}")
        };
        line(format_args!(
            "impl<T: Integer> {name}<{0}> for Wrapping<T> {{ type Output = Self; \
             fn {method}(self, rhs: {right}) -> Self {{ Wrapping({wrapped}) }} }} \
             impl<T: Integer> {name}Assign<{0}> for Wrapping<T> {{ \
             fn {method}_assign(&mut self, rhs: {right}) {{ self.0 = {wrapped} }} }}",
            right.replace("Self", "Wrapping<T>"),
        ));
        if !shifts {
            line(format_args!(
                "impl<T: Integer> {name}Assign<T> for Wrapping<T> {{ \
                 fn {method}_assign(&mut self, rhs: T) {{ *self {sign}= Wrapping(rhs) }} }}"
            ));
        }
    }
    source
}

pub(super) fn is_integer_method(program: &Program, name: &str) -> bool {
    program.associated_items(name).into_iter().any(|id| match program.functions.get(id).owner {
        Owner::Impl(block) => {
            program.impl_generics(block).is_ok_and(|generics| generics.self_ty == Some(Head::Param(0).into()))
        }
        _ => false,
    })
}

/// Whether `std` has an inherent method of this name that the library lacks.
pub(super) fn lacks_method(program: &Program, ty: &Ty, name: &str) -> bool {
    let family = match ty.head() {
        Head::Int(IntTy::U8) => "u8".into(),
        Head::Int(int) => if int.signed { "signed" } else { "unsigned" }.into(),
        Head::Slice => "slice".into(),
        Head::Char => "char".into(),
        Head::Str => "str".into(),
        Head::Adt(id) if program.is_library(program.adts.get(id).scope) => {
            program.adts.get(id).name.to_string()
        }
        _ => return false,
    };
    let lines = include_str!("library/lacking.txt").lines().filter_map(|line| line.split_once(':'));
    let mut lists = lines.filter(|(families, _)| families.split(' ').any(|listed| listed == family));
    lists.any(|(_, names)| names.split(' ').any(|lacking| lacking == name))
}

#[cfg(test)]
mod tests {
    use super::super::program::Source;
    use super::super::{Diagnostic, parse};
    use super::*;

    /// Bodies are checked when they are first called, so a mistake in a rare one would go unseen.
    #[test]
    fn every_function_passes_the_type_check() {
        let program = Program::new(parse::file("").unwrap()).unwrap();
        let mut failures = Vec::new();
        for id in 0..program.functions.len() {
            let function = program.functions.get(id);
            let is_declaration = function.intrinsic
                || matches!(function.source, Source::Function(_, None) | Source::Constant(_, None));
            let checked =
                if is_declaration { program.signature(id).map(drop) } else { program.body(id).map(drop) };
            failures.extend(
                checked.err().map(|refusal| Diagnostic::new("library", &source(), *refusal).to_string()),
            );
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}
