//! What `derive` writes, and what tuples and arrays have: comparison, `Clone` and `Default`.
//!
//! Two values are compared as two long numbers, with their first field on top, so that a struct costs
//! what an integer of its width does.

use glovebox_circuit::{Bit, Builder, Sign};

use super::instance::concrete;
use super::{Flow, Int, Machine, Value};
use crate::rust::diagnostic::Result;
use crate::rust::ir::Tag;
use crate::rust::program::AdtId;
use crate::rust::ty::{Head, IntTy, Ty};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    Equality,
    Partial,
    Total,
}

/// The digits of both numbers, the most significant first.
#[derive(Default)]
struct Digits {
    a: Vec<Bit>,
    b: Vec<Bit>,
    /// How many had been pushed when `undecided` was last asked, and its answer.
    checked: Option<(usize, Bit)>,
}

impl Comparison {
    fn method(self) -> (&'static str, &'static str) {
        match self {
            Self::Equality => ("PartialEq", "eq"),
            Self::Partial => ("PartialOrd", "partial_cmp"),
            Self::Total => ("Ord", "cmp"),
        }
    }
}

impl Digits {
    fn push(&mut self, a: Bit, b: Bit) {
        self.a.push(a);
        self.b.push(b);
    }

    /// Whether all the digits so far are equal.
    fn undecided(&mut self, builder: &mut Builder) -> Bit {
        let (start, earlier) = self.checked.unwrap_or((0, Bit::TRUE));
        let later = builder.equal(&self.a[start..], &self.b[start..]);
        self.checked.insert((self.a.len(), builder.and(earlier, later))).1
    }
}

