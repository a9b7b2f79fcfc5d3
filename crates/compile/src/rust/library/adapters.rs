// Iterator adapters, and the sources that are no collections. Counters count items seen, and not items
// left, so that they stay known when the count that they are compared with is a secret.

#[derive(Clone)]
struct Once<T>(Option<T>);
impl<T> Iterator for Once<T> {
    type Item = T;
    fn __each<F: FnMut(T)>(&mut self, mut f: F) { self.0.take().map(f); }
    fn __left(&self) -> Option<usize> { Some(self.len()) }
}
impl<T> DoubleEndedIterator for Once<T> { fn __each_back<F: FnMut(T)>(&mut self, f: F) { self.__each(f) } }
impl<T> ExactSizeIterator for Once<T> { fn len(&self) -> usize { self.0.is_some() as usize } }

#[derive(Clone)]
struct FromFn<T>(fn() -> Option<T>);
impl<T> Iterator for FromFn<T> { type Item = T; fn next(&mut self) -> Option<T> { (self.0)() } }

#[derive(Clone)]
struct Repeat<T>(T);
impl<T: Clone> Iterator for Repeat<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> { Some(self.0.clone()) }
    fn __left(&self) -> Option<usize> { Some(usize::MAX) }
}

fn once<T>(item: T) -> Once<T> { Once(Some(item)) }
fn iter_from_fn<T, F: FnMut() -> Option<T>>(mut f: F) -> FromFn<T> { FromFn(move || f()) }
fn repeat<T: Clone>(item: T) -> Repeat<T> { Repeat(item) }
fn repeat_n<T: Clone>(item: T, count: usize) -> Indexed<T> {
    Indexed { has_random_access: false, ..indexed(loop_bound(count), move |index| if index + 1 == count { item } else { item.clone() }) }
}
fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> { a.into_iter().zip(b) }
fn successors<T, F: FnMut(&T) -> Option<T>>(mut next: Option<T>, mut f: F) -> FromFn<T> {
    FromFn(move || {
        let item = next?;
        next = f(&item);
        Some(item)
    })
}

#[derive(Clone)]
struct Map<I, F> { inner: I, f: F, is_trusted: bool }
impl<B, I: Iterator, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;
    fn __each<G: FnMut(B)>(&mut self, mut g: G) { self.inner.__each(|item| g((self.f)(item))) }
    fn __left(&self) -> Option<usize> { self.inner.__left().filter(|_| self.is_trusted) }
    fn __has_random_access(&self) -> bool { self.is_trusted && self.inner.__has_random_access() }
    fn __will_fold(&mut self) { self.inner.__will_fold() }
}
impl<B, I: DoubleEndedIterator, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn __each_back<G: FnMut(B)>(&mut self, mut g: G) { self.inner.__each_back(|item| g((self.f)(item))) }
}
impl<B, I: ExactSizeIterator, F: FnMut(I::Item) -> B> ExactSizeIterator for Map<I, F> { fn len(&self) -> usize { self.inner.len() } }

#[derive(Clone)]
struct Filter<I, F> { inner: I, f: F }
impl<I: Iterator, F: FnMut(&I::Item) -> bool> Iterator for Filter<I, F> {
    type Item = I::Item;
    fn __each<G: FnMut(I::Item)>(&mut self, mut g: G) { self.inner.__each(|item| if (self.f)(&item) { g(item) }) }
    fn __will_fold(&mut self) { self.inner.__will_fold() }
}
impl<I: DoubleEndedIterator, F: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, F> {
    fn __each_back<G: FnMut(I::Item)>(&mut self, mut g: G) { self.inner.__each_back(|item| if (self.f)(&item) { g(item) }) }
}

#[derive(Clone)]
struct MapWhile<I, F> { inner: I, f: F }
impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for MapWhile<I, F> {
    type Item = B;
    fn __each<G: FnMut(B)>(&mut self, mut g: G) {
        for item in &mut self.inner {
            let Some(mapped) = (self.f)(item) else { return };
            g(mapped);
        }
    }
}

#[derive(Clone)]
struct TakeWhile<I, F> { inner: I, f: F, done: bool }
impl<I: Iterator, F: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, F> {
    type Item = I::Item;
    fn __each<G: FnMut(I::Item)>(&mut self, mut g: G) {
        if self.done {
            return;
        }
        for item in &mut self.inner {
            if !(self.f)(&item) {
                self.done = true;
                return;
            }
            g(item);
        }
    }
}

#[derive(Clone)]
struct Fuse<I> { inner: I, done: bool }
impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;
    fn __each<F: FnMut(I::Item)>(&mut self, f: F) {
        if !self.done {
            self.inner.__each(f);
            self.done = true;
        }
    }
    fn __left(&self) -> Option<usize> { self.inner.__left() }
    fn __has_random_access(&self) -> bool { self.inner.__has_random_access() }
    fn __will_fold(&mut self) { self.inner.__will_fold() }
}
impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> { fn len(&self) -> usize { self.inner.len() } }
impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn __each_back<F: FnMut(I::Item)>(&mut self, f: F) { if !self.done { self.inner.__each_back(f) } }
}

