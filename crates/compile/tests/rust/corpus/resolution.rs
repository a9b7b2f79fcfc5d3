//! Programs in which a name, a method or a type could be taken for another.

use std::ops::Add;
use std::{char, io};

trait Shape { fn area(&self) -> u8; }
#[derive(Clone)]
struct Square(u8);
impl Square { fn area(&self) -> u8 { self.0 } }
impl Shape for Square { fn area(&self) -> u8 { self.0 + 1 } }
trait Scale<T> { fn scale(&self, by: T) -> u8; }
impl Scale<u8> for Square { fn scale(&self, _: u8) -> u8 { 1 } }
impl Scale<i32> for Square { fn scale(&self, _: i32) -> u8 { 2 } }

fn shape(side: u8) -> impl Shape + Scale<u8> + Clone { Square(side) }
fn shapes(side: u8) -> (impl Iterator<Item = impl Shape>, Option<impl Shape>) { ([side, 2].map(Square).into_iter(), Some(shape(side))) }
fn doubled<I: IntoIterator<Item: Add + Copy>>(items: I) -> impl Iterator<Item = <I::Item as Add>::Output> { items.into_iter().map(|x| x + x) }
fn listed<T: Copy>(item: T) -> impl IntoIterator<Item = T> { [item; 2] }
fn backwards(xs: &[u8]) -> impl DoubleEndedIterator<Item = &u8> + ExactSizeIterator { xs.iter().rev() }
fn adder(term: u8) -> impl Fn(u8) -> u8 { move |x| x + term }
fn composed<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C { move |x| g(f(x)) }
fn apply(f: &dyn Fn(u8) -> u8, x: u8) -> u8 { f(x) }
impl Square { fn sides<const N: usize>(&self) -> impl Iterator<Item = u8> { [self.0; N].into_iter() } }

pub fn an_opaque_type_shows_only_its_bounds(x: u8) -> [u8; 4] {
    let (many, one) = shapes(x);
    [shape(x).clone().area(), shape(x).scale(1), many.map(|shape| shape.area()).sum(), one.unwrap().area()]
}

pub fn opaque_types_keep_their_parameters(x: u8, c: bool) -> (u8, u16, i32, usize, u8, u8, u8) {
    let mut total = 0;
    for item in listed(x).into_iter().chain(listed(3)) { total += item }
    let chosen = if c { adder(1) } else { adder(x) };
    (total, doubled(doubled([x as u16, 1])).sum(), listed(1).into_iter().sum(), backwards(&[x, 1]).rev().skip(1).len(),
     composed(adder(2), |y| y * 3)(x), apply(&chosen, x), Square(x).sides::<3>().sum())
}

mod account {
    pub trait Fee { const BASE: u8; fn fee(&self) -> u8; }
    pub struct Account(pub u8);
    impl Account { const BASE: u8 = 1; fn fee(&self) -> u8 { self.0 } }
    impl Fee for Account { const BASE: u8 = 2; fn fee(&self) -> u8 { Account::fee(self) + Account::BASE } }
}

pub fn a_private_method_hides_no_trait(x: u8) -> (u8, u8) {
    use account::{Account, Fee};
    (Account(x).fee(), Account::BASE)
}

const NEAR: u8 = 1;
const OWN: u8 = 2;
const DEEP: u8 = 3;
const LOST: u8 = 4;
mod outer {
    pub mod inner {
        pub(super) const NEAR: u8 = 10;
        const OWN: u8 = 20;
        pub(in self::super) const DEEP: u8 = 30;
        pub(crate) const WIDE: u8 = 40;
        pub mod all { pub use super::*; }
        pub mod hiding { use super::WIDE as LOST; pub use super::lost::*; }
        pub mod lost { pub const LOST: u8 = 50; }
    }
    pub(crate) fn sum() -> u8 { use inner::all::*; NEAR + DEEP }
}

pub fn a_glob_brings_only_what_may_be_seen(x: u8) -> [u8; 6] {
    use outer::inner::{all::*, hiding::*};
    [LOST, NEAR, OWN, DEEP, WIDE, x + outer::sum()]
}

