//! The items of the user's file and of the library. Each is lowered when it is first needed.

mod declare;
mod generics;
mod items;
mod lower;
mod names;
mod opaque;
mod stray;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use proc_macro2::Span;
use unicode_normalization::UnicodeNormalization;

pub(super) use generics::Generics;
pub(super) use items::{Adt, Alias, Function, Impl, Owner, Shape, Signature, Source, Trait, Variant};
pub(super) use lower::{Lowerer, in_expression};
pub(super) use names::{Def, Namespace};
use names::{Reach, Scope};

use super::diagnostic::{Result, invalid, refuse};
use super::eval::Instances;
use super::ty::{Head, Ty};
use super::{library, limits};

pub(super) type ScopeId = usize;
pub(super) type AdtId = usize;
pub(super) type TraitId = usize;
pub(super) type ImplId = usize;
pub(super) type FunctionId = usize;

/// Checking a block declares the items inside it, so the tables grow behind a shared reference.
#[derive(Default)]
pub(super) struct Program {
    scopes: Table<Scope>,
    pub(super) adts: Table<Adt>,
    pub(super) traits: Table<Trait>,
    pub(super) impls: Table<Impl>,
    /// Functions and constants, free and associated.
    pub(super) functions: Table<Function>,
    /// The items of traits and of inherent `impl` blocks, by name.
    associated: RefCell<HashMap<String, Vec<FunctionId>>>,
    /// The `impl` blocks whose trait has not been looked up yet.
    unfiled: RefCell<Vec<ImplId>>,
    /// The new names that the user's imports give. A trait is in scope under any of them.
    aliases: RefCell<BTreeSet<String>>,
    pub(super) instances: Instances,
    /// The names that `macro_rules!` defines.
    pub(super) own_macros: RefCell<Vec<String>>,
    /// The scope of the user's file.
    pub(super) root: ScopeId,
    pub(super) wraps_literals: Cell<bool>,
    depth: Cell<usize>,
    steps: Cell<u64>,
}

impl Program {
    const LIBRARY: ScopeId = 0;

    pub(super) fn new(file: syn::File) -> Result<Self> {
        stray::check(&file)?;
        let mut program = Self::default();
        program.scopes.push(Scope::root(Self::LIBRARY));
        program.root = program.scopes.push(Scope::root(Self::LIBRARY + 1));
        program.declare(syn::parse_str::<syn::File>(&library::source())?.items, Self::LIBRARY)?;
        program.note_lints(&file.attrs);
        program.declare(file.items, program.root)?;
        program.file_impls();
        Ok(program)
    }

    /// Counts a level of recursion for as long as the result lives.
    pub(super) fn descend(&self, span: Span) -> Result<Level<'_>> {
        if self.depth.get() >= limits::RECURSION {
            let message = format!("expressions, calls and constants nest over {} deep", limits::RECURSION);
            return refuse(span, message, "use a loop instead");
        }
        self.depth.set(self.depth.get() + 1);
        Ok(Level(&self.depth))
    }

    /// Counts work, and tells whether any more is allowed.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get() + steps as u64);
        self.steps.get() <= limits::STEPS
    }

    pub(super) fn associated_items(&self, name: &str) -> Vec<FunctionId> {
        self.associated.borrow().get(name).cloned().unwrap_or_default()
    }

    /// A type as the user would write it. `unknown` names the variables and the parameters.
    pub(super) fn show(&self, ty: &Ty, unknown: &dyn Fn(Head) -> String) -> String {
        if ty.size() > 64 {
            return "..".into();
        }
        let args = Vec::from_iter(ty.args().iter().map(|arg| self.show(arg, unknown)));
        let list = args.join(", ");
        match ty.head() {
            Head::Bool => "bool".into(),
            Head::Char => "char".into(),
            Head::Str => "str".into(),
            Head::Never => "!".into(),
            Head::Int(int) => int.to_string(),
            Head::Tuple => format!("({list}{})", if args.len() == 1 { "," } else { "" }),
            Head::Array | Head::Slice => format!("[{}]", args.join("; ")),
            Head::Shared => format!("&{list}"),
            Head::Mutable => format!("&mut {list}"),
            Head::Adt(id) if args.is_empty() => self.adts.get(id).name.to_string(),
            Head::Adt(id) => format!("{}<{list}>", self.adts.get(id).name),
            Head::Fn => format!("fn{}", args.join(" -> ").replace(",)", ")")),
            Head::Const(value) => value.to_string(),
            Head::Assoc(id, index) => format!("{}::{}", args[0], self.traits.get(id).types[index].ident),
            Head::Opaque(id, _) => format!("impl .. of {}", self.functions.get(id).name),
            head @ (Head::Param(_) | Head::Var(_)) => unknown(head),
        }
    }
}

pub(super) struct Level<'p>(&'p Cell<usize>);

impl Drop for Level<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

/// A list that only grows.
pub(super) struct Table<T>(RefCell<Vec<Rc<T>>>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Table<T> {
    pub(super) fn get(&self, id: usize) -> Rc<T> {
        self.0.borrow()[id].clone()
    }

    pub(super) fn len(&self) -> usize {
        self.0.borrow().len()
    }

    pub(super) fn push(&self, item: T) -> usize {
        self.0.borrow_mut().push(Rc::new(item));
        self.len() - 1
    }
}

/// A fact about an item, computed once. It refuses a fact that depends on itself.
pub(super) struct Lazy<T> {
    value: OnceCell<Rc<T>>,
    busy: Cell<bool>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { value: OnceCell::new(), busy: Cell::new(false) }
    }
}

impl<T> Lazy<T> {
    pub(super) fn get(
        &self,
        program: &Program,
        span: Span,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Rc<T>> {
        if let Some(value) = self.value.get() {
            return Ok(value.clone());
        }
        let _level = program.descend(span)?;
        if self.busy.replace(true) {
            return invalid(span, "this definition depends on itself");
        }
        let value = make();
        self.busy.set(false);
        let value = Rc::new(value?);
        Ok(self.value.get_or_init(|| value).clone())
    }
}

/// An identifier as rustc compares it: without its `r#`, and in normal form C.
pub(super) fn name_of(ident: &syn::Ident) -> String {
    let name = syn::ext::IdentExt::unraw(ident).to_string();
    if name.is_ascii() { name } else { name.nfc().collect() }
}
