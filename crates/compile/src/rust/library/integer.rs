// Integers and characters. In this library, `+`, `<` and `as` work on any `T: Integer`, and wrap.

trait Integer: Copy + Ord {
    type Unsigned: UnsignedInteger;
    type Signed: SignedInteger;
    type Bytes;
    const WIDTH: u32;
    const IS_SIGNED: bool;
}

trait SignedInteger: Integer {}
trait UnsignedInteger: Integer {}

fn checked<T>((value, overflowed): (T, bool)) -> Option<T> { if overflowed { None } else { Some(value) } }

impl<T: Integer> T {
    const BITS: u32 = T::WIDTH;
    const MIN: T = (T::IS_SIGNED as T) << (T::WIDTH - 1);
    const MAX: T = !T::MIN;

    fn min_value() -> T { T::MIN }
    fn max_value() -> T { T::MAX }

    #[intrinsic] fn overflowing_add(self, other: T) -> (T, bool) {}
    #[intrinsic] fn overflowing_sub(self, other: T) -> (T, bool) {}
    #[intrinsic] fn overflowing_mul(self, other: T) -> (T, bool) {}
    #[intrinsic] fn count_ones(self) -> u32 {}
    #[intrinsic] fn leading_zeros(self) -> u32 {}
    #[intrinsic] fn trailing_zeros(self) -> u32 {}
    #[intrinsic] fn rotate_left(self, amount: u32) -> T {}
    #[intrinsic] fn rotate_right(self, amount: u32) -> T {}
    #[intrinsic] fn reverse_bits(self) -> T {}

    fn count_zeros(self) -> u32 { (!self).count_ones() }
    fn leading_ones(self) -> u32 { (!self).leading_zeros() }
    fn trailing_ones(self) -> u32 { (!self).trailing_zeros() }

    fn wrapping_add(self, other: T) -> T { self + other }
    fn wrapping_sub(self, other: T) -> T { self - other }
    fn wrapping_mul(self, other: T) -> T { self * other }
    fn wrapping_neg(self) -> T { 0 - self }
    fn wrapping_shl(self, amount: u32) -> T { self << amount }
    fn wrapping_shr(self, amount: u32) -> T { self >> amount }
    fn wrapping_div(self, other: T) -> T { self.overflowing_div(other).0 }
    fn wrapping_rem(self, other: T) -> T { self.overflowing_rem(other).0 }
    fn wrapping_pow(self, exponent: u32) -> T { self.pow(exponent) }
    fn wrapping_div_euclid(self, other: T) -> T { if division_overflows(self, other) { self } else { self.div_euclid(other) } }
    fn wrapping_rem_euclid(self, other: T) -> T { if division_overflows(self, other) { 0 } else { self.rem_euclid(other) } }

