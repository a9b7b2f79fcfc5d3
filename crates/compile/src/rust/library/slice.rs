// Slices, arrays and `str`.

impl<T> [T] {
    #[intrinsic] fn len(&self) -> usize {}
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn first(&self) -> Option<&T> { self.get(0) }
    fn first_mut(&mut self) -> Option<&mut T> { self.get_mut(0) }
    fn last(&self) -> Option<&T> { self.get(self.len() - 1) }
    fn last_mut(&mut self) -> Option<&mut T> { self.get_mut(self.len() - 1) }
    fn get<I: SliceIndex<T>>(&self, index: I) -> Option<&I::Output> { index.look_up(self) }
    fn get_mut<I: SliceIndex<T>>(&mut self, index: I) -> Option<&mut I::Output> { index.look_up_mut(self) }
    fn split_first(&self) -> Option<(&T, &[T])> { if let [first, rest @ ..] = self { Some((first, rest)) } else { None } }
    fn split_last(&self) -> Option<(&T, &[T])> { if let [rest @ .., last] = self { Some((last, rest)) } else { None } }
    fn split_first_mut(&mut self) -> Option<(&mut T, &mut [T])> { if let [first, rest @ ..] = self { Some((first, rest)) } else { None } }
    fn split_last_mut(&mut self) -> Option<(&mut T, &mut [T])> { if let [rest @ .., last] = self { Some((last, rest)) } else { None } }
    fn split_at(&self, middle: usize) -> (&[T], &[T]) { (&self[..middle], &self[middle..]) }
    fn split_at_mut(&mut self, middle: usize) -> (&mut [T], &mut [T]) { (&mut self[..middle], &mut self[middle..]) }

    fn iter(&self) -> Iter<T> { indexed(self.len(), |index| &self[index]) }
    fn iter_mut(&mut self) -> IterMut<T> { indexed(self.len(), |index| &mut self[index]) }
    fn windows(&self, size: usize) -> Indexed<&[T]> {
        assert!(known_size(size) > 0, "window size must be non-zero");
        indexed((self.len() + 1).saturating_sub(size), |index| &self[index..index + size])
    }
    fn chunks(&self, size: usize) -> Indexed<&[T]> { indexed(chunk_count(self.len(), size), |index| &self[chunk(self.len(), size, index)]) }
    fn chunks_mut(&mut self, size: usize) -> Indexed<&mut [T]> {
        indexed(chunk_count(self.len(), size), |index| &mut self[chunk(self.len(), size, index)])
    }
    fn rchunks(&self, size: usize) -> Indexed<&[T]> {
        indexed(chunk_count(self.len(), size), |index| {
            let end = self.len() - index * size;
            &self[end.saturating_sub(size)..end]
        })
    }
    fn chunks_exact(&self, size: usize) -> Indexed<&[T]> { Indexed { back: self.len() / size.max(1), ..self.chunks(size) } }
    fn chunks_exact_mut(&mut self, size: usize) -> Indexed<&mut [T]> { Indexed { back: self.len() / size.max(1), ..self.chunks_mut(size) } }

    fn contains(&self, wanted: &T) -> bool where T: PartialEq { self.iter().any(|item| *item == *wanted) }
    fn starts_with(&self, start: &[T]) -> bool where T: PartialEq { start.len() <= self.len() && *start == self[..start.len()] }
    fn ends_with(&self, end: &[T]) -> bool where T: PartialEq { end.len() <= self.len() && *end == self[self.len() - end.len()..] }
    fn strip_prefix(&self, start: &[T]) -> Option<&[T]> where T: PartialEq {
        (start.len() <= self.len() && self[..start.len()] == *start).then(|| &self[start.len()..])
    }
    fn is_sorted(&self) -> bool where T: PartialOrd { self.iter().is_sorted() }

