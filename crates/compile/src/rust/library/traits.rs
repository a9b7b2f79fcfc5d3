// The evaluator's intrinsics, and the basic traits.

/// The same value as another type of the same shape.
#[intrinsic]
fn reinterpret<A, B>(value: A) -> B {}
/// Whether the condition is known, while compiling, to hold.
#[intrinsic]
fn surely(condition: bool) -> bool {}
#[intrinsic]
fn is_known<T>(integer: T) -> bool {}
/// These two refuse a secret.
#[intrinsic]
fn loop_bound<T>(integer: T) -> T {}
#[intrinsic]
fn known_size(size: usize) -> usize {}
#[intrinsic]
fn uninitialized<T>(length: usize) -> [T] {}
#[intrinsic]
fn panic_with(message: &str) -> ! {}
/// Whether a < b and whether a > b, by `Ord` if `total` and else by `PartialOrd`.
#[intrinsic]
fn order<T>(a: &T, b: &T, total: bool) -> (bool, bool) {}
/// Whether values that compare as equal are the same.
#[intrinsic]
fn has_derived_order<T>() -> bool {}

// `derived_NAME` is the method NAME of a type that derives its trait.
#[intrinsic]
fn derived_clone<T>(value: &T) -> T {}
#[intrinsic]
fn derived_default<T>() -> T {}
#[intrinsic]
fn derived_eq<T>(a: &T, b: &T) -> bool {}
fn derived_lt<T>(a: &T, b: &T) -> bool { order(a, b, false).0 }
fn derived_gt<T>(a: &T, b: &T) -> bool { order(a, b, false).1 }
fn derived_le<T>(a: &T, b: &T) -> bool { !order(a, b, false).1 }
fn derived_ge<T>(a: &T, b: &T) -> bool { !order(a, b, false).0 }
fn derived_partial_cmp<T>(a: &T, b: &T) -> Option<Ordering> { Some(ordering(order(a, b, false))) }
fn derived_cmp<T>(a: &T, b: &T) -> Ordering { ordering(order(a, b, true)) }

fn ordering((less, greater): (bool, bool)) -> Ordering {
    if less { Ordering::Less } else if greater { Ordering::Greater } else { Ordering::Equal }
}

trait Sized {}
trait Send {}
trait Sync {}
trait Debug {}
trait Display {}
trait Hash {}
trait Copy: Clone {}
trait Eq: PartialEq {}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct PhantomData<T>;

/// `Fn`, `FnMut` and `FnOnce` in one.
trait Fn<Args> {
    type Output;
}
/// What `Fn` and `FnMut` promise besides. A mere `FnOnce` that is `Copy` is called on a copy.
trait CalledInPlace {}
impl<A, F: Fn<A>> Fn<A> for &F { type Output = F::Output; }
impl<A, F: Fn<A>> Fn<A> for &mut F { type Output = F::Output; }

trait Clone {
    fn clone(&self) -> Self;
    fn clone_from(&mut self, source: &Self) { *self = source.clone() }
}

trait Default {
    fn default() -> Self;
}

trait PartialEq<R = Self> {
    fn eq(&self, other: &R) -> bool;
    fn ne(&self, other: &R) -> bool { !self.eq(other) }
}

trait PartialOrd<R = Self>: PartialEq<R> {
    fn partial_cmp(&self, other: &R) -> Option<Ordering>;
    fn lt(&self, other: &R) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_lt) }
    fn le(&self, other: &R) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_le) }
    fn gt(&self, other: &R) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_gt) }
    fn ge(&self, other: &R) -> bool { self.partial_cmp(other).is_some_and(Ordering::is_ge) }
}

trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;
    fn max(self, other: Self) -> Self { if other < self { self } else { other } }
    fn min(self, other: Self) -> Self { if other < self { other } else { self } }
    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "assertion failed: min <= max");
        if self < min { min } else if self > max { max } else { self }
    }
}

fn max<T: Ord>(a: T, b: T) -> T { a.max(b) }
fn min<T: Ord>(a: T, b: T) -> T { a.min(b) }