    fn overflowing_neg(self) -> (T, bool) { (0 - self, if T::IS_SIGNED { self == T::MIN } else { self != 0 }) }
    fn overflowing_shl(self, amount: u32) -> (T, bool) { (self << amount, amount >= T::BITS) }
    fn overflowing_shr(self, amount: u32) -> (T, bool) { (self >> amount, amount >= T::BITS) }
    fn overflowing_div(self, other: T) -> (T, bool) {
        if division_overflows(self, other) { (self, true) } else { (self / other, false) }
    }
    fn overflowing_rem(self, other: T) -> (T, bool) {
        if division_overflows(self, other) { (0, true) } else { (self % other, false) }
    }
    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut base, mut base_overflowed, mut power, mut overflowed) = (self, false, 1 as T, false);
        while !surely(exponent == 0) {
            let is_used = exponent & 1 == 1;
            let product = power.overflowing_mul(if is_used { base } else { 1 });
            (power, overflowed) = (product.0, overflowed | product.1 | is_used & base_overflowed);
            let square = base.overflowing_mul(base);
            (base, base_overflowed) = (square.0, base_overflowed | square.1);
            exponent >>= 1;
        }
        (power, overflowed)
    }

    fn checked_add(self, other: T) -> Option<T> { checked(self.overflowing_add(other)) }
    fn checked_sub(self, other: T) -> Option<T> { checked(self.overflowing_sub(other)) }
    fn checked_mul(self, other: T) -> Option<T> { checked(self.overflowing_mul(other)) }
    fn checked_neg(self) -> Option<T> { checked(self.overflowing_neg()) }
    fn checked_shl(self, amount: u32) -> Option<T> { checked(self.overflowing_shl(amount)) }
    fn checked_shr(self, amount: u32) -> Option<T> { checked(self.overflowing_shr(amount)) }
    fn checked_pow(self, exponent: u32) -> Option<T> { checked(self.overflowing_pow(exponent)) }
    fn checked_div(self, other: T) -> Option<T> { if other == 0 || division_overflows(self, other) { None } else { Some(self / other) } }
    fn checked_rem(self, other: T) -> Option<T> { if other == 0 || division_overflows(self, other) { None } else { Some(self % other) } }
    fn checked_div_euclid(self, other: T) -> Option<T> { self.checked_div(other).map(|_| self.div_euclid(other)) }
    fn checked_rem_euclid(self, other: T) -> Option<T> { self.checked_rem(other).map(|_| self.rem_euclid(other)) }
    fn checked_ilog2(self) -> Option<u32> { if self > 0 { Some(T::BITS - 1 - self.leading_zeros()) } else { None } }

    fn saturating_add(self, other: T) -> T { self.checked_add(other).unwrap_or(limit(other < 0)) }
    fn saturating_sub(self, other: T) -> T { self.checked_sub(other).unwrap_or(limit(other >= 0)) }
    fn saturating_mul(self, other: T) -> T { self.checked_mul(other).unwrap_or(limit((self < 0) != (other < 0))) }
    fn saturating_div(self, other: T) -> T { checked(self.overflowing_div(other)).unwrap_or(T::MAX) }
    fn saturating_pow(self, exponent: u32) -> T { self.checked_pow(exponent).unwrap_or(limit(self < 0 && exponent & 1 == 1)) }

    fn unbounded_shl(self, amount: u32) -> T { self.checked_shl(amount).unwrap_or(0) }
    fn unbounded_shr(self, amount: u32) -> T { self.checked_shr(amount).unwrap_or(if self < 0 { !0 } else { 0 }) }

    fn pow(self, mut exponent: u32) -> T {
        let (mut base, mut power) = (self, 1 as T);
        while !surely(exponent == 0) {
            power *= if exponent & 1 == 1 { base } else { 1 };
            exponent >>= 1;
            if !surely(exponent == 0) {
                base *= base;
            }
        }
        power
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        if self % other >= 0 { quotient } else if other > 0 { quotient - 1 } else { quotient + 1 }
    }
    fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        if remainder >= 0 { remainder } else if other < 0 { remainder - other } else { remainder + other }
    }
    fn abs_diff(self, other: T) -> T::Unsigned {
        let difference = self - other;
        (if self < other { 0 - difference } else { difference }) as T::Unsigned
    }
    fn midpoint(self, other: T) -> T {
        let floor = ((self ^ other) >> 1) + (self & other);
        floor + ((floor < 0) as T & (self ^ other))
    }
    fn isqrt(self) -> T {
        assert!(self >= 0, "argument of integer square root cannot be negative");
        let (mut rest, mut root) = (self, 0 as T);
        for place in (0..T::BITS / 2).rev() {
            let bit: T = 1 << (2 * place);
            let fits = rest >= root | bit;
            if fits {
                rest -= root | bit;
            }
            root = root >> 1 | if fits { bit } else { 0 };
        }
        root
    }
    fn ilog2(self) -> u32 { self.checked_ilog2().expect("argument of integer logarithm must be positive") }
    fn ilog10(self) -> u32 { self.ilog(10) }
    fn ilog(self, base: T) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        assert!(self > 0, "argument of integer logarithm must be positive");
        let (mut log, mut power) = (0, 1 as T);
        for _ in 1..T::BITS {
            power = match power.checked_mul(base) { Some(power) => power, None => break };
            log += (self >= power) as u32;
        }
        log
    }

    fn swap_bytes(self) -> T { T::from_be_bytes(self.to_le_bytes()) }
    fn to_le(self) -> T { self }
    fn to_be(self) -> T { self.swap_bytes() }
    fn from_le(value: T) -> T { value }
    fn from_be(value: T) -> T { value.swap_bytes() }
    fn to_le_bytes(self) -> T::Bytes {
        let mut bytes = uninitialized::<u8>(T::BITS as usize / 8);
        for index in 0..bytes.len() {
            bytes[index] = (self >> (8 * index)) as u8;
        }
        reinterpret(bytes)
    }
    fn to_be_bytes(self) -> T::Bytes { self.swap_bytes().to_le_bytes() }
    fn from_be_bytes(bytes: T::Bytes) -> T {
        let mut value: T = 0;
        for &byte in reinterpret::<_, &[u8]>(bytes) {
            value = value << 8 | byte as T;
        }
        value
    }
    fn from_le_bytes(bytes: T::Bytes) -> T { T::from_be_bytes(bytes).swap_bytes() }
}

