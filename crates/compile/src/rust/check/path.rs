//! Paths in expressions and patterns: constants, functions, constructors and associated items.

use std::rc::Rc;

use proc_macro2::Span;
use syn::{Path, PathSegment, QSelf};

use super::call::Callee;
use super::{Checker, Typed};
use crate::rust::diagnostic::{Result, invalid};
use crate::rust::ir::{Kind, Pattern, Routine, Tag};
use crate::rust::program::{AdtId, Def, Namespace, Shape, in_expression, name_of};
use crate::rust::ty::{Head, Ty};

/// What a path names in the namespace of values.
pub(super) enum Named {
    Value(Typed),
    Function(Callee),
    Record(Record),
}

/// A struct, or a variant of an enum.
pub(super) struct Record {
    pub(super) ty: Ty,
    pub(super) tag: Option<Tag>,
    pub(super) shape: Shape,
    pub(super) names: Vec<String>,
    pub(super) types: Vec<Ty>,
}

impl Record {
    pub(super) fn position(&self, field: &str, span: Span) -> Result<usize> {
        let position = self.names.iter().position(|name| name == field);
        position.map_or_else(|| invalid(span, format!("there is no field `{field}`")), Ok)
    }
}

impl Checker<'_, '_> {
    pub(super) fn path_value(&mut self, qself: Option<&QSelf>, path: &Path, span: Span) -> Result<Typed> {
        let named = self.named(qself, path, span)?;
        self.as_value(named, span)
    }

    pub(super) fn as_value(&mut self, named: Named, span: Span) -> Result<Typed> {
        Ok(match named {
            Named::Value(value) => value,
            Named::Function(callee) => {
                Kind::Function(callee.id).at(span).typed(Ty::function(callee.inputs, callee.output))
            }
            Named::Record(record) => {
                let locals = record.types.len();
                let fields = (0..locals).map(|local| (local, Kind::Local(local).at(span))).collect();
                let body = Kind::Record { variant: record.tag, fields, base: None }.at(span);
                match record.shape {
                    Shape::Unit => body.typed(record.ty),
                    Shape::Named => return invalid(span, "this needs its fields, in braces"),
                    Shape::Tuple => {
                        let params = (0..locals).map(Pattern::bind).collect();
                        let routine =
                            Routine { params, body, locals, exit: self.new_label(), captures: Vec::new() };
                        Kind::Closure(Rc::new(routine)).at(span).typed(Ty::function(record.types, record.ty))
                    }
                }
            }
        })
    }

    pub(super) fn named(&mut self, qself: Option<&QSelf>, path: &Path, span: Span) -> Result<Named> {
        let (length, first) = (path.segments.len(), name_of(&path.segments[0].ident));
        let last = &path.segments[length - 1];
        let param = self.generics.position(&first);
        if let Some(qself) = qself {
            if qself.position + 1 == length {
                let subject = self.lowerer().ty(&qself.ty)?;
                let bound = self.lowerer().qualified_trait(&subject, qself, path)?;
                return match bound {
                    Some(bound) => self.trait_item(bound.of, bound.args, last, span),
                    None => {
                        let subject = self.infer.normalize(&subject, span);
                        self.associated(&subject, last, span)
                    }
                };
            }
        } else if length == 1 {
            if let Some(variable) = self.variable(&first, span) {
                return Ok(Named::Value(variable));
            } else if let Some(index) = param
                && let Some(ty) = self.generics.params[index].constant.clone()
            {
                let value = self.type_ref(&Head::Param(index).into(), span);
                return Ok(Named::Value(
                    Kind::ConstArgument(value, self.type_ref(&ty, span)).at(span).typed(ty),
                ));
            } else if first == "Self" {
                return self.record_path(None, path, span).map(Named::Record);
            }
        }
        if qself.is_none() && param.is_none() && first != "Self" {
            match self.program.resolve(self.scope, path, Namespace::Value) {
                Some((Def::Function(id), used)) if used == length => {
                    let callee = self.instantiate(id, Vec::new(), Some(last), span)?;
                    return Ok(self.function_or_constant(callee, span));
                }
                Some((def @ (Def::Adt(_) | Def::Variant(..)), used)) if used == length => {
                    return self.record_of(&def, path, span).map(Named::Record);
                }
                Some((Def::Trait(of), used)) if used + 1 == length => {
                    let subject = self.infer.fresh();
                    let bounds = self.lowerer().bound(&subject, &in_expression(path, used))?;
                    return self.trait_item(of, bounds[0].args.clone(), last, span);
                }
                Some((_, used)) if used < length => {}
                _ => return Err(self.program.not_found(path, span)),
            }
        }
        if length == 1 {
            return Err(self.program.not_found(path, span));
        }
        let subject = self.lower(span, |lowerer| lowerer.path(qself, &in_expression(path, length - 1)))?;
        self.associated(&subject, last, span)
    }

