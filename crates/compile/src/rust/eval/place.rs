//! Places: what can be read, assigned and borrowed.

use std::ops::Range;
use std::rc::Rc;

use glovebox_circuit::Bit;

use super::select::Selector;
use super::{Flow, Int, Machine, Stop, Value};
use crate::rust::diagnostic::Result;
use crate::rust::ir::Operator;

#[derive(Clone)]
pub(in crate::rust) struct Place {
    root: Root,
    path: Vec<Step>,
    /// The part of the sequence that a slice covers.
    window: Option<Range<usize>>,
}

#[derive(Clone)]
enum Root {
    Slot(usize),
    /// A temporary, or the target of a shared reference.
    Value(Value),
    /// The target of one `&mut` or of another.
    Either(Rc<(Bit, Place, Place)>),
}

#[derive(Clone)]
pub(super) enum Step {
    Part(usize),
    /// The fields of this variant.
    Variant(usize),
    Secret(Rc<Selector>),
}

/// Gives the new value of a place from its old one.
type Change<'c, 'p> = &'c dyn Fn(&mut Machine<'p>, &Value) -> Result<Value>;

impl Place {
    pub(super) fn slot(slot: usize) -> Self {
        Self { root: Root::Slot(slot), path: Vec::new(), window: None }
    }

    pub(super) fn of(value: Value) -> Self {
        Self { root: Root::Value(value), path: Vec::new(), window: None }
    }

    pub(super) fn is_temporary(&self) -> bool {
        matches!(self.root, Root::Value(_))
    }

    /// The slot that holds the place, if it is one for all rows.
    pub(super) fn slot_index(&self) -> Option<usize> {
        if let Root::Slot(slot) = self.root { Some(slot) } else { None }
    }

    /// For a place behind one `&mut` or another: whether it is the first, and the two places.
    pub(super) fn sides(&self) -> Option<(Bit, [Self; 2])> {
        let Root::Either(either) = &self.root else { return None };
        Some((either.0, [either.1.joined(self), either.2.joined(self)]))
    }

    fn start(&self) -> usize {
        self.window.as_ref().map_or(0, |window| window.start)
    }

    pub(super) fn then(mut self, step: Step) -> Self {
        self.window = None;
        if let (Root::Value(value), []) = (&self.root, &self.path[..])
            && let Some(part) = child(value, &step)
        {
            return Self::of(part.clone());
        }
        self.path.push(step);
        self
    }

    pub(super) fn part(self, index: usize) -> Self {
        self.enter(Step::Part(index))
    }

    /// Takes a step whose positions count from the start of the window.
    pub(super) fn enter(self, step: Step) -> Self {
        let step = match (step, self.start()) {
            (Step::Part(index), start) => Step::Part(start + index),
            (Step::Secret(selector), start @ 1..) => Step::Secret(Rc::new(selector.shifted(start))),
            (step, _) => step,
        };
        self.then(step)
    }

    pub(super) fn slice(self, range: Range<usize>) -> Self {
        Self { window: Some(self.start() + range.start..self.start() + range.end), ..self }
    }

    /// This place, continued along the path and the window of `rest`.
    fn joined(&self, rest: &Self) -> Self {
        let mut steps = rest.path.iter().cloned();
        let mut place = match steps.next() {
            Some(step) => self.clone().enter(step),
            None => self.clone(),
        };
        place.path.extend(steps);
        rest.window.clone().map_or(place.clone(), |window| place.slice(window))
    }
}

fn child<'v>(value: &'v Value, step: &Step) -> Option<&'v Value> {
    match (value, step) {
        (Value::Sequence(parts), Step::Part(index)) => parts.get(*index),
        (Value::Function(closure), Step::Part(index)) => closure.captured.get(*index),
        (Value::Enum(value), Step::Variant(variant)) => value.fields(*variant),
        _ => None,
    }
}