fn division_overflows<T: Integer>(a: T, b: T) -> bool { T::IS_SIGNED && (a == T::MIN) & (b == !0) }
fn size_of<T: Integer>() -> usize { T::BITS as usize / 8 }
fn limit<T: Integer>(lower: bool) -> T { if lower { T::MIN } else { T::MAX } }

impl<T: SignedInteger> T {
    #[intrinsic] fn abs(self) -> T {}
    fn wrapping_abs(self) -> T { self.abs() }
    fn unsigned_abs(self) -> T::Unsigned { self.abs() as T::Unsigned }
    fn overflowing_abs(self) -> (T, bool) { (self.abs(), self == T::MIN) }
    fn checked_abs(self) -> Option<T> { checked(self.overflowing_abs()) }
    fn saturating_abs(self) -> T { self.checked_abs().unwrap_or(T::MAX) }
    fn saturating_neg(self) -> T { self.checked_neg().unwrap_or(T::MAX) }
    fn signum(self) -> T { self >> (T::BITS - 1) | (self != 0) as T }
    fn is_positive(self) -> bool { self > 0 }
    fn is_negative(self) -> bool { self < 0 }
    fn cast_unsigned(self) -> T::Unsigned { self as T::Unsigned }
    fn overflowing_add_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let (sum, overflowed) = self.overflowing_add(other as T);
        (sum, overflowed ^ ((other as T) < 0))
    }
    fn overflowing_sub_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let (difference, overflowed) = self.overflowing_sub(other as T);
        (difference, overflowed ^ ((other as T) < 0))
    }
    fn wrapping_add_unsigned(self, other: T::Unsigned) -> T { self + other as T }
    fn wrapping_sub_unsigned(self, other: T::Unsigned) -> T { self - other as T }
    fn checked_add_unsigned(self, other: T::Unsigned) -> Option<T> { checked(self.overflowing_add_unsigned(other)) }
    fn checked_sub_unsigned(self, other: T::Unsigned) -> Option<T> { checked(self.overflowing_sub_unsigned(other)) }
    fn saturating_add_unsigned(self, other: T::Unsigned) -> T { self.checked_add_unsigned(other).unwrap_or(T::MAX) }
    fn saturating_sub_unsigned(self, other: T::Unsigned) -> T { self.checked_sub_unsigned(other).unwrap_or(T::MIN) }
}

impl<T: UnsignedInteger> T {
    fn cast_signed(self) -> T::Signed { self as T::Signed }
    fn is_power_of_two(self) -> bool { self != 0 && self & (self - 1) == 0 }
    fn is_multiple_of(self, other: T) -> bool { if other == 0 { self == 0 } else { self % other == 0 } }
    fn div_ceil(self, other: T) -> T { self / other + (self % other != 0) as T }
    fn next_multiple_of(self, other: T) -> T { if self % other == 0 { self } else { self + (other - self % other) } }
    fn checked_next_power_of_two(self) -> Option<T> { Some(self.next_power_of_two()).filter(|&power| power != 0) }
    fn next_power_of_two(self) -> T {
        let (mut below, mut shift) = (self.saturating_sub(1), 1);
        while shift < T::BITS {
            below |= below >> shift;
            shift *= 2;
        }
        below + 1
    }
    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let (sum, overflowed) = self.overflowing_add(other as T);
        (sum, overflowed ^ (other < 0))
    }
    fn wrapping_add_signed(self, other: T::Signed) -> T { self + other as T }
    fn checked_add_signed(self, other: T::Signed) -> Option<T> { checked(self.overflowing_add_signed(other)) }
    fn saturating_add_signed(self, other: T::Signed) -> T { self.checked_add_signed(other).unwrap_or(limit(other < 0)) }
}

impl<T: SignedInteger> Neg for T { type Output = T; fn neg(self) -> T { 0 - self } }
impl<T: Integer> Not for T { type Output = T; fn not(self) -> T { !self } }
impl<T: Integer> From<bool> for T { fn from(flag: bool) -> T { flag as T } }

#[derive(Clone, Copy, PartialEq, Eq)]
struct TryFromIntError;

impl<T: Integer, U: Integer> TryFrom<T> for U {
    type Error = TryFromIntError;
    fn try_from(value: T) -> Result<U, TryFromIntError> {
        let converted = value as U;
        if converted as T == value && (converted < 0) == (value < 0) { Ok(converted) } else { Err(TryFromIntError) }
    }
}

