//! Seeded random programs that mix widths, signs, secret indices, closures, jumps and panics.
//!
//! `GLOVEBOX_PROGRAMS=2000 cargo test -p glovebox-compile --test rust random` tries more of them.

use std::num::NonZeroUsize;
use std::sync::Arc;

use glovebox_circuit::{Job, Workers};
use glovebox_tfhe::{Backend, EvaluationKey, Params, SecretKey};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::{ChaCha8Rng, ChaCha20Rng};

use crate::common::compiled;
use crate::oracle::{Inputs, compare};

const TYPES: [&str; 4] = ["u8", "i8", "u16", "i32"];

/// Every function has the variables `u8_0`, `u8_1`, `i8_0` and so on, `xs: [u8; 5]` and `o: Option<i8>`.
struct Generator {
    rng: ChaCha8Rng,
    /// The number of loops around the statement at hand.
    loops: usize,
    /// Inside a closure, how many of those are outside it.
    outside_closure: Option<usize>,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.rng).unwrap()
    }

    fn variable(&mut self, ty: &str) -> String {
        format!("{ty}_{}", self.rng.random_range(0..2))
    }

    fn index(&mut self, depth: u32) -> String {
        format!("({} as usize % {})", self.value("u8", depth), self.pick(&["5", "5", "5", "4", "6"]))
    }

    /// An expression whose type inference can find without its context.
    fn value(&mut self, ty: &str, depth: u32) -> String {
        let Some(below) = depth.checked_sub(1) else {
            return match self.rng.random_range(0..6) {
                0 => format!("{}{ty}", self.rng.random_range(0..128)),
                1 if self.loops > 0 => format!("(i{} as {ty})", self.rng.random_range(0..self.loops)),
                _ => self.variable(ty),
            };
        };
        let (a, other, literal) = (self.value(ty, below), self.pick(&TYPES), self.rng.random_range(1..100));
        match self.rng.random_range(0..14) {
            0..=2 => {
                format!("({a} {} {})", self.pick(&["+", "+", "-", "&", "|", "^"]), self.value(ty, below))
            }
            3 => format!("({a} {} {literal})", self.pick(&["+", "-", "*", "/", "%", "&"])),
            4 if ty.ends_with('8') => {
                format!("({a} {} {})", self.pick(&["*", "*", "/", "%"]), self.value(ty, below))
            }
            5 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.value(other, 0)),
            6 => format!("({} as {ty})", self.value(other, below)),
            7 => format!("((({literal} << {}) - 77) as {ty})", self.variable("u8")),
            8 => format!("(if {} {{ {a} }} else {{ {} }})", self.condition(below), self.value(ty, below)),
            9 => format!("(xs[{}] as {ty})", self.index(below)),
            10 => format!(
                "{a}.{}({})",
                self.pick(&["min", "max", "saturating_add", "saturating_sub"]),
                self.value(ty, below)
            ),
            11 => format!("o.map_or({a}, |x| x as {ty})"),
            12 => format!("({} as {ty})", self.condition(below)),
            _ => self.value(ty, 0),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let (ty, sign) = (self.pick(&TYPES), self.pick(&["<", "<=", "==", "!=", ">", ">="]));
        match self.rng.random_range(0..5) {
            0 if depth > 0 => format!(
                "({} {} {})",
                self.condition(depth - 1),
                self.pick(&["&&", "||", "^"]),
                self.condition(depth - 1)
            ),
            1 => format!("({} & 1 == 0)", self.value(ty, depth)),
            2 => format!("({} {sign} {})", self.value(ty, depth), self.rng.random_range(0..12)),
            _ => format!("({} {sign} {})", self.value(ty, depth), self.value(ty, 0)),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let statements = (0..self.rng.random_range(1..4)).map(|_| self.statement(depth) + "\n");
        format!("{{\n{}}}", String::from_iter(statements))
    }

    fn source(&mut self) -> &'static str {
        self.pick(&["0..3", "(1..=2).rev()", "xs.into_iter().filter(|x| x & 1 == 1).take(2)"])
    }

    fn closure_body(&mut self, depth: u32) -> String {
        let outer = self.outside_closure.replace(self.loops);
        let body = self.block(depth);
        self.outside_closure = outer;
        body
    }

    fn statement(&mut self, depth: u32) -> String {
        let (ty, operator) = (self.pick(&TYPES), self.pick(&["=", "+=", "+=", "-=", "^="]));
        let (value, condition) = (self.value(ty, 2), self.condition(1));
        match self.rng.random_range(if depth == 0 { 0..8 } else { 0..20 }) {
            0 => format!("xs[{}] {operator} {value} as u8;", self.index(1)),
            1 => format!("o = {condition}.then_some({value} as i8);"),
            2 => format!("*(if {condition} {{ &mut {ty}_0 }} else {{ &mut {ty}_1 }}) {operator} {value};"),
            3 if self.loops > self.outside_closure.unwrap_or(0) => {
                format!(
                    "if {condition} {{ {} 'l{}; }}",
                    self.pick(&["break", "continue"]),
                    self.rng.random_range(self.outside_closure.unwrap_or(0)..self.loops)
                )
            }
            4 if self.outside_closure.is_some() => format!("if {condition} {{ return; }}"),
            4 if self.rng.random_bool(0.3) => format!("if {condition} {{ return {RESULT}; }}"),
            8 | 9 => format!("if {condition} {}", self.block(depth - 1)),
            10 | 11 => format!("if {condition} {} else {}", self.block(depth - 1), self.block(depth - 1)),
            12 => {
                let arms = ["0 | 2", "1..=9", "_", "_"]
                    .map(|pattern| format!("{pattern} if {} => {}", self.condition(0), self.block(0)));
                format!("match {value} {{\n{}\n_ => {}\n}}", arms.join("\n"), self.block(depth - 1))
            }
            13 => format!("if let Some(x) = o {{ i8_0 -= x; {} }}", self.block(depth - 1)),
            14 | 15 => {
                let (level, source) = (self.loops, self.source());
                self.loops += 1;
                let body = self.block(depth - 1);
                self.loops -= 1;
                format!("'l{level}: for i{level} in {source} {body}")
            }
            16 => {
                let (kind, body) = (self.pick(&["", "", "move"]), self.closure_body(depth));
                format!("{{ let c = {condition}; let mut f = {kind} || {body}; f(); if c {{ f() }} }}")
            }
            17 => {
                let (level, source) = (self.loops, self.source());
                self.loops += 1;
                let body = self.closure_body(depth - 1);
                self.loops -= 1;
                format!("({source}).for_each(|i{level}| {body});")
            }
            18 => {
                let (body, last) = (self.closure_body(depth - 1), self.value("u8", 1));
                format!("u8_0 ^= {{ let mut f = move || {{ (|| {body})(); {last} }}; f() + f() }};")
            }
            _ => format!("{} {operator} {value};", self.variable(ty)),
        }
    }
}

