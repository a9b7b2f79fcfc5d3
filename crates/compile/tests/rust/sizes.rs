//! Long programs stay far from the limits on work, which a cost that grows with the square would pass.

use crate::common::{compiled, run};

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[test]
fn a_long_array_is_written_under_secret_conditions() {
    let circuit = compiled(
        "pub fn f(c: [bool; 3]) -> (u16, u16, u16) {
            let mut out = [7u16; 20_000];
            for i in 0..20_000 { if c[i % 3] { out[i] = i as u16; } }
            (out[1023], out[1024], out[19_999])
        }",
    );
    assert_eq!(run(&circuit, &[1, 0, 0]), Ok(vec![1023, 7, 7]));
    assert_eq!(run(&circuit, &[0, 1, 1]), Ok(vec![7, 1024, 19_999]));
}

#[test]
fn slices_of_a_long_array_are_not_copied() {
    let circuit = compiled(
        "pub fn f(c: bool) -> (u16, u16, usize) {
            let mut all: [u16; 20_000] = std::array::from_fn(|i| i as u16);
            all[1..].reverse();
            let (mut rest, mut steps) = (&all[..], 0);
            while rest.len() > 40 { rest = &rest[1..]; steps += 1; }
            let chosen = if c { rest } else { &all[33..73] };
            (chosen[0], chosen[39], steps)
        }",
    );
    assert_eq!(run(&circuit, &[1]), Ok(vec![40, 1, 19_960]));
    assert_eq!(run(&circuit, &[0]), Ok(vec![19_967, 19_928, 19_960]));
}

#[test]
fn a_long_list_is_not_one_long_expression() {
    for entry in ["1 << 3", "A << 1", "A | A << 1 ^ A", "Some::<u8>(8).unwrap()"] {
        let table = each(5000, |_| format!("{entry},"));
        let circuit = compiled(&format!(
            "const A: u8 = 4; const T: [u8; 5000] = [{table}]; pub fn f(x: u8) -> u8 {{ x & T[9] & 8 }}"
        ));
        assert_eq!(run(&circuit, &[255]), Ok(vec![8]), "{entry}");
    }
    let arms = each(1200, |arm| format!("({}, {} | 255) => {{ {} }}", arm / 250, arm % 250, arm == 777));
    let circuit =
        compiled(&format!("pub fn f(x: u8) -> bool {{ match (3u8, 27u8) {{ {arms} _ => x > 0 }} }}"));
    assert_eq!(run(&circuit, &[0]), Ok(vec![1]));
}

#[test]
fn globs_that_need_one_another_are_resolved() {
    let (uses, enums) = (
        each(30, |i| format!("use E{i}::*;")),
        each(30, |i| format!("pub enum E{i} {{ A{i}, B{i} = {i} + 1 }}")),
    );
    let source = format!(
        "{uses} use inner::*; use rand::prelude::*; use outer::*; mod outer {{ pub mod inner {{ {enums} }} }}
        pub fn f(x: u8) -> u8 {{ x + B29 as u8 + A3 as u8 }}"
    );
    assert_eq!(run(&compiled(&source), &[1]), Ok(vec![31]));
}

#[test]
fn a_long_array_of_a_large_enum_is_an_input() {
    let variants = each(4000, |variant| format!("V{variant},"));
    let source = format!(
        "#[derive(Clone, Copy)] pub enum E {{ {variants} }} pub fn f(a: [E; 20_000]) -> E {{ a[19_999] }}"
    );
    assert_eq!(
        run(&compiled(&source), &Vec::from_iter((0..20_000).map(|index| index % 4000))),
        Ok(vec![3999])
    );
}
