use ring::signature::{ECDSA_P256_SHA256_ASN1, UnparsedPublicKey};

use super::binding::Subject;
use super::{Enclave, Policy, Reason, Refusal, Trust};
use crate::{Certificate, Receipt, receipt};

/// A key that a [`Verifier`](super::Verifier) has accepted. There is no other way to get one.
#[derive(Clone, Debug)]
pub struct Signer {
    certificate: Certificate,
    pub(super) subject: Subject,
    trust: Trust,
    /// What its quote proved, and the policy that accepted that.
    pub(super) attested: Option<(Enclave, Policy)>,
    may_hold_keys: bool,
}

impl Signer {
    pub(super) fn new(
        certificate: Certificate,
        subject: Subject,
        trust: Trust,
        attested: Option<(Enclave, Policy)>,
        may_hold_keys: bool,
    ) -> Self {
        Self { certificate, subject, trust, attested, may_hold_keys }
    }

    /// The grounds on which it was accepted.
    pub fn trust(&self) -> Trust {
        self.trust
    }

    /// Its certificate.
    pub fn certificate(&self) -> &Certificate {
        &self.certificate
    }

    /// What its quote proved, if it was a policy that accepted it.
    pub fn enclave(&self) -> Option<&Enclave> {
        self.attested.as_ref().map(|(enclave, _)| enclave)
    }

    /// Checks that it may be given a secret key, for masked refresh.
    pub fn check_may_hold_keys(&self) -> Result<(), Refusal> {
        let refusal = |found| {
            Refusal::new(Reason::MayNotHoldKeys, "an enclave that a policy allows to hold keys", found)
        };
        match (self.may_hold_keys, &self.attested) {
            (true, _) => Ok(()),
            (false, Some(_)) => {
                Err(refusal("one that it allows only to compute").allowed_by("allow_masked_refresh = true"))
            }
            (false, None) => Err(refusal("a pinned server, which may not be an enclave")
                .advise("give a policy; or, for a machine of your own, add --trust-pin-with-key")),
        }
    }

    /// Checks that this very signer signed `statement`.
    pub fn check_receipt(&self, receipt: &Receipt, statement: &[u8]) -> Result<(), Refusal> {
        if receipt.certificate != self.certificate.der() {
            let other = Certificate::from_der(receipt.certificate.clone());
            let expected =
                format!("a receipt from the certificate {}", hex::encode(self.certificate.fingerprint()));
            return Err(Refusal::new(Reason::Receipt, expected, hex::encode(other.fingerprint())));
        }
        UnparsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, &self.subject.key)
            .verify(&receipt::signed_message(statement), &receipt.signature)
            .map_err(|_| {
                Refusal::new(
                    Reason::Receipt,
                    "the server's signature on exactly this",
                    "a signature that does not fit",
                )
            })
    }
}
