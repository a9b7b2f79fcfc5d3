//! One target for each family of parsers. A target may refuse its input, and must not panic, hang or take
//! much memory. `cargo xtask fuzz` runs them.

#![forbid(unsafe_code)]

mod certificates;
mod files;
mod link;
mod messages;
mod programs;
mod samples;
mod sums;
mod tables;
mod words;

use std::sync::OnceLock;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Some parsers, and the valid inputs from which their mutations start.
pub struct Target {
    /// As `cargo xtask fuzz --only` takes it.
    pub name: &'static str,
    /// Panics on a finding.
    pub run: fn(&[u8]),
    /// Makes the valid inputs.
    pub seeds: fn() -> Vec<Vec<u8>>,
    is_text: bool,
}

/// Every target.
pub const TARGETS: &[Target] = &[
    Target { name: "files", run: files::run, seeds: files::seeds, is_text: false },
    Target { name: "messages", run: messages::run, seeds: messages::seeds, is_text: false },
    Target { name: "certificates", run: certificates::run, seeds: certificates::seeds, is_text: false },
    Target { name: "link", run: link::run, seeds: link::seeds, is_text: false },
    Target { name: "sums", run: sums::run, seeds: sums::seeds, is_text: false },
    Target { name: "netlists", run: programs::run, seeds: programs::netlists, is_text: true },
    Target { name: "rust", run: programs::run, seeds: programs::rust, is_text: true },
    Target { name: "tables", run: tables::run, seeds: tables::seeds, is_text: true },
];

impl Target {
    /// Changes whole words or lines of a text, three times in four. `None` leaves it to the fuzzer.
    pub fn mutate(&self, input: &[u8], seed: u32) -> Option<Vec<u8>> {
        // A process serves one target.
        static VOCABULARY: OnceLock<words::Vocabulary> = OnceLock::new();
        let rng = &mut ChaCha8Rng::seed_from_u64(seed.into());
        let text = str::from_utf8(input).ok().filter(|_| self.is_text && rng.random_ratio(3, 4))?;
        Some(VOCABULARY.get_or_init(|| words::Vocabulary::of(&(self.seeds)())).mutate(text, rng)?.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Keeps the targets in step with the product between runs of the fuzzer.
    #[test]
    fn every_target_has_seeds_and_takes_some() {
        for target in TARGETS {
            let seeds = (target.seeds)();
            assert!(seeds.len() >= 4, "{}", target.name);
            seeds.iter().step_by(seeds.len().div_ceil(20)).for_each(|seed| (target.run)(seed));
        }
    }
}
