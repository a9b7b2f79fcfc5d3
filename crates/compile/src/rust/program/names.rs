//! Scopes, imports and paths.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::Span;
use syn::{Ident, Visibility};

use super::{AdtId, Alias, FunctionId, Program, ScopeId, TraitId, name_of};
use crate::rust::diagnostic::{Refusal, Result, refusal};
use crate::rust::ty::{Head, IntTy, Ty};

/// What a name stands for.
#[derive(Clone)]
pub(in crate::rust) enum Def {
    Module(ScopeId),
    Adt(AdtId),
    Variant(AdtId, usize),
    Trait(TraitId),
    Alias(Rc<Alias>),
    Primitive(Ty),
    Function(FunctionId),
    /// An import of something that we cannot see. It hides other things of its name.
    Unknown,
}

/// The module inside which something may be named, or `None` for everywhere. Of two that both hold a scope, the
/// wider is the lesser.
pub(super) type Reach = Option<ScopeId>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::rust) enum Namespace {
    Type,
    Value,
}

/// A module, or a block with items in it.
#[derive(Default)]
pub(super) struct Scope {
    /// The scope around a block. A module sees nothing of what is around it.
    pub(super) around: Option<ScopeId>,
    pub(super) parent: Option<ScopeId>,
    pub(super) module: ScopeId,
    pub(super) root: ScopeId,
    pub(super) items: RefCell<HashMap<(Namespace, String), (Def, Reach)>>,
    /// Imports are resolved on use, so those that only `main` needs do no harm. A glob's name is `*`.
    pub(super) imports: RefCell<HashMap<String, Vec<Import>>>,
}

#[derive(Clone)]
pub(super) struct Import {
    pub(super) path: Vec<Ident>,
    pub(super) reach: Reach,
}

impl Scope {
    pub(super) fn root(id: ScopeId) -> Self {
        Self { module: id, root: id, ..Self::default() }
    }
}

/// One look-up. Imports may form cycles, so it asks each question once: an open one has no answer.
struct Search<'p> {
    program: &'p Program,
    /// By scope, name, and the narrowest reach that the viewer is within.
    answers: HashMap<(ScopeId, Namespace, String, Reach), Option<Def>>,
    depth: usize,
    /// Whether a question was given up that a later answer might have helped.
    is_doubtful: bool,
}

impl Search<'_> {
    const MAX_IMPORTS_IN_A_CHAIN: usize = 64;

    /// Asks again for as long as new answers turn up that a question which was given up may have needed.
    fn settle<T>(mut self, ask: impl Fn(&mut Self) -> T) -> T {
        loop {
            let (known, outcome) = (self.answers.len(), ask(&mut self));
            self.answers.retain(|_, answer| answer.as_ref().is_some_and(Def::is_known));
            if !std::mem::take(&mut self.is_doubtful) || self.answers.len() == known {
                return outcome;
            }
        }
    }

    /// What `scope` declares or imports under this name, as far as code in `viewer` may see it.
    fn member(&mut self, scope: ScopeId, space: Namespace, name: &str, viewer: ScopeId) -> Option<Def> {
        let here = self.program.scopes.get(scope);
        let shared = self.program.shared_module(viewer, scope);
        if let Some((def, reach)) = here.items.borrow().get(&(space, name.to_owned())) {
            return (*reach <= shared).then(|| def.clone());
        }
        let imports = here.imports.borrow();
        if !self.program.spend(8) || !imports.contains_key(name) && !imports.contains_key("*") {
            return None;
        }
        let question = (scope, space, name.to_owned(), shared);
        if self.answers.contains_key(&question) || self.depth > Self::MAX_IMPORTS_IN_A_CHAIN {
            let answer = self.answers.get(&question).cloned().flatten();
            self.is_doubtful |= !answer.as_ref().is_some_and(Def::is_known);
            return answer;
        }
        self.answers.insert(question.clone(), None);
        self.depth += 1;
        let visible = |name| imports.get(name).into_iter().flatten().filter(|import| import.reach <= shared);
        let mut resolve = |import: &Import| self.imported(scope, &import.path, space);
        let named = best(visible(name).filter_map(&mut resolve));
        let mut private = imports.get(name).into_iter().flatten().filter(|import| import.reach > shared);
        let is_hidden = private.any(|import| resolve(import).is_some_and(|def| def.is_known()));
        // A glob passes on only what both it and the viewer may see.
        let found = named.or_else(|| {
            best(visible("*").filter(|_| !is_hidden).filter_map(|glob| {
                let parent = self.whole(scope, &glob.path, Namespace::Type)?;
                self.child(&parent, space, name, shared.unwrap_or(scope))
            }))
        });
        self.depth -= 1;
        self.answers.insert(question, found.clone());
        found
    }

    fn imported(&mut self, scope: ScopeId, path: &[Ident], space: Namespace) -> Option<Def> {
        let other = if space == Namespace::Type { Namespace::Value } else { Namespace::Type };
        // What stands directly in `std` is a module or a macro.
        if space == Namespace::Value && matches!(path, [root, _] if root == "std" || root == "core") {
            return None;
        }
        let mut known = |space| self.whole(scope, path, space).filter(Def::is_known);
        known(space).or_else(|| known(other).is_none().then_some(Def::Unknown))
    }

    fn child(&mut self, parent: &Def, space: Namespace, name: &str, viewer: ScopeId) -> Option<Def> {
        match *parent {
            Def::Module(module) if name == "super" => self.program.scopes.get(module).parent.map(Def::Module),
            Def::Module(module) => self.member(module, space, name, viewer),
            Def::Adt(id) => Some(Def::Variant(id, self.program.adts.get(id).variant_named(name)?)),
            _ => None,
        }
    }

    fn lexical(&mut self, scope: ScopeId, space: Namespace, name: &str) -> Option<Def> {
        let here = self.program.scopes.get(scope);
        match name {
            "crate" => return Some(Def::Module(here.root)),
            "self" => return Some(Def::Module(here.module)),
            "super" => return self.program.scopes.get(here.module).parent.map(Def::Module),
            _ => {}
        }
        let mut around = self.program.enclosing(scope);
        let found = around.find_map(|id| self.member(id, space, name, scope));
        // `use std::char` names a module, which hides no type.
        let found = found.filter(|def| def.is_known() || primitive(name).is_none());
        found.or_else(|| match (name, space) {
            ("std" | "core", Namespace::Type) => {
                self.member(Program::LIBRARY, space, "std", Program::LIBRARY)
            }
            _ => primitive(name)
                .filter(|_| space == Namespace::Type)
                .or_else(|| self.member(self.program.prelude(), space, name, Program::LIBRARY)),
        })
    }

    fn prefix(&mut self, scope: ScopeId, path: &[Ident], space: Namespace) -> Option<(Def, usize)> {
        let space_at = |index: usize| if index + 1 == path.len() { space } else { Namespace::Type };
        let mut def = self.lexical(scope, space_at(0), &name_of(path.first()?))?;
        for (index, ident) in path.iter().enumerate().skip(1) {
            def = match (self.child(&def, space_at(index), &name_of(ident), scope), &def) {
                (Some(child), _) => child,
                (None, Def::Module(_)) => return None,
                (None, _) => return Some((def, index)),
            };
        }
        Some((def, path.len()))
    }

    fn whole(&mut self, scope: ScopeId, path: &[Ident], space: Namespace) -> Option<Def> {
        self.prefix(scope, path, space).filter(|(_, used)| *used == path.len()).map(|(def, _)| def)
    }
}

