//! The client's side: whom to believe, and on what grounds.

mod binding;
mod enclave;
mod files;
mod judge;
mod policy;
mod quote;
mod refusal;
mod signer;
mod tls;

use std::time::SystemTime;

pub use enclave::{Enclave, Trust};
pub use policy::{Policy, PolicyError};
pub use refusal::{Reason, Refusal};
pub use signer::Signer;
pub use tls::{ConnectError, Peer};

use crate::{Certificate, Receipt};
use binding::{Evidence, Subject};

/// The present time in seconds since 1970, by this machine's clock.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_secs())
}

/// The servers that a client accepts. A new one accepts none.
#[derive(Clone, Debug, Default)]
pub struct Verifier {
    policies: Vec<Policy>,
    fingerprints: Vec<([u8; 32], Trust)>,
    pins_may_hold_keys: bool,
}

impl Verifier {
    /// A verifier that refuses everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also accepts the enclaves that `policy` allows.
    #[must_use]
    pub fn policy(mut self, policy: Policy) -> Self {
        // The first policy that accepts an enclave speaks for it, so those that allow more go first.
        self.policies.push(policy);
        self.policies.sort_by_key(|policy| !policy.allow_masked_refresh);
        self
    }

    /// Also accepts the holder of this certificate, without attestation.
    #[must_use]
    pub fn pin(self, certificate: Certificate) -> Self {
        self.known(certificate.fingerprint(), Trust::Pinned)
    }

    /// Lets pinned servers hold secret keys, for masked refresh. Whoever runs one can then read everything.
    #[must_use]
    pub fn trust_pins_with_keys(self) -> Self {
        Self { pins_may_hold_keys: true, ..self }
    }

    /// Also accepts the certificate with this fingerprint, as one that has earned `trust` before.
    #[must_use]
    pub fn known(mut self, fingerprint: [u8; 32], trust: Trust) -> Self {
        self.fingerprints.push((fingerprint, trust));
        self
    }

    /// Checks that an accepted server signed `statement`, judging its evidence as of the time `at`.
    pub fn check_receipt(&self, receipt: &Receipt, statement: &[u8], at: u64) -> Result<Signer, Refusal> {
        let certificate = Certificate::from_der(receipt.certificate.clone());
        let signer = self.check_certificate(certificate, &receipt.collateral, at)?;
        signer.check_receipt(receipt, statement)?;
        Ok(signer)
    }

    /// Checks a stored quote against the policies, as of the time `at`.
    ///
    /// A bare quote shows that such an enclave once ran. It is bound to no key or connection.
    pub fn check_quote(&self, quote: &[u8], collateral: &[u8], at: u64) -> Result<Enclave, Refusal> {
        self.judge(quote, collateral, at).map(|(enclave, _)| enclave)
    }

    /// The enclave, and the policy that accepts it.
    fn judge(&self, quote: &[u8], collateral: &[u8], at: u64) -> Result<(Enclave, &Policy), Refusal> {
        let mut nearest: Option<Refusal> = None;
        for policy in &self.policies {
            match quote::verify(quote, collateral, policy, at) {
                Ok(enclave) => return Ok((enclave, policy)),
                Err(refusal) if nearest.as_ref().is_some_and(|it| it.distance() <= refusal.distance()) => {}
                Err(refusal) => nearest = Some(refusal),
            }
        }
        Err(nearest
            .unwrap_or_else(|| Refusal::new(Reason::Unknown, "a policy to check the quote against", "none")))
    }

    /// Judges a certificate and its collateral as of the time `at`.
    ///
    /// Anyone can show a certificate. Only a handshake or a receipt shows who holds its key.
    pub fn check_certificate(
        &self,
        certificate: Certificate,
        collateral: &[u8],
        at: u64,
    ) -> Result<Signer, Refusal> {
        let subject = Subject::parse(&certificate)?;
        let fingerprint = certificate.fingerprint();
        let known = self.fingerprints.iter().find(|(known, _)| *known == fingerprint);
        let attested = if self.policies.is_empty() {
            Err(self.stranger(fingerprint))
        } else {
            self.check_evidence(&subject, collateral, at)
        };
        let entrusted = known.is_some_and(|&(_, trust)| {
            trust == Trust::Local || trust == Trust::Pinned && self.pins_may_hold_keys
        });
        match (attested, known) {
            (Ok((enclave, policy)), _) => {
                let entrusted = entrusted || policy.allow_masked_refresh;
                Ok(Signer::new(
                    certificate,
                    subject,
                    enclave.trust,
                    Some((enclave, policy.clone())),
                    entrusted,
                ))
            }
            (Err(_), Some(&(_, trust))) => Ok(Signer::new(certificate, subject, trust, None, entrusted)),
            (Err(refusal), None) => Err(refusal),
        }
    }

    fn check_evidence(
        &self,
        subject: &Subject,
        collateral: &[u8],
        at: u64,
    ) -> Result<(Enclave, &Policy), Refusal> {
        let evidence = Evidence::parse(subject.evidence()?)?;
        evidence.check_binding(subject)?;
        self.judge(&evidence.quote, collateral, at)
    }

    fn stranger(&self, fingerprint: [u8; 32]) -> Refusal {
        let expected = match self.fingerprints.as_slice() {
            [] => "a policy or a pinned certificate to check it against".to_owned(),
            [(only, _)] => format!("the certificate with SHA-256 {}", hex::encode(only)),
            many => format!("one of {} known certificates", many.len()),
        };
        Refusal::new(
            Reason::Unknown,
            expected,
            format!("the certificate with SHA-256 {}", hex::encode(fingerprint)),
        )
        .advise("a server makes a new certificate at each start; pin its present one, or for a file the one that it had then")
    }
}
