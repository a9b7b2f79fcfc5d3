//! Below the limits: what ten times the input costs.

use anyhow::{Result, ensure};

use super::netlists::Multiplier;
use super::{Bench, lines};

/// Caches, and the optimiser's rounds, account for some growth past tenfold. A square would be a hundredfold.
const MOST_GROWTH: f64 = 25.0;
/// GNU time counts hundredths of a second, so a short command is repeated for about this long.
const TIMED_SECONDS: f64 = 1.0;

const COMPILE: &str = "fhe-client compile input --optimize size";
const INSPECT: &str = "fhe-client inspect made";

struct Case {
    /// What `usual` counts.
    name: &'static str,
    usual: usize,
    /// The file `input`, of a size.
    input: fn(usize) -> String,
    /// Makes the files that `command` reads, and is not timed.
    setup: &'static str,
    command: &'static str,
}

const fn case(name: &'static str, usual: usize, input: fn(usize) -> String, command: &'static str) -> Case {
    Case { name, usual, input, setup: "true", command }
}

const CASES: [Case; 19] = [
    case("rows of input CSV", 20_000, rows, "fhe-client run max --plain --csv input"),
    case("columns of input CSV", 20_000, columns, "fhe-client run max --plain --csv input"),
    Case {
        setup: "echo \"pub fn f(xs: [u8; $(tr -cd 7 < input | wc -c)]) -> u8 { xs[0] }\" | \
                fhe-client compile - -o made --force",
        ..case("elements of one value", 20_000, elements, "fhe-client run made --plain --csv input")
    },
    case("rows of regression CSV", 2000, rows, "fhe-client regress --csv input --target b --threads 1"),
    case("statements of Rust", 2000, statements, COMPILE),
    case("functions of Rust", 2000, functions, COMPILE),
    case("elements that Rust writes under an `if`", 10_000, writes, COMPILE),
    case("arms of a `match`", 2000, arms, COMPILE),
    case("gates of Bristol", 100_000, |gates| Multiplier::with(gates).bristol(), COMPILE),
    case("gates of AIGER", 20_000, |gates| Multiplier::with(gates).aiger(), COMPILE),
    case("gates of BLIF", 20_000, |gates| Multiplier::with(gates).blif(), COMPILE),
    case("gates of `.bench`", 20_000, |gates| Multiplier::with(gates).bench(), COMPILE),
    case("gates of Yosys JSON", 20_000, |gates| Multiplier::with(gates).yosys(), COMPILE),
    case("BLIF models inside one another", 5000, models, COMPILE),
    Case {
        setup: "fhe-client compile input --optimize size -o made --force",
        ..case("gates behind a compiled circuit", 20_000, |gates| Multiplier::with(gates).bristol(), INSPECT)
    },
    Case {
        setup: "fhe-client encrypt max --csv input -o made --force",
        ..case("rows of a job", 5000, rows, INSPECT)
    },
    Case { setup: RESULT, ..case("rows of a result", 1000, rows, "fhe-client decrypt made --keys fast") },
    Case {
        setup: RESULT_OF_ONE,
        ..case("measurements in a policy", 1000, policy, "fhe-client decrypt made --policy input")
    },
    Case {
        setup: "(fhe-server --listen 127.0.0.1:0 --cert-out one.pem & echo $! > server) | \
                read ready; kill $(cat server) && \
                fhe-client encrypt max a=1 b=2 -o - | fhe-client submit - --local -o made --force && \
                sed 's/.*/one.pem/' input | xargs cat > all.pem",
        ..case("pinned certificates", 1000, rows, "fhe-client decrypt made --pin all.pem")
    },
];

/// Masked refresh makes a long result quickly.
const RESULT: &str = "fhe-client keygen --masked-refresh --keys fast --force && \
    fhe-client encrypt millionaire --csv input --keys fast -o - | \
    fhe-client submit - --local --keys fast -o made --force";
