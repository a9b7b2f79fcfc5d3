//! Types. Each is a head and a list of arguments, so that one routine unifies or substitutes them all.

use std::fmt;
use std::rc::Rc;

use glovebox_circuit::Sign;

use super::program::{AdtId, FunctionId, TraitId};

/// An integer type. `usize` and `isize` have 64 bits on every host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct IntTy {
    bits: u8,
    pub(super) signed: bool,
    pointer_sized: bool,
}

impl IntTy {
    pub(super) const U8: Self = Self::fixed(8, false);
    pub(super) const U32: Self = Self::fixed(32, false);
    pub(super) const I32: Self = Self::fixed(32, true);
    pub(super) const I128: Self = Self::fixed(128, true);
    pub(super) const USIZE: Self = Self { bits: 64, signed: false, pointer_sized: true };
    pub(super) const ISIZE: Self = Self { bits: 64, signed: true, pointer_sized: true };

    const fn fixed(bits: u8, signed: bool) -> Self {
        Self { bits, signed, pointer_sized: false }
    }

    pub(super) fn all() -> impl Iterator<Item = Self> {
        let fixed =
            [8, 16, 32, 64, 128].into_iter().flat_map(|bits| [false, true].map(|s| Self::fixed(bits, s)));
        fixed.chain([Self::USIZE, Self::ISIZE])
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        name.starts_with(['u', 'i']).then(|| Self::all().find(|ty| ty.to_string() == name))?
    }

    pub(super) fn bits(self) -> usize {
        self.bits.into()
    }

    pub(super) fn sign(self) -> Sign {
        if self.signed { Sign::Signed } else { Sign::Unsigned }
    }

    pub(super) fn with_sign(self, signed: bool) -> Self {
        Self { signed, ..self }
    }

    /// Whether `From` converts this type to a different one, `to`.
    pub(super) fn widens_to(self, to: Self) -> bool {
        // The standard library assumes only that pointers have 16 bits or more.
        let room = if to.pointer_sized { 16 + u8::from(self.signed == to.signed) } else { to.bits };
        !self.pointer_sized && self.bits < room && (to.signed || !self.signed)
    }

    /// The bits of a value, with zeros above the type's width.
    pub(super) fn wrap(self, value: u128) -> u128 {
        value & u128::MAX >> (128 - self.bits)
    }

    /// The bits of a value, extended to 128 as a cast would.
    pub(super) fn extend(self, value: u128) -> u128 {
        let spare = 128 - self.bits;
        if self.signed { ((value << spare).cast_signed() >> spare).cast_unsigned() } else { value }
    }

    pub(super) fn min(self) -> u128 {
        u128::from(self.signed) << (self.bits - 1)
    }

    pub(super) fn max(self) -> u128 {
        self.wrap(!self.min())
    }

    /// A value's position among all those of the type, in increasing order.
    pub(super) fn rank(self, value: u128) -> u128 {
        value ^ self.min()
    }

    pub(super) fn show(self, value: u128) -> String {
        if self.signed { self.extend(value).cast_signed().to_string() } else { value.to_string() }
    }
}

impl fmt::Display for IntTy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.signed { 'i' } else { 'u' };
        if self.pointer_sized { write!(f, "{letter}size") } else { write!(f, "{letter}{}", self.bits) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Head {
    Bool,
    Char,
    Str,
    Never,
    Int(IntTy),
    Tuple,
    /// Arguments: the element and the length.
    Array,
    Slice,
    Shared,
    Mutable,
    /// A struct or an enum.
    Adt(AdtId),
    /// Any function or closure, since values know their own code. Arguments: a tuple of the parameters,
    /// and the result.
    Fn,
    /// The value of a const generic argument.
    Const(u128),
    /// A generic parameter. Those of an `impl` or a trait come before those of its function.
    Param(usize),
    /// The associated type with this index. Arguments: `Self`, then those of the trait.
    Assoc(TraitId, usize),
    /// The `impl Trait` with this index in a function's result. Arguments: those of the function.
    Opaque(FunctionId, usize),
    /// A type that inference has yet to find.
    Var(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Ty(Rc<Parts>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Parts {
    size: usize,
    head: Head,
    args: Vec<Ty>,
}

impl Ty {
    pub(super) fn new(head: Head, args: impl Into<Vec<Self>>) -> Self {
        let args = args.into();
        let size = args.iter().map(Self::size).fold(1, usize::saturating_add);
        Self(Rc::new(Parts { size, head, args }))
    }

    pub(super) fn unit() -> Self {
        Head::Tuple.into()
    }

    pub(super) fn array(element: Self, length: usize) -> Self {
        Self::new(Head::Array, [element, Head::Const(length as u128).into()])
    }

    pub(super) fn reference(mutable: bool, target: Self) -> Self {
        Self::new(if mutable { Head::Mutable } else { Head::Shared }, [target])
    }

    pub(super) fn function(params: Vec<Self>, result: Self) -> Self {
        Self::new(Head::Fn, [Self::new(Head::Tuple, params), result])
    }

    pub(super) fn head(&self) -> Head {
        self.0.head
    }

    pub(super) fn args(&self) -> &[Self] {
        &self.0.args
    }

    pub(super) fn arg(&self, index: usize) -> Self {
        self.0.args[index].clone()
    }

    /// The number of heads in the type, written out.
    pub(super) fn size(&self) -> usize {
        self.0.size
    }

    pub(super) fn is_reference(&self) -> bool {
        matches!(self.head(), Head::Shared | Head::Mutable)
    }

    pub(super) fn contains(&self, test: &impl Fn(Head) -> bool) -> bool {
        test(self.head()) || self.args().iter().any(|arg| arg.contains(test))
    }

    pub(super) fn map(&self, change: impl FnMut(&Self) -> Self) -> Self {
        if self.args().is_empty() {
            return self.clone();
        }
        Self::new(self.head(), Vec::from_iter(self.args().iter().map(change)))
    }

    /// Replaces the generic parameters.
    pub(super) fn substitute(&self, args: &[Self]) -> Self {
        match self.head() {
            Head::Param(index) if index < args.len() => args[index].clone(),
            _ => self.map(|arg| arg.substitute(args)),
        }
    }
}

impl From<Head> for Ty {
    fn from(head: Head) -> Self {
        Self::new(head, [])
    }
}

impl From<IntTy> for Ty {
    fn from(ty: IntTy) -> Self {
        Head::Int(ty).into()
    }
}

/// `args[0]: Trait<args[1..], Name = Type, ..>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Bound {
    pub(super) of: TraitId,
    pub(super) args: Vec<Ty>,
    /// Associated types, by index.
    pub(super) bindings: Vec<(usize, Ty)>,
}

impl Bound {
    pub(super) fn new(of: TraitId, args: impl Into<Vec<Ty>>) -> Self {
        Self { of, args: args.into(), bindings: Vec::new() }
    }

    pub(super) fn map(&self, mut change: impl FnMut(&Ty) -> Ty) -> Self {
        let args = self.args.iter().map(&mut change).collect();
        Self { of: self.of, args, bindings: self.bindings.iter().map(|(at, ty)| (*at, change(ty))).collect() }
    }

    pub(super) fn substitute(&self, args: &[Ty]) -> Self {
        self.map(|ty| ty.substitute(args))
    }
}
