//! Enters items into scopes and tables, without looking inside them.

use std::collections::HashMap;
use std::rc::Rc;

use syn::punctuated::Punctuated;
use syn::{Attribute, Fields, Ident, ImplItem, Item, Token, TraitItem, UseTree, Visibility};

use super::names::{Import, Reach, Scope};
use super::{
    Adt, Alias, Def, Function, FunctionId, Impl, Lazy, Namespace, Owner, Program, ScopeId, Shape, Source,
    Trait, Variant, name_of,
};
use crate::rust::diagnostic::{Result, invalid, refuse};
use crate::rust::ty::IntTy;

impl Program {
    /// Declares the items of a block, in a new scope inside `around`.
    pub(in crate::rust) fn declare_block(&self, items: Vec<Item>, around: ScopeId) -> Result<ScopeId> {
        let outer = self.scopes.get(around);
        let inner =
            Scope { around: Some(around), module: outer.module, root: outer.root, ..Scope::default() };
        let scope = self.scopes.push(inner);
        self.declare(items, scope)?;
        self.check_globs(scope)?;
        self.file_impls();
        Ok(scope)
    }

    pub(super) fn declare(&self, items: Vec<Item>, scope: ScopeId) -> Result<()> {
        items.into_iter().try_for_each(|item| self.declare_item(item, scope))
    }

    /// Lists each new `impl` under its trait. One for a trait that we lack, such as `Display`, has no user.
    pub(super) fn file_impls(&self) {
        for id in self.unfiled.take() {
            let block = self.impls.get(id);
            if let Some((_, path, _)) = &block.syntax.trait_
                && let Some((Def::Trait(of), _)) = self.resolve(block.scope, path, Namespace::Type)
            {
                self.traits.get(of).impls.borrow_mut().push(id);
            }
        }
    }

    pub(in crate::rust) fn note_lints(&self, attributes: &[Attribute]) {
        if listed(attributes, "allow").iter().any(|lint| lint == "overflowing_literals") {
            self.wraps_literals.set(true);
        }
    }

    fn declare_item(&self, item: Item, scope: ScopeId) -> Result<()> {
        let free = |name: Ident, visibility: &Visibility, attributes: &[Attribute], source| {
            let id = self.add_function(name.clone(), Owner::Free, scope, visibility, attributes, source);
            self.define(scope, Namespace::Value, &name, visibility, Def::Function(id))
        };
        match item {
            Item::Fn(item) => {
                let name = item.sig.ident.clone();
                free(name, &item.vis, &item.attrs, Source::Function(Box::new(item.sig), Some(*item.block)))
            }
            Item::Const(item) if item.ident == "_" => Ok(()),
            Item::Const(item) => {
                free(item.ident, &item.vis, &item.attrs, Source::Constant(item.ty, Some(item.expr)))
            }
            Item::Static(item) => {
                let source = match item.mutability {
                    syn::StaticMutability::None => Source::Constant(item.ty, Some(item.expr)),
                    _ => Source::Unsupported("`static mut`", "pass the state as a `&mut` parameter"),
                };
                free(item.ident, &item.vis, &item.attrs, source)
            }
            Item::Struct(item) => {
                let variants = vec![variant(&item.ident, item.fields, &[], None)];
                let has_constructor = variants[0].shape != Shape::Named;
                let id = self.adts.push(adt(&item.ident, false, variants, &item.attrs, item.generics, scope));
                if has_constructor {
                    self.define(scope, Namespace::Value, &item.ident, &item.vis, Def::Adt(id))?;
                }
                self.define(scope, Namespace::Type, &item.ident, &item.vis, Def::Adt(id))
            }
            Item::Enum(item) => {
                let variants = item.variants.into_iter().map(|syntax| {
                    variant(
                        &syntax.ident,
                        syntax.fields,
                        &syntax.attrs,
                        syntax.discriminant.map(|(_, expr)| expr),
                    )
                });
                let id = self.adts.push(adt(
                    &item.ident,
                    true,
                    variants.collect(),
                    &item.attrs,
                    item.generics,
                    scope,
                ));
                self.define(scope, Namespace::Type, &item.ident, &item.vis, Def::Adt(id))
            }
            Item::Type(syntax) => {
                let alias = Rc::new(Alias { scope, syntax, lowered: Lazy::default() });
                self.define(
                    scope,
                    Namespace::Type,
                    &alias.syntax.ident,
                    &alias.syntax.vis,
                    Def::Alias(alias.clone()),
                )
            }
            Item::Mod(item) => {
                let Some((_, items)) = item.content else { return Ok(()) };
                let (outer, module) = (self.scopes.get(scope), self.scopes.len());
                self.scopes.push(Scope {
                    parent: Some(outer.module),
                    module,
                    root: outer.root,
                    ..Scope::default()
                });
                self.note_lints(&item.attrs);
                self.define(scope, Namespace::Type, &item.ident, &item.vis, Def::Module(module))?;
                self.declare(items, module)
            }
            Item::Use(item) => {
                self.import(scope, &item.tree, Vec::new(), self.reach(scope, &item.vis));
                Ok(())
            }
            Item::Trait(item) => self.declare_trait(item, scope),
            Item::Impl(item) => self.declare_impl(item, scope),
            Item::Macro(item) => self.declare_macro(&item),
            _ => Ok(()),
        }
    }