impl u8 {
    fn is_ascii(&self) -> bool { *self < 128 }
    fn is_ascii_digit(&self) -> bool { matches!(self, b'0'..=b'9') }
    fn is_ascii_lowercase(&self) -> bool { matches!(self, b'a'..=b'z') }
    fn is_ascii_uppercase(&self) -> bool { matches!(self, b'A'..=b'Z') }
    fn is_ascii_alphabetic(&self) -> bool { (self | 32).is_ascii_lowercase() }
    fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii_alphabetic() || self.is_ascii_digit() }
    fn is_ascii_hexdigit(&self) -> bool { self.is_ascii_digit() || matches!(self | 32, b'a'..=b'f') }
    fn is_ascii_graphic(&self) -> bool { matches!(self, b'!'..=b'~') }
    fn is_ascii_punctuation(&self) -> bool { self.is_ascii_graphic() && !self.is_ascii_alphanumeric() }
    fn is_ascii_whitespace(&self) -> bool { matches!(self, b'\t' | b'\n' | 12 | b'\r' | b' ') }
    fn is_ascii_control(&self) -> bool { matches!(self, 0..32 | 127) }
    fn to_ascii_lowercase(&self) -> u8 { self | (self.is_ascii_uppercase() as u8) << 5 }
    fn to_ascii_uppercase(&self) -> u8 { self ^ (self.is_ascii_lowercase() as u8) << 5 }
    fn make_ascii_lowercase(&mut self) { *self = self.to_ascii_lowercase() }
    fn make_ascii_uppercase(&mut self) { *self = self.to_ascii_uppercase() }
    fn eq_ignore_ascii_case(&self, other: &u8) -> bool { self.to_ascii_lowercase() == other.to_ascii_lowercase() }
}

impl char {
    fn is_ascii(&self) -> bool { (*self as u32) < 128 }
    fn is_ascii_digit(&self) -> bool { matches!(self, '0'..='9') }
    fn is_ascii_lowercase(&self) -> bool { matches!(self, 'a'..='z') }
    fn is_ascii_uppercase(&self) -> bool { matches!(self, 'A'..='Z') }
    fn is_ascii_alphabetic(&self) -> bool { self.is_ascii() && (*self as u8).is_ascii_alphabetic() }
    fn is_ascii_alphanumeric(&self) -> bool { self.is_ascii() && (*self as u8).is_ascii_alphanumeric() }
    fn is_ascii_punctuation(&self) -> bool { self.is_ascii() && (*self as u8).is_ascii_punctuation() }
    fn is_ascii_whitespace(&self) -> bool { self.is_ascii() && (*self as u8).is_ascii_whitespace() }
    fn to_ascii_lowercase(&self) -> char { if self.is_ascii() { (*self as u8).to_ascii_lowercase() as char } else { *self } }
    fn to_ascii_uppercase(&self) -> char { if self.is_ascii() { (*self as u8).to_ascii_uppercase() as char } else { *self } }
    fn is_ascii_hexdigit(&self) -> bool { self.is_ascii() && (*self as u8).is_ascii_hexdigit() }
    fn is_ascii_graphic(&self) -> bool { matches!(self, '!'..='~') }
    fn is_ascii_control(&self) -> bool { self.is_ascii() && (*self as u8).is_ascii_control() }
    fn make_ascii_lowercase(&mut self) { *self = self.to_ascii_lowercase() }
    fn make_ascii_uppercase(&mut self) { *self = self.to_ascii_uppercase() }
    fn eq_ignore_ascii_case(&self, other: &char) -> bool { self.to_ascii_lowercase() == other.to_ascii_lowercase() }
    fn from_digit(digit: u32, radix: u32) -> Option<char> {
        assert!(radix <= 36, "from_digit: radix is too high (maximum 36)");
        (digit < radix).then(|| (digit as u8 + if digit < 10 { b'0' } else { b'a' - 10 }) as char)
    }
    fn is_digit(self, radix: u32) -> bool { self.to_digit(radix).is_some() }
    fn to_digit(self, radix: u32) -> Option<u32> {
        assert!(radix >= 2 && radix <= 36, "to_digit: invalid radix -- radix must be in the range 2 to 36 inclusive");
        let digit = if self.is_ascii_digit() { self as u8 - b'0' } else { (self as u8 | 32) - b'a' + 10 } as u32;
        (self.is_ascii_alphanumeric() && digit < radix).then_some(digit)
    }
}

impl From<u8> for char { fn from(byte: u8) -> char { byte as char } }
impl From<char> for u32 { fn from(character: char) -> u32 { character as u32 } }
