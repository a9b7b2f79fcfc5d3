//! Past the limits: what a refusal costs.

use anyhow::{Result, ensure};

use super::{Bench, lines};

const MOST_SECONDS: f64 = 20.0;

const COMPILE: &str = "fhe-client compile input";
const CSV: &str = "fhe-client run max --plain --csv input";
const QUOTE: &str = "echo > empty; fhe-client attest --policy empty --quote input --collateral input";

/// What is past a limit, the file `input`, a line of shell, and part of the message that must come.
type Case = (&'static str, fn() -> String, &'static str, &'static str);

const CASES: [Case; 20] = [
    ("a program of 1 TB", String::new, "truncate -s 1T input; fhe-client compile input", "limit"),
    ("a program that never ends", String::new, "yes | fhe-client compile -", "limit"),
    ("Rust of 100 MB", || "fn f() {}\n".repeat(10_000_000), COMPILE, "limit"),
    ("Rust with 500,000 open brackets", || function(&nested("(", ")", 500_000)), COMPILE, "128"),
    ("Rust with 500,000 operators in a row", || function(&nested("!", "", 500_000)), COMPILE, "4096"),
    ("an array of 2^40 elements", || function("[x; 1 << 40][0]"), COMPILE, "1048576"),
    ("a loop that never ends", || function("let mut i = 0u64; loop { i += 1 }"), COMPILE, "steps"),
    (
        "a loop of 10^9 multiplications",
        || function("let mut x = x; for _ in 0..1_000_000_000 { x = x * (x >> 7 | x << 9) + 1 } x"),
        COMPILE,
        "gates",
    ),
    ("AIGER that declares 2^31 inputs", || "aig 2147483647 2147483647 0 1 0\n2\n".into(), COMPILE, "limit"),
    ("BLIF that unfolds to 2^64 gates", doubling_models, COMPILE, "limit"),
    (
        "4 billion clock cycles",
        || "INPUT(a)\nOUTPUT(q)\nq = DFF(d)\nd = XOR(a, q)\n".into(),
        "fhe-client compile input --cycles 4000000000",
        "limit",
    ),
    (
        "JSON nested 10 million deep",
        || format!("{{\"modules\": {}", nested("{\"m\": ", "}", 10_000_000)),
        COMPILE,
        "JSON",
    ),
    ("CSV of 10 million rows", || "a,b\n".to_owned() + &"1,2\n".repeat(10_000_000), CSV, "1048576"),
    ("CSV with a line of 200 MB", || "a,b\n".to_owned() + &"1".repeat(200_000_000), CSV, "limit"),
    (
        "a value nested a million deep",
        || format!("a,b\n{},1\n", nested("[", "]", 1_000_000)),
        CSV,
        "not an integer",
    ),
    ("a result of 1 TB", || "GLOVEBOX".into(), "truncate -s 1T input; fhe-client inspect input", "limit"),
    (
        "a policy that never ends",
        String::new,
        "yes | fhe-client attest --server https://127.0.0.1:0 --policy /dev/stdin",
        "limit",
    ),
    (
        "a policy nested 400,000 deep",
        || format!("mrenclave = {}", nested("[", "]", 400_000)),
        POLICY,
        "line 1",
    ),
    (
        "certificates that never end",
        String::new,
        "yes | fhe-client attest --server https://127.0.0.1:0 --pin -",
        "limit",
    ),
    ("a quote of 100 MB", || "q".repeat(100_000_000), QUOTE, "limit"),
];
const POLICY: &str = "fhe-client attest --server https://127.0.0.1:0 --policy input";

pub(super) fn table(bench: &Bench) -> Result<String> {
    let mut table = String::from("| input | refused after, in seconds | MB |\n|---|--:|--:|\n");
    for (name, input, line, cause) in CASES {
        bench.write("input", input())?;
        let run = bench.measure(line)?;
        let row = format!("| {name} | {:.2} | {:.0} |\n", run.seconds, run.megabytes);
        eprint!("{row}");
        let is_refused = matches!(run.status, Some(1 | 2)) && run.stderr.contains(cause);
        ensure!(is_refused, "{name} is not refused with {cause:?}; status {:?}:\n{}", run.status, run.stderr);
        ensure!(
            run.seconds < MOST_SECONDS && run.stderr.len() < 2000,
            "{name} is refused at too great a length"
        );
        table += &row;
    }
    Ok(table)
}

fn function(body: &str) -> String {
    format!("pub fn f(x: u64) -> u64 {{ {body} }}")
}

fn nested(open: &str, close: &str, depth: usize) -> String {
    format!("{}1{}", open.repeat(depth), close.repeat(depth))
}

fn doubling_models() -> String {
    let model = |depth| format!(".model m{depth}\n.inputs a\n.outputs y");
    let twice = |depth| {
        format!("{}\n.subckt m{next} a=a y=t\n.subckt m{next} a=t y=y\n.end", model(depth), next = depth + 1)
    };
    format!("{}{}\n.names a y\n0 1\n.end\n", lines(64, twice), model(64))
}
