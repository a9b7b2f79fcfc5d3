//! Generates the gRPC code from `proto/`, without protoc.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The link takes the files into this crate's package. A checkout without symbolic links lacks it.
    let folder = if Path::new("proto").is_dir() { "proto" } else { "../../proto" };
    println!("cargo::rerun-if-changed={folder}/glovebox/v1");
    let mut compiler = protox::Compiler::new([folder])?;
    compiler.include_source_info(true);
    let services = ["aggregator", "attestation", "evaluator", "pools", "rooms"];
    compiler.open_files(services.map(|service| format!("glovebox/v1/{service}.proto")))?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    let generator = tonic_prost_build::configure().build_transport(false).btree_map(".");
    Ok(generator.compile_fds(compiler.file_descriptor_set())?)
}
