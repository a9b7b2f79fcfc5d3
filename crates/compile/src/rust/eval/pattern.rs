//! Matches values against patterns.

use std::rc::Rc;

use glovebox_circuit::Bit;

use super::place::{Place, Step};
use super::select::Selector;
use super::{Flow, Frame, Int, Machine, Stop, Value};
use crate::rust::diagnostic::Result;
use crate::rust::ir::{Arm, Expr, Kind, Label, Local, Operator, Pattern};

impl Machine<'_> {
    /// What patterns are matched against. It is read just once, unless they borrow from it or a guard may change it.
    pub(super) fn scrutinee(&mut self, expr: &Expr, in_place: bool, frame: &Frame) -> Flow<Place> {
        let whole = self.span;
        let place = if in_place { self.place(expr, frame)? } else { Place::of(self.eval(expr, frame)?) };
        self.span = whole;
        Ok(place)
    }

    pub(super) fn define(&mut self, pattern: &Pattern, value: &Expr, frame: &Frame) -> Flow {
        let place = self.scrutinee(value, borrows(pattern), frame)?;
        self.bind_place(pattern, &place, frame).map(|()| Value::Empty)
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, value: Value, frame: &Frame) -> Flow<()> {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind { local, by_mut: false, then } if matches!(**then, Pattern::Any) => {
                self.set_variable(frame.base + local, value)
            }
            _ => self.bind_place(pattern, &Place::of(value), frame)?,
        }
        Ok(())
    }

    fn set_variable(&mut self, slot: usize, value: Value) {
        self.loans.note_binding(slot);
        self.store[slot] = value;
    }

    fn bind_place(&mut self, pattern: &Pattern, place: &Place, frame: &Frame) -> Flow<()> {
        if self.test(pattern, place, frame)? != Bit::TRUE {
            self.require_exhaustive(&[pattern], frame)?;
        }
        Ok(())
    }

    /// Whether the value matches. Where it does, the pattern's variables are bound.
    pub(super) fn test(&mut self, pattern: &Pattern, place: &Place, frame: &Frame) -> Flow<Bit> {
        self.spend(2)?;
        Ok(match pattern {
            Pattern::Any => Bit::TRUE,
            Pattern::Bind { local, by_mut, then } => {
                let value =
                    if *by_mut { Value::Reference(Rc::new(place.clone())) } else { self.read(place)? };
                self.set_variable(frame.base + local, value);
                self.test(then, place, frame)?
            }
            Pattern::Deref(inner) => {
                let reference = self.read(place)?;
                self.test(inner, &self.target_of(&reference)?, frame)?
            }
            Pattern::Fields(None, fields) => {
                self.test_all(Bit::TRUE, fields.iter().enumerate(), place, frame)?
            }
            Pattern::Fields(Some(tag), fields) => {
                let value = self.read(place)?;
                let is_variant = self.enumeration(&value)?.is(tag.index, self.builder);
                self.test_all(
                    is_variant,
                    fields.iter().enumerate(),
                    &place.clone().then(Step::Variant(tag.index)),
                    frame,
                )?
            }
            Pattern::Slice { front, middle, back, .. } => {
                let (length, fixed) = (self.length(place)?, front.len() + back.len());
                if length < fixed || length > fixed && middle.is_none() {
                    return Ok(Bit::FALSE);
                }
                let rest = front.len()..length - back.len();
                let matches = middle.as_ref().map_or(Ok(Bit::TRUE), |middle| {
                    self.test(middle, &place.clone().slice(rest.clone()), frame)
                })?;
                self.test_all(matches, front.iter().enumerate().chain((rest.end..).zip(back)), place, frame)?
            }
            Pattern::Constant(constant) => {
                let (value, constant) = (self.read(place)?, self.operand(constant, frame)?);
                self.equals_constant(&value, &constant)?
            }
            Pattern::Range { start, end, inclusive, .. } => {
                let (value, mut inside) = (self.read(place)?, Bit::TRUE);
                for (operator, limit) in
                    [(Operator::Ge, start), (if *inclusive { Operator::Le } else { Operator::Lt }, end)]
                {
                    if let Some(limit) = limit {
                        let limit = self.operand(limit, frame)?;
                        let holds = self.compare(operator, self.int(&value)?, self.int(&limit)?);
                        inside = self.builder.and(inside, holds);
                    }
                }
                inside
            }
            Pattern::Or(cases) => self.test_alternatives(cases, place, frame)?,
        })
    }

    fn test_all<'a>(
        &mut self,
        so_far: Bit,
        parts: impl Iterator<Item = (usize, &'a Pattern)>,
        place: &Place,
        frame: &Frame,
    ) -> Flow<Bit> {
        let mut matches = vec![so_far];
        for (index, part) in parts {
            if matches.last() == Some(&Bit::FALSE) {
                break;
            }
            matches.push(self.test(part, &place.clone().part(index), frame)?);
        }
        matches.retain(|&bit| bit != Bit::TRUE);
        Ok(if let [only] = matches[..] { only } else { self.builder.all(&matches) })
    }

    /// The first alternative that matches binds the variables.
    fn test_alternatives(&mut self, cases: &[Pattern], place: &Place, frame: &Frame) -> Flow<Bit> {
        let mut locals = Vec::new();
        cases.iter().take(1).for_each(|first| bound_locals(first, &mut locals));
        let (mut bound, mut matches) = (vec![Value::Unset; locals.len()], Vec::new());
        for case in cases.iter().rev() {
            let matched = self.test(case, place, frame)?;
            let own = Vec::from_iter(locals.iter().map(|local| self.store[frame.base + local].clone()));
            bound = self.merge_all(matched, &own, &bound)?;
            matches.push(matched);
        }
        locals.iter().zip(bound).for_each(|(local, value)| self.store[frame.base + local] = value);
        Ok(self.builder.any(&matches))
    }

    fn equals_constant(&mut self, value: &Value, constant: &Value) -> Result<Bit> {
        self.spend(1)?;
        Ok(match constant {
            Value::Bool(set) => self.bit(value)? ^ (*set == Bit::FALSE),
            Value::Int(constant) => self.compare(Operator::Eq, self.int(value)?, constant),
            Value::Enum(constant) => {
                let (value, (variant, fields)) = (self.enumeration(value)?, &constant.cases[0]);
                let Some(held) = value.fields(*variant) else { return Ok(Bit::FALSE) };
                let (is_variant, same) =
                    (value.is(*variant, self.builder), self.equals_constant(held, fields)?);
                self.builder.and(is_variant, same)
            }
            _ => {
                let (parts, constants) = (self.parts(value)?, self.parts(constant)?);
                let same = parts
                    .iter()
                    .zip(constants.iter())
                    .map(|(part, constant)| self.equals_constant(part, constant));
                let same = same.collect::<Result<Vec<_>>>()?;
                if parts.len() == constants.len() { self.builder.all(&same) } else { Bit::FALSE }
            }
        })
    }

    pub(super) fn match_arms(&mut self, value: &Expr, arms: &[Arm], label: Label, frame: &Frame) -> Flow {
        let in_place = arms.iter().any(|arm| arm.guard.is_some() || borrows(&arm.pattern));
        let place = self.scrutinee(value, in_place, frame)?;
        self.require_exhaustive(
            &Vec::from_iter(arms.iter().filter(|arm| arm.guard.is_none()).map(|arm| &arm.pattern)),
            frame,
        )?;
        if let Some(entry) = self.look_up(&place, arms, frame)? {
            return Ok(entry);
        }
        self.target(frame, label, &(0..0), |machine| {
            for (index, arm) in arms.iter().enumerate() {
                let taken = machine.arm_is_taken(arm, &place, frame)?;
                // Whatever comes to the last arm matches it.
                if taken == Bit::TRUE || taken != Bit::FALSE && index + 1 == arms.len() && arm.guard.is_none()
                {
                    return machine.eval(&arm.body, frame);
                }
                machine.branch(taken, |machine, taken| {
                    let true = taken else { return Ok(Value::Empty) };
                    let value = machine.eval(&arm.body, frame)?;
                    machine.jump(frame, label, value)
                })?;
            }
            Err(Stop::Left)
        })
    }

    fn arm_is_taken(&mut self, arm: &Arm, place: &Place, frame: &Frame) -> Flow<Bit> {
        let Some(guard) = &arm.guard else { return self.test(&arm.pattern, place, frame) };
        // A guard that fails is tried again with the variables of the next alternative.
        let cases = match &arm.pattern {
            Pattern::Or(cases) if arm.pattern.binds() => &cases[..],
            pattern => std::slice::from_ref(pattern),
        };
        if cases.iter().any(binds_in_alternatives) {
            let help = "write the alternatives side by side: `(a, 0) | (0, a) if ..`";
            self.span = frame.locate(guard.span);
            return Ok(
                self.refuse("a guard is not supported after nested alternatives that bind variables", help)?
            );
        }
        let mut taken = Value::Bool(Bit::FALSE);
        for case in cases {
            taken = self.branch(self.bit(&taken)?, |machine, already| {
                let false = already else { return Ok(Value::Bool(Bit::TRUE)) };
                let matches = machine.test(case, place, frame)?;
                machine.branch(matches, |machine, matches| {
                    if matches { machine.eval(guard, frame) } else { Ok(Value::Bool(Bit::FALSE)) }
                })
            })?;
        }
        Ok(self.bit(&taken)?)
    }

    /// A `match` from a few secret bits to constants is a table.
    fn look_up(&mut self, place: &Place, arms: &[Arm], frame: &Frame) -> Flow<Option<Value>> {
        const MIN_ARMS: usize = 6;
        const MAX_ENTRIES_PER_ARM: u128 = 16;
        if arms.len() < MIN_ARMS || arms.iter().any(|arm| arm.guard.is_some() || !is_constant(&arm.body)) {
            return Ok(None);
        }
        let Value::Int(index) = self.read(place)? else { return Ok(None) };
        if index.as_known().is_some()
            || index.ceiling() >= (MAX_ENTRIES_PER_ARM * arms.len() as u128).min(1024)
        {
            return Ok(None);
        }
        let (selector, mut entries) = (Selector::new(&index, usize::MAX, self.builder), Vec::new());
        for &position in &selector.positions {
            let key = Place::of(Value::Int(Int::known(index.ty, position as u128)));
            for arm in arms {
                if self.test(&arm.pattern, &key, frame)? == Bit::TRUE {
                    entries.push(self.operand(&arm.body, frame)?);
                    break;
                }
            }
        }
        Ok(Some(self.select(&selector, &entries)?))
    }
}

pub(super) fn borrows(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Any | Pattern::Deref(_) => false,
        Pattern::Bind { by_mut, then, .. } => *by_mut || borrows(then),
        _ => pattern.parts().into_iter().any(borrows),
    }
}

fn binds_in_alternatives(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Or(_)) && pattern.binds()
        || pattern.parts().into_iter().any(binds_in_alternatives)
}

fn bound_locals(pattern: &Pattern, locals: &mut Vec<Local>) {
    if let Pattern::Bind { local, .. } = pattern {
        locals.push(*local);
    }
    pattern.parts().into_iter().for_each(|part| bound_locals(part, locals));
}

fn is_constant(expr: &Expr) -> bool {
    match &expr.kind {
        Kind::Bool(_) | Kind::Int(..) | Kind::Constant(_) => true,
        Kind::Sequence(parts) | Kind::Block(parts) => parts.iter().all(is_constant),
        Kind::Record { fields, base: None, .. } => fields.iter().all(|(_, field)| is_constant(field)),
        _ => false,
    }
}
