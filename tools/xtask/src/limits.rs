//! `cargo xtask limits`: each reader at ten times a usual size, and past its limits. It needs GNU time.

mod excess;
mod growth;
mod netlists;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::shell::{publish, release_programs};

/// Every run has 2 GiB of address space, and two minutes of CPU time.
const CAPS: &str = "ulimit -v 2097152 && ulimit -t 120";

pub(crate) fn run() -> Result<()> {
    let bench = Bench { programs: release_programs()?, folder: tempfile::tempdir()? };
    bench.prepare("fhe-client keygen")?;
    publish("limits.md", "excess", &excess::table(&bench)?)?;
    publish("limits.md", "growth", &growth::table(&bench)?)
}

/// A folder to run the programs in, which is also their home.
struct Bench {
    programs: PathBuf,
    folder: TempDir,
}

struct Run {
    status: Option<i32>,
    stderr: String,
    /// Of CPU time, on all threads.
    seconds: f64,
    /// Resident, at the peak.
    megabytes: f64,
}

impl Bench {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(name), content)?)
    }

    /// Runs a line of shell under the caps.
    fn measure(&self, line: &str) -> Result<Run> {
        let mut command = Command::new("time");
        command.args(["--quiet", "--output=usage", "--format=%U %S %M", "sh", "-c"]);
        command.arg(format!("{CAPS} && PATH=\"$0:$PATH\" && {line}")).arg(&self.programs);
        command.current_dir(&self.folder).env("HOME", self.folder.path()).env_remove("XDG_DATA_HOME");
        let output =
            command.stdout(Stdio::null()).output().context("cannot start GNU time; is it installed?")?;
        let [user, system, kibibytes] = numbers(&self.path("usage"))?[..] else {
            bail!("this is not GNU time")
        };
        Ok(Run {
            status: output.status.code(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
            seconds: user + system,
            megabytes: kibibytes * 1024.0 / 1e6,
        })
    }

    /// The line must succeed.
    fn prepare(&self, line: &str) -> Result<Run> {
        match self.measure(line)? {
            run if run.status == Some(0) => Ok(run),
            run => bail!("`{line}` failed with {:?}:\n{}", run.status, run.stderr),
        }
    }
}

fn numbers(file: &Path) -> Result<Vec<f64>> {
    Ok(fs::read_to_string(file)?.split_whitespace().map(str::parse).collect::<Result<_, _>>()?)
}

/// The lines that `line` makes of 0 to `count`.
fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    String::from_iter((0..count).map(|index| line(index) + "\n"))
}
