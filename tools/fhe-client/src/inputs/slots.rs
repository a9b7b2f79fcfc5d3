//! The bits of a row that a name stands for: an input, such as `xs`, or a part of one, such as `xs[2].y`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use glovebox_circuit::{Port, Type};

use crate::value::{self, Label, Part};

pub(super) struct Slot<'a> {
    pub(super) ty: &'a Type,
    pub(super) bits: Range<usize>,
}

pub(super) struct Slots<'a> {
    exact: HashMap<&'a str, Part<'a>>,
    /// `None` where two inputs fold to the same name.
    folded: HashMap<String, Option<Part<'a>>>,
    /// Those of each struct whose fields have been named, by the address of its fields.
    inner: RefCell<HashMap<*const Port, Slots<'a>>>,
}

impl<'a> Slots<'a> {
    pub(super) fn new(ports: &'a [Port]) -> Self {
        let mut slots = Self { exact: HashMap::new(), folded: HashMap::new(), inner: RefCell::default() };
        for (port, part) in ports.iter().zip(value::ports(ports)) {
            slots.exact.insert(&port.name, part);
            slots.folded.entry(fold(&port.name)).and_modify(|clash| *clash = None).or_insert(Some(part));
        }
        slots
    }

    pub(super) fn find(&self, name: &str) -> Option<Slot<'a>> {
        // The whole name goes first, because a netlist's ports may have dots and brackets in theirs.
        let part = self.port(name).or_else(|| {
            // A guest's port is itself a part, such as `ps[0]`.
            let mut splits = name.match_indices(['[', '.']).take(Type::MAX_DEPTH);
            let (port, at) = splits.find_map(|(at, _)| Some((self.port(&name[..at])?, at)))?;
            name[at + 1..].split(['[', '.']).try_fold(port, |whole, step| self.descend(whole, step))
        })?;
        Some(Slot { ty: part.ty, bits: part.offset..part.offset + part.ty.bits() })
    }

    fn port(&self, name: &str) -> Option<Part<'a>> {
        self.exact.get(name).copied().or_else(|| *self.folded.get(&fold(name))?)
    }

    fn descend(&self, whole: Part<'a>, step: &str) -> Option<Part<'a>> {
        let step = step.trim_end().trim_end_matches(']');
        let part = match whole.ty {
            Type::Array(element, length) => {
                let index = step.parse().ok().filter(|&index| index < *length as usize)?;
                Part { ty: element, offset: index * element.bits(), label: Label::Index(index) }
            }
            Type::Struct(fields) => self
                .inner
                .borrow_mut()
                .entry(fields.as_ptr())
                .or_insert_with(|| Self::new(fields))
                .port(step)?,
            _ => value::parts(whole.ty).nth(step.parse().ok()?)?,
        };
        Some(Part { offset: whole.offset + part.offset, ..part })
    }
}

/// "Credit Score" and `credit_score` are one name.
fn fold(name: &str) -> String {
    let is_joint = |c: char| c.is_whitespace() || matches!(c, '_' | '-' | '\u{feff}' | '\u{200b}');
    let folded = name.to_lowercase();
    // A joint between digits or at either end tells names apart: x1_2 from x12, and -1 from 1.
    let is_word_joint = |at: usize| {
        let (before, after) = (folded[..at].chars().next_back(), folded[at..].chars().nth(1));
        before.zip(after).is_some_and(|(before, after)| before.is_alphabetic() || after.is_alphabetic())
    };
    folded.char_indices().filter(|&(at, c)| !(is_joint(c) && is_word_joint(at))).map(|(_, c)| c).collect()
}

/// Which bits of a row have been given a source.
pub(super) struct Filled(Vec<bool>);

impl Filled {
    pub(super) fn new(bits: usize) -> Self {
        Self(vec![false; bits])
    }

    /// Marks the slot's bits, and says whether they were all still free.
    pub(super) fn claim(&mut self, slot: &Slot) -> bool {
        let bits = &mut self.0[slot.bits.clone()];
        let free = !bits.contains(&true);
        bits.fill(true);
        free
    }

    /// The names of the inputs, or the parts of inputs, that have no source.
    pub(super) fn missing(&self, ports: &[Port]) -> Vec<String> {
        let mut names = Vec::new();
        for (port, part) in ports.iter().zip(value::ports(ports)) {
            Self::collect_missing(&self.0, part, port.name.clone(), &mut names);
        }
        names
    }

    fn collect_missing(whole: &[bool], part: Part, name: String, names: &mut Vec<String>) {
        let bits = &whole[part.offset..][..part.ty.bits()];
        match (bits.contains(&false), bits.contains(&true)) {
            (false, _) => {}
            (true, false) => names.push(name),
            (true, true) => value::parts(part.ty).for_each(|inner| {
                Self::collect_missing(bits, inner, format!("{name}{}", inner.label), names)
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ports() -> Vec<Port> {
        let pair = Type::Struct(vec![Port::new("x", Type::Unsigned(4)), Port::new("y", Type::Bool)]);
        let mut ports =
            ["credit_score", "ab", "AB", "n[0].q", "x12"].map(|name| Port::new(name, Type::Bool)).to_vec();
        ports.push(Port::new("ps", Type::Array(Box::new(pair), 3)));
        ports
    }

    #[test]
    fn names_find_inputs_and_their_parts() {
        let ports = ports();
        let slots = Slots::new(&ports);
        for (name, bits) in [
            ("Credit Score", Some(0..1)),
            ("creditScore", Some(0..1)),
            ("AB", Some(2..3)),
            ("Ab", None),
            ("n[0].q", Some(3..4)),
            ("x1_2", None),
            ("ps[1]", Some(10..15)),
            ("PS[2].Y", Some(19..20)),
            ("ps[3]", None),
            ("ps[1].z", None),
            ("ps.", None),
        ] {
            assert_eq!(slots.find(name).map(|slot| slot.bits), bits, "{name}");
        }
    }

    #[test]
    fn what_is_missing_is_named_as_narrowly_as_needed() {
        let ports = ports();
        let (slots, mut filled) = (Slots::new(&ports), Filled::new(20));
        for name in ["credit_score", "AB", "n[0].q", "x12", "ps[0]", "ps[1].x"] {
            assert!(filled.claim(&slots.find(name).unwrap()));
        }
        assert!(!filled.claim(&slots.find("ps[0].y").unwrap()));
        assert_eq!(filled.missing(&ports), ["ab", "ps[1].y", "ps[2]"]);
    }
}
