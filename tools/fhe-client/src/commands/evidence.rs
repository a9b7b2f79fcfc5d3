//! What a server can prove: `attest` before a job, and `verify` after it.

use std::path::Path;

use glovebox_client::Replica;
use glovebox_wire::{Job, JobResult};
use serde_json::{Value, json};

use crate::args::{Attest, Common, Verify};
use crate::facts::Facts;
use crate::failure::{Failure, Result, Status};
use crate::files::{self, Output};
use crate::keys::KeyFolder;
use crate::{stored, terminal, trust};

/// Real quotes take 5 kB, and their collateral 30 kB.
const MAX_EVIDENCE_BYTES: u64 = 10_000_000;

pub(super) fn verify(args: &Verify, common: &Common) -> Result<()> {
    let job = stored::load(&args.job, Job::from_bytes)?;
    let result = stored::load(&args.result, JobResult::from_bytes)?;
    // Who names signers gets a verdict on those alone, whatever this machine has accepted before.
    let folder = args.signers.is_empty().then(|| KeyFolder::locate(common.keys.as_deref())).transpose()?;
    let verified = args.signers.check(result, &args.result, folder.as_ref(), args.time.at)?;
    verified.check_job(&job).map_err(|error| Failure::from(error).at(args.result.display()))?;

    let (signers, manifest) = (trust::distinct(&verified), job.manifest());
    let facts = Facts::default()
        .line("verified", format!("{} is the result of {}", args.result.display(), args.job.display()))
        .with("trust", trust::weakest(&signers).to_string())
        .with("mode", manifest.mode.to_string())
        .with("job", manifest.digest().to_string())
        .with("circuit", manifest.circuit.to_string())
        .with("key", manifest.key.to_string())
        .with("rows", manifest.rows)
        .field("signers", Value::from_iter(signers.iter().map(|signer| trust::to_json(signer))));
    signers
        .iter()
        .fold(facts, |facts, signer| facts.line("signed by", trust::describe(signer)))
        .print(args.json)
}

pub(super) fn attest(args: &Attest, common: &Common) -> Result<()> {
    if let (Some(quote), Some(collateral)) = (&args.quote, &args.collateral) {
        return check_stored(args, quote, collateral);
    }
    let plan = args.servers.plan()?;
    let claim = |path| Output::claim(path, common.force, args.servers.files());
    let export = args.export_cert.as_deref().map(claim).transpose()?;
    let replicas = plan.connect()?.all_replicas()?;

    let reports = Vec::from_iter(replicas.iter().map(|replica| report(replica, args.json)));
    let reports = reports.join(if args.json { "" } else { "\n" });
    if let Some(export) = export {
        let pem: String = replicas.iter().map(|replica| replica.signer.certificate().to_pem()).collect();
        export.write(pem.as_bytes())?;
    }
    if args.export_cert.as_deref().is_some_and(files::is_dash) {
        terminal::note(reports);
        return Ok(());
    }
    terminal::with_stdout(|stdout| stdout.write_all(reports.as_bytes()))
}

fn report(replica: &Replica, as_json: bool) -> String {
    let Replica { url, signer, .. } = replica;
    let facts = Facts::default()
        .with("server", url.as_str())
        .with("version", replica.version.as_str())
        .line("back end", &replica.backend)
        .field("backend", replica.backend.as_str())
        .with("threads", replica.threads)
        .line("key custody", custody(replica))
        .field("masked_refresh", replica.masked_refresh)
        .field("may_hold_keys", signer.check_may_hold_keys().is_ok())
        .line("certificate", hex::encode(signer.certificate().fingerprint()));
    let facts =
        trust::to_json(signer).into_iter().fold(facts, |facts, (name, value)| facts.field(&name, value));
    match signer.enclave() {
        Some(enclave) if !as_json => format!("{}{enclave}\n", facts.render(false)),
        _ => facts.line("trust", trust::describe(signer)).render(as_json),
    }
}

fn custody(replica: &Replica) -> &'static str {
    match (replica.masked_refresh, replica.signer.check_may_hold_keys()) {
        (false, _) => "it takes no keys for masked refresh",
        (true, Ok(())) => "it takes keys for masked refresh, and may hold yours",
        (true, Err(_)) => "it takes keys for masked refresh, but may not hold yours",
    }
}

fn check_stored(args: &Attest, quote: &Path, collateral: &Path) -> Result<()> {
    let verifier = args.servers.signers.verifier()?;
    let bytes = files::read(quote, MAX_EVIDENCE_BYTES)?;
    let collateral = files::read(collateral, MAX_EVIDENCE_BYTES)?;
    let enclave = verifier
        .check_quote(&bytes, &collateral, args.time.at.unwrap_or_else(glovebox_attest::now))
        .map_err(|refusal| Failure::new(refusal).status(Status::Refused).at(quote.display()))?;
    terminal::note("A stored quote shows that such an enclave once ran, and not who you are talking to.");
    let report = if args.json { terminal::json_text(&json!(enclave)) } else { enclave.to_string() };
    terminal::with_stdout(|stdout| writeln!(stdout, "{report}"))
}
