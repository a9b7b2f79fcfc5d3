//! What it takes to compile for the enclave, built once and kept in a cache folder.
//!
//! The standard library is built from source with the installed stable compiler, so that all of the
//! image's code is hardened alike and none of it depends on where it was built.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::shell::{self, output, run};

pub(super) const TARGET: &str = "x86_64-fortanix-unknown-sgx";

/// Lays the image out, so its version is part of MRENCLAVE.
const CONVERTER: &str = "fortanix-sgx-tools@0.6.4";

/// The enclave has no libc, so `memcpy` and its kin come from compiler-builtins.
const STD_FEATURES: &str = "panic-unwind,compiler-builtins-mem";

const UNWIND_FLAGS: &str = "-O2 -fPIC -ffreestanding -fno-stack-protector -funwind-tables -fvisibility=hidden -w \
    -U_FORTIFY_SOURCE -DNDEBUG -DRUST_SGX=1 -D__NO_STRING_INLINES -D__NO_MATH_INLINES \
    -D_LIBUNWIND_IS_BAREMETAL -D_LIBUNWIND_IS_NATIVE_ONLY -D_LIBUNWIND_DISABLE_VISIBILITY_ANNOTATIONS \
    -mindirect-branch-register \
    -Wa,-mlfence-after-load=yes,-mlfence-before-indirect-branch=register,-mlfence-before-ret=shl";

/// Compiler, file and flags for each part of LLVM's unwinder, which `rust-src` ships with its SGX port.
const UNWIND_SOURCES: [(&str, &str, &str); 6] = [
    ("gcc", "UnwindLevel1-gcc-ext.c", "-std=c99 -fexceptions"),
    ("gcc", "UnwindLevel1.c", "-std=c99 -fexceptions"),
    ("gcc", "UnwindRegistersRestore.S", ""),
    ("gcc", "UnwindRegistersSave.S", ""),
    ("gcc", "UnwindRustSgx.c", "-std=c99 -fexceptions"),
    ("g++", "libunwind.cpp", "-std=c++17 -nostdinc++ -fno-exceptions -fno-rtti"),
];

/// The versions of the installed programs on which MRENCLAVE depends.
pub(super) fn versions() -> Result<Vec<String>> {
    let version = |program| {
        let text = output(Command::new(program).arg("--version").current_dir(shell::root()))?;
        Ok(text.lines().next().unwrap_or_default().to_owned())
    };
    ["rustc", "g++", "as"].into_iter().map(version).collect()
}

/// A release `build` or `clippy` for the enclave that no path or setting in the environment can change.
pub(super) fn cargo(task: &str, target_dir: &Path, flags: &[String]) -> Result<Command> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    // Source paths end up in panic messages, and so in MRENCLAVE. Of two that match, the later wins.
    let remaps = [remap(&home.context("CARGO_HOME is not set")?, "/cargo"), remap(target_dir, "/target")];
    let mut command = shell::cargo();
    command.args([task, "--release", "--locked", "--target", TARGET, "--target-dir"]).arg(target_dir);
    command
        .env("CARGO_ENCODED_RUSTFLAGS", [&remaps, flags].concat().join("\x1f"))
        .env("CARGO_INCREMENTAL", "0");
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CARGO_PROFILE_")) {
        command.env_remove(name);
    }
    Ok(command)
}

fn remap(path: &Path, to: &str) -> String {
    format!("--remap-path-prefix={}={to}", path.display())
}

/// Returns the path of `ftxsgx-elf2sgxs`.
pub(super) fn converter(cache: &Path) -> Result<PathBuf> {
    let home = cache.join(CONVERTER);
    let program = home.join("bin/ftxsgx-elf2sgxs");
    if !program.exists() {
        eprintln!("building {CONVERTER}");
        run(shell::cargo()
            .args(["install", "--quiet", "--locked", "--debug", "--config", "profile.dev.debug=false"])
            .args([CONVERTER, "--bin", "ftxsgx-elf2sgxs", "--root"])
            .arg(&home)
            // Quiets Cargo's advice to put the folder on PATH.
            .env(
                "PATH",
                env::join_paths(
                    env::split_paths(&env::var_os("PATH").unwrap_or_default()).chain([home.join("bin")]),
                )?,
            ))
        .context("the SGX tools need protoc, pkg-config and OpenSSL's headers")?;
    }
    Ok(program)
}

