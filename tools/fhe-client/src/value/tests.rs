use glovebox_circuit::{Port, Type};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::failure::Result;

fn bits(text: &str, ty: &Type) -> Result<Vec<bool>> {
    let mut bits = vec![true; ty.bits()];
    parse(text, ty, &mut bits).map(|()| bits)
}

fn reprinted(text: &str, ty: &Type) -> String {
    match bits(text, ty) {
        Ok(bits) => Value::new(ty, &bits).text(Radix::Decimal).unwrap(),
        Err(failure) => failure.message,
    }
}

fn array(element: Type, length: u32) -> Type {
    Type::Array(Box::new(element), length)
}

fn option(payload: Type) -> Type {
    Type::Enum(vec![Port::new("None", Type::Tuple(vec![])), Port::new("Some", payload)])
}

fn point() -> Type {
    Type::Struct(vec![Port::new("x", Type::Signed(8)), Port::new("on", Type::Bool)])
}

fn shape() -> Type {
    Type::Enum(vec![
        Port::new("Empty", Type::Tuple(vec![])),
        Port::new("Circle", Type::Tuple(vec![Type::Unsigned(8)])),
        Port::new("Line", Type::Tuple(vec![Type::Unsigned(8); 2])),
        Port::new("Dot", point()),
        Port::new("Far", Type::Unsigned(64)),
    ])
}

#[test]
fn every_integer_near_a_byte_agrees_with_rust() {
    for number in -300..300 {
        let expected = |byte: u8| (0..8).map(|index| byte >> index & 1 == 1).collect::<Vec<_>>();
        let text = i32::to_string(&number);
        assert_eq!(bits(&text, &Type::Unsigned(8)).ok(), u8::try_from(number).ok().map(expected));
        assert_eq!(bits(&text, &Type::Signed(8)).ok(), i8::try_from(number).ok().map(|n| expected(n as u8)));
    }
}

#[test]
fn integers_are_read_in_every_notation_and_width() {
    for text in [
        "-1_000",
        " -0x3E8",
        "-0o1750",
        "-0b11_1110_1000",
        "\u{2212}1000",
        "-01000.0",
        "-1e+03",
        "-1.0000E3",
        "\"-1000\"",
    ] {
        assert_eq!(reprinted(text, &Type::Signed(11)), "-1000", "{text}");
    }
    assert_eq!(reprinted("1.25e+07", &Type::Unsigned(32)), "12500000");
    let least = i128::MIN.to_string();
    assert_eq!(reprinted(&least, &Type::Signed(128)), least);
    assert_eq!(bits(&format!("0x{}", "f".repeat(128)), &Type::Unsigned(512)).unwrap(), [true; 512]);
    assert_eq!(reprinted("true", &Type::Unsigned(1)), "1");
    assert_eq!(
        Value::new(&Type::Signed(9), &bits("10", &Type::Signed(9)).unwrap()).text(Radix::Hex).unwrap(),
        "0x00a"
    );
}