/// `front` and `back` are the inner iterators that have been begun.
#[derive(Clone)]
struct Flatten<I, U> { inner: I, front: Option<U>, back: Option<U> }
impl<I: Iterator<Item: IntoIterator<IntoIter = U>>, U: Iterator> Iterator for Flatten<I, U> {
    type Item = U::Item;
    fn __each<F: FnMut(U::Item)>(&mut self, mut f: F) {
        let mut finish = |begun: &mut Option<U>| {
            begun.as_mut().map(|items| items.__each(&mut f));
            *begun = None;
        };
        finish(&mut self.front);
        for items in &mut self.inner {
            self.front = Some(items.into_iter());
            finish(&mut self.front);
        }
        finish(&mut self.back);
    }
    fn __will_fold(&mut self) { self.inner.__will_fold() }
}
impl<I: DoubleEndedIterator<Item: IntoIterator<IntoIter = U>>, U: DoubleEndedIterator> DoubleEndedIterator for Flatten<I, U> {
    fn __each_back<F: FnMut(U::Item)>(&mut self, mut f: F) {
        let mut finish = |begun: &mut Option<U>| {
            begun.as_mut().map(|items| items.__each_back(&mut f));
            *begun = None;
        };
        finish(&mut self.back);
        for items in Rev(&mut self.inner) {
            self.back = Some(items.into_iter());
            finish(&mut self.back);
        }
        finish(&mut self.front);
    }
}

#[derive(Clone)]
struct Rev<I>(I);
impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;
    fn __each<F: FnMut(I::Item)>(&mut self, f: F) { self.0.__each_back(f) }
    fn __left(&self) -> Option<usize> { self.0.__left() }
}
impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> { fn __each_back<F: FnMut(I::Item)>(&mut self, f: F) { self.0.__each(f) } }
impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> { fn len(&self) -> usize { self.0.len() } }

#[derive(Clone)]
struct Enumerate<I> { inner: I, seen: usize }
impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    fn __each<F: FnMut((usize, I::Item))>(&mut self, mut f: F) { self.inner.__each(|item| f((advance(&mut self.seen), item))) }
    fn __left(&self) -> Option<usize> { self.inner.__left() }
    fn __has_random_access(&self) -> bool { self.inner.__has_random_access() }
    fn __will_fold(&mut self) { self.inner.__will_fold() }
}
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn __each_back<F: FnMut((usize, I::Item))>(&mut self, mut f: F) { self.inner.__each_back(|item| f((self.seen + self.inner.len(), item))) }
}
impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> { fn len(&self) -> usize { self.inner.len() } }

fn advance(counter: &mut usize) -> usize {
    let old = *counter;
    *counter = old + 1;
    old
}

#[derive(Clone)]
struct Zip<A, B> { first: A, second: B, folds: bool }
impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);
    fn __each<F: FnMut((A::Item, B::Item))>(&mut self, mut f: F) {
        let is_counted = Self::__has_random_access(self) || self.folds && self.__left().is_some();
        if is_counted && self.__left() == Some(0) {
            return;
        }
        for first in &mut self.first {
            let Some(second) = self.second.next() else { return };
            f((first, second));
            if is_counted && self.__left() == Some(0) {
                return;
            }
        }
    }
    fn __left(&self) -> Option<usize> { Some(self.first.__left()?.min(self.second.__left()?)) }
    fn __has_random_access(&self) -> bool { self.first.__has_random_access() && self.second.__has_random_access() }
    fn __will_fold(&mut self) { self.folds = true }
}
impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Zip<A, B> {
    fn __each_back<F: FnMut((A::Item, B::Item))>(&mut self, f: F) {
        let (first, second) = (self.first.len(), self.second.len());
        Rev(&mut self.first).take(first.saturating_sub(second)).for_each(drop);
        Rev(&mut self.second).take(second.saturating_sub(first)).for_each(drop);
        Rev(&mut self.first).zip(Rev(&mut self.second)).__each(f)
    }
}
impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> { fn len(&self) -> usize { self.first.len().min(self.second.len()) } }

#[derive(Clone)]
struct Chain<A, B>(Fuse<A>, B);
impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;
    fn __each<F: FnMut(A::Item)>(&mut self, mut f: F) {
        self.0.__each(&mut f);
        self.1.__each(f);
    }
    fn __left(&self) -> Option<usize> { Some(self.0.__left()?.saturating_add(self.1.__left()?)) }
    fn __will_fold(&mut self) {
        self.0.__will_fold();
        self.1.__will_fold();
    }
}
impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator for Chain<A, B> {
    fn __each_back<F: FnMut(A::Item)>(&mut self, mut f: F) {
        self.1.__each_back(&mut f);
        self.0.__each_back(f);
    }
}

