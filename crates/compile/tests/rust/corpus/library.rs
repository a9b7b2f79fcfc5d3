//! Iterators, slices, `Option` and `Ordering`.

use std::cmp::{self, Ordering, Reverse};
use std::num::Wrapping;
use std::{array, iter, mem};

/// Depends on the items and on their order.
fn digest(items: impl IntoIterator<Item = u8>) -> u16 {
    items.into_iter().fold(1, |hash: u16, item| hash.rotate_left(3) ^ u16::from(item))
}

pub fn consumers(xs: [u8; 6], key: u8) -> (u8, u32, u8, usize, bool, bool, Option<usize>, Option<usize>, Option<u8>, Option<u8>, Option<u8>, bool) {
    let it = || xs.iter();
    (it().sum(), it().map(|&x| x as u32).sum::<u32>(), it().take(3).product(), it().filter(|&&x| x > key).count(),
     it().any(|x| *x == key), it().all(|&x| x > 0), it().position(|&x| x == key), it().rposition(|x| x == &key),
     it().find(|x| **x > key).copied(), it().find_map(|x| x.checked_sub(key)), it().cloned().filter(|x| x & 1 == 1).last(), it().is_sorted())
}

pub fn extremes(xs: [i8; 5]) -> (i8, Option<i8>, usize, usize, Option<i8>, Option<i8>, usize) {
    let indexed = || xs.iter().enumerate();
    (*xs.iter().max().unwrap(), xs.into_iter().filter(|&x| x > 1).min(), indexed().max_by_key(|&(_, x)| x).unwrap().0,
     indexed().min_by_key(|(_, x)| x.abs()).unwrap().0, xs.into_iter().reduce(|a, b| a - b), xs.into_iter().max_by(|a, b| b.cmp(a)),
     (0..5).min_by_key(|&i| Reverse(xs[i])).unwrap())
}

pub fn adapters(xs: [u8; 7]) -> [u16; 12] {
    let it = || xs.into_iter();
    [digest(it().rev()), digest(it().skip(2).step_by(2)), digest(it().chain([1, 2]).rev()), digest(it().take(4).rev()),
     digest(it().skip(3).rev()), digest(it().step_by(3).rev()), digest(it().enumerate().rev().map(|(i, x)| x * i as u8)),
     digest(it().zip(3..6).rev().map(|(a, b)| a + b)), digest(it().cycle().take(10)), digest((0..=255).step_by(50)),
     digest((10..200).step_by(45).rev()), digest(iter::once(3).chain(iter::repeat(xs[0]).take(2)))]
}

pub fn adapters_after_secret_conditions(xs: [u8; 6], n: u8) -> [u16; 12] {
    let (it, n) = (|| xs.into_iter(), usize::from(n));
    let odd = || it().filter(|x| x % 2 == 1);
    [digest(odd().take(2)), digest(odd().skip(1)), digest(odd().enumerate().map(|(i, x)| x + i as u8)), digest(odd().zip(it()).map(|(a, b)| a - b)),
     digest(it().zip(odd()).map(|(a, b)| a - b)), digest(it().take(n)), digest(it().skip(n)), digest(it().take_while(|&x| x < 3)),
     digest(it().skip_while(|&x| x < 2)), digest(it().map_while(|x| x.checked_sub(1))), digest(it().filter_map(|x| 9u8.checked_div(x)).rev()),
     digest(odd().step_by(2).chain(it().nth(n)))]
}

pub fn stateful_adapters(grid: [[u8; 2]; 3], seed: u8) -> [u16; 7] {
    let mut seen = 0;
    let mut peeking = grid.as_flattened().iter().peekable();
    let mut rises = 0;
    while let Some(x) = peeking.next() {
        if peeking.peek().is_some_and(|&next| next > x) { rises += 1 }
    }
    [digest(grid.into_iter().flatten()), digest((0..3).flat_map(|r| (0..2).map(move |c| grid[r][1 - c]))),
     digest(grid.iter().scan(seed, |state, row| { *state += row[0]; (*state != 3).then_some(*state) })),
     digest(iter::successors(Some(seed), |x| Some(x * 3)).take(4)), digest(grid[0].into_iter().inspect(|x| seen += x)), seen.into(), rises]
}

pub fn an_iterator_goes_on_after_a_search(xs: [u8; 6]) -> (Option<usize>, Option<u8>, usize, u8) {
    let mut it = xs.iter();
    let position = it.position(|&x| x == 1);
    (position, it.next().copied(), it.len(), it.sum())
}

pub fn lazy_closures_do_not_panic_early(xs: [u8; 4]) -> (Option<u8>, Option<u8>) {
    (xs.iter().map(|x| 12 / x).find(|&q| q < 7),
     xs.iter().try_fold(0u8, |sum, &x| sum.checked_add(x)))
}

pub fn slices(xs: [u8; 7], i: usize) -> (u16, u16, u16, bool, Option<u8>, Option<u8>, bool, bool, u16, bool) {
    (digest(xs.windows(3).map(|w| w[0] + w[2])), digest(xs.chunks(3).map(|c| c.iter().sum())), digest(xs.chunks_exact(2).rev().map(|c| c[1])),
     xs[1..].contains(&3), xs.get(i).copied(), xs[..0].last().or(xs.first()).cloned(), xs.starts_with(&[0, 1]), xs[..2] == xs[5..=6],
     u16::from_be_bytes(xs[2..4].try_into().unwrap()), xs[..3] < xs[3..])
}

