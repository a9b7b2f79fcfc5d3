//! What is refused is refused by name, at its place, with a way round.

use glovebox_compile::{Error, Options, compile};

use crate::common::try_compile;

fn refusal(source: &str) -> String {
    match try_compile(source) {
        Err(Error::Rust(diagnostic)) => diagnostic.to_string(),
        other => panic!("{:?} for {source:.200}", other.map(|circuit| circuit.bootstraps())),
    }
}

/// `@` marks the place that the message must name.
fn assert_refused(cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (marked, words) in cases {
        let (before, after) = marked.split_once('@').unwrap();
        let (line, column) =
            (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
        let message = refusal(&format!("{before}{after}"));
        if ![words, &*format!("src/program.rs:{line}:{column}\n"), "= help: "]
            .iter()
            .all(|part| message.contains(part))
        {
            failures.push(format!("{marked}\n{message}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_secret_loop_bound_is_named_at_its_line() {
    let source = "pub fn total(n: u32) -> u32 {\n    let mut sum = 0;\n    for i in 0..n {\n        sum += i;\n    }\n    sum\n}\n";
    let expected = "\
the length of this loop depends on a secret
 --> src/program.rs:3:5
  |
3 |     for i in 0..n {
  |     ^^^^^^^^^^^^^
  = help: a circuit runs every round, so give the loop a constant bound: `for i in 0..MAX { if i >= n { break; } .. }`";
    assert_eq!(refusal(source), expected);
    assert_refused(&[
        ("pub fn f(n: u8) -> u8 { (1..=n).rev().@sum() }", "depends on a secret"),
        ("pub fn f(mut n: u8) -> u8 { @while n > 9 { n -= 7 } n }", "depends on a secret"),
        ("pub fn f(mut n: u8) -> u8 {\n @loop { if n == 3 { return 1 } n += 1 } }", "depends on a secret"),
        (
            "pub fn f(mut a: u16, mut b: u16) -> u16 { @while b != 0 { (a, b) = (b, a % b) } a }",
            "on a secret\n",
        ),
        ("pub fn f(n: u8) -> u8 { if n == 0 { 0 } else { @f(n - 1) } }", "recursion must end"),
        ("pub fn f(xs: [u8; 4], n: usize) -> u8 { @xs[..n].iter().sum() }", "take(count)"),
        (
            "pub fn f(xs: [u8; 4], c: bool) -> usize { (if c { &xs[1..] } else { &xs[..] }).@len() }",
            "length of this slice",
        ),
    ]);
}

#[test]
fn unrolling_stops_at_the_gate_budget_and_names_the_loop() {
    let source = "pub fn f(mut x: u64) -> u64 {\n@for _ in 0..1_000_000_000 { for _ in 0..2 { x = x * (x >> 7 | x << 9) + 1 } }\nx }";
    assert_refused(&[(source, "limit of 1000000 gates")]);
}

#[test]
fn an_endless_loop_stops_at_the_step_budget() {
    assert_refused(&[("pub fn f(x: u8) -> u8 { let mut i = 0u64; @loop { i += 1; } }", "steps")]);
}

#[test]
fn unsupported_constructs_come_with_a_way_round() {
    assert_refused(&[
        (
            "pub fn variance(xs: [u8; 4]) -> u8 {\n    let mean = xs[0] as @f64 / 4.0;\n    mean as u8\n}",
            "fixed point",
        ),
        ("pub fn f(x: u8) -> u8 { (@1.5 * 2.0) as u8 }", "fixed point"),
        ("pub fn f(xs: @Vec<u8>) -> u8 { xs[0] }", "use an array"),
        ("pub fn f(x: u8) -> u8 { @vec![x][0] }", "use an array"),
        ("pub fn f(x: u8) -> u8 { let v = @String::new(); x }", "array of bytes"),
        ("pub fn f(@xs: &[u8]) -> u8 { xs[0] }", "fixed size"),
        ("pub fn f(@x: &mut u8) -> u8 { *x }", "return the new one"),
        ("pub fn f(x: u8) -> u8 { @println!(\"{x}\"); x }", "cannot print"),
        ("pub fn f(x: u8) -> u8 { @unsafe { x } }", "safe Rust"),
        ("static mut @N: u8 = 0; pub fn f(x: u8) -> u8 { N }", "`&mut`"),
        ("struct S; impl @Drop for S { fn drop(&mut self) {} } pub fn f(x: u8) -> u8 { x }", "`Drop`"),
        ("trait T {} fn g(t: &@dyn T) {} pub fn f(x: u8) -> u8 { g(&x); x }", "generics or an enum"),
        ("pub fn f(x: u8) -> usize { [x].iter().@collect::<Vec<_>>().len() }", "from_fn"),
        ("pub fn @f<T>(x: T) -> T { x }", "generic"),
        ("pub fn @f(x: u8) {}", "returns nothing"),
    ]);
}

#[test]
fn what_rustc_rejects_is_not_given_a_meaning() {
    assert_refused(&[
        ("pub fn f(a: u8, b: u16) -> u16 { b + @a }", "expected `u16`, found `u8`"),
        ("pub fn f(a: u8) -> u8 { a + @256 }", "out of range for `u8`"),
        ("pub fn f(a: u8) -> u8 { @-a }", "unary operator"),
        ("pub fn f(a: u8) -> bool { @a as bool }", "x != 0"),
        ("pub fn f(a: u8) -> u8 { @a += 1; a }", "`mut a`"),
        ("pub fn f(a: u8) -> u8 { @match a { 0..=99 => 1, 101.. => 2 } }", "do not cover"),
        ("pub fn f(a: Option<bool>) -> u8 { @match a { None => 1, Some(true) => 2 } }", "do not cover"),
        ("pub fn f(a: [u8; 2]) -> u8 { @match &a[..] { [] => 1, [_, _, ..] => 2 } }", "do not cover"),
        ("pub fn f(a: Option<u8>) -> u8 { @let Some(x) = a; x }", "do not cover"),
        ("pub fn f(a: u8) -> u8 { a + 2.@pow(3) }", "ambiguous numeric type"),
        ("pub fn f(a: u16) -> u8 { a.@into() }", "`From<u16>` is not implemented for `u8`"),
        ("pub fn f(a: u8) -> u8 { @b }", "cannot find `b`"),
        ("pub fn f(a: u8) -> u8 { a + @}", "syntax error"),
        ("pub fn f(a: u8) -> u8 @{ a", "unmatched bracket"),
        ("const A: u8 = @A; pub fn f(a: u8) -> u8 { A }", "depends on itself"),
        ("const A: u8 = @1 / 0; pub fn f(a: u8) -> u8 { A }", "divide by zero"),
    ]);
}

#[test]
fn what_would_get_another_meaning_than_rustcs_is_refused() {
    let moved = "struct S(u8); fn eat(s: S) -> u8 { s.0 }
        pub fn f(x: u8) -> u8 { let mut s = S(x); let c = || { s.0 += 1; eat(s) }; s = S(50); @c() }";
    let uneven = "pub fn f(x: usize) -> u8 { let mut t: [(u8, &[u8]); 2] = [(0, &[1]), (0, &[1, 2])];
        match &mut t[x] { (_, [_]) => 1, _ => 2 } }";
    let hidden = "struct S<T>(T); trait Get { fn get(&self) -> u8 { 0 } } impl<T> Get for S<T> {}
        pub fn f(x: u8) -> u8 { S(x).get() }";
    assert_refused(&[
        (moved, "assigned anew"),
        (
            "struct S(u8); fn eat(s: S) -> u8 { s.0 } fn run(a: S, b: S, f: impl FnOnce() -> u8) -> u8 { @f() + a.0 + b.0 }
            fn make(x: u8) -> (impl FnOnce() -> u8,) { let mut s = S(x); (|| { s.0 += 1; eat(s) },) }
            pub fn f(x: u8) -> u8 { run(S(1), S(2), make(x).0) }",
            "or has died",
        ),
        ("mod other; use other::TOP; pub fn f(x: u8) -> u8 { match x { @TOP => 0, _ => x } }", "a constant or a variant"),
        ("use std::i8::*; pub fn f(x: Option<i8>) -> bool { matches!(x, Some(@MIN)) }", "a constant or a variant"),
        ("const MAX: u8 = 1; pub fn f(x: u8) -> u8 { use std::u8::MAX; x.min(@MAX) }", "cannot find `MAX`"),
        ("const MAX: u8 = 1; pub fn f(x: u8) -> u8 { use std::@u8::*; x.min(MAX) }", "everything from `u8`"),
        ("trait T { fn t(&self) -> @impl Copy { 1 } } impl T for u8 {} pub fn f(x: u8) -> u8 { x.t(); x }", "associated type"),
        ("fn g<const N: usize>() -> usize @{ const N: usize = 3; N } pub fn f(x: u8) -> usize { g::<7>() }", "hides the generic"),
        (&format!("{hidden} const _: () = {{ @impl S<u8> {{ fn get(&self) -> u8 {{ 1 }} }} }};"), "move the `impl`"),
        (&format!("{hidden} impl<T: @std::fmt::Binary> S<T> {{ fn get(&self) -> u8 {{ 1 }} }}"), "cannot find"),
        (
            "trait T { fn wrapping_sub_signed(self, _: i8) -> u8; } impl T for u8 { fn wrapping_sub_signed(self, _: i8) -> u8 { 0 } }
            pub fn f(x: u8) -> u8 { x.@wrapping_sub_signed(1) }",
            "`std` has a method",
        ),
        ("pub fn f(x: u8) -> usize { [x].iter().@size_hint().0 }", "not supported for this type"),
    ]);
    assert!(refusal(uneven).contains("the length of this slice depends on a secret"));
}

#[test]
fn deep_or_vast_programs_meet_a_limit_and_not_the_stack() {
    let body = |code: String| format!("pub fn f(x: u8) -> u8 {{ {code} }}");
    let doubling =
        String::from_iter((0..60).map(|level| format!("let t{} = (t{level}, t{level});", level + 1)));
    let constants =
        String::from_iter((0..20_000).map(|level| format!("const C{level}: u8 = C{};", level + 1)));
    let opaque = String::from_iter(
        (0..60).map(|level| format!("fn g{level}() -> impl Sized {{ (g{0}(), g{0}()) }}", level + 1)),
    );
    for (source, limit) in [
        (body(format!("{opaque} fn g60() {{}} drop(g0); x")), "too complex"),
        (body("fn g() -> impl Sized { g() } drop(g); x".into()), "nest over"),
        (body(format!("{}x{}", "(".repeat(100_000), ")".repeat(100_000))), "limit of 128"),
        (body("!".repeat(100_000) + "x"), "4096 tokens"),
        (body("x + ".repeat(100_000) + "x"), "4096 tokens"),
        (body("|a, b| ".repeat(100_000) + "x"), "4096 tokens"),
        (body(("!".repeat(4000) + "|a, b| ").repeat(500) + "x"), "4096 tokens"),
        (body(("!".repeat(4000) + "move |a, b| x > ").repeat(500) + "x"), "4096 tokens"),
        (body(format!("let y: {}", ("&".repeat(4000) + "Result<fn() -> u8, ").repeat(500))), "4096 tokens"),
        (body("! #[doc = \"\"] ".repeat(100_000) + "x"), "4096 tokens"),
        (body("[doc = 1] = ".repeat(100_000) + "x"), "4096 tokens"),
        (body("if x > 1 { 1 } else ".repeat(50_000) + "{ x }"), "4096 tokens"),
        (body(format!("let y: {}", "Result<u8, ".repeat(100_000))), "4096 tokens"),
        (body(format!("let t0 = x; {doubling} x")), "too complex"),
        (body(format!("{constants} const C20000: u8 = 1; C0")), "nest over"),
        (body("[x; 1 << 40][0]".into()), "1048576 elements"),
        (body("[[x; 2000]; 2000][0][0]".into()), "1048576 elements"),
        ("pub fn f(xs: [u64; 1 << 40]) -> u64 { xs[0] }".into(), "4194304 bits"),
        ("struct S(Option<S>); pub fn f(s: S) -> u8 { 0 }".into(), "nested too deeply"),
        ("fn g<T: Copy>(t: T) -> u8 { g((t, t)) } pub fn f(x: u8) -> u8 { g(x) }".into(), "too complex"),
        (body(" ".repeat(3 << 20)), "2097152 bytes"),
    ] {
        let message = refusal(&source);
        assert!(message.contains(limit) && message.len() < 1000, "{message:.1000}");
    }
}

#[test]
fn the_deepest_programs_within_the_limits_compile() {
    for code in ["!".repeat(4000) + "x", "x ^ ".repeat(2000) + "x", "{".repeat(120) + "x" + &"}".repeat(120)]
    {
        assert!(try_compile(&format!("pub fn f(x: u8) -> u8 {{ {code} }}")).is_ok());
    }
}

#[test]
fn the_entry_is_the_one_pub_fn_or_the_one_named() {
    let source = "pub fn one(a: u8) -> u8 { a }\npub fn two(b: bool) -> bool { b }\nmod m { pub fn three(c: i8) -> i8 { c } }";
    assert!(refusal(source).contains("any of `one`, `two` could be the entry"));
    assert!(refusal("fn main() {}").contains("there is no `pub fn`"));
    let first_input = |entry: &str| {
        let mut options = Options::default();
        options.entry = Some(entry.into());
        compile("program.rs", source.as_bytes(), &options).map(|circuit| circuit.inputs()[0].name.clone())
    };
    assert_eq!([first_input("two").unwrap(), first_input("m::three").unwrap()], ["b", "c"]);
    assert!(first_input("four").unwrap_err().to_string().contains("one of `one`, `two`"));
}

#[test]
fn an_excerpt_cannot_steer_the_terminal() {
    let message = refusal("pub fn f(x: u8) -> u8 {\n\t/* é \x1b[2J */ y\n}");
    assert!(message.contains("2 |     /* é \u{fffd}[2J */ y\n  |                  ^\n"), "{message}");
}
