//! The entry function: its parameters become input ports, and its result output ports.

use std::collections::HashMap;
use std::rc::Rc;

use glovebox_circuit::{Bit, Builder, Circuit, Port, Type};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{FnArg, Pat};

use super::diagnostic::{Result, printable, refuse};
use super::eval::{Enum, Int, Machine, Value, concrete};
use super::program::{AdtId, Def, FunctionId, Namespace, Owner, Program, Shape, Source, Variant, name_of};
use super::ty::{Head, Ty};

pub(super) fn compile_entry(
    program: &Program,
    file: &str,
    entry: Option<&str>,
    builder: &mut Builder,
) -> Result<()> {
    let id = find_entry(program, entry)?;
    let (function, signature) = (program.functions.get(id), program.signature(id)?);
    let span = function.name.span();
    let (Source::Function(syntax, _), true) = (&function.source, signature.generics.params.is_empty()) else {
        return refuse(
            span,
            "the entry must be a function without generic parameters",
            "call this from a plain `pub fn`",
        );
    };
    let mut ports =
        Ports { program, machine: Machine::new(program, builder, span), span, bare_cases: HashMap::new() };
    let (mut args, mut input_bits) = (Vec::new(), 0);
    for (index, (input, ty)) in syntax.inputs.iter().zip(&signature.inputs).enumerate() {
        ports.span = input.span();
        let ty = concrete(program, ty, ports.span)?;
        let port = ports.port_type(&ty, 1)?;
        input_bits += ports.width(&port, input_bits)?;
        let bits =
            ports.machine.builder.input(parameter_name(input).unwrap_or_else(|| format!("arg{index}")), port);
        args.push(ports.unpack(&ty, &mut &bits[..])?);
    }

    ports.span = if matches!(syntax.output, syn::ReturnType::Default) { span } else { syntax.output.span() };
    let ty = concrete(program, &program.signature(id)?.output, ports.span)?;
    let whole = ports.port_type(&ty, 1)?;
    let width = ports.width(&whole, 0)?;
    if width == 0 {
        return refuse(ports.span, "the entry function returns nothing", "return the result");
    }
    let bits = match ports.machine.run(id, args)? {
        Some(result) => ports.pack(&ty, &result)?,
        None => vec![Bit::FALSE; width],
    };
    let outputs = match whole {
        Type::Struct(fields) => fields,
        Type::Tuple(parts) => {
            parts.into_iter().enumerate().map(|(index, ty)| Port::new(format!("out{index}"), ty)).collect()
        }
        other => vec![Port::new("out", other)],
    };
    let mut rest = &bits[..];
    for port in outputs {
        let own = rest.split_off(..port.ty.bits()).unwrap_or_default();
        ports.machine.builder.output(port.name, port.ty, own);
    }
    // The folder stays out of the circuit, whose bytes must not depend on where the file is.
    ports.machine.emit_traps(&printable(file.rsplit(['/', '\\']).next().unwrap_or(file).chars()));
    Ok(())
}

fn find_entry(program: &Program, entry: Option<&str>) -> Result<FunctionId> {
    let functions =
        (0..program.functions.len()).map(|id| (id, program.functions.get(id))).filter(|(_, function)| {
            let is_free = matches!((function.owner, &function.source), (Owner::Free, Source::Function(..)));
            is_free && function.scope == program.root && function.name != "main"
        });
    let mut candidates = Vec::from_iter(functions);
    let list = |candidates: &[(FunctionId, Rc<super::program::Function>)]| {
        Vec::from_iter(candidates.iter().take(8).map(|(_, function)| format!("`{}`", function.name)))
            .join(", ")
    };
    let first = candidates.first().map_or_else(Span::call_site, |(_, function)| function.name.span());
    if let Some(entry) = entry {
        let is_plain =
            entry.chars().all(|character| character.is_alphanumeric() || "_:#".contains(character));
        let path = is_plain.then(|| syn::parse_str::<syn::Path>(entry).ok()).flatten();
        return match path.and_then(|path| program.resolve(program.root, &path, Namespace::Value)) {
            Some((Def::Function(id), _)) if !program.is_library(program.functions.get(id).scope) => Ok(id),
            _ => refuse(
                first,
                format!("there is no function `{entry}`"),
                format!("give `--entry` one of {}", list(&candidates)),
            ),
        };
    }
    if candidates.iter().any(|(_, function)| function.public) {
        candidates.retain(|(_, function)| function.public);
    }
    match &candidates[..] {
        [(id, _)] => Ok(*id),
        [] => refuse(
            first,
            "there is no `pub fn` to compile",
            "write one, such as `pub fn add(a: u8, b: u8) -> u8 { a + b }`",
        ),
        [_, (_, second), ..] => {
            let message = format!("any of {} could be the entry", list(&candidates));
            refuse(second.name.span(), message, "make just one of them `pub`, or choose with `--entry NAME`")
        }
    }
}

