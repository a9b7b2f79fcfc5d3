//! Files of a bounded size, and the certificates in them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use x509_cert::der::Decode;

use crate::{Certificate, Error};

/// Room for ten thousand measurements.
const MAX_FILE: u64 = 1 << 20;

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(MAX_FILE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE {
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, "it is larger than the limit of 1 MiB"));
    }
    Ok(bytes)
}

impl Certificate {
    /// Reads a file of one or more certificates in PEM, or of one in DER.
    pub fn parse_all(file: &[u8]) -> Result<Vec<Self>, Error> {
        if x509_cert::Certificate::from_der(file).is_ok() {
            return Ok(vec![Self::from_der(file.to_vec())]);
        }
        // Whatever is not text can only be in a comment around the certificates.
        let text = glovebox_text::decode(file).unwrap_or_else(|_| String::from_utf8_lossy(file));
        let unindented: String = text.lines().flat_map(|line| [line.trim(), "\n"]).collect();
        let mut certificates = Vec::new();
        for (number, der) in (1..).zip(CertificateDer::pem_slice_iter(unindented.as_bytes())) {
            let damaged = || Error::Certificate(format!("certificate {number} is damaged or cut short"));
            let der = der.map_err(|_| damaged())?;
            x509_cert::Certificate::from_der(&der).map_err(|_| damaged())?;
            certificates.push(Self::from_der(der.to_vec()));
        }
        if certificates.is_empty() {
            return Err(Error::Certificate("found none".into()));
        }
        Ok(certificates)
    }
}
