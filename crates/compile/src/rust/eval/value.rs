//! What a variable holds while the circuit is built.

use std::rc::Rc;

use glovebox_circuit::{Bit, Builder, Type, word};

use super::instance::Instance;
use super::place::Place;
use super::sequence::Sequence;
use super::{Frame, Int, Machine};
use crate::rust::diagnostic::{Refusal, Result, refusal};
use crate::rust::ir::{Round, Routine, Tag};
use crate::rust::limits;

/// Copies share their parts until one of them changes.
#[derive(Clone, Default)]
pub(in crate::rust) enum Value {
    /// No path that matters has put anything here.
    #[default]
    Unset,
    /// A sequence of nothing.
    Empty,
    Bool(Bit),
    Int(Int),
    /// The parts of a tuple, a struct, an array, a slice or a `str`.
    Sequence(Sequence),
    Enum(Rc<Enum>),
    /// A `&mut`.
    Reference(Rc<Place>),
    Function(Rc<Function>),
    /// A secret choice that no wires can express: between two places, functions or lengths.
    Either(Rc<(Bit, Value, Value)>),
}

#[derive(Clone)]
pub(in crate::rust) struct Enum {
    pub(in crate::rust) variants: usize,
    /// The index of the variant.
    pub(in crate::rust) tag: Vec<Bit>,
    /// The variants that it can be, in order, each with its fields.
    pub(in crate::rust) cases: Rc<[(usize, Value)]>,
}

#[derive(Clone)]
pub(in crate::rust) struct Function {
    pub(super) code: Code,
    pub(super) captured: Vec<Value>,
}

#[derive(Clone)]
pub(super) enum Code {
    Item(Rc<Instance>),
    /// With the time at which it was made, by the clock of the loans.
    Closure(Rc<Routine>, Rc<Instance>, u64),
    Round(Rc<Round>, Frame),
}

impl Code {
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Item(a), Self::Item(b)) => Rc::ptr_eq(a, b),
            (Self::Closure(a, x, _), Self::Closure(b, y, _)) => Rc::ptr_eq(a, b) && Rc::ptr_eq(x, y),
            _ => false,
        }
    }
}

impl Value {
    pub(in crate::rust) fn sequence(parts: Vec<Self>) -> Self {
        if parts.is_empty() { Self::Empty } else { Self::Sequence(Sequence::new(parts)) }
    }

    pub(super) fn variant(tag: Tag, fields: Self) -> Self {
        let bits = word::constant(tag.index as u128, Type::tag_bits(tag.variants));
        Self::Enum(Rc::new(Enum { variants: tag.variants, tag: bits, cases: [(tag.index, fields)].into() }))
    }

    pub(super) fn function(code: Code, captured: Vec<Self>) -> Self {
        Self::Function(Rc::new(Function { code, captured }))
    }

    /// Whether the two are surely equal, at a glance.
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Unset, Self::Unset) | (Self::Empty, Self::Empty) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a.is(b),
            (Self::Sequence(a), Self::Sequence(b)) => a.is(b),
            (Self::Enum(a), Self::Enum(b)) => Rc::ptr_eq(a, b),
            (Self::Reference(a), Self::Reference(b)) => Rc::ptr_eq(a, b),
            (Self::Function(a), Self::Function(b)) => Rc::ptr_eq(a, b),
            (Self::Either(a), Self::Either(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The number of scalars inside, or some number above the limit.
    pub(super) fn scalars(&self, room: usize) -> usize {
        let Self::Sequence(parts) = self else { return 1 };
        parts
            .iter()
            .try_fold(0, |sum, part| (sum <= room).then(|| sum + part.scalars(room - sum)))
            .unwrap_or(room + 1)
    }
}

impl Enum {
    pub(in crate::rust) fn fields(&self, variant: usize) -> Option<&Value> {
        self.cases.binary_search_by_key(&variant, |case| case.0).ok().map(|at| &self.cases[at].1)
    }

    /// Whether it is this variant.
    pub(in crate::rust) fn is(&self, variant: usize, builder: &mut Builder) -> Bit {
        if self.fields(variant).is_none() || self.cases.len() == 1 {
            return self.fields(variant).is_some().into();
        }
        // Only the bits that tell it from the other possible variants need a look.
        let mut needed = (1 << self.tag.len()) - 1;
        for place in 0..self.tag.len() {
            let rest: usize = needed & !(1 << place);
            // A variant that only this bit tells apart is the quickest proof that the bit is needed.
            let is_told_apart =
                |&(other, _): &(usize, Value)| other == variant || (other ^ variant) & rest != 0;
            if self.fields(variant ^ 1 << place).is_none() && self.cases.iter().all(is_told_apart) {
                needed = rest;
            }
        }
        let places = (0..self.tag.len()).filter(|place| needed >> place & 1 == 1);
        builder.all(&Vec::from_iter(places.map(|place| self.tag[place] ^ (variant >> place & 1 == 0))))
    }
}

impl Machine<'_> {
    pub(in crate::rust) fn bit(&self, value: &Value) -> Result<Bit> {
        if let Value::Bool(bit) = value { Ok(*bit) } else { Err(self.unusable(value)) }
    }

    pub(in crate::rust) fn int<'v>(&self, value: &'v Value) -> Result<&'v Int> {
        if let Value::Int(int) = value { Ok(int) } else { Err(self.unusable(value)) }
    }

    pub(in crate::rust) fn parts<'v>(&self, value: &'v Value) -> Result<&'v Sequence> {
        match value {
            Value::Empty => Ok(Sequence::EMPTY),
            Value::Sequence(parts) => Ok(parts),
            _ => Err(self.unusable(value)),
        }
    }

    pub(in crate::rust) fn enumeration<'v>(&self, value: &'v Value) -> Result<&'v Enum> {
        if let Value::Enum(value) = value { Ok(value) } else { Err(self.unusable(value)) }
    }

    pub(super) fn repeat(&self, element: Value, length: u128) -> Result<Value> {
        let each = element.scalars(limits::ELEMENTS);
        self.check_elements(length.saturating_mul(each as u128))?;
        self.spend(each + 4 * length as usize)?;
        Ok(Value::sequence(vec![element; length as usize]))
    }

    pub(in crate::rust) fn check_elements(&self, count: u128) -> Result<()> {
        if count > limits::ELEMENTS as u128 {
            let message = format!("this value has more than the limit of {} elements", limits::ELEMENTS);
            return self.refuse(message, "use a smaller array, or give the data as rows of a CSV file");
        }
        Ok(())
    }

    pub(super) fn secret_length(&self) -> Box<Refusal> {
        let help = "work on the whole array, and skip elements with `if` or `take`";
        refusal(self.span, "the length of this slice depends on a secret", help)
    }

    #[cold]
    pub(super) fn unusable(&self, value: &Value) -> Box<Refusal> {
        if matches!(value, Value::Either(_)) {
            self.secret_length()
        } else {
            let help = "give every variable a value before it is used; rustc says more";
            refusal(self.span, "this uses a value that is not initialised, or no longer lives", help)
        }
    }
}
