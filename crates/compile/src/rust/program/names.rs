//! Scopes, imports and paths.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use proc_macro2::Span;
use syn::Ident;

use super::{AdtId, Alias, FunctionId, Program, ScopeId, TraitId, name_of};
use crate::rust::diagnostic::{Refusal, refusal};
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
}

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
    /// Each item, and whether it is `pub`.
    pub(super) items: RefCell<HashMap<(Namespace, String), (Def, bool)>>,
    /// Imports are resolved on use, so those that only `main` needs do no harm. A glob's name is `*`.
    pub(super) imports: RefCell<HashMap<String, Vec<Import>>>,
}

#[derive(Clone)]
pub(super) struct Import {
    pub(super) path: Vec<Ident>,
    pub(super) public: bool,
}

impl Scope {
    pub(super) fn root(id: ScopeId) -> Self {
        Self { module: id, root: id, ..Self::default() }
    }
}

/// One look-up. Imports may form cycles, so it asks each question once: an open one has no answer.
struct Search<'p> {
    program: &'p Program,
    /// By scope, name, and whether private imports count.
    answers: HashMap<(ScopeId, Namespace, String, bool), Option<Def>>,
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
            self.answers.retain(|_, answer| answer.is_some());
            if !std::mem::take(&mut self.is_doubtful) || self.answers.len() == known {
                return outcome;
            }
        }
    }

    /// What `scope` declares or imports under this name, as far as code in `viewer` may see it.
    fn member(&mut self, scope: ScopeId, space: Namespace, name: &str, viewer: ScopeId) -> Option<Def> {
        let here = self.program.scopes.get(scope);
        let sees_private = self.program.is_inside(viewer, here.module);
        if let Some((def, public)) = here.items.borrow().get(&(space, name.to_owned())) {
            return (*public || sees_private).then(|| def.clone());
        }
        let imports = here.imports.borrow();
        if !self.program.spend(8) || !imports.contains_key(name) && !imports.contains_key("*") {
            return None;
        }
        let question = (scope, space, name.to_owned(), sees_private);
        if self.answers.contains_key(&question) || self.depth > Self::MAX_IMPORTS_IN_A_CHAIN {
            let answer = self.answers.get(&question).cloned().flatten();
            self.is_doubtful |= answer.is_none();
            return answer;
        }
        self.answers.insert(question.clone(), None);
        self.depth += 1;
        let visible =
            |name| imports.get(name).into_iter().flatten().filter(|import| import.public || sees_private);
        let found = visible(name).find_map(|import| self.whole(scope, &import.path, space)).or_else(|| {
            visible("*").find_map(|glob| {
                let parent = self.whole(scope, &glob.path, Namespace::Type)?;
                self.child(&parent, space, name, scope)
            })
        });
        self.depth -= 1;
        self.answers.insert(question, found.clone());
        found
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
        self.search(|search| search.prefix(scope, &idents, space))
    }

    pub(in crate::rust) fn resolve_name(&self, scope: ScopeId, name: &str, space: Namespace) -> Option<Def> {
        self.search(|search| search.lexical(scope, space, name))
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

    fn is_inside(&self, scope: ScopeId, module: ScopeId) -> bool {
        let own = self.scopes.get(scope).module;
        std::iter::successors(Some(own), |&id| self.scopes.get(id).parent).any(|id| id == module)
    }

    /// Whether a trait's methods can be called in `scope`.
    pub(in crate::rust) fn trait_in_scope(&self, scope: ScopeId, id: TraitId) -> bool {
        let name = name_of(&self.traits.get(id).name);
        let is_it = |def: Option<Def>| matches!(def, Some(Def::Trait(found)) if found == id);
        self.enclosing(scope).chain([self.prelude()]).any(|around| {
            let here = self.scopes.get(around);
            let imports = here.imports.borrow();
            self.spend(imports.len());
            let mut renamed = imports
                .values()
                .flatten()
                .filter(|import| import.path.last().is_some_and(|last| *last == name));
            is_it(self.search(|search| search.member(around, Namespace::Type, &name, around)))
                || renamed.any(|import| {
                    is_it(self.search(|search| search.whole(around, &import.path, Namespace::Type)))
                })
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
