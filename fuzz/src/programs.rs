//! The compiler. Whatever it accepts must be a circuit that a server takes, and must mean the same
//! whether it is optimised for size or for time.

use std::fs;

use glovebox_circuit::Optimize;
use glovebox_compile::{Options, compile};
use glovebox_wire::CircuitFile;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::samples;

/// Larger circuits are compiled once, which leaves the time to other inputs.
const MAX_COMPARED: usize = 300;

/// The small public netlists, if they are at hand, and the ones in the manual and the tests.
pub(crate) fn netlists() -> Vec<Vec<u8>> {
    let folders = ["aiger", "bench", "blif", "bristol-fashion", "bristol-old", "yosys-json"];
    let public =
        folders.map(|format| samples::all_in(&samples::path("../shared/netlists").join(format), 6000));
    let tests = ["errors", "formats", "yosys"].map(|name| format!("crates/compile/tests/netlist_{name}.rs"));
    let mut seeds = public.concat();
    seeds.extend(
        tests.iter().flat_map(|file| literals(file)).filter(|text| text.contains('\n')).map(Vec::from),
    );
    seeds
}

/// Each function of the tests' corpus with the items that it names, and the programs that must be refused.
pub(crate) fn rust() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for file in samples::all_in(&samples::path("crates/compile/tests/rust/corpus"), usize::MAX) {
        let text = String::from_utf8_lossy(&file);
        let items = Vec::from_iter(items(&text));
        let (entries, helpers): (Vec<_>, Vec<_>) = items.iter().partition(|item| item.starts_with("pub fn"));
        for entry in entries {
            let (mut program, mut rest) = (entry.clone(), helpers.clone());
            while let Some(at) =
                rest.iter().position(|item| name_of(item).is_none_or(|it| program.contains(it)))
            {
                program += rest.remove(at);
            }
            seeds.push(program);
        }
    }
    let refused = literals("crates/compile/tests/rust/refusals.rs").into_iter();
    seeds.extend(refused.filter(|text| text.contains("fn ")).map(|text| text.replace('@', "")));
    seeds.into_iter().map(Vec::from).collect()
}

pub(crate) fn run(source: &[u8]) {
    let compiled = |optimize| {
        let mut options = Options::default();
        (options.optimize, options.cycles) = (optimize, Some(2));
        compile("input", source, &options).map_err(|error| error.to_string())
    };
    let Ok(small) = compiled(Optimize::Size) else { return };
    let file = CircuitFile::from_bytes(&CircuitFile::new(small).to_bytes()).expect("a circuit reads back");
    let small = file.circuit();
    small.check_noise(Options::default().params).expect("the compiler keeps to the noise budget");
    if small.bootstraps() > MAX_COMPARED {
        return;
    }
    let (fast, rng) =
        (compiled(Optimize::Time).expect("both goals compile"), &mut ChaCha8Rng::seed_from_u64(0));
    fast.check_noise(Options::default().params).expect("the compiler keeps to the noise budget");
    for density in [0.0, 0.1, 0.3, 0.5, 0.5, 0.7, 0.9, 1.0] {
        let inputs = Vec::from_iter((0..small.input_bits()).map(|_| rng.random_bool(density)));
        let [first, second] = [small, &fast].map(|circuit| {
            let mut results = circuit.evaluate_plain(&inputs).expect("the inputs fit");
            let traps = results.split_off(results.len() - circuit.traps().len());
            traps.iter().position(|&fired| fired).map_or(Ok(results), |trap| Err(&circuit.traps()[trap]))
        });
        assert!(first == second, "the goals disagree on {inputs:?}");
    }
}

/// The top-level items of a file in which each starts, and ends, in the first column.
fn items(text: &str) -> Vec<String> {
    let (mut items, mut is_open) = (Vec::<String>::new(), false);
    for line in text.lines().filter(|line| !line.is_empty() && !line.trim_start().starts_with("//")) {
        match items.last_mut().filter(|_| is_open) {
            Some(item) => *item += &format!("{line}\n"),
            None => items.push(format!("{line}\n")),
        }
        is_open = line.starts_with(' ') || !line.ends_with(['}', ';']);
    }
    items
}

/// What an item declares or implements. A `use` has no name.
fn name_of(item: &str) -> Option<&str> {
    let head = item.lines().find(|line| !line.starts_with('#')).filter(|line| !line.starts_with("use "))?;
    let words =
        Vec::from_iter(head.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty()));
    let keywords = ["for", "fn", "struct", "enum", "trait", "type", "mod", "static", "const", "impl"];
    let before = keywords.iter().find_map(|keyword| words.iter().position(|word| word == keyword))?;
    words.get(before + 1).copied()
}

/// The string literals of a test, near enough.
fn literals(file: &str) -> Vec<String> {
    let source = fs::read_to_string(samples::path(file)).expect("a test is missing");
    let (mut rest, mut found) = (source.as_str(), Vec::new());
    while let Some((before, after)) = rest.split_once('"') {
        let is_raw = before.ends_with("r#");
        let Some((text, after)) = after.split_once(if is_raw { "\"#" } else { "\"" }) else { break };
        found.push(if is_raw { text.into() } else { text.replace("\\\n", "").replace("\\n", "\n") });
        rest = after;
    }
    found
}
