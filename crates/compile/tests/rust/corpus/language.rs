//! Types, inference, traits and patterns.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

pub fn square_or_inc(x: i32, b: i32) -> i32 { if b == 0 { x * x } else { x + 1 } }

pub fn literals_fall_back_to_i32(x: u8) -> (u64, u64, u64, i64, u64, u64) {
    let shift = x % 40;
    let one = 1;
    ((1 << shift) as u64, (one << shift) as u64, !0 as u64, i64::from(1 << shift), (if x > 3 { 1 << 31 } else { 0 }) as u64, { !0 } as u64)
}

pub fn literals_take_their_type_from_later_use(x: u8) -> (u8, u32, bool, i16) {
    let mut total = 200;
    let step = 100;
    total += step;
    let before = total as u32;
    total += x;
    let mut table = [100; 3];
    table[1] *= 400;
    let negative = table[1] < 0;
    (total, before, negative, table[usize::from(x % 3)])
}

pub fn a_closure_parameter_is_inferred_by_its_call(x: u8) -> u32 {
    let double = |value| value * 2;
    let wrapped: u8 = double(x);
    wrapped.into()
}

pub fn shadowing(x: u16) -> i8 {
    let x = x as u32 * 3;
    let y = {
        let x = x >> 2;
        x + 1
    };
    let x = (x ^ y) as i8;
    {
        fn y() -> i8 { 5 }
        x - y()
    }
}

const LIMIT: usize = 2 * WIDTH + 1;
const WIDTH: usize = 3;
static PRIMES: [u8; LIMIT] = [2, 3, 5, 7, 11, 13, 17];
const SQUARES: [u16; 100] = {
    let (mut table, mut index) = ([0; 100], 0);
    while index < table.len() {
        table[index] = square(index as u16);
        index += 1;
    }
    table
};
const GRID: &[[i8; 3]] = &[[1, -2, 3], [-4, 5, -6]];

const fn square(x: u16) -> u16 { x * x }

pub fn constant_tables(i: u8, j: usize) -> (u8, u16, i8, u8) {
    (PRIMES[i as usize % LIMIT], SQUARES[i as usize / 3], GRID[j & 1][j / 2 % 3], b"0123456789abcdef"[j >> 60])
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Point { x: i8, y: i8 }

impl Point {
    const ORIGIN: Self = Self { x: 0, y: 0 };
    fn new(x: i8, y: i8) -> Self { Self { x, y } }
    fn norm(&self) -> u8 { self.x.unsigned_abs() + self.y.unsigned_abs() }
    fn shift(&mut self, by: i8) -> &mut Self {
        self.x += by;
        self
    }
}

impl Add for Point {
    type Output = Point;
    fn add(self, other: Point) -> Point { Point::new(self.x + other.x, self.y + other.y) }
}
impl AddAssign<i8> for Point { fn add_assign(&mut self, by: i8) { self.y += by } }
impl Neg for Point { type Output = Self; fn neg(self) -> Self::Output { Point { x: -self.x, ..self } } }
impl Mul<Point> for i8 { type Output = Point; fn mul(self, p: Point) -> Point { Point::new(self * p.x, self * p.y) } }
impl From<(i8, i8)> for Point { fn from((x, y): (i8, i8)) -> Self { Self { y, x } } }
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result { write!(f, "{}", self.x as f32) }
}

pub fn structs_and_operators(a: (i8, i8), b: (i8, i8)) -> (i8, i8, u8, bool, bool, i8, bool) {
    let (mut p, q): (Point, _) = (a.into(), Point::from(b));
    p.shift(1).shift(2);
    p += 3;
    let Point { x, y: height } = -(p + 2 * q);
    (x, height, p.max(q).norm(), p < q, q == Point::ORIGIN, p.cmp(&q) as i8, q != Point::default())
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Default)]
enum Shape { #[default] Dot, Square(u8), Rect { w: u8, h: u8 }, Pair(Option<u8>, bool) }

impl Shape {
    fn decode(kind: u8, size: u8) -> Shape {
        use Shape::*;
        match kind {
            0 => Shape::default(),
            1 | 5..=7 => Square(size),
            2 => Self::Rect { w: size, h: 3 },
            _ => Pair(size.checked_sub(2), kind & 1 == 1),
        }
    }

