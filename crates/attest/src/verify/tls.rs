//! The client's side of TLS. The server is judged within the handshake, so a refused one is sent
//! no application data at all.

use std::io;
use std::sync::{Arc, OnceLock};

use rustls::client::Resumption;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, PeerIncompatible, SignatureScheme};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::binding::Evidence;
use super::{Enclave, Reason, Refusal, Signer, Verifier, now};
use crate::identity::{HTTP2, WANTS_COLLATERAL};
use crate::{Certificate, ChannelBinding, crypto};

/// A connection that was not made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConnectError {
    /// The server answered, and is not accepted.
    #[error(transparent)]
    Refused(Refusal),
    /// The handshake broke off.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The accepted server at the other end of one connection.
#[derive(Clone, Debug)]
pub struct Peer {
    signer: Signer,
    collateral: Arc<[u8]>,
    binding: ChannelBinding,
}

impl Verifier {
    /// Opens TLS over `stream`, if the server is an accepted one and holds its key.
    ///
    /// `host` is sent for load balancers to route by. It plays no part in the check.
    pub async fn connect<S>(&self, stream: S, host: &str) -> Result<(TlsStream<S>, Peer), ConnectError>
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
        let provider = crypto::provider();
        let handshake = Arc::new(Handshake {
            verifier: self.clone(),
            algorithms: provider.signature_verification_algorithms,
            accepted: OnceLock::new(),
            refusal: OnceLock::new(),
        });
        let mut config = ClientConfig::builder_with_provider(provider)
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(handshake.clone())
            .with_no_client_auth();
        config.alpn_protocols = vec![HTTP2.to_vec(), WANTS_COLLATERAL.to_vec()];
        // A resumed session shows no certificate.
        config.resumption = Resumption::disabled();

        let name = ServerName::try_from(host.trim_matches(['[', ']']).to_owned())
            .map_err(|_| io::Error::new(io::ErrorKind::InvalidInput, crate::Error::Name(host.to_owned())))?;
        let connected = TlsConnector::from(Arc::new(config)).connect(name, stream).await;
        if let Some(refusal) = handshake.refusal.get() {
            return Err(ConnectError::Refused(refusal.clone()));
        }
        let stream = connected?;
        let (signer, collateral) = handshake
            .accepted
            .get()
            .cloned()
            .ok_or_else(|| io::Error::other("the server showed no certificate"))?;
        let binding = ChannelBinding::of(stream.get_ref().1).map_err(io::Error::other)?;
        Ok((stream, Peer { signer, collateral, binding }))
    }
}

impl Peer {
    /// The server's key, and the grounds on which it was accepted.
    pub fn signer(&self) -> &Signer {
        &self.signer
    }

    /// Checks evidence that the server made in answer to `challenge`, which must be new and random.
    ///
    /// A handshake shows that the key is held now. This shows that the platform is in order now.
    pub fn check_fresh(&self, challenge: &[u8; 32], evidence: &[u8]) -> Result<Enclave, Refusal> {
        let evidence = Evidence::parse(evidence)?;
        evidence.check_binding(&self.signer.subject)?;
        let (expected, found) = (self.binding.nonce(challenge), evidence.claim("nonce").ok());
        if found != Some(&expected) {
            let expected = format!("the nonce {} of this challenge and connection", hex::encode(expected));
            return Err(Refusal::new(Reason::Stale, expected, found.map_or("none".into(), hex::encode)));
        }
        // Under a looser policy than the one that the signer's rights come from, this would show nothing.
        let policy = self.signer.attested.iter().map(|(_, policy)| policy.clone());
        let verifier = policy.fold(Verifier::new(), Verifier::policy);
        verifier.check_quote(&evidence.quote, &self.collateral, now())
    }
}

/// The checks of one handshake, and their outcome.
#[derive(Debug)]
struct Handshake {
    verifier: Verifier,
    algorithms: WebPkiSupportedAlgorithms,
    accepted: OnceLock<(Signer, Arc<[u8]>)>,
    refusal: OnceLock<Refusal>,
}

impl Handshake {
    fn refuse(&self, refusal: Refusal) -> rustls::Error {
        self.refusal.get_or_init(|| refusal);
        CertificateError::ApplicationVerificationFailure.into()
    }
}

impl ServerCertVerifier for Handshake {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        _intermediates: &[CertificateDer],
        _name: &ServerName,
        collateral: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let certificate = Certificate::from_der(certificate.to_vec());
        let checked = self.verifier.check_certificate(certificate, collateral, now.as_secs());
        let signer = checked.map_err(|refusal| self.refuse(refusal))?;
        self.accepted.get_or_init(|| (signer, collateral.into()));
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        rustls::crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms).map_err(
            |error| {
                self.refuse(Refusal::new(
                    Reason::KeyNotHeld,
                    "a handshake signed by the certificate's key",
                    error,
                ))
            },
        )
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(PeerIncompatible::Tls12NotOffered.into())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256]
    }
}
