// `Option`, `Result` and `?`.

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Option<T> { #[default] None, Some(T) }

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Result<T, E> { Ok(T), Err(E) }

impl<T> Option<T> {
    fn is_some(&self) -> bool { matches!(self, Some(_)) }
    fn is_none(&self) -> bool { !self.is_some() }
    fn is_some_and<F: FnOnce(T) -> bool>(self, f: F) -> bool { self.map_or(false, f) }
    fn is_none_or<F: FnOnce(T) -> bool>(self, f: F) -> bool { self.map_or(true, f) }
    fn as_ref(&self) -> Option<&T> { reinterpret(self) }
    fn as_mut(&mut self) -> Option<&mut T> { if let Some(x) = self { Some(x) } else { None } }
    fn unwrap(self) -> T { self.expect("called `Option::unwrap()` on a `None` value") }
    fn expect(self, message: &str) -> T { if let Some(x) = self { x } else { panic_with(message) } }
    fn unwrap_or(self, default: T) -> T { if let Some(x) = self { x } else { default } }
    fn unwrap_or_else<F: FnOnce() -> T>(self, f: F) -> T { if let Some(x) = self { x } else { f() } }
    fn unwrap_or_default(self) -> T where T: Default { self.unwrap_or_else(T::default) }
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Option<U> { if let Some(x) = self { Some(f(x)) } else { None } }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { if let Some(x) = self { f(x) } else { default } }
    fn map_or_else<U, D: FnOnce() -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U {
        if let Some(x) = self { f(x) } else { default() }
    }
    fn ok_or<E>(self, error: E) -> Result<T, E> { if let Some(x) = self { Ok(x) } else { Err(error) } }
    fn ok_or_else<E, F: FnOnce() -> E>(self, f: F) -> Result<T, E> { if let Some(x) = self { Ok(x) } else { Err(f()) } }
    fn and<U>(self, other: Option<U>) -> Option<U> { if self.is_some() { other } else { None } }
    fn and_then<U, F: FnOnce(T) -> Option<U>>(self, f: F) -> Option<U> { self.map_or(None, f) }
    fn filter<F: FnOnce(&T) -> bool>(self, f: F) -> Self { if let Some(x) = self && f(&x) { Some(x) } else { None } }
    fn or(self, other: Self) -> Self { if self.is_some() { self } else { other } }
    fn or_else<F: FnOnce() -> Self>(self, f: F) -> Self { if self.is_some() { self } else { f() } }
    fn xor(self, other: Self) -> Self { if self.is_some() == other.is_some() { None } else { self.or(other) } }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> { Some((self?, other?)) }
    fn take(&mut self) -> Self { replace(self, None) }
    fn take_if<F: FnOnce(&mut T) -> bool>(&mut self, f: F) -> Self { if self.as_mut().is_some_and(f) { self.take() } else { None } }
    fn inspect<F: FnOnce(&T)>(self, f: F) -> Self {
        self.as_ref().map(f);
        self
    }
    fn replace(&mut self, value: T) -> Self { replace(self, Some(value)) }
    fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }
    fn get_or_insert(&mut self, value: T) -> &mut T { self.insert(self.unwrap_or(value)) }
    fn get_or_insert_with<F: FnOnce() -> T>(&mut self, f: F) -> &mut T { self.insert(self.unwrap_or_else(f)) }
    fn iter(&self) -> Once<&T> { Once(self.as_ref()) }
    fn iter_mut(&mut self) -> Once<&mut T> { Once(self.as_mut()) }
}

impl<T> Option<&T> {
    fn copied(self) -> Option<T> { reinterpret(self) }
    fn cloned(self) -> Option<T> where T: Clone { self.map(T::clone) }
}

impl<T> Option<&mut T> {
    fn copied(self) -> Option<T> { self.map(|x| *x) }
}

impl<T> Option<Option<T>> {
    fn flatten(self) -> Option<T> { self? }
}

impl<T> From<T> for Option<T> { fn from(value: T) -> Self { Some(value) } }

impl<T> IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = Once<T>;
    fn into_iter(self) -> Once<T> { Once(self) }
}

impl<T> IntoIterator for &Option<T> {
    type Item = &T;
    type IntoIter = Once<&T>;
    fn into_iter(self) -> Once<&T> { self.iter() }
}