fn child_mut<'v>(value: &'v mut Value, step: &Step) -> Option<&'v mut Value> {
    match (value, step) {
        (Value::Sequence(parts), Step::Part(index)) => parts.get_mut(*index),
        (Value::Function(closure), Step::Part(index)) => Rc::make_mut(closure).captured.get_mut(*index),
        (Value::Enum(value), Step::Variant(variant)) => {
            let mut cases = Rc::make_mut(&mut Rc::make_mut(value).cases).iter_mut();
            cases.find(|case| case.0 == *variant).map(|case| &mut case.1)
        }
        _ => None,
    }
}

/// Every value that a path can lead to.
fn targets<'v>(value: &'v Value, path: &[Step]) -> Vec<&'v Value> {
    path.iter().fold(vec![value], |values, step| match step {
        Step::Secret(selector) => {
            let elements = |value| {
                selector.positions.iter().filter_map(move |&position| child(value, &Step::Part(position)))
            };
            values.into_iter().flat_map(elements).collect()
        }
        _ => values.into_iter().filter_map(|value| child(value, step)).collect(),
    })
}

impl<'p> Machine<'p> {
    pub(super) fn target_of(&self, reference: &Value) -> Result<Place> {
        match reference {
            Value::Reference(place) => Ok(Place::clone(place)),
            Value::Either(either) => {
                let _level = self.program.descend(self.span)?;
                self.spend(16)?;
                let root =
                    Root::Either(Rc::new((either.0, self.target_of(&either.1)?, self.target_of(&either.2)?)));
                Ok(Place { root, path: Vec::new(), window: None })
            }
            _ => Err(self.unusable(reference)),
        }
    }

    pub(super) fn step_to_element(&mut self, base: &Place, index: &Int) -> Flow<Step> {
        let (length, index) = (self.length(base)?, index.settled(self.builder));
        let outside = self.compare(Operator::Ge, &index, &Int::usize(length));
        self.trap_with(outside, || format!("index out of bounds: the length is {length}"))?;
        if let Some(index) = index.as_known() {
            return Ok(Step::Part(index as usize));
        }
        self.spend(length)?;
        let selector = Selector::new(&index, length, self.builder);
        if selector.positions.is_empty() {
            // Every row that comes here has just met the trap.
            return Err(Stop::Left);
        }
        Ok(Step::Secret(Rc::new(selector)))
    }

    /// `ends` holds the start, the end, and whether there is an end.
    pub(super) fn subslice(&mut self, base: Place, ends: &Value) -> Flow<Place> {
        let (length, ends) = (self.length(&base)?, self.parts(ends)?);
        let [start, end] =
            [self.int(&ends[0])?, self.int(&ends[1])?].map(|end| end.settled(self.builder).as_known());
        let end = if self.bit(&ends[2])? == Bit::TRUE { end } else { Some(length as u128) };
        let Some((start, end)) = start.zip(end) else {
            let help = "use `iter().skip(start).take(count)`, or index the elements one by one";
            return Ok(self.refuse("the ends of this slice depend on a secret", help)?);
        };
        let outside = start > end || end > length as u128;
        self.trap_with(outside.into(), || {
            format!("range {start}..{end} out of range for slice of length {length}")
        })?;
        Ok(base.slice(start as usize..end as usize))
    }

    fn root<'v>(&'v self, place: &'v Place) -> &'v Value {
        match &place.root {
            Root::Slot(slot) => self.store.get(*slot).unwrap_or(&Value::Unset),
            Root::Value(value) => value,
            Root::Either(_) => &Value::Unset,
        }
    }

    pub(super) fn length(&self, place: &Place) -> Result<usize> {
        match (&place.window, &place.root) {
            (Some(window), _) => Ok(window.len()),
            (_, Root::Either(either)) => {
                self.spend(16)?;
                let length = self.length(&either.1.joined(place))?;
                if length != self.length(&either.2.joined(place))? {
                    return Err(self.secret_length());
                }
                Ok(length)
            }
            _ => {
                let mut all = targets(self.root(place), &place.path)
                    .into_iter()
                    .filter(|it| !matches!(it, Value::Unset));
                let length = self.parts(all.next().unwrap_or(&Value::Unset))?.len();
                let is_alike = |other| self.parts(other).is_ok_and(|parts| parts.len() == length);
                if all.all(is_alike) { Ok(length) } else { Err(self.secret_length()) }
            }
        }
    }

