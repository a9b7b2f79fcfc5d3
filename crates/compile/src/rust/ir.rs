//! A checked function: names are resolved, and every borrow, dereference and overloaded operator is
//! spelt out.

use std::ops::Range;
use std::rc::Rc;

use proc_macro2::Span;

use super::program::{AdtId, FunctionId};
use super::ty::Ty;

/// A slot of a routine's frame.
pub(super) type Local = usize;
/// Where a `break`, `continue` or `return` leads; unique within a body.
pub(super) type Label = usize;
/// An index into [`Body::types`].
pub(super) type TypeRef = usize;
/// An index into [`Body::callees`].
pub(super) type CalleeRef = usize;

/// A function or a constant, with the closures inside it. Its types may name generic parameters.
pub(super) struct Body {
    pub(super) routine: Rc<Routine>,
    pub(super) types: Vec<Ty>,
    pub(super) callees: Vec<(FunctionId, Vec<Ty>)>,
    /// The type behind each `impl Trait` in the result.
    pub(super) hidden: Vec<Ty>,
}

/// What runs in a frame of its own: a function or a closure.
pub(super) struct Routine {
    pub(super) params: Vec<Pattern>,
    pub(super) body: Expr,
    pub(super) locals: usize,
    pub(super) exit: Label,
    pub(super) captures: Vec<Capture>,
}

pub(super) struct Capture {
    /// Evaluated where the closure is made.
    pub(super) source: Expr,
    pub(super) local: Local,
    pub(super) holding: Holding,
}

/// What a closure keeps of a variable. For a `mut` one, its local is a `&mut` to that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holding {
    /// A copy of a variable that is not `mut`.
    Immutable,
    /// A copy that the closure never changes. In a valid program, whatever it reads stays as it was.
    Unchanged,
    /// A copy that a `move` closure changes.
    Owned,
    /// A reference to the variable itself.
    Lent,
}

pub(super) struct Expr {
    pub(super) kind: Kind,
    pub(super) span: Span,
}

pub(super) enum Kind {
    Bool(bool),
    /// An integer or a character, modulo 2^128.
    Int(u128, TypeRef),
    /// The value of a const generic argument, and its type.
    ConstArgument(TypeRef, TypeRef),
    /// A byte string or a `str`.
    Bytes(Vec<u8>),
    Local(Local),
    Constant(CalleeRef),
    Function(CalleeRef),
    Closure(Rc<Routine>),
    /// A tuple or an array.
    Sequence(Vec<Expr>),
    Repeat(Box<Expr>, TypeRef),
    /// A struct, or this variant of an enum. The fields are in the order written.
    Record {
        variant: Option<Tag>,
        fields: Vec<(usize, Expr)>,
        base: Option<Box<Expr>>,
    },
    Field(Box<Expr>, usize),
    Index(Box<Expr>, Box<Expr>),
    /// The target of a `&mut`.
    Deref(Box<Expr>),
    /// `&`. A shared reference is just its target's value, since nothing can change that while the
    /// reference lives.
    Share(Box<Expr>),
    /// The target of a `&`.
    DerefShared(Box<Expr>),
    /// `&mut`, and the local that holds the operand if it is a temporary.
    Borrow(Box<Expr>, Local),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, TypeRef),
    Discriminant(Box<Expr>, AdtId),
    /// A place, a value, and whether that is only integers, `bool`s or `char`s, alone or in arrays and tuples.
    Assign(Box<Expr>, Box<Expr>, bool),
    Update(Operator, Box<Expr>, Box<Expr>),
    /// `a += b` as a call, with the types of `a` and `b`, which were not yet known where it stands.
    CallUpdate(CalleeRef, Vec<Expr>, [TypeRef; 2]),
    Call(CalleeRef, Vec<Expr>),
    CallValue(Box<Expr>, Vec<Expr>),
    /// Whether the value matches; it binds the pattern's variables too.
    Let(Box<Pattern>, Box<Expr>),
    /// A `let` statement, whose pattern must always match.
    Define(Box<Pattern>, Box<Expr>),
    /// Statements; the last gives the value.
    Block(Vec<Expr>),
    If(Box<[Expr; 3]>),
    Match(Box<Expr>, Vec<Arm>, Label),
    /// What a jump to this label leaves, and the locals that die then.
    Labelled(Label, Range<Local>, Box<Expr>),
    /// Runs a round until a jump leaves it.
    Loop(Box<Round>),
    /// The body of a `for`, which the iterator calls like a closure. It runs in the frame of the function
    /// around it, so it can jump out.
    Round(Rc<Round>),
    Jump(Label, Box<Expr>),
    Panic(String),
}

/// One variant of an enum.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Tag {
    pub(super) index: usize,
    pub(super) variants: usize,
}

pub(super) struct Round {
    pub(super) item: Pattern,
    pub(super) body: Expr,
    /// The label of `continue`.
    pub(super) next: Label,
    pub(super) locals: Range<Local>,
    /// The head of the loop.
    pub(super) span: Span,
}

pub(super) struct Arm {
    pub(super) pattern: Pattern,
    pub(super) guard: Option<Expr>,
    pub(super) body: Expr,
}

pub(super) enum Pattern {
    Any,
    /// Binds the value, or a `&mut` to it, and matches it against a further pattern.
    Bind {
        local: Local,
        by_mut: bool,
        then: Box<Pattern>,
    },
    /// Matches the target of a `&mut`.
    Deref(Box<Pattern>),
    /// A tuple, a struct or an enum's variant, with a pattern for each field.
    Fields(Option<Tag>, Vec<Pattern>),
    /// The elements at the front, those in between, and those at the back. An array has a length.
    Slice {
        front: Vec<Pattern>,
        middle: Option<Box<Pattern>>,
        back: Vec<Pattern>,
        length: Option<TypeRef>,
    },
    Constant(Expr),
    Range {
        start: Option<Expr>,
        end: Option<Expr>,
        inclusive: bool,
        ty: TypeRef,
    },
    Or(Vec<Pattern>),
}

impl Pattern {
    pub(super) fn bind(local: Local) -> Self {
        Self::Bind { local, by_mut: false, then: Box::new(Self::Any) }
    }

    pub(super) fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Any | Self::Constant(..) | Self::Range { .. } => Vec::new(),
            Self::Bind { then: part, .. } | Self::Deref(part) => vec![part],
            Self::Fields(_, parts) | Self::Or(parts) => parts.iter().collect(),
            Self::Slice { front, middle, back, .. } => {
                front.iter().chain(middle.as_deref()).chain(back).collect()
            }
        }
    }

    pub(super) fn binds(&self) -> bool {
        matches!(self, Self::Bind { .. }) || self.parts().into_iter().any(Self::binds)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Operator {
    pub(super) fn compares(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    pub(super) fn shifts(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    pub(super) fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }
}

impl Kind {
    pub(super) fn at(self, span: Span) -> Expr {
        Expr { kind: self, span }
    }
}

impl Expr {
    pub(super) fn unit(span: Span) -> Self {
        Kind::Sequence(Vec::new()).at(span)
    }

    pub(super) fn choose(self, then: Self, otherwise: Self) -> Self {
        let span = self.span;
        Kind::If(Box::new([self, then, otherwise])).at(span)
    }

    /// Puts another operation around this one, at the same place in the source.
    pub(super) fn wrap(self, kind: impl FnOnce(Box<Self>) -> Kind) -> Self {
        let span = self.span;
        kind(Box::new(self)).at(span)
    }
}