pub fn changing_slices(mut xs: [u8; 7], i: usize) -> ([u8; 7], [u8; 7]) {
    let mut ys = [0; 7];
    ys[2..].copy_from_slice(&xs[..5]);
    ys[..2].fill(xs[6]);
    for (x, y) in xs.iter_mut().zip(&ys) { *x += y }
    xs.chunks_mut(3).for_each(|chunk| chunk.reverse());
    if let Some(x) = xs.get_mut(i) { *x = 0 }
    ys.rotate_left(i % 8);
    xs[1..].rotate_right(2);
    xs.copy_within(1..3, 4);
    (xs, ys)
}

pub fn sorting(xs: [u8; 7], pairs: [(u8, u8); 5]) -> ([u8; 7], [u8; 7], [(u8, u8); 5], [(u8, u8); 5], (bool, usize), usize) {
    let (mut up, mut down, mut by_key, mut whole) = (xs, xs, pairs, pairs);
    up.sort();
    down[1..].sort_unstable_by(|a, b| b.cmp(a));
    by_key.sort_by_key(|pair| pair.0 & 3);
    whole.sort_unstable();
    let found = match up.binary_search(&2) { Ok(at) => (true, at), Err(at) => (false, at) };
    (up, down, by_key, whole, found, up.partition_point(|&x| x < 3))
}

pub fn histogram(xs: [u8; 8]) -> [u32; 5] {
    let mut counts = [0; 5];
    for x in xs { counts[(x % 5) as usize] += 1 }
    counts
}

pub fn arrays(xs: [u8; 3], mut a: u8) -> ([[u8; 3]; 2], u8, u8, bool) {
    let table: [[u8; 3]; 2] = array::from_fn(|r| array::from_fn(|c| xs[c] << r));
    let old = mem::replace(&mut a, cmp::max(xs[0], xs[1]));
    (table, old, mem::take(&mut a) + a, table[0] == table[1])
}

pub fn options(a: Option<u8>, b: Option<u8>) -> (Option<u8>, Option<u8>, Option<u8>, Option<(u8, u8)>, u8, u8, Option<u8>, bool, Option<u8>, u8) {
    let mut c = a;
    let inserted = *c.get_or_insert(4);
    (a.or(b), a.xor(b), a.and_then(|x| x.checked_add(b?)).filter(|x| x & 1 == 0), a.zip(b), a.map_or(7, |x| x * 2), b.unwrap_or_default(),
     a.max(b), a < b, c.take().or(c), inserted + [a, b].iter().flatten().sum::<u8>())
}

pub fn orderings(a: (u8, i8), b: (u8, i8)) -> (i8, bool, u8) {
    let order = a.0.cmp(&b.0).then_with(|| b.1.cmp(&a.1));
    (order.reverse() as i8, order.is_ge(), match a.partial_cmp(&b) { Some(Ordering::Less) => 1, Some(Ordering::Equal) => 2, _ => 3 })
}

pub fn characters(text: [u8; 4]) -> ([u8; 4], usize, Option<u32>, bool, bool) {
    let shifted = text.map(|x| x + b'X');
    (shifted.map(|c| c.to_ascii_uppercase()), shifted.iter().filter(|c| c.is_ascii_alphanumeric()).count(), (shifted[0] as char).to_digit(16),
     (b'a'..=b'f').contains(&shifted[1]), "ab".bytes().eq(shifted.into_iter().take(2)))
}

pub fn wrapping(a: u16, b: u16) -> u16 {
    let mut hash = Wrapping(a);
    hash *= Wrapping(31);
    (hash + (Wrapping(b) << 3)).0
}

struct Unit;
fn skip_zeros<I: Iterator<Item = u8>>(items: &mut iter::Peekable<I>) -> [Option<u8>; 3] { [items.next_if_eq(&0), items.next_if(|&x| x < 2), items.next()] }

pub fn parsing_helpers(xs: [u8; 4], mut o: Option<u8>) -> ([Option<u8>; 3], Option<u8>, u16, Option<u8>, i8, u8, [Option<u8>; 2], u8) {
    let (mut seen, marker) = (0, std::marker::PhantomData::<Unit>::default());
    let taken = o.inspect(|x| seen = *x).and(o.take_if(|x| { *x += 1; *x > 2 }));
    let _ = marker.clone();
    (skip_zeros(&mut xs.into_iter().peekable()), xs[..].strip_prefix(&xs[3..]).map(|rest| rest[0]), digest(xs.rchunks(3).map(|c| c[0])),
     char::from_digit(xs[0].into(), 16).map(|c| c as u8), xs.iter().cmp(xs[1..].iter().filter(|&&x| x > 0)) as i8,
     xs.iter().map(|&x| x.checked_sub(2).ok_or(x)).sum::<Result<u8, u8>>().map_or_else(|e| e + 100, |s| s), [taken, o], seen)
}