    /// What a macro declares cannot be seen, and could change what other code means.
    fn declare_macro(&self, item: &syn::ItemMacro) -> Result<()> {
        match &item.ident {
            Some(name) => {
                self.own_macros.borrow_mut().push(name_of(name));
                Ok(())
            }
            None => {
                let help = "write the items out, or use generics";
                refuse(
                    item.mac.path.segments[0].ident.span(),
                    "a macro that declares items is not supported",
                    help,
                )
            }
        }
    }

    fn define(
        &self,
        scope: ScopeId,
        space: Namespace,
        name: &Ident,
        visibility: &Visibility,
        def: Def,
    ) -> Result<()> {
        let reach = self.reach(scope, visibility);
        match self.scopes.get(scope).items.borrow_mut().insert((space, name_of(name)), (def, reach)) {
            Some(_) => invalid(name.span(), format!("the name `{name}` is defined multiple times")),
            None => Ok(()),
        }
    }

    fn import(&self, scope: ScopeId, tree: &UseTree, mut path: Vec<Ident>, reach: Reach) {
        let (last, alias) = match tree {
            UseTree::Path(tree) => {
                path.push(tree.ident.clone());
                return self.import(scope, &tree.tree, path, reach);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(scope, tree, path.clone(), reach));
            }
            UseTree::Name(tree) => (Some(&tree.ident), None),
            UseTree::Rename(tree) => (Some(&tree.ident), Some(self.alias_name(&tree.rename, scope))),
            UseTree::Glob(_) => (None, Some("*".into())),
        };
        path.extend(last.filter(|last| *last != "self").cloned());
        if let Some(name) = alias.or_else(|| path.last().map(name_of)) {
            self.scopes.get(scope).imports.borrow_mut().entry(name).or_default().push(Import { path, reach });
        }
    }

    /// Each `_` is a name of its own, which no program can write.
    fn alias_name(&self, alias: &Ident, scope: ScopeId) -> String {
        let mut aliases = self.aliases.borrow_mut();
        let name = if alias == "_" { format!("_ {}", aliases.len()) } else { name_of(alias) };
        if !self.is_library(scope) {
            aliases.insert(name.clone());
        }
        name
    }

    fn add_function(
        &self,
        name: Ident,
        owner: Owner,
        scope: ScopeId,
        visibility: &Visibility,
        attributes: &[Attribute],
        source: Source,
    ) -> FunctionId {
        self.note_lints(attributes);
        self.functions.push(Function {
            name,
            owner,
            scope,
            source,
            public: matches!(visibility, Visibility::Public(_)),
            reach: self.reach(scope, visibility),
            intrinsic: self.is_library(scope) && marked(attributes, "intrinsic"),
            signature: Lazy::default(),
            body: Lazy::default(),
        })
    }

    fn list_associated(&self, items: &HashMap<String, FunctionId>) {
        for (name, &id) in items {
            self.associated.borrow_mut().entry(name.clone()).or_default().push(id);
        }
    }

    fn declare_trait(&self, item: syn::ItemTrait, scope: ScopeId) -> Result<()> {
        let id = self.traits.len();
        let (mut items, mut types) = (HashMap::new(), Vec::new());
        for member in item.items {
            let (name, attributes, source) = match member {
                TraitItem::Fn(f) => {
                    (f.sig.ident.clone(), f.attrs, Source::Function(Box::new(f.sig), f.default))
                }
                TraitItem::Const(c) => (
                    c.ident,
                    c.attrs,
                    Source::Constant(Box::new(c.ty), c.default.map(|(_, expr)| Box::new(expr))),
                ),
                TraitItem::Type(ty) => {
                    types.push(ty);
                    continue;
                }
                _ => continue,
            };
            items.insert(
                name_of(&name),
                self.add_function(name, Owner::Trait(id), scope, &item.vis, &attributes, source),
            );
        }
        self.list_associated(&items);
        self.traits.push(Trait {
            name: item.ident.clone(),
            items,
            types,
            impls: Default::default(),
            scope,
            syntax: item.generics,
            supertraits: item.supertraits.into_iter().collect(),
            generics: Lazy::default(),
            parents: Lazy::default(),
            type_bounds: Lazy::default(),
        });
        self.define(scope, Namespace::Type, &item.ident, &item.vis, Def::Trait(id))
    }

    fn declare_impl(&self, mut syntax: syn::ItemImpl, scope: ScopeId) -> Result<()> {
        let of = syntax.trait_.as_ref().and_then(|(_, path, _)| path.segments.last());
        if let Some(of) = of.filter(|of| of.ident == "Drop") {
            return refuse(
                of.ident.span(),
                "`Drop` is not supported in a circuit",
                "call a method explicitly",
            );
        }
        let id = self.impls.len();
        let (mut items, mut types) = (HashMap::new(), HashMap::new());
        for member in std::mem::take(&mut syntax.items) {
            let (name, visibility, attributes, source) = match member {
                ImplItem::Fn(f) => {
                    (f.sig.ident.clone(), f.vis, f.attrs, Source::Function(Box::new(f.sig), Some(f.block)))
                }
                ImplItem::Const(c) => {
                    (c.ident, c.vis, c.attrs, Source::Constant(Box::new(c.ty), Some(Box::new(c.expr))))
                }
                ImplItem::Type(ty) => {
                    types.insert(name_of(&ty.ident), (ty.ty, Lazy::default()));
                    continue;
                }
                _ => {
                    return refuse(
                        syntax.impl_token.span,
                        "this `impl` has an unsupported item",
                        "write it out",
                    );
                }
            };
            items.insert(
                name_of(&name),
                self.add_function(name, Owner::Impl(id), scope, &visibility, &attributes, source),
            );
        }
        match syntax.trait_ {
            Some(_) => self.unfiled.borrow_mut().push(id),
            None => self.list_associated(&items),
        }
        self.impls.push(Impl { items, scope, types, syntax, generics: Lazy::default() });
        Ok(())
    }
}