    fn swap(&mut self, a: usize, b: usize) { (self[a], self[b]) = (self[b], self[a]) }
    fn fill(&mut self, value: T) where T: Clone {
        if let [rest @ .., last] = self {
            rest.iter_mut().for_each(|item| item.clone_from(&value));
            *last = value;
        }
    }
    fn fill_with<F: FnMut() -> T>(&mut self, mut f: F) { self.iter_mut().for_each(|item| *item = f()) }
    fn copy_from_slice(&mut self, source: &[T]) {
        assert!(self.len() == source.len(), "source slice length does not match destination slice length");
        *self = *source;
    }
    fn clone_from_slice(&mut self, source: &[T]) where T: Clone { self.copy_from_slice(&derived_clone(source)) }
    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        swap(self, other)
    }
    fn copy_within<R: SliceRange>(&mut self, source: R, start: usize) {
        let source = self[source];
        self[start..start + source.len()] = source;
    }
    fn reverse(&mut self) {
        for index in 0..self.len() / 2 {
            self.swap(index, self.len() - 1 - index);
        }
    }
    fn rotate_right(&mut self, count: usize) {
        assert!(count <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(self.len() - count)
    }
    fn rotate_left(&mut self, count: usize) {
        let (length, mut step) = (self.len(), 1);
        assert!(count <= length, "assertion failed: mid <= self.len()");
        while step <= length {
            if count & step != 0 {
                let old = *self;
                self[..length - step] = old[step..];
                self[length - step..] = old[..step];
            }
            step *= 2;
        }
    }

    fn sort(&mut self) where T: Ord {
        if has_derived_order::<T>() {
            sorting_network(self.len(), |a, b| if self[b] < self[a] { self.swap(a, b) })
        } else {
            sort_stably(self, |a, b| a < b)
        }
    }
    fn sort_by<F: FnMut(&T, &T) -> Ordering>(&mut self, mut f: F) { sort_stably(self, |a, b| f(a, b).is_lt()) }
    fn sort_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut f: F) { sort_stably(self, |a, b| f(a) < f(b)) }
    fn sort_by_cached_key<K: Ord, F: FnMut(&T) -> K>(&mut self, mut f: F) {
        if self.len() > 1 {
            let mut keyed = uninitialized::<(K, T)>(self.len());
            self.iter().enumerate().for_each(|(index, item)| keyed[index] = (f(item), *item));
            sort_stably(&mut keyed, |a, b| a.0 < b.0);
            self.iter_mut().enumerate().for_each(|(index, item)| *item = keyed[index].1);
        }
    }
    fn sort_unstable(&mut self) where T: Ord { self.sort() }
    fn sort_unstable_by<F: FnMut(&T, &T) -> Ordering>(&mut self, f: F) { self.sort_by(f) }
    fn sort_unstable_by_key<K: Ord, F: FnMut(&T) -> K>(&mut self, f: F) { self.sort_by_key(f) }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize> where T: Ord { self.binary_search_by(|item| item.cmp(wanted)) }
    fn binary_search_by_key<K: Ord, F: FnMut(&T) -> K>(&self, wanted: &K, mut f: F) -> Result<usize, usize> {
        self.binary_search_by(|item| f(item).cmp(wanted))
    }
    fn partition_point<F: FnMut(&T) -> bool>(&self, mut f: F) -> usize {
        self.binary_search_by(|item| if f(item) { Ordering::Less } else { Ordering::Greater }).unwrap_or_else(identity)
    }
    /// It makes the probes that `std` makes, so it finds the same one of several equal elements.
    fn binary_search_by<F: FnMut(&T) -> Ordering>(&self, mut f: F) -> Result<usize, usize> {
        let (mut base, mut size) = (0, self.len());
        if size == 0 {
            return Err(0);
        }
        while size > 1 {
            base += if f(&self[base + size / 2]).is_gt() { 0 } else { size / 2 };
            size -= size / 2;
        }
        let last = f(&self[base]);
        if last.is_eq() { Ok(base) } else { Err(base + last.is_lt() as usize) }
    }
}

impl [u8] {
    fn is_ascii(&self) -> bool { self.iter().all(u8::is_ascii) }
    fn make_ascii_lowercase(&mut self) { self.iter_mut().for_each(u8::make_ascii_lowercase) }
    fn make_ascii_uppercase(&mut self) { self.iter_mut().for_each(u8::make_ascii_uppercase) }
    fn eq_ignore_ascii_case(&self, other: &[u8]) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.eq_ignore_ascii_case(b))
    }
}

impl<T, const N: usize> [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        let mut flat = uninitialized(self.len() * N);
        for (index, row) in self.iter().enumerate() {
            flat[index * N..][..N].copy_from_slice(row);
        }
        &flat
    }
}

fn chunk_count(length: usize, size: usize) -> usize {
    assert!(known_size(size) > 0, "chunk size must be non-zero");
    length.div_ceil(size)
}

