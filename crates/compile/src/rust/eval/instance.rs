//! Functions with their generic arguments filled in, and trait methods resolved to their code.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::{Rc, Weak};

use proc_macro2::Span;

use super::Value;
use crate::rust::diagnostic::Result;
use crate::rust::infer::{Evidence, Infer};
use crate::rust::ir::{Body, CalleeRef, TypeRef};
use crate::rust::program::{FunctionId, Lazy, Owner, Program, name_of};
use crate::rust::ty::{Bound, Head, Ty};

pub(super) struct Instance {
    pub(super) action: Action,
    pub(super) args: Vec<Ty>,
    pub(super) in_library: bool,
    /// The value of a constant.
    pub(super) value: Lazy<Value>,
    heads: Vec<OnceCell<Head>>,
    /// Weak, because of recursion. [`Instances`] keeps them alive.
    callees: Vec<OnceCell<Weak<Instance>>>,
}

pub(super) enum Action {
    Run(Rc<Body>),
    Intrinsic(String),
}

type Key = (FunctionId, Vec<Ty>);

#[derive(Default)]
pub(in crate::rust) struct Instances(RefCell<HashMap<Key, Rc<Instance>>>);

impl Instances {
    pub(super) fn get(
        &self,
        program: &Program,
        id: FunctionId,
        args: Vec<Ty>,
        span: Span,
    ) -> Result<Rc<Instance>> {
        let key = (id, args);
        if let Some(instance) = self.0.borrow().get(&key) {
            return Ok(instance.clone());
        }
        program.spend(256);
        let function = program.functions.get(id);
        let instance = match dispatch(program, &key, span)? {
            Some((id, args)) => self.get(program, id, args, span)?,
            None if function.intrinsic => {
                Rc::new(Instance::new(Action::Intrinsic(name_of(&function.name)), key.1.clone(), true))
            }
            None => {
                let in_library = program.is_library(function.scope);
                // A place in the library would mean nothing in the user's file.
                let body = program.body(id).map_err(|mut refusal| {
                    refusal.span = if in_library { span } else { refusal.span };
                    refusal
                })?;
                Rc::new(Instance::of_body(body, key.1.clone(), in_library))
            }
        };
        Ok(self.0.borrow_mut().entry(key).or_insert(instance).clone())
    }
}

/// The code of a trait's item for these types, unless that is the trait's default.
fn dispatch(program: &Program, (id, args): &Key, span: Span) -> Result<Option<Key>> {
    let function = program.functions.get(*id);
    let Owner::Trait(of) = function.owner else { return Ok(None) };
    let (of_trait, own) = args.split_at(program.trait_generics(of)?.params.len());
    let name = name_of(&function.name);
    Ok(match Infer::new(program).dispatch(&Bound::new(of, of_trait), span)? {
        (Evidence::Impl(block), args) => {
            program.impls.get(block).items.get(&name).map(|&id| (id, [&args, own].concat()))
        }
        (Evidence::Structural, _) => {
            program.find_library_function(&format!("derived_{name}")).map(|id| (id, vec![args[0].clone()]))
        }
        _ => None,
    })
}

impl Instance {
    fn new(action: Action, args: Vec<Ty>, in_library: bool) -> Self {
        Self { action, args, in_library, value: Lazy::default(), heads: Vec::new(), callees: Vec::new() }
    }

    pub(super) fn of_body(body: Rc<Body>, args: Vec<Ty>, in_library: bool) -> Self {
        let (heads, callees) =
            (vec![OnceCell::new(); body.types.len()], vec![OnceCell::new(); body.callees.len()]);
        Self { heads, callees, ..Self::new(Action::Run(body), args, in_library) }
    }

    fn body(&self) -> &Body {
        let Action::Run(body) = &self.action else { unreachable!("an intrinsic has no frame") };
        body
    }

    pub(super) fn head(&self, program: &Program, ty: TypeRef, span: Span) -> Result<Head> {
        if let Some(&head) = self.heads[ty].get() {
            return Ok(head);
        }
        let head = concrete(program, &self.body().types[ty].substitute(&self.args), span)?.head();
        Ok(*self.heads[ty].get_or_init(|| head))
    }

    /// Whether the type is a scalar in the function as written, whatever its generic arguments.
    pub(super) fn is_always_scalar(&self, ty: TypeRef) -> bool {
        matches!(self.body().types[ty].head(), Head::Int(_) | Head::Bool)
    }

    pub(super) fn callee(&self, program: &Program, callee: CalleeRef, span: Span) -> Result<Rc<Self>> {
        if let Some(instance) = self.callees[callee].get().and_then(Weak::upgrade) {
            return Ok(instance);
        }
        let (id, args) = &self.body().callees[callee];
        let args = args.iter().map(|arg| concrete(program, &arg.substitute(&self.args), span));
        let instance = program.instances.get(program, *id, args.collect::<Result<_>>()?, span)?;
        self.callees[callee].get_or_init(|| Rc::downgrade(&instance));
        Ok(instance)
    }
}

/// A type without parameters, with its opaque and associated types worked out.
pub(in crate::rust) fn concrete(program: &Program, ty: &Ty, span: Span) -> Result<Ty> {
    let ty = program.reveal(ty, span)?;
    if ty.args().is_empty() { Ok(ty) } else { Infer::new(program).normal_form(&ty, span) }
}
