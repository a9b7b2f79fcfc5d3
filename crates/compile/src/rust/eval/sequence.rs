//! The parts of a tuple, a struct, an array or a slice, as a tree that copies share.
//!
//! Each branch on a secret copies the variables, and merges the copies afterwards. In a tree, writing one
//! element and merging it back take time in the logarithm of the length, and taking a slice takes none.

use std::ops::Range;
use std::rc::Rc;

use glovebox_circuit::Bit;

use super::{Machine, Value};
use crate::rust::diagnostic::Result;

const FAN_OUT_BITS: u32 = 5;
const FAN_OUT: usize = 1 << FAN_OUT_BITS;

#[derive(Clone)]
pub(in crate::rust) struct Sequence {
    root: Option<Rc<Node>>,
    /// The elements under the root that belong to it.
    window: Range<usize>,
}

/// Its shape follows from its length.
#[derive(Clone)]
enum Node {
    Leaf(Vec<Value>),
    /// Every child but the last has 2^`shift` elements.
    Branch {
        shift: u32,
        children: Vec<Rc<Node>>,
    },
}

impl Sequence {
    pub(super) const EMPTY: &Self = &Self { root: None, window: 0..0 };

    pub(super) fn new(parts: Vec<Value>) -> Self {
        let window = 0..parts.len();
        if parts.len() <= FAN_OUT {
            return Self { root: Some(Rc::new(Node::Leaf(parts))), window };
        }
        let mut level = Vec::from_iter(parts.chunks(FAN_OUT).map(|leaf| Rc::new(Node::Leaf(leaf.to_vec()))));
        let mut shift = 0;
        while level.len() > 1 {
            shift += FAN_OUT_BITS;
            let branch = |children: &[Rc<Node>]| Rc::new(Node::Branch { shift, children: children.to_vec() });
            level = level.chunks(FAN_OUT).map(branch).collect();
        }
        Self { root: level.pop(), window }
    }

    pub(in crate::rust) fn len(&self) -> usize {
        self.window.len()
    }

    pub(super) fn get(&self, index: usize) -> Option<&Value> {
        let (at, mut node) = (self.window.clone().nth(index)?, self.root.as_ref()?);
        loop {
            match &**node {
                Node::Leaf(values) => return values.get(at % FAN_OUT),
                Node::Branch { shift, children } => node = children.get((at >> shift) % FAN_OUT)?,
            }
        }
    }

    /// Copies whatever is shared on the way to the element.
    pub(super) fn get_mut(&mut self, index: usize) -> Option<&mut Value> {
        let (at, mut node) = (self.window.clone().nth(index)?, self.root.as_mut()?);
        loop {
            match Rc::make_mut(node) {
                Node::Leaf(values) => return values.get_mut(at % FAN_OUT),
                Node::Branch { shift, children } => node = children.get_mut((at >> *shift) % FAN_OUT)?,
            }
        }
    }

    /// About the number of steps that `get_mut` takes for its copies.
    pub(super) fn cost_of_change(&self) -> usize {
        match &self.root {
            Some(root) if Rc::strong_count(root) > 1 => self.len().min(2 * FAN_OUT),
            _ => 0,
        }
    }

    pub(in crate::rust) fn iter(&self) -> impl Iterator<Item = &Value> + Clone {
        (0..self.len()).filter_map(|index| self.get(index))
    }

    /// A range that is out of bounds gives nothing.
    pub(super) fn slice(&self, range: Range<usize>) -> Value {
        if range.is_empty() || range.end > self.len() {
            return Value::Empty;
        }
        let window = self.window.start + range.start..self.window.start + range.end;
        Value::Sequence(Self { root: self.root.clone(), window })
    }

    /// Whether the two are surely equal, at a glance.
    pub(super) fn is(&self, other: &Self) -> bool {
        self.window == other.window
            && self.root.as_ref().map(Rc::as_ptr) == other.root.as_ref().map(Rc::as_ptr)
    }

    /// The root, unless this is a slice of it.
    fn whole(&self) -> Option<&Rc<Node>> {
        self.root.as_ref().filter(|root| self.window == (0..root.len()))
    }
}

impl std::ops::Index<usize> for Sequence {
    type Output = Value;

    fn index(&self, index: usize) -> &Value {
        self.get(index).expect("the type has this part")
    }
}

impl Node {
    fn len(&self) -> usize {
        match self {
            Self::Leaf(values) => values.len(),
            Self::Branch { shift, children } => {
                children.split_last().map_or(0, |(last, full)| (full.len() << shift) + last.len())
            }
        }
    }
}

impl Machine<'_> {
    /// Merges two sequences of one length, and skips what they share.
    pub(super) fn merge_sequences(&mut self, condition: Bit, a: &Sequence, b: &Sequence) -> Result<Value> {
        if let Some((first, second)) = a.whole().zip(b.whole()) {
            let root = Some(self.merge_nodes(condition, first, second)?);
            return Ok(Value::Sequence(Sequence { root, window: a.window.clone() }));
        }
        let [a, b] = [a, b].map(|parts| Vec::from_iter(parts.iter().cloned()));
        self.spend(a.len())?;
        Ok(Value::sequence(self.merge_all(condition, &a, &b)?))
    }

    fn merge_nodes(&mut self, condition: Bit, a: &Rc<Node>, b: &Rc<Node>) -> Result<Rc<Node>> {
        Ok(Rc::new(match (&**a, &**b) {
            _ if Rc::ptr_eq(a, b) => return Ok(a.clone()),
            (Node::Leaf(a), Node::Leaf(b)) => Node::Leaf(self.merge_all(condition, a, b)?),
            (Node::Branch { shift, children }, Node::Branch { children: others, .. }) => {
                self.spend(children.len() / 2)?;
                let merged = children.iter().zip(others).map(|(a, b)| self.merge_nodes(condition, a, b));
                Node::Branch { shift: *shift, children: merged.collect::<Result<_>>()? }
            }
            _ => unreachable!("trees of one length have one shape"),
        }))
    }
}
