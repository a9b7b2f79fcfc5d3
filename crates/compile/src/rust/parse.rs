//! Source text to syntax, without what `cfg` leaves out of a release build.

use proc_macro2::{Span, TokenStream};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Expr, ImplItem, Item, Meta, Stmt, Token, TraitItem};

use super::diagnostic::{Refusal, Result, refusal, refuse};
use super::{limits, nesting};

pub(super) fn file(source: &str) -> Result<syn::File> {
    if source.len() > limits::SOURCE_BYTES {
        let message = format!("the file is larger than the limit of {} bytes", limits::SOURCE_BYTES);
        return refuse(Span::call_site(), message, "pass large tables as inputs");
    }
    let has_shebang = source.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    let code = if has_shebang { source.trim_start_matches(|character| character != '\n') } else { source };
    let tokens = code.parse::<TokenStream>().map_err(|error| {
        let help = "look for an unmatched bracket, an unclosed quote or comment, or a stray character";
        refusal(error.span(), "this is not valid Rust", help)
    })?;
    nesting::check(tokens.clone())?;
    let mut file = syn::parse2(tokens).map_err(|error| {
        // An error at the end of the input has no place of its own.
        let last = code.parse::<TokenStream>().ok().and_then(|tokens| tokens.into_iter().last());
        match last {
            Some(last) if error.span().byte_range().is_empty() => syn::Error::new(last.span(), error),
            _ => error,
        }
    })?;
    configure(|visitor| visitor.visit_file_mut(&mut file))?;
    Ok(file)
}

/// Applies `cfg` to the arguments of a macro, which [`file()`] saw only as tokens.
pub(super) fn configured(mut expr: Expr) -> Result<Expr> {
    configure(|visitor| visitor.visit_expr_mut(&mut expr))?;
    Ok(expr)
}

/// Whether a `cfg` predicate holds in a release build without features.
pub(super) fn holds(predicate: &Meta) -> Result<bool> {
    let name = predicate.path().get_ident().map(ToString::to_string).unwrap_or_default();
    match (name.as_str(), predicate) {
        ("test" | "debug_assertions" | "doc" | "doctest" | "feature" | "miri" | "clippy", _) => Ok(false),
        ("not" | "all" | "any", Meta::List(list)) => {
            let parts = list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
            let values = parts.iter().map(holds).collect::<Result<Vec<_>>>()?;
            Ok(if name == "any" { values.contains(&true) } else { values.contains(&false) ^ (name == "all") })
        }
        _ => refuse(predicate.span(), "this `cfg` has no meaning in a circuit", "remove the condition"),
    }
}

fn configure(visit: impl FnOnce(&mut Configure)) -> Result<()> {
    let mut visitor = Configure { error: None };
    visit(&mut visitor);
    visitor.error.map_or(Ok(()), Err)
}

struct Configure {
    error: Option<Box<Refusal>>,
}

impl Configure {
    /// Consumes the `cfg` and `cfg_attr` attributes, and tells whether their owner stays.
    fn keeps(&mut self, attributes: Option<&mut Vec<Attribute>>) -> bool {
        attributes.map_or(Ok(true), apply).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            false
        })
    }

    fn retain<T>(&mut self, list: &mut Punctuated<T, Token![,]>, of: fn(&mut T) -> &mut Vec<Attribute>) {
        let kept = |mut part: T| self.keeps(Some(of(&mut part))).then_some(part);
        *list = std::mem::take(list).into_iter().filter_map(kept).collect();
    }
}

fn apply(attributes: &mut Vec<Attribute>) -> Result<bool> {
    let (mut pending, mut kept) = (std::mem::take(attributes), true);
    while let Some(attribute) = pending.pop() {
        if attribute.path().is_ident("cfg") {
            kept &= holds(&attribute.parse_args()?)?;
        } else if attribute.path().is_ident("cfg_attr") {
            let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
            let mut parts = attribute.parse_args_with(parser)?.into_iter();
            if parts.next().as_ref().map_or(Ok(false), holds)? {
                pending.extend(parts.map(|meta| Attribute { meta, ..attribute.clone() }));
            }
        } else {
            kept &= !attribute.path().is_ident("test");
            attributes.push(attribute);
        }
    }
    Ok(kept)
}

macro_rules! attributes {
    ($node:expr, $kind:ident: $($variant:ident)*) => {
        match $node {
            $($kind::$variant(node) => Some(&mut node.attrs),)*
            _ => None,
        }
    };
}

fn item_attributes(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    attributes!(item, Item: Const Enum ExternCrate Fn ForeignMod Impl Macro Mod Static Struct Trait Type Union Use)
}

impl VisitMut for Configure {
    fn visit_file_mut(&mut self, file: &mut syn::File) {
        let kept = self.keeps(Some(&mut file.attrs));
        file.items.retain_mut(|item| kept && self.keeps(item_attributes(item)));
        visit_mut::visit_file_mut(self, file);
    }

    fn visit_item_mod_mut(&mut self, module: &mut syn::ItemMod) {
        if let Some((_, items)) = &mut module.content {
            items.retain_mut(|item| self.keeps(item_attributes(item)));
        }
        visit_mut::visit_item_mod_mut(self, module);
    }

    fn visit_item_impl_mut(&mut self, block: &mut syn::ItemImpl) {
        block.items.retain_mut(|item| self.keeps(attributes!(item, ImplItem: Const Fn Type)));
        visit_mut::visit_item_impl_mut(self, block);
    }

    fn visit_item_trait_mut(&mut self, block: &mut syn::ItemTrait) {
        block.items.retain_mut(|item| self.keeps(attributes!(item, TraitItem: Const Fn Type)));
        visit_mut::visit_item_trait_mut(self, block);
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        self.retain(&mut item.variants, |variant| &mut variant.attrs);
        visit_mut::visit_item_enum_mut(self, item);
    }

    fn visit_fields_named_mut(&mut self, fields: &mut syn::FieldsNamed) {
        self.retain(&mut fields.named, |field| &mut field.attrs);
        visit_mut::visit_fields_named_mut(self, fields);
    }

    fn visit_expr_match_mut(&mut self, expr: &mut syn::ExprMatch) {
        expr.arms.retain_mut(|arm| self.keeps(Some(&mut arm.attrs)));
        visit_mut::visit_expr_match_mut(self, expr);
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain_mut(|statement| {
            self.keeps(match statement {
                Stmt::Local(local) => Some(&mut local.attrs),
                Stmt::Item(item) => item_attributes(item),
                Stmt::Macro(call) => Some(&mut call.attrs),
                Stmt::Expr(expr, _) => {
                    attributes!(expr, Expr: Block Call ForLoop If Loop Macro Match MethodCall Return While)
                }
            })
        });
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if attribute.path().is_ident("cfg") {
            let help = "put it on a whole item or statement";
            self.error.get_or_insert(refusal(
                attribute.span(),
                "`cfg` is not supported in this position",
                help,
            ));
        }
    }
}