const RESULT_OF_ONE: &str =
    "fhe-client encrypt max a=1 b=2 -o - | fhe-client submit - --local -o made --force";

pub(super) fn table(bench: &Bench) -> Result<String> {
    let mut table = String::from("| input | usual size | ms | MB | ten times: ms | MB | growth in time |\n");
    table += "|---|--:|--:|--:|--:|--:|--:|\n";
    for case in CASES {
        let ((time, memory), (more_time, more_memory)) = (case.cost(bench, 1)?, case.cost(bench, 10)?);
        let Case { name, usual, .. } = case;
        let growth = more_time / time;
        let row = format!(
            "| {name} | {usual} | {time:.0} | {memory:.0} | {more_time:.0} | {more_memory:.0} | {growth:.1}× |"
        );
        eprintln!("{row}");
        ensure!(growth.max(more_memory / memory) < MOST_GROWTH, "the cost of {name} grows too fast");
        table += &(row + "\n");
    }
    Ok(table)
}

impl Case {
    /// Milliseconds and megabytes.
    fn cost(&self, bench: &Bench, scale: usize) -> Result<(f64, f64)> {
        bench.write("input", (self.input)(scale * self.usual))?;
        bench.prepare(self.setup)?;
        let once = bench.prepare(self.command)?;
        let repeats = (TIMED_SECONDS / once.seconds.max(0.005)).round();
        if repeats < 2.0 {
            return Ok((1e3 * once.seconds, once.megabytes));
        }
        let all = bench.prepare(&format!("for _ in $(seq {repeats}); do {} || exit; done", self.command))?;
        Ok((1e3 * all.seconds / repeats, once.megabytes))
    }
}

fn rows(count: usize) -> String {
    "a,b\n".to_owned() + &lines(count, |row| format!("{row},{}", row * row % 1009))
}

fn columns(count: usize) -> String {
    let names = String::from_iter((0..count).map(|column| format!("note {column},")));
    format!("{names}a,b\n{}1,2\n", "text,".repeat(count))
}

fn elements(count: usize) -> String {
    format!("xs\n\"{}\"\n", vec!["7"; count].join(","))
}

fn statements(count: usize) -> String {
    let body =
        lines(count, |line| format!("let (x, y) = (y, x ^ y.rotate_left({}) & {});", line % 7, line % 251));
    format!("pub fn f(x: u8, y: u8) -> u8 {{\n{body}x }}")
}

fn functions(count: usize) -> String {
    let items = lines(count, |item| format!("fn f{item}(x: u8) -> u8 {{ x & x >> 1 ^ {} }}", item % 251));
    format!(
        "{items}pub fn f(x: u8) -> u8 {{\n{}x }}",
        lines(count, |item| format!("let x = f{item}(x) ^ x << 1;"))
    )
}

fn writes(count: usize) -> String {
    let body =
        format!("let mut out = [false; {count}]; for i in 0..{count} {{ if a[i] {{ out[i] = !a[0] }} }} out");
    format!("pub fn f(a: [bool; {count}]) -> [bool; {count}] {{ {body} }}")
}

fn arms(count: usize) -> String {
    let arms = lines(count, |arm| format!("{} => {},", 3 * arm, arm * arm % 251));
    format!("pub fn f(x: u16) -> u8 {{ match x {{\n{arms}_ => 0 }} }}")
}

fn models(count: usize) -> String {
    let model = |depth| format!(".model m{depth}\n.inputs a b\n.outputs y");
    let outer =
        |depth| format!("{}\n.subckt m{} a=b b=t y=y\n.names a b t\n11 0\n.end", model(depth), depth + 1);
    format!("{}{}\n.names a b y\n11 0\n.end\n", lines(count, outer), model(count))
}

fn policy(count: usize) -> String {
    format!("mrenclave = [\n{}]\n", lines(count, |index| format!("\"{index:064x}\",")))
}
