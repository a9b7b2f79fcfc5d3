// Ranges, as iterators and as the ends of slices.

#[derive(Clone, Default, PartialEq, Eq)]
struct Range<T> { start: T, end: T }
#[derive(Clone, PartialEq, Eq)]
struct RangeInclusive<T> { start: T, end: T, exhausted: bool }
#[derive(Clone, PartialEq, Eq)]
struct RangeFrom<T> { start: T }
#[derive(Clone, Copy, PartialEq, Eq)]
struct RangeTo<T> { end: T }
#[derive(Clone, Copy, PartialEq, Eq)]
struct RangeToInclusive<T> { end: T }
#[derive(Clone, Copy, PartialEq, Eq)]
struct RangeFull;

impl<T: PartialOrd> Range<T> {
    fn contains(&self, item: &T) -> bool { self.start <= *item && *item < self.end }
    fn is_empty(&self) -> bool { !(self.start < self.end) }
}

impl<T: PartialOrd> RangeInclusive<T> {
    fn new(start: T, end: T) -> Self { start..=end }
    fn start(&self) -> &T { &self.start }
    fn end(&self) -> &T { &self.end }
    fn contains(&self, item: &T) -> bool { !self.exhausted && self.start <= *item && *item <= self.end }
    fn is_empty(&self) -> bool { self.exhausted || !(self.start <= self.end) }
}

impl<T: PartialOrd> RangeFrom<T> { fn contains(&self, item: &T) -> bool { self.start <= *item } }
impl<T: PartialOrd> RangeTo<T> { fn contains(&self, item: &T) -> bool { *item < self.end } }
impl<T: PartialOrd> RangeToInclusive<T> { fn contains(&self, item: &T) -> bool { *item <= self.end } }

impl<T: Integer> Iterator for Range<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        if self.start < self.end { Some(replace(&mut self.start, self.start + 1)) } else { None }
    }
    fn __each<F: FnMut(T)>(&mut self, mut f: F) {
        (self.start, self.end) = (loop_bound(self.start), loop_bound(self.end));
        while self.start < self.end {
            let item = self.start;
            self.start = item + 1;
            f(item);
        }
    }
    fn __leap(&mut self, count: usize) -> bool {
        if self.start < self.end {
            self.start = if self.end.abs_diff(self.start) as u128 > count as u128 { self.start + count as T } else { self.end };
        }
        true
    }
    fn nth(&mut self, index: usize) -> Option<T> {
        self.start = self.start.min(self.end);
        self.__leap(index);
        self.next()
    }
    fn __left(&self) -> Option<usize> { Some(if self.start < self.end { distance(self.start, self.end) } else { 0 }) }
    fn __has_random_access(&self) -> bool { T::BITS <= 64 }
}

fn distance<T: Integer>(start: T, end: T) -> usize { usize::try_from(end.abs_diff(start)).unwrap_or(usize::MAX) }

impl<T: Integer> DoubleEndedIterator for Range<T> {
    fn __each_back<F: FnMut(T)>(&mut self, mut f: F) {
        (self.start, self.end) = (loop_bound(self.start), loop_bound(self.end));
        while self.start < self.end {
            self.end -= 1;
            f(self.end);
        }
    }
}

impl<T: Integer> ExactSizeIterator for Range<T> {
    fn len(&self) -> usize { if self.start < self.end { self.end.abs_diff(self.start) as usize } else { 0 } }
}

impl<T: Integer> Iterator for RangeInclusive<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        let item = self.start;
        if self.exhausted || item > self.end {
            return None;
        }
        if item < self.end { self.start += 1 } else { self.exhausted = true }
        Some(item)
    }
    fn __each<F: FnMut(T)>(&mut self, mut f: F) {
        (self.start, self.end) = (loop_bound(self.start), loop_bound(self.end));
        while let Some(item) = self.next() {
            f(item);
        }
    }
    fn __left(&self) -> Option<usize> { Some(if self.is_empty() { 0 } else { distance(self.start, self.end).saturating_add(1) }) }
}

impl<T: Integer> DoubleEndedIterator for RangeInclusive<T> {
    fn __each_back<F: FnMut(T)>(&mut self, mut f: F) {
        (self.start, self.end) = (loop_bound(self.start), loop_bound(self.end));
        while !self.exhausted && self.start <= self.end {
            let item = self.end;
            if self.start < item { self.end -= 1 } else { self.exhausted = true }
            f(item);
        }
    }
}

impl<T: Integer> ExactSizeIterator for RangeInclusive<T> {
    fn len(&self) -> usize { if self.is_empty() { 0 } else { self.end.abs_diff(self.start) as usize + 1 } }
}

impl<T: Integer> Iterator for RangeFrom<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> { Some(replace(&mut self.start, self.start + 1)) }
    fn __left(&self) -> Option<usize> { Some(usize::MAX) }
}

/// What `slice[range]` passes to the evaluator: the start, the end, and whether there is an end.
trait SliceRange { fn ends(self) -> (usize, usize, bool); }

impl SliceRange for Range<usize> { fn ends(self) -> (usize, usize, bool) { (self.start, self.end, true) } }
impl SliceRange for RangeFrom<usize> { fn ends(self) -> (usize, usize, bool) { (self.start, 0, false) } }
impl SliceRange for RangeTo<usize> { fn ends(self) -> (usize, usize, bool) { (0, self.end, true) } }
impl SliceRange for RangeFull { fn ends(self) -> (usize, usize, bool) { (0, 0, false) } }
impl SliceRange for RangeToInclusive<usize> { fn ends(self) -> (usize, usize, bool) { (0..=self.end).ends() } }
impl SliceRange for RangeInclusive<usize> {
    fn ends(self) -> (usize, usize, bool) {
        let end = self.end.saturating_add(1);
        (if self.exhausted { end } else { self.start }, end, true)
    }
}
