//! Integers of any width.

use num_bigint::{BigInt, Sign};

use crate::failure::{Failure, Result};
use crate::wording::quoted;

/// Fills `bits`, least significant first, with the integer that `text` spells.
pub(super) fn parse(text: &str, signed: bool, bits: &mut [bool]) -> Result<()> {
    let (sign, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(rest) => (Sign::Minus, rest),
        None => (Sign::Plus, text.strip_prefix('+').unwrap_or(text)),
    };
    let in_full = without_exponent(unsigned);
    let (radix, digits) = match unsigned.get(..2) {
        Some("0x" | "0X") => (16, &unsigned[2..]),
        Some("0o" | "0O") => (8, &unsigned[2..]),
        Some("0b" | "0B") => (2, &unsigned[2..]),
        _ => (10, in_full.as_deref().unwrap_or(without_zero_fraction(unsigned))),
    };
    let digits = digits.chars().filter(|&c| c != '_').map(|c| c.to_digit(radix).map(|digit| digit as u8));
    let digits = digits.collect::<Option<Vec<u8>>>().filter(|digits| !digits.is_empty());
    let digits = digits.ok_or_else(|| not_an_integer(text, unsigned))?;

    // Conversion takes quadratic time, so what is plainly too long is never converted.
    let significant = &digits[digits.iter().take_while(|&&digit| digit == 0).count()..];
    let may_fit = significant.len().saturating_sub(1) * radix.ilog2() as usize <= bits.len();
    let value = may_fit.then(|| BigInt::from_radix_be(sign, significant, radix)).flatten();
    let (least, most) = range(signed, bits.len());
    let value = value.filter(|value| (&least..=&most).contains(&value)).ok_or_else(|| {
        let (letter, width) = (if signed { 'i' } else { 'u' }, bits.len());
        let range = match (width, signed) {
            (..=64, _) => format!("{least} to {most}"),
            (_, true) => format!("-2^{0} to 2^{0} - 1", width - 1),
            (_, false) => format!("0 to 2^{width} - 1"),
        };
        Failure::new(format!("{} is out of range for {letter}{width}, which holds {range}", quoted(text)))
    })?;

    let bytes = value.to_signed_bytes_le();
    let negative = value.sign() == Sign::Minus;
    for (index, bit) in bits.iter_mut().enumerate() {
        *bit = bytes.get(index / 8).map_or(negative, |byte| byte >> (index % 8) & 1 == 1);
    }
    Ok(())
}

pub(super) fn from_bits(bits: &[bool], signed: bool) -> BigInt {
    let digits: Vec<u8> = bits.iter().map(|&bit| bit.into()).collect();
    let value = BigInt::from_radix_le(Sign::Plus, &digits, 2).unwrap_or_default();
    if signed && bits.last() == Some(&true) { value - (BigInt::from(1) << bits.len()) } else { value }
}

fn range(signed: bool, width: usize) -> (BigInt, BigInt) {
    let limit = BigInt::from(1) << (width - usize::from(signed));
    (if signed { -&limit } else { BigInt::ZERO }, limit - 1)
}

/// Spreadsheets write 12 as 12.0 or 12.00. But 12.000 is twelve thousand in much of the world.
fn without_zero_fraction(number: &str) -> &str {
    match number.split_once('.') {
        Some((whole, zeros)) if zeros.len() != 3 && zeros.bytes().all(|digit| digit == b'0') => whole,
        _ => number,
    }
}

/// R writes 100000 as 1e+05, which is exact. When they drop digits, a spreadsheet turns to 1.2E+11, and C to
/// 1.23457e+06.
fn without_exponent(number: &str) -> Option<String> {
    let (mantissa, exponent) = number.split_once(['e', 'E'])?;
    let exponent = usize::from(exponent.parse::<u8>().ok()?);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_rounded =
        fraction.len() < exponent && (number.contains('E') && exponent >= 11 || fraction.len() >= 5);
    let fraction = fraction.trim_end_matches('0');
    let is_plain = !whole.is_empty() && whole.bytes().chain(fraction.bytes()).all(|it| it.is_ascii_digit());
    (is_plain && !is_rounded && fraction.len() <= exponent).then(|| format!("{whole}{fraction:0<exponent$}"))
}

fn not_an_integer(text: &str, unsigned: &str) -> Failure {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|digit| digit.is_ascii_digit());
    let groups: Vec<&str> = unsigned.split([',', '.', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
    let shown = quoted(text);
    if groups.iter().all(|group| is_digits(group)) {
        if groups[1..].iter().all(|group| group.len() == 3) {
            return Failure::new(format!("{shown} is ambiguous: a mark in it may group thousands, or not"))
                .hint("write the digits alone, or group them with underscores, like 1_234");
        }
        if groups.len() == 2 && unsigned.contains(['.', ',']) {
            return Failure::new(format!("{shown} is not a whole number"))
                .hint("programs work on integers: scale the values, such as from dollars to cents");
        }
    }
    if unsigned.contains(['e', 'E']) && unsigned.replace(',', ".").parse::<f64>().is_ok() {
        return Failure::new(format!("{shown} is in scientific notation, and is rounded or not whole"))
            .hint("write the number in full; in a spreadsheet, format the column as text");
    }
    Failure::new(format!("{shown} is not an integer")).hint("write it like 42, -5, 1_000_000 or 0xff")
}