impl<A: PartialEq<B>, B> PartialEq<&B> for &A {
    fn eq(&self, other: &&B) -> bool { A::eq(*self, *other) }
    fn ne(&self, other: &&B) -> bool { A::ne(*self, *other) }
}
impl<A: PartialEq<B>, B> PartialEq<&mut B> for &mut A { fn eq(&self, other: &&mut B) -> bool { **self == **other } }
impl<A: PartialEq<B>, B> PartialEq<&B> for &mut A { fn eq(&self, other: &&B) -> bool { **self == **other } }
impl<A: PartialEq<B>, B> PartialEq<&mut B> for &A { fn eq(&self, other: &&mut B) -> bool { **self == **other } }
impl<A: Eq> Eq for &A {}
impl<A: Eq> Eq for &mut A {}

impl<A: PartialOrd<B>, B> PartialOrd<&B> for &A {
    fn partial_cmp(&self, other: &&B) -> Option<Ordering> { A::partial_cmp(*self, *other) }
    fn lt(&self, other: &&B) -> bool { **self < **other }
    fn le(&self, other: &&B) -> bool { **self <= **other }
    fn gt(&self, other: &&B) -> bool { **self > **other }
    fn ge(&self, other: &&B) -> bool { **self >= **other }
}
impl<A: PartialOrd<B>, B> PartialOrd<&mut B> for &mut A {
    fn partial_cmp(&self, other: &&mut B) -> Option<Ordering> { A::partial_cmp(&**self, &**other) }
}
impl<A: Ord> Ord for &A { fn cmp(&self, other: &&A) -> Ordering { A::cmp(*self, *other) } }
impl<A: Ord> Ord for &mut A { fn cmp(&self, other: &&mut A) -> Ordering { A::cmp(&**self, &**other) } }

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i8)]
enum Ordering { Less = -1, Equal = 0, Greater = 1 }

impl Ordering {
    fn is_eq(self) -> bool { matches!(self, Self::Equal) }
    fn is_lt(self) -> bool { matches!(self, Self::Less) }
    fn is_gt(self) -> bool { matches!(self, Self::Greater) }
    fn is_ne(self) -> bool { !self.is_eq() }
    fn is_le(self) -> bool { !self.is_gt() }
    fn is_ge(self) -> bool { !self.is_lt() }
    fn reverse(self) -> Self { ordering((self.is_gt(), self.is_lt())) }
    fn then(self, other: Self) -> Self { if self.is_eq() { other } else { self } }
    fn then_with<F: FnOnce() -> Self>(self, f: F) -> Self { if self.is_eq() { f() } else { self } }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Reverse<T>(T);

impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> { other.0.partial_cmp(&self.0) }
    fn lt(&self, other: &Self) -> bool { other.0 < self.0 }
}
impl<T: Ord> Ord for Reverse<T> { fn cmp(&self, other: &Self) -> Ordering { other.0.cmp(&self.0) } }

trait From<T> { fn from(value: T) -> Self; }
trait Into<T> { fn into(self) -> T; }
trait TryFrom<T> { type Error; fn try_from(value: T) -> Result<Self, Self::Error>; }
trait TryInto<T> { type Error; fn try_into(self) -> Result<T, Self::Error>; }

impl<T> From<T> for T { fn from(value: T) -> T { value } }
impl<T, U: From<T>> Into<U> for T { fn into(self) -> U { U::from(self) } }
impl<T, U: TryFrom<T>> TryInto<U> for T {
    type Error = U::Error;
    fn try_into(self) -> Result<U, U::Error> { U::try_from(self) }
}

trait Neg { type Output; fn neg(self) -> Self::Output; }
trait Not { type Output; fn not(self) -> Self::Output; }
trait Index<I> { type Output; fn index(&self, index: I) -> &Self::Output; }
trait IndexMut<I>: Index<I> { fn index_mut(&mut self, index: I) -> &mut Self::Output; }

impl Not for bool { type Output = bool; fn not(self) -> bool { !self } }

impl bool {
    fn then_some<T>(self, value: T) -> Option<T> { if self { Some(value) } else { None } }
    fn then<T, F: FnOnce() -> T>(self, f: F) -> Option<T> { if self { Some(f()) } else { None } }
}

fn identity<T>(value: T) -> T { value }
fn drop<T>(value: T) {}
fn swap<T>(a: &mut T, b: &mut T) { (*a, *b) = (*b, *a) }
fn take<T: Default>(place: &mut T) -> T { replace(place, T::default()) }
fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}
