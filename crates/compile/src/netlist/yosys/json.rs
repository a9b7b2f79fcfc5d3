//! The shape of Yosys's JSON. Objects keep their order, and their keys know where they stand.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::netlist::problem::{Fault, NetlistProblem, excerpt};

#[derive(Deserialize)]
pub(super) struct Design {
    pub(super) modules: Object<Module>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Module {
    attributes: Object<Value>,
    pub(super) ports: Object<Port>,
    pub(super) cells: Object<Cell>,
    pub(super) netnames: Object<Net>,
}

#[derive(Deserialize)]
pub(super) struct Port {
    pub(super) direction: Direction,
    pub(super) bits: Vec<Wire>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Direction {
    Input,
    Output,
    Inout,
}

#[derive(Deserialize)]
pub(super) struct Cell {
    #[serde(rename = "type")]
    pub(super) kind: String,
    #[serde(default)]
    pub(super) parameters: Object<Value>,
    #[serde(default)]
    pub(super) connections: Object<Vec<Wire>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Net {
    pub(super) hide_name: u8,
    pub(super) bits: Vec<Wire>,
    pub(super) attributes: Object<Value>,
    offset: i32,
    upto: u8,
}

/// A parameter or an attribute: binary digits, or in older files a number.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or an integer")]
pub(super) enum Value {
    Number(i64),
    Text(String),
}

#[derive(PartialEq)]
pub(super) enum Wire {
    Net(usize),
    Constant(bool),
    Undefined,
    Floating,
}

pub(super) struct Object<T>(pub(super) Vec<(Key, T)>);

pub(super) struct Key {
    pub(super) name: String,
    /// Where the key's text lies in memory.
    address: usize,
}

/// The addresses at which a text's lines start.
pub(super) struct Lines(Vec<usize>);

pub(super) fn parse(text: &str) -> Result<Design, Fault> {
    serde_json::from_str(text).map_err(|error| {
        let message = error.to_string();
        let reason = message.rsplit_once(" at line ").map_or(&*message, |(reason, _)| reason);
        let problem = if error.is_eof() {
            NetlistProblem::Truncated { expected: "more JSON" }
        } else {
            NetlistProblem::Json { reason: excerpt(&reason.replace(char::is_control, "\u{fffd}")) }
        };
        problem.at(error.line())
    })
}

impl Lines {
    pub(super) fn new(text: &str) -> Self {
        Self(text.lines().map(|line| line.as_ptr().addr()).collect())
    }

    pub(super) fn of(&self, key: &Key) -> usize {
        self.0.partition_point(|&start| start <= key.address)
    }
}

impl Module {
    pub(super) fn has(&self, attribute: &str) -> bool {
        self.attributes.get(attribute).is_some_and(|value| value.bits().contains(&true))
    }
}

impl Cell {
    /// Whether it tests two words for equality, of which one has an `x` or a `z` where the other does not. So a
    /// plain `case` never takes an item that has one.
    pub(super) fn compares_unequal_words(&self) -> bool {
        let [a, b] = ["A", "B"].map(|pin| self.connections.get(pin).map_or(&[][..], Vec::as_slice));
        let is_unmatched = |own: &[Wire], other: &[Wire]| {
            let mut wires = own.iter().enumerate();
            wires.any(|(at, wire)| {
                matches!(wire, Wire::Undefined | Wire::Floating) && other.get(at) != Some(wire)
            })
        };
        matches!(self.kind.as_str(), "$eq" | "$eqx" | "$ne" | "$nex")
            && (is_unmatched(a, b) || is_unmatched(b, a))
    }
}

impl Net {
    /// What the Verilog calls one of the bits.
    pub(super) fn bit_name(&self, name: &str, index: usize) -> String {
        let index = if self.upto == 0 { index } else { self.bits.len() - 1 - index };
        let name = excerpt(name);
        if self.bits.len() == 1 { name } else { format!("{name}[{}]", index as i64 + i64::from(self.offset)) }
    }
}

impl Value {
    /// The least significant first.
    pub(super) fn bits(&self) -> Vec<bool> {
        match self {
            Self::Number(number) => (0..i64::BITS).map(|bit| number >> bit & 1 == 1).collect(),
            Self::Text(digits) => digits.bytes().rev().map(|digit| digit == b'1').collect(),
        }
    }
}

impl<T> Object<T> {
    pub(super) fn get(&self, name: &str) -> Option<&T> {
        self.0.iter().find(|(key, _)| key.name == name).map(|(_, value)| value)
    }
}

impl<T> Default for Object<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ObjectVisitor(PhantomData))
    }
}

struct ObjectVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ObjectVisitor<T> {
    type Value = Object<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Object<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<&RawValue, T>()? {
            let name = serde_json::from_str(key.get()).map_err(A::Error::custom)?;
            entries.push((Key { name, address: key.get().as_ptr().addr() }, value));
        }
        entries.shrink_to_fit();
        Ok(Object(entries))
    }
}

impl<'de> Deserialize<'de> for Wire {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(WireVisitor)
    }
}

struct WireVisitor;

impl Visitor<'_> for WireVisitor {
    type Value = Wire;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"a net's number, "0", "1", "x" or "z""#)
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Wire, E> {
        number.try_into().map(Wire::Net).map_err(E::custom)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Wire, E> {
        match text {
            "0" | "1" => Ok(Wire::Constant(text == "1")),
            "x" => Ok(Wire::Undefined),
            "z" => Ok(Wire::Floating),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}