impl<T> IntoIterator for &mut Option<T> { type Item = &mut T; type IntoIter = Once<&mut T>; fn into_iter(self) -> Once<&mut T> { self.iter_mut() } }
impl<T, E> IntoIterator for Result<T, E> { type Item = T; type IntoIter = Once<T>; fn into_iter(self) -> Once<T> { Once(self.ok()) } }

impl<T, E> Result<T, E> {
    fn is_ok(&self) -> bool { matches!(self, Ok(_)) }
    fn is_err(&self) -> bool { !self.is_ok() }
    fn is_ok_and<F: FnOnce(T) -> bool>(self, f: F) -> bool { self.ok().is_some_and(f) }
    fn is_err_and<F: FnOnce(E) -> bool>(self, f: F) -> bool { self.err().is_some_and(f) }
    fn ok(self) -> Option<T> { if let Ok(x) = self { Some(x) } else { None } }
    fn err(self) -> Option<E> { if let Err(e) = self { Some(e) } else { None } }
    fn as_ref(&self) -> Result<&T, &E> { reinterpret(self) }
    fn unwrap(self) -> T { self.expect("called `Result::unwrap()` on an `Err` value") }
    fn unwrap_err(self) -> E { self.err().expect("called `Result::unwrap_err()` on an `Ok` value") }
    fn expect(self, message: &str) -> T { self.ok().expect(message) }
    fn unwrap_or(self, default: T) -> T { self.ok().unwrap_or(default) }
    fn unwrap_or_else<F: FnOnce(E) -> T>(self, f: F) -> T { match self { Ok(x) => x, Err(e) => f(e) } }
    fn unwrap_or_default(self) -> T where T: Default { self.ok().unwrap_or_default() }
    fn map<U, F: FnOnce(T) -> U>(self, f: F) -> Result<U, E> { match self { Ok(x) => Ok(f(x)), Err(e) => Err(e) } }
    fn map_or<U, F: FnOnce(T) -> U>(self, default: U, f: F) -> U { self.ok().map_or(default, f) }
    fn map_or_else<U, D: FnOnce(E) -> U, F: FnOnce(T) -> U>(self, default: D, f: F) -> U { match self { Ok(x) => f(x), Err(e) => default(e) } }
    fn map_err<G, F: FnOnce(E) -> G>(self, f: F) -> Result<T, G> { match self { Ok(x) => Ok(x), Err(e) => Err(f(e)) } }
    fn and<U>(self, other: Result<U, E>) -> Result<U, E> { self.and_then(|_| other) }
    fn and_then<U, F: FnOnce(T) -> Result<U, E>>(self, f: F) -> Result<U, E> { match self { Ok(x) => f(x), Err(e) => Err(e) } }
    fn or<G>(self, other: Result<T, G>) -> Result<T, G> { self.or_else(|_| other) }
    fn or_else<G, F: FnOnce(E) -> Result<T, G>>(self, f: F) -> Result<T, G> { match self { Ok(x) => Ok(x), Err(e) => f(e) } }
}

/// `x?` is `match x.branch() { Ok(value) => value, Err(rest) => return from_residual(rest) }`.
trait Try: FromResidual<Self::Residual> {
    type Output;
    type Residual;
    fn branch(self) -> Result<Self::Output, Self::Residual>;
    fn from_output(output: Self::Output) -> Self;
}

trait FromResidual<R> { fn from_residual(residual: R) -> Self; }

struct Absent;
struct Failed<E>(E);

impl<T> Try for Option<T> {
    type Output = T;
    type Residual = Absent;
    fn branch(self) -> Result<T, Absent> { self.ok_or(Absent) }
    fn from_output(output: T) -> Self { Some(output) }
}

impl<T, E> Try for Result<T, E> {
    type Output = T;
    type Residual = Failed<E>;
    fn branch(self) -> Result<T, Failed<E>> { self.map_err(Failed) }
    fn from_output(output: T) -> Self { Ok(output) }
}

impl<T> FromResidual<Absent> for Option<T> { fn from_residual(_: Absent) -> Self { None } }
impl<T, E, F: From<E>> FromResidual<Failed<E>> for Result<T, F> {
    fn from_residual(failed: Failed<E>) -> Self { Err(F::from(failed.0)) }
}
