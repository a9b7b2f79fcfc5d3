//! Reads one of many values at a secret index.
//!
//! Secret entries cost one node a bit: the XOR of each entry AND its line of a decoder. A table of
//! constants is far cheaper in algebraic normal form. With the index split into a low and a high part,
//! each result bit is Σ over high monomials of (that monomial · a sum of low monomials), and one node
//! adds up to 35 of those.

use std::cell::OnceCell;
use std::rc::Rc;

use glovebox_circuit::{Bit, Builder};

use super::{Enum, Int, Machine, Value};
use crate::rust::diagnostic::Result;

/// A secret index, which is taken to be in range.
pub(super) struct Selector {
    /// The bits of the index that are not constant.
    bits: Vec<Bit>,
    /// The position that each value of those bits stands for, as far as they are in range.
    pub(super) positions: Vec<usize>,
    lines: OnceCell<Vec<Bit>>,
}

impl Selector {
    /// For an index into `length` elements.
    pub(super) fn new(index: &Int, length: usize, builder: &mut Builder) -> Self {
        let length = index.ceiling().saturating_add(1).min(length as u128) as usize;
        let all = index.bits(builder);
        let used = &all[..all.len().min(length.next_power_of_two().ilog2() as usize)];
        let agrees = |position: &usize| {
            used.iter()
                .enumerate()
                .all(|(place, bit)| bit.constant().is_none_or(|set| set == (position >> place & 1 == 1)))
        };
        let positions = Vec::from_iter((0..length).filter(agrees));
        let secret = used.iter().filter(|bit| bit.constant().is_none());
        let needed = positions.len().next_power_of_two().ilog2() as usize;
        Self {
            bits: secret.take(needed).map(|&bit| quiet(bit, builder)).collect(),
            positions,
            lines: OnceCell::new(),
        }
    }

    pub(super) fn shifted(&self, offset: usize) -> Self {
        let positions = self.positions.iter().map(|position| offset + position).collect();
        Self { bits: self.bits.clone(), positions, lines: self.lines.clone() }
    }

    /// For each position, whether it is the one.
    pub(super) fn lines(&self, builder: &mut Builder) -> &[Bit] {
        self.lines.get_or_init(|| decode(&self.bits, self.positions.len(), builder))
    }

    /// The bits of the chosen word. A missing word is one that cannot be chosen.
    fn choose(&self, words: &[Option<Rc<[Bit]>>], builder: &mut Builder) -> Vec<Bit> {
        let width = words.iter().flatten().map(|word| word.len()).max().unwrap_or(0);
        let column = |place: usize| words.iter().map(move |word| word.as_ref().map(|word| word[place]));
        let varies = |place: usize| {
            let mut bits = column(place).flatten();
            bits.next().is_some_and(|first| bits.any(|bit| bit != first))
        };
        let is_table = |place: usize| column(place).flatten().all(|bit| bit.constant().is_some());
        let tables = (0..width).filter(|&place| varies(place) && is_table(place)).count();
        let monomials = (tables > 0).then(|| Monomials::new(&self.bits, words.len(), tables, builder));
        let bits = (0..width).map(|place| match &monomials {
            _ if !varies(place) => column(place).flatten().next().unwrap_or(Bit::FALSE),
            Some(monomials) if is_table(place) => {
                monomials.table(column(place).map(|bit| bit == Some(Bit::TRUE)).collect(), builder)
            }
            _ => {
                let products = self
                    .lines(builder)
                    .iter()
                    .zip(column(place))
                    .filter_map(|(&line, bit)| Some((line, bit?)));
                sum_of_products(products.collect(), builder)
            }
        });
        bits.collect()
    }
}

fn quiet(bit: Bit, builder: &mut Builder) -> Bit {
    if builder.noise(bit) > 1 { builder.refresh(bit) } else { bit }
}

/// For each of the first `count` values, whether the bits have it, given that they have one of those.
fn decode(bits: &[Bit], count: usize, builder: &mut Builder) -> Vec<Bit> {
    match bits {
        _ if count <= 1 => vec![Bit::TRUE; count],
        [bit] => vec![!*bit, *bit],
        _ => {
            let (low, high) = bits.split_at(bits.len() / 2);
            let low = decode(low, count.min(1 << low.len()), builder);
            let high = decode(high, count.div_ceil(low.len()), builder);
            (0..count).map(|value| builder.and(low[value % low.len()], high[value / low.len()])).collect()
        }
    }
}

/// The XOR of the ANDs of pairs. Each AND's node also takes in a few of the others.
fn sum_of_products(mut products: Vec<(Bit, Bit)>, builder: &mut Builder) -> Bit {
    products.retain(|&(a, b)| a != Bit::FALSE && b != Bit::FALSE);
    let mut plain = Vec::new();
    for (a, b) in products.extract_if(.., |(a, b)| *a == Bit::TRUE || *b == Bit::TRUE) {
        plain.push(if a == Bit::TRUE { b } else { a });
    }
    // A term of weight 2 adds 4 to the noise; 6 is kept for the two factors.
    let fan_in = (builder.budget().narrow.saturating_sub(6) as usize / 4).max(1);
    let mut tree = vec![Bit::FALSE; products.len()];
    tree.push(builder.parity(&plain));
    for (index, &(a, b)) in products.iter().enumerate().rev() {
        let children = tree.iter().skip(index * fan_in + 1).take(fan_in).map(|&child| (2, child));
        let terms = Vec::from_iter([(1, a), (1, b)].into_iter().chain(children));
        tree[index] = builder.sum(0, &terms).1;
    }
    tree[0]
}

