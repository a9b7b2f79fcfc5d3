//! What the library calls, how often, and the state that it leaves behind.

use std::iter;
use std::num::Wrapping;

pub fn zip_stops_before_an_index_fails(xs: [u8; 4], weights: [u8; 3]) -> (u8, u8) {
    let mut total = 0;
    for (step, weight) in (0..xs.len()).map(|i| xs[i + 1] - xs[i]).zip(&weights) { total += step * weight }
    (total, (0..).map(|i: usize| weights[i]).zip([3, 2, 1]).map(|(a, b)| a * b).sum())
}

pub fn zip_keeps_the_next_key(key: [u8; 4], mut a: [u8; 2], mut b: [u8; 2]) -> ([u8; 2], [u8; 2]) {
    let mut stream = key.iter();
    stream.by_ref().zip(&mut a).for_each(|(k, x)| *x ^= k);
    stream.zip(&mut b).for_each(|(k, x)| *x ^= k);
    (a, b)
}

pub fn zip_with_a_secret_length(xs: [u8; 4], n: u8) -> u8 {
    let mut total = 0;
    for (x, i) in xs.iter().map(|x| 12 / x).zip(0..n) { total += x ^ i }
    total
}

pub fn eq_looks_at_lengths_first(xs: [u8; 3]) -> (bool, usize) {
    let mut items = xs.into_iter();
    (xs.iter().map(|x| 12 / x).eq([1, 2]) | items.by_ref().eq([1, 2]), items.len())
}

pub fn equal_references_keep_their_order(mut xs: [u8; 5]) -> [u8; 5] {
    let mut places = xs.each_mut();
    places.sort();
    places.into_iter().zip(0..).for_each(|(place, rank)| *place = rank);
    xs
}

pub fn keys_are_cached(mut xs: [u8; 4]) -> ([u8; 4], u8) {
    let mut calls = 0;
    xs.sort_by_cached_key(|x| { calls += 1; x % 3 });
    (xs, calls)
}

fn three(mut items: impl Iterator<Item = u8>) -> [Option<u8>; 3] { [items.next(), items.next(), items.next()] }

pub fn adapters_go_on_after_none(xs: [u8; 5]) -> [[Option<u8>; 3]; 6] {
    let gaps = || xs.into_iter().map_while(|x| x.checked_sub(1));
    [three(gaps().take(2)), three(gaps().skip(1)), three(gaps().flat_map(|x| [x])), three(gaps().filter_map(Some)),
     three(gaps().step_by(2)), three(gaps().take_while(|&x| x < 3))]
}

struct Counted(u8);
impl Clone for Counted { fn clone(&self) -> Self { Counted(self.0 + 1) } }
impl Iterator for Counted {
    type Item = u8;
    fn next(&mut self) -> Option<u8> { self.0 += 1; (self.0 < 4).then_some(self.0) }
    fn size_hint(&self) -> (usize, Option<usize>) { (3 - self.0 as usize, Some(3 - self.0 as usize)) }
}
impl ExactSizeIterator for Counted {}

pub fn a_written_clone_is_called_as_in_std(x: u8) -> ([u8; 2], [Option<u8>; 3], [Option<u8>; 3], usize) {
    let mut filled = [Counted(0), Counted(0)];
    filled.fill(Counted(x));
    (filled.map(|c| c.0), three(iter::repeat_n(Counted(x), 2).map(|c| c.0)), three(Counted(1).cycle().skip(1)), Counted(1).len())
}

struct Wild(u8);
impl PartialEq for Wild { fn eq(&self, other: &Wild) -> bool { self.0 == 0 || self.0 == other.0 } }

pub fn the_needle_stands_on_the_left(a: u8, b: u8) -> (bool, bool) {
    ([Wild(a), Wild(3)].starts_with(&[Wild(b)]), [Wild(3), Wild(a)].ends_with(&[Wild(b)]))
}

pub fn a_range_leaps(a: u8, b: u8, n: u8) -> (Option<u8>, u8, u8, Option<u64>) {
    let mut range = a..b;
    (range.nth(n.into()), range.start, range.end, (0..u64::MAX).nth(1 << 40))
}

pub fn wrapping_sums_and_options(xs: [u8; 3], mut o: Option<u8>) -> ([u8; 3], Option<u8>, Option<u8>, bool, bool, usize) {
    let (words, mut word, mut copy) = (xs.map(Wrapping), Wrapping(xs[0]), xs);
    word += 200;
    for x in &mut o { *x += 1 }
    let (mut letter, slice) = (xs[0] as char, &mut copy[..]);
    letter.make_ascii_uppercase();
    ([words.iter().sum::<Wrapping<u8>>().0, words.into_iter().product::<Wrapping<u8>>().0, word.0], o.as_mut().copied(),
     xs.iter().map(|x| x.checked_sub(1)).sum(), slice == [1, 2, 3], letter.is_ascii_hexdigit() ^ letter.is_ascii_graphic(),
     xs.get(4..).unwrap_or_default().len() + <&str>::default().len() + [Ok(1), Err(2)].into_iter().flatten().count())
}

fn nothing() -> &'static mut [u8] { &mut [] }
fn wipe(pad: [u8; 3], items: &mut [u8]) -> ([u8; 3], usize) { items.fill(0); (pad, items.len()) }

pub fn an_empty_slice_outlives_its_frame(mut xs: [u8; 3]) -> (([u8; 3], usize), [u8; 3]) {
    let mut rest = &mut xs[..];
    while let Some((first, others)) = std::mem::take(&mut rest).split_first_mut() { *first += 1; rest = others }
    (wipe(xs, nothing()), xs)
}

fn twice<F: FnOnce() -> u8 + Copy>(mut f: F) -> [u8; 2] { [f(), f()] }
fn once<F: FnOnce() -> u8>(f: F) -> F { f }
fn counter(mut n: u8) -> impl FnMut() -> u8 + Copy { move || { n += 1; n } }
fn single(n: u8) -> impl FnOnce() -> u8 + Copy { counter(n) }

pub fn a_closure_that_is_called_once_is_called_on_a_copy(mut n: u8) -> [[u8; 2]; 5] {
    let (fixed, mut opaque, mut kept) = (once(move || { n += 1; n }), single(n), counter(n));
    [twice(counter(n)), [fixed(), fixed()], [opaque(), opaque()], [kept(), kept()], [counter(n)(), n]]
}

pub fn a_secret_chooses_between_closures_with_state(mut n: u8, c: bool) -> [u8; 3] {
    let (mut up, mut down) = (counter(n), move || { n -= 2; n });
    let chosen: &mut dyn FnMut() -> u8 = if c { &mut up } else { &mut down };
    [chosen(), up(), down()]
}

struct Ratio(u8, u8);
impl PartialEq for Ratio { fn eq(&self, other: &Self) -> bool { self.0 / self.1 == other.0 / other.1 } }

pub fn a_comparison_that_is_decided_goes_no_further(x: u8) -> bool { (1, Ratio(1, 0)) == (2, Ratio(x, 1)) }