impl Def {
    fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown)
    }
}

/// The first that is known, or else an unknown one.
fn best(mut defs: impl Iterator<Item = Def>) -> Option<Def> {
    let first = defs.next()?;
    Some(if first.is_known() { first } else { defs.find(Def::is_known).unwrap_or(first) })
}

fn primitive(name: &str) -> Option<Def> {
    let head = match name {
        "bool" => Head::Bool,
        "char" => Head::Char,
        "str" => Head::Str,
        _ => Head::Int(IntTy::named(name)?),
    };
    Some(Def::Primitive(head.into()))
}

impl Program {
    fn search<T>(&self, ask: impl Fn(&mut Search) -> T) -> T {
        Search { program: self, answers: HashMap::new(), depth: 0, is_doubtful: false }.settle(ask)
    }

    /// Resolves as much of a path as names alone can, and tells how many segments that took. What is left
    /// names an associated item.
    pub(in crate::rust) fn resolve(
        &self,
        scope: ScopeId,
        path: &syn::Path,
        space: Namespace,
    ) -> Option<(Def, usize)> {
        let idents = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.clone()));
        self.search(|search| search.prefix(scope, &idents, space)).filter(|(def, _)| def.is_known())
    }

    pub(in crate::rust) fn resolve_name(&self, scope: ScopeId, name: &str, space: Namespace) -> Option<Def> {
        self.search(|search| search.lexical(scope, space, name))
    }

    /// Whether a block around `scope` that lies inside `outer` declares or imports this name.
    pub(in crate::rust) fn shadows(
        &self,
        scope: ScopeId,
        outer: ScopeId,
        name: &str,
        space: Namespace,
    ) -> bool {
        let mut blocks = self.enclosing(scope).take_while(|&block| block != outer);
        blocks.any(|block| self.search(|search| search.member(block, space, name, scope)).is_some())
    }

    /// Refuses a block's glob of what we cannot see, as that could hide any item around the block.
    pub(super) fn check_globs(&self, block: ScopeId) -> Result<()> {
        for Import { path, .. } in self.scopes.get(block).imports.borrow().get("*").into_iter().flatten() {
            let parent = self.search(|search| search.whole(block, path, Namespace::Type));
            if let (Some(last), false) = (path.last(), matches!(parent, Some(Def::Module(_) | Def::Adt(_)))) {
                let help = "name what you need where you use it, as in `u8::MAX`";
                return Err(refusal(last.span(), format!("cannot import everything from `{last}`"), help));
            }
        }
        Ok(())
    }

    fn library_item(&self, space: Namespace, name: &str) -> Option<Def> {
        self.search(|search| search.member(Self::LIBRARY, space, name, Self::LIBRARY))
    }

    fn prelude(&self) -> ScopeId {
        let Some(Def::Module(id)) = self.library_item(Namespace::Type, "prelude") else {
            unreachable!("the library has a prelude")
        };
        id
    }

    pub(in crate::rust) fn library_trait(&self, name: &str) -> TraitId {
        let Some(Def::Trait(id)) = self.library_item(Namespace::Type, name) else {
            unreachable!("the library has the trait {name}")
        };
        id
    }

    pub(in crate::rust) fn library_adt(&self, name: &str) -> AdtId {
        let Some(Def::Adt(id)) = self.library_item(Namespace::Type, name) else {
            unreachable!("the library has the type {name}")
        };
        id
    }

    pub(in crate::rust) fn library_function(&self, name: &str) -> FunctionId {
        self.find_library_function(name)
            .unwrap_or_else(|| unreachable!("the library has the function {name}"))
    }

    pub(in crate::rust) fn find_library_function(&self, name: &str) -> Option<FunctionId> {
        if let Def::Function(id) = self.library_item(Namespace::Value, name)? { Some(id) } else { None }
    }

    pub(in crate::rust) fn library_method(&self, of: &str, name: &str) -> FunctionId {
        self.traits.get(self.library_trait(of)).items[name]
    }

    pub(in crate::rust) fn is_library(&self, scope: ScopeId) -> bool {
        self.scopes.get(scope).root == Self::LIBRARY
    }

    /// The scope and the blocks around it, up to its module.
    fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&id| self.scopes.get(id).around)
    }

    /// The innermost module that holds both scopes. A module's number is greater than its parent's.
    fn shared_module(&self, a: ScopeId, b: ScopeId) -> Reach {
        let (mut a, mut b) = (self.scopes.get(a).module, self.scopes.get(b).module);
        while a != b {
            (a, b) = (a.min(b), self.scopes.get(a.max(b)).parent?);
        }
        Some(a)
    }

    pub(super) fn reach(&self, scope: ScopeId, visibility: &Visibility) -> Reach {
        let own = self.scopes.get(scope).module;
        let mut outwards = std::iter::successors(Some(own), |&id| self.scopes.get(id).parent);
        match visibility {
            Visibility::Public(_) => None,
            Visibility::Inherited => Some(own),
            Visibility::Restricted(to) if to.path.segments[0].ident == "crate" => {
                Vec::from_iter(outwards).into_iter().nth_back(to.path.segments.len() - 1)
            }
            Visibility::Restricted(to) => {
                outwards.nth(to.path.segments.iter().filter(|segment| segment.ident == "super").count())
            }
        }
    }

    /// Whether code in `scope` may name an item of an inherent `impl`.
    pub(in crate::rust) fn is_visible(&self, id: FunctionId, scope: ScopeId) -> bool {
        let function = self.functions.get(id);
        self.is_library(function.scope) || function.reach <= self.shared_module(scope, function.scope)
    }

    /// Whether a trait's methods can be called in `scope`.
    pub(in crate::rust) fn trait_in_scope(&self, scope: ScopeId, id: TraitId) -> bool {
        let name = name_of(&self.traits.get(id).name);
        let is_it = |def: Option<Def>| matches!(def, Some(Def::Trait(found)) if found == id);
        let aliases = self.aliases.borrow();
        self.enclosing(scope).chain([self.prelude()]).any(|around| {
            let mut names = std::iter::once(&name).chain(aliases.iter());
            names
                .any(|name| is_it(self.search(|search| search.member(around, Namespace::Type, name, around))))
        })
    }

    /// Says that a path names nothing, and what to use instead of well-known things that are missing.
    pub(in crate::rust) fn not_found(&self, path: &syn::Path, span: Span) -> Box<Refusal> {
        let names = Vec::from_iter(path.segments.iter().map(|segment| name_of(&segment.ident)));
        let known = names.iter().find_map(|name| {
            let help = match name.as_str() {
                "f32" | "f64" => "use fixed point: integers that count cents or 1/256ths, say",
                "Vec" | "VecDeque" | "BinaryHeap" => {
                    "use an array `[T; N]`, with a count of the elements in use"
                }
                "String" => "use an array of bytes, `[u8; N]`",
                "HashMap" | "BTreeMap" | "HashSet" | "BTreeSet" => "use an array, and index or search it",
                "Box" | "Rc" | "Arc" => "a circuit has no heap; hold the value directly, or borrow it",
                "Cell" | "RefCell" | "Mutex" => "pass a `&mut` instead",
                _ => return None,
            };
            Some(refusal(span, format!("`{name}` is not supported in a circuit"), help))
        });
        known.unwrap_or_else(|| {
            let help = "check the spelling, `use` and `pub`; a program sees its own file and a part of `std`, \
                        which docs/programs.md lists";
            refusal(span, format!("cannot find `{}` in this scope", names.join("::")), help)
        })
    }
}