    fn area(self) -> u16 {
        match self {
            Self::Dot | Self::Pair(None, _) => 0,
            Self::Square(side) | Self::Pair(Some(side), true) => u16::from(side).pow(2),
            Self::Rect { w, h } if w > h => w as u16 * h as u16,
            Self::Rect { w: 0, .. } => 7,
            _ => 1,
        }
    }
}

pub fn enums_with_payloads(a: u8, b: u8, c: u8, d: u8) -> (u16, bool, bool, bool, u16) {
    let (mut first, second) = (Shape::decode(a, b), Shape::decode(c, d));
    let (same, less) = (first == second, first < second);
    if let Shape::Square(side) | Shape::Rect { h: side, .. } = &mut first {
        *side += 1;
    }
    (first.area(), same, less, matches!(second, Shape::Square(n) if n > 1), [first, second, Shape::Dot][d as usize % 3].area())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
enum Level { High = 200, Low = 1 << 2, Next, Last = Level::BASE + 1 }
impl Level { const BASE: u8 = 50; }

pub fn discriminants(a: u8, b: u8) -> (u8, i8, bool) {
    const ALL: [Level; 4] = [Level::High, Level::Low, Level::Next, Level::Last];
    let (a, b) = (ALL[a as usize & 3], ALL[b as usize & 3]);
    (a as u8, a.min(b) as i8, a <= b)
}

struct Meters(u16);
struct Stack<T, const N: usize> { items: [T; N], len: usize }
type Bytes<const N: usize> = Stack<u8, N>;

impl<T: Copy + Default, const N: usize> Stack<T, N> {
    const CAPACITY: usize = N;
    fn new() -> Self { Stack { items: [T::default(); N], len: 0 } }
    fn push(&mut self, item: T) -> bool {
        if self.len == Self::CAPACITY {
            return false;
        }
        self.items[self.len] = item;
        self.len += 1;
        true
    }
    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.items[self.len])
    }
}

pub fn generic_containers(xs: [u8; 6]) -> ([u8; 3], usize, Option<u8>, u16) {
    let mut stack = Bytes::<3>::new();
    for x in xs {
        if x & 1 == 1 { stack.push(x); } else if x == 2 { stack.pop(); }
    }
    let Meters(length) = xs.map(u16::from).map(Meters).into_iter().last().unwrap();
    (stack.items, stack.len, stack.pop(), length)
}

trait Score {
    const WEIGHT: u8 = 2;
    type Raw: Into<u32>;
    fn raw(&self) -> Self::Raw;
    fn abs(self) -> i8 where Self: Sized { 99 }
    fn score(&self) -> u32 { self.raw().into() * u32::from(Self::WEIGHT) }
}
impl Score for i8 { type Raw = u8; fn raw(&self) -> u8 { *self as u8 } }
impl Score for Point { const WEIGHT: u8 = 3; type Raw = bool; fn raw(&self) -> bool { self.x > 0 } }

fn total<A: Score, B>(a: &A, b: B) -> u32 where B: Score { a.score() + B::score(&b) + <B as Score>::WEIGHT as u32 }
fn abs_by_bound(value: impl Score) -> i8 { value.abs() }
fn largest<T: PartialOrd + Copy>(items: &[T]) -> T {
    let mut best = items[0];
    for &item in &items[1..] {
        if item > best { best = item }
    }
    best
}
fn dot<T: Add<Output = T> + Mul<Output = T> + Default + Copy, const N: usize>(a: [T; N], b: &[T; N]) -> T {
    (0..N).fold(T::default(), |sum, i| sum + a[i] * b[i])
}
fn widen<T: From<u8>>() -> T { T::from(200 + 100 * (PRIMES[0] - 1)) }

pub fn traits_and_generics(x: i8, xs: [i8; 3]) -> (u32, i8, i8, i8, (i8, bool), i8, u64) {
    (total(&x, Point::new(x, 0)), x.abs(), abs_by_bound(x), largest(&xs), largest(&[(x, true), (xs[0], false)]), dot(xs, &[1, 2, x]), widen())
}

fn twice(f: impl Fn(u8) -> u8, x: u8) -> u8 { f(f(x)) }
fn adder(n: u8) -> impl Fn(u8) -> u8 { move |x| x + n }
fn counter(mut n: u8) -> impl FnMut() -> u8 { move || { n += 3; n } }
fn evens(xs: &[u8]) -> impl Iterator<Item = u8> + '_ { xs.iter().copied().filter(|x| x % 2 == 0) }
fn steps() -> impl Iterator<Item = u8> { (250..253).map(|x| x + 5) }
fn apply(f: &dyn Fn(u8) -> u8, g: fn(u8) -> u8) -> u8 { f(g(1)) }
fn half(x: u8) -> u8 { x / 2 }