#[derive(Clone)]
struct Take<I> { inner: I, seen: usize, count: usize }
impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    fn __each<F: FnMut(I::Item)>(&mut self, mut f: F) {
        if self.seen == self.count {
            return;
        }
        for item in &mut self.inner {
            self.seen += 1;
            f(item);
            if self.seen == self.count {
                return;
            }
        }
        // As in `std`, the `None` counts too.
        self.seen += 1;
    }
    fn __left(&self) -> Option<usize> { Some(self.inner.__left()?.min(self.count - self.seen)) }
}
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn __each_back<F: FnMut(I::Item)>(&mut self, mut f: F) {
        if self.seen < self.count {
            self.inner.__each_back(|item| if self.seen + self.inner.len() < self.count { f(item) })
        }
    }
}
impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> { fn len(&self) -> usize { self.inner.len().min(self.count - self.seen) } }

#[derive(Clone)]
struct Skip<I> { inner: I, seen: usize, count: usize }
impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    fn __each<F: FnMut(I::Item)>(&mut self, mut f: F) {
        self.inner.__each(|item| if advance(&mut self.seen) >= self.count { f(item) });
        self.count = 0;
    }
    fn __left(&self) -> Option<usize> {
        if self.__has_random_access() { Some(self.inner.__left()?.saturating_sub(self.count.saturating_sub(self.seen))) } else { None }
    }
    fn __has_random_access(&self) -> bool { self.inner.__has_random_access() }
    fn __will_fold(&mut self) { self.inner.__will_fold() }
}
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn __each_back<F: FnMut(I::Item)>(&mut self, mut f: F) {
        if self.seen + self.inner.len() <= self.count {
            return;
        }
        for item in Rev(&mut self.inner) {
            f(item);
            if self.seen + self.inner.len() <= self.count {
                return;
            }
        }
    }
}
impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {
    fn len(&self) -> usize { self.inner.len().saturating_sub(self.count.saturating_sub(self.seen)) }
}

#[derive(Clone)]
struct StepBy<I> { inner: I, seen: usize, step: usize }
impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;
    fn __each<F: FnMut(I::Item)>(&mut self, mut f: F) {
        for item in &mut self.inner {
            if advance(&mut self.seen) % self.step == 0 {
                if is_known(self.step) && self.inner.__leap(self.step - 1) {
                    self.seen = 0;
                }
                f(item);
            }
        }
        self.seen = 1;
    }
    fn __left(&self) -> Option<usize> {
        let left = self.inner.__left().filter(|_| self.inner.__has_random_access())?;
        Some(self.seen.saturating_add(left).div_ceil(self.step) - self.seen.div_ceil(self.step))
    }
}
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn __each_back<F: FnMut(I::Item)>(&mut self, mut f: F) {
        self.inner.__each_back(|item| if (self.seen + self.inner.len()) % self.step == 0 { f(item) })
    }
}
impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {
    fn len(&self) -> usize { (self.seen + self.inner.len()).div_ceil(self.step) - self.seen.div_ceil(self.step) }
}

#[derive(Clone)]
struct Cycle<I> { first: I, inner: I }
impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;
    fn next(&mut self) -> Option<I::Item> {
        self.inner.next().or_else(|| {
            self.inner = self.first.clone();
            self.inner.next()
        })
    }
}

#[derive(Clone)]
struct Peekable<I: Iterator> { inner: I, peeked: Option<Option<I::Item>> }
impl<I: Iterator> Peekable<I> {
    fn peek(&mut self) -> Option<&I::Item> { self.peeked.get_or_insert_with(|| self.inner.next()).as_ref() }
    fn next_if<F: FnOnce(&I::Item) -> bool>(&mut self, f: F) -> Option<I::Item> {
        if self.peek().is_some_and(f) { self.peeked.take().flatten() } else { None }
    }
    fn next_if_eq<T>(&mut self, wanted: &T) -> Option<I::Item> where I::Item: PartialEq<T> { self.next_if(|item| *item == *wanted) }
}
impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;
    fn __each<F: FnMut(I::Item)>(&mut self, mut f: F) {
        match self.peeked.take() {
            Some(None) => return,
            Some(Some(item)) => f(item),
            None => {}
        }
        self.inner.__each(f)
    }
    fn __left(&self) -> Option<usize> { Some(self.inner.__left()?.saturating_add(matches!(self.peeked, Some(Some(_))) as usize)) }
    fn __will_fold(&mut self) { self.inner.__will_fold() }
}
impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {
    fn len(&self) -> usize { self.inner.len() + matches!(self.peeked, Some(Some(_))) as usize }
}