const RESULT: &str = "((u8_0, u8_1), (i8_0, i8_1), (u16_0, u16_1), (i32_0, i32_1), xs, o)";

fn program(seed: u64) -> String {
    let mut generator = Generator { rng: ChaCha8Rng::seed_from_u64(seed), loops: 0, outside_closure: None };
    let types = "((u8, u8), (i8, i8), (u16, u16), (i32, i32), [u8; 5], Option<i8>)";
    let variables = RESULT.replace('(', "(mut ").replace(", ", ", mut ").replace("mut (", "(");
    let body = [generator.block(2), generator.block(2)].join("\n");
    format!(
        "pub fn seed_{seed}(input: {types}) -> {types} {{\nlet {variables} = input;\n{body}\n{RESULT}\n}}\n"
    )
}

#[test]
fn random_programs_agree_with_rustc() {
    let count = std::env::var("GLOVEBOX_PROGRAMS").map_or(15, |count| count.parse().unwrap());
    for batch in Vec::from_iter(0..count).chunks(30) {
        compare(&String::from_iter(batch.iter().map(|&seed| program(seed))), Inputs::Random(256));
    }
}

#[test]
fn random_programs_give_the_same_under_encryption() {
    let rng = &mut ChaCha20Rng::seed_from_u64(0);
    let secret = SecretKey::generate(Params::DEFAULT, rng);
    let key = Arc::new(EvaluationKey::new(&secret.cloud_key(rng), Backend::detect().unwrap()));
    let workers = Workers::new(NonZeroUsize::MIN).unwrap();
    let circuits = (0..30).map(|seed| Arc::new(compiled(&program(seed))));
    let small = Vec::from_iter(circuits.filter(|circuit| (50..1000).contains(&circuit.bootstraps())).take(3));
    assert_eq!(small.len(), 3);
    for circuit in small {
        let bits = Vec::from_iter((0..circuit.input_bits()).map(|_| rng.random()));
        let job = Job::new(circuit.clone(), key.clone(), secret.encrypt_bits(&bits, rng), 1).unwrap();
        assert_eq!(
            secret.decrypt_bits(&workers.run(job).unwrap()).unwrap(),
            circuit.evaluate_plain(&bits).unwrap()
        );
    }
}