fn parameter_name(input: &FnArg) -> Option<String> {
    let FnArg::Typed(typed) = input else { return None };
    let pattern = if let Pat::Reference(reference) = &*typed.pat { &reference.pat } else { &typed.pat };
    if let Pat::Ident(name) = &**pattern { Some(name_of(&name.ident)) } else { None }
}

struct Ports<'p> {
    program: &'p Program,
    machine: Machine<'p>,
    /// The parameter or the result at hand.
    span: Span,
    /// For each enum without fields, the cases that all its inputs share.
    bare_cases: HashMap<AdtId, Rc<[(usize, Value)]>>,
}

impl Ports<'_> {
    fn width(&self, ty: &Type, taken: usize) -> Result<usize> {
        if ty.bits() > Circuit::MAX_PORT_BITS - taken {
            let message = format!("the ports have more than the limit of {} bits", Circuit::MAX_PORT_BITS);
            return refuse(self.span, message, "use a smaller array, or give the data as rows of a CSV file");
        }
        Ok(ty.bits())
    }

    fn port_type(&self, ty: &Ty, depth: usize) -> Result<Type> {
        self.machine.spend(64)?;
        let unfit = |help| {
            let shown = self.program.show(ty, &|_| "_".into());
            refuse(self.span, format!("`{shown}` cannot be an input or an output"), help)
        };
        Ok(match ty.head() {
            _ if depth >= Type::MAX_DEPTH => {
                return unfit("it is nested too deeply, or inside itself; flatten it");
            }
            Head::Bool => Type::Bool,
            Head::Int(int) if int.signed => Type::Signed(int.bits() as u32),
            Head::Int(int) => Type::Unsigned(int.bits() as u32),
            Head::Shared => self.port_type(&ty.arg(0), depth + 1)?,
            Head::Array if let Head::Const(length) = ty.arg(1).head() => {
                match self.port_type(&ty.arg(0), depth + 1)? {
                    element if element.bits() == 0 => return unfit("its elements hold nothing"),
                    element => Type::Array(Box::new(element), length.try_into().unwrap_or(u32::MAX)),
                }
            }
            Head::Tuple => Type::Tuple(self.part_types(ty, 0, depth)?),
            Head::Adt(id) => {
                let adt = self.program.adts.get(id);
                let variants = adt.variants.iter().enumerate().map(|(index, variant)| {
                    let names = variant.fields.iter().chain([&variant.name]);
                    self.machine.spend(names.map(|name| 4 + name.len()).sum())?;
                    Ok(Port::new(
                        &variant.name,
                        record_type(variant, self.part_types(ty, index, depth + 1)?, adt.is_enum),
                    ))
                });
                let mut variants = variants.collect::<Result<Vec<_>>>()?;
                match variants.len() {
                    0 => return unfit("it has no values"),
                    _ if adt.is_enum => Type::Enum(variants),
                    _ => variants.swap_remove(0).ty,
                }
            }
            Head::Slice => return unfit("a circuit has a fixed size; use an array, such as `[u32; 16]`"),
            Head::Mutable => return unfit("take the value, and return the new one"),
            Head::Char | Head::Str => return unfit("use `u8`, or an array such as `[u8; 16]`"),
            _ => return unfit("use integers, `bool`, arrays, tuples, structs and enums"),
        })
    }

    fn part_types(&self, ty: &Ty, variant: usize, depth: usize) -> Result<Vec<Type>> {
        self.machine.field_types(ty, variant)?.iter().map(|part| self.port_type(part, depth + 1)).collect()
    }

    /// Takes a value of this type from the front of `bits`.
    fn unpack(&mut self, ty: &Ty, bits: &mut &[Bit]) -> Result<Value> {
        self.machine.spend(4)?;
        let mut take = |count: usize| bits.split_off(..count).unwrap_or_default().to_vec();
        Ok(match ty.head() {
            Head::Bool => Value::Bool(take(1)[0]),
            Head::Int(int) => Value::Int(Int::of_bits(int, take(int.bits()))),
            Head::Shared => self.unpack(&ty.arg(0), bits)?,
            Head::Array if let Head::Const(length) = ty.arg(1).head() => {
                Value::sequence((0..length).map(|_| self.unpack(&ty.arg(0), bits)).collect::<Result<_>>()?)
            }
            Head::Adt(id) if let Some(cases) = self.bare_cases.get(&id) => {
                let tag = take(Type::tag_bits(cases.len()));
                Value::Enum(Rc::new(Enum { variants: cases.len(), tag, cases: cases.clone() }))
            }
            Head::Adt(id)
                if let adt = self.program.adts.get(id)
                    && adt.is_enum =>
            {
                let (variants, all) = (adt.variants.len(), take(self.port_type(ty, 1)?.bits()));
                let (tag, payload) = all.split_at(Type::tag_bits(variants));
                let cases = (0..variants)
                    .map(|variant| Ok((variant, self.unpack_fields(ty, variant, &mut &*payload)?)));
                let cases: Rc<[_]> = cases.collect::<Result<_>>()?;
                if adt.variants.iter().all(|variant| variant.fields.is_empty()) {
                    self.bare_cases.insert(id, cases.clone());
                }
                Value::Enum(Rc::new(Enum { variants, tag: tag.to_vec(), cases }))
            }
            _ => self.unpack_fields(ty, 0, bits)?,
        })
    }

    fn unpack_fields(&mut self, ty: &Ty, variant: usize, bits: &mut &[Bit]) -> Result<Value> {
        let types = self.machine.field_types(ty, variant)?;
        Ok(Value::sequence(types.iter().map(|part| self.unpack(part, bits)).collect::<Result<_>>()?))
    }

    fn pack(&mut self, ty: &Ty, value: &Value) -> Result<Vec<Bit>> {
        self.machine.spend(4)?;
        Ok(match ty.head() {
            Head::Bool => vec![self.machine.bit(value)?],
            Head::Int(_) => self.machine.int(value)?.bits(self.machine.builder).to_vec(),
            Head::Shared => self.pack(&ty.arg(0), value)?,
            Head::Array => self.pack_parts(std::iter::repeat(ty.arg(0)), value)?,
            Head::Adt(id) if self.bare_cases.contains_key(&id) => {
                self.machine.enumeration(value)?.tag.clone()
            }
            Head::Adt(id) if self.program.adts.get(id).is_enum => {
                // Only the variant at hand may show, so that no other branch's value leaks into the result.
                let value = self.machine.enumeration(value)?;
                let mut payload = vec![Bit::FALSE; self.port_type(ty, 1)?.bits() - value.tag.len()];
                for (variant, fields) in &*value.cases {
                    let mut own = self.pack_parts(self.machine.field_types(ty, *variant)?, fields)?;
                    own.resize(payload.len(), Bit::FALSE);
                    if own.iter().any(|&bit| bit != Bit::FALSE) {
                        let is_variant = value.is(*variant, self.machine.builder);
                        payload = self.machine.builder.select(is_variant, &own, &payload);
                    }
                }
                [&value.tag[..], &payload].concat()
            }
            _ => self.pack_parts(self.machine.field_types(ty, 0)?, value)?,
        })
    }

    fn pack_parts(&mut self, types: impl IntoIterator<Item = Ty>, value: &Value) -> Result<Vec<Bit>> {
        let parts = self.machine.parts(value)?.iter().zip(types).map(|(part, ty)| self.pack(&ty, part));
        Ok(parts.collect::<Result<Vec<_>>>()?.concat())
    }
}

/// A struct, or the payload of a variant, which is the field itself if there is just one without a name.
fn record_type(variant: &Variant, mut parts: Vec<Type>, in_enum: bool) -> Type {
    match variant.shape {
        Shape::Named => {
            Type::Struct(variant.fields.iter().zip(parts).map(|(name, ty)| Port::new(name, ty)).collect())
        }
        _ if in_enum && parts.len() == 1 => parts.swap_remove(0),
        _ => Type::Tuple(parts),
    }
}
