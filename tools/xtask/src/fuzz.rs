//! `cargo xtask fuzz`: libFuzzer on the targets in `fuzz/`, on stable Rust. It needs a C++ compiler.

use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::thread;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{cargo, root, run, target_dir};

/// An input of a few kilobytes that takes more than this is a finding.
const CAPS: [&str; 3] = ["-timeout=60", "-report_slow_units=60", "-rss_limit_mb=2048"];

#[derive(clap::Args)]
pub(crate) struct Task {
    /// Fuzz these targets, not all
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// For each target
    #[arg(long, default_value_t = 10)]
    minutes: u64,
    /// Run the one target of --only on this input, and show what it does
    #[arg(long, value_name = "FILE", requires = "only")]
    replay: Option<PathBuf>,
}

impl Task {
    pub(crate) fn run(self) -> Result<()> {
        let folder = target_dir().join("fuzzing");
        let mut build = cargo();
        // With the default members' features, most dependencies are those of a plain release build.
        build.args(["build", "--locked", "--release", "--workspace", "--bin", "glovebox-fuzz"]);
        build.args(["--exclude=glovebox-runner", "--exclude=glovebox-simulator", "--features=libfuzzer"]);
        // The wrapper is part of what cargo names its outputs by, so plain builds are left alone.
        run(build.env("RUSTC_WORKSPACE_WRAPPER", root().join("fuzz/rustc.sh")))?;
        let program = target_dir().join("release/glovebox-fuzz");
        let listed = String::from_utf8(Command::new(&program).env_remove("GLOVEBOX_FUZZ").output()?.stdout)?;
        ensure!(!listed.is_empty(), "{} lists no targets", program.display());
        let targets = Vec::from_iter(listed.lines());
        if let Some(unknown) = self.only.iter().find(|name| !targets.contains(&name.as_str())) {
            bail!("there is no target {unknown:?}; choose among {}", targets.join(", "));
        }
        if let Some(input) = &self.replay {
            return run(fuzzer(&program, &self.only[0]).arg(input));
        }

        let wanted =
            targets.into_iter().filter(|name| self.only.is_empty() || self.only.iter().any(|it| it == name));
        let queue = Mutex::new(wanted);
        let work = || {
            let next = || queue.lock().expect("nothing panics under the lock").next();
            std::iter::from_fn(next)
                .map(|name| fuzz(&program, name, &folder.join(name), self.minutes))
                .collect()
        };
        let findings: Vec<Result<Vec<usize>>> = thread::scope(|scope| {
            let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
            let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(work)));
            workers.into_iter().map(|worker| worker.join().expect("a worker does not panic")).collect()
        });
        let count: usize = findings.into_iter().collect::<Result<Vec<_>>>()?.concat().iter().sum();
        ensure!(count == 0, "{count} findings are in {}; look at each with --replay", folder.display());
        Ok(())
    }
}

/// A Rust `main` ignores SIGPIPE, as a server must. libFuzzer's does not, so the shell does it instead.
fn fuzzer(program: &Path, target: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", r#"trap '' PIPE; exec "$0" "$@""#])
        .arg(program)
        .args(CAPS)
        .env("GLOVEBOX_FUZZ", target);
    command
}

/// Goes on from the corpus of earlier runs, and past findings. Returns their number.
fn fuzz(program: &Path, name: &str, folder: &Path, minutes: u64) -> Result<usize> {
    let (corpus, findings, log) = (folder.join("corpus"), folder.join("findings"), folder.join("log"));
    fs::create_dir_all(&corpus)?;
    fs::create_dir_all(&findings)?;
    let scratch = tempfile::tempdir()?;
    let command = || {
        let mut command = fuzzer(program, name);
        command.env("TMPDIR", scratch.path()).arg("-close_fd_mask=3");
        command.arg(format!("-artifact_prefix={}/", findings.display()));
        command
    };
    // Seeds, and the findings of earlier runs, must pass before any mutation is tried.
    let seeded =
        command().env("GLOVEBOX_FUZZ_SEEDS", &corpus).arg("-runs=0").args([&corpus, &findings]).output()?;
    ensure!(seeded.status.success(), "{name} fails on its corpus; see {}", findings.display());
    let before = fs::read_dir(&findings)?.count();

    let mut mutate = command();
    mutate.args(["-fork=1", "-ignore_crashes=1", "-ignore_timeouts=1", "-ignore_ooms=1", "-len_control=0"]);
    mutate
        .arg(format!("-max_total_time={}", 60 * minutes))
        .arg(&corpus)
        .stderr(File::create(&log)?)
        .status()?;
    let text = fs::read_to_string(&log).unwrap_or_default();
    let last = text.lines().rfind(|line| line.starts_with('#') && line.contains("exec/s"));
    let last = last.with_context(|| format!("{name} did not run; see {}", log.display()))?;
    println!("{name}: {last}");
    // A process that a signal kills may leave no input behind, and counts all the same.
    let has_died = !last.contains("oom/timeout/crash: 0/0/0 ");
    Ok((fs::read_dir(&findings)?.count() - before).max(has_died.into()))
}
