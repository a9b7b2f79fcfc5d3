//! From source to a signed image.

use std::collections::BTreeSet;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::{ValueEnum, value_parser};

use super::rig::Programs;
use super::toolchain::{self, TARGET};
use crate::shell::{self, output, run};

const HEAP_MIB: u64 = 4096;
const THREADS: u64 = 48;
/// What a native thread gets, so that all that passes the native tests fits.
const STACK: u64 = 2 << 20;

/// Without CPUID, libraries detect exactly the features that were compiled in. The kernels need the
/// first six, and TLS the rest. LVI hardening is the target's default, and nothing here turns it off.
const AVX2: &str = "+avx2,+fma,+bmi1,+bmi2,+lzcnt,+popcnt,+adx,+aes,+pclmulqdq";
const AVX512: &str = "+avx512f,+avx512bw,+avx512cd,+avx512dq,+avx512vl";

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Isa {
    Avx2,
    Avx512,
}

impl Isa {
    pub(super) fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vl") {
            return Self::Avx512;
        }
        Self::Avx2
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    fn features(self) -> String {
        match self {
            Self::Avx2 => AVX2.into(),
            Self::Avx512 => format!("{AVX2},{AVX512}"),
        }
    }
}

/// All that the builder chooses and MRENCLAVE depends on. No default depends on this machine.
#[derive(clap::Args)]
pub(crate) struct Layout {
    /// The vector instructions; there is no fallback at run time
    #[arg(long, default_value = "avx2")]
    isa: Isa,
    /// The heap; three quarters of it are for keys, jobs and connections
    #[arg(long, value_name = "MIB", default_value_t = HEAP_MIB, value_parser = value_parser!(u64).range(256..=1 << 20))]
    heap_mib: u64,
    /// Threads; all but 16 can bootstrap
    #[arg(long, value_name = "N", default_value_t = THREADS, value_parser = value_parser!(u64).range(17..=1024))]
    threads: u64,
    /// A debug enclave, which prints its panics and which its host can read
    #[arg(long)]
    debug: bool,
}

impl Layout {
    pub(super) fn new(isa: Isa) -> Self {
        Self { isa, heap_mib: HEAP_MIB, threads: THREADS, debug: false }
    }
}

#[derive(clap::Args, Default)]
pub(crate) struct Signing {
    /// The operator's key, from `openssl genrsa -3 3072` [default: a throwaway one]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
    /// The security version, for policies that trust the signer [default: 1]
    #[arg(long, value_name = "N")]
    isv_svn: Option<u16>,
}

impl Signing {
    /// Finds a slip in the key's path before minutes of compiling.
    pub(super) fn check(&self) -> Result<()> {
        let open = |key: &PathBuf| {
            fs::metadata(key).map(drop).with_context(|| format!("cannot read the key {key:?}"))
        };
        self.key.iter().try_for_each(open)
    }
}

pub(super) struct Signed {
    pub(super) path: PathBuf,
    pub(super) isa: Isa,
    pub(super) mrenclave: String,
    mrsigner: String,
}

/// Runs clippy on the code that only the enclave compiles.
pub(super) fn lint(cache: &Path, layout: &Layout) -> Result<()> {
    run(server("clippy", cache, layout)?.args(["--", "--deny", "warnings"]))
}

/// One of cargo's tasks, on the server as the enclave has it.
fn server(task: &str, cache: &Path, layout: &Layout) -> Result<Command> {
    let (sysroot, features) = (toolchain::sysroot(cache)?, layout.isa.features());
    let flags = [format!("--sysroot={}", sysroot.display()), format!("-Ctarget-feature={features}")];
    let mut command = toolchain::cargo(task, &target_dir(cache, layout), &flags)?;
    command.args(["--quiet", "--package", "glovebox-server", "--bin", "fhe-server"]);
    command.env("GLOVEBOX_ENCLAVE_HEAP", (layout.heap_mib << 20).to_string());
    command.env("GLOVEBOX_ENCLAVE_THREADS", layout.threads.to_string());
    Ok(command)
}

