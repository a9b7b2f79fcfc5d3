//! Named, typed groups of a circuit's input and output bits.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Error;

/// A named value: an input, an output, a field of a struct or a variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Port {
    /// The name, as the program spells it.
    pub name: String,
    /// How the bits are read.
    pub ty: Type,
}

impl Port {
    /// A port of this name and type.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty }
    }
}

/// How a port's bits are read. Integers start at their least significant bit; aggregates lay their
/// parts out in order, with no padding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// One bit.
    Bool,
    /// An unsigned integer of this many bits.
    Unsigned(u32),
    /// A two's-complement integer of this many bits.
    Signed(u32),
    /// This many values of one type.
    Array(Box<Type>, u32),
    /// Values in order. The empty tuple has no bits.
    Tuple(Vec<Type>),
    /// Named values in order.
    Struct(Vec<Port>),
    /// The variant's position, in [`Type::tag_bits`] bits, then its payload, padded with zeros to the
    /// widest. A variant without a payload holds the empty tuple. `Option` is `None`, then `Some`.
    Enum(Vec<Port>),
}

impl Type {
    /// The deepest nesting of types.
    pub const MAX_DEPTH: usize = 32;

    /// The number of bits in a value; `usize::MAX` if there are more than that.
    pub fn bits(&self) -> usize {
        match self {
            Self::Bool => 1,
            Self::Unsigned(bits) | Self::Signed(bits) => *bits as usize,
            Self::Array(element, length) => element.bits().saturating_mul(*length as usize),
            Self::Tuple(parts) => parts.iter().map(Self::bits).fold(0, usize::saturating_add),
            Self::Struct(fields) => fields.iter().map(|field| field.ty.bits()).fold(0, usize::saturating_add),
            Self::Enum(variants) => {
                let widest = variants.iter().map(|variant| variant.ty.bits()).max();
                Self::tag_bits(variants.len()).saturating_add(widest.unwrap_or(0))
            }
        }
    }

    /// The number of bits that tell this many variants apart.
    pub fn tag_bits(variants: usize) -> usize {
        variants.next_power_of_two().ilog2() as usize
    }

    fn parts(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match self {
            Self::Bool | Self::Unsigned(_) | Self::Signed(_) => Box::new(std::iter::empty()),
            Self::Array(element, _) => Box::new(std::iter::once(&**element)),
            Self::Tuple(parts) => Box::new(parts.iter()),
            Self::Struct(ports) | Self::Enum(ports) => Box::new(ports.iter().map(|port| &port.ty)),
        }
    }

    /// Refuses types that would let a short description stand for a vast value.
    pub(crate) fn check(&self, depth: usize) -> Result<(), Error> {
        let reason = match self {
            _ if depth > Self::MAX_DEPTH => return Err(TOO_DEEP),
            Self::Unsigned(0) | Self::Signed(0) => "an integer has no bits",
            Self::Enum(variants) if variants.is_empty() => "an enum has no variants",
            Self::Array(element, 2..) if element.bits() == 0 => "an array's elements have no bits",
            _ => return self.parts().try_for_each(|part| part.check(depth + 1)),
        };
        Err(Error::Malformed { reason })
    }

    fn flatten(&self, tokens: &mut Vec<Token>) {
        let names = |ports: &[Port]| ports.iter().map(|port| port.name.clone()).collect();
        tokens.push(match self {
            Self::Bool => Token::Bool,
            Self::Unsigned(bits) => Token::Unsigned(*bits),
            Self::Signed(bits) => Token::Signed(*bits),
            Self::Array(_, length) => Token::Array(*length),
            Self::Tuple(parts) => Token::Tuple(parts.len()),
            Self::Struct(fields) => Token::Struct(names(fields)),
            Self::Enum(variants) => Token::Enum(names(variants)),
        });
        self.parts().for_each(|part| part.flatten(tokens));
    }

    fn unflatten(tokens: &mut impl Iterator<Item = Token>, depth: usize) -> Result<Self, Error> {
        if depth > Self::MAX_DEPTH {
            return Err(TOO_DEEP);
        }
        let token = tokens.next().ok_or(Error::Malformed { reason: "a type is incomplete" })?;
        let mut part = || Self::unflatten(tokens, depth + 1);
        let mut named = |names: Vec<String>| -> Result<Vec<Port>, Error> {
            names.into_iter().map(|name| Ok(Port::new(name, part()?))).collect()
        };
        Ok(match token {
            Token::Bool => Self::Bool,
            Token::Unsigned(bits) => Self::Unsigned(bits),
            Token::Signed(bits) => Self::Signed(bits),
            Token::Struct(names) => Self::Struct(named(names)?),
            Token::Enum(names) => Self::Enum(named(names)?),
            Token::Array(length) => Self::Array(Box::new(part()?), length),
            Token::Tuple(length) => Self::Tuple((0..length).map(|_| part()).collect::<Result<_, _>>()?),
        })
    }
}

const TOO_DEEP: Error = Error::TooLarge { what: "levels of nesting in a type", limit: Type::MAX_DEPTH };

/// A type is stored as a flat list in prefix order, so that no input can make a reader recurse.
#[derive(Serialize, Deserialize)]
enum Token {
    Bool,
    Unsigned(u32),
    Signed(u32),
    Array(u32),
    Tuple(usize),
    Struct(Vec<String>),
    Enum(Vec<String>),
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut tokens = Vec::new();
        self.flatten(&mut tokens);
        tokens.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Type {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut tokens = Vec::<Token>::deserialize(deserializer)?.into_iter();
        let read = Self::unflatten(&mut tokens, 1).and_then(|ty| match tokens.next() {
            None => ty.check(1).map(|()| ty),
            Some(_) => Err(Error::Malformed { reason: "a type has parts left over" }),
        });
        read.map_err(serde::de::Error::custom)
    }
}
