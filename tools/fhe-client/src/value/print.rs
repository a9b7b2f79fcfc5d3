//! From bits to text and JSON. Both can be given back as input.

use std::io::{Error, Result};

use glovebox_circuit::{Port, Type};
use serde_json::{Value as Json, json};

use super::{Label, Part, integer, is_unit, lone, option_payload, parts};
use crate::wording::printable;

#[derive(Clone, Copy)]
pub(crate) enum Radix {
    Decimal,
    /// Every bit is shown, so a negative number appears in two's complement.
    Hex,
}

/// Bits, with the type that says how to read them.
#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    ty: &'a Type,
    bits: &'a [bool],
}

impl<'a> Value<'a> {
    /// The value of type `ty` that starts at the first of `bits`.
    pub(crate) fn new(ty: &'a Type, bits: &'a [bool]) -> Self {
        Self { ty, bits: &bits[..ty.bits()] }
    }

    /// In Rust's notation.
    pub(crate) fn text(self, radix: Radix) -> Result<String> {
        let joined = || -> Result<String> {
            let texts = parts(self.ty).map(|part| match (part.label, self.part(part).text(radix)?) {
                (Label::Field(name), text) => Ok(format!("{}: {text}", printable(name))),
                (_, text) => Ok(text),
            });
            Ok(texts.collect::<Result<Vec<_>>>()?.join(", "))
        };
        Ok(match (self.ty, radix) {
            (Type::Bool, _) => self.bits[0].to_string(),
            (Type::Unsigned(_) | Type::Signed(_), Radix::Decimal) => self.integer().to_string(),
            (Type::Unsigned(_) | Type::Signed(_), Radix::Hex) => {
                let digits = integer::from_bits(self.bits, false).to_str_radix(16);
                format!("0x{}{digits}", "0".repeat(self.bits.len().div_ceil(4) - digits.len()))
            }
            (Type::Array(..), _) => format!("[{}]", joined()?),
            (Type::Tuple(_), _) => format!("({})", joined()?),
            (Type::Struct(_), _) => format!("{{{}}}", joined()?),
            (Type::Enum(variants), _) => {
                let (variant, payload) = self.variant(variants)?;
                variant_text(variant, payload.text(radix)?)
            }
            _ => return Err(unknown_type()),
        })
    }

    /// As serde would write it, but with integers of over 32 bits as strings, which no reader rounds.
    pub(crate) fn json(self) -> Result<Json> {
        Ok(match self.ty {
            Type::Bool => self.bits[0].into(),
            Type::Unsigned(_) | Type::Signed(_) => match i64::try_from(self.integer()) {
                Ok(number) if self.bits.len() <= 32 => number.into(),
                _ => self.integer().to_string().into(),
            },
            Type::Array(..) | Type::Tuple(_) => {
                Json::Array(parts(self.ty).map(|part| self.part(part).json()).collect::<Result<_>>()?)
            }
            Type::Struct(fields) => {
                let entry = |(field, part): (&Port, _)| Ok((field.name.clone(), self.part(part).json()?));
                Json::Object(fields.iter().zip(parts(self.ty)).map(entry).collect::<Result<_>>()?)
            }
            Type::Enum(variants) => {
                let (variant, payload) = self.variant(variants)?;
                match option_payload(variants) {
                    Some(_) if variant.name == "None" => Json::Null,
                    // Some(None) must not look like None.
                    Some(Type::Enum(inner))
                        if inner
                            .iter()
                            .any(|inner| ["none", "null", "some"].contains(&&*inner.name.to_lowercase())) =>
                    {
                        json!({ "Some": payload.json()? })
                    }
                    Some(_) => payload.json()?,
                    None if is_unit(&variant.ty) => variant.name.clone().into(),
                    None => json!({ &variant.name: payload.json()? }),
                }
            }
            _ => return Err(unknown_type()),
        })
    }

    fn part(self, part: Part<'a>) -> Self {
        Self::new(part.ty, &self.bits[part.offset..])
    }

    fn integer(self) -> num_bigint::BigInt {
        integer::from_bits(self.bits, matches!(self.ty, Type::Signed(_)))
    }

    fn variant(self, variants: &'a [Port]) -> Result<(&'a Port, Self)> {
        let (tag, rest) = self.bits.split_at(Type::tag_bits(variants.len()));
        let position = tag.iter().rev().fold(0, |position, &bit| position << 1 | usize::from(bit));
        let variant = variants.get(position).ok_or_else(|| {
            Error::other(format!(
                "the circuit gave variant {position} of an enum that has {}",
                variants.len()
            ))
        })?;
        Ok((variant, Self::new(lone(&variant.ty), rest)))
    }
}

/// The type as Rust would spell it, if its structs and enums had no names.
pub(crate) fn type_name(ty: &Type) -> String {
    let joined = |names: &mut dyn Iterator<Item = String>, between| names.collect::<Vec<_>>().join(between);
    match ty {
        Type::Bool => "bool".into(),
        Type::Unsigned(bits) => format!("u{bits}"),
        Type::Signed(bits) => format!("i{bits}"),
        Type::Array(element, length) => format!("[{}; {length}]", type_name(element)),
        Type::Tuple(types) => format!("({})", joined(&mut types.iter().map(type_name), ", ")),
        Type::Struct(fields) => format!("{{{}}}", joined(&mut fields.iter().map(declaration), ", ")),
        Type::Enum(variants) => match option_payload(variants) {
            Some(payload) => format!("Option<{}>", type_name(payload)),
            None => {
                let variant = |variant: &Port| variant_text(variant, type_name(lone(&variant.ty)));
                joined(&mut variants.iter().map(variant), " | ")
            }
        },
        _ => format!("{} bits", ty.bits()),
    }
}

fn variant_text(variant: &Port, payload: String) -> String {
    let name = printable(&variant.name);
    match &variant.ty {
        ty if is_unit(ty) => name.into_owned(),
        Type::Struct(_) if name != "Some" => format!("{name} {payload}"),
        Type::Tuple(parts) if parts.len() > 1 && name != "Some" => format!("{name}{payload}"),
        _ => format!("{name}({payload})"),
    }
}

fn unknown_type() -> Error {
    Error::other("an output has a type that this release cannot print; upgrade Glovebox")
}

/// `name: type`
pub(crate) fn declaration(port: &Port) -> String {
    format!("{}: {}", printable(&port.name), type_name(&port.ty))
}