pub fn closures(a: u8, b: u8) -> (u8, u8, u8, u8, u8, u8, u8, u32) {
    let mut calls = 0;
    let mut count = |step| { calls += step; calls };
    let seen = count(1) + if a > b { count(2) } else { 0 };
    let mut copy = a;
    let mut owned = move || { copy += 1; copy };
    let mut next = counter(b);
    if a > 2 { next(); owned(); }
    let chosen: fn(u8) -> u8 = if a < b { half } else { |x| !x };
    (seen + calls, owned() + copy, next(), twice(adder(b), a), evens(&[a, b, 4]).sum(), chosen(a), apply(&|x| x + a, chosen), steps().map(u32::from).sum())
}

fn order(a: &mut u8, b: &mut u8) { if *a > *b { std::mem::swap(a, b) } }
fn pick<'a>(first: bool, a: &'a mut [u8], b: &'a mut [u8]) -> &'a mut [u8] { if first { a } else { b } }

pub fn mutable_references(mut a: u8, mut b: u8, mut xs: [u8; 4], i: u8) -> (u8, u8, [u8; 4]) {
    order(&mut a, &mut b);
    *(if i & 1 == 0 { &mut a } else { &mut b }) += 10;
    let element = &mut xs[i as usize % 4];
    *element ^= a;
    let (left, right) = xs.split_at_mut(2);
    pick(i > 1, left, right)[b as usize & 1] = 77;
    let mut least = &mut a;
    for x in &mut xs {
        if *x < *least { least = x }
    }
    *least = 255;
    (a, b, xs)
}

struct Matrix([[u8; 3]; 2]);
impl Index<(usize, usize)> for Matrix { type Output = u8; fn index(&self, (r, c): (usize, usize)) -> &u8 { &self.0[r][c] } }
impl IndexMut<(usize, usize)> for Matrix { fn index_mut(&mut self, (r, c): (usize, usize)) -> &mut u8 { &mut self.0[r][c] } }

pub fn secret_indices(rows: [[u8; 3]; 2], r: usize, c: usize) -> ([[u8; 3]; 2], u8) {
    let mut matrix = Matrix(rows);
    matrix[(r % 2, c % 3)] += 5;
    matrix.0[c & 1].swap(0, r);
    matrix.0[r].reverse();
    (matrix.0, matrix[(1, c % 3)])
}

fn sum_of(items: &[u8]) -> u8 {
    match items {
        [] => 0,
        [only] => *only,
        [first, rest @ .., last] => first + sum_of(rest) * last,
    }
}

pub fn patterns(xs: [u8; 5], t: (i8, bool, Option<u8>)) -> (u8, u8, u8, [u8; 5], u8) {
    const SEVEN: u8 = 7;
    let kind = match t {
        (..=-1, true, _) => 0,
        (n @ (1 | 3), _, Some(m @ 0..SEVEN)) => n as u8 + m,
        (0, .., None) => 2,
        (i8::MIN..0, false, _) | (0.., _, _) => 3,
    };
    let retried = match (xs[0], xs[1]) {
        (a, _) | (_, a) if a > 2 => a,
        _ => 0,
    };
    let mut ys = xs;
    if let [first, .., 1 | 2] = &mut ys { *first = 9 }
    let [_, ref mut second, ..] = ys;
    *second += 1;
    [ys[2], _] = [ys[3], 0];
    (ys[3], ys[4]) = (ys[4], ys[3]);
    (sum_of(&xs), kind, retried, ys, match &xs[..2] { b"\0\x01" => 1, [a, b] if a == b => 2, _ => 3 })
}

pub fn a_match_of_constants(digit: u8, x: i8) -> (u8, Option<i8>) {
    let segments = match digit % 16 { 0 => 0x3f, 1 => 0x06, 2 => 0x5b, 3 => 0x4f, 4 | 5 => 0x66, 6..=9 => 0x7d, _ => 0 };
    (segments, match x & 0x15 { 0 => None, 1 => Some(1), 4 => Some(-1), 5 => Some(7), 16 => None, _ => Some(0) })
}

mod geometry {
    pub mod units { pub const SCALE: u8 = super::BASE + 1; }
    const BASE: u8 = 2;
    pub(crate) fn scale(x: u8) -> u8 { x * units::SCALE + super::half(x) }
}
use geometry::{scale as scaled, units::*};

pub fn modules(x: u8) -> u8 { scaled(x) + SCALE + self::geometry::units::SCALE + std::u8::MAX }