#[test]
fn doubtful_values_are_refused_with_the_cause() {
    let grid = array(array(Type::Unsigned(8), 2), 2);
    let (huge, deep) = ("9".repeat(5_000_000), "[".repeat(100_000));
    for (text, ty, cause) in [
        ("1,234", &Type::Signed(32), "is ambiguous"),
        ("12.000", &Type::Signed(32), "is ambiguous"),
        ("1 234 567", &Type::Signed(32), "is ambiguous"),
        ("1.5", &Type::Signed(32), "not a whole number"),
        ("1.23E+11", &Type::Signed(64), "scientific notation"),
        ("1.23457e+06", &Type::Signed(64), "scientific notation"),
        ("1.2345678901234568e+17", &Type::Signed(64), "scientific notation"),
        ("1,2,3::0,4", &grid, "expected a comma at '::0,4'"),
        ("1.25e1", &Type::Signed(64), "scientific notation"),
        ("10e-1", &Type::Signed(64), "scientific notation"),
        ("1e99", &Type::Signed(64), "out of range"),
        ("(5)", &Type::Signed(32), "not an integer"),
        ("0x", &Type::Signed(32), "not an integer"),
        ("--5", &Type::Signed(32), "not an integer"),
        ("0xff", &Type::Signed(8), "out of range for i8, which holds -128 to 127"),
        (&huge, &Type::Unsigned(128), "which holds 0 to 2^128 - 1"),
        ("", &option(Type::Bool), "there is no value"),
        ("2", &Type::Bool, "not a bool"),
        ("1,2,3", &grid, "expected 4 values for [[u8; 2]; 2], and found 3"),
        ("[1,2,3],[4]", &grid, "expected 2 values for [u8; 2], and found 3"),
        ("1,,2,3", &grid, "expected a value at ',2,3'"),
        ("[[1,2],[3,4]", &grid, "expected a comma or ']' at the end"),
        ("[1,2,3,4]]", &grid, "expected a comma at ']'"),
        (&deep, &grid, "nest deeper"),
        ("{x: 1}", &point(), "'on' is missing"),
        ("{x: 1, x: 2}", &point(), "'x' is given twice"),
        ("{x: 1, y: 2}", &point(), "'y' is unknown"),
        ("Square(1)", &shape(), "'Square' is not a variant"),
        ("Circle", &shape(), "'Circle' holds a value of type u8"),
        ("Empty(1)", &shape(), "expected 0 values"),
    ] {
        let message = bits(text, ty).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn aggregates_may_be_flat_or_nested() {
    let grid = array(array(Type::Unsigned(2), 2), 2);
    for text in ["0,1,2,3", "[0, 1, 2, 3]", "[0,1],[2,3]", "[[0, 1], [2, 3],]"] {
        assert_eq!(
            bits(text, &grid).unwrap(),
            [false, false, true, false, false, true, true, true],
            "{text}"
        );
    }
    for text in
        ["-1,TRUE,2,no", "{on: true, x: -1}, (2, 0)", r#"[Point {x: -1, on: 1}, {"x": "2", "on": false}]"#]
    {
        assert_eq!(reprinted(text, &array(point(), 2)), "[{x: -1, on: true}, {x: 2, on: false}]");
    }
    assert_eq!(
        reprinted("none,5,Some(6),null", &array(option(Type::Unsigned(8)), 4)),
        "[None, Some(5), Some(6), None]"
    );
}

#[test]
fn enums_print_as_rust_and_as_serde_do() {
    assert_eq!(bits("Circle(1)", &shape()).unwrap()[..5], [true, false, false, true, false]);
    let nested = option(option(Type::Bool));
    for (ty, text, json) in [
        (&shape(), "Empty", r#""Empty""#),
        (&shape(), "Circle(3)", r#"{"Circle":3}"#),
        (
            &option(Type::Enum(vec![Port::new("NONE", Type::Tuple(vec![]))])),
            "Some(NONE)",
            r#"{"Some":"NONE"}"#,
        ),
        (&shape(), "Line(1, 2)", r#"{"Line":[1,2]}"#),
        (&shape(), "Dot {x: -1, on: true}", r#"{"Dot":{"x":-1,"on":true}}"#),
        (&shape(), "Far(7)", r#"{"Far":"7"}"#),
        (&nested, "None", "null"),
        (&nested, "Some(None)", r#"{"Some":null}"#),
        (&nested, "Some(Some(true))", r#"{"Some":true}"#),
    ] {
        assert_eq!(reprinted(text, ty), text);
        assert_eq!(Value::new(ty, &bits(text, ty).unwrap()).json().unwrap().to_string(), json);
    }
    assert_eq!(reprinted("Pair(1, 2)", &Type::Tuple(vec![Type::Unsigned(8); 2])), "(1, 2)");
    assert_eq!(reprinted("Shape::circle(3)", &shape()), "Circle(3)");
    assert!(Value::new(&shape(), &[true; 67]).json().unwrap_err().to_string().contains("variant 7"));
}

fn random_type(rng: &mut ChaCha8Rng, depth: usize) -> Type {
    let named = |rng: &mut ChaCha8Rng, names: [&str; 3]| -> Vec<Port> {
        let count = rng.random_range(1..=3);
        names[..count].iter().map(|name| Port::new(*name, random_type(rng, depth - 1))).collect()
    };
    match rng.random_range(0..if depth == 0 { 3 } else { 9 }) {
        0 => Type::Bool,
        1 => Type::Unsigned(rng.random_range(1..150)),
        2 => Type::Signed(rng.random_range(1..150)),
        3 => array(random_type(rng, depth - 1), rng.random_range(0..3)),
        4 | 5 => Type::Tuple((0..rng.random_range(0..3)).map(|_| random_type(rng, depth - 1)).collect()),
        6 => Type::Struct(named(rng, ["x", "y", "z"])),
        7 => Type::Enum(named(rng, ["A", "B", "C"])),
        _ => option(random_type(rng, depth - 1)),
    }
}

fn random_value(rng: &mut ChaCha8Rng, ty: &Type) -> Vec<bool> {
    match ty {
        Type::Enum(variants) => {
            let position = rng.random_range(0..variants.len());
            let tag = (0..Type::tag_bits(variants.len())).map(|index| position >> index & 1 == 1);
            let payload = random_value(rng, &variants[position].ty);
            tag.chain(payload).chain(std::iter::repeat(false)).take(ty.bits()).collect()
        }
        _ if is_aggregate(ty) => parts(ty).flat_map(|part| random_value(rng, part.ty)).collect(),
        _ => (0..ty.bits()).map(|_| rng.random()).collect(),
    }
}

#[test]
fn whatever_is_printed_reads_back_the_same() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..5000 {
        let ty = random_type(&mut rng, 4);
        let expected = random_value(&mut rng, &ty);
        let value = Value::new(&ty, &expected);
        for text in [value.text(Radix::Decimal).unwrap(), value.json().unwrap().to_string()] {
            let found = bits(&text, &ty).map_err(|failure| failure.message);
            assert_eq!(found.as_ref(), Ok(&expected), "{text} as {}", type_name(&ty));
        }
    }
}
