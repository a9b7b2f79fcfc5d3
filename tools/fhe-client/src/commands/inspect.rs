//! `inspect`: what a file is, by its own account.

use glovebox_attest::Certificate;
use glovebox_tfhe::Params;
use glovebox_wire::{
    CircuitFile, CloudKeyFile, Error, Header, Job, JobResult, Kind, Manifest, Mode, PublicKeyFile,
    RefreshKeyFile, SecretKeyFile,
};
use serde_json::json;

use crate::args::Inspect;
use crate::facts::Facts;
use crate::failure::Result;
use crate::stored;
use crate::wording::size;

pub(super) fn inspect(args: &Inspect) -> Result<()> {
    stored::load(&args.file, describe)?.print(args.json)
}

fn describe(bytes: &[u8]) -> Result<Facts, Error> {
    let header = Header::read(bytes)?;
    let mut facts = Facts::default()
        .line("kind", header.kind)
        .field("kind", header.kind.name())
        .with("version", header.version)
        .line("size", size(bytes.len()))
        .field("bytes", bytes.len());
    if let Some(key) = header.key {
        facts = facts.with(if header.kind.is_of_pool() { "pool" } else { "key" }, key.to_string());
    }
    Ok(match header.kind {
        Kind::PublicKey => params(facts, PublicKeyFile::from_bytes(bytes)?.params()),
        Kind::SecretKey | Kind::MaskedSecretKey => {
            let key = SecretKeyFile::from_bytes(bytes)?;
            mode(params(facts, key.params()), key.mode())
        }
        Kind::CloudKey => mode(params(facts, CloudKeyFile::from_bytes(bytes)?.params()), Mode::Bootstrap),
        Kind::RefreshKey => {
            mode(params(facts, RefreshKeyFile::from_bytes(bytes)?.params()), Mode::MaskedRefresh)
        }
        Kind::Circuit => {
            let file = CircuitFile::from_bytes(bytes)?;
            facts.with("circuit", file.digest().to_string()).circuit(file.circuit())
        }
        Kind::Job => {
            let job = Job::from_bytes(bytes)?;
            manifest(params(facts, job.params()), job.manifest()).circuit(job.circuit().circuit())
        }
        Kind::Result => {
            let result = JobResult::from_bytes(bytes)?;
            let facts = manifest(params(facts, result.params()), result.manifest());
            receipts(facts.ports("outputs", &result.manifest().outputs), &result)
        }
        Kind::Room | Kind::Invitation | Kind::RoomInput | Kind::RoomResult => {
            super::room::inspect(header.kind, bytes, facts)?
        }
        kind => super::pool::inspect(facts, kind, bytes)?,
    })
}

fn params(facts: Facts, params: Params) -> Facts {
    facts
        .line("params", format!("{params}, {} bits of security", params.security_bits()))
        .field("params", params.name())
        .field("security_bits", params.security_bits())
}

fn mode(facts: Facts, mode: Mode) -> Facts {
    facts.with("mode", mode.to_string())
}

fn manifest(facts: Facts, manifest: &Manifest) -> Facts {
    let (job, circuit) = (manifest.digest().to_string(), manifest.circuit.to_string());
    mode(facts, manifest.mode).with("job", job).with("circuit", circuit).with("rows", manifest.rows)
}

pub(super) fn receipts(mut facts: Facts, result: &JobResult) -> Facts {
    let mut receipts = Vec::new();
    for part in result.parts() {
        let signer = hex::encode(Certificate::from_der(part.signer().certificate.clone()).fingerprint());
        let (first, last, time) = (part.rows().start + 1, part.rows().end, part.time());
        facts = facts.line("receipt", format!("unchecked: rows {first} to {last}, at {time}, by {signer}"));
        receipts.push(json!({ "first_row": first, "last_row": last, "time": time, "certificate": signer }));
    }
    facts.field("unchecked_receipts", receipts)
}