    pub(super) fn read(&mut self, place: &Place) -> Result<Value> {
        if let Root::Either(either) = &place.root {
            self.spend(16)?;
            let (a, b) = (self.read(&either.1.joined(place))?, self.read(&either.2.joined(place))?);
            return self.merge(either.0, &a, &b);
        }
        let root = self.root(place).clone();
        self.read_along(&root, &place.path, place.window.as_ref())
    }

    /// The rest of the path is followed in every element first, so only the wanted part is selected.
    fn read_along(&mut self, value: &Value, path: &[Step], window: Option<&Range<usize>>) -> Result<Value> {
        match (path, window) {
            ([], Some(window)) if !matches!(value, Value::Unset) => {
                Ok(self.parts(value)?.slice(window.clone()))
            }
            ([], _) => Ok(value.clone()),
            ([Step::Secret(selector), rest @ ..], _) => {
                let elements = selector.positions.iter().map(|&position| child(value, &Step::Part(position)));
                let values =
                    elements.map(|element| self.read_along(element.unwrap_or(&Value::Unset), rest, window));
                let values = values.collect::<Result<Vec<_>>>()?;
                self.select(selector, &values)
            }
            ([step, rest @ ..], _) => {
                self.read_along(child(value, step).unwrap_or(&Value::Unset), rest, window)
            }
        }
    }

    pub(super) fn write(&mut self, place: &Place, value: Value) -> Result<()> {
        if let (Root::Slot(slot), [], None) = (&place.root, &place.path[..], &place.window)
            && let Some(held) = self.store.get_mut(*slot)
        {
            *held = value;
            return Ok(());
        }
        self.change(place, Bit::TRUE, &|_, _| Ok(value.clone()))
    }

    /// Changes every value that the place can be, each where it is the one and `guard` holds.
    pub(super) fn change(&mut self, place: &Place, guard: Bit, change: Change<'_, 'p>) -> Result<()> {
        match &place.root {
            Root::Slot(slot) if *slot < self.store.len() => {
                let mut value = std::mem::take(&mut self.store[*slot]);
                self.change_along(&mut value, &place.path, place.window.as_ref(), guard, change)?;
                self.store[*slot] = value;
                Ok(())
            }
            Root::Either(either) => {
                [(either.0, &either.1), (!either.0, &either.2)].into_iter().try_for_each(|(taken, side)| {
                    self.spend(16)?;
                    let guard = self.builder.and(guard, taken);
                    self.change(&side.joined(place), guard, change)
                })
            }
            Root::Value(Value::Empty) => Ok(()),
            _ => self.refuse("this changes a temporary value", "put the value in a `let mut` first"),
        }
    }

    fn change_along(
        &mut self,
        value: &mut Value,
        path: &[Step],
        window: Option<&Range<usize>>,
        guard: Bit,
        change: Change<'_, 'p>,
    ) -> Result<()> {
        if let Value::Sequence(parts) = value
            && !path.is_empty()
        {
            self.spend(parts.cost_of_change())?;
        }
        match (path, window) {
            ([], None) => {
                let new = change(self, value)?;
                *value = if guard == Bit::TRUE { new } else { self.merge(guard, &new, value)? };
            }
            ([], Some(window)) => {
                self.spend(2 * window.len())?;
                let mut part = self.read_along(value, &[], Some(window))?;
                self.change_along(&mut part, &[], None, guard, change)?;
                for (position, new) in window.clone().zip(self.parts(&part)?.iter()) {
                    child_mut(value, &Step::Part(position)).into_iter().for_each(|held| *held = new.clone());
                }
            }
            ([Step::Secret(selector), rest @ ..], _) => {
                self.spend(selector.positions.len())?;
                for (&position, &line) in selector.positions.iter().zip(selector.lines(self.builder)) {
                    if let Some(element) = child_mut(value, &Step::Part(position)) {
                        let guard = self.builder.and(guard, line);
                        self.change_along(element, rest, window, guard, change)?;
                    }
                }
            }
            ([step, rest @ ..], _) => {
                if let Some(part) = child_mut(value, step) {
                    self.change_along(part, rest, window, guard, change)?;
                }
            }
        }
        Ok(())
    }
}
