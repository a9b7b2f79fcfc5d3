//! Whether a quote is genuine, by way of dcap-qvl.
//!
//! dcap-qvl checks signatures, revocation and dates. It passes out-of-date platforms and TDX quotes,
//! and looks at no measurement, so its success alone accepts nothing.

use dcap_qvl::quote::{EnclaveReport, Quote, Report};
use dcap_qvl::verify::QuoteVerifier;
use dcap_qvl::{PckCertFlag, QuoteClaims, QuoteCollateralV3, QuotePolicy};

use super::enclave::date;
use super::{Enclave, Policy, Reason, Refusal, Trust, judge};

/// Real collateral has about 20 kB.
const MAX_COLLATERAL_FILE: usize = 1 << 20;
const DEBUG_ATTRIBUTE: u8 = 2;
const MODE_64_ATTRIBUTE: u8 = 4;

pub(super) fn verify(quote: &[u8], collateral: &[u8], policy: &Policy, at: u64) -> Result<Enclave, Refusal> {
    let parsed = parse(quote)?;
    sgx_report(&parsed.report)?;
    let collateral = parse_collateral(collateral)?;
    let verifier = match &policy.test_root {
        Some(root) => QuoteVerifier::new(root.der().to_vec()),
        None => QuoteVerifier::new_prod(),
    };
    // Debug mode is let through here so that `judge` can refuse it along with all else that is wrong.
    let claims = verifier
        .allow_debug(true)
        .verify_with_policy(quote, &collateral, at, &QuotePolicy::claims_only(at))
        .map_err(|error| explain(&format!("{error:#}"), &parsed, &collateral, policy, at))?;
    if is_debug(&claims.qe.report) {
        return Err(Refusal::new(Reason::NotGenuine, "a production quoting enclave", "one in debug mode"));
    }
    // The measurement leaves out the mode, and in another one the same bytes are another program.
    if sgx_report(&claims.report)?.attributes[0] & MODE_64_ATTRIBUTE == 0 {
        return Err(Refusal::new(Reason::Measurement, "an enclave in 64-bit mode", "one in 32-bit mode"));
    }
    let enclave = describe(&claims, policy)?;
    judge::apply(policy, &enclave)?;
    Ok(enclave)
}

/// Reads the report data without checking any signature.
pub(super) fn report_data(quote: &[u8]) -> Result<[u8; 64], Refusal> {
    Ok(sgx_report(&parse(quote)?.report)?.report_data)
}

fn parse(quote: &[u8]) -> Result<Quote, Refusal> {
    Quote::parse(quote).map_err(|error| Refusal::new(Reason::Malformed, "a DCAP quote", format!("{error:#}")))
}

fn sgx_report(report: &Report) -> Result<&EnclaveReport, Refusal> {
    report.as_sgx().ok_or_else(|| Refusal::new(Reason::NotSgx, "an SGX quote", "a TDX quote"))
}

fn is_debug(report: &EnclaveReport) -> bool {
    report.attributes[0] & DEBUG_ATTRIBUTE != 0
}

fn parse_collateral(bytes: &[u8]) -> Result<QuoteCollateralV3, Refusal> {
    let refuse = |found: String| {
        Refusal::new(Reason::Collateral, "Intel's collateral for the platform, as JSON", found)
    };
    match bytes.len() {
        0 => Err(refuse("none".into()).advise("the server's operator should check its PCCS")),
        length if length > MAX_COLLATERAL_FILE => Err(refuse(format!("{length} bytes, which is too many"))),
        _ => {
            let text = glovebox_text::decode(bytes).map_err(|_| refuse("bytes that are not text".into()))?;
            serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))
        }
    }
}

fn describe(claims: &QuoteClaims, policy: &Policy) -> Result<Enclave, Refusal> {
    let (report, platform) = (sgx_report(&claims.report)?, &claims.platform.pck);
    let flag = |flag| (flag != PckCertFlag::Undefined).then_some(flag == PckCertFlag::True);
    let protected = policy.test_root.is_none() && !is_debug(report);
    Ok(Enclave {
        trust: if protected { Trust::Attested } else { Trust::Simulated },
        mrenclave: report.mr_enclave,
        mrsigner: report.mr_signer,
        isv_prod_id: report.isv_prod_id,
        isv_svn: report.isv_svn,
        debug: is_debug(report),
        report_data: report.report_data,
        tcb_status: claims.tcb.status.to_string(),
        advisories: claims.tcb.advisory_ids.clone(),
        tcb_evaluation: claims.tcb.eval_data_number,
        fmspc: platform.fmspc,
        smt: flag(platform.smt_enabled),
        dynamic_platform: flag(platform.dynamic_platform),
        cached_keys: flag(platform.cached_keys),
        collateral_expires: claims.earliest_expiration_date,
    })
}

/// dcap-qvl's errors are only text. It picks the wording here; every branch is a refusal.
fn explain(error: &str, quote: &Quote, collateral: &QuoteCollateralV3, policy: &Policy, at: u64) -> Refusal {
    let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
    if says(&["expired", "Expired", "in the future", "NotValidYet"]) {
        let found = match validity(collateral) {
            Some((from, until)) => {
                format!("{error}; its TCB info is valid from {} to {}", date(from), date(until))
            }
            None => error.to_owned(),
        };
        Refusal::new(Reason::Expired, format!("collateral that is valid at {}", date(at)), found).advise(
            "no policy line allows this; check a stored result or quote as of the time of its run (--at)",
        )
    } else if says(&["Revoked"]) {
        Refusal::new(Reason::Revoked, "certificates and a TCB level that are not revoked", error)
    } else if says(&["Fmspc mismatch"]) {
        let fmspc = dcap_qvl::intel::quote_fmspc(quote).map(hex::encode).unwrap_or_default();
        Refusal::new(Reason::Collateral, format!("TCB info for FMSPC {fmspc}"), "that of another platform")
    } else if says(&["Unsupported QE Identity", "non-SGX TCB info"]) {
        Refusal::new(Reason::Collateral, "collateral for SGX", error)
    } else if says(&["Unsupported DCAP PCK cert format"]) {
        let found = format!("certification data of type {}", quote.inner_cert_type());
        Refusal::new(Reason::Malformed, "a quote that carries its PCK certificate chain (type 5)", found)
    } else if policy.test_root.is_some() {
        Refusal::new(Reason::NotGenuine, "signatures that lead to the policy's test root", error)
    } else if says(&["UnknownIssuer", "InvalidCrlSignatureForPublicKey", "UnknownRevocationStatus"]) {
        Refusal::new(
            Reason::NotGenuine,
            "signatures that lead to Intel's root",
            format!("another root ({error})"),
        )
        .allowed_by("test_root = \"FILE\"")
        .advise("only for the simulator, which writes that file; it protects nothing")
    } else {
        Refusal::new(Reason::NotGenuine, "signatures that lead to Intel's root", error)
    }
}

fn validity(collateral: &QuoteCollateralV3) -> Option<(u64, u64)> {
    let info: serde_json::Value = serde_json::from_str(&collateral.tcb_info).ok()?;
    let time = |key: &str| {
        Some(info[key].as_str()?.parse::<x509_cert::der::DateTime>().ok()?.unix_duration().as_secs())
    };
    Some((time("issueDate")?, time("nextUpdate")?))
}
