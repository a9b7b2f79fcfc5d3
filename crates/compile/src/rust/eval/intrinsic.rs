//! The functions that the library marks `#[intrinsic]`.

use glovebox_circuit::Bit;

use super::derived::Comparison;
use super::flow::Looping;
use super::{Flow, Int, Machine, Value};
use crate::rust::diagnostic::Result;
use crate::rust::limits::GATE_STEPS;
use crate::rust::ty::{IntTy, Ty};

impl Machine<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, types: &[Ty], args: &[Value]) -> Flow {
        Ok(match (name, args) {
            ("reinterpret", [value]) => value.clone(),
            ("len", [slice]) => Value::Int(Int::usize(self.parts(slice)?.len())),
            ("surely", [condition]) => Value::Bool((self.bit(condition)? == Bit::TRUE).into()),
            ("is_known", [int]) => Value::Bool(self.int(int)?.as_known().is_some().into()),
            ("loop_bound", [bound]) => match bound {
                Value::Int(int) if let Some(known) = int.settled(self.builder).as_known() => {
                    Value::Int(Int::known(int.ty, known))
                }
                _ => return Err(Looping::secret_bound(self.span).into()),
            },
            ("known_size", [size]) => Value::Int(Int::known(IntTy::USIZE, self.known_size(size)?)),
            ("uninitialized", [length]) => {
                self.known_size(length).and_then(|n| self.repeat(Value::Unset, n))?
            }
            ("panic_with", [message]) => {
                let bytes = self.parts(message).into_iter().flat_map(|bytes| bytes.iter());
                let bytes = bytes.filter_map(|byte| Some(self.int(byte).ok()?.as_known()? as u8));
                let message = String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned();
                self.panic(&message)?
            }
            ("derived_clone", [value]) => self.derived_clone(&types[0], value)?,
            ("derived_default", []) => self.derived_default(&types[0])?,
            ("derived_eq", [a, b]) => Value::Bool(!self.order(Comparison::Equality, &types[0], a, b)?.0),
            ("has_derived_order", []) => Value::Bool(self.is_derived(&types[0], "PartialOrd")?.into()),
            ("order", [a, b, total]) => {
                let how = if self.bit(total)? == Bit::TRUE { Comparison::Total } else { Comparison::Partial };
                let (less, greater) = self.order(how, &types[0], a, b)?;
                Value::sequence(vec![Value::Bool(less), Value::Bool(greater)])
            }
            _ => self.integer_intrinsic(name, args)?,
        })
    }

    fn known_size(&mut self, size: &Value) -> Result<u128> {
        let known = self.int(size)?.settled(self.builder).as_known();
        known.map_or_else(
            || self.refuse("this size depends on a secret", "use a constant, and skip elements with `if`"),
            Ok,
        )
    }

    fn integer_intrinsic(&mut self, name: &str, args: &[Value]) -> Result<Value> {
        let ty = self.int(&args[0])?.ty;
        self.spend(GATE_STEPS * ty.bits() * if name == "overflowing_mul" { ty.bits() } else { 2 })?;
        let a = self.int(&args[0])?.bits(self.builder);
        let b = self.int(&args[args.len() - 1])?.bits(self.builder);
        let int = |ty, bits| Value::Int(Int::of_bits(ty, bits));
        let count = |bits| Value::Int(Int::at_most(IntTy::U32, bits, ty.bits() as u128));
        let flagged = |(bits, overflowed)| Value::sequence(vec![int(ty, bits), Value::Bool(overflowed)]);
        let amount = &b[..ty.bits().ilog2() as usize];
        Ok(match name {
            "overflowing_add" => flagged(self.builder.overflowing_add(&a, &b, ty.sign())),
            "overflowing_sub" => flagged(self.builder.overflowing_subtract(&a, &b, ty.sign())),
            "overflowing_mul" => flagged(self.builder.overflowing_multiply(&a, &b, ty.sign())),
            "count_ones" => count(self.builder.count_ones(&a)),
            "leading_zeros" => count(self.builder.leading_zeros(&a)),
            "trailing_zeros" => count(self.builder.trailing_zeros(&a)),
            "rotate_left" => int(ty, self.builder.rotate_left(&a, amount)),
            "rotate_right" => int(ty, self.builder.rotate_right(&a, amount)),
            "reverse_bits" => int(ty, a.iter().rev().copied().collect()),
            "abs" => int(ty, self.builder.abs(&a)),
            _ => unreachable!("the library declares no intrinsic {name}"),
        })
    }
}
