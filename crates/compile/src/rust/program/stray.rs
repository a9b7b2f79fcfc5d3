//! Refuses an `impl` inside a body that is for types and traits from outside it.
//!
//! rustc applies such a block everywhere. Here a body's items are only declared if it is reached, so other code
//! could get another method.

use std::collections::HashMap;

use proc_macro2::Span;
use syn::visit::{self, Visit};
use syn::{Ident, Item, Stmt};

use crate::rust::diagnostic::{Result, refuse};

pub(super) fn check(file: &syn::File) -> Result<()> {
    let mut search = Search::default();
    search.visit_file(file);
    search.stray.map_or(Ok(()), |span| {
        let message = "an `impl` inside a body is not supported for a type from outside it";
        refuse(span, message, "move the `impl` out of the function or the constant")
    })
}

#[derive(Default)]
struct Search<'a> {
    blocks: usize,
    /// How many of the open bodies declare each name.
    local: HashMap<&'a Ident, usize>,
    has_met_local: bool,
    stray: Option<Span>,
}

impl<'a> Search<'a> {
    fn with_items(&mut self, items: impl Iterator<Item = &'a Item>, visit: impl FnOnce(&mut Self)) {
        let names = Vec::from_iter(items.filter(|_| self.blocks > 0).filter_map(|item| match item {
            Item::Struct(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Mod(item) => Some(&item.ident),
            _ => None,
        }));
        names.iter().for_each(|name| *self.local.entry(name).or_default() += 1);
        visit(self);
        names.iter().for_each(|name| *self.local.entry(name).or_default() -= 1);
    }
}

impl<'a> Visit<'a> for Search<'a> {
    fn visit_block(&mut self, block: &'a syn::Block) {
        let items =
            block.stmts.iter().filter_map(|step| if let Stmt::Item(item) = step { Some(item) } else { None });
        self.blocks += 1;
        self.with_items(items, |search| visit::visit_block(search, block));
        self.blocks -= 1;
    }

    fn visit_item_mod(&mut self, module: &'a syn::ItemMod) {
        let items = module.content.iter().flat_map(|(_, items)| items);
        self.with_items(items, |search| visit::visit_item_mod(search, module));
    }

    fn visit_item_impl(&mut self, block: &'a syn::ItemImpl) {
        self.has_met_local = false;
        self.visit_type(&block.self_ty);
        block.trait_.iter().for_each(|(_, path, _)| self.visit_path(path));
        // Every type counts as having these.
        let of = block.trait_.as_ref().and_then(|(_, path, _)| path.segments.last());
        let is_marker = of.is_some_and(|of| ["Debug", "Display", "Hash"].iter().any(|name| of.ident == name));
        if self.blocks > 0 && !self.has_met_local && !is_marker {
            self.stray.get_or_insert(block.impl_token.span);
        }
        block.items.iter().for_each(|item| self.visit_impl_item(item));
    }

    fn visit_path_segment(&mut self, segment: &'a syn::PathSegment) {
        self.has_met_local |= self.local.get(&segment.ident).is_some_and(|&count| count > 0);
        visit::visit_path_segment(self, segment);
    }
}