impl Machine<'_> {
    /// Whether a < b, and whether a > b. For equality alone, the first is whether they differ.
    pub(super) fn order(&mut self, how: Comparison, ty: &Ty, a: &Value, b: &Value) -> Result<(Bit, Bit)> {
        let mut digits = Digits::default();
        self.digits(how, ty, a, b, &mut digits)?;
        Ok(self.decide(how, digits))
    }

    fn decide(&mut self, how: Comparison, Digits { mut a, mut b, .. }: Digits) -> (Bit, Bit) {
        if how == Comparison::Equality {
            return (!self.builder.equal(&a, &b), Bit::FALSE);
        }
        a.reverse();
        b.reverse();
        (self.builder.less(&a, &b, Sign::Unsigned), self.builder.less(&b, &a, Sign::Unsigned))
    }

    fn digits(&mut self, how: Comparison, ty: &Ty, a: &Value, b: &Value, digits: &mut Digits) -> Result<()> {
        let _level = self.program.descend(self.span)?;
        self.spend(4)?;
        self.reserve(digits.a.len())?;
        match ty.head() {
            Head::Bool => digits.push(self.bit(a)?, self.bit(b)?),
            Head::Int(_) | Head::Char => self.integer_digits(self.int(a)?, self.int(b)?, digits),
            Head::Shared => self.digits(how, &ty.arg(0), a, b, digits)?,
            Head::Mutable => {
                let (a, b) = (self.read(&self.target_of(a)?)?, self.read(&self.target_of(b)?)?);
                self.digits(how, &ty.arg(0), &a, &b, digits)?;
            }
            Head::Array | Head::Slice | Head::Str => {
                let element = ty.args().first().cloned().unwrap_or_else(|| IntTy::U8.into());
                let (a, b) = (self.parts(a)?, self.parts(b)?);
                if how != Comparison::Equality || a.len() == b.len() {
                    a.iter().zip(b.iter()).try_for_each(|(a, b)| self.digits(how, &element, a, b, digits))?;
                }
                digits.push((a.len() > b.len()).into(), (a.len() < b.len()).into());
            }
            Head::Adt(id) if !self.derives(id, how.method().0) => {
                let undecided = digits.undecided(self.builder);
                let outcome = self.assuming(undecided, |machine| machine.written_order(how, ty, a, b))?;
                digits.push(
                    outcome.map_or(Bit::FALSE, |(_, greater)| greater),
                    outcome.map_or(Bit::FALSE, |(less, _)| less),
                );
            }
            Head::Adt(id) if self.program.adts.get(id).is_enum => {
                self.enum_digits(how, ty, id, a, b, digits)?
            }
            _ => self.field_digits(how, &self.field_types(ty, 0)?, a, b, digits)?,
        }
        Ok(())
    }

    fn integer_digits(&mut self, a: &Int, b: &Int, digits: &mut Digits) {
        if let Some((x, y)) = a.as_known().zip(b.as_known()) {
            return digits.push((a.ty.rank(x) > a.ty.rank(y)).into(), (a.ty.rank(x) < a.ty.rank(y)).into());
        }
        self.program.spend(4 * a.ty.bits());
        let (x, y) = (a.bits(self.builder), b.bits(self.builder));
        for (depth, (&x, &y)) in x.iter().zip(&*y).rev().enumerate() {
            let is_sign = a.ty.signed && depth == 0;
            digits.push(x ^ is_sign, y ^ is_sign);
        }
    }

    fn field_digits(
        &mut self,
        how: Comparison,
        types: &[Ty],
        a: &Value,
        b: &Value,
        digits: &mut Digits,
    ) -> Result<()> {
        let (a, b) = (self.parts(a)?, self.parts(b)?);
        types
            .iter()
            .zip(a.iter().zip(b.iter()))
            .try_for_each(|(ty, (a, b))| self.digits(how, ty, a, b, digits))
    }

    fn enum_digits(
        &mut self,
        how: Comparison,
        ty: &Ty,
        id: AdtId,
        a: &Value,
        b: &Value,
        digits: &mut Digits,
    ) -> Result<()> {
        let (x, y) = (self.enumeration(a)?, self.enumeration(b)?);
        let repr = self.program.adts.get(id).repr;
        let rank = |discriminant: &i128| repr.rank(repr.wrap(discriminant.cast_unsigned()));
        if how == Comparison::Equality || self.program.discriminants(id)?.iter().is_sorted_by_key(rank) {
            x.tag.iter().zip(&y.tag).rev().for_each(|(&x, &y)| digits.push(x, y));
        } else {
            let (a, b) = (self.discriminant(a, id)?, self.discriminant(b, id)?);
            let (a, b) = (self.cast(&a, repr)?, self.cast(&b, repr)?);
            self.integer_digits(&a, &b, digits);
        }
        for (variant, fields) in x.cases.iter().filter(|(_, fields)| !matches!(fields, Value::Empty)) {
            let Some(others) = y.fields(*variant) else { continue };
            // These digits count only if the tags are equal, so one side tells the variant.
            let (is_variant, types) = (x.is(*variant, self.builder), self.field_types(ty, *variant)?);
            let undecided =
                if self.is_derived(ty, how.method().0)? { Bit::TRUE } else { digits.undecided(self.builder) };
            let mut inner = Digits::default();
            let compared = self.builder.and(undecided, is_variant);
            self.assuming(compared, |machine| {
                Ok(machine.field_digits(how, &types, fields, others, &mut inner)?)
            })?;
            let (less, greater) = self.decide(how, inner);
            digits.push(self.builder.and(is_variant, greater), self.builder.and(is_variant, less));
        }
        Ok(())
    }

    /// The outcome of a comparison that the program implements itself.
    fn written_order(&mut self, how: Comparison, ty: &Ty, a: &Value, b: &Value) -> Flow<(Bit, Bit)> {
        let mut outcome = self.call_method(how.method(), ty, vec![a.clone(), b.clone()])?;
        if how == Comparison::Equality {
            return Ok((!self.bit(&outcome)?, Bit::FALSE));
        } else if how == Comparison::Partial {
            let [(1, fields)] = &self.enumeration(&outcome)?.cases[..] else {
                let help = "compare the fields one by one, or return `Some` from `partial_cmp`";
                return Ok(self.refuse(
                    "a field's `partial_cmp` may return `None`, which is not supported here",
                    help,
                )?);
            };
            outcome = self.parts(fields)?[0].clone();
        }
        let ordering = self.enumeration(&outcome)?;
        Ok((ordering.is(0, self.builder), ordering.is(2, self.builder)))
    }

    fn call_method(&mut self, (of, name): (&str, &str), ty: &Ty, args: Vec<Value>) -> Flow {
        let types =
            vec![ty.clone(); self.program.trait_generics(self.program.library_trait(of))?.params.len()];
        let instance = self.program.instances.get(
            self.program,
            self.program.library_method(of, name),
            types,
            self.span,
        )?;
        self.call(&instance, args)
    }

    fn derives(&self, id: AdtId, name: &str) -> bool {
        self.program.adts.get(id).derives.iter().any(|derived| derived == name)
    }

    /// The types of a tuple's parts, or of a variant's fields.
    pub(in crate::rust) fn field_types(&self, ty: &Ty, variant: usize) -> Result<Vec<Ty>> {
        let Head::Adt(id) = ty.head() else { return Ok(ty.args().to_vec()) };
        self.program
            .field_types(id, variant, ty.args())?
            .iter()
            .map(|field| concrete(self.program, field, self.span))
            .collect()
    }

    /// Whether no part of the type implements the trait by hand. For an order, none may be a `&mut` either, since
    /// two of those that compare as equal still differ.
    pub(super) fn is_derived(&self, ty: &Ty, name: &str) -> Result<bool> {
        let (mut pending, mut seen) = (vec![ty.clone()], std::collections::HashSet::new());
        while let Some(ty) = pending.pop() {
            self.spend(4)?;
            match ty.head() {
                _ if !seen.insert(ty.clone()) => {}
                Head::Adt(id) if !self.derives(id, name) => return Ok(false),
                Head::Adt(id) => {
                    for variant in 0..self.program.adts.get(id).variants.len() {
                        pending.extend(self.field_types(&ty, variant)?);
                    }
                }
                Head::Mutable if name == "PartialOrd" => return Ok(false),
                Head::Shared | Head::Fn if name == "Clone" => {}
                _ => pending.extend_from_slice(ty.args()),
            }
        }
        Ok(true)
    }

    pub(super) fn derived_clone(&mut self, ty: &Ty, value: &Value) -> Result<Value> {
        if !self.is_derived(ty, "Clone")? {
            return self.refuse(
                "a part of this value has its own `clone`, which is not supported here",
                "derive `Clone` for it",
            );
        }
        Ok(value.clone())
    }

    pub(super) fn derived_default(&mut self, ty: &Ty) -> Flow {
        let _level = self.program.descend(self.span)?;
        let default =
            |machine: &mut Self, ty: &Ty| machine.call_method(("Default", "default"), ty, Vec::new());
        Ok(match ty.head() {
            Head::Bool => Value::Bool(Bit::FALSE),
            Head::Char => Value::Int(Int::known(IntTy::U32, 0)),
            Head::Int(ty) => Value::Int(Int::known(ty, 0)),
            Head::Array if let Head::Const(length) = ty.arg(1).head() => {
                let element = if length == 0 { Value::Empty } else { default(self, &ty.arg(0))? };
                self.repeat(element, length)?
            }
            Head::Adt(id)
                if let adt = self.program.adts.get(id)
                    && adt.is_enum =>
            {
                let Some(index) = adt.variants.iter().position(|variant| variant.is_default) else {
                    return Ok(self.refuse("this enum has no default", "mark a variant with `#[default]`")?);
                };
                Value::variant(Tag { index, variants: adt.variants.len() }, Value::Empty)
            }
            _ => Value::sequence(
                self.field_types(ty, 0)?.iter().map(|field| default(self, field)).collect::<Flow<_>>()?,
            ),
        })
    }
}
