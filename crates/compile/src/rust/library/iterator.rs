// The iterator traits.
//
// Iterators here push their items: `__each` runs a loop and calls `f` for each item, and `f` may jump out
// of it, as the body of a `for` does. A `filter` on secrets is then an `if` inside a loop of known length,
// where pulling items with `next` would make the position itself a secret. An iterator defines either
// method, and updates its state before it calls `f`.
//
// `zip` and `eq` pull an item that they then drop, unless `std` trusts both lengths. That item may be one that
// panics, or that a later loop needs. So `__left`, `__has_random_access` and `__will_fold` follow the choices of
// `std`: its `TrustedLen`, its `TrustedRandomAccess`, and the adapters that pass `fold` on.

/// `for item in source { .. }`.
fn for_loop<S: IntoIterator>(source: S, body: fn(S::Item)) { source.into_iter().__each(body) }

trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I { type Item = I::Item; type IntoIter = I; fn into_iter(self) -> I { self } }

trait Iterator {
    type Item;

    fn next(&mut self) -> Option<Self::Item> {
        for item in self {
            return Some(item);
        }
        None
    }
    fn __each<F: FnMut(Self::Item)>(&mut self, mut f: F) {
        while let Some(item) = self.next() {
            f(item);
        }
    }
    /// Skips items at once, if it can.
    fn __leap(&mut self, count: usize) -> bool { false }
    /// The number of items to come, or `usize::MAX` for no end.
    fn __left(&self) -> Option<usize> { None }
    fn __has_random_access(&self) -> bool { false }
    fn __will_fold(&mut self) {}
    /// Only a program's own iterators have one.
    fn size_hint(&self) -> (usize, Option<usize>);

    fn by_ref(&mut self) -> &mut Self { self }
    fn map<B, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> { Map { inner: self, f, is_trusted: true } }
    fn copied<T>(self) -> Map<Self, fn(&T) -> T> where Self: Iterator<Item = &T> { self.map(|item| *item) }
    fn cloned<T: Clone>(self) -> Map<Self, fn(&T) -> T> where Self: Iterator<Item = &T> { self.map(T::clone) }
    fn inspect<F: FnMut(&Self::Item)>(self, mut f: F) -> Map<Self, fn(Self::Item) -> Self::Item> {
        let inspect = move |item| {
            f(&item);
            item
        };
        Map { inner: self, f: inspect, is_trusted: false }
    }
    fn filter<F: FnMut(&Self::Item) -> bool>(self, f: F) -> Filter<Self, F> { Filter { inner: self, f } }
    fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> Flatten<Map<Self, F>, Once<B>> {
        Flatten { inner: self.map(f), front: None, back: None }
    }
    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(self, f: F) -> Flatten<Fuse<Map<Self, F>>, U::IntoIter> { self.map(f).flatten() }
    fn flatten(self) -> Flatten<Fuse<Self>, <Self::Item as IntoIterator>::IntoIter> where Self::Item: IntoIterator {
        Flatten { inner: self.fuse(), front: None, back: None }
    }
    fn enumerate(self) -> Enumerate<Self> { Enumerate { inner: self, seen: 0 } }
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> { Zip { first: self, second: other.into_iter(), folds: false } }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> { Chain(self.fuse(), other.into_iter()) }
    fn fuse(self) -> Fuse<Self> { Fuse { inner: self, done: false } }
    fn rev(self) -> Rev<Self> where Self: DoubleEndedIterator { Rev(self) }
    fn take(self, count: usize) -> Take<Self> { Take { inner: self, seen: 0, count } }
    fn skip(self, count: usize) -> Skip<Self> { Skip { inner: self, seen: 0, count } }
    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        StepBy { inner: self, seen: 0, step }
    }
    fn map_while<B, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> MapWhile<Self, F> { MapWhile { inner: self, f } }
    fn take_while<F: FnMut(&Self::Item) -> bool>(self, f: F) -> TakeWhile<Self, F> { TakeWhile { inner: self, f, done: false } }
    fn skip_while<F: FnMut(&Self::Item) -> bool>(self, mut f: F) -> Filter<Self, fn(&Self::Item) -> bool> {
        let mut started = false;
        self.filter(move |item| {
            started = started || !f(item);
            started
        })
    }
    fn scan<S, B, F: FnMut(&mut S, Self::Item) -> Option<B>>(self, mut state: S, mut f: F) -> MapWhile<Self, fn(Self::Item) -> Option<B>> {
        self.map_while(move |item| f(&mut state, item))
    }
    fn cycle(self) -> Cycle<Self> where Self: Clone { Cycle { first: self.clone(), inner: self } }
    fn peekable(self) -> Peekable<Self> { Peekable { inner: self, peeked: None } }

    fn for_each<F: FnMut(Self::Item)>(mut self, f: F) {
        self.__will_fold();
        self.__each(f)
    }
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut f: F) -> B {
        self.__will_fold();
        for item in self {
            total = f(total, item);
        }
        total
    }
    fn try_fold<B, F: FnMut(B, Self::Item) -> R, R: Try<Output = B>>(&mut self, mut total: B, mut f: F) -> R {
        for item in self {
            total = f(total, item)?;
        }
        R::from_output(total)
    }
    fn try_for_each<F: FnMut(Self::Item) -> R, R: Try<Output = ()>>(&mut self, mut f: F) -> R { self.try_fold((), |(), item| f(item)) }
    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(self, mut f: F) -> Option<Self::Item> {
        self.fold(None, |total, item| Some(if let Some(total) = total { f(total, item) } else { item }))
    }
    fn sum<S: Sum<Self::Item>>(self) -> S { S::sum(self) }
    fn product<S: Product<Self::Item>>(self) -> S { S::product(self) }
    fn count(self) -> usize { self.fold(0, |count, _| count + 1) }
    fn last(self) -> Option<Self::Item> { self.fold(None, |_, item| Some(item)) }
    fn nth(&mut self, index: usize) -> Option<Self::Item> { self.skip(index).next() }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool { !self.any(|item| !f(item)) }
    fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> bool {
        for item in self {
            if f(item) {
                return true;
            }
        }
        false
    }
    fn find<F: FnMut(&Self::Item) -> bool>(&mut self, f: F) -> Option<Self::Item> { self.filter(f).next() }
    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B> { self.filter_map(f).next() }
    fn position<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> Option<usize> {
        self.enumerate().find(|&(_, item)| f(item)).map(|(index, _)| index)
    }
    fn rposition<F: FnMut(Self::Item) -> bool>(&mut self, mut f: F) -> Option<usize> where Self: DoubleEndedIterator + ExactSizeIterator {
        self.enumerate().rev().find(|&(_, item)| f(item)).map(|(index, _)| index)
    }

    fn max(self) -> Option<Self::Item> where Self::Item: Ord { self.max_by(Ord::cmp) }
    fn min(self) -> Option<Self::Item> where Self::Item: Ord { self.min_by(Ord::cmp) }
    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut f: F) -> Option<Self::Item> {
        self.reduce(|best, item| if f(&best, &item).is_gt() { best } else { item })
    }
    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(self, mut f: F) -> Option<Self::Item> {
        self.reduce(|best, item| if f(&best, &item).is_gt() { item } else { best })
    }
    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut f: F) -> Option<Self::Item> {
        self.map(|item| (f(&item), item)).max_by(|a, b| a.0.cmp(&b.0)).map(|best| best.1)
    }
    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut f: F) -> Option<Self::Item> {
        self.map(|item| (f(&item), item)).min_by(|a, b| a.0.cmp(&b.0)).map(|best| best.1)
    }

    fn is_sorted(self) -> bool where Self::Item: PartialOrd {
        let mut previous: Option<Self::Item> = None;
        { self }.all(|item| previous.replace(item).is_none_or(|previous| previous <= item))
    }
    fn cmp<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Ordering where Self::Item: Ord {
        let mut other = other.into_iter();
        for item in self {
            let order = other.next().map_or(Ordering::Greater, |second| Ord::cmp(&item, &second));
            if order.is_ne() {
                return order;
            }
        }
        if other.next().is_some() { Ordering::Less } else { Ordering::Equal }
    }
    fn eq<U: IntoIterator>(self, other: U) -> bool where Self::Item: PartialEq<U::Item> {
        let mut other = other.into_iter();
        if self.__left().zip(other.__left()).is_some_and(|(own, others)| own != others) {
            return false;
        }
        for item in self {
            if !other.next().is_some_and(|second| item == second) {
                return false;
            }
        }
        other.next().is_none()
    }
}

trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item> {
        for item in Rev(self) {
            return Some(item);
        }
        None
    }
    fn __each_back<F: FnMut(Self::Item)>(&mut self, mut f: F) {
        while let Some(item) = self.next_back() {
            f(item);
        }
    }
    fn nth_back(&mut self, index: usize) -> Option<Self::Item> { Rev(self).nth(index) }
    fn rfind<F: FnMut(&Self::Item) -> bool>(&mut self, f: F) -> Option<Self::Item> { Rev(self).find(f) }
    fn rfold<B, F: FnMut(B, Self::Item) -> B>(self, total: B, f: F) -> B { Rev(self).fold(total, f) }
}

trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        let (least, most) = self.size_hint();
        assert!(most == Some(least), "`size_hint` is not exact");
        least
    }
}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> { I::next(*self) }
    fn __each<F: FnMut(I::Item)>(&mut self, f: F) { I::__each(*self, f) }
    fn __left(&self) -> Option<usize> { I::__left(*self) }
}
impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn __each_back<F: FnMut(I::Item)>(&mut self, f: F) { I::__each_back(*self, f) }
}
impl<I: ExactSizeIterator> ExactSizeIterator for &mut I { fn len(&self) -> usize { I::len(*self) } }

trait Sum<A = Self> { fn sum<I: Iterator<Item = A>>(items: I) -> Self; }
trait Product<A = Self> { fn product<I: Iterator<Item = A>>(items: I) -> Self; }

impl<T: Integer> Sum<T> for T { fn sum<I: Iterator<Item = T>>(items: I) -> T { items.fold(0, T::wrapping_add) } }
impl<T: Integer> Sum<&T> for T { fn sum<I: Iterator<Item = &T>>(items: I) -> T { items.copied().sum() } }
impl<T: Integer> Product<T> for T { fn product<I: Iterator<Item = T>>(items: I) -> T { items.fold(1, T::wrapping_mul) } }
impl<T: Integer> Product<&T> for T { fn product<I: Iterator<Item = &T>>(items: I) -> T { items.copied().product() } }
impl<T, S: Sum<T>> Sum<Option<T>> for Option<S> {
    fn sum<I: Iterator<Item = Option<T>>>(items: I) -> Self {
        let mut is_whole = true;
        let sum = items.map_while(|item| { is_whole = item.is_some(); item }).sum();
        is_whole.then_some(sum)
    }
}
impl<T, E, S: Sum<T>> Sum<Result<T, E>> for Result<S, E> {
    fn sum<I: Iterator<Item = Result<T, E>>>(items: I) -> Self {
        let mut error = None;
        let sum = items.map_while(|item| item.map_err(|found| error = Some(found)).ok()).sum();
        error.map_or(Ok(sum), Err)
    }
}