/// Returns a sysroot that holds the standard library for the enclave.
pub(super) fn sysroot(cache: &Path) -> Result<PathBuf> {
    let mut recipe = DefaultHasher::new();
    (versions()?, STD_FEATURES, UNWIND_FLAGS, UNWIND_SOURCES).hash(&mut recipe);
    let sysroot = cache.join(format!("sysroot-{:016x}", recipe.finish()));
    if sysroot.exists() {
        return Ok(sysroot);
    }

    eprintln!("building the standard library for {TARGET}");
    fs::create_dir_all(cache)?;
    let scratch = tempfile::tempdir_in(cache)?;
    let scratch = scratch.path().canonicalize()?;
    let source = rust_source(&scratch)?;
    let staged = scratch.join("sysroot");
    let libraries = staged.join(format!("lib/rustlib/{TARGET}/lib"));
    fs::create_dir_all(&libraries)?;
    build_std(&source, &scratch.join("target"), &libraries)?;
    build_unwinder(&source, &scratch, &libraries)?;
    fs::rename(&staged, &sysroot)?;
    Ok(sysroot)
}

/// Finds the folder that holds `library/`: rustup's `rust-src` component, or else conda-forge's.
fn rust_source(scratch: &Path) -> Result<PathBuf> {
    const SOURCE: &str = "lib/rustlib/src/rust";
    let rustc = |argument: &str| output(Command::new("rustc").arg(argument).current_dir(shell::root()));
    let installed = Path::new(&rustc("--print=sysroot")?).join(SOURCE);
    if installed.join("library").exists() {
        return Ok(installed.canonicalize()?);
    }
    let version = rustc("--version")?;
    let version = version.split(' ').nth(1).context("rustc gave no version")?;
    let prefix = scratch.join("conda");
    run(Command::new("micromamba")
        .args(["create", "--yes", "--quiet", "--no-deps", "--channel", "conda-forge", "--prefix"])
        .arg(&prefix)
        .arg(format!("rust-src={version}")))
    .context("the standard library's source is missing: run `rustup component add rust-src`")?;
    Ok(prefix.join(SOURCE))
}

fn build_std(source: &Path, target_dir: &Path, libraries: &Path) -> Result<()> {
    let flags = ["-Zforce-unstable-if-unmarked".into(), "-Cembed-bitcode=yes".into(), remap(source, "/rust")];
    run(cargo("build", target_dir, &flags)?
        .args(["--quiet", "--features", STD_FEATURES, "--manifest-path"])
        .arg(source.join("library/std/Cargo.toml"))
        .env("RUSTC_BOOTSTRAP", "1"))?;
    for entry in fs::read_dir(target_dir.join(TARGET).join("release/deps"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|extension| extension == "rlib" || extension == "rmeta") {
            fs::copy(entry.path(), libraries.join(entry.file_name()))?;
        }
    }
    Ok(())
}

fn build_unwinder(source: &Path, scratch: &Path, libraries: &Path) -> Result<()> {
    let unwind = source.join("src/llvm-project/libunwind");
    ensure!(unwind.exists(), "{} is missing from the standard library's source", unwind.display());
    let mut archive = Command::new("ar");
    archive.arg("crsD").arg(libraries.join("libunwind.a"));
    for (compiler, file, flags) in UNWIND_SOURCES {
        let object = scratch.join(format!("{file}.o"));
        run(Command::new(compiler)
            .current_dir(&unwind)
            .args(UNWIND_FLAGS.split_whitespace().chain(flags.split_whitespace()))
            .args(["-Iinclude", "-c", &format!("src/{file}"), "-o"])
            .arg(&object))?;
        archive.arg(object);
    }
    run(&mut archive)
}
