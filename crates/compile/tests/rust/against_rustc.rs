//! The programs in `corpus/`, and every operator and method of the integers.

use std::fmt::Write;

use crate::oracle::{Inputs, compare};

#[test]
fn the_language_means_what_it_does_in_rustc() {
    compare(include_str!("corpus/language.rs"), Inputs::Random(256));
}

#[test]
fn control_flow_and_panics_follow_program_order() {
    compare(include_str!("corpus/control.rs"), Inputs::Random(512));
}

#[test]
fn the_library_matches_std() {
    compare(include_str!("corpus/library.rs"), Inputs::Random(256));
}

#[test]
fn names_and_methods_resolve_as_in_rustc() {
    compare(include_str!("corpus/resolution.rs"), Inputs::Random(64));
}

#[test]
fn the_library_has_the_side_effects_of_std() {
    compare(include_str!("corpus/effects.rs"), Inputs::Random(128));
}

/// Whether `zip` pulls an item that it has no partner for depends on both iterators and on the consumer.
#[test]
fn zip_pulls_as_many_items_as_it_does_in_std() {
    const SOURCES: &str = "xs.iter() | xs.into_iter() | xs.chunks(1) | (0..N) | (1..=N) | (0..N as u128) | xs.iter().rev() | \
        xs.iter().copied().enumerate() | xs.iter().inspect(|_| ()) | xs.iter().filter(|_| true) | xs.iter().by_ref() | \
        (0..N + 1).skip(1) | (1..=N + 1).skip(1) | (0..).take(N) | std::iter::repeat(1).take(N) | std::iter::repeat_n(1, N) | \
        (1..N).chain(Some(0)) | xs.iter().zip(0..9) | (0..2 * N).step_by(2) | xs.iter().fuse() | xs.iter().peekable()";
    const CONSUMERS: &str = "{ for _ in Z {} } | Z.for_each(drop) | Z.map(|_| 1).enumerate().filter(|_| true).count() | \
        Z.skip(1).chain(None).fuse().peekable().last() | Z.flat_map(Some).count() | Z.take(9).count() | Z.all(|_| true)";
    let mut source = String::new();
    for (index, items) in SOURCES.split(" | ").enumerate() {
        let (long, short) =
            (items.replace('N', "3").replace("xs", "a"), items.replace('N', "2").replace("xs", "b"));
        let pairs = [(&*long, "b.iter()"), ("a.iter()", &*short)];
        let counts = pairs.iter().flat_map(|(first, second)| {
            let zip = format!("{first}.map(|_| pulls += 1).zip({second})");
            CONSUMERS.split(" | ").map(move |consumer| {
                format!("{{ let mut pulls = 0; {}; pulls }},", consumer.replace('Z', &zip))
            })
        });
        let counts = String::from_iter(counts);
        writeln!(source, "pub fn source_{index}(a: [u8; 3], b: [u8; 2]) -> [u8; 14] {{ [{counts}] }}")
            .unwrap();
    }
    compare(&source, Inputs::Random(1));
}

#[test]
fn everyday_programs_agree_with_rustc() {
    compare(include_str!("corpus/applications.rs"), Inputs::Random(256));
}

/// Each line is one function's results, of `a` and `b` of the type `T`. What can panic stands apart.
const ANY_SIGN: &str = "\
a + b, a - b, a * b, a & b, a | b, a ^ b, a << b, a >> b, !a, a.min(b), a.max(b), a.abs_diff(b)
a == b, a != b, a < b, a <= b, a > b, a >= b, a.cmp(&b) as i8, a.midpoint(b), a.wrapping_neg()
a / b
a % b
a.div_euclid(b), a.rem_euclid(b)
a.wrapping_div(b), a.wrapping_rem(b), a.overflowing_div(b), a.overflowing_rem(b), a.saturating_div(b), a.wrapping_div_euclid(b), a.wrapping_rem_euclid(b)
a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b), a.checked_neg(), a.checked_div_euclid(b), a.checked_rem_euclid(b)
a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_neg()
a.rotate_left(b as u32), a.rotate_right(b as u32), a.wrapping_shl(b as u32), a.wrapping_shr(b as u32), a.checked_shl(b as u32), a.checked_shr(b as u32), a.unbounded_shl(b as u32), a.unbounded_shr(b as u32)
a.pow(b as u32 & EXPONENT), a.checked_pow(b as u32 & EXPONENT), a.saturating_pow(b as u32 & EXPONENT), a.overflowing_pow(b as u32 & EXPONENT)
a.clamp(b, 100)
a.count_ones(), a.count_zeros(), a.leading_zeros(), a.leading_ones(), a.trailing_zeros(), a.trailing_ones(), a.reverse_bits(), a.swap_bytes(), a.to_be_bytes(), T::from_le_bytes(b.to_le_bytes()), a.checked_ilog2()
a.isqrt(), a.ilog2(), a.ilog10()
a as u8, a as i8, a as u16, a as i16, a as u64, a as i128, u8::try_from(a).ok(), i8::try_from(a).ok(), T::from(a < b), T::MIN, T::MAX, T::BITS
a * 10, a / 10, a % 10, a / 8, a % 8, a + 1, 7 - a, a << 3, a >> 3, a < 10, a % 7 + b % 5, (a & 7) * (b & 3) / 3";

const SIGNED: &str = "\
-a, a.abs(), a.unsigned_abs(), a.checked_abs(), a.saturating_abs(), a.saturating_neg(), a.signum(), a.is_positive(), a.is_negative(), a / -3, a % -3
a.checked_add_unsigned(b as _), a.checked_sub_unsigned(b as _), a.saturating_add_unsigned(b as _), a.saturating_sub_unsigned(b as _), a.cast_unsigned()";

const UNSIGNED: &str = "\
a.is_power_of_two(), a.next_power_of_two(), a.checked_next_power_of_two(), a.is_multiple_of(b), a.checked_add_signed(b as _), a.saturating_add_signed(b as _), a.cast_signed()
a.div_ceil(b), a.next_multiple_of(b)";

fn operations(types: &[&str], exponent: u32) -> String {
    let mut source = format!("const EXPONENT: u32 = {exponent};\n");
    for ty in types {
        let lines = ANY_SIGN.lines().chain(if ty.starts_with('i') { SIGNED } else { UNSIGNED }.lines());
        for (index, line) in lines.enumerate() {
            let body = line.replace("T::", &format!("{ty}::"));
            writeln!(source, "pub fn {ty}_{index}(a: {ty}, b: {ty}) -> impl Port {{ ({body},) }}").unwrap();
        }
    }
    // For rustc, `Port` is the driver's trait. The circuit's ports follow the type behind it.
    source
        + "#[cfg(feature = \"native\")]\nuse crate::Port;\n#[cfg(not(feature = \"native\"))]\nuse Sized as Port;\n"
}

#[test]
fn every_operator_and_method_agrees_on_all_8_bit_values() {
    compare(&operations(&["u8", "i8"], 255), Inputs::All);
}

#[test]
fn every_operator_and_method_agrees_on_wider_values() {
    // Wide products and quotients take long to optimise, so 16 bits stand in for them.
    let is_quadratic = |line: &str| {
        ["pow", "div", "mul", "sqrt", " / ", " % ", " * "].iter().any(|word| line.contains(word))
    };
    let widest = operations(&["i64", "u128"], 0);
    let linear = widest.lines().filter(|line| line.starts_with("pub fn") && !is_quadratic(line));
    compare(&(operations(&["i16"], 3) + &Vec::from_iter(linear).join("\n")), Inputs::Random(512));
}
