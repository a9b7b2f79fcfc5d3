//! The policy file.

use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::Deserialize;

use super::files;
use super::refusal::printable;
use crate::Certificate;

pub(super) const UP_TO_DATE: &str = "UpToDate";

/// The statuses that a policy may accept: all of Intel's for SGX but `Revoked`.
const STATUSES: [&str; 6] = [
    UP_TO_DATE,
    "SWHardeningNeeded",
    "ConfigurationNeeded",
    "ConfigurationAndSWHardeningNeeded",
    "OutOfDate",
    "OutOfDateConfigurationNeeded",
];

/// Which enclaves to accept, on which platforms. What it does not list, it refuses.
///
/// ```
/// let policy: glovebox_attest::Policy = r#"
///     mrenclave = ["33d8736db756ed4997e04ba358d27833188f1932ff7b1d156904d3f560452fbb"]
///     accept_tcb = ["SWHardeningNeeded"]
///     accept_advisories = ["INTEL-SA-00615"]
///     min_tcb_evaluation = 17
/// "#.parse()?;
/// # Ok::<(), glovebox_attest::PolicyError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    pub(super) mrenclave: Vec<[u8; 32]>,
    pub(super) mrsigner: Vec<[u8; 32]>,
    pub(super) isv_prod_id: Option<u16>,
    pub(super) min_isv_svn: u16,
    pub(super) accept_tcb: Vec<String>,
    pub(super) accept_advisories: Vec<String>,
    pub(super) min_tcb_evaluation: u32,
    pub(super) allow_debug: bool,
    pub(super) allow_smt: bool,
    pub(super) allow_dynamic_platform: bool,
    pub(super) allow_cached_keys: bool,
    pub(super) allow_masked_refresh: bool,
    pub(super) test_root: Option<Certificate>,
}

/// A policy that cannot be used. The message does not name the policy's own path.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PolicyError {
    /// The file cannot be read.
    #[error("cannot read the policy: {0}")]
    Read(io::Error),
    /// The file is not text.
    #[error("the policy is not text; write it in TOML, and save it as UTF-8")]
    Encoding,
    /// The text is not TOML, or has an unknown key or a value of the wrong type.
    #[error("line {line} of the policy: {message}")]
    Syntax {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
    /// A key has a value that makes no sense.
    #[error("`{key}` in the policy: {problem}")]
    Value {
        /// The key.
        key: &'static str,
        /// What is wrong with its value.
        problem: String,
    },
}

/// A misspelt key must not pass in silence, or a minimum would go unenforced.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    mrenclave: Vec<String>,
    mrsigner: Vec<String>,
    isv_prod_id: Option<u16>,
    min_isv_svn: Option<u16>,
    accept_tcb: Vec<String>,
    accept_advisories: Vec<String>,
    min_tcb_evaluation: u32,
    allow_debug: bool,
    allow_smt: Option<bool>,
    allow_dynamic_platform: Option<bool>,
    allow_cached_keys: Option<bool>,
    allow_masked_refresh: bool,
    test_root: Option<String>,
}

impl Policy {
    /// Reads a policy file. A relative `test_root` is taken from the file's folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, PolicyError> {
        let path = path.as_ref();
        let file = files::read(path).map_err(PolicyError::Read)?;
        let text = glovebox_text::decode(&file).map_err(|_| PolicyError::Encoding)?;
        Self::parse(&text, path.parent().unwrap_or(Path::new("")))
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, PolicyError> {
        let written: Written = toml::from_str(text).map_err(|error| PolicyError::Syntax {
            line: 1 + text
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|&byte| byte == b'\n')
                .count(),
            message: printable(error.message()),
        })?;
        // A signer vouches for all that it ever signed, so the product and version must be narrowed.
        if !written.mrsigner.is_empty() && (written.isv_prod_id.is_none() || written.min_isv_svn.is_none()) {
            return Err(invalid("mrsigner", "it needs `isv_prod_id` and `min_isv_svn` beside it"));
        }
        if written.mrsigner.is_empty() && written.isv_prod_id.is_some() {
            return Err(invalid("isv_prod_id", "it means nothing without `mrsigner`"));
        }
        Ok(Self {
            mrenclave: hashes("mrenclave", &written.mrenclave)?,
            mrsigner: hashes("mrsigner", &written.mrsigner)?,
            isv_prod_id: written.isv_prod_id,
            min_isv_svn: written.min_isv_svn.unwrap_or(0),
            accept_tcb: statuses(&written.accept_tcb)?,
            accept_advisories: written.accept_advisories.iter().map(|id| id.trim().to_owned()).collect(),
            min_tcb_evaluation: written.min_tcb_evaluation,
            allow_debug: written.allow_debug,
            // Nearly every server sets one of these, and Intel's TCB status says where it matters.
            allow_smt: written.allow_smt.unwrap_or(true),
            allow_dynamic_platform: written.allow_dynamic_platform.unwrap_or(true),
            allow_cached_keys: written.allow_cached_keys.unwrap_or(true),
            allow_masked_refresh: written.allow_masked_refresh,
            test_root: written.test_root.map(|root| test_root(&root, folder)).transpose()?,
        })
    }
}

impl FromStr for Policy {
    type Err = PolicyError;

    fn from_str(text: &str) -> Result<Self, PolicyError> {
        Self::parse(text, Path::new(""))
    }
}

fn invalid(key: &'static str, problem: impl std::fmt::Display) -> PolicyError {
    PolicyError::Value { key, problem: printable(problem) }
}

fn hashes(key: &'static str, texts: &[String]) -> Result<Vec<[u8; 32]>, PolicyError> {
    let parse = |text: &String| {
        let digits = text.trim().to_ascii_lowercase();
        hex::FromHex::from_hex(digits.strip_prefix("0x").unwrap_or(&digits))
            .map_err(|_| invalid(key, format!("{text:?} is not 64 hexadecimal digits")))
    };
    texts.iter().map(parse).collect()
}

fn statuses(names: &[String]) -> Result<Vec<String>, PolicyError> {
    let mut accepted = Vec::new();
    for name in names {
        match STATUSES.into_iter().find(|status| status.eq_ignore_ascii_case(name.trim())) {
            Some(UP_TO_DATE) => {}
            Some(status) => accepted.push(status.to_owned()),
            None => {
                return Err(invalid("accept_tcb", format!("{name:?} is not one of {}", STATUSES.join(", "))));
            }
        }
    }
    Ok(accepted)
}

/// The value is a path, or the PEM text itself.
fn test_root(value: &str, folder: &Path) -> Result<Certificate, PolicyError> {
    let bytes = if value.contains("-----BEGIN") {
        value.as_bytes().to_vec()
    } else {
        let path: PathBuf = folder.join(value);
        files::read(&path)
            .map_err(|error| invalid("test_root", format!("cannot read {}: {error}", path.display())))?
    };
    match Certificate::parse_all(&bytes).map_err(|error| invalid("test_root", error))?.as_slice() {
        [root] => Ok(root.clone()),
        many => Err(invalid("test_root", format!("expected one certificate, but found {}", many.len()))),
    }
}
