// `Wrapping`. Its binary operators are generated along with those of the integers.

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Wrapping<T>(T);

impl<T: Integer> Neg for Wrapping<T> { type Output = Self; fn neg(self) -> Self { Wrapping(0 - self.0) } }
impl<T: Integer> Not for Wrapping<T> { type Output = Self; fn not(self) -> Self { Wrapping(!self.0) } }

impl<T: Integer> Sum for Wrapping<T> {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self { items.fold(Wrapping(0), |total, item| total + item) }
}
impl<T: Integer> Sum<&Wrapping<T>> for Wrapping<T> { fn sum<I: Iterator<Item = &Self>>(items: I) -> Self { items.copied().sum() } }
impl<T: Integer> Product for Wrapping<T> {
    fn product<I: Iterator<Item = Self>>(items: I) -> Self { items.fold(Wrapping(1), |total, item| total * item) }
}