fn chunk(length: usize, size: usize, index: usize) -> Range<usize> { index * size..length.min(index * size + size) }

/// Batcher's merge exchange (Knuth's algorithm 5.2.2M): the pairs to put in order, whatever the data.
fn sorting_network<F: FnMut(usize, usize)>(length: usize, mut order_pair: F) {
    let top = length.next_power_of_two() / 2;
    let mut p = top;
    while p > 0 {
        let (mut q, mut r, mut distance) = (top, 0, p);
        loop {
            for index in 0..length - distance {
                if index & p == r {
                    order_pair(index, index + distance);
                }
            }
            if q == p {
                break;
            }
            (distance, q, r) = (q - p, q / 2, p);
        }
        p /= 2;
    }
}

/// A network is not stable, so each element carries its first position to break ties.
fn sort_stably<T, F: FnMut(&T, &T) -> bool>(items: &mut [T], mut less: F) {
    let mut origins = uninitialized::<usize>(items.len());
    (0..items.len()).for_each(|index| origins[index] = index);
    sorting_network(items.len(), |a, b| {
        let (x, y) = (&items[a], &items[b]);
        if less(y, x) | (origins[b] < origins[a] && !less(x, y)) {
            items.swap(a, b);
            origins.swap(a, b);
        }
    })
}

trait SliceIndex<T> {
    type Output;
    fn look_up(self, slice: &[T]) -> Option<&Self::Output>;
    fn look_up_mut(self, slice: &mut [T]) -> Option<&mut Self::Output>;
}

impl<T> SliceIndex<T> for usize {
    type Output = T;
    fn look_up(self, slice: &[T]) -> Option<&T> { (self < slice.len()).then(|| &slice[self]) }
    fn look_up_mut(self, slice: &mut [T]) -> Option<&mut T> { (self < slice.len()).then(|| &mut slice[self]) }
}

impl<T, R: SliceRange> SliceIndex<T> for R {
    type Output = [T];
    fn look_up(self, slice: &[T]) -> Option<&[T]> { fits(self, slice.len()).then(|| &slice[self]) }
    fn look_up_mut(self, slice: &mut [T]) -> Option<&mut [T]> { fits(self, slice.len()).then(|| &mut slice[self]) }
}

fn fits<R: SliceRange>(range: R, length: usize) -> bool {
    let (start, end, has_end) = range.ends();
    if has_end { start <= end && end <= length } else { start <= length }
}

fn array_from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut f: F) -> [T; N] {
    let mut items = uninitialized(N);
    for index in 0..N {
        items[index] = f(index);
    }
    reinterpret::<[T], _>(items)
}

impl<T, const N: usize> [T; N] {
    fn map<F: FnMut(T) -> U, U>(self, mut f: F) -> [U; N] { array_from_fn(|index| f(self[index])) }
    fn as_slice(&self) -> &[T] { self }
    fn as_mut_slice(&mut self) -> &mut [T] { self }
    fn each_ref(&self) -> [&T; N] { reinterpret(self) }
    fn each_mut(&mut self) -> [&mut T; N] { array_from_fn(|index| &mut self[index]) }
}

trait AsRef<T> { fn as_ref(&self) -> &T; }

impl<T> AsRef<[T]> for [T] { fn as_ref(&self) -> &[T] { self } }
impl<T, const N: usize> AsRef<[T]> for [T; N] { fn as_ref(&self) -> &[T] { self } }
impl<T: AsRef<U>, U> AsRef<U> for &T { fn as_ref(&self) -> &U { T::as_ref(self) } }

#[derive(Clone, Copy)]
struct TryFromSliceError;

impl<T, const N: usize> TryFrom<&[T]> for [T; N] {
    type Error = TryFromSliceError;
    fn try_from(slice: &[T]) -> Result<Self, TryFromSliceError> { if slice.len() == N { Ok(reinterpret(slice)) } else { Err(TryFromSliceError) } }
}

impl<T, const N: usize> TryFrom<&[T]> for &[T; N] {
    type Error = TryFromSliceError;
    fn try_from(slice: &[T]) -> Result<Self, TryFromSliceError> { reinterpret(<[T; N]>::try_from(slice)) }
}