fn adt(
    name: &Ident,
    is_enum: bool,
    variants: Vec<Variant>,
    attrs: &[Attribute],
    syntax: syn::Generics,
    scope: ScopeId,
) -> Adt {
    let named = variants.iter().enumerate().rev().filter(|_| is_enum);
    Adt {
        name: name.clone(),
        positions: named.map(|(position, variant)| (variant.name.clone(), position)).collect(),
        is_enum,
        variants,
        derives: listed(attrs, "derive"),
        repr: listed(attrs, "repr").iter().find_map(|name| IntTy::named(name)).unwrap_or(IntTy::ISIZE),
        scope,
        syntax,
        generics: Lazy::default(),
        discriminants: Lazy::default(),
    }
}

fn variant(
    name: &Ident,
    fields: Fields,
    attributes: &[Attribute],
    discriminant: Option<syn::Expr>,
) -> Variant {
    let field_name =
        |(index, field): (usize, &syn::Field)| field.ident.as_ref().map_or(index.to_string(), name_of);
    Variant {
        name: name_of(name),
        shape: match fields {
            Fields::Unit => Shape::Unit,
            Fields::Unnamed(_) => Shape::Tuple,
            Fields::Named(_) => Shape::Named,
        },
        fields: fields.iter().enumerate().map(field_name).collect(),
        is_default: marked(attributes, "default"),
        discriminant,
        syntax: fields.into_iter().map(|field| field.ty).collect(),
        types: Lazy::default(),
    }
}

fn marked(attributes: &[Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident(name))
}

/// The last segment of each entry of `#[name(..)]`.
fn listed(attributes: &[Attribute], name: &str) -> Vec<String> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident(name));
    let entries =
        lists.flat_map(|list| list.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated));
    entries
        .flatten()
        .filter_map(|entry| entry.path().segments.last().map(|last| name_of(&last.ident)))
        .collect()
}
