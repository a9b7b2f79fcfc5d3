//! From a written value to the bits of its type.

use std::collections::HashMap;

use glovebox_circuit::{Port, Type};

use super::syntax::Syntax;
use super::{Part, integer, is_aggregate, is_unit, lone, option_payload, parts, ports, type_name};
use crate::failure::{Failure, Result};
use crate::wording::{count, list, quoted};

/// Fills `bits`, of which there are as many as `ty` has, with the value that `text` spells.
pub(crate) fn parse(text: &str, ty: &Type, bits: &mut [bool]) -> Result<()> {
    match (text.trim(), ty) {
        ("", _) if !bits.is_empty() => {
            Err(Failure::new("there is no value").hint(format!("it takes {}", description(ty))))
        }
        // Left whole, so that 1,234 is seen as the doubtful number that it is, and not as a list.
        (text, Type::Bool | Type::Unsigned(_) | Type::Signed(_)) => {
            fill(&Syntax::Word(text.trim_matches('"')), ty, bits)
        }
        (text, _) => fill(&Syntax::parse(text)?, ty, bits),
    }
}

fn fill(syntax: &Syntax, ty: &Type, bits: &mut [bool]) -> Result<()> {
    match (syntax, ty) {
        (Syntax::Word(word), Type::Bool) => {
            let hint = || Failure::new(format!("{} is not a bool", quoted(word))).hint("write true or false");
            bits[0] = boolean(word).ok_or_else(hint)?;
            Ok(())
        }
        // A netlist's flags are integers of one bit.
        (Syntax::Word(word), Type::Unsigned(1)) if boolean(word).is_some() => fill(syntax, &Type::Bool, bits),
        (Syntax::Word(word), Type::Unsigned(_)) => integer::parse(word, false, bits),
        (Syntax::Word(word), Type::Signed(_)) => integer::parse(word, true, bits),
        (_, Type::Enum(variants)) => fill_enum(syntax, variants, bits),
        (Syntax::Record(values), Type::Struct(fields)) => fill_struct(values, fields, bits),
        // The type's own name is not kept in a circuit, so any will do.
        (Syntax::Named(_, body), Type::Struct(_)) if matches!(**body, Syntax::Record(_)) => {
            fill(body, ty, bits)
        }
        (Syntax::Named(_, body), Type::Tuple(fields)) if fields.len() > 1 => fill(body, ty, bits),
        (Syntax::List(items), _) if is_aggregate(ty) => fill_list(items, ty, bits),
        _ if is_aggregate(ty) => fill_list(std::slice::from_ref(syntax), ty, bits),
        _ => Err(Failure::new(format!("expected {}", description(ty)))),
    }
}