fn target_dir(cache: &Path, layout: &Layout) -> PathBuf {
    cache.join(format!("build-{}", layout.isa.name()))
}

/// Compiles the server in `workspace` and lays it out in `out`. Returns the path of the image.
pub(super) fn image(workspace: &Path, cache: &Path, layout: &Layout, out: &Path) -> Result<PathBuf> {
    let (mut build, converter) = (server("build", cache, layout)?, toolchain::converter(&super::cache())?);
    let (isa, heap) = (layout.isa.name(), (layout.heap_mib << 20).to_string());
    eprintln!("building the {isa} enclave");
    run(build.current_dir(workspace))?;

    fs::create_dir_all(out).with_context(|| format!("cannot make the folder {out:?}"))?;
    let image = path::absolute(out)?
        .join(format!("fhe-server-{isa}{}.sgxs", if layout.debug { "-debug" } else { "" }));
    // The ELF file stays beside the image, to turn a fault's offset into a function's name.
    let (elf, draft) = (image.with_extension("elf"), image.with_extension("tmp"));
    fs::copy(target_dir(cache, layout).join(TARGET).join("release/fhe-server"), &elf)?;
    run(Command::new(converter)
        .arg(&elf)
        .args([
            "--heap-size",
            &heap,
            "--stack-size",
            &STACK.to_string(),
            "--threads",
            &layout.threads.to_string(),
        ])
        .args(layout.debug.then_some("--debug"))
        .arg("--output")
        .arg(&draft))?;
    fs::rename(draft, &image)?;
    Ok(image)
}

pub(super) fn sign(
    programs: &Programs,
    image: PathBuf,
    layout: &Layout,
    signing: &Signing,
) -> Result<Signed> {
    let mut command = programs.command("fhe-sign");
    command.arg(&image).args(["--isa", layout.isa.name()]).args(layout.debug.then_some("--debug"));
    command.args(signing.isv_svn.map(|version| format!("--isv-svn={version}")));
    if let Some(key) = &signing.key {
        command.arg("--key").arg(key);
    }
    let printed = output(&mut command)?;
    let (mrsigner, mrenclave) =
        printed.trim_start_matches("MRSIGNER ").split_once('\n').context("fhe-sign printed no MRENCLAVE")?;
    Ok(Signed { path: image, isa: layout.isa, mrenclave: mrenclave.into(), mrsigner: mrsigner.into() })
}

/// Prints what an operator publishes, so that others can repeat the build.
pub(super) fn report(image: &Signed, layout: &Layout, signing: &Signing) -> Result<()> {
    let Layout { isa, heap_mib, threads, debug } = layout;
    println!("image     {}", image.path.display());
    println!(
        "settings  --isa {} --heap-mib {heap_mib} --threads {threads}{}",
        isa.name(),
        if *debug { " --debug" } else { "" }
    );
    println!("tools     {}", toolchain::versions()?.join("; "));
    println!("MRSIGNER  {}{}", image.mrsigner, if signing.key.is_none() { " (a throwaway key)" } else { "" });
    println!("MRENCLAVE\n{}", image.mrenclave);
    Ok(())
}

/// Names and versions. Macros and build scripts run at build time and are left out.
pub(super) fn linked_crates() -> Result<Vec<String>> {
    let tree =
        output(
            shell::cargo()
                .args(["tree", "--locked", "--package", "glovebox-server", "--target", TARGET])
                .args(["--edges", "normal,no-proc-macro", "--prefix", "none"]),
        )?;
    let name_and_version = |line: &str| line.split(' ').take(2).collect::<Vec<_>>().join(" ");
    Ok(Vec::from_iter(tree.lines().map(name_and_version).collect::<BTreeSet<_>>()))
}