impl<T: PartialEq, const N: usize> PartialEq<[T]> for [T; N] { fn eq(&self, other: &[T]) -> bool { self[..] == *other } }
impl<T: PartialEq, const N: usize> PartialEq<&[T]> for [T; N] { fn eq(&self, other: &&[T]) -> bool { self[..] == **other } }
impl<T: PartialEq, const N: usize> PartialEq<[T; N]> for [T] { fn eq(&self, other: &[T; N]) -> bool { *self == other[..] } }
impl<T: PartialEq, const N: usize> PartialEq<[T; N]> for &[T] { fn eq(&self, other: &[T; N]) -> bool { **self == other[..] } }
impl<T: PartialEq, const N: usize> PartialEq<[T; N]> for &mut [T] { fn eq(&self, other: &[T; N]) -> bool { **self == other[..] } }

impl<T> Default for &[T] { fn default() -> Self { &[] } }
impl<T> Default for &mut [T] { fn default() -> Self { &mut [] } }
impl Default for &str { fn default() -> Self { "" } }

impl str {
    fn as_bytes(&self) -> &[u8] { reinterpret(self) }
    fn len(&self) -> usize { self.as_bytes().len() }
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn chars(&self) -> impl DoubleEndedIterator<Item = char> + Clone {
        let bytes = self.as_bytes();
        (0..bytes.len()).filter(|&at| bytes[at] >> 6 != 0b10).map(|at| {
            let length = bytes[at].leading_ones() as usize;
            let following = bytes.iter().skip(at + 1).take(length.saturating_sub(1));
            reinterpret::<u32, char>(following.fold((bytes[at] & 0x7f >> length) as u32, |code, byte| code << 6 | (byte & 0x3f) as u32))
        })
    }
    fn bytes(&self) -> Indexed<u8> { reinterpret(self.as_bytes().iter()) }
}

/// The items at the positions `front..back` of anything that has `length` of them.
#[derive(Clone)]
struct Indexed<T> { item: fn(usize) -> T, front: usize, back: usize, length: usize, has_random_access: bool }

type Iter<T> = Indexed<&T>;
type IterMut<T> = Indexed<&mut T>;
type ArrayIter<T, const N: usize> = Indexed<T>;

fn indexed<T>(length: usize, item: fn(usize) -> T) -> Indexed<T> { Indexed { item, front: 0, back: length, length, has_random_access: true } }

impl<T> Iterator for Indexed<T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        if self.front < self.back { Some((self.item)(replace(&mut self.front, self.front + 1))) } else { None }
    }
    fn __each<F: FnMut(T)>(&mut self, mut f: F) {
        // After a search, `front` is a secret. Going through every position keeps the loop's length known.
        let (front, item) = (self.front, self.item);
        let mut index = if is_known(front) { front } else { 0 };
        while index < self.length && index < self.back {
            if index >= front {
                self.front = index + 1;
                f(item(index));
            }
            index += 1;
        }
    }
    fn __left(&self) -> Option<usize> { Some(self.len()) }
    fn __has_random_access(&self) -> bool { self.has_random_access }
}

impl<T> DoubleEndedIterator for Indexed<T> {
    fn __each_back<F: FnMut(T)>(&mut self, mut f: F) {
        let (back, item) = (self.back, self.item);
        let mut index = if is_known(back) { back } else { self.length };
        while index > 0 && index > self.front {
            index -= 1;
            if index < back {
                self.back = index;
                f(item(index));
            }
        }
    }
}

impl<T> ExactSizeIterator for Indexed<T> { fn len(&self) -> usize { self.back - self.front } }

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = Indexed<T>;
    fn into_iter(self) -> Indexed<T> { Indexed { has_random_access: false, ..indexed(N, |index| self[index]) } }
}
impl<T, const N: usize> IntoIterator for &[T; N] { type Item = &T; type IntoIter = Iter<T>; fn into_iter(self) -> Iter<T> { self.iter() } }
impl<T> IntoIterator for &[T] { type Item = &T; type IntoIter = Iter<T>; fn into_iter(self) -> Iter<T> { self.iter() } }
impl<T, const N: usize> IntoIterator for &mut [T; N] { type Item = &mut T; type IntoIter = IterMut<T>; fn into_iter(self) -> IterMut<T> { self.iter_mut() } }
impl<T> IntoIterator for &mut [T] { type Item = &mut T; type IntoIter = IterMut<T>; fn into_iter(self) -> IterMut<T> { self.iter_mut() } }
