//! Evaluates expressions, in Rust's order.

use std::rc::Rc;

use super::pattern::borrows;
use super::place::Place;
use super::select::Selector;
use super::value::Code;
use super::{Flow, Frame, Int, Machine, Value};
use crate::rust::diagnostic::Result;
use crate::rust::ir::{Expr, Kind, Local, Operator, Tag, TypeRef};
use crate::rust::limits::GATE_STEPS;
use crate::rust::program::AdtId;
use crate::rust::ty::{Head, IntTy};

impl Machine<'_> {
    pub(super) fn eval(&mut self, expr: &Expr, frame: &Frame) -> Flow {
        let span = frame.locate(expr.span);
        self.span = span;
        self.spend(1)?;
        let _level = self.program.descend(span)?;
        Ok(match &expr.kind {
            Kind::Bool(value) => Value::Bool((*value).into()),
            Kind::Int(value, ty) => Value::Int(Int::known(self.int_type(*ty, frame)?, *value)),
            Kind::ConstArgument(value, ty) => {
                match (self.const_argument(*value, frame)?, self.head(*ty, frame)?) {
                    (value, Head::Bool) => Value::Bool((value != 0).into()),
                    (value, _) => Value::Int(Int::known(self.int_type(*ty, frame)?, value)),
                }
            }
            Kind::Bytes(bytes) => {
                self.spend(bytes.len())?;
                Value::sequence(
                    bytes.iter().map(|&byte| Value::Int(Int::known(IntTy::U8, byte.into()))).collect(),
                )
            }
            Kind::Local(local) => self.store[frame.base + local].clone(),
            Kind::Constant(callee) => {
                self.constant(&frame.instance.callee(self.program, *callee, span)?)?
            }
            Kind::Function(callee) => {
                Value::function(Code::Item(frame.instance.callee(self.program, *callee, span)?), Vec::new())
            }
            Kind::Closure(routine) => {
                // Enough that a chain of closures, each holding the last, is dropped within the stack.
                self.spend(64)?;
                let captured =
                    self.eval_all(routine.captures.iter().map(|capture| &capture.source), frame)?;
                Value::function(
                    Code::Closure(routine.clone(), frame.instance.clone(), self.loans.clock),
                    captured,
                )
            }
            Kind::Round(round) => Value::function(Code::Round(round.clone(), frame.clone()), Vec::new()),
            Kind::Sequence(parts) => Value::sequence(self.eval_all(parts, frame)?),
            Kind::Repeat(element, length) => {
                let element = self.operand(element, frame)?;
                self.repeat(element, self.const_argument(*length, frame)?)?
            }
            Kind::Record { variant, fields, base } => {
                self.record(*variant, fields, base.as_deref(), frame)?
            }
            Kind::Field(..) | Kind::Index(..) | Kind::Deref(_) => {
                let place = self.place(expr, frame)?;
                self.read(&place)?
            }
            Kind::Share(inner) | Kind::DerefShared(inner) => self.eval(inner, frame)?,
            Kind::Borrow(place, temporary) => self.borrow(place, *temporary, frame)?,
            Kind::Not(operand) => {
                let operand = self.operand(operand, frame)?;
                self.not(&operand)?
            }
            Kind::Negate(operand) => {
                let operand = self.operand(operand, frame)?;
                let zero = Value::Int(Int::known(self.int(&operand)?.ty, 0));
                self.binary(Operator::Sub, &zero, &operand)?
            }
            Kind::Binary(operator, a, b) => {
                let (a, b) = (self.operand(a, frame)?, self.operand(b, frame)?);
                self.binary(*operator, &a, &b)?
            }
            Kind::Cast(operand, ty) => {
                let operand = self.operand(operand, frame)?;
                Value::Int(self.cast(&operand, self.int_type(*ty, frame)?)?)
            }
            Kind::Discriminant(operand, adt) => {
                let operand = self.operand(operand, frame)?;
                self.discriminant(&operand, *adt)?
            }
            Kind::Assign(place, value, is_plain) => {
                let (value, place) = (self.eval(value, frame)?, self.place(place, frame)?);
                if !is_plain {
                    self.loans.note_replacement(&place);
                }
                self.write(&place, value)?;
                Value::Empty
            }
            Kind::Update(operator, place, operand) => {
                let (operand, place) = (self.eval(operand, frame)?, self.place(place, frame)?);
                self.span = span;
                self.update(*operator, &place, &operand)?
            }
            Kind::CallUpdate(callee, sides, types) => {
                let is_built_in = types.iter().all(|&ty| frame.instance.is_always_scalar(ty));
                let order = if is_built_in { [1, 0] } else { [0, 1] };
                let mut args = self.eval_all(order.map(|side| &sides[side]), frame)?;
                args.swap(0, order[0]);
                self.call(&frame.instance.callee(self.program, *callee, span)?, args)?
            }
            Kind::Call(callee, args) => {
                let args = self.eval_all(args, frame)?;
                self.call(&frame.instance.callee(self.program, *callee, span)?, args)?
            }
            Kind::CallValue(callee, args) => {
                let callee = self.place(callee, frame)?;
                let (callee, args) = (self.detached(callee)?, self.eval_all(args, frame)?);
                self.span = span;
                self.call_value(callee, args)?
            }
            Kind::Let(pattern, value) => {
                let place = self.scrutinee(value, borrows(pattern), frame)?;
                Value::Bool(self.test(pattern, &place, frame)?)
            }
            Kind::Define(pattern, value) => self.define(pattern, value, frame)?,
            Kind::Block(steps) => steps.iter().try_fold(Value::Empty, |_, step| self.eval(step, frame))?,
            Kind::If(parts) => {
                let condition = self.operand(&parts[0], frame)?;
                self.branch(self.bit(&condition)?, |machine, taken| {
                    machine.eval(&parts[if taken { 1 } else { 2 }], frame)
                })?
            }
            Kind::Match(value, arms, label) => self.match_arms(value, arms, *label, frame)?,
            Kind::Labelled(label, dying, body) => {
                self.target(frame, *label, dying, |machine| machine.eval(body, frame))?
            }
            Kind::Loop(round) => self.unroll(round, frame)?,
            Kind::Jump(label, value) => {
                let value = self.eval(value, frame)?;
                self.jump(frame, *label, value)?
            }
            Kind::Panic(message) => self.panic(message)?,
        })
    }

    /// Evaluates a part of an expression, and comes back to the whole.
    pub(super) fn operand(&mut self, expr: &Expr, frame: &Frame) -> Flow {
        let whole = self.span;
        let value = self.eval(expr, frame)?;
        self.span = whole;
        Ok(value)
    }

    fn eval_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>, frame: &Frame) -> Flow<Vec<Value>> {
        let exprs = exprs.into_iter();
        let mut values = Vec::with_capacity(exprs.size_hint().0);
        for expr in exprs {
            values.push(self.operand(expr, frame)?);
        }
        Ok(values)
    }

    fn head(&self, ty: TypeRef, frame: &Frame) -> Result<Head> {
        frame.instance.head(self.program, ty, self.span)
    }

    /// A `char` is held as a `u32`.
    pub(super) fn int_type(&self, ty: TypeRef, frame: &Frame) -> Result<IntTy> {
        Ok(if let Head::Int(ty) = self.head(ty, frame)? { ty } else { IntTy::U32 })
    }

    pub(super) fn const_argument(&self, ty: TypeRef, frame: &Frame) -> Result<u128> {
        match self.head(ty, frame)? {
            Head::Const(value) => Ok(value),
            _ => self.refuse("this length is not known", "state it in the type"),
        }
    }

    fn record(
        &mut self,
        variant: Option<Tag>,
        fields: &[(usize, Expr)],
        base: Option<&Expr>,
        frame: &Frame,
    ) -> Flow {
        let given = self.eval_all(fields.iter().map(|(_, field)| field), frame)?;
        let mut parts = match base {
            Some(base) => {
                let base = self.operand(base, frame)?;
                self.parts(&base)?.iter().cloned().collect()
            }
            None => vec![Value::Unset; fields.len()],
        };
        fields.iter().zip(given).for_each(|((index, _), value)| parts[*index] = value);
        let parts = Value::sequence(parts);
        Ok(match variant {
            Some(tag) => Value::variant(tag, parts),
            None => parts,
        })
    }

    fn borrow(&mut self, expr: &Expr, temporary: Local, frame: &Frame) -> Flow {
        if let Kind::Deref(reference) = &expr.kind {
            return self.eval(reference, frame);
        }
        let mut place = self.place(expr, frame)?;
        if place.is_temporary() {
            place = match self.read(&place)? {
                // `&mut []` lives for ever, so it can have no slot.
                Value::Empty => Place::of(Value::Empty),
                value => {
                    self.store[frame.base + temporary] = value;
                    Place::slot(frame.base + temporary)
                }
            };
        }
        Ok(Value::Reference(Rc::new(place)))
    }

    fn update(&mut self, operator: Operator, place: &Place, operand: &Value) -> Flow {
        if let (Operator::Add | Operator::Sub, Value::Int(term)) = (operator, operand) {
            // At a secret index, adding to every element, or adding zero, beats reading and writing.
            self.change(place, true.into(), &|machine, old| {
                let is_known = machine.int(old)?.as_known().and(term.as_known()).is_some();
                machine.spend(if is_known { 1 } else { GATE_STEPS * term.ty.bits() })?;
                Ok(Value::Int(machine.int(old)?.add(term, operator == Operator::Sub, machine.builder)))
            })?;
        } else {
            let old = self.read(place)?;
            let new = self.binary(operator, &old, operand)?;
            self.write(place, new)?;
        }
        Ok(Value::Empty)
    }

    pub(super) fn discriminant(&mut self, value: &Value, adt: AdtId) -> Result<Value> {
        let (value, discriminants) = (self.enumeration(value)?, self.program.discriminants(adt)?);
        let tag = Int::of_bits(IntTy::USIZE, value.tag.clone());
        let selector = Selector::new(&tag, value.variants, self.builder);
        let entry =
            |&variant: &usize| Value::Int(Int::known(IntTy::I128, discriminants[variant].cast_unsigned()));
        self.select(&selector, &Vec::from_iter(selector.positions.iter().map(entry)))
    }
}
