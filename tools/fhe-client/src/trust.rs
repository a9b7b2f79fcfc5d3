//! Whom the user trusts, and how to say what that trust is worth.

use std::collections::HashSet;
use std::path::Path;

use glovebox_attest::{Certificate, Policy, Signer, Trust, Verifier};
use glovebox_client::Verified;
use glovebox_wire::{JobResult, Mode};
use serde_json::{Map, Value, json};

use crate::args::Signers;
use crate::failure::{Failure, Result, Status};
use crate::keys::KeyFolder;
use crate::{files, terminal};

/// Room for a thousand certificates with quotes in them.
const MAX_PIN_BYTES: u64 = 10_000_000;

impl Signers {
    pub(crate) fn is_empty(&self) -> bool {
        self.policy.is_empty() && self.pin.is_empty()
    }

    pub(crate) fn verifier(&self) -> Result<Verifier> {
        let mut verifier = Verifier::new();
        for path in &self.policy {
            verifier =
                verifier.policy(Policy::load(path).map_err(|error| Failure::new(error).at(path.display()))?);
        }
        for path in &self.pin {
            let certificates = Certificate::parse_all(&files::read(path, MAX_PIN_BYTES)?);
            let certificates = certificates.map_err(|error| Failure::new(error).at(path.display()))?;
            verifier = certificates.into_iter().fold(verifier, Verifier::pin);
        }
        Ok(verifier)
    }

    /// Checks the receipts of the result in `file`. Besides the signers named here, those that
    /// `submit` has accepted for `folder` count.
    pub(crate) fn check(
        &self,
        result: JobResult,
        file: &Path,
        folder: Option<&KeyFolder>,
        at: Option<u64>,
    ) -> Result<Verified> {
        let mut verifier = self.verifier()?;
        let (mut has_stranger, mut is_overruled) = (false, false);
        let (named, time) = (verifier.clone(), at.unwrap_or_else(glovebox_attest::now));
        for part in result.parts() {
            let certificate = Certificate::from_der(part.signer().certificate.clone());
            let fingerprint = certificate.fingerprint();
            match folder.and_then(|folder| folder.recall(fingerprint)) {
                Some(trust) => {
                    let is_named =
                        || named.check_certificate(certificate, &part.signer().collateral, time).is_ok();
                    is_overruled = is_overruled || !self.is_empty() && !is_named();
                    verifier = verifier.known(fingerprint, trust);
                }
                None => has_stranger = true,
            }
        }
        if has_stranger && self.is_empty() {
            return Err(Failure::new("its signer is not one that submit has accepted for this key folder")
                .status(Status::Refused)
                .at(file.display())
                .hint("say whom to trust with --policy FILE or --pin FILE, or give --keys the folder that submit used"));
        } else if is_overruled {
            terminal::warn(
                "no --policy or --pin accepts the signer, who counts only for having been accepted before",
            );
        }

        let claimed = result.parts().iter().map(|part| part.time()).max().unwrap_or_default();
        let checked = glovebox_client::verify(result, &verifier, time);
        checked.map_err(|error| {
            let is_stale = error.refusal().is_some_and(|it| it.reason() == glovebox_attest::Reason::Expired);
            let failure = Failure::from(error).at(file.display());
            if is_stale && at.is_none() {
                failure.hint(format!("judge it as of the run with --at; the server's host claims {claimed}"))
            } else {
                failure
            }
        })
    }
}

/// The signers of a result, each once.
pub(crate) fn distinct(verified: &Verified) -> Vec<&Signer> {
    let mut seen = HashSet::new();
    verified.signers().iter().filter(|signer| seen.insert(signer.certificate().fingerprint())).collect()
}

/// A result is attested only if all of it is, and simulated if any of it is.
pub(crate) fn weakest(signers: &[&Signer]) -> Trust {
    let rank = |trust: &Trust| {
        [Trust::Simulated, Trust::Pinned, Trust::Local, Trust::Attested].iter().position(|it| it == trust)
    };
    signers.iter().map(|signer| signer.trust()).min_by_key(rank).unwrap_or(Trust::Simulated)
}

pub(crate) fn describe(signer: &Signer) -> String {
    let measurement =
        signer.enclave().map(|enclave| format!(" with MRENCLAVE {}", hex::encode(enclave.mrenclave)));
    let measurement = measurement.unwrap_or_default();
    match signer.trust() {
        Trust::Attested => format!("an attested enclave{measurement}"),
        Trust::Simulated => format!("a simulated enclave{measurement}, which its host can read and change"),
        Trust::Pinned => "a pinned server, which may not be an enclave".into(),
        Trust::Local => "a local server, which is not an enclave".into(),
        other => format!("a {other} server"),
    }
}

/// Masked refresh is a weaker promise than the default, so each step of such a job says so.
pub(crate) fn note_mode(mode: Mode) {
    if mode != Mode::Bootstrap {
        terminal::note(format!("The mode is {mode}: the server is trusted with the secret key."));
    }
}

/// The signer's trust and fingerprint, and all that its quote proved.
pub(crate) fn to_json(signer: &Signer) -> Map<String, Value> {
    let mut object = Map::new();
    object.insert("trust".into(), json!(signer.trust()));
    object.insert("certificate".into(), hex::encode(signer.certificate().fingerprint()).into());
    if let Value::Object(enclave) = json!(signer.enclave()) {
        object.extend(enclave);
    }
    object
}
