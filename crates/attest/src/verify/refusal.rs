use std::fmt;

/// Why something was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The certificate is neither pinned nor known, and there is no policy.
    Unknown,
    /// The certificate carries no quote.
    NoEvidence,
    /// A certificate, evidence or quote cannot be read.
    Malformed,
    /// The quote does not vouch for the certificate's key.
    KeyNotBound,
    /// The server could not sign with the key in its certificate.
    KeyNotHeld,
    /// The quote comes from another kind of trusted environment.
    NotSgx,
    /// The collateral is missing, unreadable or for another platform.
    Collateral,
    /// The collateral is not valid at the time of the check.
    Expired,
    /// A certificate or the platform's patch level has been revoked.
    Revoked,
    /// The signatures do not lead to the trusted root.
    NotGenuine,
    /// The enclave's host can read and change its memory.
    Debug,
    /// The enclave runs another program.
    Measurement,
    /// The enclave's version, or that of Intel's data, is below the policy's minimum.
    Version,
    /// The platform's TCB status is not accepted.
    TcbStatus,
    /// The platform is open to advisories that are not accepted.
    Advisory,
    /// The platform is configured in a way that the policy rules out.
    Configuration,
    /// The evidence does not answer this challenge on this connection.
    Stale,
    /// The receipt does not cover what it came with.
    Receipt,
    /// The server is accepted to compute, but not to hold a secret key.
    MayNotHoldKeys,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => "the server's certificate is not an accepted one",
            Self::NoEvidence => "the server is not an enclave",
            Self::Malformed => "the evidence cannot be read",
            Self::KeyNotBound => "the quote is not bound to the server's key",
            Self::KeyNotHeld => "the server does not hold its certificate's key",
            Self::NotSgx => "the quote is not from an SGX enclave",
            Self::Collateral => "the collateral does not serve for this quote",
            Self::Expired => "the collateral has expired or is not yet valid",
            Self::Revoked => "the platform has been revoked",
            Self::NotGenuine => "the quote is not genuine",
            Self::Debug => "the enclave is in debug mode",
            Self::Measurement => "the enclave is not one that the policy lists",
            Self::Version => "a version is below the policy's minimum",
            Self::TcbStatus => "the platform's TCB status is not accepted",
            Self::Advisory => "the platform has security advisories that are not accepted",
            Self::Configuration => "the platform's configuration is not accepted",
            Self::Stale => "the evidence is not fresh",
            Self::Receipt => "the receipt does not match",
            Self::MayNotHoldKeys => {
                "masked refresh would give the secret key to a server that may not hold it"
            }
        })
    }
}

/// A failed check: what was expected, what was found, and the policy line, if any, that would allow it.
///
/// A genuine quote that breaks several rules of a policy is refused for all of them at once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(Vec<Finding>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Finding {
    reason: Reason,
    expected: String,
    found: String,
    policy_line: Option<String>,
    advice: Option<String>,
}

impl Refusal {
    /// A refusal that no policy line would lift. Control characters in the texts are escaped.
    pub fn new(reason: Reason, expected: impl fmt::Display, found: impl fmt::Display) -> Self {
        let (expected, found) = (printable(expected), printable(found));
        Self(vec![Finding { reason, expected, found, policy_line: None, advice: None }])
    }

    /// The first reason, which is the gravest.
    pub fn reason(&self) -> Reason {
        self.0[0].reason
    }

    /// Every reason.
    pub fn reasons(&self) -> impl Iterator<Item = Reason> {
        self.0.iter().map(|finding| finding.reason)
    }

    /// The lines that a policy would need, each in place of its present line for that key.
    pub fn policy_lines(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|finding| finding.policy_line.as_deref())
    }

    pub(super) fn allowed_by(mut self, line: impl fmt::Display) -> Self {
        self.0[0].policy_line = Some(printable(line));
        self
    }

    pub(super) fn advise(mut self, advice: impl fmt::Display) -> Self {
        self.0[0].advice = Some(printable(advice));
        self
    }

    pub(super) fn unless_none(refusals: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        let findings: Vec<_> = refusals.into_iter().flat_map(|refusal| refusal.0).collect();
        if findings.is_empty() { Ok(()) } else { Err(Self(findings)) }
    }

    /// Ranks the refusals of several policies, so that the nearest miss is the one shown.
    pub(super) fn distance(&self) -> (bool, usize) {
        (self.reason() == Reason::NotGenuine, self.0.len())
    }
}

pub(super) fn printable(text: impl fmt::Display) -> String {
    let escape =
        |c: char| if c == ' ' || c.is_ascii_graphic() { c.to_string() } else { c.escape_debug().to_string() };
    text.to_string().chars().map(escape).collect()
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, finding) in self.0.iter().enumerate() {
            let Finding { reason, expected, found, policy_line, advice } = finding;
            let joint = if index == 0 { "" } else { "\nand " };
            write!(f, "{joint}{reason}\n  expected: {expected}\n  found:    {found}")?;
            match (policy_line, advice) {
                (Some(line), _) => write!(f, "\n  this policy line would allow it: {line}")?,
                (None, None) if *reason != Reason::Receipt => write!(f, "\n  no policy line allows this")?,
                (None, _) => {}
            }
            advice.iter().try_for_each(|advice| write!(f, "\n  {advice}"))?;
        }
        Ok(())
    }
}

impl std::error::Error for Refusal {}
