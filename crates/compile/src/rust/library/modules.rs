// The library is one flat scope. These modules give its items their usual paths.

mod prelude {
    pub use crate::Option::{self, None, Some};
    pub use crate::Result::{self, Err, Ok};
    pub use crate::{Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd, Send, Sized, Sync, drop, size_of};
    pub use crate::{DoubleEndedIterator, ExactSizeIterator, IntoIterator, Iterator};
    pub use crate::{AsRef, Fn, Fn as FnMut, Fn as FnOnce, From, Into, TryFrom, TryInto};
}

mod std {
    pub use {i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize};

    pub mod array {
        pub use crate::{ArrayIter as IntoIter, TryFromSliceError, array_from_fn as from_fn};
    }
    pub mod clone {
        pub use crate::Clone;
    }
    pub mod cmp {
        pub use crate::{Eq, Ord, Ordering, PartialEq, PartialOrd, Reverse, max, min};
    }
    pub mod convert {
        pub use crate::{AsRef, From, Into, TryFrom, TryInto, identity};
    }
    pub mod default {
        pub use crate::Default;
    }
    pub mod fmt {
        pub use crate::{Debug, Display};
    }
    pub mod hash {
        pub use crate::Hash;
    }
    pub mod hint {
        pub use crate::identity as black_box;
    }
    pub mod iter {
        pub use crate::{DoubleEndedIterator, ExactSizeIterator, IntoIterator, Iterator, Product, Sum};
        pub use crate::{Chain, Cycle, Enumerate, Filter, Fuse, Map, Once, Peekable, Repeat, Rev, Skip, StepBy, Take, TakeWhile, Zip};
        pub use crate::{iter_from_fn as from_fn, once, repeat, repeat_n, successors, zip};
    }
    pub mod marker {
        pub use crate::{Copy, PhantomData, Send, Sized, Sync};
    }
    pub mod mem {
        pub use crate::{drop, replace, size_of, swap, take};
    }
    pub mod num {
        pub use crate::{TryFromIntError, Wrapping};
    }
    pub mod ops {
        pub use crate::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};
        pub use crate::{AddAssign, BitAndAssign, BitOrAssign, BitXorAssign, DivAssign, MulAssign};
        pub use crate::{Fn, Fn as FnMut, Fn as FnOnce, Index, IndexMut, RemAssign, ShlAssign, ShrAssign, SubAssign};
        pub use crate::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
    }
    pub mod option {
        pub use crate::Option;
    }
    pub mod primitive {
        pub use {bool, char, i8, i16, i32, i64, i128, isize, str, u8, u16, u32, u64, u128, usize};
    }
    pub mod result {
        pub use crate::Result;
    }
    pub mod slice {
        pub use crate::{Iter, IterMut};
    }
}
