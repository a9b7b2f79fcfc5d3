//! `cargo xtask`: the workspace's longer tasks, one module each.

#![forbid(unsafe_code)]

mod bench;
mod dist;
mod enclave;
mod fuzz;
mod interfaces;
mod limits;
mod pool;
mod shell;
mod stress;

use std::process::ExitCode;

use clap::Parser;

/// The workspace's longer tasks
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Measure speed and memory beside Zama's tfhe crate, and update docs/performance.md
    Bench(bench::Task),
    /// Measure every source of noise against the model, and update docs/performance.md
    Noise {
        /// Bootstraps on each vector back end; the portable one gets a fifth
        #[arg(long, default_value_t = 100_000)]
        bootstraps: usize,
    },
    /// Search for the fastest secure parameter sets, and update docs/performance.md
    Params,
    /// Measure the accuracy, cost, noise and scale of pools, and update docs/pools.md
    Pool(pool::Task),
    /// Build, test and measure the SGX enclave
    #[command(subcommand)]
    Enclave(enclave::Task),
    /// Load and abuse servers on loopback, measure fairness and replicas, and update docs/server.md
    Stress(stress::Task),
    /// Fuzz every parser, under a cap on time and memory
    Fuzz(fuzz::Task),
    /// Measure each reader at ten times a usual size and past its limits, and update docs/limits.md
    Limits,
    /// Check that the Rust API, the gRPC API and the command lines still have all that was released
    Interfaces(interfaces::Task),
    /// Make an archive of the programs, with shell completions and man pages, and try it out
    Dist(dist::Task),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Bench(task) => task.run(),
        Task::Noise { bootstraps } => bench::table("noise", &[format!("--bootstraps={bootstraps}")]),
        Task::Params => bench::table("params", &[]),
        Task::Pool(task) => task.run(),
        Task::Enclave(task) => task.run(),
        Task::Stress(task) => task.run(),
        Task::Fuzz(task) => task.run(),
        Task::Limits => limits::run(),
        Task::Interfaces(task) => task.run(),
        Task::Dist(task) => task.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use clap::error::ErrorKind;

    use super::*;

    #[test]
    fn the_manuals_tasks_and_options_exist() {
        let entries =
            ["", "docs"].into_iter().flat_map(|folder| fs::read_dir(shell::root().join(folder)).unwrap());
        let pages =
            entries.map(|entry| entry.unwrap().path()).filter(|page| page.extension() == Some("md".as_ref()));
        let manual = String::from_iter(pages.map(|page| fs::read_to_string(page).unwrap()));
        let calls = Vec::from_iter(manual.split("cargo xtask ").skip(1));
        for call in &calls {
            let line = call.split(['`', '|', '\n']).next().unwrap();
            // The parser stops at the first unknown word, so it reaches --help only if there is none.
            let words = ["xtask"].into_iter().chain(line.split_whitespace()).chain(["--help"]);
            assert_eq!(Task::try_parse_from(words).err().unwrap().kind(), ErrorKind::DisplayHelp, "{line}");
        }
        assert!(calls.len() >= 10);
    }
}