/// The ANDs of all subsets of the low bits of an index, and of its high bits.
struct Monomials {
    low: Vec<Bit>,
    high: Vec<Bit>,
}

impl Monomials {
    fn new(bits: &[Bit], entries: usize, tables: usize, builder: &mut Builder) -> Self {
        let per_node = (builder.budget().wide as usize / 4).max(2);
        let cost = |low: &usize| {
            let rows = entries.div_ceil(1 << low);
            // About half of a row's monomials are in its sum.
            (1 << low) + rows + tables * (rows * ((1usize << low) / 2).div_ceil(per_node - 1) + rows - 1)
        };
        let (low, high) = bits.split_at((0..=bits.len()).min_by_key(cost).unwrap_or(0));
        Self { low: monomials(low, builder), high: monomials(high, builder) }
    }

    fn table(&self, mut entries: Vec<bool>, builder: &mut Builder) -> Bit {
        // The Möbius transform. Entries past the end take whatever value makes their coefficient zero.
        for step in (0..usize::BITS)
            .map(|place| 1 << place)
            .take_while(|&step| step < self.low.len() * self.high.len())
        {
            for index in (0..entries.len()).filter(|index| index & step != 0) {
                entries[index] ^= entries[index ^ step];
            }
        }
        let rows = entries.chunks(self.low.len()).zip(&self.high).map(|(row, &high)| {
            let present = row.iter().zip(&self.low).filter(|(present, _)| **present).map(|(_, &low)| low);
            (high, builder.parity(&Vec::from_iter(present)))
        });
        sum_of_products(rows.collect(), builder)
    }
}

fn monomials(bits: &[Bit], builder: &mut Builder) -> Vec<Bit> {
    if bits.len() <= 1 {
        return [&[Bit::TRUE], bits].concat();
    }
    let (low, high) = bits.split_at(bits.len() / 2);
    let (low, high) = (monomials(low, builder), monomials(high, builder));
    (0..low.len() * high.len()).map(|set| builder.and(low[set % low.len()], high[set / low.len()])).collect()
}

impl Machine<'_> {
    /// The chosen one of `values`, of which there is one for each of the selector's positions.
    pub(super) fn select(&mut self, selector: &Selector, values: &[Value]) -> Result<Value> {
        let _level = self.program.descend(self.span)?;
        self.spend(values.len())?;
        let present = || values.iter().filter(|value| !matches!(value, Value::Unset));
        let Some(first) = present().next() else { return Ok(Value::Unset) };
        if present().all(|value| value.is(first)) {
            return Ok(first.clone());
        }
        let same_length = |value: &Value| matches!((value, first), (Value::Sequence(a), Value::Sequence(b)) if a.len() == b.len());
        Ok(match first {
            Value::Bool(_) => Value::Bool(self.select_bits(selector, values, 1)?[0]),
            Value::Int(int) => {
                let ceiling =
                    present().flat_map(|value| self.int(value)).map(Int::ceiling).max().unwrap_or(0);
                Value::Int(Int::at_most(int.ty, self.select_bits(selector, values, int.ty.bits())?, ceiling))
            }
            Value::Sequence(parts) if present().all(same_length) => {
                let column = |place: usize| {
                    let part = |value: &Value| {
                        if let Value::Sequence(parts) = value { parts[place].clone() } else { Value::Unset }
                    };
                    self.select(selector, &Vec::from_iter(values.iter().map(part)))
                };
                Value::sequence((0..parts.len()).map(column).collect::<Result<_>>()?)
            }
            Value::Enum(first) => {
                let mut cases = Vec::new();
                self.spend(first.variants * values.len() / 4)?;
                for variant in 0..first.variants {
                    let fields = |value: &Value| {
                        if let Value::Enum(value) = value { value.fields(variant).cloned() } else { None }
                    };
                    if values.iter().any(|value| fields(value).is_some()) {
                        let column =
                            Vec::from_iter(values.iter().map(|value| fields(value).unwrap_or_default()));
                        cases.push((variant, self.select(selector, &column)?));
                    }
                }
                let tag = self.select_bits(selector, values, first.tag.len())?;
                Value::Enum(Rc::new(Enum { variants: first.variants, tag, cases: cases.into() }))
            }
            _ => {
                let mut lines = selector.lines(self.builder).iter().zip(values);
                lines.try_fold(Value::Unset, |others, (&line, value)| self.merge(line, value, &others))?
            }
        })
    }

    fn select_bits(&mut self, selector: &Selector, values: &[Value], width: usize) -> Result<Vec<Bit>> {
        self.spend(values.len() * width)?;
        let words = values.iter().map(|value| match value {
            Value::Bool(bit) => Some([*bit].into()),
            Value::Int(int) => Some(int.bits(self.builder)),
            Value::Enum(value) => Some(value.tag[..].into()),
            _ => None,
        });
        let words: Vec<Option<Rc<[Bit]>>> = words.collect();
        self.reserve(
            words
                .iter()
                .flatten()
                .flat_map(|word| word.iter())
                .filter(|bit| bit.constant().is_none())
                .count(),
        )?;
        Ok(selector.choose(&words, self.builder))
    }
}