fn boolean(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// One item for each part, or all the innermost values in a row.
fn fill_list(items: &[Syntax], ty: &Type, bits: &mut [bool]) -> Result<()> {
    let is_flat = !items.iter().any(|item| matches!(item, Syntax::List(_) | Syntax::Record(_)));
    let has_names = items.iter().any(|item| matches!(item, Syntax::Named(..)));
    let (leaves, direct) = (leaves(ty), parts(ty).count());
    let may_name_structs = has_names && items.len() == direct && parts(ty).all(|part| part.ty.bits() > 0);
    if is_flat && items.len() == leaves && !may_name_structs {
        fill_flat(&mut items.iter(), ty, bits)
    } else if items.len() == direct && (!is_flat || has_names) {
        parts(ty).zip(items).try_for_each(|(part, item)| fill(item, part.ty, bits_of(part, bits)))
    } else {
        let expected = count(if is_flat { leaves } else { direct }, "value");
        Err(Failure::new(format!("expected {expected} for {}, and found {}", type_name(ty), items.len()))
            .hint("put commas between the values, like 1,2,3"))
    }
}

fn fill_flat(items: &mut std::slice::Iter<Syntax>, ty: &Type, bits: &mut [bool]) -> Result<()> {
    if is_aggregate(ty) {
        parts(ty).try_for_each(|part| fill_flat(items, part.ty, bits_of(part, bits)))
    } else {
        items.next().map_or(Ok(()), |item| fill(item, ty, bits))
    }
}

fn leaves(ty: &Type) -> usize {
    match ty {
        Type::Array(element, length) => leaves(element).saturating_mul(*length as usize),
        _ if is_aggregate(ty) => parts(ty).map(|part| leaves(part.ty)).fold(0, usize::saturating_add),
        _ => 1,
    }
}

fn fill_struct(values: &[(&str, Syntax)], fields: &[Port], bits: &mut [bool]) -> Result<()> {
    let known = || format!("the fields are {}", list(fields.iter().map(|field| &field.name)));
    let mut unfilled: HashMap<&str, Part> =
        fields.iter().map(|field| &*field.name).zip(ports(fields)).collect();
    for (name, value) in values {
        let part = unfilled.remove(name).ok_or_else(|| {
            let fault =
                if fields.iter().any(|field| field.name == *name) { "given twice" } else { "unknown" };
            Failure::new(format!("the field {} is {fault}", quoted(name))).hint(known())
        })?;
        fill(value, part.ty, bits_of(part, bits))?;
    }
    match fields.iter().find(|field| unfilled.contains_key(&*field.name)) {
        Some(field) => {
            Err(Failure::new(format!("the field {} is missing", quoted(&field.name))).hint(known()))
        }
        None => Ok(()),
    }
}

fn fill_enum(syntax: &Syntax, variants: &[Port], bits: &mut [bool]) -> Result<()> {
    let (name, payload) = match syntax {
        Syntax::Word(name) => (*name, None),
        Syntax::Named(name, body) => match &**body {
            Syntax::List(items) if items.len() == 1 => (*name, Some(&items[0])),
            body => (*name, Some(body)),
        },
        Syntax::Record(fields) if fields.len() == 1 => (fields[0].0, Some(&fields[0].1)),
        _ => ("", None),
    };
    let (position, payload) = match (find_variant(variants, name), option_payload(variants)) {
        (Some(position), _) => (position, payload),
        (None, Some(_)) if name == "null" => (0, None),
        (None, Some(_)) => (1, Some(syntax)),
        (None, None) => {
            let found = if name.is_empty() { "this".into() } else { quoted(name) };
            return Err(Failure::new(format!("{found} is not a variant"))
                .hint(format!("choose one of {}", list(variants.iter().map(|variant| &variant.name)))));
        }
    };

    let Port { name, ty, .. } = &variants[position];
    bits.fill(false);
    let (tag, rest) = bits.split_at_mut(Type::tag_bits(variants.len()));
    tag.iter_mut().enumerate().for_each(|(index, bit)| *bit = position >> index & 1 == 1);
    match payload {
        Some(payload) => fill(payload, lone(ty), &mut rest[..ty.bits()]),
        None if is_unit(ty) => Ok(()),
        None => Err(Failure::new(format!("{} holds {}", quoted(name), description(lone(ty))))
            .hint(format!("write it as {name}(…)"))),
    }
}

/// Letter case counts only where it tells two variants apart.
fn find_variant(variants: &[Port], name: &str) -> Option<usize> {
    variants.iter().position(|variant| variant.name == name).or_else(|| {
        let mut alike = (0..variants.len()).filter(|&at| variants[at].name.eq_ignore_ascii_case(name));
        alike.next().filter(|_| alike.next().is_none())
    })
}

fn bits_of<'a>(part: Part, whole: &'a mut [bool]) -> &'a mut [bool] {
    &mut whole[part.offset..][..part.ty.bits()]
}

fn description(ty: &Type) -> String {
    match ty {
        Type::Enum(variants) if option_payload(variants).is_some() => "a value or None".into(),
        _ => format!("a value of type {}", type_name(ty)),
    }
}