#[derive(Clone, Copy, PartialEq, Eq)]
struct Backwards(u8);
impl Ord for Backwards { fn cmp(&self, other: &Self) -> Ordering { other.0.cmp(&self.0) } }
impl PartialOrd for Backwards { fn partial_cmp(&self, other: &Self) -> Option<Ordering> { Some(self.cmp(other)) } }

pub fn written_comparisons_count_inside_derived_ones(a: (u8, u8), b: (u8, u8)) -> (bool, i8, u8) {
    let [x, y] = [a, b].map(|(major, minor)| (major, Some(Backwards(minor))));
    (x < y, x.cmp(&y) as i8, Backwards(a.0).max(Backwards(b.0)).0)
}

struct Fibonacci(u8, u8);
impl Iterator for Fibonacci {
    type Item = u8;
    fn next(&mut self) -> Option<u8> {
        *self = Fibonacci(self.1, self.0 + self.1);
        Some(self.0)
    }
}

pub fn an_iterator_of_ones_own(a: u8, b: u8) -> u8 { Fibonacci(a, b).skip(2).take(5).fold(0, |x, y| x ^ y) }

pub fn sums_wait_and_merge(xs: [i16; 6], n: u8) -> (i16, u32, u8, i16) {
    let (mut balance, mut positive, mut previous) = (100, 0, 0);
    for x in xs {
        previous = balance;
        if x > 2 { balance += x; positive += 1 } else if x < 0 { balance = balance - 1 - x } else { balance -= 7 }
    }
    let mut countdown = n;
    for x in xs { if x & 1 == 1 { countdown -= 1 } }
    (balance, positive, countdown, previous - balance + -previous)
}

pub fn wide_integers(a: u128, b: i128) -> (u128, i128, bool, i64) { (a + (b as u128 >> 3), b - i128::MIN + (a as i128), a > u64::MAX as u128, (b >> 100) as i64) }

pub fn closures_keep_what_they_captured(x: u8, y: u8) -> (u8, u8, u8, u8) {
    let all = [x, y, 3];
    let mut rest = &all[..];
    let first_two = (0..2).map(|i| rest[i]);
    rest = &rest[1..];
    let (mut a, mut b) = (x, y);
    let mut target = &mut a;
    let mut bump = || *target += 1;
    target = &mut b;
    bump();
    *target += 2;
    (first_two.sum(), rest[0], a, b)
}

pub fn closures_change_what_they_captured(x: u8, y: u8) -> (u8, Option<u8>, [u8; 2], u8) {
    let (mut count, mut held, mut pair, mut calls) = (x, Some(y), [x, y], 0);
    let mut next = move || { calls += 1; calls };
    let mut step = || {
        (0..2).for_each(|_| count += 1);
        if let Some(ref mut inner) = held { *inner ^= 5 }
        pair = [pair[1], next()];
    };
    step();
    if x < y { step() }
    (count, held, pair, next())
}

fn plus_one(x: u8) -> u8 { x + 1 }

pub fn callees_and_bases_are_found_in_rustcs_order(x: u8, y: u8) -> (u8, u8, u8) {
    let table: [fn(u8) -> u8; 2] = [plus_one, |x| x * 2];
    let (mut call, [first, second]) = (table[0], [[x, 1], [y, 2]]);
    let mut row = &first;
    (call({ call = table[1]; x }), row[{ row = &second; 0 }], table[usize::from(x & 1)](y))
}

pub fn references_are_followed_after_an_index_but_before_a_range(x: u8, y: u8, i: bool) -> [u8; 5] {
    let (first, second, i) = ([x, 1], [y, 2], usize::from(i));
    let mut rows = [&first, &first];
    let in_array = rows[i][{ rows[0] = &second; 0 }];
    let (upper, lower) = ([first, second], [second, first]);
    let mut matrix = &upper;
    let in_matrix = matrix[i][{ matrix = &lower; 0 }];
    let mut row = &first;
    let in_range = row[{ row = &second; 0 }..][0];
    let behind_range = row[..1][{ row = &first; 0 }];
    let (mut left, mut right) = ([[0; 2]; 2], [[0; 2]; 2]);
    let mut target = &mut left;
    target[i][{ target = &mut right; 1 }] = x;
    [in_array, in_matrix, in_range, behind_range, right[1][1]]
}

pub fn configuration(x: u8) -> u8 {
    #[cfg(debug_assertions)]
    let x = x + 1;
    debug_assert!(x > 3);
    if cfg!(test) { 0 } else { x }
}

fn main() {
    let mut seen: HashMap<String, Vec<f64>> = HashMap::new();
    println!("{seen:?}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn prints() { println!("{}", super::half(2)); }
}