    fn function_or_constant(&self, callee: Callee, span: Span) -> Named {
        if self.program.functions.get(self.callees[callee.id].0).is_constant() {
            Named::Value(Kind::Constant(callee.id).at(span).typed(callee.output))
        } else {
            Named::Function(callee)
        }
    }

    fn trait_item(&mut self, of: usize, args: Vec<Ty>, segment: &PathSegment, span: Span) -> Result<Named> {
        let Some(&id) = self.program.traits.get(of).items.get(&name_of(&segment.ident)) else {
            return invalid(span, format!("the trait has no item `{}`", segment.ident));
        };
        let callee = self.instantiate(id, args, Some(segment), span)?;
        Ok(self.function_or_constant(callee, span))
    }

    /// `subject::segment`.
    fn associated(&mut self, subject: &Ty, segment: &PathSegment, span: Span) -> Result<Named> {
        let (subject, name) = (self.current(subject)?, name_of(&segment.ident));
        if let Head::Adt(id) = subject.head()
            && let Some(variant) = self.program.adts.get(id).variant_named(&name)
        {
            return self.record_in(subject, id, variant, span).map(Named::Record);
        }
        let id = self.find_associated(&subject, &name, span)?;
        let generics = self.program.owner_generics(self.program.functions.get(id).owner)?;
        let args = self.infer.fresh_list(generics.params.len());
        if let Some(owner) = &generics.self_ty {
            self.demand(&subject, &owner.substitute(&args), span)?;
        }
        let callee = self.instantiate(id, args, Some(segment), span)?;
        Ok(self.function_or_constant(callee, span))
    }

    /// The struct or the variant before a pair of braces.
    pub(super) fn record_path(&mut self, qself: Option<&QSelf>, path: &Path, span: Span) -> Result<Record> {
        let length = path.segments.len();
        let resolved =
            self.program.resolve(self.scope, path, Namespace::Type).filter(|(_, used)| *used == length);
        if let Some((def @ Def::Variant(..), _)) = &resolved {
            return self.record_of(def, path, span);
        }
        if resolved.is_none() && length > 1 {
            let subject =
                self.lower(span, |lowerer| lowerer.path(qself, &in_expression(path, length - 1)))?;
            if let Head::Adt(id) = subject.head()
                && let Some(variant) =
                    self.program.adts.get(id).variant_named(&name_of(&path.segments[length - 1].ident))
            {
                return self.record_in(subject, id, variant, span);
            }
        }
        let ty = self.lower(span, |lowerer| lowerer.path(qself, &in_expression(path, length)))?;
        let ty = self.current(&ty)?;
        match ty.head() {
            Head::Adt(id) if !self.program.adts.get(id).is_enum => self.record_in(ty, id, 0, span),
            _ => invalid(span, format!("expected a struct or a variant, found `{}`", self.infer.show(&ty))),
        }
    }

    fn record_of(&mut self, def: &Def, path: &Path, span: Span) -> Result<Record> {
        let (id, variant) = match *def {
            Def::Variant(id, variant) => (id, variant),
            Def::Adt(id) => (id, 0),
            _ => return invalid(span, "expected a struct or a variant"),
        };
        // The arguments may stand after the enum or after the variant.
        let length =
            path.segments.iter().rposition(|segment| !segment.arguments.is_none()).map_or(1, |last| last + 1);
        let segment = &in_expression(path, length).segments[length - 1];
        let ty = self.lower(span, |lowerer| lowerer.named(&Def::Adt(id), segment))?;
        self.record_in(ty, id, variant, span)
    }

    pub(super) fn record_in(&mut self, ty: Ty, id: AdtId, index: usize, span: Span) -> Result<Record> {
        let adt = self.program.adts.get(id);
        let types = self.program.field_types(id, index, ty.args())?;
        for bound in &self.program.adt_generics(id)?.bounds {
            self.infer.require(&bound.substitute(ty.args()), span);
        }
        Ok(Record {
            ty,
            tag: adt.is_enum.then_some(Tag { index, variants: adt.variants.len() }),
            shape: adt.variants[index].shape,
            names: adt.variants[index].fields.clone(),
            types: types.iter().map(|ty| self.infer.normalize(ty, span)).collect(),
        })
    }
}