fn twice(x: u8) -> u8 { x * 2 }

pub fn an_import_hides_a_variable(x: u8) -> [u8; 3] {
    let twice = |x: u8| x + 2;
    [twice(x), { use self::twice; twice(x) }, { use self::*; twice(x) }]
}

pub fn an_import_that_we_lack_hides_no_variable_or_primitive(x: u8) -> u32 {
    let io: char = x.into();
    use std::io;
    assert!(x < 200, "{} at {}", stringify!(x), line!());
    io as u32
}

pub fn an_impl_in_a_body_may_be_for_its_own_items(x: u8) -> u8 {
    struct Local(u8);;
    impl From<Local> for u8 { fn from(local: Local) -> u8 { local.0 + 1 } }
    trait Halve { fn halve(&self) -> usize; }
    impl Halve for str { fn halve(&self) -> usize { self.len() / 2 } }
    u8::from(Local(x)) + "abcd".halve() as u8
}

pub fn names_are_compared_in_normal_form(x: u8) -> u8 {
    let café = x;
    let café = x + 1;
    café
}

pub fn a_late_scalar_is_updated_right_side_first(xs: [u8; 3]) -> [u8; 4] {
    let (mut out, mut at, mut previous) = ([0u8; 4], 0, None);
    for x in xs {
        if let Some(p) = previous { out[at] += { at += 1; p }; }
        previous = Some(x);
    }
    out
}

pub fn a_cast_is_no_place(mut xs: [u8; 2], mut c: bool) -> ([u8; 2], bool) {
    (xs as [u8; 2]).reverse();
    *&mut (c as bool) ^= true;
    (xs, c)
}

pub fn the_values_of_a_message_are_typed(xs: [u8; 4], c: bool) -> u64 {
    let mut at = 0;
    if c { at += 1 }
    debug_assert!(xs[0] < 9, "{}", xs[at]);
    ((at - 1) / 2) as u64
}

pub fn the_values_of_a_message_may_panic_first(xs: [u8; 2], at: usize) -> u8 {
    assert!(at < 1, "{at} {value}",
        value = xs[at]);
    xs[at]
}

fn bump(n: &mut u8) -> bool { *n += 1; *n == 3 }

pub fn a_guard_may_change_what_is_matched(mut n: u8, mut pair: (u8, u8)) -> [u8; 2] {
    [match n { _ if bump(&mut n) => 0, v => v }, match pair { (1, _) if bump(&mut pair.1) => 0, (_, v) => v }]
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
#[repr(u128)]
enum Vast { High = 1 << 127, Low = 1 }

pub fn discriminants_compare_in_their_own_type(c: bool) -> bool { (if c { Vast::High } else { Vast::Low }) < Vast::High }

trait Wide { type Item; fn width(&self) -> usize; }
impl<T: Iterator<Item = u8>> Wide for T { type Item = u32; fn width(&self) -> usize { size_of::<Self::Item>() } }
trait Weigh<R = u8> { fn weigh(by: R) -> u8; }
impl Weigh for Square { fn weigh(_: u8) -> u8 { 8 } }
impl Weigh<std::primitive::i32> for Square { fn weigh(_: i32) -> u8 { 32 } }

pub fn a_trait_keeps_its_own_types_and_defaults(x: u8) -> (usize, u8, u8) {
    ((0..x).width(), <Square as Weigh>::weigh(1), Square::weigh(1))
}

#[derive(Clone, Copy)]
struct Card(u8);
impl Card { fn score(&self) -> u8 { self.0 } }
mod rules {
    pub trait Score { fn score(self) -> u8; }
    impl Score for super::Card { fn score(self) -> u8 { 77 } }
    pub mod unnamed { pub use super::Score as _; pub use std::ops::Neg as _; }
    pub mod renamed { pub use super::Score as Points; }
}

pub fn a_trait_is_in_scope_under_any_name(x: u8) -> [u8; 3] {
    [Card(x).score(), { use rules::unnamed::*; Card(x).score() }, { use rules::renamed::Points; Card(x).score() }]
}
