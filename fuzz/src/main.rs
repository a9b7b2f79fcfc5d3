//! libFuzzer on the target that `GLOVEBOX_FUZZ` names. With `GLOVEBOX_FUZZ_SEEDS`, it first writes that
//! target's seeds into that folder. Without a target, it lists them.

#![no_main]
#![forbid(unsafe_code)]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, process};

use glovebox_fuzz::{TARGETS, Target};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("GLOVEBOX_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("GLOVEBOX_FUZZ names no target")
});

fn start() {
    if env::var_os("GLOVEBOX_FUZZ").is_none() {
        TARGETS.iter().for_each(|target| println!("{}", target.name));
        process::exit(0);
    } else if let Some(folder) = env::var_os("GLOVEBOX_FUZZ_SEEDS") {
        write_seeds(folder.as_ref());
    }
}

fn write_seeds(folder: &Path) {
    for (index, seed) in (TARGET.seeds)().iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), seed).expect("the folder cannot be written");
    }
}

fuzz_target!(
    init: start(),
    |input: &[u8]| (TARGET.run)(input)
);

fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    match TARGET.mutate(&buffer[..size], seed).filter(|mutant| mutant.len() <= most.min(buffer.len())) {
        Some(mutant) => {
            buffer[..mutant.len()].copy_from_slice(&mutant);
            mutant.len()
        }
        None => fuzzer_mutate(buffer, size, most),
    }
});
